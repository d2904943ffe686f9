/* Elements, or slices, chosen by a tensor of indices. An index may count from the end. */
#include "ops/moves/inputs.h"
#include "ops/moves/lookup.h"
#include "ops/moves/rows.h"

enum { DATA, INDICES };

/* Reads the indices in row-major order as offsets into the data. They take turns among `period`
 * axes of it, from `axis` on. */
static hu_status read_offsets(hu_context *ctx, const hu_call *call, int axis, int period,
                              int64_t *offsets)
{
    const hu_tensor *x = call->inputs[DATA];
    const hu_tensor *indices = call->inputs[INDICES];
    const int64_t count = hu_shape_elements(&indices->shape);
    /* They are widened in place, from the last down. */
    HU_TRY(hu_copy_flat(ctx, indices, offsets));
    for (int64_t i = count - 1; i >= 0 && indices->dtype != HU_INT64; i--)
        offsets[i] = hu_load_integer(offsets, indices->dtype, i);
    for (int64_t i = 0, along = axis; i < count; i++) {
        const int64_t length = x->shape.dims[along];
        if (length == 0)
            return hu_fail(ctx, HU_INVALID, "axis %" PRId64 " of x %s has no element to take",
                           along, hu_shape_text(&x->shape).text);
        if (offsets[i] < -length || offsets[i] >= length) {
            int64_t at[HU_MAX_RANK];
            hu_unravel(&indices->shape, i, at);
            return hu_fail(ctx, HU_INVALID,
                           "indices%s is %" PRId64 ", outside the range [%" PRId64 ", %" PRId64
                           "] of axis %" PRId64 " of x %s",
                           hu_integers_text(indices->shape.rank, at).text, offsets[i], -length,
                           length - 1, along, hu_shape_text(&x->shape).text);
        }
        offsets[i] = (offsets[i] + (offsets[i] < 0 ? length : 0)) * x->strides[along];
        along = along + 1 < axis + period ? along + 1 : axis;
    }
    return HU_OK;
}

static void append_axes(hu_shape *shape, const hu_shape *from, int begin, int end)
{
    for (int axis = begin; axis < end; axis++)
        shape->dims[shape->rank++] = from->dims[axis];
}

static const hu_attribute axis_attributes[] = {
    {{"axis", "A", "the axis that the indices are into"}, HU_ANY_NUMBER, .defaults = {"0"}},
};

static hu_status read_axis(hu_context *ctx, const hu_call *call, int *axis)
{
    HU_TRY(hu_check_integers(ctx, call, INDICES));
    return hu_call_axis(ctx, "--axis", &call->inputs[DATA]->shape, call->attributes[0].numbers[0],
                        axis);
}

static hu_status plan_slices(hu_context *ctx, const hu_meaning *meaning, hu_lookup *lookup)
{
    const hu_call *call = &meaning->call;
    int axis;
    HU_TRY(read_axis(ctx, call, &axis));
    HU_TRY(
        hu_lookup_add_table(ctx, lookup, axis, hu_shape_elements(&call->inputs[INDICES]->shape)));
    return read_offsets(ctx, call, axis, 1, lookup->tables[axis]);
}

static hu_status gather_slices(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                               hu_tier_counts *counts)
{
    (void)counts;
    return hu_look_up(ctx, meaning, plan_slices, output);
}

static hu_status infer_gather(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {gather_slices};
    const hu_shape *x = &call->inputs[DATA]->shape;
    const hu_shape *indices = &call->inputs[INDICES]->shape;
    int axis;
    HU_TRY(read_axis(ctx, call, &axis));
    HU_TRY(hu_check_result_rank(ctx, x->rank - 1 + indices->rank));
    append_axes(&meaning->shape, x, 0, axis);
    append_axes(&meaning->shape, indices, 0, indices->rank);
    append_axes(&meaning->shape, x, axis + 1, x->rank);
    meaning->routine = &routine;
    return HU_OK;
}

/* One table lists every element. */
static hu_status plan_elements(hu_context *ctx, const hu_meaning *meaning, hu_lookup *lookup)
{
    int axis;
    HU_TRY(read_axis(ctx, &meaning->call, &axis));
    hu_tensor others = lookup->source;
    others.shape = meaning->shape;
    others.strides[axis] = 0;
    lookup->source.shape.rank = 1;
    HU_TRY(hu_lookup_add_table(ctx, lookup, 0, hu_shape_elements(&meaning->shape)));
    int64_t *offset = lookup->tables[0];
    HU_TRY(read_offsets(ctx, &meaning->call, axis, 1, offset));
    int64_t at[HU_MAX_RANK] = {0};
    do
        *offset++ += hu_offset_at(&others, at);
    while (hu_step_coordinates(others.shape.rank, others.shape.dims, at));
    return HU_OK;
}

static hu_status gather_elements(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                                 hu_tier_counts *counts)
{
    (void)counts;
    return hu_look_up(ctx, meaning, plan_elements, output);
}

static hu_status infer_elements(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {gather_elements};
    const hu_shape *x = &call->inputs[DATA]->shape;
    const hu_shape *indices = &call->inputs[INDICES]->shape;
    int axis;
    HU_TRY(read_axis(ctx, call, &axis));
    bool fits = indices->rank == x->rank;
    for (int other = 0; other < x->rank && fits; other++)
        fits = other == axis || indices->dims[other] <= x->dims[other];
    if (!fits)
        return hu_fail(ctx, HU_INVALID,
                       "indices %s needs the rank of x %s, and may be longer only on axis %d",
                       hu_shape_text(indices).text, hu_shape_text(x).text, axis);
    meaning->shape = *indices;
    meaning->routine = &routine;
    return HU_OK;
}

static const hu_attribute tuple_attributes[] = {
    {{"batch-dims", "N", "leading axes that x and the indices share"},
     HU_NUMBER,
     0,
     HU_MAX_RANK,
     .defaults = {"0"}},
};

/* One table lists every slice, and stands for the batch axes and the indexed ones. */
static hu_status plan_tuples(hu_context *ctx, const hu_meaning *meaning, hu_lookup *lookup)
{
    const hu_call *call = &meaning->call;
    const hu_shape *indices = &call->inputs[INDICES]->shape;
    const int depth = (int)indices->dims[indices->rank - 1];
    hu_tensor batches = lookup->source;
    batches.shape.rank = (int)call->attributes[0].numbers[0];
    for (int axis = 0; axis < batches.shape.rank + depth; axis++)
        lookup->source.shape.dims[axis] = 1;
    HU_TRY(hu_lookup_add_table(ctx, lookup, 0, hu_shape_elements(indices)));
    int64_t *offsets = lookup->tables[0];
    HU_TRY(read_offsets(ctx, call, batches.shape.rank, depth, offsets));
    const int64_t slices = hu_shape_elements(indices) / depth;
    const int64_t per_batch = slices / hu_shape_elements(&batches.shape);
    for (int64_t slice = 0; slice < slices; slice++) {
        int64_t offset = hu_offset_of(&batches, slice / per_batch);
        for (int i = 0; i < depth; i++)
            offset += offsets[slice * depth + i];
        offsets[slice] = offset;
    }
    lookup->source.shape.dims[0] = slices;
    return HU_OK;
}

static hu_status gather_tuples(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                               hu_tier_counts *counts)
{
    (void)counts;
    return hu_look_up(ctx, meaning, plan_tuples, output);
}

static hu_status infer_tuples(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {gather_tuples};
    const hu_shape *x = &call->inputs[DATA]->shape;
    const hu_shape *indices = &call->inputs[INDICES]->shape;
    const int batch = (int)call->attributes[0].numbers[0];
    HU_TRY(hu_check_integers(ctx, call, INDICES));
    if (batch >= x->rank || batch >= indices->rank ||
        memcmp(x->dims, indices->dims, (size_t)batch * sizeof *x->dims) != 0)
        return hu_fail(ctx, HU_INVALID,
                       "x %s and indices %s need to share %d batch axes, and each to have more",
                       hu_shape_text(x).text, hu_shape_text(indices).text, batch);
    const int64_t depth = indices->dims[indices->rank - 1];
    if (depth < 1 || depth > x->rank - batch)
        return hu_fail(ctx, HU_INVALID, "the last axis of indices %s needs a length from 1 to %d",
                       hu_shape_text(indices).text, x->rank - batch);
    HU_TRY(hu_check_result_rank(ctx, indices->rank - 1 + x->rank - batch - depth));
    append_axes(&meaning->shape, indices, 0, indices->rank - 1);
    append_axes(&meaning->shape, x, batch + (int)depth, x->rank);
    meaning->routine = &routine;
    return HU_OK;
}

const hu_op hu_op_gather = {
    .name = "gather",
    .onnx = "Gather",
    .summary = "slices chosen by indices along an axis",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data", "indices"},
    .required_inputs = 2,
    .attributes = axis_attributes,
    .attribute_count = HU_COUNT(axis_attributes),
    .infer = infer_gather,
};

const hu_op hu_op_gather_elements = {
    .name = "gather_elements",
    .onnx = "GatherElements",
    .first_opset = 11,
    .summary = "elements chosen by indices along an axis",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data", "indices"},
    .required_inputs = 2,
    .attributes = axis_attributes,
    .attribute_count = HU_COUNT(axis_attributes),
    .infer = infer_elements,
};

const hu_op hu_op_gather_nd = {
    .name = "gather_nd",
    .onnx = "GatherND",
    .first_opset = 11,
    .summary = "slices chosen by tuples of indices",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data", "indices"},
    .required_inputs = 2,
    .attributes = tuple_attributes,
    .attribute_count = HU_COUNT(tuple_attributes),
    .infer = infer_tuples,
};
