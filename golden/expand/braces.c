#include "golden/expand/braces.h"

#include <inttypes.h>

#include "oracle/base/parse.h"
#include "oracle/base/text.h"

enum { MOST_BRACES = 64, LONGEST_WITH_BRACES = 4096, MOST_BYTES = 1 << 24 };

typedef struct listing {
    hu_context *ctx;
    const json_t *variables;
    json_t *found;
    size_t bytes; /* of their text */
} listing;

/* A text, and the contents of its first pair of braces that holds no other. */
typedef struct braced {
    const char *text;
    const char *open;
    const char *close;
    int depth;
} braced;

static hu_status add(listing *work, json_t *alternative)
{
    work->bytes += json_string_length(alternative);
    HU_TRY(hu_json_check(work->ctx, json_array_append_new(work->found, alternative) == 0));
    if (json_array_size(work->found) > HU_MOST_COMBINATIONS)
        return hu_fail(work->ctx, HU_LIMIT, "has over %d alternatives", HU_MOST_COMBINATIONS);
    if (work->bytes > MOST_BYTES)
        return hu_fail(work->ctx, HU_LIMIT, "has over %d MiB of alternatives", MOST_BYTES >> 20);
    return HU_OK;
}

static hu_status expand(listing *work, const char *text, int depth);

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_BRACES deep
static hu_status expand_with(listing *work, const braced *at, const char *piece, size_t length)
{
    hu_text text = {.ctx = work->ctx};
    hu_text_printf(&text, "%.*s%.*s%s", (int)(at->open - at->text), at->text, (int)length, piece,
                   at->close + 1);
    const hu_status status =
        text.status == HU_OK ? expand(work, hu_text_string(&text), at->depth + 1) : text.status;
    hu_text_free(&text);
    return status;
}

static bool skip_dots(const char **cursor)
{
    const bool found = strncmp(*cursor, "..", 2) == 0;
    *cursor += found ? 2 : 0;
    return found;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_BRACES deep
static hu_status expand_range(listing *work, const braced *at)
{
    const char *cursor = at->open + 1;
    int64_t first;
    int64_t last;
    int64_t step = 1;
    if (!hu_scan_integer(&cursor, &first) || !skip_dots(&cursor) ||
        !hu_scan_integer(&cursor, &last) ||
        (skip_dots(&cursor) && !hu_scan_integer(&cursor, &step)) || cursor != at->close ||
        step < 1 || last < first)
        return hu_fail(work->ctx, HU_INVALID,
                       "'%.*s' is not a name from \"let\", {A,B,...} or {LOW..HIGH[..STEP]}",
                       (int)(at->close + 1 - at->open), at->open);
    for (int64_t number = first;; number += step) {
        char digits[24];
        const int length = snprintf(digits, sizeof digits, "%" PRId64, number);
        HU_TRY(expand_with(work, at, digits, (size_t)length));
        if ((uint64_t)last - (uint64_t)number < (uint64_t)step)
            return HU_OK;
    }
}

// NOLINTNEXTLINE(misc-no-recursion): at most MOST_BRACES deep
static hu_status expand(listing *work, const char *text, int depth)
{
    if (!strpbrk(text, "{}"))
        return add(work, json_string(text));
    braced at = {text, NULL, strchr(text, '}'), depth};
    at.open = at.close ? memrchr(text, '{', (size_t)(at.close - text)) : NULL;
    if (!at.open)
        return hu_fail(work->ctx, HU_INVALID, "the braces of '%.100s' do not match", text);
    if (depth >= MOST_BRACES || strlen(text) > LONGEST_WITH_BRACES)
        return hu_fail(work->ctx, HU_LIMIT, "may have %d braces in %d characters at most",
                       MOST_BRACES, LONGEST_WITH_BRACES);
    const size_t length = (size_t)(at.close - at.open - 1);
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)work->variables, name,
                        value) if (strlen(name) == length &&
                                   memcmp(name, at.open + 1, length) ==
                                       0) return expand_with(work, &at, json_string_value(value),
                                                             json_string_length(value));
    if (!memchr(at.open, ',', length + 1))
        return expand_range(work, &at);
    for (const char *piece = at.open + 1; piece <= at.close; piece += strcspn(piece, ",}") + 1)
        HU_TRY(expand_with(work, &at, piece, strcspn(piece, ",}")));
    return HU_OK;
}

static bool holds_only_numbers(const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!json_is_number(json_array_get(array, i)))
            return false;
    return json_is_array(array);
}

/* A number, or an array of them with commas between. */
static hu_status add_numbers(listing *work, const json_t *value)
{
    hu_text text = {.ctx = work->ctx};
    for (size_t i = 0; i < (json_is_array(value) ? json_array_size(value) : 1); i++) {
        const json_t *number = json_is_array(value) ? json_array_get(value, i) : value;
        if (json_is_integer(number))
            hu_text_printf(&text, "%s%lld", i ? "," : "", (long long)json_integer_value(number));
        else
            hu_text_printf(&text, "%s%.17g", i ? "," : "", json_real_value(number));
    }
    const hu_status status =
        text.status == HU_OK ? add(work, json_string(hu_text_string(&text))) : text.status;
    hu_text_free(&text);
    return status;
}

static hu_status add_value(listing *work, const json_t *value, bool is_list)
{
    if (json_is_null(value))
        return add(work, json_null());
    if (json_is_boolean(value))
        return add(work, json_string(json_is_true(value) ? "1" : "0"));
    if (json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value))
        return expand(work, json_string_value(value), 0);
    if (json_is_number(value) || (is_list && holds_only_numbers(value)))
        return add_numbers(work, value);
    return hu_fail(work->ctx, HU_INVALID, "must be a number, a string, %sor an array of those",
                   is_list ? "a list of numbers, " : "");
}

static hu_status add_all(listing *work, const json_t *value, bool is_list)
{
    if (!json_is_array(value) || (is_list && holds_only_numbers(value)))
        return add_value(work, value, is_list);
    if (json_array_size(value) == 0)
        return hu_fail(work->ctx, HU_INVALID, "is an empty array, which leaves no case");
    for (size_t i = 0; i < json_array_size(value); i++)
        HU_TRY(add_value(work, json_array_get(value, i), is_list));
    return HU_OK;
}

hu_status hu_alternatives(hu_context *ctx, const json_t *value, bool is_list,
                          const json_t *variables, json_t **alternatives)
{
    listing work = {ctx, variables, json_array()};
    const hu_status status = add_all(&work, value, is_list);
    if (status != HU_OK)
        json_decref(work.found);
    *alternatives = status == HU_OK ? work.found : NULL;
    return status;
}
