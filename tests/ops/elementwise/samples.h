/* Seeded numbers that are awkward for the elementwise formulas. */
#ifndef HU_TESTS_OPS_ELEMENTWISE_SAMPLES_H
#define HU_TESTS_OPS_ELEMENTWISE_SAMPLES_H

#include <math.h>

#include "oracle/base/context.h"
#include "oracle/base/random.h"
#include "oracle/format.h"

static inline int between(hu_random *random, int low, int high)
{
    return low + (int)hu_random_below(random, (uint64_t)(high - low) + 1);
}

/* Of either sign, with `bits` significant bits, in the binade of 2^exponent. */
static inline double number_of(hu_random *random, int bits, int exponent)
{
    const uint64_t significand = (hu_random_next(random) | UINT64_C(1) << 63) >> (64 - bits);
    return ldexp((double)significand, exponent - bits + 1) * (between(random, 0, 1) ? 1 : -1);
}

/* Where a formula or its kernel changes its ways, or a format ends. */
static inline double near_landmark(hu_random *random, const hu_format *format)
{
    static const double landmarks[] = {
        0,      0.25,    0.5,     1,       2,        2.5,      3,       12,      16,
        20,     88.7228, 103.972, 709,     M_PI_2,   M_PI,     65504,   0x1p20,  0x1p23,
        0x1p52, 0x1p53,  0x1p-14, 0x1p-24, 0x1p-126, 0x1p-149, 0x1p128, INFINITY};
    const uint64_t bits =
        hu_encode(format, landmarks[hu_random_below(random, HU_COUNT(landmarks))]);
    const int step = between(random, 0, 1) ? 0 : between(random, bits < 3 ? 0 : -3, 3);
    return hu_decode(format, bits + (uint64_t)step) * (between(random, 0, 1) ? 1 : -1);
}

static inline double awkward_value(hu_random *random, const hu_format *format)
{
    const int width = format->precision + format->exponent_bits;
    double value;
    switch (between(random, 0, 7)) {
    case 0:
        return hu_decode(format, hu_random_next(random) >> (64 - width));
    case 1:
        return near_landmark(random, format);
    case 2:
        value = between(random, -8, 8);
        break;
    case 3: /* short, so that products are often ties */
    case 4:
        value = number_of(random, between(random, 1, 14), between(random, -4, 4));
        break;
    case 5:
        value = number_of(random, between(random, 1, 25), between(random, -152, -120));
        break;
    default:
        value = number_of(random, 53, between(random, -8, 7));
    }
    return hu_round_to(format, HU_NEAREST_EVEN, value);
}

#endif
