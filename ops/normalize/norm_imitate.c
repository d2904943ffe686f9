/* The normalizations in working precision. */
#include <math.h>

#include "ops/normalize/norm.h"
#include "ops/normalize/plain.h"

typedef struct statistics {
    double mean;
    double variance;
} statistics;

static statistics statistics_of(const hu_row *row, const hu_working *working, const hu_norm *norm)
{
    const hu_format *format = working->accumulator;
    const double n = (double)row->length;
    if (norm->statistics == HU_STATISTICS_GIVEN)
        return (statistics){row->operands[HU_NORM_MEAN].values[0],
                            row->operands[HU_NORM_VARIANCE].values[0]};
    const double mean = norm->statistics == HU_STATISTICS_OF_ROW
                            ? hu_fit(format, hu_plain_sum(row, row->x, 0, 1) / n)
                            : 0;
    if (!working->takes_shortcuts)
        return (statistics){mean, hu_fit(format, hu_plain_sum(row, row->x, mean, 2) / n)};
    const double mean_square = hu_fit(format, hu_plain_sum(row, row->x, 0, 2) / n);
    const double variance = hu_fit(format, mean_square - hu_fit(format, mean * mean));
    /* A NaN here would tell nothing of how far a result may stray. */
    return (statistics){mean, variance < 0 && !working->loses_variance ? 0 : variance};
}

HU_SPECIALISED void apply(const hu_format *format, hu_row *row, bool folds, double mean,
                          double deviation)
{
    const hu_line scale = row->operands[HU_NORM_SCALE];
    const hu_line bias = row->operands[HU_NORM_BIAS];
    const double inverse = hu_fit(format, 1 / deviation);
    const double *x = row->x;
    double *restrict y = row->results;
    const int64_t length = row->length;
    for (int64_t j = 0; folds && j < length; j++) {
        const double factor = hu_fit(format, hu_line_at(scale, j) * inverse);
        const double shift = hu_fit(format, hu_line_at(bias, j) - hu_fit(format, mean * factor));
        y[j] = hu_fit(format, hu_fit(format, x[j] * factor) + shift);
    }
    for (int64_t j = 0; !folds && j < length; j++) {
        const double z = hu_fit(format, hu_fit(format, x[j] - mean) / deviation);
        y[j] = hu_fit(format, hu_fit(format, z * hu_line_at(scale, j)) + hu_line_at(bias, j));
    }
}

static void imitate_row(hu_row *row)
{
    const hu_plain *plain = row->job->detail;
    const hu_norm *norm = plain->detail;
    const hu_format *format = plain->working.accumulator;
    const bool folds = plain->working.takes_shortcuts;
    const statistics found = statistics_of(row, &plain->working, norm);
    const double deviation = hu_fit(format, sqrt(hu_fit(format, found.variance + norm->epsilon)));
    if (norm->output != HU_NORM_Y)
        row->results[0] =
            norm->output == HU_NORM_ROW_MEAN ? found.mean : hu_fit(format, 1 / deviation);
    else
        HU_WITH_FORMAT(format, apply, row, folds, found.mean, deviation);
}

hu_status hu_imitate_norm(hu_context *ctx, const hu_meaning *meaning, const hu_working *working,
                          hu_tensor *output)
{
    hu_norm norm;
    hu_row_job job;
    HU_TRY(hu_norm_job(ctx, &meaning->call, &norm, &job));
    job.run = imitate_row;
    return hu_run_rows_plainly(ctx, &job, working, output);
}

/* The squares about zero add up to no less than those about the mean, so this covers a variance
 * taken in either way. */
static void saturate_row(hu_row *row)
{
    const hu_plain *plain = row->job->detail;
    const hu_norm *norm = plain->detail;
    const bool overflows = norm->statistics != HU_STATISTICS_GIVEN &&
                           norm->output != HU_NORM_ROW_MEAN &&
                           isinf(hu_plain_sum(row, row->x, 0, 2));
    if (norm->output != HU_NORM_Y)
        row->results[0] = overflows ? 0 : NAN;
    for (int64_t j = 0; norm->output == HU_NORM_Y && j < row->length; j++)
        row->results[j] = overflows ? hu_line_at(row->operands[HU_NORM_BIAS], j) : NAN;
}

hu_status hu_saturate_norm(hu_context *ctx, const hu_meaning *meaning, const hu_working *working,
                           hu_tensor *output)
{
    hu_norm norm;
    hu_row_job job;
    HU_TRY(hu_norm_job(ctx, &meaning->call, &norm, &job));
    job.run = saturate_row;
    /* Even a 16-bit stash type is summed in float32. */
    const bool is_stashed = norm.stash && norm.stash != &hu_float64;
    return hu_run_rows_plainly(ctx, &job, is_stashed ? &(hu_working){&hu_float32} : working,
                               output);
}
