/* Element types, and access to one element of any type. */
#ifndef HU_ORACLE_DTYPE_H
#define HU_ORACLE_DTYPE_H

#include "oracle/base/context.h"
#include "oracle/format.h"

enum { HU_DTYPE_COUNT = HU_BOOL + 1 };

const char *hu_dtype_name(hu_dtype dtype);
size_t hu_dtype_size(hu_dtype dtype);
bool hu_dtype_is_signed_integer(hu_dtype dtype);

/* NULL for the integer types and bool. */
const hu_format *hu_dtype_format(hu_dtype dtype);

/* Takes the names that hu_dtype_name gives and their usual short forms (f32, fp16, bf16, half). */
bool hu_find_dtype(const char *name, hu_dtype *dtype);
hu_status hu_parse_dtype(hu_context *ctx, const char *name, hu_dtype *dtype);

/* For reading memory that need not be aligned. */
typedef uint16_t hu_loose_uint16 __attribute__((aligned(1)));
typedef uint32_t hu_loose_uint32 __attribute__((aligned(1)));
typedef uint64_t hu_loose_uint64 __attribute__((aligned(1)));
typedef float hu_loose_float __attribute__((aligned(1)));
typedef double hu_loose_double __attribute__((aligned(1)));

/* Element `index` of an array of `size`-byte elements, zero-extended. */
static inline uint64_t hu_load_bits(const void *data, size_t size, int64_t index)
{
    switch (size) {
    case 1:
        return ((const uint8_t *)data)[index];
    case 2:
        return ((const hu_loose_uint16 *)data)[index];
    case 4:
        return ((const hu_loose_uint32 *)data)[index];
    default:
        return ((const hu_loose_uint64 *)data)[index];
    }
}

static inline void hu_store_bits(void *data, size_t size, int64_t index, uint64_t bits)
{
    switch (size) {
    case 1:
        ((uint8_t *)data)[index] = (uint8_t)bits;
        break;
    case 2:
        ((uint16_t *)data)[index] = (uint16_t)bits;
        break;
    case 4:
        ((uint32_t *)data)[index] = (uint32_t)bits;
        break;
    default:
        ((uint64_t *)data)[index] = bits;
    }
}

/* The value of element `index` of an array of a float type. */
static inline double hu_load_real(const void *data, hu_dtype dtype, int64_t index)
{
    switch (dtype) {
    case HU_FLOAT32:
        return ((const hu_loose_float *)data)[index];
    case HU_FLOAT16:
        return hu_float16_value(((const hu_loose_uint16 *)data)[index]);
    case HU_BFLOAT16:
        return hu_bfloat16_value(((const hu_loose_uint16 *)data)[index]);
    default:
        return ((const hu_loose_double *)data)[index];
    }
}

/* Rounds `value` to a float type and stores it. */
void hu_store_real(void *data, hu_dtype dtype, int64_t index, double value);

/* The bits of a signed integer type, sign-extended. */
int64_t hu_signed_value(hu_dtype dtype, uint64_t bits);

/* Element `index` of an array of an integer type or bool. A uint64 saturates. */
int64_t hu_load_integer(const void *data, hu_dtype dtype, int64_t index);

#endif
