#include "oracle/fast/block.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"
#include "oracle/fast/direct.h"

typedef struct range {
    int64_t first;
    int64_t count;
} range;

hu_block hu_block_at(const hu_plan *plan, int64_t number)
{
    const int64_t down = hu_ceil_div(plan->sizes[HU_ROWS], plan->block_rows);
    const int64_t across = hu_ceil_div(plan->sizes[HU_COLUMNS], plan->block_columns);
    const int64_t row = plan->keeps_rows ? number / across % down : number % down;
    const int64_t column = plan->keeps_rows ? number % across : number / down % across;
    hu_block block = {.first_row = row * plan->block_rows,
                      .first_column = column * plan->block_columns};
    block.rows = hu_min(plan->block_rows, plan->sizes[HU_ROWS] - block.first_row);
    block.columns = hu_min(plan->block_columns, plan->sizes[HU_COLUMNS] - block.first_column);
    for (int role = 0; role < HU_WALKED; role++) {
        const hu_point item = hu_walk_point(&plan->walks[role][HU_BATCH], number / down / across);
        block.origins[role] = hu_point_add(plan->origins[role], &item);
    }
    return block;
}

/* One factor of some outputs' terms, as [output][term] or else [term][output]. */
static hu_matrix load_factor(hu_worker *worker, const hu_block *block, hu_role role, hu_group group,
                             range outputs, range terms, bool output_major, double *values)
{
    const hu_plan *plan = worker->plan;
    hu_span *output_span = group == HU_ROWS ? &worker->row_span : &worker->column_span;
    hu_span_set(output_span, &plan->walks[role][group], outputs.first, outputs.count);
    hu_span_set(&worker->term_span, &plan->walks[role][HU_TERMS], terms.first, terms.count);
    const hu_span *rows = output_major ? output_span : &worker->term_span;
    const hu_span *columns = output_major ? &worker->term_span : output_span;
    const hu_matrix matrix = hu_chunk_matrix(values, rows->count, columns->count);
    plan->kernels->load(&plan->sources[role], &block->origins[role], rows, columns, &matrix);
    return matrix;
}

hu_matrix hu_load_chunk(hu_worker *worker, const hu_block *block, hu_role role, hu_group group,
                        int64_t first, int64_t count, double *values)
{
    const range outputs = group == HU_ROWS ? (range){block->first_row, block->rows}
                                           : (range){block->first_column, block->columns};
    return load_factor(worker, block, role, group, outputs, (range){first, count}, group == HU_ROWS,
                       values);
}

static bool all_equal(const double *values, int64_t count, double value)
{
    int64_t i = 0;
    while (i < count && values[i] == value)
        i++;
    return i == count;
}

/* Counts the terms that are not zero. If one factor has no zero, as weights seldom do, the count is
 * the same along each row or column, and waits in that one's weight for spread_counts. */
static void count_terms(hu_worker *worker, const hu_matrix *left, const hu_matrix *right)
{
    const hu_kernels *kernels = worker->plan->kernels;
    double *in_rows = memset(worker->row_grains, 0, (size_t)left->rows * sizeof(double));
    kernels->fold_rows(HU_FOLD_NONZEROS, left, in_rows);
    if (all_equal(in_rows, left->rows, (double)left->columns)) {
        kernels->fold_columns(HU_FOLD_NONZEROS, right, worker->column_weights);
        return;
    }
    double *in_columns = memset(worker->column_grains, 0, (size_t)right->columns * sizeof(double));
    kernels->fold_columns(HU_FOLD_NONZEROS, right, in_columns);
    if (all_equal(in_columns, right->columns, (double)right->rows)) {
        for (int64_t i = 0; i < left->rows; i++)
            worker->row_weights[i] += in_rows[i];
        return;
    }
    kernels->map(HU_FOLD_NONZEROS, left);
    kernels->map(HU_FOLD_NONZEROS, right);
    kernels->multiply(left, right,
                      &(hu_matrix){worker->measures[HU_NONZEROS], left->rows, right->columns,
                                   worker->totals_pitch},
                      NULL);
}

static void spread_counts(hu_worker *worker, const hu_block *block)
{
    for (int64_t i = 0; i < block->rows; i++) {
        double *restrict counts = worker->measures[HU_NONZEROS] + i * worker->totals_pitch;
        for (int64_t j = 0; j < block->columns; j++)
            counts[j] += worker->row_weights[i] + worker->column_weights[j];
    }
}

static void add_product_chunk(hu_worker *worker, const hu_block *block, hu_pass pass, range terms)
{
    const hu_plan *plan = worker->plan;
    const hu_kernels *kernels = plan->kernels;
    const range rows = {block->first_row, block->rows};
    const range columns = {block->first_column, block->columns};
    const hu_matrix left = load_factor(worker, block, plan->row_factor, HU_ROWS, rows, terms, true,
                                       worker->factors[0]);
    const hu_matrix right = load_factor(worker, block, plan->column_factor, HU_COLUMNS, columns,
                                        terms, false, worker->factors[1]);
    if (pass == HU_PASS_GRAINS) {
        kernels->fold_rows(HU_FOLD_GRAINS, &left, worker->row_grains);
        kernels->fold_columns(HU_FOLD_GRAINS, &right, worker->column_grains);
        return;
    }
    hu_matrix total = {worker->measures[HU_SUMS], rows.count, columns.count, worker->totals_pitch};
    kernels->multiply(&left, &right, &total, pass == HU_PASS_SUMS ? worker->column_weights : NULL);
    if (pass == HU_PASS_SUMS) {
        kernels->fold_rows(HU_FOLD_SQUARES, &left, worker->row_weights);
        return;
    }
    kernels->map(HU_FOLD_MAGNITUDES, &left);
    kernels->map(HU_FOLD_MAGNITUDES, &right);
    total.values = worker->measures[HU_MAGNITUDES];
    kernels->multiply(&left, &right, &total, NULL);
    count_terms(worker, &left, &right);
}

/* The sums and weights of a block whose row factor may be at hand from the last one. */
static void add_product_of_kept(hu_worker *worker, const hu_block *block)
{
    const hu_plan *plan = worker->plan;
    hu_kept_rows *kept = &worker->kept;
    const hu_point *origin = &block->origins[plan->row_factor];
    const bool is_at_hand =
        kept->first_row == block->first_row && memcmp(&kept->origin, origin, sizeof *origin) == 0;
    const hu_matrix total = {worker->measures[HU_SUMS], block->rows, block->columns,
                             worker->totals_pitch};
    double *values = kept->values;
    for (int64_t first = 0; first < plan->sizes[HU_TERMS]; first += plan->chunk_terms) {
        const int64_t count = hu_min(plan->chunk_terms, plan->sizes[HU_TERMS] - first);
        const hu_matrix left = hu_chunk_matrix(values, block->rows, count);
        if (!is_at_hand) {
            hu_load_chunk(worker, block, plan->row_factor, HU_ROWS, first, count, values);
            plan->kernels->fold_rows(HU_FOLD_SQUARES, &left, worker->row_weights);
        }
        const hu_matrix right = hu_load_chunk(worker, block, plan->column_factor, HU_COLUMNS, first,
                                              count, worker->factors[1]);
        plan->kernels->multiply(&left, &right, &total, worker->column_weights);
        values += left.rows * left.pitch;
    }
    memcpy(is_at_hand ? worker->row_weights : kept->squares,
           is_at_hand ? kept->squares : worker->row_weights, (size_t)block->rows * sizeof(double));
    kept->first_row = block->first_row;
    kept->origin = *origin;
}

/* For the methods that form each term by itself. `part` counts columns within the block. */
static void add_plain_chunk(hu_worker *worker, const hu_block *block, hu_pass pass, range part,
                            range terms)
{
    const hu_plan *plan = worker->plan;
    const bool along = plan->method == HU_ALONG;
    const range columns = {block->first_column + part.first, part.count};
    const hu_matrix values = load_factor(worker, block, HU_ROLE_A, HU_COLUMNS, columns, terms,
                                         along, worker->factors[0]);
    if (plan->sources[HU_ROLE_B].operand.data) {
        const hu_matrix factors = load_factor(worker, block, HU_ROLE_B, HU_COLUMNS, columns, terms,
                                              along, worker->factors[1]);
        plan->kernels->scale(&values, &factors);
    }
    hu_fold_kernel *fold = along ? plan->kernels->fold_rows : plan->kernels->fold_columns;
    if (pass == HU_PASS_GRAINS) {
        fold(HU_FOLD_GRAINS, &values, worker->column_grains + part.first);
        return;
    }
    fold(HU_FOLD_VALUES, &values, worker->measures[HU_SUMS] + part.first);
    if (pass == HU_PASS_SUMS) {
        fold(HU_FOLD_MAGNITUDES, &values, worker->column_weights + part.first);
        return;
    }
    fold(HU_FOLD_MAGNITUDES, &values, worker->measures[HU_MAGNITUDES] + part.first);
    fold(HU_FOLD_NONZEROS, &values, worker->measures[HU_NONZEROS] + part.first);
}

static void add_terms(hu_worker *worker, const hu_block *block, hu_pass pass, int64_t first,
                      int64_t end)
{
    const hu_plan *plan = worker->plan;
    const int64_t width = plan->method == HU_ALONG ? hu_outputs_along(plan) : block->columns;
    for (int64_t column = 0; column < block->columns; column += width) {
        const range part = {column, hu_min(width, block->columns - column)};
        for (int64_t term = first; term < end; term += plan->chunk_terms) {
            if (hu_cancel_requested(worker->ctx))
                return;
            const range terms = {term, hu_min(plan->chunk_terms, end - term)};
            if (plan->method == HU_PRODUCT)
                add_product_chunk(worker, block, pass, terms);
            else
                add_plain_chunk(worker, block, pass, part, terms);
        }
    }
}

static void chain_stretch(hu_worker *worker, const hu_block *block, range terms)
{
    const hu_plan *plan = worker->plan;
    const bool is_product = plan->method == HU_PRODUCT;
    const range rows = {block->first_row, block->rows};
    const range columns = {block->first_column, block->columns};
    const hu_role second = is_product ? plan->column_factor : HU_ROLE_B;
    const hu_matrix left = is_product ? load_factor(worker, block, plan->row_factor, HU_ROWS, rows,
                                                    terms, true, worker->factors[0])
                                      : load_factor(worker, block, HU_ROLE_A, HU_COLUMNS, columns,
                                                    terms, false, worker->factors[0]);
    plan->kernels->pack(plan->accumulator, &left);
    hu_matrix right = {0};
    if (plan->sources[second].operand.data) {
        right = load_factor(worker, block, second, HU_COLUMNS, columns, terms, false,
                            worker->factors[1]);
        plan->kernels->pack(plan->accumulator, &right);
    }
    const hu_matrix total = {worker->measures[HU_SUMS], rows.count, columns.count,
                             worker->totals_pitch};
    const hu_chain chain = {plan->accumulator,
                            terms.count == HU_STRETCH ? plan->order->within
                                                      : plan->order->within_short,
                            &left, right.values ? &right : NULL, &total};
    (is_product ? plan->kernels->chain_product : plan->kernels->chain_columns)(&chain);
}

static void chain_biases(hu_worker *worker, const hu_block *block)
{
    const hu_plan *plan = worker->plan;
    const uint8_t only_term = 0;
    const hu_matrix biases = hu_chunk_matrix(worker->biases, 1, block->columns);
    for (int64_t row = 0; row < block->rows && hu_row_biases(worker, block, row); row++) {
        const hu_matrix total = hu_chunk_matrix(
            worker->measures[HU_SUMS] + row * worker->totals_pitch, 1, block->columns);
        plan->kernels->pack(plan->accumulator, &biases);
        plan->kernels->chain_columns(
            &(hu_chain){plan->accumulator, &only_term, &biases, NULL, &total});
    }
}

static void chain_alpha(hu_worker *worker, const hu_block *block)
{
    const hu_format *format = worker->plan->accumulator;
    const hu_dtype held = format == &hu_float64 ? HU_FLOAT64 : HU_FLOAT32;
    for (int64_t row = 0; row < block->rows; row++) {
        double *totals = worker->measures[HU_SUMS] + row * worker->totals_pitch;
        for (int64_t j = 0; j < block->columns; j++)
            hu_store_real(totals, held, j,
                          hu_round_to(format, HU_NEAREST_EVEN,
                                      hu_load_real(totals, held, j) * worker->plan->sum->alpha));
    }
}

static void add_in_order(hu_worker *worker, const hu_block *block)
{
    const hu_term_order *order = worker->plan->order;
    memset(worker->totals, 0, (size_t)worker->totals_size * sizeof(double));
    const bool is_scaled = worker->plan->sum->is_scaled;
    if (!order->bias_is_last && !is_scaled)
        chain_biases(worker, block);
    int64_t stretch = order->first;
    for (int64_t i = 0; i < order->stretches && !hu_cancel_requested(worker->ctx); i++) {
        const int64_t first = stretch * HU_STRETCH;
        chain_stretch(worker, block,
                      (range){first, hu_min(HU_STRETCH, worker->plan->sizes[HU_TERMS] - first)});
        stretch = (stretch + order->step) % order->stretches;
    }
    if (is_scaled)
        chain_alpha(worker, block);
    if (order->bias_is_last || is_scaled)
        chain_biases(worker, block);
}

static void fill(double *values, int64_t count, double value)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = value;
}

void hu_find_grains(hu_worker *worker, const hu_block *block)
{
    fill(worker->row_grains, block->rows, worker->plan->method == HU_PRODUCT ? INFINITY : 1.0);
    const bool is_direct = hu_has_direct_grain(worker->plan);
    fill(worker->column_grains, block->columns,
         is_direct ? hu_direct_grain(worker, block) : INFINITY);
    if (!is_direct)
        add_terms(worker, block, HU_PASS_GRAINS, 0, worker->plan->sizes[HU_TERMS]);
}

/* A product's weights are norms, by the Cauchy-Schwarz inequality. The other methods have added up
 * the magnitudes themselves. */
static void complete_weights(hu_worker *worker, const hu_block *block)
{
    if (worker->plan->method != HU_PRODUCT) {
        worker->row_weights[0] = 1.0;
        return;
    }
    worker->plan->kernels->take_roots(worker->row_weights, block->rows);
    worker->plan->kernels->take_roots(worker->column_weights, block->columns);
}

/* Adding +0 undoes the sign that a negative factor gives to a zero. */
static void multiply(double *values, int64_t count, double factor)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = values[i] * factor + 0.0;
}

static void apply_alpha(hu_worker *worker, const hu_block *block, hu_pass pass)
{
    const double alpha = worker->plan->sum->alpha;
    const int64_t size = block->rows * worker->totals_pitch;
    multiply(worker->measures[HU_SUMS], size, alpha);
    multiply(worker->row_weights, block->rows, fabs(alpha));
    if (pass == HU_PASS_SURVEY) {
        multiply(worker->measures[HU_MAGNITUDES], size, fabs(alpha));
        multiply(worker->measures[HU_NONZEROS], size, alpha != 0);
    }
}

static void span_columns(const hu_plan *plan, const hu_block *block, int role, hu_span *span)
{
    hu_span_set(span, &plan->walks[role][HU_COLUMNS], block->first_column, block->columns);
}

void hu_span_block(hu_worker *worker, const hu_block *block)
{
    span_columns(worker->plan, block, HU_ROLE_BIAS, &worker->bias_span);
    span_columns(worker->plan, block, HU_OUTPUT, &worker->output_span);
}

typedef struct block_job {
    const hu_plan *plan;
    hu_pass pass;
    hu_finish_fn finish;
    void *shared;
    hu_crew crew;
    double *parts; /* the totals of each split of each block, where there are splits */
} block_job;

static void add_split(const block_job *job, hu_worker *worker, const hu_block *block, int64_t split)
{
    const int64_t first = split * job->plan->split_terms;
    if (job->plan->access != HU_STENCIL)
        memset(worker->totals, 0, (size_t)worker->totals_size * sizeof(double));
    if (worker->kept.values)
        add_product_of_kept(worker, block);
    else
        (job->plan->access == HU_BY_LOADING ? add_terms : hu_add_directly)(
            worker, block, job->pass, first,
            hu_min(first + job->plan->split_terms, job->plan->sizes[HU_TERMS]));
}

static void run_split(void *shared, int number, int64_t task)
{
    const block_job *job = shared;
    hu_worker *worker = &job->crew.workers[number];
    const hu_block block = hu_block_at(job->plan, task / job->plan->splits);
    add_split(job, worker, &block, task % job->plan->splits);
    memcpy(job->parts + task * worker->totals_size, worker->totals,
           (size_t)worker->totals_size * sizeof(double));
}

static void run_block(void *shared, int number, int64_t task)
{
    const block_job *job = shared;
    hu_worker *worker = &job->crew.workers[number];
    const hu_block block = hu_block_at(job->plan, task);
    hu_span_block(worker, &block);
    if (job->pass == HU_PASS_IN_ORDER) {
        add_in_order(worker, &block);
    } else if (job->parts) {
        const int64_t size = worker->totals_size;
        const double *part = job->parts + task * job->plan->splits * size;
        fill(worker->totals, size, 0.0);
        for (int64_t split = 0; split < job->plan->splits; split++, part += size)
            for (int64_t i = 0; i < size; i++)
                worker->totals[i] += part[i];
    } else {
        add_split(job, worker, &block, 0);
    }
    if (job->pass == HU_PASS_SURVEY && job->plan->method == HU_PRODUCT)
        spread_counts(worker, &block);
    complete_weights(worker, &block);
    if (job->plan->sum->is_scaled && job->pass != HU_PASS_IN_ORDER)
        apply_alpha(worker, &block, job->pass);
    if (!hu_cancel_requested(worker->ctx))
        job->finish(job->shared, worker, number, &block);
}

static int64_t worthwhile_tasks(const hu_plan *plan)
{
    /* Starting a thread takes about as long as this many terms do. */
    const double terms_per_thread = 1 << 17;
    const double terms = (double)hu_sum_outputs(plan->sum) * (double)(plan->sizes[HU_TERMS] + 8);
    return (int64_t)fmin((double)(plan->blocks * plan->splits), terms / terms_per_thread);
}

static hu_status run_all(hu_context *ctx, block_job *job)
{
    const hu_plan *plan = job->plan;
    const bool surveying = job->pass == HU_PASS_SURVEY;
    const char *stage = surveying ? "auditing" : "evaluating";
    HU_TRY(hu_crew_new(ctx, plan, worthwhile_tasks(plan), surveying, &job->crew));
    if (plan->splits > 1) {
        const int64_t tasks = plan->blocks * plan->splits;
        HU_TRY(hu_alloc(ctx, (size_t)(tasks * job->crew.workers->totals_size), sizeof(double),
                        &job->parts));
        HU_TRY(hu_parallel(ctx, stage, job->crew.count, tasks, run_split, job));
    }
    return hu_parallel(ctx, stage, job->crew.count, plan->blocks, run_block, job);
}

hu_status hu_run_blocks(hu_context *ctx, const hu_plan *plan, hu_pass pass, hu_finish_fn finish,
                        void *shared, hu_tier_counts *counts)
{
    block_job job = {plan, pass, finish, shared};
    const hu_status status = run_all(ctx, &job);
    if (counts)
        hu_crew_add_counts(&job.crew, counts);
    hu_free(ctx, job.parts);
    hu_crew_free(&job.crew);
    return status;
}

/* For the bias and the output, which have no windows. */
static uint64_t row_offset(const hu_plan *plan, const hu_block *block, int role, int64_t row)
{
    return block->origins[role].offset +
           hu_walk_offset(&plan->walks[role][HU_ROWS], block->first_row + row);
}

/* Multiplies the divisors of a run of outputs by their counted taps in window `w`. */
static void count_taps(const hu_plan *plan, int w, const hu_span *span, const hu_point *start,
                       int64_t length, double *divisors)
{
    const hu_sum_window *window = plan->windows[w];
    const int64_t step = span->inner.window == w ? span->inner.step : 0;
    const int64_t all = plan->sum->term_axes[window->term_axis].extent;
    const int64_t first = start->positions[w];
    int64_t begin = 0;
    int64_t end = length;
    /* The outputs that count every tap lie together, between those that do not. */
    for (int64_t taps; step != 0 && begin < end &&
                       (taps = hu_counted_taps(plan->sum, window, first + begin * step)) < all;)
        divisors[begin++] *= (double)taps;
    for (int64_t taps; step != 0 && begin < end &&
                       (taps = hu_counted_taps(plan->sum, window, first + (end - 1) * step)) < all;)
        divisors[--end] *= (double)taps;
    const double between = (double)(step != 0 ? all : hu_counted_taps(plan->sum, window, first));
    for (int64_t j = begin; j < end; j++)
        divisors[j] *= between;
}

const double *hu_block_divisors(hu_worker *worker, const hu_block *block)
{
    const hu_plan *plan = worker->plan;
    const int windows = plan->sum->divide_by_taps ? plan->sources[HU_ROLE_A].window_count : 0;
    if (plan->divisor == 1 && windows == 0)
        return NULL;
    fill(worker->divisors, block->columns, (double)plan->divisor);
    if (windows == 0)
        return worker->divisors;

    span_columns(plan, block, HU_ROLE_A, &worker->column_span);
    const hu_span *span = &worker->column_span;
    double *divisors = worker->divisors;
    for (const hu_run *run = span->runs; run < span->runs + span->run_count; run++) {
        const hu_point start = hu_point_add(block->origins[HU_ROLE_A], &run->start);
        for (int w = 0; w < windows; w++)
            count_taps(plan, w, span, &start, run->length, divisors);
        divisors += run->length;
    }
    return worker->divisors;
}

const double *hu_load_biases(hu_worker *worker, const hu_block *block, int64_t row)
{
    if (!worker->plan->sources[HU_ROLE_BIAS].operand.data)
        return NULL;
    const hu_point origin = {row_offset(worker->plan, block, HU_ROLE_BIAS, row)};
    hu_load_line(worker->plan, HU_ROLE_BIAS, &origin, &worker->bias_span, worker->biases);
    return worker->biases;
}

const double *hu_row_biases(hu_worker *worker, const hu_block *block, int64_t row)
{
    if (!hu_load_biases(worker, block, row))
        return NULL;
    if (worker->plan->sum->is_scaled)
        multiply(worker->biases, block->columns, worker->plan->sum->beta);
    return worker->biases;
}

int64_t hu_row_outputs(const hu_worker *worker, const hu_block *block, int64_t row)
{
    return (int64_t)row_offset(worker->plan, block, HU_OUTPUT, row);
}
