/* From a file's bytes to lines of UTF-8. */
#include <iconv.h>

#include "io/numbers/cells.h"
#include "oracle/base/memory.h"

/* NULL for single bytes. Without a byte-order mark, UTF-16 shows by its zeros. */
static const char *wide_encoding(const unsigned char *head, size_t size)
{
    if (size >= 4 && memcmp(head, "\xff\xfe\0\0", 4) == 0)
        return "UTF-32";
    if (size >= 2 && (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0))
        return "UTF-16";
    size_t zeros[2] = {0};
    size = size < HU_HEAD_SIZE ? size : HU_HEAD_SIZE;
    for (size_t i = 0; i < size; i++)
        zeros[i % 2] += head[i] == 0;
    return zeros[0] == 0 && 4 * zeros[1] > size   ? "UTF-16LE"
           : zeros[1] == 0 && 4 * zeros[0] > size ? "UTF-16BE"
                                                  : NULL;
}

bool hu_is_text(const unsigned char *head, size_t size)
{
    if (wide_encoding(head, size))
        return true;
    for (size_t i = 0; i < size; i++)
        if (head[i] < '\t' || (head[i] > '\r' && head[i] < 0x1a))
            return false;
    return true;
}

/* `text` has room for three bytes from each. */
static bool convert(const hu_bytes *file, const char *encoding, hu_text *text)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    char *from = (char *)file->data;
    char *to = text->data;
    size_t left = file->size;
    size_t room = text->capacity;
    const bool is_valid = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    text->length = (size_t)(to - text->data);
    return is_valid;
}

hu_status hu_decode_text(const hu_bytes *file, hu_text *text)
{
    HU_TRY(hu_reserve(text->ctx, 3 * file->size + 2, 1, &text->data, &text->capacity));
    const char *wide = wide_encoding(file->data, file->size);
    if (wide && !convert(file, wide, text))
        return hu_fail(text->ctx, HU_INVALID, "starts as %s text, but is damaged or cut off", wide);
    if ((!wide && !convert(file, "UTF-8", text) && !convert(file, "CP1252", text)) ||
        memchr(text->data, 0, text->length))
        return hu_fail(text->ctx, HU_INVALID, "is not text in UTF-8, UTF-16 or Windows-1252");
    const char *const end = text->data + text->length;
    char *to = text->data;
    for (const char *from = to; from < end; from++) {
        if (end - from >= 3 && memcmp(from, "\ufeff", 3) == 0)
            from += 2;
        else if (*from == '\r' && (from + 1 == end || (from[1] != '\n' && from[1] != '\r')))
            *to++ = '\n';
        else if (*from != '\r' && *from != 0x1a) /* DOS's end of file */
            *to++ = *from;
    }
    *to++ = '\n';
    *to = '\0';
    text->length = (size_t)(to - text->data);
    return HU_OK;
}
