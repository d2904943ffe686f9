/* Values as people type them in flags. Errors quote the value; the caller adds the flag's name. */
#ifndef HU_ORACLE_BASE_PARSE_H
#define HU_ORACLE_BASE_PARSE_H

#include "oracle/base/context.h"

/* Reads an optionally signed decimal integer at *cursor and moves past it. Returns false, without
 * moving, if there is none or it does not fit. */
bool hu_scan_integer(const char **cursor, int64_t *value);
void hu_skip_spaces(const char **cursor);

hu_status hu_parse_integer(hu_context *ctx, const char *text, int64_t low, int64_t high,
                           int64_t *value);

/* "1,2", also with spaces or in brackets as Python prints it. May be empty. */
hu_status hu_parse_integer_list(hu_context *ctx, const char *text, int64_t low, int64_t high,
                                int capacity, int64_t *values, int *count);

hu_status hu_parse_bool(hu_context *ctx, const char *text, bool *value);

/* `choices` is written "a|b|c"; *index is the position of the one that matches. */
bool hu_find_choice(const char *text, const char *choices, int *index);
bool hu_is_among(const char *text, const char *choices);
hu_status hu_parse_choice(hu_context *ctx, const char *text, const char *choices, int *index);

/* Bytes, with an optional K, M, G or T (powers of 1024), as in "512M" or "1.5GiB". */
hu_status hu_parse_size(hu_context *ctx, const char *text, size_t *bytes);

/* Whether two names are equal but for case and for '-' against '_'. */
bool hu_same_name(const char *a, const char *b);

/* Keeps the candidate that `typed` is most likely a slip for. Start with {.typed = name}. */
typedef struct hu_suggestion {
    const char *typed;
    const char *best; /* NULL while nothing is close */
    size_t distance;
} hu_suggestion;

void hu_suggest(hu_suggestion *suggestion, const char *candidate);

#endif
