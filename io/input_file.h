/* A file or pipe that is read once, from the start. Errors do not name it. */
#ifndef HU_IO_INPUT_FILE_H
#define HU_IO_INPUT_FILE_H

#include "io/stream.h"
#include "oracle/tensor.h"

enum { HU_HEAD_SIZE = 64 };

typedef struct hu_input_file {
    hu_reader reader; /* starts with the head; its size is known for a regular file only */
    hu_context *ctx;
    int descriptor;
    unsigned char head[HU_HEAD_SIZE]; /* the first bytes, to tell the format by */
    size_t head_size;
    size_t head_used;
} hu_input_file;

/* The owner frees `data` with hu_free. */
typedef struct hu_bytes {
    unsigned char *data;
    size_t size;
} hu_bytes;

/* "-" is standard input, and a Git LFS pointer is an error. Needs no closing after a failure. */
hu_status hu_input_open(hu_context *ctx, const char *path, hu_input_file *file);
void hu_input_close(hu_input_file *file);

bool hu_input_starts_with(const hu_input_file *file, const char *signature);

/* The whole of a file from which nothing has been read yet. */
hu_status hu_input_read_all(hu_input_file *file, hu_bytes *bytes);

/* The same as a uint8 tensor, which maps a regular file and does not count as memory in use. */
hu_status hu_input_map(hu_input_file *file, hu_tensor **bytes);

/* Says that this part of such a tensor will not be read again soon. */
void hu_input_release(const hu_tensor *bytes, const char *start, const char *end);

#endif
