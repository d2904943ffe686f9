/* The types and the shape of an elementwise operator. */
#include <inttypes.h>

#include "ops/elementwise/elementwise.h"

static const hu_elementwise *detail_of(const hu_call *call)
{
    return call->op->detail;
}

hu_formula hu_formula_of(const hu_call *call)
{
    const hu_elementwise *detail = detail_of(call);
    const hu_value *first = &call->attributes[0];
    if (detail->variant && (first->word > 0 || first->numbers[0] != 0))
        return detail->variant;
    return call->op->repeats_input && call->input_count == 1 ? HU_COPY : detail->formula;
}

int hu_operand_count(const hu_call *call)
{
    return detail_of(call)->operands ? detail_of(call)->operands : call->input_count;
}

/* Whether the second input lines up with the first from some axis on, and not from the end. */
static bool find_alignment(const hu_call *call, int64_t *axis)
{
    const hu_shape *a = &call->inputs[0]->shape;
    const hu_shape *b = &call->inputs[1]->shape;
    if (!detail_of(call)->aligns || hu_shape_equal(a, b) || hu_shape_elements(b) == 1)
        return false;
    const hu_value *given = &call->attributes[HU_ALIGN_AXIS];
    *axis = given->is_set ? given->numbers[0] : 1;
    if (*axis < 0)
        *axis += a->rank;
    /* Opset 6 does not say how PRelu broadcasts. Its models have one slope for each channel. */
    return given->is_set ||
           (detail_of(call)->formula == HU_PRELU && call->opset < 7 && b->rank == 1 && a->rank > 1);
}

hu_tensor hu_aligned_input(const hu_call *call, int input)
{
    const hu_tensor *whole = call->inputs[input];
    hu_tensor view = {.dtype = whole->dtype, .shape = whole->shape, .data = whole->data};
    memcpy(view.strides, whole->strides, sizeof view.strides);
    int64_t axis;
    if (input == 1 && find_alignment(call, &axis))
        while (view.shape.rank < call->inputs[0]->shape.rank - axis)
            view.shape.dims[view.shape.rank++] = 1;
    if (input > 0 && detail_of(call)->formula == HU_CLIP && hu_shape_elements(&view.shape) == 1)
        view.shape.rank = 0;
    return view;
}

static hu_status check_alignment(hu_context *ctx, const hu_call *call)
{
    const hu_shape *a = &call->inputs[0]->shape;
    const hu_shape *b = &call->inputs[1]->shape;
    int64_t axis;
    if (find_alignment(call, &axis) && (axis < 0 || axis + b->rank > a->rank))
        return hu_fail(ctx, HU_INVALID, "--axis: %s %s does not fit into %s from axis %" PRId64,
                       hu_op_input_name(call->op, 1).text, hu_shape_text(b).text,
                       hu_shape_text(a).text, call->attributes[HU_ALIGN_AXIS].numbers[0]);
    if (call->opset < 7 && call->op->attribute_count > HU_ALIGN_BROADCAST &&
        !call->attributes[HU_ALIGN_BROADCAST].numbers[0] && !hu_shape_equal(a, b))
        return hu_fail(ctx, HU_INVALID,
                       "the shapes %s and %s differ, which at opset 6 needs "
                       "broadcast=1",
                       hu_shape_text(a).text, hu_shape_text(b).text);
    return HU_OK;
}

static hu_status infer_shape(hu_context *ctx, const hu_call *call, hu_shape *shape)
{
    const hu_elementwise *detail = detail_of(call);
    if (detail->aligns)
        HU_TRY(check_alignment(ctx, call));
    const bool keeps_first_shape =
        detail->formula == HU_CLIP || detail->formula == HU_PRELU ||
        (detail->aligns && (call->attributes[HU_ALIGN_AXIS].is_set ||
                            call->attributes[HU_ALIGN_BROADCAST].numbers[0]));
    if (!keeps_first_shape)
        return hu_call_broadcast(ctx, call, HU_ALL_INPUTS, shape);
    *shape = call->inputs[0]->shape;
    for (int i = 1; i < call->input_count; i++) {
        if (!call->inputs[i])
            continue;
        hu_tensor view = hu_aligned_input(call, i);
        if (!hu_broadcast_view(&view, shape, &view))
            return hu_fail(ctx, HU_INVALID, "%s %s does not broadcast to the shape of %s, %s",
                           hu_op_input_name(call->op, i).text, hu_shape_text(&view.shape).text,
                           hu_op_input_name(call->op, 0).text, hu_shape_text(shape).text);
    }
    return HU_OK;
}

static unsigned type_class(hu_dtype dtype)
{
    if (hu_dtype_format(dtype))
        return HU_FLOATS;
    if (dtype == HU_BOOL)
        return HU_BOOLS;
    return hu_dtype_is_signed_integer(dtype) ? HU_SIGNED : HU_UNSIGNED;
}

static hu_status check_types(hu_context *ctx, const hu_call *call)
{
    static const char *const wanted[] = {[HU_UNSIGNED] = "an unsigned integer type",
                                         [HU_INTEGERS] = "an integer type",
                                         [HU_NUMERIC] = "a float or integer type",
                                         [HU_BOOLS] = "to be bool"};
    const unsigned types = detail_of(call)->types;
    for (int i = 0; i < call->input_count; i++)
        if (call->inputs[i] && !(type_class(call->inputs[i]->dtype) & types))
            return hu_fail(ctx, HU_INVALID, "%s is %s, but needs %s",
                           hu_op_input_name(call->op, i).text,
                           hu_dtype_name(call->inputs[i]->dtype), wanted[types]);
    return HU_OK;
}

static hu_status infer_type(hu_context *ctx, const hu_call *call, hu_dtype *dtype)
{
    const hu_formula formula = hu_formula_of(call);
    if (detail_of(call)->types == HU_FLOATS) {
        HU_TRY(hu_call_float_type(ctx, call, HU_ALL_INPUTS, dtype));
    } else {
        HU_TRY(check_types(ctx, call));
        HU_TRY(hu_call_common_type(ctx, call, formula == HU_POW ? 1 : HU_ALL_INPUTS, dtype));
    }
    if (formula >= HU_EQUAL && formula <= HU_IS_INF)
        *dtype = HU_BOOL;
    if (formula == HU_MOD && type_class(call->inputs[0]->dtype) == HU_FLOATS)
        return hu_fail(ctx, HU_INVALID, "a is %s, which needs --fmod",
                       hu_dtype_name(call->inputs[0]->dtype));
    return HU_OK;
}

static hu_status check_bounds(hu_context *ctx, const hu_call *call)
{
    for (int i = 0; i < call->op->attribute_count; i++) {
        const char *name = call->op->attributes[i].option.name;
        if (!call->attributes[i].is_set)
            continue;
        if (call->inputs[i + 1])
            return hu_fail(ctx, HU_INVALID, "%s is given both as an input and as --%s", name, name);
        if (type_class(call->inputs[0]->dtype) != HU_FLOATS)
            return hu_fail(ctx, HU_INVALID, "--%s is a float32, but x is %s: give %s as an input",
                           name, hu_dtype_name(call->inputs[0]->dtype), name);
    }
    return HU_OK;
}

static bool holds_values_of(const hu_format *format, hu_dtype dtype)
{
    if (hu_dtype_format(dtype))
        return hu_format_holds(format, hu_dtype_format(dtype));
    return 8 * (int)hu_dtype_size(dtype) <= format->precision;
}

static bool holds_operands(const hu_call *call, const hu_format *format)
{
    for (int i = 0; i < hu_operand_count(call); i++) {
        /* A bound that is left out is a value of the first input's type. */
        const double bound = call->inputs[i] ? 0 : call->attributes[i - 1].real;
        if (call->inputs[i] ? !holds_values_of(format, call->inputs[i]->dtype)
                            : hu_round_to(format, HU_NEAREST_EVEN, bound) != bound)
            return false;
    }
    return true;
}

static void choose_routine(const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine exact = {hu_evaluate_elementwise, .admits = hu_elementwise_admits,
                                     .define = hu_define_elementwise};
    static const hu_routine rounded = {hu_evaluate_elementwise, hu_imitate_elementwise,
                                       .admits = hu_elementwise_admits,
                                       .define = hu_define_elementwise};
    static const hu_routine limited = {hu_evaluate_elementwise, hu_imitate_elementwise,
                                       hu_limit_elementwise, .admits = hu_elementwise_admits,
                                       .define = hu_define_elementwise};
    const hu_format *format = hu_dtype_format(meaning->dtype);
    /* Even a subnormal reciprocal has 22 bits, which keeps the product within 6 ULP. */
    meaning->leeway = hu_formula_of(call) == HU_DIV ? 8 : 0;
    if (format && !hu_formula_is_exact(hu_formula_of(call))) {
        meaning->routine = hu_elementwise_has_limit(call) ? &limited : &rounded;
    } else {
        meaning->routine = &exact;
        meaning->never_rounds = format && holds_operands(call, format);
    }
}

hu_status hu_infer_elementwise(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    HU_TRY(infer_type(ctx, call, &meaning->dtype));
    if (detail_of(call)->formula == HU_CLIP)
        HU_TRY(check_bounds(ctx, call));
    if (detail_of(call)->variant && !call->attributes[0].is_set)
        return hu_fail(ctx, HU_INVALID, "needs --%s", call->op->attributes[0].option.name);
    choose_routine(call, meaning);
    return infer_shape(ctx, call, &meaning->shape);
}

hu_status hu_infer_cast(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const hu_value *to = &call->attributes[0];
    if (!call->inputs[1] && !to->is_set)
        return hu_fail(ctx, HU_INVALID, "needs --to, the type to cast to");
    meaning->dtype = call->inputs[1] ? call->inputs[1]->dtype : (hu_dtype)to->numbers[0];
    if (call->has_out_dtype && hu_dtype_format(meaning->dtype))
        meaning->dtype = call->out_dtype;
    meaning->shape = call->inputs[0]->shape;
    choose_routine(call, meaning);
    return HU_OK;
}
