/* Joining tensors along an axis. */
#include "ops/moves/inputs.h"

static const hu_attribute attributes[] = {
    {{"axis", "A", "the axis to join along"}, HU_ANY_NUMBER, .defaults = {"0"}},
};

static hu_status evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts)
{
    (void)counts;
    const hu_call *call = &meaning->call;
    int axis;
    HU_TRY(hu_call_axis(ctx, "--axis", &output->shape, call->attributes[0].numbers[0], &axis));
    hu_tensor place = *output;
    for (int i = 0; i < call->input_count; i++) {
        place.shape = call->inputs[i]->shape;
        HU_TRY(hu_copy_view(ctx, call->inputs[i], &place));
        place.data = hu_element_at(&place, place.shape.dims[axis] * place.strides[axis]);
    }
    return HU_OK;
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {evaluate};
    const hu_shape *first = &call->inputs[0]->shape;
    int axis;
    HU_TRY(hu_call_axis(ctx, "--axis", first, call->attributes[0].numbers[0], &axis));
    meaning->shape = *first;
    for (int i = 1; i < call->input_count; i++) {
        HU_TRY(hu_check_same_type(ctx, call, 0, i));
        const hu_shape *next = &call->inputs[i]->shape;
        hu_shape across = *next;
        across.dims[axis] = first->dims[axis];
        if (!hu_shape_equal(&across, first))
            return hu_fail(ctx, HU_INVALID, "x is %s and %s is %s, but only axis %d may differ",
                           hu_shape_text(first).text, hu_op_input_name(call->op, i).text,
                           hu_shape_text(next).text, axis);
        meaning->shape.dims[axis] += next->dims[axis];
        HU_TRY(hu_shape_check(ctx, &meaning->shape));
    }
    meaning->routine = &routine;
    return HU_OK;
}

const hu_op hu_op_concat = {
    .name = "concat",
    .onnx = "Concat",
    .summary = "join tensors along an axis",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|inputs"},
    .required_inputs = 1,
    .repeats_input = true,
    .attributes = attributes,
    .attribute_count = HU_COUNT(attributes),
    .infer = infer,
};
