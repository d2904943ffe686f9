#include "io/dumps/json_extent.h"

#include <ctype.h>

#include "oracle/base/room.h"

enum { DEEPEST = 100, MOST_VALUES = 1 << 24 };

/* The most that Jansson takes for each, with malloc's overhead and a container's room to grow. A
 * string is also in the parser's buffer, which doubles, and a key is copied once more. */
enum { COST_OF_A_VALUE = 64, COST_OF_A_STRING = 144, COST_OF_A_CONTAINER = 256, SPARE_COPIES = 4 };

typedef struct extent {
    size_t values;
    size_t bytes;
    size_t longest; /* of the strings and other words */
} extent;

/* Past the string or word that starts at `at`. */
static size_t end_of_token(const char *text, size_t length, size_t at)
{
    if (text[at++] != '"') {
        while (at < length && (isalnum((unsigned char)text[at]) || text[at] == '.'))
            at++;
        return at;
    }
    while (at < length && text[at] != '"')
        at += text[at] == '\\' ? 2 : 1;
    return at < length ? at + 1 : length;
}

hu_status hu_check_json_extent(hu_context *ctx, const char *text, size_t length)
{
    extent found = {1, COST_OF_A_VALUE};
    int depth = 0;
    for (size_t at = 0, end; at < length && depth >= 0; at = end) {
        const char letter = text[at];
        const bool opens = letter == '[' || letter == '{';
        const bool is_token = letter == '"' || isalnum((unsigned char)letter);
        end = is_token ? end_of_token(text, length, at) : at + 1;
        found.longest = end - at > found.longest ? end - at : found.longest;
        found.values += opens || letter == ',';
        found.bytes += letter == '"'   ? COST_OF_A_STRING + end - at
                       : letter == ',' ? COST_OF_A_VALUE
                       : opens         ? COST_OF_A_VALUE + COST_OF_A_CONTAINER
                                       : 0;
        depth += opens - (letter == ']' || letter == '}');
        if (depth > DEEPEST)
            return hu_fail(ctx, HU_LIMIT, "is nested more than %d deep", DEEPEST);
        if (found.values > MOST_VALUES)
            return hu_fail(ctx, HU_LIMIT, "is over the limit of %d JSON values", MOST_VALUES);
    }
    return hu_check_room(ctx, found.bytes + SPARE_COPIES * found.longest, 1);
}
