/* A transposed sum, cut into plain sums without windows, so that nothing is spent on the taps that
 * have no term. Proof: docs/proofs.md, "Transposed sums". */
#ifndef HU_ORACLE_PIECE_H
#define HU_ORACLE_PIECE_H

#include "oracle/sum.h"

/* Output (i, j, ...) of `sum` is output first + i * strides[0] + j * strides[1] + ... of the whole.
 * Each stride is more than the later axes reach. */
typedef struct hu_piece {
    hu_sum sum;
    int64_t first;
    int64_t strides[HU_MAX_RANK];
} hu_piece;

typedef hu_status (*hu_piece_fn)(hu_context *ctx, const hu_sum *sum, void *shared);

/* Visits the pieces of a transposed sum, and any other sum as it is, unless it has no outputs. Each
 * output is in one piece, with the same terms in the same order. */
hu_status hu_for_each_piece(hu_context *ctx, const hu_sum *sum, hu_piece_fn visit, void *shared);

/* The sum itself, unless it is transposed: then that of a piece, made in `room`, which has this
 * output. *output becomes its number there. */
const hu_sum *hu_sum_without_gaps(const hu_sum *sum, int64_t *output, hu_piece *room);

/* From an output's number in the whole to its number in a piece; the same if `sum` is no piece. */
int64_t hu_index_in_piece(const hu_sum *sum, int64_t index);

#endif
