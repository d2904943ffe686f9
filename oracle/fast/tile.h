/* Sums in several words, for a tile: a block that is small enough for them to stay in the cache. */
#ifndef HU_ORACLE_FAST_TILE_H
#define HU_ORACLE_FAST_TILE_H

#include "oracle/fast/block.h"
#include "oracle/fast/word_kernels.h"

enum { HU_MOST_TILE_ROWS = 8, HU_MOST_TILE_COLUMNS = 128 };

/* The doubles that a worker's `tile` has. */
int64_t hu_tile_memory(const hu_plan *plan);

/* Steps through the tiles of a block. Start with all zeros. */
bool hu_next_tile(const hu_plan *plan, const hu_block *block, hu_block *tile);

/* Whether vectors run along the terms of each output, rather than across a row. */
bool hu_tile_runs_along(const hu_plan *plan);

typedef enum hu_tile_sum {
    HU_IN_PAIRS,
    HU_IN_SURVEYED_PAIRS,
    HU_IN_BINS /* needs no float64 factor */
} hu_tile_sum;

/* Leaves the sums of each row in its pairs, without alpha or the bias. */
void hu_add_tile(hu_worker *worker, const hu_block *tile, hu_tile_sum how);

hu_matrix hu_tile_pairs(const hu_worker *worker, const hu_block *tile, int64_t row);

/* How many terms of so many columns can be loaded at once. */
int64_t hu_tile_chunk(const hu_plan *plan, int64_t columns);

/* Terms [first, first + count) of the tile's first row. */
hu_term_columns hu_load_tile(hu_worker *worker, const hu_block *tile, int64_t first, int64_t count);

/* Hands over each block of the plan's sum, with nothing added up yet. The blocks are not the plan's
 * own, but a few tiles each. Adds the workers' counts to `counts`, unless that is NULL. */
hu_status hu_run_tiles(hu_context *ctx, const hu_plan *plan, const char *stage, hu_finish_fn finish,
                       void *shared, hu_tier_counts *counts);

#endif
