/* A tensor's elements as packed bytes: the whole of a raw file, and the body of a .npy file. */
#ifndef HU_IO_ELEMENTS_H
#define HU_IO_ELEMENTS_H

#include "io/stream.h"
#include "oracle/tensor.h"

#define HU_HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

typedef struct hu_packing {
    hu_dtype dtype;
    hu_shape shape;
    bool big_endian;
    bool column_major;
} hu_packing;

/* Sizes in bytes, for the caller to word a mismatch in the terms of its format. */
typedef struct hu_extent {
    int64_t needed;
    int64_t found;
    bool or_more; /* `found` is only as far as a stream of unknown size was read */
} hu_extent;

/* Reads the rest of a stream, of which `consumed` bytes are gone, straight into a new tensor.
 * If the rest has the wrong size, the status is HU_OK and *tensor is NULL. */
hu_status hu_read_elements(hu_context *ctx, hu_reader *reader, int64_t consumed,
                           const hu_packing *packing, hu_extent *extent, hu_tensor **tensor);

/* The elements at `offset` in `bytes`, a uint8 tensor that is known to hold them all: a view of it,
 * unless they have to be changed. */
hu_status hu_view_elements(hu_context *ctx, hu_tensor *bytes, size_t offset,
                           const hu_packing *packing, hu_tensor **tensor);

/* Little-endian and row-major, whatever the strides, a piece at a time. */
hu_status hu_write_elements(hu_context *ctx, const hu_tensor *tensor, hu_writer *writer);

#endif
