/* The terms of single outputs as arrays, in their logical order, for going through several times.
 */
#ifndef HU_ORACLE_FAST_GATHER_H
#define HU_ORACLE_FAST_GATHER_H

#include "oracle/fast/plan.h"
#include "oracle/piece.h"
#include "oracle/terms.h"

/* One thread's. An output with no more terms than it has room for is read only once. */
typedef struct hu_gatherer {
    _Alignas(64) const hu_context *ctx; /* aligned so that threads share no cache line */
    const hu_plan *plan;
    hu_element element;
    int64_t held; /* the number of the first term in `factors`, or -1 */
    double *factors[2];
    hu_span span;
    hu_piece piece; /* of a transposed sum: `element` is then this one's */
    hu_terms terms;
} hu_gatherer;

/* Terms [first, first + count), at most HU_LONGEST_SPAN. Each array is a row as the kernels want
 * it. Start with all zeros. */
typedef struct hu_term_line {
    int64_t first;
    int64_t count;
    const double *a; /* 0 in the padding */
    const double *b; /* NULL where the sum has no second factor */
} hu_term_line;

/* The bytes that one takes. */
int64_t hu_gatherer_size(const hu_sum *sum);

/* Needs a plan in order. Free it even on failure. */
hu_status hu_gatherer_new(hu_context *ctx, const hu_plan *plan, hu_gatherer *gatherer);
void hu_gatherer_free(hu_context *ctx, hu_gatherer *gatherer);

void hu_gather_output(hu_gatherer *gatherer, int64_t output);

/* False after the last line, or once cancellation is requested. */
bool hu_next_line(hu_gatherer *gatherer, hu_term_line *line);

#endif
