/* Tensors that are written in a node's attributes. */
#include "ops/moves/inputs.h"

enum { VALUE, VALUE_INT, VALUE_INTS, VALUE_FLOAT, VALUE_FLOATS, FORMS };

static const hu_attribute constant_attributes[] = {
    [VALUE] = {{"value", "X[,X...]", "a list: int64 if all are whole, else float32"}, HU_TENSOR},
    [VALUE_INT] = {{"value-int", "N", "an int64 scalar"}, HU_TENSOR},
    [VALUE_INTS] = {{"value-ints", "N[,N...]", "an int64 list"}, HU_TENSOR},
    [VALUE_FLOAT] = {{"value-float", "X", "a float32 scalar"}, HU_TENSOR},
    [VALUE_FLOATS] = {{"value-floats", "X[,X...]", "a float32 list"}, HU_TENSOR},
};

/* The first that is given from `form` on, or FORMS. */
static int given_form(const hu_call *call, int form)
{
    while (form < FORMS && !call->attributes[form].is_set)
        form++;
    return form;
}

/* For floats that were typed as whole numbers. */
static hu_status convert_value(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                               hu_tier_counts *counts)
{
    (void)ctx;
    (void)counts;
    const hu_tensor *value = meaning->call.attributes[given_form(&meaning->call, 0)].tensor;
    for (int64_t i = 0; i < hu_shape_elements(&value->shape); i++)
        ((float *)output->data)[i] = (float)hu_load_integer(value->data, HU_INT64, i);
    return HU_OK;
}

static hu_status infer_constant(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {convert_value};
    const int form = given_form(call, 0);
    if (form == FORMS || given_form(call, form + 1) != FORMS)
        return hu_fail(ctx, HU_INVALID, "give exactly one of --value and its other forms");
    hu_tensor *value = call->attributes[form].tensor;
    const bool is_scalar = form == VALUE_INT || form == VALUE_FLOAT;
    meaning->dtype = form == VALUE ? value->dtype : form <= VALUE_INTS ? HU_INT64 : HU_FLOAT32;
    if ((value->dtype != meaning->dtype && value->dtype != HU_INT64) ||
        (is_scalar && hu_shape_elements(&value->shape) != 1))
        return hu_fail(ctx, HU_INVALID, "--%s is %s %s, but needs to be %s",
                       constant_attributes[form].option.name, hu_dtype_name(value->dtype),
                       hu_shape_text(&value->shape).text, constant_attributes[form].option.help);
    if (!is_scalar)
        meaning->shape = value->shape;
    if (value->dtype != meaning->dtype) {
        meaning->routine = &routine;
        return HU_OK;
    }
    meaning->view = hu_dense_view(value->dtype, &meaning->shape, value->data);
    meaning->holder = value;
    return HU_OK;
}

enum { FILL, SHAPE };

static const hu_attribute filled_attributes[] = {
    [FILL] = {{"value", "X", "every element: int64 if it is whole; a float32 0 unless given"},
              HU_TENSOR},
    [SHAPE] = {{"shape", "N[,N...]", "the shape"}, HU_ANY_NUMBERS},
};

static hu_status fill_with_zeros(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                                 hu_tier_counts *counts)
{
    (void)ctx;
    (void)meaning;
    (void)counts;
    memset(output->data, 0, hu_tensor_bytes(output));
    return HU_OK;
}

static hu_status infer_filled(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {fill_with_zeros};
    hu_tensor *value = call->attributes[FILL].tensor;
    HU_TRY(hu_needed_shape(ctx, call, SHAPE, 0, &meaning->shape));
    meaning->dtype = value ? value->dtype : HU_FLOAT32;
    if (!value) {
        meaning->routine = &routine;
        return HU_OK;
    }
    if (hu_shape_elements(&value->shape) != 1)
        return hu_fail(ctx, HU_INVALID, "--value is %s, but needs to be a single value",
                       hu_shape_text(&value->shape).text);
    meaning->view =
        (hu_tensor){.dtype = value->dtype, .shape = meaning->shape, .data = value->data};
    meaning->holder = value;
    return HU_OK;
}

const hu_op hu_op_constant = {
    .name = "constant",
    .onnx = "Constant",
    .summary = "a tensor that is written out",
    .kind = HU_KIND_MOVE,
    .attributes = constant_attributes,
    .attribute_count = HU_COUNT(constant_attributes),
    .infer = infer_constant,
};

const hu_op hu_op_constant_of_shape = {
    .name = "constant_of_shape",
    .onnx = "ConstantOfShape",
    .first_opset = 9,
    .summary = "one value, repeated",
    .kind = HU_KIND_MOVE,
    .inputs = {"shape|input"},
    .decisive_inputs = 1 << 0,
    .attributes = filled_attributes,
    .attribute_count = HU_COUNT(filled_attributes),
    .infer = infer_filled,
};
