/* How far an honest normalization may be from the exact one: docs/normalizations.md, "Limits". */
#include <math.h>

#include "ops/normalize/norm.h"

typedef struct limit_job {
    const hu_norm *norm;
    const hu_limits *limits;
} limit_job;

/* The relative change of 1 / deviation if a library does not round epsilon to float32, doubled. */
static double epsilon_slack(const hu_norm *norm, double inverse)
{
    return 0x1p-24 * fabs(norm->epsilon) * inverse * inverse;
}

static void limit_given_statistics(hu_row *row)
{
    const limit_job *job = row->job->detail;
    const double mean = row->operands[HU_NORM_MEAN].values[0];
    const double inverse = 1 / sqrt(row->operands[HU_NORM_VARIANCE].values[0] + job->norm->epsilon);
    const double factor = fabs(row->operands[HU_NORM_SCALE].values[0]) * inverse;
    const hu_scaled_limit limit = {.mean = mean,
                                   .factor = factor,
                                   .bias = fabs(row->operands[HU_NORM_BIAS].values[0]),
                                   .relative = 16 * hu_unit_roundoff(job->limits->arithmetic),
                                   .slack = factor * epsilon_slack(job->norm, inverse)};
    row->ctx->kernels->rows->limit_scaled(row->x, row->length, &limit, row->results);
}

/* Plain float64 is accurate enough for a limit. */
typedef struct spread {
    double mean;
    double inverse;   /* of the deviation */
    double magnitude; /* the mean of abs(x) */
} spread;

static spread spread_of(const hu_row *row, const hu_norm *norm)
{
    const double n = (double)row->length;
    const hu_row_kernels *kernels = row->ctx->kernels->rows;
    const hu_moments about_zero = kernels->plain_moments(row->x, row->length, 0);
    if (norm->statistics != HU_STATISTICS_OF_ROW)
        return (spread){.inverse = 1 / sqrt(about_zero.squares / n + norm->epsilon)};
    const double mean = about_zero.values / n;
    const double squares = kernels->plain_moments(row->x, row->length, mean).squares;
    return (spread){mean, 1 / sqrt(squares / n + norm->epsilon), about_zero.magnitudes / n};
}

static void limit_own_statistics(hu_row *row)
{
    const limit_job *job = row->job->detail;
    const hu_limits *limits = job->limits;
    const hu_norm *norm = job->norm;
    const spread s = spread_of(row, norm);
    const double relative = hu_relative_limit(limits, row->length);
    if (norm->output == HU_NORM_ROW_MEAN) {
        row->results[0] = relative * s.magnitude;
        return;
    }
    const double of_inverse = relative + epsilon_slack(norm, s.inverse);
    const double of_mean = relative * s.magnitude * s.inverse;
    const double of_one_pass = relative * (s.mean * s.inverse) * (s.mean * s.inverse);
    const bool has_one_pass = norm->statistics == HU_STATISTICS_OF_ROW && !limits->count;
    if (norm->output != HU_NORM_Y) {
        row->results[0] = fabs(s.inverse) * (of_inverse + of_mean);
        if (has_one_pass)
            limits->one_pass[row->index] = (hu_one_pass){s.inverse, of_one_pass};
        return;
    }
    const hu_line scale = row->operands[HU_NORM_SCALE];
    const hu_line bias = row->operands[HU_NORM_BIAS];
    row->ctx->kernels->rows->limit_standardized(
        row->x, scale, bias, row->length,
        &(hu_row_limit){s.mean, s.inverse, of_inverse, of_mean, relative}, row->results);
    /* Rows that have their own statistics are the last axes, so they lie one after another. */
    for (int64_t j = 0; has_one_pass && j < row->length; j++)
        limits->one_pass[row->index * row->length + j] =
            (hu_one_pass){hu_line_at(scale, j) * ((row->x[j] - s.mean) * s.inverse), of_one_pass};
}

hu_status hu_limit_norm(hu_context *ctx, const hu_meaning *meaning, const hu_limits *limits)
{
    hu_norm norm;
    hu_row_job job;
    HU_TRY(hu_norm_job(ctx, &meaning->call, &norm, &job));
    hu_limits stashed = *limits;
    if (norm.stash && norm.stash->precision < limits->arithmetic->precision)
        stashed.arithmetic = norm.stash;
    /* Even a 16-bit stash type is summed in float32. */
    if (stashed.arithmetic != &hu_float64 && limits->sums == &hu_float64)
        stashed.sums = &hu_float32;
    const limit_job detail = {&norm, &stashed};
    job.run =
        norm.statistics == HU_STATISTICS_GIVEN ? limit_given_statistics : limit_own_statistics;
    job.detail = &detail;
    return hu_run_rows_for_limits(ctx, &job, limits);
}
