#include "ops/normalize/norm.h"

#include "oracle/engine.h"

static hu_tensor constant(const double *value, const hu_shape *shape)
{
    return (hu_tensor){.dtype = HU_FLOAT64, .shape = *shape, .data = (void *)value};
}

hu_status hu_read_stash_type(hu_context *ctx, const hu_value *given, hu_norm *norm)
{
    if (!given->is_set)
        return HU_OK;
    const hu_dtype dtype = (hu_dtype)given->numbers[0];
    norm->stash = hu_dtype_format(dtype);
    if (!norm->stash)
        return hu_fail(ctx, HU_INVALID, "--stash-type needs a float type, not %s",
                       hu_dtype_name(dtype));
    return HU_OK;
}

hu_status hu_norm_job(hu_context *ctx, const hu_call *call, hu_norm *norm, hu_row_job *job)
{
    static const double neutral[] = {[HU_NORM_SCALE] = 1, [HU_NORM_BIAS] = 0};
    const hu_norm_kind *kind = call->op->detail;
    *norm = (hu_norm){.x = *call->inputs[0],
                      .epsilon = call->attributes[HU_NORM_EPSILON].real,
                      .output = (hu_norm_output)call->output};
    HU_TRY(kind->describe(ctx, call, norm));
    for (int i = 0; i < HU_MAX_INPUTS; i++)
        norm->has_float64 |= call->inputs[i] && call->inputs[i]->dtype == HU_FLOAT64;

    *job = (hu_row_job){
        .x = &norm->x, .along = norm->along, .reduces = norm->output != HU_NORM_Y, .detail = norm};
    for (int i = 0; i < HU_ROW_OPERANDS && !job->reduces; i++) {
        if (!call->inputs[1 + i] && i <= HU_NORM_BIAS)
            norm->operands[i] = constant(&neutral[i], &norm->x.shape);
        if (norm->operands[i].data)
            job->operands[i] = &norm->operands[i];
    }
    return HU_OK;
}

hu_status hu_infer_norm(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    hu_norm norm;
    hu_row_job job;
    HU_TRY(hu_norm_job(ctx, call, &norm, &job));
    meaning->routine = ((const hu_norm_kind *)call->op->detail)->routine;
    meaning->shape = call->inputs[0]->shape;
    for (int axis = 0; axis < meaning->shape.rank; axis++)
        if (job.reduces && job.along >> axis & 1)
            meaning->shape.dims[axis] = 1;
    return HU_OK;
}

static hu_sum mean_of(const hu_norm *norm)
{
    const hu_tensor *x = &norm->x;
    hu_sum sum = hu_sum_of(x, NULL, NULL);
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (norm->along >> axis & 1)
            hu_sum_add_term_axis(&sum, x->shape.dims[axis], x->strides[axis], 0);
        else
            hu_sum_add_output_axis(&sum, x->shape.dims[axis], x->strides[axis], 0, 0);
    }
    sum.divisor = hu_sum_terms(&sum);
    return sum;
}

static hu_status evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts)
{
    hu_norm norm;
    hu_row_job job;
    HU_TRY(hu_norm_job(ctx, &meaning->call, &norm, &job));
    if (norm.output == HU_NORM_ROW_MEAN) {
        const hu_sum mean = mean_of(&norm);
        return hu_evaluate_sum(ctx, &mean, output, counts);
    }
    job.run = norm.output == HU_NORM_Y ? hu_norm_row : hu_inverse_deviation_row;
    job.settles = true;
    return hu_run_rows(ctx, &job, output, counts);
}

static hu_status define(hu_context *ctx, const hu_meaning *meaning, int64_t index,
                        hu_exact_value *value)
{
    hu_norm norm;
    hu_row_job job;
    HU_TRY(hu_norm_job(ctx, &meaning->call, &norm, &job));
    if (norm.output == HU_NORM_ROW_MEAN) {
        const hu_sum mean = mean_of(&norm);
        hu_exact_sum_at(ctx, &mean, index, value);
        return hu_check_cancelled(ctx);
    }
    job.run = hu_define_norm_row;
    return hu_define_in_row(ctx, &job, index, value);
}

const hu_routine hu_centring_routine = {.evaluate = evaluate,
                                        .imitate = hu_imitate_norm,
                                        .limit = hu_limit_norm,
                                        .has_variance = true,
                                        .define = define,
                                        .saturate = hu_saturate_norm};

const hu_routine hu_norm_routine = {.evaluate = evaluate,
                                    .imitate = hu_imitate_norm,
                                    .limit = hu_limit_norm,
                                    .define = define,
                                    .saturate = hu_saturate_norm};
