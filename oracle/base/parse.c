#include "oracle/base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "oracle/base/integers.h"

bool hu_scan_integer(const char **cursor, int64_t *value)
{
    const char *digits = *cursor + (**cursor == '-' || **cursor == '+');
    if (!isdigit((unsigned char)*digits))
        return false;
    char *end;
    errno = 0;
    const long long parsed = strtoll(*cursor, &end, 10);
    if (errno != 0)
        return false;
    *value = parsed;
    *cursor = end;
    return true;
}

void hu_skip_spaces(const char **cursor)
{
    while (isspace((unsigned char)**cursor))
        ++*cursor;
}

static hu_status check_range(hu_context *ctx, int64_t value, int64_t low, int64_t high)
{
    if (value < low)
        return hu_fail(ctx, HU_INVALID, "%" PRId64 " is too small: the least is %" PRId64, value,
                       low);
    if (value > high)
        return hu_fail(ctx, HU_INVALID, "%" PRId64 " is too large: the most is %" PRId64, value,
                       high);
    return HU_OK;
}

/* For where hu_scan_integer found nothing: fails if that is because the number does not fit. */
static hu_status check_overflow(hu_context *ctx, const char *text, int64_t low, int64_t high)
{
    const bool is_negative = *text == '-';
    const size_t sign = is_negative || *text == '+';
    const size_t digits = strspn(text + sign, "0123456789");
    if (digits == 0)
        return HU_OK;
    return hu_fail(ctx, HU_INVALID, "%.*s is too %s is %" PRId64, (int)(sign + digits), text,
                   is_negative ? "small: the least" : "large: the most", is_negative ? low : high);
}

hu_status hu_parse_integer(hu_context *ctx, const char *text, int64_t low, int64_t high,
                           int64_t *value)
{
    const char *cursor = text;
    hu_skip_spaces(&cursor);
    const bool found = hu_scan_integer(&cursor, value);
    if (!found)
        HU_TRY(check_overflow(ctx, cursor, low, high));
    hu_skip_spaces(&cursor);
    if (!found || *cursor)
        return hu_fail(ctx, HU_INVALID, "'%s' is not a whole number", text);
    return check_range(ctx, *value, low, high);
}

hu_status hu_parse_integer_list(hu_context *ctx, const char *text, int64_t low, int64_t high,
                                int capacity, int64_t *values, int *count)
{
    const char *cursor = text;
    hu_skip_spaces(&cursor);
    const char *closing = *cursor == '[' ? "]" : *cursor == '(' ? ")" : "";
    cursor += strlen(closing);
    hu_skip_spaces(&cursor);
    *count = 0;
    for (int64_t value;;) {
        if (!hu_scan_integer(&cursor, &value)) {
            HU_TRY(check_overflow(ctx, cursor, low, high));
            break;
        }
        HU_TRY(check_range(ctx, value, low, high));
        if (*count == capacity)
            return hu_fail(ctx, HU_INVALID, "'%s' has more than %d numbers", text, capacity);
        values[(*count)++] = value;
        hu_skip_spaces(&cursor);
        if (*cursor != ',')
            break;
        cursor++;
        hu_skip_spaces(&cursor);
    }
    if (strcmp(cursor, closing) != 0)
        return hu_fail(ctx, HU_INVALID, "'%s' is not a list of whole numbers such as 1,2", text);
    return HU_OK;
}

hu_status hu_parse_bool(hu_context *ctx, const char *text, bool *value)
{
    int index;
    if (!hu_find_choice(text, "false|true|0|1", &index))
        return hu_fail(ctx, HU_INVALID, "'%s' is neither true nor false", text);
    *value = index % 2 == 1;
    return HU_OK;
}

static int fold(char letter)
{
    return letter == '_' ? '-' : tolower((unsigned char)letter);
}

/* Whether `name` is the first `length` characters of `text`, which has at least that many. */
static bool is_name(const char *name, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (fold(name[i]) != fold(text[i]))
            return false;
    return name[length] == '\0';
}

bool hu_same_name(const char *a, const char *b)
{
    return is_name(a, b, strlen(b));
}

bool hu_find_choice(const char *text, const char *choices, int *index)
{
    for (int position = 0; *choices; position++) {
        const size_t length = strcspn(choices, "|");
        if (is_name(text, choices, length)) {
            *index = position;
            return true;
        }
        choices += length + (choices[length] == '|');
    }
    return false;
}

bool hu_is_among(const char *text, const char *choices)
{
    int index;
    return hu_find_choice(text, choices, &index);
}

hu_status hu_parse_choice(hu_context *ctx, const char *text, const char *choices, int *index)
{
    if (!hu_find_choice(text, choices, index))
        return hu_fail(ctx, HU_INVALID, "'%s' is not one of %s", text, choices);
    return HU_OK;
}

hu_status hu_parse_size(hu_context *ctx, const char *text, size_t *bytes)
{
    char *unit;
    double amount = strtod(text, &unit);
    unit += *unit == ' ';
    int index = 0;
    const bool known =
        !*unit || hu_find_choice(unit, "B|K|M|G|T|B|KB|MB|GB|TB|B|KiB|MiB|GiB|TiB", &index);
    amount = ldexp(amount, 10 * (index % 5));
    if (!isdigit((unsigned char)text[0]) || !known || amount < 1 || amount >= 0x1p62)
        return hu_fail(ctx, HU_INVALID, "'%s' is not a size such as 512M or 4G", text);
    *bytes = (size_t)amount;
    return HU_OK;
}

enum { LONGEST_NAME = 63 };

/* Levenshtein's distance, in which two neighbours that are swapped count once. */
static size_t edit_distance(const char *typed, const char *candidate)
{
    const size_t length = strlen(typed);
    int64_t rows[3][LONGEST_NAME + 1] = {{0}};
    for (size_t j = 0; j <= length; j++)
        rows[0][j] = (int64_t)j;
    size_t i = 0;
    for (; candidate[i]; i++) {
        const int64_t *older = rows[(i + 2) % 3];
        const int64_t *old = rows[i % 3];
        int64_t *row = rows[(i + 1) % 3];
        row[0] = old[0] + 1;
        for (size_t j = 0; j < length; j++) {
            const int64_t replace = old[j] + (fold(typed[j]) != fold(candidate[i]));
            row[j + 1] = hu_min(replace, hu_min(old[j + 1], row[j]) + 1);
            if (i > 0 && j > 0 && fold(typed[j]) == fold(candidate[i - 1]) &&
                fold(typed[j - 1]) == fold(candidate[i]))
                row[j + 1] = hu_min(row[j + 1], older[j - 1] + 1);
        }
    }
    return (size_t)rows[i % 3][length];
}

void hu_suggest(hu_suggestion *suggestion, const char *candidate)
{
    const size_t length = strlen(suggestion->typed);
    if (length > LONGEST_NAME)
        return;
    const size_t distance = edit_distance(suggestion->typed, candidate);
    const bool part = length >= 3 && strcasestr(candidate, suggestion->typed);
    const bool close = part || distance <= (length + 3) / 4 + (length >= 4);
    if (close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
