/* Writes a PNG with a palette. */
#ifndef HU_IO_PNG_WRITER_H
#define HU_IO_PNG_WRITER_H

#include "io/stream.h"

typedef struct hu_colour {
    uint8_t red;
    uint8_t green;
    uint8_t blue;
} hu_colour;

typedef struct hu_picture {
    int width;
    int height;
    const uint8_t *pixels; /* row by row, each a place in the palette */
    const hu_colour *palette;
    int colours; /* at most 256 */
} hu_picture;

/* A hu_contents_fn, whose subject is a hu_picture. */
hu_status hu_write_png(hu_context *ctx, const void *picture, hu_writer *writer);

#endif
