/* Bytes in order, from or to a file, a pipe or a member of an archive. An implementation has one of
 * these as its first member. Errors give the cause; whoever opened the stream adds its name. */
#ifndef HU_IO_STREAM_H
#define HU_IO_STREAM_H

#include "oracle/base/context.h"

enum { HU_UNKNOWN_SIZE = -1 };

/* Deflate expands at most this many times: a copy of 258 bytes costs it at least two bits. */
enum { HU_MAX_DEFLATE_RATIO = 1032 };

typedef struct hu_reader hu_reader;
struct hu_reader {
    /* Reads `size` bytes, or fewer only at the end. */
    hu_status (*read)(hu_reader *self, void *buffer, size_t size, size_t *got);
    int64_t size; /* of the whole stream, or HU_UNKNOWN_SIZE */
};

typedef struct hu_memory_reader {
    hu_reader reader;
    const unsigned char *data;
    size_t used;
} hu_memory_reader;

hu_memory_reader hu_reader_of_memory(const void *data, size_t size);

typedef struct hu_writer hu_writer;
struct hu_writer {
    hu_status (*write)(hu_writer *self, const void *data, size_t size);
};

#endif
