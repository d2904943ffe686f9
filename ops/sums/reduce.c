/* Sums and means over some axes. */
#include "ops/rivals/rivals.h"
#include "ops/sums/integers.h"

static void describe_sum(const hu_tensor *x, const bool *reduced, hu_sum *sum)
{
    *sum = hu_sum_of(x, NULL, NULL);
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const int64_t length = x->shape.dims[axis];
        if (reduced[axis])
            hu_sum_add_term_axis(sum, length, x->strides[axis], 0);
        else
            hu_sum_add_output_axis(sum, length, x->strides[axis], 0, 0);
    }
}

static hu_status infer_sum(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    bool reduced[HU_MAX_RANK];
    HU_TRY(hu_take_sum_type(ctx, call, 1, meaning));
    HU_TRY(hu_call_reduction(ctx, call, reduced, &meaning->shape));
    describe_sum(call->inputs[0], reduced, &meaning->sum);
    return HU_OK;
}

static hu_status infer_mean(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    HU_TRY(infer_sum(ctx, call, meaning));
    meaning->sum.divisor = hu_sum_terms(&meaning->sum);
    return HU_OK;
}

static hu_status infer_global_pool(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const hu_tensor *x = call->inputs[0];
    HU_TRY(hu_call_float_type(ctx, call, 1, &meaning->dtype));
    if (x->shape.rank < 2)
        return hu_fail(ctx, HU_INVALID, "x has the shape %s, but needs the axes N and C first",
                       hu_shape_text(&x->shape).text);
    bool reduced[HU_MAX_RANK] = {false};
    meaning->shape = x->shape;
    for (int axis = 2; axis < x->shape.rank; axis++) {
        reduced[axis] = true;
        meaning->shape.dims[axis] = 1;
    }
    describe_sum(x, reduced, &meaning->sum);
    meaning->sum.divisor = hu_sum_terms(&meaning->sum);
    return HU_OK;
}

const hu_op hu_op_reduce_sum = {
    .name = "reduce_sum",
    .onnx = "ReduceSum",
    .summary = "sum over some axes",
    .kind = HU_KIND_SUM,
    .inputs = {"x|input|data", "axes"},
    .required_inputs = 1,
    .decisive_inputs = 1 << 1,
    .attributes = hu_reduce_attributes,
    .attribute_count = HU_REDUCE_ATTRIBUTES,
    .infer = infer_sum,
    .rivals = hu_reduction_rivals,
};

const hu_op hu_op_reduce_mean = {
    .name = "reduce_mean",
    .onnx = "ReduceMean",
    .summary = "mean over some axes",
    .kind = HU_KIND_SUM,
    .inputs = {"x|input|data", "axes"},
    .required_inputs = 1,
    .decisive_inputs = 1 << 1,
    .attributes = hu_reduce_attributes,
    .attribute_count = HU_REDUCE_ATTRIBUTES,
    .infer = infer_mean,
    .rivals = hu_reduction_rivals,
};

const hu_op hu_op_global_avg_pool = {
    .name = "global_avg_pool",
    .onnx = "GlobalAveragePool",
    .summary = "mean over every axis after N and C",
    .kind = HU_KIND_SUM,
    .inputs = {"x|input"},
    .required_inputs = 1,
    .infer = infer_global_pool,
};
