/* Takes each output through the tiers until one settles it. */
#include "oracle/fast/evaluate.h"

#include <math.h>

#include "oracle/engine.h"
#include "oracle/fast/block.h"
#include "oracle/fast/direct.h"
#include "oracle/fast/running.h"
#include "oracle/fast/tile.h"
#include "oracle/fast/wide.h"
#include "oracle/piece.h"

/* Settles the block's rows, or with grains those that have open outputs; returns how many remain.
 */
static int64_t settle_rows(hu_worker *worker, const hu_block *block, const hu_format *format,
                           const double *divisors, const double *grains)
{
    const double alpha_grain = grains ? hu_grain(hu_sum_alpha(worker->plan->sum)) : 1;
    int64_t open = 0;
    for (int64_t i = 0; i < block->rows; i++) {
        if (grains && worker->open_in_row[i] == 0)
            continue;
        const hu_unsettled_row row = {.count = block->columns,
                                      .sums = worker->measures[HU_SUMS] + i * worker->totals_pitch,
                                      .biases = hu_row_biases(worker, block, i),
                                      .divisors = divisors,
                                      .weights = worker->column_weights,
                                      .weight = worker->row_weights[i],
                                      .error_per_weight = worker->plan->error_per_weight,
                                      .grains = grains,
                                      .grain = worker->row_grains[i] * alpha_grain,
                                      .format = format};
        uint32_t *results = worker->results + i * worker->totals_pitch;
        worker->open_in_row[i] = worker->plan->kernels->settle(&row, results);
        open += worker->open_in_row[i];
    }
    return open;
}

/* The float16 that a float32 equals; the canonical NaN stays canonical. */
static uint16_t float16_bits(uint32_t bits)
{
    const uint32_t size = bits & INT32_MAX;
    const uint32_t smallest_normal = 0x38800000;
    /* In [0.5, 1) a float32's last bit is 2^-24, the same as a subnormal float16's. */
    const uint32_t subnormal = hu_float_bits(hu_float_from_bits(size) + 0.5F);
    const uint32_t rebias = size >= 0x7f800000 ? (255 - 31) << 10 : (127 - 15) << 10;
    return (uint16_t)((bits >> 16 & 0x8000) |
                      (size < smallest_normal ? subnormal & 0x3ff : (size >> 13) - rebias));
}

static void store_run(const uint32_t *results, int64_t count, hu_tensor *output, int64_t first,
                      int64_t step)
{
    uint32_t *wide = output->data;
    uint16_t *narrow = output->data;
    if (output->dtype == HU_FLOAT32 && step == 1)
        memcpy(wide + first, results, (size_t)count * sizeof *results);
    else if (output->dtype == HU_FLOAT32)
        for (int64_t j = 0; j < count; j++)
            wide[first + j * step] = results[j];
    else if (output->dtype == HU_BFLOAT16)
        for (int64_t j = 0; j < count; j++)
            narrow[first + j * step] = (uint16_t)(results[j] >> 16);
    else
        for (int64_t j = 0; j < count; j++)
            narrow[first + j * step] = float16_bits(results[j]);
}

static void store_row(hu_worker *worker, const hu_block *block, int64_t row, hu_tensor *output)
{
    const int64_t origin = hu_row_outputs(worker, block, row);
    const hu_span *span = &worker->output_span;
    const int64_t step = (int64_t)span->inner.stride;
    const uint32_t *results = worker->results + row * worker->totals_pitch;
    for (const hu_run *run = span->runs; run < span->runs + span->run_count; run++) {
        const int64_t first = origin + (int64_t)run->start.offset;
        store_run(results, run->length, output, first, step);
        results += run->length;
    }
}

/* Terms that lie in place have their grain at hand, and few sums of float32 values round. */
static bool settle_if_exact(hu_worker *worker, const hu_block *block, const hu_format *format,
                            const double *divisors)
{
    const hu_plan *plan = worker->plan;
    if (plan->access != HU_IN_PLACE || !hu_has_direct_grain(plan) || format != &hu_float32 ||
        plan->sources[HU_ROLE_BIAS].operand.data)
        return false;
    const hu_unsettled_row row = {.count = block->columns,
                                  .sums = worker->measures[HU_SUMS],
                                  .divisors = divisors,
                                  .weights = worker->column_weights,
                                  .weight = 1,
                                  .grain = hu_direct_grain(worker, block)};
    return plan->kernels->settle_exact(&row, worker->results);
}

static void finish_block(void *shared, hu_worker *worker, int number, const hu_block *block)
{
    (void)number;
    hu_tensor *output = shared;
    const hu_format *format = hu_dtype_format(output->dtype);
    const double *divisors = hu_block_divisors(worker, block);
    if (settle_if_exact(worker, block, format, divisors)) {
        worker->counts.elements[HU_TIER_EXACT_SUM] += block->columns;
        store_row(worker, block, 0, output);
        return;
    }
    const int64_t open = settle_rows(worker, block, format, divisors, NULL);
    worker->counts.elements[HU_TIER_INTERVAL] += block->rows * block->columns - open;

    /* Finding the grains loads every row and column again. Refining one output costs about as much
     * as loading this many, or as looking over this many that are at hand. */
    const int64_t per_refinement = hu_has_direct_grain(worker->plan) ? 512 : 16;
    if (open * per_refinement > block->rows + block->columns) {
        hu_find_grains(worker, block);
        worker->counts.elements[HU_TIER_EXACT_SUM] +=
            open - settle_rows(worker, block, format, divisors, worker->column_grains);
    }
    for (int64_t row = 0; row < block->rows; row++)
        store_row(worker, block, row, output);
    if (open > 0)
        hu_settle_open(worker, block, false, output);
}

static void settle_all(void *output, hu_worker *worker, int number, const hu_block *block)
{
    (void)number;
    hu_settle_open(worker, block, true, output);
}

hu_status hu_evaluate_plan(hu_context *ctx, const hu_plan *plan, hu_tensor *output,
                           hu_tier_counts *counts)
{
    /* A float64 sum cannot hold float64 products, nor settle a float64 result, nor tell the
     * sign that an infinite alpha needs. */
    if (output->dtype == HU_FLOAT64 || hu_sum_operands_of_type(plan->sum, HU_FLOAT64) ||
        !isfinite(hu_sum_alpha(plan->sum)))
        return hu_run_tiles(ctx, plan, "evaluating", settle_all, output, counts);
    return hu_run_blocks(ctx, plan, HU_PASS_SUMS, finish_block, output, counts);
}

typedef struct destination {
    hu_tensor *output;
    hu_tier_counts *counts;
} destination;

static hu_status evaluate_piece(hu_context *ctx, const hu_sum *sum, void *shared)
{
    const destination *to = shared;
    hu_plan plan;
    hu_plan_sum(sum, ctx->kernels, &plan);
    return hu_evaluate_plan(ctx, &plan, to->output, to->counts);
}

hu_status hu_evaluate_fast(hu_context *ctx, const hu_sum *sum, hu_tensor *output,
                           hu_tier_counts *counts)
{
    HU_TRY(hu_choose_kernels(ctx));
    if (sum->is_running)
        return hu_evaluate_running(ctx, sum, output, counts);
    return hu_for_each_piece(ctx, sum, evaluate_piece, &(destination){output, counts});
}
