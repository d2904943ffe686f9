#include "oracle/fast/tile.h"

#include "oracle/base/integers.h"
#include "oracle/base/parallel.h"

enum {
    PRODUCT_COLUMNS = 64,
    CHUNK = 4608, /* doubles of each factor */
    FEWEST_TERMS_ALONG = 128,
    TERMS_PER_BLOCK = 1 << 19,
    MOST_TILES_PER_BLOCK = 16
};

static int64_t most_columns(const hu_plan *plan)
{
    return plan->method == HU_PRODUCT ? PRODUCT_COLUMNS : HU_MOST_TILE_COLUMNS;
}

static int64_t pitch_of(int64_t columns)
{
    return hu_chunk_matrix(NULL, 1, columns).pitch;
}

static int64_t widest_pitch(const hu_plan *plan)
{
    return pitch_of(hu_min(plan->block_columns, most_columns(plan)));
}

bool hu_tile_runs_along(const hu_plan *plan)
{
    return plan->method == HU_ALONG && plan->sizes[HU_TERMS] >= FEWEST_TERMS_ALONG;
}

/* The memory holds a chunk of each factor, then each row's pairs and bins. */
static int64_t chunk_memory(const hu_plan *plan)
{
    const int64_t terms = hu_clamp(plan->sizes[HU_TERMS], HU_MOST_TILE_ROWS, CHUNK);
    return hu_min(terms * widest_pitch(plan), CHUNK);
}

static int64_t row_memory(const hu_plan *plan)
{
    return (HU_PAIR_WORDS + HU_BINS) * widest_pitch(plan);
}

int64_t hu_tile_memory(const hu_plan *plan)
{
    return 2 * chunk_memory(plan) + hu_min(plan->block_rows, HU_MOST_TILE_ROWS) * row_memory(plan);
}

static double *factor_memory(const hu_worker *worker, int factor)
{
    return worker->tile + factor * chunk_memory(worker->plan);
}

hu_matrix hu_tile_pairs(const hu_worker *worker, const hu_block *tile, int64_t row)
{
    return hu_chunk_matrix(factor_memory(worker, 2) + row * row_memory(worker->plan), HU_PAIR_WORDS,
                           tile->columns);
}

static hu_matrix words_of(const hu_worker *worker, const hu_block *tile, int64_t row,
                          hu_tile_sum how)
{
    const hu_matrix pairs = hu_tile_pairs(worker, tile, row);
    return how == HU_IN_BINS
               ? hu_chunk_matrix(pairs.values + pairs.rows * pairs.pitch, HU_BINS, pairs.columns)
               : pairs;
}

bool hu_next_tile(const hu_plan *plan, const hu_block *block, hu_block *tile)
{
    const int64_t end_row = block->first_row + block->rows;
    if (tile->rows == 0) {
        *tile = *block;
    } else if (tile->first_row + tile->rows < end_row) {
        tile->first_row += tile->rows;
    } else {
        tile->first_row = block->first_row;
        tile->first_column += tile->columns;
    }
    tile->rows = hu_min(HU_MOST_TILE_ROWS, end_row - tile->first_row);
    tile->columns =
        hu_min(most_columns(plan), block->first_column + block->columns - tile->first_column);
    return tile->columns > 0;
}

int64_t hu_tile_chunk(const hu_plan *plan, int64_t columns)
{
    return hu_min(chunk_memory(plan) / pitch_of(columns), HU_MOST_COLUMN_TERMS);
}

hu_term_columns hu_load_tile(hu_worker *worker, const hu_block *tile, int64_t first, int64_t count)
{
    const hu_plan *plan = worker->plan;
    const bool is_product = plan->method == HU_PRODUCT;
    hu_term_columns terms = {hu_load_chunk(worker, tile,
                                           is_product ? plan->column_factor : HU_ROLE_A, HU_COLUMNS,
                                           first, count, factor_memory(worker, 0)),
                             .b_is_shared = is_product};
    if (plan->sources[HU_ROLE_B].operand.data)
        terms.b =
            hu_load_chunk(worker, tile, is_product ? plan->row_factor : HU_ROLE_B,
                          is_product ? HU_ROWS : HU_COLUMNS, first, count, factor_memory(worker, 1))
                .values;
    return terms;
}

static void clear(const hu_matrix *words)
{
    memset(words->values, 0, (size_t)(words->rows * words->pitch) * sizeof(double));
}

static hu_words_kernel *kernel_for(const hu_plan *plan, hu_tile_sum how)
{
    const hu_word_kernels *kernels = plan->kernels->words;
    return how == HU_IN_BINS    ? kernels->add_to_bins
           : how == HU_IN_PAIRS ? kernels->add_to_pairs
                                : kernels->survey_pairs;
}

static void add_across(hu_worker *worker, const hu_block *tile, hu_tile_sum how)
{
    const hu_plan *plan = worker->plan;
    hu_matrix words[HU_MOST_TILE_ROWS];
    for (int64_t row = 0; row < tile->rows; row++) {
        words[row] = words_of(worker, tile, row, how);
        clear(&words[row]);
    }
    const int64_t chunk = hu_tile_chunk(plan, tile->columns);
    for (int64_t first = 0; first < plan->sizes[HU_TERMS] && !hu_cancel_requested(worker->ctx);
         first += chunk) {
        const int64_t count = hu_min(chunk, plan->sizes[HU_TERMS] - first);
        hu_term_columns terms = hu_load_tile(worker, tile, first, count);
        for (int64_t row = 0; row < tile->rows; row++) {
            if (row > 0)
                terms.b += pitch_of(count);
            kernel_for(plan, how)(&terms, &words[row]);
        }
    }
}

/* A line of one output's factors, and zeros up to a whole row of HU_ROW_MULTIPLE. */
static double *load_along(hu_worker *worker, const hu_block *tile, int64_t column, hu_role role,
                          int64_t first, int64_t count)
{
    const hu_plan *plan = worker->plan;
    if (!plan->sources[role].operand.data)
        return NULL;
    const hu_point start =
        hu_walk_point(&plan->walks[role][HU_COLUMNS], tile->first_column + column);
    const hu_point origin = hu_point_add(tile->origins[role], &start);
    double *line = factor_memory(worker, (int)role);
    hu_span_set(&worker->term_span, &plan->walks[role][HU_TERMS], first, count);
    hu_load_line(plan, role, &origin, &worker->term_span, line);
    memset(line + count, 0, (size_t)(hu_round_up(count, HU_ROW_MULTIPLE) - count) * sizeof *line);
    return line;
}

/* Bins add up exactly, and only pairs need more than a plain sum. */
static void merge_lanes(const hu_plan *plan, const hu_matrix *lanes, hu_tile_sum how,
                        double *column, int64_t pitch)
{
    for (int64_t word = 0; word < lanes->rows; word++) {
        double total = 0;
        for (int lane = 0; lane < HU_ROW_MULTIPLE; lane++)
            total += lanes->values[word * lanes->pitch + lane];
        column[word * pitch] = total;
    }
    if (how == HU_IN_BINS)
        return;
    _Alignas(64) double merged[HU_PAIR_WORDS][HU_MAX_LANES] = {{0}};
    merged[HU_SLACK][0] = column[HU_SLACK * pitch];
    const hu_term_columns highs_and_lows = {{lanes->values, 2 * HU_ROW_MULTIPLE, 1, 1}};
    plan->kernels->words->add_to_pairs(&highs_and_lows,
                                       &(hu_matrix){*merged, HU_PAIR_WORDS, 1, HU_MAX_LANES});
    for (int word = HU_HIGH; word <= HU_SLACK; word++)
        column[word * pitch] = merged[word][0];
}

/* Deals the terms of one output to HU_ROW_MULTIPLE lanes, which stand in for a row of outputs. */
static void add_along(hu_worker *worker, const hu_block *tile, int64_t column, hu_tile_sum how)
{
    enum { LINE = HU_MOST_COLUMN_TERMS * HU_ROW_MULTIPLE };
    _Static_assert((int)LINE <= (int)HU_LONGEST_SPAN, "a line is one span");
    const hu_plan *plan = worker->plan;
    const hu_matrix words = words_of(worker, tile, 0, how);
    _Alignas(64) double memory[HU_BINS * HU_ROW_MULTIPLE];
    const hu_matrix lanes = {memory, words.rows, HU_ROW_MULTIPLE, HU_ROW_MULTIPLE};
    clear(&lanes);
    for (int64_t first = 0; first < plan->sizes[HU_TERMS] && !hu_cancel_requested(worker->ctx);
         first += LINE) {
        const int64_t count = hu_min(LINE, plan->sizes[HU_TERMS] - first);
        const hu_term_columns terms = {{load_along(worker, tile, column, HU_ROLE_A, first, count),
                                        hu_ceil_div(count, HU_ROW_MULTIPLE), HU_ROW_MULTIPLE,
                                        HU_ROW_MULTIPLE},
                                       load_along(worker, tile, column, HU_ROLE_B, first, count)};
        kernel_for(plan, how)(&terms, &lanes);
    }
    merge_lanes(plan, &lanes, how, words.values + column, words.pitch);
}

void hu_add_tile(hu_worker *worker, const hu_block *tile, hu_tile_sum how)
{
    if (hu_tile_runs_along(worker->plan))
        for (int64_t column = 0; column < tile->columns; column++)
            add_along(worker, tile, column, how);
    else
        add_across(worker, tile, how);
    /* Taken from the largest down, bins round only once nothing can cancel any more. */
    for (int64_t row = 0; how == HU_IN_BINS && row < tile->rows; row++) {
        const hu_matrix pairs = hu_tile_pairs(worker, tile, row);
        clear(&pairs);
        worker->plan->kernels->words->add_to_pairs(
            &(hu_term_columns){words_of(worker, tile, row, how)}, &pairs);
    }
}

typedef struct tile_job {
    hu_plan plan;
    hu_finish_fn finish;
    void *shared;
    hu_crew crew;
} tile_job;

static void run_block(void *shared, int number, int64_t task)
{
    const tile_job *job = shared;
    const hu_block block = hu_block_at(&job->plan, task);
    job->finish(job->shared, &job->crew.workers[number], number, &block);
}

static void choose_blocks(hu_plan *plan)
{
    const int64_t rows = hu_min(plan->sizes[HU_ROWS], HU_MOST_TILE_ROWS);
    const int64_t width = most_columns(plan);
    const int64_t wanted = TERMS_PER_BLOCK / rows / (plan->sizes[HU_TERMS] + 1);
    const int64_t columns = hu_tile_runs_along(plan) && wanted < width
                                ? hu_max(wanted, 1)
                                : width * hu_clamp(wanted / width, 1, MOST_TILES_PER_BLOCK);
    plan->block_rows = rows;
    plan->block_columns = hu_min(columns, plan->sizes[HU_COLUMNS]);
    plan->blocks = plan->sizes[HU_BATCH] * hu_ceil_div(plan->sizes[HU_ROWS], rows) *
                   hu_ceil_div(plan->sizes[HU_COLUMNS], plan->block_columns);
    plan->access = HU_BY_LOADING;
    plan->chunk_terms = 1; /* of float64 sums, which are not taken */
    plan->splits = 1;
    plan->keeps_rows = false;
}

hu_status hu_run_tiles(hu_context *ctx, const hu_plan *plan, const char *stage, hu_finish_fn finish,
                       void *shared, hu_tier_counts *counts)
{
    enum { TERMS_PER_THREAD = 1 << 16 };
    tile_job job = {*plan, finish, shared};
    choose_blocks(&job.plan);
    const int64_t worthwhile =
        hu_ceil_div(hu_sum_outputs(plan->sum), hu_outputs_per_task(plan->sum, TERMS_PER_THREAD));
    hu_status status =
        hu_crew_new(ctx, &job.plan, hu_min(job.plan.blocks, worthwhile), false, &job.crew);
    if (status == HU_OK)
        status = hu_parallel(ctx, stage, job.crew.count, job.plan.blocks, run_block, &job);
    if (counts)
        hu_crew_add_counts(&job.crew, counts);
    hu_crew_free(&job.crew);
    return status;
}
