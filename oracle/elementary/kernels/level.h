/* What the elementary kernels of one CPU level share. */
#ifndef HU_ORACLE_ELEMENTARY_KERNELS_LEVEL_H
#define HU_ORACLE_ELEMENTARY_KERNELS_LEVEL_H

#include "oracle/base/integers.h"
#include "oracle/elementary/kernels.h"
#include "oracle/fast/kernels/simd.h"

hu_widen_kernel AT_LEVEL(hu_widen_array);
hu_narrow_kernel AT_LEVEL(hu_narrow_array);
hu_interval_kernel AT_LEVEL(hu_settle_array);

/* For shifts, and for arithmetic that wraps. */
typedef uint64_t patterns __attribute__((vector_size(8 * HU_LANES)));

/* The first `count` values, or as many as there are lanes; zeros follow. */
SPECIALISED doubles load_some(const double *from, int64_t count)
{
    if (count >= HU_LANES)
        return load(from);
    double some[HU_LANES] = {0};
    memcpy(some, from, (size_t)count * sizeof *from);
    return load(some);
}

SPECIALISED doubles with_sign_of(doubles size, doubles sign)
{
    return (doubles)((masks)magnitude(size) | ((masks)sign & INT64_MIN));
}

/* NaN where it is unknown. */
SPECIALISED doubles unless(masks is_unknown, doubles value)
{
    return (doubles)((masks)value | is_unknown);
}

/* Both keep a NaN in `value`. */
SPECIALISED doubles at_most(doubles value, double limit)
{
    return least(splat(limit), value);
}

SPECIALISED doubles at_least(doubles value, double limit)
{
    return greatest(splat(limit), value);
}

/* Ties go to the even one. */
SPECIALISED doubles nearest_integer(doubles x)
{
    const doubles size = magnitude(x);
    return choose((masks)(size < 0x1p52), with_sign_of((size + 0x1p52) - 0x1p52, x), x);
}

#endif
