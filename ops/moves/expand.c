/* Repeating a tensor: by broadcasting, and as tiles. */
#include "ops/moves/inputs.h"
#include "ops/moves/lookup.h"

static const hu_attribute expand_attributes[] = {
    {{"shape", "N[,N...]", "the shape to broadcast with"}, HU_ANY_NUMBERS},
};

static hu_status infer_expand(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const hu_tensor *x = call->inputs[0];
    hu_shape given;
    HU_TRY(hu_needed_shape(ctx, call, 0, 1, &given));
    HU_TRY(hu_shape_check(ctx, &given));
    hu_shape *shape = &meaning->shape;
    shape->rank = (int)hu_max(given.rank, x->shape.rank);
    for (int back = 1; back <= shape->rank; back++) {
        const int64_t wanted = back <= given.rank ? given.dims[given.rank - back] : 1;
        const bool keeps = wanted == 1 && back <= x->shape.rank;
        shape->dims[shape->rank - back] = keeps ? x->shape.dims[x->shape.rank - back] : wanted;
    }
    if (!hu_broadcast_view(x, shape, &meaning->view))
        return hu_fail(ctx, HU_INVALID, "x %s does not broadcast with the shape %s",
                       hu_shape_text(&x->shape).text, hu_shape_text(&given).text);
    return HU_OK;
}

static const hu_attribute tile_attributes[] = {
    {{"repeats", "N[,N...]", "how many copies along each axis"}, HU_ANY_NUMBERS},
};

static hu_status plan_tiles(hu_context *ctx, const hu_meaning *meaning, hu_lookup *lookup)
{
    const hu_tensor *x = meaning->call.inputs[0];
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const int64_t length = x->shape.dims[axis];
        if (meaning->shape.dims[axis] == length)
            continue;
        HU_TRY(hu_lookup_add_table(ctx, lookup, axis, meaning->shape.dims[axis]));
        int64_t *table = lookup->tables[axis];
        for (int64_t i = 0; i < meaning->shape.dims[axis]; i++)
            table[i] = i < length ? i * x->strides[axis] : table[i - length];
    }
    return HU_OK;
}

static hu_status lay_tiles(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                           hu_tier_counts *counts)
{
    (void)counts;
    return hu_look_up(ctx, meaning, plan_tiles, output);
}

static hu_status infer_tile(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {lay_tiles};
    const hu_tensor *x = call->inputs[0];
    hu_shape repeats;
    HU_TRY(hu_needed_shape(ctx, call, 0, 1, &repeats));
    bool is_valid = repeats.rank == x->shape.rank;
    for (int axis = 0; axis < repeats.rank; axis++)
        is_valid &= repeats.dims[axis] >= 0;
    if (!is_valid)
        return hu_fail(ctx, HU_INVALID, "repeats is %s, but needs a count for each axis of x %s",
                       hu_shape_text(&repeats).text, hu_shape_text(&x->shape).text);
    meaning->shape = x->shape;
    for (int axis = 0; axis < repeats.rank; axis++)
        meaning->shape.dims[axis] = hu_times_length(x->shape.dims[axis], repeats.dims[axis]);
    if (!hu_broadcast_view(x, &meaning->shape, &meaning->view))
        meaning->routine = &routine;
    return HU_OK;
}

const hu_op hu_op_expand = {
    .name = "expand",
    .onnx = "Expand",
    .first_opset = 8,
    .summary = "broadcast to a shape",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data", "shape"},
    .required_inputs = 1,
    .decisive_inputs = 1 << 1,
    .attributes = expand_attributes,
    .attribute_count = HU_COUNT(expand_attributes),
    .infer = infer_expand,
};

const hu_op hu_op_tile = {
    .name = "tile",
    .onnx = "Tile",
    .summary = "repeat along each axis",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data", "repeats"},
    .required_inputs = 1,
    .decisive_inputs = 1 << 1,
    .attributes = tile_attributes,
    .attribute_count = HU_COUNT(tile_attributes),
    .infer = infer_tile,
};
