#include "tests/fuzz/mutate.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "io/path.h"
#include "oracle/base/random.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static hu_random stream;

uint64_t random_below(uint64_t bound)
{
    return hu_random_below(&stream, bound);
}

int64_t edge_integer(int64_t old)
{
    static const int powers[] = {4, 7, 8, 15, 16, 24, 31, 32, 48, 53, 62, 63};
    const uint64_t step = random_below(3) - 1;
    const uint64_t edge = (UINT64_C(1) << powers[random_below(HU_COUNT(powers))]) + step;
    switch (random_below(8)) {
    case 0:
        return (int64_t)edge;
    case 1:
        return (int64_t)(random_below(2) ? edge : -edge);
    case 2:
        return (int64_t)((uint64_t)old + step);
    case 3:
        return (int64_t)random_below(27);
    case 4:
        return -(int64_t)random_below(5);
    default:
        return (int64_t)random_below(5);
    }
}

void replace_bytes(buffer *bytes, size_t at, size_t length, const void *with, size_t size)
{
    if (bytes->size - length + size > sizeof bytes->data)
        return;
    memmove(bytes->data + at + size, bytes->data + at + length, bytes->size - at - length);
    memmove(bytes->data + at, with, size);
    bytes->size += size - length;
}

void mutate_bytes(buffer *bytes)
{
    const size_t room = bytes->size + 32 < LONGEST_INPUT ? bytes->size + 32 : LONGEST_INPUT;
    bytes->size = LLVMFuzzerMutate(bytes->data, bytes->size, room);
}

bool mutate_digits(buffer *text)
{
    size_t start = 0;
    uint64_t seen = 0;
    for (size_t i = 0; i < text->size; i++)
        if (isdigit(text->data[i]) && (i == 0 || !isdigit(text->data[i - 1])) &&
            random_below(++seen) == 0)
            start = i;
    if (seen == 0)
        return false;
    size_t end = start;
    int64_t old = 0;
    while (end < text->size && isdigit(text->data[end]))
        old = old % 100000000 * 10 + (text->data[end++] - '0');
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRId64, edge_integer(old));
    replace_bytes(text, start, end - start, digits, (size_t)length);
    return true;
}

/* Puts a line of an earlier text before one of this text's, or in its place. */
static bool mutate_lines(buffer *text)
{
    static buffer earlier;
    const buffer *texts[2] = {text, &earlier};
    size_t start[2] = {0};
    size_t length[2] = {0};
    for (int i = 0; i < 2; i++) {
        const uint8_t *data = texts[i]->data;
        const uint8_t *end = memchr(data, '\n', texts[i]->size);
        const uint8_t *from = data + random_below(texts[i]->size + 1);
        const uint8_t *newline = end ? memrchr(data, '\n', (size_t)(from - data)) : NULL;
        start[i] = newline ? (size_t)(newline + 1 - data) : 0;
        end = memchr(data + start[i], '\n', texts[i]->size - start[i]);
        length[i] = end ? (size_t)(end + 1 - data) - start[i] : 0;
    }
    replace_bytes(text, start[0], random_below(2) * length[0], earlier.data + start[1], length[1]);
    memcpy(earlier.data, text->data, text->size);
    earlier.size = text->size;
    return length[1] > 0;
}

/* The header's length is kept right. */
static bool mutate_npy_header(buffer *file)
{
    enum { LENGTH_AT = 8, HEADER_AT = 10 };
    static buffer header;
    if (file->size < HEADER_AT || memcmp(file->data, "\x93NUMPY\x01", 7) != 0)
        return false;
    const size_t length = file->data[LENGTH_AT] | (size_t)file->data[LENGTH_AT + 1] << 8;
    if (length > file->size - HEADER_AT)
        return false;
    header.size = 0;
    replace_bytes(&header, 0, 0, file->data + HEADER_AT, length);
    if (random_below(2) || !mutate_digits(&header))
        mutate_bytes(&header);
    replace_bytes(file, HEADER_AT, length, header.data, header.size);
    file->data[LENGTH_AT] = (uint8_t)header.size;
    file->data[LENGTH_AT + 1] = (uint8_t)(header.size >> 8);
    return true;
}

static bool mutate_part(const char *name, buffer *file)
{
    if (hu_has_ending(name, "onnx|pb"))
        return mutate_protobuf(file);
    return mutate_json(file) || (random_below(3) && mutate_npy_header(file)) ||
           (random_below(3) == 0 && mutate_digits(file)) ||
           (random_below(3) == 0 && hu_has_ending(name, "txt|csv") && mutate_lines(file));
}

void mutate_input(buffer *input, const char *first_name, unsigned seed)
{
    static buffer file;
    stream = hu_random_stream(seed, 0);
    if (random_below(8) == 0) {
        if (random_below(4) || !mutate_digits(input))
            mutate_bytes(input);
        return;
    }
    bundle all;
    split_bundle(input->data, input->size, first_name, &all);
    const bool takes_first = all.parts->size > 0 && random_below(3) == 0;
    const part *chosen = &all.parts[takes_first ? 0 : random_below(all.count)];
    file.size = 0;
    replace_bytes(&file, 0, 0, chosen->data, chosen->size);
    if (!mutate_part(chosen->name, &file))
        mutate_bytes(&file);
    replace_bytes(input, (size_t)(chosen->data - input->data), chosen->size, file.data, file.size);
}
