/* Judges one result of one node against the reference. */
#ifndef HU_AUDIT_AUDIT_H
#define HU_AUDIT_AUDIT_H

#include "audit/case.h"
#include "audit/result.h"
#include "ops/node.h"

/* What the user says of a result. All zeros mean the tensors' own precision. */
typedef struct hu_declaration {
    const hu_format *precision;
    const hu_format *accumulator;
    bool allowed[HU_CAUSES];
} hu_declaration;

/* A node that has been evaluated. */
typedef struct hu_evaluated {
    const hu_node *node;
    const hu_meaning *meaning;
    const hu_tensor *reference; /* row-major and aligned */
} hu_evaluated;

/* The verdict, and then its explanation. Fills in a result whose names are set and whose other
 * fields are zero. `got` must have the reference's type. */
hu_status hu_audit(hu_context *ctx, const hu_evaluated *evaluated, hu_tensor *got,
                   const hu_declaration *declaration, hu_result *result);

/* The verdict alone, which is how a hypothesis is tried. `got` is row-major and aligned. */
hu_status hu_judge(hu_context *ctx, const hu_evaluated *evaluated, hu_tensor *got,
                   const hu_declaration *declaration, hu_result *result);

/* The reference that a result with that reading was judged against. */
hu_status hu_reference_of_reading(hu_context *ctx, const hu_evaluated *evaluated,
                                  hu_liberty reading, const hu_tensor *got, hu_tensor **reference);

/* The first step of that: fills in the types, the shapes and the comparison, and decides only where
 * the shapes differ. */
hu_status hu_compare_result(hu_context *ctx, const hu_tensor *reference, hu_tensor *got,
                            hu_result *result);

/* A sum's result, with the arithmetic that it is held to. */
hu_sum_case hu_sum_case_of(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *got,
                           const hu_declaration *declaration);

/* The last step: lets an imprecise result pass if its causes are allowed. */
void hu_admit_allowed_causes(const hu_declaration *declaration, hu_result *result);

#endif
