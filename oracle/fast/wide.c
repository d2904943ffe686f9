#include "oracle/fast/wide.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/fast/refine.h"
#include "oracle/fast/tile.h"
#include "oracle/piece.h"

typedef struct open_tile {
    hu_worker *worker;
    hu_tensor *output;
    hu_block tile;
    int64_t open;
    int64_t open_in_row[HU_MOST_TILE_ROWS];
    bool is_open[HU_MOST_TILE_ROWS][HU_MOST_TILE_COLUMNS];
    int64_t places[HU_MOST_TILE_COLUMNS]; /* of each column in the output, from its row's start */
    const double *divisors;
} open_tile;

static void find_open(open_tile *at, const hu_block *block, bool all)
{
    const hu_worker *worker = at->worker;
    const int64_t columns = at->tile.columns;
    at->open = 0;
    for (int64_t row = 0; row < at->tile.rows; row++) {
        const int64_t in_block = at->tile.first_row - block->first_row + row;
        const uint32_t *results = worker->results + in_block * worker->totals_pitch +
                                  (at->tile.first_column - block->first_column);
        int32_t open = all ? (int32_t)columns : 0;
        if (all) {
            memset(at->is_open[row], true, (size_t)columns);
        } else if (worker->open_in_row[in_block] > 0) {
            for (int64_t j = 0; j < columns; j++)
                open += at->is_open[row][j] = results[j] == HU_OPEN;
        }
        at->open += at->open_in_row[row] = open;
    }
}

static void find_places(open_tile *at)
{
    hu_span_block(at->worker, &at->tile);
    const hu_span *span = &at->worker->output_span;
    int64_t *place = at->places;
    for (const hu_run *run = span->runs; run < span->runs + span->run_count; run++)
        for (uint64_t j = 0; j < (uint64_t)run->length; j++)
            *place++ = (int64_t)(run->start.offset + j * span->inner.stride);
}

/* One output alone costs about four times as much for each term, and as much as 400 to begin. */
static bool is_worth_it(const hu_plan *plan, int64_t open, int64_t outputs)
{
    const double terms = (double)plan->sizes[HU_TERMS];
    return (double)open * (4 * terms + 400) > (double)outputs * (terms + 16);
}

static int64_t store_settled(open_tile *at, int64_t row, const double *results)
{
    const hu_dtype dtype = at->output->dtype;
    void *data = at->output->data;
    const int64_t origin = hu_row_outputs(at->worker, &at->tile, row);
    int64_t settled = 0;
    for (int64_t j = 0; j < at->tile.columns; j++) {
        if (!at->is_open[row][j] || isnan(results[j]))
            continue;
        const int64_t index = origin + at->places[j];
        if (dtype == HU_FLOAT64)
            ((double *)data)[index] = results[j];
        else if (dtype == HU_FLOAT32)
            ((float *)data)[index] = (float)results[j];
        else
            ((uint16_t *)data)[index] = (uint16_t)hu_encode(hu_dtype_format(dtype), results[j]);
        at->is_open[row][j] = false;
        settled++;
    }
    return settled;
}

static void settle_in_words(open_tile *at, hu_tile_sum how, hu_tier tier)
{
    hu_worker *worker = at->worker;
    const hu_word_kernels *kernels = worker->plan->kernels->words;
    hu_add_tile(worker, &at->tile, how);
    for (int64_t row = 0; row < at->tile.rows; row++) {
        if (at->open_in_row[row] == 0)
            continue;
        const hu_matrix pairs = hu_tile_pairs(worker, &at->tile, row);
        _Alignas(64) double results[HU_MOST_TILE_COLUMNS];
        kernels->finish_pairs(&(hu_finishing){worker->plan->sum,
                                              hu_load_biases(worker, &at->tile, row), at->divisors},
                              &pairs);
        kernels->round_pairs(&pairs, hu_dtype_format(at->output->dtype), results);
        const int64_t settled = store_settled(at, row, results);
        at->open_in_row[row] -= settled;
        at->open -= settled;
        worker->counts.elements[tier] += settled;
    }
}

static void store_bits(const open_tile *at, int64_t index, uint64_t bits)
{
    hu_store_bits(at->output->data, hu_dtype_size(at->output->dtype), index, bits);
}

enum { ACCUMULATORS = HU_ROW_MULTIPLE };

/* Columns [first, first + count) of a row. If there are more of them than accumulators, their terms
 * are one chunk. */
static void accumulate_columns(const open_tile *at, int64_t row, const double *biases,
                               int64_t first, int64_t count)
{
    hu_worker *worker = at->worker;
    const hu_plan *plan = worker->plan;
    const hu_format *format = hu_dtype_format(at->output->dtype);
    const int64_t origin = hu_row_outputs(worker, &at->tile, row);
    hu_block part = at->tile;
    part.first_row += row;
    part.rows = 1;
    part.first_column += first;
    part.columns = count;
    hu_accumulator totals[ACCUMULATORS];
    const int64_t all = plan->sizes[HU_TERMS];
    const int64_t chunk = hu_tile_chunk(plan, count);
    for (int64_t j = 0; j < (all > chunk ? count : 1); j++)
        hu_accumulator_clear(&totals[j]);
    for (int64_t term = 0; term < all && !hu_cancel_requested(worker->ctx); term += chunk) {
        const hu_term_columns terms = hu_load_tile(worker, &part, term, hu_min(chunk, all - term));
        for (int64_t j = 0, column = first; j < count; j++, column++) {
            if (!at->is_open[row][column])
                continue;
            hu_accumulator *total = &totals[all > chunk ? j : 0];
            if (all <= chunk)
                hu_accumulator_reset(total);
            const bool b_is_own = terms.b && !terms.b_is_shared;
            hu_accumulate_products(total, terms.a.values + j, terms.a.pitch,
                                   b_is_own ? terms.b + j : terms.b, b_is_own ? terms.a.pitch : 1,
                                   terms.a.rows);
            if (term + chunk >= all)
                store_bits(at, origin + at->places[column],
                           hu_round_total(plan->sum, total, biases ? biases[column] : 0,
                                          at->divisors ? (int64_t)at->divisors[column] : 1,
                                          format));
        }
    }
}

static void accumulate_row(const open_tile *at, int64_t row)
{
    const hu_plan *plan = at->worker->plan;
    const int64_t columns = at->tile.columns;
    const double *biases = hu_load_biases(at->worker, &at->tile, row);
    const int64_t width =
        plan->sizes[HU_TERMS] <= hu_tile_chunk(plan, columns) ? columns : ACCUMULATORS;
    for (int64_t first = 0; first < columns; first += width)
        accumulate_columns(at, row, biases, first, hu_min(width, columns - first));
    at->worker->counts.elements[HU_TIER_ACCUMULATOR] += at->open_in_row[row];
}

static void refine_row(const open_tile *at, int64_t row, hu_tier first)
{
    const int64_t origin = hu_row_outputs(at->worker, &at->tile, row);
    for (int64_t j = 0; j < at->tile.columns; j++) {
        if (!at->is_open[row][j])
            continue;
        const int64_t index = origin + at->places[j];
        store_bits(at, index,
                   hu_refine(at->worker, hu_index_in_piece(at->worker->plan->sum, index), first,
                             hu_dtype_format(at->output->dtype)));
    }
}

/* Pairs that did not pay in one tile are not tried on the rest of its block. */
static void settle_tile(open_tile *at, bool *tries_pairs)
{
    const hu_plan *plan = at->worker->plan;
    const int64_t outputs = at->tile.rows * at->tile.columns;
    const bool has_bins = !hu_sum_operands_of_type(plan->sum, HU_FLOAT64);
    find_places(at);
    const bool is_dense = is_worth_it(plan, at->open, outputs);
    at->divisors = is_dense ? hu_block_divisors(at->worker, &at->tile) : NULL;
    if (is_dense && *tries_pairs) {
        settle_in_words(at, HU_IN_PAIRS, HU_TIER_COMPENSATED);
        *tries_pairs =
            has_bins ? !is_worth_it(plan, at->open, outputs) : 4 * at->open <= 3 * outputs;
    }
    if (has_bins && is_worth_it(plan, at->open, outputs))
        settle_in_words(at, HU_IN_BINS, HU_TIER_ACCUMULATOR);
    const bool can_share_loads = is_dense && plan->sizes[HU_TERMS] > 0 && !hu_tile_runs_along(plan);
    for (int64_t row = 0; row < at->tile.rows; row++) {
        if (can_share_loads && is_worth_it(plan, at->open_in_row[row], at->tile.columns))
            accumulate_row(at, row);
        else if (at->open_in_row[row] > 0)
            refine_row(at, row, is_dense ? HU_TIER_ACCUMULATOR : HU_TIER_COMPENSATED);
    }
}

void hu_settle_open(hu_worker *worker, const hu_block *block, bool all, hu_tensor *output)
{
    open_tile at = {worker, output};
    bool tries_pairs = true;
    while (hu_next_tile(worker->plan, block, &at.tile) && !hu_cancel_requested(worker->ctx)) {
        find_open(&at, block, all);
        if (at.open > 0)
            settle_tile(&at, &tries_pairs);
    }
}
