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
    const words is_nan = ((words)narrow(value) & INT32_MAX) > 0x7f800000;
    if (dtype == HU_FLOAT16)
        return (is_nan & 0x7e00) | (~is_nan & encode_short(value, 11, 0x1p-14, 0x1p16));
    return (is_nan & 0x7fc0) | (~is_nan & encode_short(value, 8, 0x1p-126, 0x1p128));
}

/* Stores values[i] * factor in a 16-bit type, for at most STRETCH values. */
SPECIALISED void narrow_stretch(const double *values, double factor, int64_t count, hu_dtype dtype,
                                uint16_t *output)
{
    int32_t bits[STRETCH];
    for (int64_t i = 0; i < count; i += HU_LANES) {
        const words encoded = encode(load_some(values + i, count - i) * factor, dtype);
        memcpy(bits + i, &encoded, sizeof encoded);
    }
    for (int64_t i = 0; i < count; i++)
        output[i] = (uint16_t)bits[i];
}

static void narrow_to_short(const double *values, double factor, int64_t count, hu_dtype dtype,
                            uint16_t *output)
{
    for (int64_t first = 0; first < count; first += STRETCH) {
        const int64_t length = hu_min(STRETCH, count - first);
        if (dtype == HU_FLOAT16)
            narrow_stretch(values + first, factor, length, HU_FLOAT16, output + first);
        else
            narrow_stretch(values + first, factor, length, HU_BFLOAT16, output + first);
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
    } else {
        narrow_to_short(values, 1, count, dtype, output);
    }
}

/* Each takes at most STRETCH intervals, and returns whether any is open. */
static bool settle_singles(const double *low, const double *high, double widening, int64_t count,
                           float *restrict output, uint32_t *restrict is_open)
{
    uint32_t any = 0;
    for (int64_t i = 0; i < count; i++) {
        const float a = (float)(low[i] * (1 - widening));
        const float b = (float)(high[i] * (1 + widening));
        output[i] = a;
        is_open[i] = (hu_float_bits(a) ^ hu_float_bits(b)) | -(uint32_t)(a != b);
        any |= is_open[i];
    }
    return any;
}

static bool settle_shorts(const double *low, const double *high, double widening, int64_t count,
                          hu_dtype dtype, uint16_t *restrict output, uint32_t *restrict is_open)
{
    const uint16_t nan = (uint16_t)hu_canonical_nan(hu_dtype_format(dtype));
    uint16_t others[STRETCH];
    narrow_to_short(low, 1 - widening, count, dtype, output);
    narrow_to_short(high, 1 + widening, count, dtype, others);
    uint32_t any = 0;
    for (int64_t i = 0; i < count; i++) {
        is_open[i] = (output[i] != others[i]) | (output[i] == nan);
        any |= is_open[i];
    }
    return any;
}

/* Claim: every number between the ends rounds as they do, since rounding is monotonic.
 * Test: an_interval_across_a_tie_stays_open. */
int64_t AT_LEVEL(hu_settle_array)(const double *low, const double *high, double widening,
                                  int64_t count, hu_dtype dtype, void *output, int64_t *open)
{
    int64_t opened = 0;
    for (int64_t first = 0; first < count; first += STRETCH) {
        const int64_t length = hu_min(STRETCH, count - first);
        uint32_t is_open[STRETCH];
        const bool any = dtype == HU_FLOAT32
                             ? settle_singles(low + first, high + first, widening, length,
                                              (float *)output + first, is_open)
                             : settle_shorts(low + first, high + first, widening, length, dtype,
                                             (uint16_t *)output + first, is_open);
        for (int64_t i = 0; any && i < length; i++)
            if (is_open[i])
                open[opened++] = first + i;
    }
    return opened;
}
