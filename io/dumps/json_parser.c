/* JSON text to Jansson's values. Jansson's own parser does not check that its buffer has grown:
 * when memory runs out it drops characters from a string or a number, and reports success. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/dumps/json.h"
#include "io/dumps/json_extent.h"
#include "oracle/base/memory.h"

#define DIGITS "0123456789"

typedef struct parser {
    hu_context *ctx;
    const char *start;
    const char *at;
    const char *end;
    char *token; /* with a terminator, though a string may hold zeros too */
    size_t length;
    size_t capacity;
    json_t **open; /* the containers that `at` is inside, outermost first */
    size_t depth;
    size_t room;
} parser;

static hu_status refuse(const parser *in, const char *problem)
{
    size_t line = 1;
    for (const char *c = in->start; c < in->at; c++)
        line += *c == '\n';
    if (in->at == in->end)
        return hu_fail(in->ctx, HU_INVALID, "is truncated: the JSON stops short on line %zu", line);
    int shown = 0;
    while (shown < 20 && in->at + shown < in->end && in->at[shown] >= ' ' && in->at[shown] <= '~')
        shown++;
    return hu_fail(in->ctx, HU_INVALID, "is not valid JSON: line %zu: %s%s%.*s%s", line, problem,
                   shown ? " near '" : "", shown, in->at, shown ? "'" : "");
}

static hu_status refuse_at(parser *in, const char *place, const char *problem)
{
    in->at = place;
    return refuse(in, problem);
}

/* The next character that is not space, or zero. */
static char peek(parser *in)
{
    while (in->at < in->end && *in->at && strchr(" \t\r\n", *in->at))
        in->at++;
    return (char)(in->at < in->end ? *in->at : '\0');
}

static bool take(parser *in, char expected)
{
    const bool found = peek(in) == expected;
    in->at += found;
    return found;
}

static hu_status extend_token(parser *in, const char *bytes, size_t count)
{
    HU_TRY(hu_reserve(in->ctx, in->length + count + 1, 1, &in->token, &in->capacity));
    memcpy(in->token + in->length, bytes, count);
    in->length += count;
    in->token[in->length] = '\0';
    return HU_OK;
}

/* \uXXXX */
static bool take_code_unit(parser *in, uint32_t *unit)
{
    static const char form[] = "\\uXXXX";
    char digits[sizeof form] = "";
    for (size_t i = 0; form[i]; i++, in->at++) {
        if (in->at == in->end ||
            (form[i] == 'X' ? !isxdigit((unsigned char)*in->at) : *in->at != form[i]))
            return false;
        digits[i] = *in->at;
    }
    *unit = (uint32_t)strtoul(digits + 2, NULL, 16);
    return true;
}

/* A low surrogate that is alone comes out as invalid UTF-8, and is refused as that. */
static hu_status read_escape(parser *in)
{
    static const char letters[] = "\"\\/bfnrt";
    const char *letter = in->end - in->at > 1 && in->at[1] ? strchr(letters, in->at[1]) : NULL;
    if (letter) {
        in->at += 2;
        return extend_token(in, &"\"\\/\b\f\n\r\t"[letter - letters], 1);
    }
    uint32_t code;
    uint32_t low;
    if (!take_code_unit(in, &code))
        return refuse(in, "invalid escape");
    if (code >> 10 == 0xd800 >> 10) {
        if (!take_code_unit(in, &low) || low >> 10 != 0xdc00 >> 10)
            return refuse(in, "half of a surrogate pair");
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
    }
    static const uint32_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    const size_t last = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    char bytes[4];
    for (size_t i = last; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(leads[last] | code);
    return extend_token(in, bytes, last + 1);
}

static hu_status read_string(parser *in, json_t **value)
{
    const char *first = in->at++;
    in->length = 0;
    for (;;) {
        const char *run = in->at;
        while (in->at < in->end && (unsigned char)*in->at >= ' ' && *in->at != '"' &&
               *in->at != '\\')
            in->at++;
        HU_TRY(extend_token(in, run, (size_t)(in->at - run)));
        if (in->at == in->end || *in->at != '\\')
            break;
        HU_TRY(read_escape(in));
    }
    if (in->at == in->end || *in->at != '"')
        return refuse(in, "a line break or another control character in a string");
    in->at++;
    errno = 0;
    *value = json_stringn(in->token, in->length);
    return *value            ? HU_OK
           : errno == ENOMEM ? hu_out_of_memory(in->ctx)
                             : refuse_at(in, first, "a string that is not UTF-8");
}

static bool is_number(const char *word)
{
    word += *word == '-';
    size_t digits = *word == '0' ? 1 : strspn(word, DIGITS);
    word += digits;
    if (digits > 0 && *word == '.') {
        digits = strspn(++word, DIGITS);
        word += digits;
    }
    if (digits > 0 && (*word == 'e' || *word == 'E')) {
        word += word[1] == '+' || word[1] == '-' ? 2 : 1;
        digits = strspn(word, DIGITS);
        word += digits;
    }
    return digits > 0 && !*word;
}

/* A number, true, false or null. */
static hu_status read_word(parser *in, json_t **value)
{
    const char *first = in->at;
    while (in->at < in->end && *in->at &&
           (isalnum((unsigned char)*in->at) || strchr("+-.", *in->at)))
        in->at++;
    in->length = 0;
    HU_TRY(extend_token(in, first, (size_t)(in->at - first)));
    *value = strcmp(in->token, "true") == 0    ? json_true()
             : strcmp(in->token, "false") == 0 ? json_false()
             : strcmp(in->token, "null") == 0  ? json_null()
                                               : NULL;
    if (*value)
        return HU_OK;
    if (!is_number(in->token))
        return refuse_at(in, in->at == in->end ? in->end : first, "a value expected");
    const bool is_real = strpbrk(in->token, ".eE");
    errno = 0;
    const json_int_t integer = is_real ? 0 : strtoll(in->token, NULL, 10);
    const double real = is_real ? strtod(in->token, NULL) : 0;
    if (is_real ? isinf(real) : errno == ERANGE)
        return refuse_at(in, first, "a number that is too large");
    *value = is_real ? json_real(real) : json_integer(integer);
    return *value ? HU_OK : hu_out_of_memory(in->ctx);
}

/* A container comes back empty. */
static hu_status read_value(parser *in, json_t **value)
{
    const char first = peek(in);
    if (first != '[' && first != '{')
        return first == '"' ? read_string(in, value) : read_word(in, value);
    in->at++;
    *value = first == '[' ? json_array() : json_object();
    return *value ? HU_OK : hu_out_of_memory(in->ctx);
}

/* Give up *key even on failure. */
static hu_status read_key(parser *in, const json_t *object, json_t **key)
{
    if (peek(in) != '"')
        return refuse(in, "a key in double quotes expected");
    const char *first = in->at;
    HU_TRY(read_string(in, key));
    if (strlen(in->token) != in->length)
        return refuse_at(in, first, "a zero in a key");
    if (json_object_get(object, in->token))
        return refuse_at(in, first, "duplicate object key");
    return take(in, ':') ? HU_OK : refuse(in, "':' expected");
}

/* *value belongs to the container. */
static hu_status read_member(parser *in, json_t *container, json_t **value)
{
    json_t *key = NULL;
    hu_status status = json_is_object(container) ? read_key(in, container, &key) : HU_OK;
    if (status == HU_OK)
        status = read_value(in, value);
    if (status == HU_OK &&
        (key ? json_object_set_new_nocheck(container, json_string_value(key), *value)
             : json_array_append_new(container, *value)) != 0)
        status = hu_out_of_memory(in->ctx);
    json_decref(key);
    return status;
}

static hu_status parse(parser *in, json_t **root)
{
    if (peek(in) != '[' && peek(in) != '{')
        return refuse(in, "'[' or '{' expected");
    HU_TRY(read_value(in, root));
    for (json_t *value = *root;;) {
        bool is_first = json_is_array(value) || json_is_object(value);
        if (is_first) {
            HU_TRY(
                hu_reserve(in->ctx, in->depth + 1, sizeof(json_t *), (void *)&in->open, &in->room));
            in->open[in->depth++] = value;
        }
        for (; in->depth > 0 && take(in, json_is_array(in->open[in->depth - 1]) ? ']' : '}');
             in->depth--)
            is_first = false;
        if (in->depth == 0)
            return peek(in) || in->at < in->end ? refuse(in, "more after its end") : HU_OK;
        json_t *container = in->open[in->depth - 1];
        if (!is_first && !take(in, ','))
            return refuse(in,
                          json_is_array(container) ? "',' or ']' expected" : "',' or '}' expected");
        if (hu_cancel_requested(in->ctx))
            return hu_check_cancelled(in->ctx);
        HU_TRY(read_member(in, container, &value));
    }
}

hu_status hu_json_load(hu_context *ctx, const char *text, size_t length, json_t **root)
{
    *root = NULL;
    HU_TRY(hu_check_json_extent(ctx, text, length));
    const size_t mark = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    parser in = {ctx, text, text + mark, text + length};
    const hu_status status = parse(&in, root);
    hu_free(ctx, in.token);
    hu_free(ctx, (void *)in.open);
    if (status != HU_OK) {
        json_decref(*root);
        *root = NULL;
    }
    return status;
}
