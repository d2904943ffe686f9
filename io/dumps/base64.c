#include "io/dumps/base64.h"

#include <string.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

enum { PIECE_GROUPS = 1 << 20 };

static hu_status not_base64(hu_context *ctx)
{
    return hu_fail(ctx, HU_INVALID, "is damaged: its data is not base64");
}

/* Four characters to three bytes, `groups` times. False if one is not of the alphabet. */
static bool decode(const int8_t *values, const unsigned char *text, size_t groups,
                   unsigned char *bytes)
{
    int all = 0;
    for (size_t i = 0; i < groups; i++, text += 4, bytes += 3) {
        const int word = values[text[0]] * (1 << 18) | values[text[1]] * (1 << 12) |
                         values[text[2]] * (1 << 6) | values[text[3]];
        all |= word;
        bytes[0] = (unsigned char)((unsigned)word >> 16);
        bytes[1] = (unsigned char)((unsigned)word >> 8);
        bytes[2] = (unsigned char)word;
    }
    return all >= 0;
}

/* The next byte alone, from a group that may end in padding. */
static bool decode_one(const hu_base64_reader *from, unsigned char *byte)
{
    const size_t group = from->used / 3;
    const size_t left = (size_t)from->reader.size - 3 * group;
    unsigned char text[4] = {'A', 'A', 'A', 'A'};
    unsigned char bytes[3];
    memcpy(text, from->text + 4 * group, left < 3 ? left + 1 : 4);
    const bool valid = decode(from->values, text, 1, bytes);
    *byte = bytes[from->used % 3];
    return valid;
}

static hu_status read_decoded(hu_reader *self, void *buffer, size_t size, size_t *got)
{
    hu_base64_reader *from = (hu_base64_reader *)self;
    const size_t left = (size_t)self->size - from->used;
    const size_t wanted = size < left ? size : left;
    for (*got = 0; *got < wanted;) {
        HU_TRY(hu_check_cancelled(from->ctx));
        unsigned char *to = (unsigned char *)buffer + *got;
        size_t groups = from->used % 3 == 0 ? (wanted - *got) / 3 : 0;
        groups = groups < PIECE_GROUPS ? groups : PIECE_GROUPS;
        if (groups > 0 ? !decode(from->values, from->text + from->used / 3 * 4, groups, to)
                       : !decode_one(from, to))
            return not_base64(from->ctx);
        const size_t count = groups > 0 ? 3 * groups : 1;
        from->used += count;
        *got += count;
    }
    return HU_OK;
}

hu_status hu_base64_open(hu_context *ctx, const char *text, size_t length, hu_base64_reader *reader)
{
    if (length % 4 != 0)
        return not_base64(ctx);
    size_t padding = 0;
    while (padding < 2 && padding < length && text[length - 1 - padding] == '=')
        padding++;
    *reader = (hu_base64_reader){
        {read_decoded, (int64_t)(length / 4 * 3 - padding)}, ctx, (const unsigned char *)text};
    memset(reader->values, -1, sizeof reader->values);
    for (int8_t value = 0; value < 64; value++)
        reader->values[(unsigned char)alphabet[value]] = value;
    return HU_OK;
}

/* What is held is whole groups, except at the very end. */
static hu_status flush(hu_base64_writer *to)
{
    char text[sizeof to->held / 3 * 4];
    const size_t padding = (3 - to->count % 3) % 3;
    memset(to->held + to->count, 0, padding);
    size_t length = 0;
    for (size_t i = 0; i < to->count; i += 3) {
        const int word = to->held[i] << 16 | to->held[i + 1] << 8 | to->held[i + 2];
        for (int shift = 18; shift >= 0; shift -= 6)
            text[length++] = alphabet[word >> shift & 63];
    }
    memset(text + length - padding, '=', padding);
    to->count = 0;
    return to->next->write(to->next, text, length);
}

static hu_status write_encoded(hu_writer *self, const void *data, size_t size)
{
    hu_base64_writer *to = (hu_base64_writer *)self;
    for (size_t done = 0; done < size;) {
        const size_t room = sizeof to->held - to->count;
        const size_t count = size - done < room ? size - done : room;
        memcpy(to->held + to->count, (const char *)data + done, count);
        to->count += count;
        done += count;
        if (count == room)
            HU_TRY(flush(to));
    }
    return HU_OK;
}

void hu_base64_begin(hu_writer *next, hu_base64_writer *writer)
{
    writer->writer.write = write_encoded;
    writer->next = next;
    writer->count = 0;
}

hu_status hu_base64_end(hu_base64_writer *writer)
{
    return flush(writer);
}
