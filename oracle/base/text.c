#include "oracle/base/text.h"

#include <stdarg.h>
#include <stdio.h>

#include "oracle/base/memory.h"

void hu_text_printf(hu_text *text, const char *format, ...)
{
    if (text->status != HU_OK)
        return;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0) {
        text->status = hu_fail(text->ctx, HU_LIMIT, "a piece of text is too long to format");
        return;
    }
    const size_t needed = text->length + (size_t)length + 1;
    text->status = hu_reserve(text->ctx, needed, 1, &text->data, &text->capacity);
    if (text->status != HU_OK)
        return;
    va_start(arguments, format);
    vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)length;
}

/* The length of the printable UTF-8 character at `bytes`, or 0 if there is none. */
static int character_length(const unsigned char *bytes)
{
    if (bytes[0] < 0x80)
        return bytes[0] >= ' ' && bytes[0] != 0x7f;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    const int length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    /* Lower codes are overlong forms, or the control characters from 0x80 to 0x9f. */
    static const uint32_t lowest[] = {0, 0, 0xa0, 0x800, 0x10000};
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= lowest[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

void hu_text_append_clean(hu_text *text, const char *string)
{
    while (*string) {
        int run = 0;
        for (int length; (length = character_length((const unsigned char *)string + run)) > 0;)
            run += length;
        hu_text_printf(text, "%.*s", run, string);
        string += run;
        if (*string) {
            hu_text_printf(text, "\xef\xbf\xbd");
            string++;
        }
    }
}

void hu_text_quote(hu_text *text, const char *string)
{
    hu_text_printf(text, "'");
    hu_text_append_clean(text, string);
    hu_text_printf(text, "'");
}

void hu_text_pad(hu_text *text, const char *string, int width)
{
    const size_t start = text->length;
    hu_text_append_clean(text, string);
    for (size_t i = start; i < text->length && width > 0; i++)
        width -= ((unsigned char)text->data[i] & 0xc0) != 0x80;
    hu_text_printf(text, "%*s", width, "");
}

const char *hu_text_string(const hu_text *text)
{
    return text->data ? text->data : "";
}

void hu_text_free(hu_text *text)
{
    hu_free(text->ctx, text->data);
    *text = (hu_text){.ctx = text->ctx};
}
