/* The ONNX node that equals an operator from the command line, read off its descriptor. */
#include <stdio.h>

#include "io/onnx/case.h"
#include "oracle/base/memory.h"
#include "oracle/base/parse.h"

static bool is_among(const char *name, const char *names)
{
    int position;
    return hu_find_choice(name, names, &position);
}

/* The first `length` letters of a flag or a word, as ONNX writes them. */
static hu_list_text onnx_spelling(const char *text, size_t length)
{
    static const char *const capitals[] = {"transA", "transB",     "NOTSET",
                                           "VALID",  "SAME_UPPER", "SAME_LOWER"};
    hu_list_text spelled;
    snprintf(spelled.text, sizeof spelled.text, "%.*s", (int)length, text);
    for (char *letter = spelled.text; (letter = strchr(letter, '-'));)
        *letter = '_';
    for (size_t i = 0; i < HU_COUNT(capitals); i++)
        if (hu_same_name(spelled.text, capitals[i]))
            snprintf(spelled.text, sizeof spelled.text, "%s", capitals[i]);
    return spelled;
}

static hu_list_text word_at(const char *words, int position)
{
    for (; position > 0; position--)
        words = strchr(words, '|') + 1;
    return onnx_spelling(words, strcspn(words, "|"));
}

static void put_attribute(hu_encoder *out, const hu_attribute *described, const hu_value *value)
{
    const hu_list_text name = onnx_spelling(described->option.name, strlen(described->option.name));
    if (value->word != HU_NO_WORD)
        hu_put_string_attribute(out, name.text, word_at(described->words, value->word).text);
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

static hu_status set_filled(hu_case_model *model, int input, const char *name, hu_dtype dtype,
                            const hu_shape *shape, double real)
{
    uint64_t element;
    if (hu_dtype_format(dtype))
        hu_store_real(&element, dtype, 0, real);
    else
        hu_store_bits(&element, hu_dtype_size(dtype), 0, (uint64_t)(int64_t)real);
    const hu_tensor filled = {.dtype = dtype, .shape = *shape, .data = &element};
    return hu_case_set_input(model, input, name, &filled, true);
}

/* For a flag that today's ONNX has as an input. */
static hu_status move_to_input(hu_case_model *model, const hu_meaning *meaning, int attribute,
                               int input)
{
    const hu_attribute *described = &meaning->call.op->attributes[attribute];
    const hu_value *value = &meaning->call.attributes[attribute];
    const hu_list_text name = hu_op_input_name(meaning->call.op, input);
    if (described->kind == HU_TENSOR)
        return hu_case_set_input(model, input, name.text, value->tensor, true);
    if (described->kind == HU_REAL)
        return set_filled(model, input, name.text, meaning->dtype, &(hu_shape){0}, value->real);
    if (described->kind == HU_NUMBERS)
        return hu_case_set_numbers(model, input, name.text, value->count, value->numbers);
    const hu_tensor scalar = {.dtype = HU_INT64, .data = (void *)value->numbers};
    return hu_case_set_input(model, input, name.text, &scalar, true);
}

static hu_status take_attributes(hu_case_model *model, const hu_meaning *meaning)
{
    const hu_op *op = meaning->call.op;
    for (int i = 0; i < op->attribute_count; i++) {
        const char *name = op->attributes[i].option.name;
        const hu_value *value = &meaning->call.attributes[i];
        if (!value->is_set || op->attributes[i].kind == HU_IGNORED ||
            is_among(name, "broadcast|is-test|spatial"))
            continue;
        if (meaning->window.rank > 0 &&
            is_among(name, "kernel-shape|strides|pads|dilations|auto-pad|ceil-mode"))
            continue;
        const int input = hu_op_input_named(op, name);
        if (input < 0)
            put_attribute(&model->attributes, &op->attributes[i], value);
        else if (!model->inputs.items[input].tensor)
            HU_TRY(move_to_input(model, meaning, i, input));
    }
    if (meaning->window.rank > 0)
        hu_put_window(&model->attributes, meaning);
    return HU_OK;
}

hu_status hu_case_from_descriptor(hu_case_model *model, const hu_meaning *meaning)
{
    return take_attributes(model, meaning);
}
