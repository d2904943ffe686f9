/* A tensor's shape and size, as tensors. */
#include "ops/moves/inputs.h"

enum { START, END };

static const hu_attribute attributes[] = {
    [START] = {{"start", "A", "the first axis"}, HU_ANY_NUMBER, .defaults = {"0"}},
    [END] = {{"end", "A", "the axis to stop before; none unless given"}, HU_ANY_NUMBER},
};

static int64_t bound(const hu_call *call, int attribute)
{
    const int rank = call->inputs[0]->shape.rank;
    const int64_t given = call->attributes[attribute].numbers[0];
    return call->attributes[attribute].is_set ? hu_clamp(given + (given < 0 ? rank : 0), 0, rank)
                                              : rank;
}

static hu_status list_lengths(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                              hu_tier_counts *counts)
{
    (void)ctx;
    (void)counts;
    const hu_call *call = &meaning->call;
    memcpy(output->data, call->inputs[0]->shape.dims + bound(call, START), hu_tensor_bytes(output));
    return HU_OK;
}

static hu_status infer_shape(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    (void)ctx;
    static const hu_routine routine = {list_lengths};
    meaning->shape = (hu_shape){1, {hu_max(bound(call, END) - bound(call, START), 0)}};
    meaning->dtype = HU_INT64;
    meaning->routine = &routine;
    return HU_OK;
}

static hu_status count_elements(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                                hu_tier_counts *counts)
{
    (void)ctx;
    (void)counts;
    *(int64_t *)output->data = hu_shape_elements(&meaning->call.inputs[0]->shape);
    return HU_OK;
}

static hu_status infer_size(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    (void)ctx;
    (void)call;
    static const hu_routine routine = {count_elements};
    meaning->dtype = HU_INT64;
    meaning->routine = &routine;
    return HU_OK;
}

const hu_op hu_op_shape = {
    .name = "shape",
    .onnx = "Shape",
    .summary = "the lengths of the axes",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data"},
    .required_inputs = 1,
    .reads_only_shapes = true,
    .attributes = attributes,
    .attribute_count = HU_COUNT(attributes),
    .infer = infer_shape,
};

const hu_op hu_op_size = {
    .name = "size",
    .onnx = "Size",
    .summary = "the number of elements",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data"},
    .required_inputs = 1,
    .reads_only_shapes = true,
    .infer = infer_size,
};
