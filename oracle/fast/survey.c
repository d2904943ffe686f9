#include "oracle/fast/survey.h"

#include "oracle/fast/block.h"
#include "oracle/piece.h"

typedef struct survey_job {
    hu_survey_fn visit;
    void *shared;
} survey_job;

static void visit_block(void *shared, hu_worker *worker, int number, const hu_block *block)
{
    const survey_job *job = shared;
    const double *divisors = hu_block_divisors(worker, block);
    for (int64_t row = 0; row < block->rows; row++) {
        const int64_t at = row * worker->totals_pitch;
        const hu_span *span = &worker->output_span;
        const hu_surveyed whole = {.step = (int64_t)span->inner.stride,
                                   .sums = worker->measures[HU_SUMS] + at,
                                   .magnitudes = worker->measures[HU_MAGNITUDES] + at,
                                   .nonzeros = worker->measures[HU_NONZEROS] + at,
                                   .biases = hu_row_biases(worker, block, row),
                                   .divisors = divisors};
        const int64_t origin = hu_row_outputs(worker, block, row);
        int64_t column = 0;
        for (const hu_run *run = span->runs; run < span->runs + span->run_count; run++) {
            hu_surveyed outputs = hu_surveyed_part(&whole, column, run->length);
            outputs.first = origin + (int64_t)run->start.offset;
            job->visit(job->shared, number, &outputs);
            column += run->length;
        }
    }
}

static hu_status survey_piece(hu_context *ctx, const hu_sum *sum, void *job)
{
    hu_plan plan;
    hu_plan_sum(sum, ctx->kernels, &plan);
    return hu_run_blocks(ctx, &plan, HU_PASS_SURVEY, visit_block, job, NULL);
}

hu_status hu_survey(hu_context *ctx, const hu_sum *sum, hu_survey_fn visit, void *shared)
{
    if (sum->is_running)
        return hu_sum_check_plain(ctx, sum, "a survey");
    HU_TRY(hu_choose_kernels(ctx));
    return hu_for_each_piece(ctx, sum, survey_piece, &(survey_job){visit, shared});
}
