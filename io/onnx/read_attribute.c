/* AttributeProto, converted as the operator's descriptor asks. */
#include <inttypes.h>

#include "io/onnx/reader.h"
#include "oracle/base/memory.h"
#include "oracle/base/parse.h"

typedef struct reading {
    hu_onnx_file *file;
    hu_excerpt message;
    const char *name; /* as the file has it */
    uint64_t holds;   /* a hu_holding, or one that halfulp has no use for */
    const hu_attribute *described;
} reading;

static hu_status wrong_type(const reading *read, const char *needed)
{
    return hu_fail(read->file->ctx, HU_INVALID, "needs to be %s", needed);
}

static hu_status add_number(const reading *read, uint64_t bits, hu_value *value)
{
    hu_context *ctx = read->file->ctx;
    const bool is_switch = read->described->kind == HU_SWITCH;
    const int64_t low = is_switch ? 0 : read->described->low;
    const int64_t high = is_switch ? 1 : read->described->high;
    const int64_t number = (int64_t)bits;
    if (number < low || number > high)
        return hu_fail(ctx, HU_INVALID, "%" PRId64 " is too %s is %" PRId64, number,
                       number < low ? "small: the least" : "large: the most",
                       number < low ? low : high);
    if (value->count == HU_MAX_NUMBERS)
        return hu_fail(ctx, HU_UNSUPPORTED, "more than %d numbers in %s", HU_MAX_NUMBERS,
                       read->name);
    value->numbers[value->count++] = number;
    return HU_OK;
}

static hu_status read_numbers(const reading *read, hu_value *value)
{
    const bool takes_many = read->described->kind == HU_NUMBERS;
    if (read->holds == HU_HOLDS_INT)
        return add_number(read, hu_find_field(read->message, HU_ATTRIBUTE_INT).bits, value);
    if (read->holds != HU_HOLDS_INTS || !takes_many)
        return wrong_type(read, takes_many ? "a list of integers" : "an integer");
    hu_repeats numbers = {read->message, HU_ATTRIBUTE_INTS, HU_VARINT};
    for (uint64_t bits; hu_next_repeat(&numbers, &bits);)
        HU_TRY(add_number(read, bits, value));
    return HU_OK;
}

static hu_status read_text(const reading *read, hu_value *value)
{
    hu_context *ctx = read->file->ctx;
    if (read->holds != HU_HOLDS_STRING)
        return wrong_type(read, "a string");
    const hu_excerpt text = hu_find_field(read->message, HU_ATTRIBUTE_STRING).bytes;
    HU_TRY(hu_excerpt_copy(ctx, text, &value->string));
    if (read->described->kind == HU_STRING)
        return HU_OK;
    const bool found = hu_find_choice(value->string, read->described->words, &value->word);
    hu_free(ctx, value->string);
    value->string = NULL;
    return found ? HU_OK : hu_fail(ctx, HU_UNSUPPORTED, "%s %.*s", read->name, HU_QUOTED(text));
}

static hu_status read_real(const reading *read, hu_value *value)
{
    if (read->holds != HU_HOLDS_FLOAT)
        return wrong_type(read, "a float");
    const uint32_t bits = (uint32_t)hu_find_field(read->message, HU_ATTRIBUTE_FLOAT).bits;
    value->real = hu_load_real(&bits, HU_FLOAT32, 0);
    return HU_OK;
}

static hu_status read_type(const reading *read, hu_value *value)
{
    if (read->holds != HU_HOLDS_INT)
        return wrong_type(read, "the number of an element type");
    hu_dtype dtype;
    HU_TRY(hu_dtype_from_onnx(read->file->ctx, hu_find_field(read->message, HU_ATTRIBUTE_INT).bits,
                              &dtype));
    value->numbers[value->count++] = dtype;
    return HU_OK;
}

static hu_status read_scalar(const reading *read, int number, hu_dtype dtype, hu_tensor **tensor)
{
    HU_TRY(hu_tensor_new(read->file->ctx, dtype, &(hu_shape){0}, tensor));
    hu_store_bits((*tensor)->data, hu_dtype_size(dtype), 0,
                  hu_find_field(read->message, number).bits);
    return HU_OK;
}

static hu_status read_list(const reading *read, int number, hu_dtype dtype, hu_tensor **tensor)
{
    const hu_repeats repeats = {read->message, number, dtype == HU_INT64 ? HU_VARINT : HU_FIXED32};
    const hu_shape shape = {1, {hu_count_repeats(repeats)}};
    return hu_decode_repeats(read->file->ctx, repeats, dtype, &shape, tensor);
}

/* Some exporters put every weight in a Constant, so its value stays where it lies. */
static hu_status read_proto(const reading *read, hu_tensor **tensor)
{
    HU_TRY(hu_decode_tensor(read->file, hu_find_field(read->message, HU_ATTRIBUTE_TENSOR).bytes,
                            tensor));
    if (strcmp(read->described->option.name, "value") == 0)
        return HU_OK;
    hu_tensor *view = *tensor;
    const hu_status status = hu_tensor_dense(read->file->ctx, view, tensor);
    hu_tensor_free(view);
    return status;
}

static hu_status read_tensor(const reading *read, hu_tensor **tensor)
{
    switch (read->holds) {
    case HU_HOLDS_TENSOR:
        return read_proto(read, tensor);
    case HU_HOLDS_SPARSE:
        return hu_decode_sparse_tensor(
            read->file, hu_find_field(read->message, HU_ATTRIBUTE_SPARSE).bytes, tensor);
    case HU_HOLDS_INT:
        return read_scalar(read, HU_ATTRIBUTE_INT, HU_INT64, tensor);
    case HU_HOLDS_FLOAT:
        return read_scalar(read, HU_ATTRIBUTE_FLOAT, HU_FLOAT32, tensor);
    case HU_HOLDS_INTS:
        return read_list(read, HU_ATTRIBUTE_INTS, HU_INT64, tensor);
    case HU_HOLDS_FLOATS:
        return read_list(read, HU_ATTRIBUTE_FLOATS, HU_FLOAT32, tensor);
    case HU_HOLDS_STRING:
    case HU_HOLDS_STRINGS:
        return hu_fail(read->file->ctx, HU_UNSUPPORTED, "the type string");
    default:
        return wrong_type(read, "a tensor or numbers");
    }
}

static hu_status convert(const reading *read, hu_value *value)
{
    switch (read->described->kind) {
    case HU_IGNORED:
        return HU_OK;
    case HU_WORD:
    case HU_STRING:
        return read_text(read, value);
    case HU_REAL:
        return read_real(read, value);
    case HU_TYPE:
        return read_type(read, value);
    case HU_TENSOR:
        return read_tensor(read, &value->tensor);
    default:
        return read->described->words && read->holds == HU_HOLDS_STRING ? read_text(read, value)
                                                                        : read_numbers(read, value);
    }
}

static hu_status set_attribute(reading *read, hu_node *node)
{
    hu_context *ctx = read->file->ctx;
    int position = hu_op_attribute_named(node->op, read->name);
    if (position < 0 && strcmp(read->name, "sparse_value") == 0)
        position = hu_op_attribute_named(node->op, "value");
    if (position < 0)
        return hu_fail(ctx, HU_UNSUPPORTED, "the attribute %s", read->name);
    hu_value *value = &node->attributes[position];
    if (value->is_set)
        return hu_fail(ctx, HU_INVALID, "is given twice");
    read->described = &node->op->attributes[position];
    *value = (hu_value){.is_set = true, .word = HU_NO_WORD};
    return convert(read, value);
}

hu_status hu_decode_attribute(hu_onnx_file *file, hu_excerpt message, hu_node *node)
{
    char *name;
    HU_TRY(hu_excerpt_copy(file->ctx, hu_find_field(message, HU_ATTRIBUTE_NAME).bytes, &name));
    const hu_status status =
        set_attribute(&(reading){file, message, name, hu_attribute_holding(message)}, node);
    if (status != HU_OK && status != HU_UNSUPPORTED)
        hu_prefix_error(file->ctx, "attribute '%s'", name);
    hu_free(file->ctx, name);
    return status;
}
