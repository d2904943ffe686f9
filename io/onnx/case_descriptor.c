/* The ONNX node that equals an operator from the command line, read off its descriptor. */
#include <stdio.h>

#include "io/onnx/case.h"
#include "ops/moves/inputs.h"
#include "oracle/base/parse.h"
#include "oracle/convert.h"

/* The first `length` letters of a flag or a word, as ONNX writes them. */
static hu_list_text onnx_spelling(const char *text, size_t length)
{
    static const char *const capitals[] = {"transA",     "transB",     "NOTSET", "VALID",
                                           "SAME_UPPER", "SAME_LOWER", "LEFT",   "RIGHT"};
    hu_list_text spelled;
    snprintf(spelled.text, sizeof spelled.text, "%.*s", (int)length, text);
    for (char *letter = spelled.text; (letter = strchr(letter, '-'));)
        *letter = '_';
    for (size_t i = 0; i < HU_COUNT(capitals); i++)
        if (hu_same_name(spelled.text, capitals[i]))
            snprintf(spelled.text, sizeof spelled.text, "%s", capitals[i]);
    return spelled;
}

hu_list_text hu_onnx_name(const hu_attribute *attribute)
{
    return onnx_spelling(attribute->option.name, strlen(attribute->option.name));
}

hu_list_text hu_onnx_word(const hu_attribute *attribute, int word)
{
    const char *words = attribute->words;
    for (; word > 0; word--)
        words = strchr(words, '|') + 1;
    return onnx_spelling(words, strcspn(words, "|"));
}

void hu_put_attribute(hu_encoder *out, const hu_attribute *described, const hu_value *value)
{
    const hu_list_text name = hu_onnx_name(described);
    if (value->word != HU_NO_WORD)
        hu_put_string_attribute(out, name.text, hu_onnx_word(described, value->word).text);
    else if (described->kind == HU_STRING)
        hu_put_string_attribute(out, name.text, value->string);
    else if (described->kind == HU_REAL)
        hu_put_float_attribute(out, name.text, (float)value->real);
    else if (described->kind == HU_TENSOR)
        hu_put_tensor_attribute(out, name.text, value->tensor);
    else if (described->kind == HU_TYPE)
        hu_put_int_attribute(out, name.text, hu_dtype_to_onnx((hu_dtype)value->numbers[0]));
    else if (described->kind == HU_NUMBERS)
        hu_put_ints_attribute(out, name.text, value->count, value->numbers);
    else
        hu_put_int_attribute(out, name.text, value->numbers[0]);
}

static bool is_type(const hu_case_model *model, const char *types)
{
    return hu_is_among(model->type, types);
}

/* An initializer of x's type whose elements all have these bits. */
static hu_status set_filled(hu_case_model *model, const hu_call *call, int input,
                            const hu_shape *shape, uint64_t bits)
{
    uint64_t element;
    const hu_tensor filled = {.dtype = call->inputs[0]->dtype, .shape = *shape, .data = &element};
    hu_store_bits(&element, hu_dtype_size(filled.dtype), 0, bits);
    return hu_case_set_input(model, input, hu_op_input_name(call->op, input).text, &filled, true);
}

/* For a flag that today's ONNX has as an input. */
static hu_status move_to_input(hu_case_model *model, const hu_call *call, int attribute, int input)
{
    const hu_value *value = &call->attributes[attribute];
    const hu_list_text name = hu_op_input_name(call->op, input);
    if (value->tensor)
        return hu_case_set_input(model, input, name.text, value->tensor, true);
    if (call->op->attributes[attribute].kind != HU_REAL)
        return hu_case_set_numbers(model, input, name.text, value->count, value->numbers);
    uint64_t bits;
    HU_TRY(hu_fill_value(model->ctx, call, attribute, &bits));
    return set_filled(model, call, input, &(hu_shape){0}, bits);
}

/* ConvTranspose keeps the user's way of padding, since pads cannot say all that the others can. A
 * flag may give one number for all axes, and ONNX may not. */
static void put_transposed_window(hu_encoder *out, const hu_meaning *meaning, int attribute)
{
    const hu_call *call = &meaning->call;
    const hu_attribute *described = &call->op->attributes[attribute];
    const hu_value *given = &call->attributes[attribute];
    const bool are_pads = attribute == HU_WINDOW_PADS;
    if (are_pads && (call->attributes[HU_WINDOW_AUTO_PAD].word != HU_PAD_GIVEN ||
                     call->attributes[hu_op_attribute_named(call->op, "output-shape")].is_set))
        return;
    hu_value each = *given;
    if (described->kind == HU_NUMBERS) {
        each.count = meaning->window.rank * (are_pads ? 2 : 1);
        const int surplus = given->count > each.count ? given->count - each.count : 0;
        for (int i = 0; i < each.count; i++)
            each.numbers[i] = given->numbers[(surplus + i) % given->count];
    }
    hu_put_attribute(out, described, &each);
}

/* Whether a flag says what only early opsets can. */
static bool is_outdated(const hu_case_model *model, const hu_op *op, const char *flag,
                        const hu_value *value)
{
    if (strcmp(flag, "axis") == 0)
        return hu_op_attribute_named(op, "broadcast") >= 0 || is_type(model, "PRelu");
    return strcmp(flag, "spatial") == 0 ? !value->numbers[0] : hu_is_among(flag, "height-scale");
}

static hu_status take_flag(hu_case_model *model, const hu_meaning *meaning, int attribute)
{
    const hu_op *op = meaning->call.op;
    const char *flag = op->attributes[attribute].option.name;
    const hu_value *value = &meaning->call.attributes[attribute];
    if (is_outdated(model, op, flag, value))
        return hu_fail(model->ctx, HU_UNSUPPORTED, "%s of opset %d has no --%s", model->type,
                       model->opset, flag);
    const bool is_fill = is_type(model, "Pad") && strcmp(flag, "value") == 0;
    const int input = hu_op_input_named(op, is_fill ? "constant_value" : flag);
    if (input >= 0)
        return model->inputs.items[input].tensor
                   ? HU_OK
                   : move_to_input(model, &meaning->call, attribute, input);
    if (is_type(model, "ConvTranspose"))
        put_transposed_window(&model->attributes, meaning, attribute);
    else if (!hu_is_among(flag, "broadcast|is-test|spatial") &&
             !hu_is_among(flag, "kernel-shape|strides|pads|dilations|auto-pad|ceil-mode"))
        hu_put_attribute(&model->attributes, &op->attributes[attribute], value);
    return HU_OK;
}

/* halfulp takes any integers, or one, where ONNX wants a list of int64 or a scalar. */
static hu_status conform_input(hu_case_model *model, const hu_op *op, int input)
{
    const hu_list_text name = hu_op_input_name(op, input);
    hu_case_value *value = &model->inputs.items[input];
    if (hu_dtype_format(value->tensor->dtype) || value->tensor->dtype == HU_BOOL)
        return HU_OK;
    hu_tensor *converted;
    HU_TRY(hu_is_among(name.text, "scales")
               ? hu_tensor_map(model->ctx, value->tensor, HU_FLOAT32, NULL, NULL, &converted)
               : hu_tensor_as_integers(model->ctx, value->tensor, HU_INT64, &converted));
    if (!converted)
        return hu_fail(model->ctx, HU_UNSUPPORTED, "ONNX needs %s to fit int64", name.text);
    converted->shape =
        (hu_shape){!hu_is_among(name.text, "axis|k"), {hu_shape_elements(&converted->shape)}};
    converted->strides[0] = 1;
    hu_tensor_free(value->tensor);
    value->tensor = converted;
    return HU_OK;
}

/* ONNX does not let these be left out. Adding -0 changes nothing, not even a zero. */
static hu_status add_scale_and_bias(hu_case_model *model, const hu_call *call)
{
    const hu_shape *x = &call->inputs[0]->shape;
    const hu_format *format = hu_dtype_format(call->inputs[0]->dtype);
    const bool by_channel = is_type(model, "InstanceNormalization|GroupNormalization");
    hu_shape shape = {1, {x->dims[1]}};
    if (!by_channel) {
        const int64_t axis = call->attributes[hu_op_attribute_named(call->op, "axis")].numbers[0];
        shape.rank = (int)(axis < 0 ? -axis : x->rank - axis);
        memcpy(shape.dims, x->dims + x->rank - shape.rank, (size_t)shape.rank * sizeof *x->dims);
    }
    if (!call->inputs[1])
        HU_TRY(set_filled(model, call, 1, &shape, hu_encode(format, 1)));
    if (by_channel && !call->inputs[2])
        HU_TRY(set_filled(model, call, 2, &shape, hu_encode(format, -0.0)));
    return HU_OK;
}

/* ONNX's Split has an output for every part, and must be told their number or their lengths. */
static hu_status count_parts(hu_case_model *model, const hu_call *call)
{
    const hu_tensor *lengths = model->inputs.items[1].tensor;
    const hu_value *number = &call->attributes[hu_op_attribute_named(call->op, "num-outputs")];
    if (!lengths && !number->is_set)
        hu_put_int_attribute(&model->attributes, "num_outputs", call->output_count);
    else if ((lengths ? hu_shape_elements(&lengths->shape) : number->numbers[0]) !=
             call->output_count)
        return hu_fail(model->ctx, HU_INVALID,
                       "ONNX's Split gives every part: say how many with --outputs");
    return HU_OK;
}

hu_status hu_case_from_descriptor(hu_case_model *model, const hu_meaning *meaning)
{
    enum { LAST_OPSET_WITH_UPSAMPLE = 9 };
    const hu_call *call = &meaning->call;
    const hu_op *op = call->op;
    if (is_type(model, "Constant")) {
        hu_put_tensor_attribute(&model->attributes, "value", model->outputs.items[0].tensor);
        return HU_OK;
    }
    if (is_type(model, "Upsample"))
        model->opset = LAST_OPSET_WITH_UPSAMPLE;
    for (int i = 0; i < op->attribute_count; i++)
        if (call->attributes[i].is_set && op->attributes[i].kind != HU_IGNORED)
            HU_TRY(take_flag(model, meaning, i));
    for (int i = 0; i < HU_MAX_INPUTS && !is_type(model, "Range"); i++)
        if (model->inputs.items[i].tensor && (op->decisive_inputs >> i & 1))
            HU_TRY(conform_input(model, op, i));
    if (meaning->window.rank > 0 && !is_type(model, "ConvTranspose"))
        hu_put_window(&model->attributes, meaning);
    if (is_type(model,
                "LayerNormalization|RMSNormalization|InstanceNormalization|GroupNormalization"))
        return add_scale_and_bias(model, call);
    return is_type(model, "Split") ? count_parts(model, call) : HU_OK;
}
