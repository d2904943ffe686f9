/* One order of one sum, step by step, with each step's exact error.
 *
 * A node stands for its value plus its correction, and a term that is fused for its exact product.
 * A step's error is what its node stands for, less what its operands stand for. So the errors of a
 * tree cancel down to its root less the exact sum. */
#ifndef HU_AUDIT_STUDY_TRACE_H
#define HU_AUDIT_STUDY_TRACE_H

#include "audit/study/adding.h"

enum { HU_MOST_SHOWN_STEPS = 10000 };

/* A step that is shown, or a run of steps that are not. Steps are numbered from 1. */
typedef struct hu_passage {
    int64_t first;
    int64_t last;
    int64_t node; /* HU_ZERO for a run */
    hu_rational error;
} hu_passage;

/* Start with all zeros, and do not move it. */
typedef struct hu_trace {
    hu_adding adding;
    double *errors; /* for each node, to the nearest double */
    /* For each node: its step; or, as -1 - term, the term that it equals; or 0 for an empty sum.
     * Adding an empty sum is no step. */
    int64_t *names;
    int64_t *step_nodes;
    int64_t steps;
    int64_t inexact_steps;
    int64_t costliest; /* steps + 1 for the last rounding; 0 if nothing was lost */
    hu_passage *passages;
    size_t count;

    hu_rational sum_of_errors;
    /* After the additions there may be a correction, factors, a division or a narrower format. */
    bool has_ending;
    hu_rational ending_exact;
    hu_rational ending_error;
    hu_rational total_error; /* sum_of_errors * alpha / divisor + ending_error */
} hu_trace;

/* Shows at most `shown` steps, or with 0 as many as read well. Free the trace even on failure. */
hu_status hu_make_trace(hu_context *ctx, const hu_addends *addends, const hu_method *method,
                        int64_t shown, hu_trace *trace);
void hu_trace_free(hu_trace *trace);

/* What a step starts from: one term, or two nodes. Returns how many. */
int hu_step_operands(const hu_trace *trace, int64_t node, int64_t *operands);

/* An operand of the step at `node`, without its correction. */
void hu_operand_value(const hu_trace *trace, int64_t node, int64_t operand, hu_rational *value);
double hu_correction_at(const hu_trace *trace, int64_t node);

/* Whether that step takes the operand as a product that is not rounded. */
bool hu_takes_product(const hu_trace *trace, int64_t node, int64_t operand);

/* "x3", "bias" or "s12"; for a product that the step takes unrounded, the term's name. */
hu_list_text hu_operand_name(const hu_trace *trace, int64_t node, int64_t operand);

#endif
