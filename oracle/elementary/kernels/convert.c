/* Elements to doubles, and doubles and intervals of them to elements. */
#include "oracle/elementary/kernels/level.h"

enum { STRETCH = 256 };

SPECIALISED void widen_as(const void *data, hu_dtype dtype, int64_t stride, int64_t count,
                          double *restrict values)
{
    if (stride == 1) {
        for (int64_t i = 0; i < count; i++)
            values[i] = hu_load_real(data, dtype, i);
    } else if (stride == 0 && count > 0) {
        const double value = hu_load_real(data, dtype, 0);
        for (int64_t i = 0; i < count; i++)
            values[i] = value;
    } else {
        for (int64_t i = 0; i < count; i++)
            values[i] = hu_load_real(data, dtype, i * stride);
    }
}

void AT_LEVEL(hu_widen_array)(const void *data, hu_dtype dtype, int64_t stride, int64_t count,
                              double *values)
{
    if (dtype == HU_FLOAT32)
        widen_as(data, HU_FLOAT32, stride, count, values);
    else if (dtype == HU_FLOAT16)
        widen_as(data, HU_FLOAT16, stride, count, values);
    else if (dtype == HU_BFLOAT16)
        widen_as(data, HU_BFLOAT16, stride, count, values);
    else
        widen_as(data, HU_FLOAT64, stride, count, values);
}

/* Claim: these are the bits of `value`, unless NaN, rounded to nearest even in a 16-bit format.
 * Proof: the lever is the power of two whose last place, as a double, is the format's at that size,
 *   so the addition rounds as the format does and leaves the significand in the sum's last bits.
 *   Its leading bit carries into the exponent field, as in hu_round_scaled.
 * Test: ties_and_their_neighbours_are_stored_as_hu_encode_does. */
SPECIALISED words encode_short(doubles value, int precision, double smallest_normal, double beyond)
{
    const doubles size = at_most(magnitude(value), beyond);
    const patterns binade = (patterns)at_least(size, smallest_normal) & (patterns)splat(INFINITY);
    const patterns lever = binade + ((uint64_t)(53 - precision) << 52);
    const patterns significand = (patterns)(size + (doubles)lever) - lever;
    const patterns field = (binade - (patterns)splat(smallest_normal)) >> (53 - precision);
    const patterns sign = (patterns)value >> 63 << 15;
    const patterns levered = sign | (field + significand) | (patterns)splat(0x1p52);
    /* Below AVX-512, this is the one quick way from 64-bit lanes to 32-bit ones. */
    return __builtin_convertvector((doubles)levered - 0x1p52, words);
}

/* Every NaN becomes the canonical one. */
SPECIALISED words encode(doubles value, hu_dtype dtype)
{
    const words single = (words)narrow(value);
    const words is_nan = (single & INT32_MAX) > 0x7f800000;
    if (dtype == HU_FLOAT16)
        return (is_nan & 0x7e00) | (~is_nan & encode_short(value, 11, 0x1p-14, 0x1p16));
    if (dtype == HU_BFLOAT16)
        return (is_nan & 0x7fc0) | (~is_nan & encode_short(value, 8, 0x1p-126, 0x1p128));
    return (is_nan & 0x7fc00000) | (~is_nan & single);
}

SPECIALISED void put(const int32_t *restrict bits, int64_t count, hu_dtype dtype, void *output,
                     int64_t first)
{
    for (int64_t i = 0; i < count; i++)
        hu_store_bits(output, dtype == HU_FLOAT32 ? 4 : 2, first + i, (uint32_t)bits[i]);
}

SPECIALISED void narrow_as(const double *values, int64_t count, hu_dtype dtype, void *output)
{
    for (int64_t first = 0; first < count; first += STRETCH) {
        const int64_t length = hu_min(STRETCH, count - first);
        int32_t bits[STRETCH];
        for (int64_t i = 0; i < length; i += HU_LANES) {
            const words encoded = encode(load_some(values + first + i, length - i), dtype);
            memcpy(bits + i, &encoded, sizeof encoded);
        }
        put(bits, length, dtype, output, first);
    }
}

void AT_LEVEL(hu_narrow_array)(const double *values, int64_t count, hu_dtype dtype, void *output)
{
    if (dtype == HU_FLOAT32) {
        for (int64_t i = 0; i < count; i++) {
            const float value = (float)values[i];
            ((float *)output)[i] = isnan(value) ? NAN : value;
        }
    } else if (dtype == HU_FLOAT64) {
        for (int64_t i = 0; i < count; i++)
            ((double *)output)[i] = isnan(values[i]) ? NAN : values[i];
    } else if (dtype == HU_FLOAT16) {
        narrow_as(values, count, HU_FLOAT16, output);
    } else {
        narrow_as(values, count, HU_BFLOAT16, output);
    }
}

/* Claim: every number between the ends rounds as they do, since rounding is monotonic.
 * Test: an_interval_across_a_tie_stays_open. */
SPECIALISED int64_t settle_as(const double *low, const double *high, double widening, int64_t count,
                              hu_dtype dtype, void *output, int64_t *open)
{
    const words nan = encode(splat(NAN), dtype);
    int64_t opened = 0;
    for (int64_t first = 0; first < count; first += STRETCH) {
        const int64_t length = hu_min(STRETCH, count - first);
        int32_t bits[STRETCH];
        int32_t is_open[STRETCH];
        words any = {0};
        for (int64_t i = 0; i < length; i += HU_LANES) {
            const words a = encode(load_some(low + first + i, length - i) * (1 - widening), dtype);
            const words b = encode(load_some(high + first + i, length - i) * (1 + widening), dtype);
            const words differs = (a != b) | (a == nan);
            memcpy(bits + i, &a, sizeof a);
            memcpy(is_open + i, &differs, sizeof differs);
            any |= differs;
        }
        put(bits, length, dtype, output, first);
        for (int lane = 1; lane < HU_LANES; lane++)
            any[0] |= any[lane];
        for (int64_t i = 0; any[0] && i < length; i++)
            if (is_open[i])
                open[opened++] = first + i;
    }
    return opened;
}

int64_t AT_LEVEL(hu_settle_array)(const double *low, const double *high, double widening,
                                  int64_t count, hu_dtype dtype, void *output, int64_t *open)
{
    if (dtype == HU_FLOAT32)
        return settle_as(low, high, widening, count, HU_FLOAT32, output, open);
    if (dtype == HU_FLOAT16)
        return settle_as(low, high, widening, count, HU_FLOAT16, output, open);
    return settle_as(low, high, widening, count, HU_BFLOAT16, output, open);
}
