#include "oracle/fast/running.h"

#include <math.h>

#include "oracle/accumulator.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"
#include "oracle/terms.h"

/* Rows advance in groups, a few steps at a time, since neighbours often share their cache lines. */
enum { GROUP_ROWS = 16, STEPS_AT_A_TIME = 64, TERMS_PER_TASK = 1 << 16 };

/* The terms so far add up to high + low + e, where |e| <= 2 * slack. */
typedef struct compensated {
    double high;
    double low;
    double slack;
} compensated;

typedef struct row_state {
    hu_running_row row;
    compensated total;
    int64_t exact_steps; /* that `exact` has taken in; it catches up only when it is needed */
    hu_accumulator exact;
} row_state;

typedef struct running_job {
    const hu_context *ctx;
    const hu_sum *sum;
    hu_tensor *output;
    int64_t rows;
    int64_t rows_per_task;
    hu_tier_counts *counts; /* one for each worker */
} running_job;

/* Knuth's two-sum: adds to *sum, and returns exactly what that lost. */
static inline double add_and_lose(double *sum, double term)
{
    const double before = *sum;
    *sum = before + term;
    const double taken = *sum - before;
    return (before - (*sum - taken)) + (term - taken);
}

static inline uint64_t encode(const hu_format *format, double value)
{
    return format == &hu_float32   ? hu_float_bits((float)value)
           : format == &hu_float64 ? hu_double_bits(value)
                                   : hu_encode(format, value);
}

/* Claim: if this returns a tier other than the accumulator's, *bits is the rounded exact total.
 * Proof: docs/proofs.md, "Running sums". Test: what_a_running_sum_drops_still_decides_a_tie. */
static inline hu_tier settle(compensated total, const hu_format *format, uint64_t *bits)
{
    if (total.low == 0 && total.slack == 0) {
        *bits = encode(format, total.high);
        return HU_TIER_EXACT_SUM;
    }
    const double radius = total.slack == 0 ? 0 : 4 * total.slack + 0x1p-51 * fabs(total.low);
    double lower = total.high + (total.low - radius);
    double upper = total.high + (total.low + radius);
    if (format != &hu_float64) {
        lower -= 0x1p-51 * fabs(lower);
        upper += 0x1p-51 * fabs(upper);
    }
    *bits = encode(format, lower);
    return isfinite(lower) && *bits == encode(format, upper) && isfinite(upper)
               ? HU_TIER_COMPENSATED
               : HU_TIER_ACCUMULATOR;
}

static uint64_t round_exactly(const running_job *job, row_state *state, int64_t step,
                              const hu_format *format)
{
    if (state->exact_steps == 0)
        hu_accumulator_clear(&state->exact);
    for (; state->exact_steps <= step && !hu_cancel_requested(job->ctx); state->exact_steps++)
        hu_accumulate(&state->exact, hu_running_term(job->sum, &state->row, state->exact_steps),
                      1.0);
    return hu_accumulator_round(&state->exact, 1, format);
}

static void advance(const running_job *job, row_state *state, int64_t first, int64_t end,
                    hu_tier_counts *counts)
{
    const hu_format *format = hu_dtype_format(job->output->dtype);
    const size_t size = hu_dtype_size(job->output->dtype);
    const hu_running_row row = state->row;
    compensated total = state->total;
    for (int64_t step = first; step < end; step++) {
        const double lost = add_and_lose(&total.high, hu_running_term(job->sum, &row, step));
        total.slack += fabs(add_and_lose(&total.low, lost));
        uint64_t bits;
        const hu_tier tier = settle(total, format, &bits);
        if (tier == HU_TIER_ACCUMULATOR)
            bits = round_exactly(job, state, step, format);
        counts->elements[tier]++;
        hu_store_bits(job->output->data, size, row.first + step * row.stride, bits);
    }
    state->total = total;
}

static void run_group(const running_job *job, int64_t first_row, int64_t rows,
                      hu_tier_counts *counts)
{
    const int64_t length = hu_sum_terms(job->sum);
    row_state states[GROUP_ROWS];
    for (int64_t i = 0; i < rows; i++) {
        states[i].row = hu_running_row_at(job->sum, first_row + i);
        states[i].total = (compensated){0};
        states[i].exact_steps = 0;
    }
    for (int64_t step = 0; step < length && !hu_cancel_requested(job->ctx); step += STEPS_AT_A_TIME)
        for (int64_t i = 0; i < rows; i++)
            advance(job, &states[i], step, hu_min(step + STEPS_AT_A_TIME, length), counts);
}

static void run_rows(void *shared, int worker, int64_t task)
{
    const running_job *job = shared;
    const int64_t end = hu_min((task + 1) * job->rows_per_task, job->rows);
    hu_tier_counts counts = job->counts[worker];
    for (int64_t row = task * job->rows_per_task; row < end; row += GROUP_ROWS)
        run_group(job, row, hu_min(GROUP_ROWS, end - row), &counts);
    job->counts[worker] = counts;
}

hu_status hu_evaluate_running(hu_context *ctx, const hu_sum *sum, hu_tensor *output,
                              hu_tier_counts *counts)
{
    if (hu_sum_outputs(sum) == 0)
        return HU_OK;
    const bool rows_interleave = hu_magnitude(hu_running_row_at(sum, 0).stride) > 1;
    running_job job = {
        ctx, sum, output, hu_running_rows(sum),
        hu_round_up(hu_outputs_per_task(sum, TERMS_PER_TASK), rows_interleave ? GROUP_ROWS : 1)};
    const int64_t tasks = hu_ceil_div(job.rows, job.rows_per_task);
    const int workers = hu_worker_count(ctx, tasks);
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)workers, sizeof *job.counts, &job.counts));
    const hu_status status = hu_parallel(ctx, "evaluating", workers, tasks, run_rows, &job);
    for (int worker = 0; worker < workers; worker++)
        for (int tier = 0; tier < HU_TIERS; tier++)
            counts->elements[tier] += job.counts[worker].elements[tier];
    hu_free(ctx, job.counts);
    return status;
}
