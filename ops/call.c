#include "ops/call.h"

#include <inttypes.h>

#include "oracle/base/integers.h"

/* NULL unless the input is given and is among `which`. */
static const hu_tensor *chosen(const hu_call *call, unsigned which, int input)
{
    return which >> hu_min(input, 31) & 1 ? call->inputs[input] : NULL;
}

hu_status hu_call_common_type(hu_context *ctx, const hu_call *call, unsigned which, hu_dtype *dtype)
{
    int first = -1;
    for (int i = 0; i < call->input_count; i++) {
        const hu_tensor *input = chosen(call, which, i);
        if (!input)
            continue;
        if (first < 0) {
            first = i;
            *dtype = input->dtype;
        }
        const bool both_float = hu_dtype_format(*dtype) && hu_dtype_format(input->dtype);
        if (input->dtype != *dtype && !(both_float && call->has_out_dtype))
            return hu_fail(ctx, HU_INVALID, "%s is %s but %s is %s: save them with one type%s",
                           hu_op_input_name(call->op, first).text, hu_dtype_name(*dtype),
                           hu_op_input_name(call->op, i).text, hu_dtype_name(input->dtype),
                           both_float ? ", or say with --out-dtype what the output is" : "");
    }
    if (first >= 0 && call->has_out_dtype && hu_dtype_format(*dtype))
        *dtype = call->out_dtype;
    return HU_OK;
}

hu_status hu_call_float_type(hu_context *ctx, const hu_call *call, unsigned which, hu_dtype *dtype)
{
    for (int i = 0; i < call->input_count; i++) {
        const hu_tensor *input = chosen(call, which, i);
        if (input && !hu_dtype_format(input->dtype))
            return hu_fail(ctx, HU_INVALID,
                           "%s is %s, but needs a float type: convert it, as with "
                           "astype('float32'), or end a generated input in :float32",
                           hu_op_input_name(call->op, i).text, hu_dtype_name(input->dtype));
    }
    return hu_call_common_type(ctx, call, which, dtype);
}

hu_status hu_call_numbers(hu_context *ctx, const hu_call *call, int attribute, int input,
                          hu_value *numbers)
{
    const hu_tensor *tensor = input >= 0 ? call->inputs[input] : NULL;
    *numbers = attribute >= 0 ? call->attributes[attribute] : (hu_value){0};
    if (!tensor)
        return HU_OK;
    const hu_list_text name = hu_op_input_name(call->op, input);
    if (numbers->is_set)
        return hu_fail(ctx, HU_INVALID, "%s is given both as an input and as --%s", name.text,
                       call->op->attributes[attribute].option.name);
    if (hu_dtype_format(tensor->dtype) || tensor->dtype == HU_BOOL || tensor->shape.rank > 1)
        return hu_fail(ctx, HU_INVALID, "%s is %s %s, but needs to be a list of integers",
                       name.text, hu_dtype_name(tensor->dtype), hu_shape_text(&tensor->shape).text);
    const int64_t count = hu_shape_elements(&tensor->shape);
    if (count > HU_MAX_NUMBERS)
        return hu_fail(ctx, HU_LIMIT, "%s has %" PRId64 " numbers, over the limit of %d", name.text,
                       count, HU_MAX_NUMBERS);
    *numbers = (hu_value){.is_set = true, .word = HU_NO_WORD, .count = (int)count};
    for (int i = 0; i < numbers->count; i++)
        numbers->numbers[i] = hu_load_integer(tensor->data, tensor->dtype, i * tensor->strides[0]);
    return HU_OK;
}

hu_status hu_call_axis(hu_context *ctx, const char *what, const hu_shape *shape, int64_t given,
                       int *axis)
{
    if (given < -shape->rank || given >= shape->rank)
        return hu_fail(ctx, HU_INVALID, "%s: x %s has no axis %" PRId64, what,
                       hu_shape_text(shape).text, given);
    *axis = (int)(given < 0 ? given + shape->rank : given);
    return HU_OK;
}

const hu_attribute hu_reduce_attributes[HU_REDUCE_ATTRIBUTES] = {
    [HU_REDUCE_AXES] = {{"axes", "A[,A...]",
                         "axes to reduce, negative from the end; all if none is given"},
                        HU_NUMBERS,
                        INT64_MIN,
                        INT64_MAX},
    [HU_REDUCE_KEEPDIMS] = {{"keepdims", NULL, "keep the reduced axes, with length 1"},
                            HU_SWITCH,
                            .defaults = {"false", [HU_LIKE_ONNX] = "true"}},
    [HU_REDUCE_NOOP] = {{"noop-with-empty-axes", NULL, "reduce no axis if none is given"},
                        HU_SWITCH,
                        .defaults = {"false"}},
};

hu_status hu_call_reduction(hu_context *ctx, const hu_call *call, bool reduced[HU_MAX_RANK],
                            hu_shape *shape)
{
    const hu_shape *x = &call->inputs[0]->shape;
    hu_value axes;
    HU_TRY(hu_call_numbers(ctx, call, HU_REDUCE_AXES, 1, &axes));
    for (int axis = 0; axis < HU_MAX_RANK; axis++)
        reduced[axis] = axes.count == 0 && !call->attributes[HU_REDUCE_NOOP].numbers[0];
    for (int i = 0; i < axes.count; i++) {
        int axis;
        HU_TRY(hu_call_axis(ctx, "--axes", x, axes.numbers[i], &axis));
        if (reduced[axis])
            return hu_fail(ctx, HU_INVALID, "--axes names axis %d twice", axis);
        reduced[axis] = true;
    }
    *shape = (hu_shape){0};
    for (int axis = 0; axis < x->rank; axis++)
        if (!reduced[axis] || call->attributes[HU_REDUCE_KEEPDIMS].numbers[0])
            shape->dims[shape->rank++] = reduced[axis] ? 1 : x->dims[axis];
    return HU_OK;
}

hu_status hu_call_broadcast(hu_context *ctx, const hu_call *call, unsigned which, hu_shape *shape)
{
    *shape = (hu_shape){0};
    for (int i = 0; i < call->input_count; i++) {
        const hu_tensor *input = chosen(call, which, i);
        if (!input)
            continue;
        const hu_shape so_far = *shape;
        shape->rank = (int)hu_max(so_far.rank, input->shape.rank);
        for (int back = 1; back <= shape->rank; back++) {
            const int64_t a = back <= so_far.rank ? so_far.dims[so_far.rank - back] : 1;
            const int64_t b =
                back <= input->shape.rank ? input->shape.dims[input->shape.rank - back] : 1;
            if (a != b && a != 1 && b != 1)
                return hu_fail(ctx, HU_INVALID,
                               "%s %s does not broadcast with %s: %" PRId64 " against %" PRId64,
                               hu_op_input_name(call->op, i).text,
                               hu_shape_text(&input->shape).text, hu_shape_text(&so_far).text, b,
                               a);
            shape->dims[shape->rank - back] = a == 1 ? b : a;
        }
    }
    return hu_shape_check(ctx, shape);
}

bool hu_broadcast_view(const hu_tensor *tensor, const hu_shape *shape, hu_tensor *view)
{
    const int added = shape->rank - tensor->shape.rank;
    if (added < 0)
        return false;
    hu_tensor wide = {.dtype = tensor->dtype, .shape = *shape, .data = tensor->data};
    for (int axis = 0; axis < tensor->shape.rank; axis++) {
        const int64_t length = tensor->shape.dims[axis];
        if (length != 1 && length != shape->dims[added + axis])
            return false;
        wide.strides[added + axis] = length == 1 ? 0 : tensor->strides[axis];
    }
    *view = wide;
    return true;
}
