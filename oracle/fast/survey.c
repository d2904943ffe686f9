#include "oracle/fast/survey.h"

#include <math.h>

#include "oracle/fast/tile.h"
#include "oracle/piece.h"

typedef struct survey_job {
    hu_survey_fn visit;
    void *shared;
    bool is_close;
} survey_job;

/* `whole` lacks its place in the output, where it may be several runs. */
static void visit_row(const survey_job *job, const hu_worker *worker, int number, int64_t origin,
                      hu_surveyed whole)
{
    const hu_span *span = &worker->output_span;
    whole.step = (int64_t)span->inner.stride;
    int64_t column = 0;
    for (const hu_run *run = span->runs; run < span->runs + span->run_count; run++) {
        hu_surveyed outputs = hu_surveyed_part(&whole, column, run->length);
        outputs.first = origin + (int64_t)run->start.offset;
        job->visit(job->shared, number, &outputs);
        column += run->length;
    }
}

static void visit_block(void *job, hu_worker *worker, int number, const hu_block *block)
{
    const double *divisors = hu_block_divisors(worker, block);
    for (int64_t row = 0; row < block->rows; row++) {
        const int64_t at = row * worker->totals_pitch;
        visit_row(job, worker, number, hu_row_outputs(worker, block, row),
                  (hu_surveyed){.sums = worker->measures[HU_SUMS] + at,
                                .magnitudes = worker->measures[HU_MAGNITUDES] + at,
                                .nonzeros = worker->measures[HU_NONZEROS] + at,
                                .biases = hu_row_biases(worker, block, row),
                                .divisors = divisors});
    }
}

/* Claim: as the header says of hu_survey_closely.
 * Proof: docs/proofs.md, "The close survey". Test: a_close_survey_vouches_only_for_its_range. */
static hu_surveyed vouch_for(hu_worker *worker, const hu_block *tile, int64_t row,
                             const double *divisors)
{
    const hu_sum *sum = worker->plan->sum;
    const hu_matrix pairs = hu_tile_pairs(worker, tile, row);
    const double *biases = hu_load_biases(worker, tile, row);
    worker->plan->kernels->words->finish_pairs(&(hu_finishing){sum, biases, divisors}, &pairs);
    double *highs = pairs.values + HU_HIGH * pairs.pitch;
    double *sizes = pairs.values + HU_TERM_SIZES * pairs.pitch;
    double *counts = pairs.values + HU_TERM_COUNT * pairs.pitch;
    const double *slacks = pairs.values + HU_SLACK * pairs.pitch;
    for (int64_t j = 0; sum->is_scaled && j < tile->columns; j++) {
        sizes[j] *= fabsf(sum->alpha);
        counts[j] *= sum->alpha != 0;
        /* A bias that beta takes to zero by underflow is still a term. */
        counts[j] += biases && biases[j] != 0 && sum->beta != 0 && biases[j] * sum->beta == 0;
    }
    if (sum->is_scaled)
        biases = hu_row_biases(worker, tile, row);
    for (int64_t j = 0; j < tile->columns; j++) {
        const double divisor = divisors ? fabs(divisors[j]) : 1;
        const double size = sizes[j] + (biases ? fabs(biases[j]) : 0);
        const bool in_range = size == 0 || (size >= 0x1p-899 * divisor && size <= 0x1p899);
        if (!(in_range && slacks[j] * divisor <= size * 0x1p-86))
            highs[j] = NAN;
    }
    return (hu_surveyed){.sums = highs,
                         .lows = pairs.values + HU_LOW * pairs.pitch,
                         .magnitudes = sizes,
                         .nonzeros = counts,
                         .biases = biases,
                         .divisors = divisors};
}

static void visit_tiles(void *job, hu_worker *worker, int number, const hu_block *block)
{
    for (hu_block tile = {0}; hu_next_tile(worker->plan, block, &tile);) {
        hu_add_tile(worker, &tile, HU_IN_SURVEYED_PAIRS);
        if (hu_cancel_requested(worker->ctx))
            return;
        hu_span_block(worker, &tile);
        const double *divisors = hu_block_divisors(worker, &tile);
        for (int64_t row = 0; row < tile.rows; row++)
            visit_row(job, worker, number, hu_row_outputs(worker, &tile, row),
                      vouch_for(worker, &tile, row, divisors));
    }
}

static hu_status survey_piece(hu_context *ctx, const hu_sum *sum, void *shared)
{
    survey_job *job = shared;
    hu_plan plan;
    hu_plan_sum(sum, ctx->kernels, &plan);
    return job->is_close ? hu_run_tiles(ctx, &plan, "auditing", visit_tiles, job, NULL)
                         : hu_run_blocks(ctx, &plan, HU_PASS_SURVEY, visit_block, job, NULL);
}

static hu_status survey(hu_context *ctx, const hu_sum *sum, survey_job job)
{
    if (sum->is_running)
        return hu_sum_check_plain(ctx, sum, "a survey");
    HU_TRY(hu_choose_kernels(ctx));
    return hu_for_each_piece(ctx, sum, survey_piece, &job);
}

hu_status hu_survey(hu_context *ctx, const hu_sum *sum, hu_survey_fn visit, void *shared)
{
    return survey(ctx, sum, (survey_job){visit, shared, false});
}

hu_status hu_survey_closely(hu_context *ctx, const hu_sum *sum, hu_survey_fn visit, void *shared)
{
    return survey(ctx, sum, (survey_job){visit, shared, true});
}
