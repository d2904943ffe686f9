/* A growing string. A failure sticks, so that callers append freely and check `status` once. */
#ifndef HU_ORACLE_BASE_TEXT_H
#define HU_ORACLE_BASE_TEXT_H

#include "oracle/base/context.h"

/* Start with `hu_text text = {.ctx = ctx};`. */
typedef struct hu_text {
    hu_context *ctx;
    char *data;
    size_t length;
    size_t capacity;
    hu_status status;
} hu_text;

void hu_text_printf(hu_text *text, const char *format, ...) HU_PRINTF(2, 3);

/* Appends a user's string as valid UTF-8 on one line: each control character and each byte that is
 * not part of a character becomes U+FFFD. */
void hu_text_append_clean(hu_text *text, const char *string);

/* The same in single quotes, or with spaces after it to fill `width` columns. */
void hu_text_quote(hu_text *text, const char *string);
void hu_text_pad(hu_text *text, const char *string, int width);

/* Never NULL. */
const char *hu_text_string(const hu_text *text);
void hu_text_free(hu_text *text);

#endif
