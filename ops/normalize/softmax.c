/* Softmax and LogSoftmax. */
#include "ops/normalize/softmax.h"

#include <math.h>

#include "ops/call.h"
#include "ops/normalize/plain.h"
#include "ops/rivals/rivals.h"
#include "oracle/elementary/exp.h"

enum { AXIS, ATTRIBUTE_COUNT };
enum { FIRST_OPSET_WITH_ONE_AXIS = 13 };

static const hu_attribute attributes[ATTRIBUTE_COUNT] = {
    [AXIS] = {{"axis", "A", "the axis to normalize, negative from the end; the last if not given"},
              HU_NUMBER,
              INT64_MIN,
              INT64_MAX},
};

extern const hu_op hu_op_log_softmax;

static hu_status find_rows(hu_context *ctx, const hu_call *call, hu_row_job *job)
{
    const hu_value *given = &call->attributes[AXIS];
    const bool flattens = call->opset < FIRST_OPSET_WITH_ONE_AXIS;
    const int64_t usual = flattens ? 1 : -1;
    int axis;
    HU_TRY(hu_call_axis(ctx, "--axis", &call->inputs[0]->shape,
                        given->is_set ? given->numbers[0] : usual, &axis));
    *job = (hu_row_job){.x = call->inputs[0],
                        .along = flattens ? hu_axes_from(axis) : 1U << axis,
                        .detail = call->op};
    return HU_OK;
}

static double largest(const hu_row *row)
{
    return row->ctx->kernels->rows->largest(row->x, row->length);
}

static void evaluate_row(hu_row *row)
{
    hu_softmax_row(row, largest(row), row->job->detail == &hu_op_log_softmax);
}

static hu_status evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts)
{
    hu_row_job job;
    HU_TRY(find_rows(ctx, &meaning->call, &job));
    job.run = evaluate_row;
    job.settles = true;
    return hu_run_rows(ctx, &job, output, counts);
}

static void define_row(hu_row *row)
{
    hu_define_softmax(row, largest(row), row->job->detail == &hu_op_log_softmax);
}

static hu_status define(hu_context *ctx, const hu_meaning *meaning, int64_t index,
                        hu_exact_value *value)
{
    hu_row_job job;
    HU_TRY(find_rows(ctx, &meaning->call, &job));
    job.run = define_row;
    return hu_define_in_row(ctx, &job, index, value);
}

HU_SPECIALISED void imitate_in(const hu_format *format, hu_row *row)
{
    const hu_plain *plain = row->job->detail;
    const double top = largest(row);
    double *y = row->results;
    for (int64_t j = 0; j < row->length; j++)
        y[j] = hu_fit(format, row->x[j] - top);
    hu_exp_doubles(row->ctx->kernels, y, row->length, y);
    for (int64_t j = 0; j < row->length; j++)
        y[j] = hu_fit(format, y[j]);
    const double total = hu_plain_sum(row, y, 0, 1);
    if (plain->detail == &hu_op_log_softmax) {
        const double logarithm = hu_fit(format, log(total));
        for (int64_t j = 0; j < row->length; j++)
            y[j] = hu_fit(format, hu_fit(format, row->x[j] - top) - logarithm);
    } else if (plain->working.takes_shortcuts) {
        const double reciprocal = hu_fit(format, 1 / total);
        for (int64_t j = 0; j < row->length; j++)
            y[j] = hu_fit(format, y[j] * reciprocal);
    } else {
        for (int64_t j = 0; j < row->length; j++)
            y[j] = hu_fit(format, y[j] / total);
    }
}

static void imitate_row(hu_row *row)
{
    const hu_plain *plain = row->job->detail;
    HU_WITH_FORMAT(plain->working.accumulator, imitate_in, row);
}

static hu_status imitate(hu_context *ctx, const hu_meaning *meaning, const hu_working *working,
                         hu_tensor *output)
{
    hu_row_job job;
    HU_TRY(find_rows(ctx, &meaning->call, &job));
    job.run = imitate_row;
    return hu_run_rows_plainly(ctx, &job, working, output);
}

static void limit_softmax_row(hu_row *row)
{
    const hu_limits *limits = row->job->detail;
    const double relative = hu_relative_limit(limits, row->length);
    const double u = hu_unit_roundoff(limits->arithmetic);
    const double top = largest(row);
    for (int64_t j = 0; j < row->length; j++)
        row->results[j] = hu_line_at(row->operands[0], j) * (relative + 2 * u * (top - row->x[j]));
}

static void limit_log_softmax_row(hu_row *row)
{
    const hu_limits *limits = row->job->detail;
    const double relative = hu_relative_limit(limits, row->length);
    const double u = hu_unit_roundoff(limits->arithmetic);
    for (int64_t j = 0; j < row->length; j++)
        row->results[j] = relative + 3 * u * fabs(hu_line_at(row->operands[0], j));
}

static hu_status limit(hu_context *ctx, const hu_meaning *meaning, const hu_limits *limits)
{
    hu_row_job job;
    HU_TRY(find_rows(ctx, &meaning->call, &job));
    job.operands[0] = limits->reference;
    job.run = meaning->call.op == &hu_op_log_softmax ? limit_log_softmax_row : limit_softmax_row;
    job.detail = limits;
    return hu_run_rows_for_limits(ctx, &job, limits);
}

static const hu_routine routine = {
    .evaluate = evaluate, .imitate = imitate, .limit = limit, .define = define};

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    hu_row_job job;
    HU_TRY(hu_call_float_type(ctx, call, HU_ALL_INPUTS, &meaning->dtype));
    meaning->shape = call->inputs[0]->shape;
    meaning->routine = &routine;
    return find_rows(ctx, call, &job);
}

const hu_op hu_op_softmax = {
    .name = "softmax",
    .onnx = "Softmax",
    .summary = "exp(x) over the sum of exp(x) along an axis",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"x|input"},
    .required_inputs = 1,
    .attributes = attributes,
    .attribute_count = ATTRIBUTE_COUNT,
    .infer = infer,
    .rivals = hu_softmax_rivals,
};

const hu_op hu_op_log_softmax = {
    .name = "log_softmax",
    .onnx = "LogSoftmax",
    .summary = "the logarithm of softmax",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"x|input"},
    .required_inputs = 1,
    .attributes = attributes,
    .attribute_count = ATTRIBUTE_COUNT,
    .infer = infer,
    .rivals = hu_softmax_rivals,
};
