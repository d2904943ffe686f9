/* Rounding vectors of doubles to a format of float32's range and precision, or less. */
#ifndef HU_ORACLE_FAST_KERNELS_SHORT_FORMAT_H
#define HU_ORACLE_FAST_KERNELS_SHORT_FORMAT_H

#include "oracle/fast/kernels/simd.h"

typedef struct short_format {
    double smallest_normal;
    double shift; /* 2^(53 - precision) */
    double largest;
} short_format;

static inline short_format describe(const hu_format *format)
{
    return (short_format){hu_smallest_normal(format), ldexp(1.0, 53 - format->precision),
                          hu_largest_value(format)};
}

/* Claim: this is `value` rounded to nearest even in the format.
 * Needs: |value| < 2^900, or not finite.
 * Proof: docs/proofs.md, "Rounding to a 16-bit type". Test: every_short_value_and_midpoint. */
SPECIALISED doubles round_to_short(const short_format *format, doubles value)
{
    const doubles size = magnitude(value);
    const doubles binade = (doubles)((masks)size & (masks)splat(INFINITY));
    const masks subnormal = (masks)(size < format->smallest_normal);
    const doubles lever = choose(subnormal, splat(format->smallest_normal), binade) * format->shift;
    const doubles rounded = (size + lever) - lever;
    const masks overflows = (masks)(rounded > format->largest) | (masks)(size == INFINITY);
    return (doubles)((masks)choose(overflows, splat(INFINITY), rounded) |
                     ((masks)value & INT64_MIN));
}

#endif
