/* Tensors as doubles, a chunk at a time, and copies in another type or with less precision. */
#ifndef HU_ORACLE_CONVERT_H
#define HU_ORACLE_CONVERT_H

#include <math.h>

#include "oracle/tensor.h"

enum { HU_CHUNK = 1024 };

/* An element of a row-major tensor. */
static inline double hu_real_at(const hu_tensor *tensor, int64_t index)
{
    return hu_load_real(tensor->data, tensor->dtype, index);
}

static inline uint64_t hu_bits_at(const hu_tensor *tensor, int64_t index)
{
    return hu_load_bits(tensor->data, hu_dtype_size(tensor->dtype), index);
}

/* Equal, or both NaN. */
static inline bool hu_same_real(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

/* The elements at row-major positions [first, first + count), at most HU_CHUNK of them. A 64-bit
 * integer may be rounded. */
void hu_tensor_read_reals(const hu_tensor *tensor, int64_t first, int64_t count, double *values);

/* Whether a row-major tensor of a float type has no Inf or NaN. */
bool hu_tensor_is_finite(const hu_tensor *tensor);

/* Changes the values of a chunk, which starts at `first`. Called from worker threads. */
typedef void (*hu_chunk_fn)(const void *shared, int64_t first, int64_t count, double *values);

/* A row-major tensor of a float type: the values of `tensor`, after `change` if that is not NULL.
 */
hu_status hu_tensor_map(hu_context *ctx, const hu_tensor *tensor, hu_dtype dtype,
                        hu_chunk_fn change, const void *shared, hu_tensor **mapped);

/* A tensor of zeros that takes no memory, to stand for one of which only the shape matters. */
hu_status hu_tensor_zeros(hu_context *ctx, hu_dtype dtype, const hu_shape *shape,
                          hu_tensor **zeros);

/* A copy in an integer type or bool, or NULL if that does not hold every value. */
hu_status hu_tensor_as_integers(hu_context *ctx, const hu_tensor *tensor, hu_dtype dtype,
                                hu_tensor **copy);

#endif
