/* A case as a C header. Users' names get into it only as escaped strings. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "audit/liberties.h"
#include "golden/formats.h"

enum { LINE_WIDTH = 80, MOST_INLINE = 5, LONGEST_STRING = 1000 };

typedef struct printer {
    hu_text *out;
    const char *prefix; /* of every name */
} printer;

typedef struct symbol {
    char text[96];
} symbol;

static const char *c_type(hu_dtype dtype)
{
    static const char *const types[HU_DTYPE_COUNT] = {
        [HU_FLOAT32] = "float",     [HU_FLOAT64] = "double",  [HU_FLOAT16] = "uint16_t",
        [HU_BFLOAT16] = "uint16_t", [HU_INT8] = "int8_t",     [HU_INT16] = "int16_t",
        [HU_INT32] = "int32_t",     [HU_INT64] = "int64_t",   [HU_UINT8] = "uint8_t",
        [HU_UINT16] = "uint16_t",   [HU_UINT32] = "uint32_t", [HU_UINT64] = "uint64_t",
        [HU_BOOL] = "uint8_t"};
    return types[dtype];
}

static bool is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

static void print_string(const printer *to, const char *name, const char *suffix,
                         const char *string)
{
    hu_text_printf(to->out, "HALFULP_STATIC const char %s_%s%s[] = \"", to->prefix, name, suffix);
    for (size_t i = 0; string[i] && i < LONGEST_STRING; i++)
        if (is_word_character(string[i]) || strchr(" .,:-/", string[i]))
            hu_text_printf(to->out, "%c", string[i]);
        else
            hu_text_printf(to->out, "\\%03o", (unsigned char)string[i]);
    hu_text_printf(to->out, "\";\n");
}

/* Not by %a, whose digits differ between C libraries. */
static void print_float(hu_text *out, const hu_format *format, uint64_t bits)
{
    const char *suffix = format == &hu_float32 ? "f" : "";
    const int sign_place = format->precision + format->exponent_bits - 1;
    const uint64_t quiet = UINT64_C(1) << (format->precision - 2);
    const double size = fabs(hu_decode(format, bits));
    hu_text_printf(out, "%s", bits >> sign_place ? "-" : "");
    if (isnan(size)) {
        hu_text_printf(out, "HALFULP_NAN(%s%s, \"0x%" PRIx64 "\")", bits & quiet ? "" : "s", suffix,
                       bits & (quiet - 1));
        return;
    }
    if (isinf(size)) {
        hu_text_printf(out, "HALFULP_INF(%s)", suffix);
        return;
    }
    const hu_parts parts = hu_split_double(size);
    uint64_t fraction = parts.significand & ((UINT64_C(1) << 52) - 1);
    int digits = 13;
    for (; digits > 1 && fraction % 16 == 0; digits--)
        fraction /= 16;
    hu_text_printf(out, "0x%d.%0*" PRIx64 "p%+d%s", (int)(parts.significand >> 52), digits,
                   fraction, size == 0 ? 0 : parts.exponent + 52, suffix);
}

static void print_value(hu_text *out, hu_dtype dtype, uint64_t bits)
{
    const hu_format *format = hu_dtype_format(dtype);
    if (dtype == HU_FLOAT32 || dtype == HU_FLOAT64)
        print_float(out, format, bits);
    else if (format)
        hu_text_printf(out, "0x%04" PRIx64, bits);
    else if (!hu_dtype_is_signed_integer(dtype))
        hu_text_printf(out, "%" PRIu64 "%s", bits, bits > INT16_MAX ? "u" : "");
    else if (hu_signed_value(dtype, bits) == INT64_MIN)
        hu_text_printf(out, "INT64_MIN");
    else
        hu_text_printf(out, "%" PRId64, hu_signed_value(dtype, bits));
}

/* C has no empty array, so one without elements holds a 0. */
static void print_array(const printer *to, const char *name, const char *suffix,
                        const hu_tensor *tensor, int64_t first, int64_t count)
{
    hu_text *out = to->out;
    hu_text_printf(out, "HALFULP_STATIC const %s %s_%s%s[] = {%s", c_type(tensor->dtype),
                   to->prefix, name, suffix, count == 0 ? "0" : "");
    size_t line = out->length;
    for (int64_t i = 0; i < count && out->status == HU_OK; i++) {
        hu_text_printf(out, "%s", i > 0 ? ", " : "");
        if (out->length - line > LINE_WIDTH || (i == 0 && count > MOST_INLINE)) {
            out->length -= i > 0;
            hu_text_printf(out, "\n    ");
            line = out->length;
        }
        uint64_t room = 0;
        hu_tensor_read(tensor, first + i, 1, &room);
        print_value(out, tensor->dtype, hu_load_bits(&room, hu_dtype_size(tensor->dtype), 0));
    }
    hu_text_printf(out, "};\n");
}

static void print_tensor(const printer *to, const char *name, const char *onnx_name,
                         const hu_tensor *tensor)
{
    const int rank = tensor->shape.rank;
    const int64_t count = hu_shape_elements(&tensor->shape);
    const hu_tensor dims = {.dtype = HU_INT64,
                            .shape = {1, {rank}},
                            .strides = {1},
                            .data = (void *)tensor->shape.dims};
    hu_text_printf(to->out, "\n/* %s %s */\n", hu_dtype_name(tensor->dtype),
                   hu_shape_text(&tensor->shape).text);
    hu_text_printf(to->out, "#define %s_%s_rank %d\n#define %s_%s_count %" PRId64 "\n", to->prefix,
                   name, rank, to->prefix, name, count);
    print_string(to, name, "_name", onnx_name);
    print_array(to, name, "_shape", &dims, 0, rank);
    print_array(to, name, "", tensor, 0, count);
}

static void print_list(const printer *to, const char *stem, const hu_tensor_list *tensors)
{
    for (size_t i = 0; i < tensors->count; i++) {
        symbol name;
        snprintf(name.text, sizeof name.text, "%s_%zu", stem, i);
        print_tensor(to, name.text, tensors->items[i].name, tensors->items[i].tensor);
    }
}

static symbol symbol_of(const char *stem, const char *words)
{
    symbol name;
    snprintf(name.text, sizeof name.text, "%s%s", stem, words);
    for (char *c = name.text; *c; c++)
        if (!is_word_character(*c))
            *c = '_';
    return name;
}

/* The description has a float that is not finite as a string. */
static void print_number(hu_text *out, const json_t *number)
{
    if (json_is_integer(number)) {
        print_value(out, HU_INT64, (uint64_t)json_integer_value(number));
        return;
    }
    const double value =
        json_is_string(number) ? strtod(json_string_value(number), NULL) : json_real_value(number);
    print_float(out, &hu_float32, hu_encode(&hu_float32, value));
}

static void print_attribute(const printer *to, const char *key, const json_t *value)
{
    const symbol name = symbol_of("attribute_", key);
    const bool is_list = json_is_array(value);
    const json_t *first = is_list ? json_array_get(value, 0) : value;
    if (json_is_string(value))
        print_string(to, name.text, "", json_string_value(value));
    if (json_is_string(value) || json_is_null(value) || !first)
        return;
    hu_text_printf(to->out, "HALFULP_STATIC const %s %s_%s%s",
                   json_is_integer(first) ? "int64_t" : "float", to->prefix, name.text,
                   is_list ? "[] = {" : " = ");
    print_number(to->out, first);
    for (size_t i = 1; i < json_array_size(value); i++) {
        hu_text_printf(to->out, ", ");
        print_number(to->out, json_array_get(value, i));
    }
    hu_text_printf(to->out, "%s;\n", is_list ? "}" : "");
}

static symbol name_of(const hu_answer *answer)
{
    char stem[32];
    snprintf(stem, sizeof stem, "output_%d%s", answer->output, answer->reading ? "_" : "");
    return symbol_of(stem,
                     answer->reading ? hu_cause_name(hu_cause_of_liberty(answer->reading)) : "");
}

static void print_answer(const printer *to, const hu_answer *answer, const char *onnx_name)
{
    const symbol name = name_of(answer);
    const hu_dtype dtype = answer->expected->dtype;
    const hu_format *format = hu_dtype_format(dtype);
    const int64_t count = hu_answer_elements(answer);
    print_tensor(to, name.text, onnx_name, answer->expected);
    if (answer->limits) {
        print_array(to, name.text, "_low", answer->limits, 0, count);
        print_array(to, name.text, "_high", answer->limits, count, count);
    }
    hu_text_printf(to->out, "HALFULP_STATIC const halfulp_answer %s_%s_answer = {\n", to->prefix,
                   name.text);
    static const char *const arrays[] = {"", "_low", "_high"};
    for (size_t i = 0; i < HU_COUNT(arrays); i++)
        hu_text_printf(to->out, "    %s_%s%s,\n", to->prefix, name.text,
                       answer->limits ? arrays[i] : "");
    hu_text_printf(to->out, "    %" PRId64 ", %zu, 0x%" PRIx64 "u, ", count, hu_dtype_size(dtype),
                   format ? hu_infinity(format, false) : 0);
    print_float(to->out, &hu_float64, hu_double_bits(answer->rms_limit));
    hu_text_printf(to->out, ", %d, %d};\n", hu_dtype_is_signed_integer(dtype),
                   answer->rule == HU_RULE_BITS);
}

static void print_check(const printer *to, const hu_answer *own, const hu_answer *end)
{
    hu_text_printf(to->out,
                   "\nHALFULP_STATIC long %s_check_%d(const %s *result, size_t count)\n{\n",
                   to->prefix, own->output, c_type(own->expected->dtype));
    for (const hu_answer *other = own + 1; other < end; other++)
        hu_text_printf(to->out,
                       "    if (halfulp_check(&%s_%s_answer, result, count) == HALFULP_PASS)\n"
                       "        return HALFULP_PASS;\n",
                       to->prefix, name_of(other).text);
    hu_text_printf(to->out, "    return halfulp_check(&%s_%s_answer, result, count);\n}\n",
                   to->prefix, name_of(own).text);
}

void hu_render_header(const hu_golden_case *golden, const json_t *description,
                      const hu_tensor_list *constants, const hu_answers *answers, hu_text *header)
{
    const printer to = {header, golden->name};
    hu_text_printf(
        header,
        "/* A golden case, made by halfulp, for C99 and C++17. Tensors are row-major, and\n"
        " * 16-bit floats are their bits. To judge output K, call\n"
        " * %s_check_K(result, count). */\n",
        golden->name);
    for (const char *const *line = hu_header_checker; *line; line++)
        hu_text_printf(header, "%s\n", *line);
    hu_text_printf(header, "\n#ifndef HALFULP_%s\n#define HALFULP_%s\n\n", golden->name,
                   golden->name);
    print_string(&to, "operator", "", json_string_value(json_object_get(description, "operator")));
    hu_text_printf(header, "#define %s_opset %d\n", golden->name, golden->graph.opset);
    const char *key;
    const json_t *value;
    json_object_foreach(json_object_get(description, "attributes"), key, value)
        print_attribute(&to, key, value);
    print_list(&to, "input", &golden->inputs);
    print_list(&to, "constant", constants);
    for (size_t first = 0, next = 0; first < answers->count; first = next) {
        const int output = answers->items[first].output;
        for (; next < answers->count && answers->items[next].output == output; next++)
            print_answer(&to, &answers->items[next], golden->outputs.items[output].name);
        print_check(&to, &answers->items[first], &answers->items[next]);
    }
    hu_text_printf(header, "\n#endif\n");
}
