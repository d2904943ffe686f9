#include "ops/moves/inputs.h"

#include <math.h>

#include "oracle/literal.h"

hu_status hu_needed_numbers(hu_context *ctx, const hu_call *call, int attribute, int input,
                            hu_value *numbers)
{
    HU_TRY(hu_call_numbers(ctx, call, attribute, input, numbers));
    if (!numbers->is_set)
        return hu_fail(ctx, HU_INVALID, "%s is missing: give it as an input, or as --%s",
                       hu_op_input_name(call->op, input).text,
                       call->op->attributes[attribute].option.name);
    return HU_OK;
}

hu_status hu_needed_shape(hu_context *ctx, const hu_call *call, int attribute, int input,
                          hu_shape *shape)
{
    hu_value lengths;
    HU_TRY(hu_needed_numbers(ctx, call, attribute, input, &lengths));
    HU_TRY(hu_check_result_rank(ctx, lengths.count));
    *shape = (hu_shape){lengths.count};
    memcpy(shape->dims, lengths.numbers, (size_t)lengths.count * sizeof *shape->dims);
    return HU_OK;
}

hu_status hu_distinct_axes(hu_context *ctx, const char *what, const hu_shape *shape,
                           const hu_value *given, int axes[HU_MAX_RANK], int *count)
{
    bool named[HU_MAX_RANK] = {0};
    *count = given->is_set ? given->count : shape->rank;
    for (int i = 0; i < *count; i++) {
        int axis;
        HU_TRY(hu_call_axis(ctx, what, shape, given->is_set ? given->numbers[i] : i, &axis));
        if (named[axis])
            return hu_fail(ctx, HU_INVALID, "%s names axis %d twice", what, axis);
        named[axis] = true;
        axes[i] = axis;
    }
    return HU_OK;
}

hu_status hu_check_result_rank(hu_context *ctx, int64_t rank)
{
    if (rank > HU_MAX_RANK)
        return hu_fail(ctx, HU_LIMIT, "the result is over the limit of %d axes", HU_MAX_RANK);
    return HU_OK;
}

hu_status hu_check_same_type(hu_context *ctx, const hu_call *call, int first, int second)
{
    const hu_dtype a = call->inputs[first]->dtype;
    const hu_dtype b = call->inputs[second]->dtype;
    if (a != b)
        return hu_fail(ctx, HU_INVALID, "%s is %s but %s is %s: save them with one type",
                       hu_op_input_name(call->op, first).text, hu_dtype_name(a),
                       hu_op_input_name(call->op, second).text, hu_dtype_name(b));
    return HU_OK;
}

hu_status hu_check_single(hu_context *ctx, const hu_call *call, int input)
{
    const hu_tensor *tensor = call->inputs[input];
    if (tensor && hu_shape_elements(&tensor->shape) != 1)
        return hu_fail(ctx, HU_INVALID, "%s is %s, but needs to be a single value",
                       hu_op_input_name(call->op, input).text, hu_shape_text(&tensor->shape).text);
    return HU_OK;
}

hu_status hu_check_integers(hu_context *ctx, const hu_call *call, int input)
{
    const hu_tensor *tensor = call->inputs[input];
    if (tensor && (hu_dtype_format(tensor->dtype) || tensor->dtype == HU_BOOL))
        return hu_fail(ctx, HU_INVALID, "%s is %s, but needs an integer type",
                       hu_op_input_name(call->op, input).text, hu_dtype_name(tensor->dtype));
    return HU_OK;
}

hu_status hu_fill_value(hu_context *ctx, const hu_call *call, int attribute, uint64_t *bits)
{
    const double value = call->attributes[attribute].real;
    const hu_dtype dtype = call->inputs[0]->dtype;
    const char *typed = call->attributes[attribute].string;
    if (typed) {
        const hu_status status = hu_parse_element(ctx, typed, dtype, bits);
        return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "--value");
    }
    if (hu_dtype_format(dtype)) {
        *bits = hu_encode(hu_dtype_format(dtype), value);
        return HU_OK;
    }
    const int width = dtype == HU_BOOL ? 1 : 8 * (int)hu_dtype_size(dtype);
    const double low = hu_dtype_is_signed_integer(dtype) ? -ldexp(1, width - 1) : 0;
    if (value != floor(value) || value < low || value >= low + ldexp(1, width))
        return hu_fail(ctx, HU_INVALID, "--%s is %g, which %s cannot hold",
                       call->op->attributes[attribute].option.name, value, hu_dtype_name(dtype));
    *bits = (value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value) & UINT64_MAX >> (64 - width);
    return HU_OK;
}

int64_t hu_offer_length(hu_meaning *meaning, int64_t exact, int64_t in_floating_point)
{
    if (in_floating_point != exact)
        meaning->other_readings |= 1U << HU_LIBERTY_ROUNDED_LENGTH;
    return meaning->call.reading == HU_LIBERTY_ROUNDED_LENGTH ? in_floating_point : exact;
}

void hu_give_view(hu_meaning *meaning, const hu_tensor *view)
{
    meaning->view = (hu_tensor){.dtype = view->dtype, .shape = view->shape, .data = view->data};
    memcpy(meaning->view.strides, view->strides, sizeof view->strides);
    meaning->shape = view->shape;
}
