/* Adds up the terms of a block of outputs in float64, and runs through all the blocks of a plan. */
#ifndef HU_ORACLE_FAST_BLOCK_H
#define HU_ORACLE_FAST_BLOCK_H

#include "oracle/fast/worker.h"

typedef struct hu_block {
    hu_point origins[HU_WALKED]; /* of its batch item */
    int64_t first_row;
    int64_t rows;
    int64_t first_column;
    int64_t columns;
} hu_block;

typedef enum hu_pass {
    HU_PASS_SUMS,     /* the sums and the weights */
    HU_PASS_SURVEY,   /* all three measures */
    HU_PASS_IN_ORDER, /* the sums and their biases in working precision, packed */
    HU_PASS_GRAINS    /* the grains of the rows and columns */
} hu_pass;

/* Is handed a worker that holds the block's totals, times alpha, and that worker's number. */
typedef void (*hu_finish_fn)(void *shared, hu_worker *worker, int number, const hu_block *block);

/* Makes any but a grains pass over each block and finishes it. Adds the workers' counts to
 * `counts`, unless that is NULL. */
hu_status hu_run_blocks(hu_context *ctx, const hu_plan *plan, hu_pass pass, hu_finish_fn finish,
                        void *shared, hu_tier_counts *counts);

hu_block hu_block_at(const hu_plan *plan, int64_t number);

/* Sets the worker's spans of the bias and the output, as they are when a block is finished. */
void hu_span_block(hu_worker *worker, const hu_block *block);

/* One factor of terms [first, first + count): as [row][term], or as [term][column]. */
hu_matrix hu_load_chunk(hu_worker *worker, const hu_block *block, hu_role role, hu_group group,
                        int64_t first, int64_t count, double *values);

void hu_find_grains(hu_worker *worker, const hu_block *block);

/* The divisors of each row of the block, or NULL if they are all 1. */
const double *hu_block_divisors(hu_worker *worker, const hu_block *block);

/* The biases of one row, or NULL if there are none. The second multiplies them by beta. */
const double *hu_load_biases(hu_worker *worker, const hu_block *block, int64_t row);
const double *hu_row_biases(hu_worker *worker, const hu_block *block, int64_t row);

/* The index in the output that the runs of the worker's output span start from. */
int64_t hu_row_outputs(const hu_worker *worker, const hu_block *block, int64_t row);

#endif
