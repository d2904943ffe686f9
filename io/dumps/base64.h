/* Base64 (RFC 4648, with padding and without line breaks) as streams. */
#ifndef HU_IO_DUMPS_BASE64_H
#define HU_IO_DUMPS_BASE64_H

#include "io/stream.h"

typedef struct hu_base64_reader {
    hu_reader reader;
    hu_context *ctx;
    const unsigned char *text;
    size_t used;        /* decoded bytes */
    int8_t values[256]; /* of each character, or -1 */
} hu_base64_reader;

/* The text must outlive the reader. */
hu_status hu_base64_open(hu_context *ctx, const char *text, size_t length,
                         hu_base64_reader *reader);

typedef struct hu_base64_writer {
    hu_writer writer;
    hu_writer *next;
    unsigned char held[3 << 12];
    size_t count;
} hu_base64_writer;

void hu_base64_begin(hu_writer *next, hu_base64_writer *writer);
hu_status hu_base64_end(hu_base64_writer *writer);

#endif
