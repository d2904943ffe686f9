/* What the elementwise operators share. Each is a formula in operands that broadcast: its inputs,
 * and for some its attributes. */
#ifndef HU_OPS_ELEMENTWISE_ELEMENTWISE_H
#define HU_OPS_ELEMENTWISE_ELEMENTWISE_H

#include "ops/call.h"
#include "oracle/elementary/formula.h"

enum {
    HU_FLOATS = 1,
    HU_SIGNED = 2,
    HU_UNSIGNED = 4,
    HU_BOOLS = 8,
    HU_INTEGERS = HU_SIGNED | HU_UNSIGNED,
    HU_NUMERIC = HU_FLOATS | HU_INTEGERS
};

/* The positions of the attributes of a binary operator of opset 6; PRelu has only the first. */
enum { HU_ALIGN_AXIS, HU_ALIGN_BROADCAST };

/* A descriptor's detail. */
typedef struct hu_elementwise {
    hu_formula formula;
    unsigned types; /* that it takes */
    int operands;   /* 0 for one an input. Operand k is input k, else attribute k - 1. */
    hu_formula
        variant; /* if not 0, the formula where the first attribute is not 0 or its first word */
    bool aligns; /* it has HU_ALIGN_AXIS */
} hu_elementwise;

hu_formula hu_formula_of(const hu_call *call);
int hu_operand_count(const hu_call *call);

/* An input with the axes of length 1 that `axis` puts after it, or without any if it is one of
 * Clip's bounds and has one element. It owns nothing. Needs a call that `infer` has accepted. */
hu_tensor hu_aligned_input(const hu_call *call, int input);

hu_status hu_infer_elementwise(hu_context *ctx, const hu_call *call, hu_meaning *meaning);
hu_status hu_infer_cast(hu_context *ctx, const hu_call *call, hu_meaning *meaning);

/* The parts of the routine. */
hu_status hu_evaluate_elementwise(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                                  hu_tier_counts *counts);
hu_status hu_imitate_elementwise(hu_context *ctx, const hu_meaning *meaning,
                                 const hu_working *working, hu_tensor *output);
hu_status hu_define_elementwise(hu_context *ctx, const hu_meaning *meaning, int64_t index,
                                hu_exact_value *value);
bool hu_elementwise_has_limit(const hu_call *call);
hu_status hu_limit_elementwise(hu_context *ctx, const hu_meaning *meaning, const hu_limits *limits);
hu_liberty hu_elementwise_admits(const hu_meaning *meaning, int64_t index, uint64_t got);

#endif
