#include "ops/attribute.h"

#include <ctype.h>
#include <stdlib.h>

#include "oracle/base/memory.h"
#include "oracle/base/parse.h"

/* Reads a number at *cursor, rounded once to float32, and moves past it. */
static bool scan_real(const char **cursor, float *value)
{
    char *end;
    *value = strtof(*cursor, &end);
    const bool found = end != *cursor;
    *cursor = end;
    hu_skip_spaces(cursor);
    return found;
}

static hu_status parse_real(hu_context *ctx, const char *text, double *value)
{
    const char *cursor = text;
    float number;
    if (!scan_real(&cursor, &number) || *cursor)
        return hu_fail(ctx, HU_INVALID, "'%s' is not a number%s", text,
                       *cursor == ',' ? "; give one, with a decimal point" : "");
    *value = number;
    return HU_OK;
}

/* "1,2" is int64, and "1,2.5" is float32. */
static hu_status parse_tensor(hu_context *ctx, const char *text, hu_tensor **tensor)
{
    const bool whole = text[strspn(text, "0123456789+-, ")] == '\0';
    hu_shape shape = {1, {1}};
    for (const char *letter = text; *letter; letter++)
        shape.dims[0] += *letter == ',';
    HU_TRY(hu_tensor_new(ctx, whole ? HU_INT64 : HU_FLOAT32, &shape, tensor));
    const char *cursor = text;
    for (int64_t i = 0; i < shape.dims[0]; i++) {
        hu_skip_spaces(&cursor);
        const bool found = whole ? hu_scan_integer(&cursor, (int64_t *)(*tensor)->data + i)
                                 : scan_real(&cursor, (float *)(*tensor)->data + i);
        hu_skip_spaces(&cursor);
        if (!found || *cursor++ != (i + 1 < shape.dims[0] ? ',' : '\0')) {
            hu_tensor_free(*tensor);
            return hu_fail(ctx, HU_INVALID, "'%s' is not a list of numbers%s", text,
                           whole ? " that int64 holds" : "");
        }
    }
    return HU_OK;
}

static hu_status parse(hu_context *ctx, const hu_attribute *attribute, const char *text,
                       hu_value *value)
{
    if (attribute->kind == HU_STRING)
        return hu_copy_string(ctx, text, strlen(text), &value->string);
    if (attribute->kind == HU_REAL) {
        HU_TRY(parse_real(ctx, text, &value->real));
        /* A --value stands for an element, whose type is not known yet. */
        return strcmp(attribute->option.name, "value") == 0
                   ? hu_copy_string(ctx, text, strlen(text), &value->string)
                   : HU_OK;
    }
    if (attribute->kind == HU_TENSOR)
        return parse_tensor(ctx, text, &value->tensor);
    if (attribute->kind == HU_IGNORED)
        return HU_OK;
    if (attribute->kind == HU_TYPE) {
        hu_dtype dtype;
        HU_TRY(hu_parse_dtype(ctx, text, &dtype));
        value->numbers[value->count++] = dtype;
        return HU_OK;
    }
    if (attribute->kind == HU_WORD || (attribute->words && isalpha((unsigned char)text[0])))
        return hu_parse_choice(ctx, text, attribute->words, &value->word);
    if (attribute->kind == HU_NUMBERS)
        return hu_parse_integer_list(ctx, text, attribute->low, attribute->high, HU_MAX_NUMBERS,
                                     value->numbers, &value->count);
    value->count = 1;
    if (attribute->kind == HU_NUMBER)
        return hu_parse_integer(ctx, text, attribute->low, attribute->high, value->numbers);
    bool on;
    HU_TRY(hu_parse_bool(ctx, text, &on));
    value->numbers[0] = on;
    return HU_OK;
}

hu_status hu_value_parse(hu_context *ctx, const hu_attribute *attribute, const char *text,
                         hu_value *value)
{
    hu_value parsed = {.is_set = true, .word = HU_NO_WORD};
    const hu_status status = parse(ctx, attribute, text, &parsed);
    if (status != HU_OK)
        return hu_fail_within(ctx, status, "--%s", attribute->option.name);
    hu_value_free(ctx, value);
    *value = parsed;
    return HU_OK;
}

void hu_value_free(hu_context *ctx, hu_value *value)
{
    hu_free(ctx, value->string);
    hu_tensor_free(value->tensor);
    *value = (hu_value){0};
}

const char *hu_attribute_default(const hu_attribute *attribute, hu_dialect dialect)
{
    return attribute->defaults[attribute->defaults[dialect] ? dialect : HU_LIKE_TORCH];
}
