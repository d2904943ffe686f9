/* The limits of a case's outputs, from the audit's standards. Their bits depend on no engine, CPU
 * level, number of threads or libm. */
#ifndef HU_GOLDEN_LIMITS_H
#define HU_GOLDEN_LIMITS_H

#include "audit/audit.h"
#include "golden/answer.h"
#include "golden/case.h"

/* Fills an empty list, in the order of the outputs. Free it even on failure. */
hu_status hu_golden_answers(const hu_golden_case *golden, hu_answers *answers);

/* ---- Its parts. Each widens the limits of an open answer that has elements. ---- */

/* `bases` is the reference with the largest number for an infinity, and 0 for NaN. */
hu_status hu_limit_sum(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *bases,
                       hu_answer *answer);
hu_status hu_limit_function(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *bases,
                            hu_answer *answer);

/* Of single elements of a function or a move. */
hu_status hu_admit_liberties(hu_context *ctx, const hu_evaluated *evaluated, hu_answer *answer);

/* Of the answers that are `open`, which come of several roundings. `given` is as for a sweep. */
hu_status hu_limit_stretches(const hu_graph *graph, hu_tensor *const *given,
                             const hu_answers *open);

/* The limits of one output of one node on exact inputs, from an answer that is not yet open. */
hu_status hu_limit_node(hu_context *ctx, const hu_node *node, const hu_meaning *meaning,
                        hu_answer *answer);

#endif
