/* docs/verdicts.md, "Working precision", says what is computed, and in what order. */
#include "oracle/working.h"

#include <math.h>

#include "oracle/base/random.h"
#include "oracle/fast/block.h"
#include "oracle/piece.h"
#include "oracle/terms.h"

static void shuffle(hu_random *random, uint8_t *order, int64_t count, bool is_wanted)
{
    for (int64_t i = 0; i < count; i++) {
        const int64_t place = is_wanted ? (int64_t)hu_random_below(random, (uint64_t)i + 1) : i;
        order[i] = order[place];
        order[place] = (uint8_t)i;
    }
}

void hu_working_order(uint64_t seed, int64_t terms, hu_term_order *order)
{
    hu_random random = hu_random_stream(seed, 0);
    *order = (hu_term_order){
        .stretches = hu_ceil_div(terms, HU_STRETCH), .step = 1, .bias_is_last = seed % 2 == 1};
    shuffle(&random, order->within, HU_STRETCH, seed != 0);
    shuffle(&random, order->within_short, terms % HU_STRETCH, seed != 0);
    if (seed == 0 || order->stretches < 2)
        return;
    order->first = (int64_t)hu_random_below(&random, (uint64_t)order->stretches);
    do
        order->step = (int64_t)hu_random_below(&random, (uint64_t)order->stretches);
    while (hu_gcd(order->step, order->stretches) != 1);
}

typedef struct imitation {
    const hu_working *working;
    hu_tensor *output;
} imitation;

static double divide(const hu_working *working, double total, double divisor)
{
    const hu_format *format = working->accumulator;
    return hu_round_to(format, HU_NEAREST_EVEN,
                       working->takes_shortcuts && format != &hu_float64
                           ? total * hu_round_to(format, HU_NEAREST_EVEN, 1 / divisor)
                           : total / divisor);
}

/* Stores `count` totals from column `at` on. They are of the type `held`. */
static inline __attribute__((always_inline)) void
store_run(const imitation *job, const void *totals, hu_dtype held, const double *divisors,
          int64_t at, int64_t count, int64_t first, int64_t step)
{
    const hu_tensor *output = job->output;
    if (!divisors && step == 1 && output->dtype == HU_FLOAT32) {
        float *to = (float *)output->data + first;
        for (int64_t j = 0; j < count; j++) {
            const float total = (float)hu_load_real(totals, held, at + j);
            to[j] = isnan(total) ? NAN : total;
        }
    } else if (!divisors && step == 1 && output->dtype == HU_FLOAT64) {
        double *to = (double *)output->data + first;
        for (int64_t j = 0; j < count; j++) {
            const double total = hu_load_real(totals, held, at + j);
            to[j] = isnan(total) ? NAN : total;
        }
    } else {
        for (int64_t j = 0; j < count; j++) {
            const double total = hu_load_real(totals, held, at + j);
            hu_store_real(output->data, output->dtype, first + j * step,
                          divisors ? divide(job->working, total, divisors[at + j]) : total);
        }
    }
}

static void store_block(void *shared, hu_worker *worker, int number, const hu_block *block)
{
    (void)number;
    const imitation *job = shared;
    const double *divisors = hu_block_divisors(worker, block);
    const hu_span *span = &worker->output_span;
    const int64_t step = (int64_t)span->inner.stride;
    for (int64_t row = 0; row < block->rows; row++) {
        const int64_t origin = hu_row_outputs(worker, block, row);
        const double *totals = worker->measures[HU_SUMS] + row * worker->totals_pitch;
        int64_t at = 0;
        for (const hu_run *run = span->runs; run < span->runs + span->run_count; run++) {
            const int64_t first = origin + (int64_t)run->start.offset;
            if (job->working->accumulator == &hu_float64)
                store_run(job, totals, HU_FLOAT64, divisors, at, run->length, first, step);
            else
                store_run(job, totals, HU_FLOAT32, divisors, at, run->length, first, step);
            at += run->length;
        }
    }
}

static hu_status imitate_piece(hu_context *ctx, const hu_sum *sum, void *shared)
{
    const hu_working *working = ((const imitation *)shared)->working;
    hu_term_order order;
    hu_working_order(working->seed, hu_sum_terms(sum), &order);
    hu_plan plan;
    hu_plan_in_order(sum, ctx->kernels, working->accumulator, &order, &plan);
    return hu_run_blocks(ctx, &plan, HU_PASS_IN_ORDER, store_block, shared, NULL);
}

/* The outputs share their partial sums, so there is one order whatever the seed. */
static hu_status imitate_running(hu_context *ctx, const hu_sum *sum, void *shared)
{
    const imitation *job = shared;
    const hu_format *format = job->working->accumulator;
    for (int64_t number = 0; number < hu_running_rows(sum); number++) {
        const hu_running_row row = hu_running_row_at(sum, number);
        double total = 0;
        for (int64_t step = 0; step < hu_sum_terms(sum) && !hu_cancel_requested(ctx); step++) {
            const double given = hu_running_term(sum, &row, step);
            const double term =
                format == &hu_float64 ? given : hu_round_to(format, HU_NEAREST_EVEN, (float)given);
            total = hu_round_to(format, HU_NEAREST_EVEN, total + term);
            hu_store_real(job->output->data, job->output->dtype, row.first + step * row.stride,
                          total);
        }
        HU_TRY(hu_check_cancelled(ctx));
    }
    return HU_OK;
}

hu_status hu_imitate_sum(hu_context *ctx, const hu_sum *sum, const hu_working *working,
                         hu_tensor *output)
{
    HU_TRY(hu_choose_kernels(ctx));
    return hu_for_each_piece(ctx, sum, sum->is_running ? imitate_running : imitate_piece,
                             &(imitation){working, output});
}
