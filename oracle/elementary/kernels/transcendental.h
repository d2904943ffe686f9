/* Approximations for operands that float32 holds.
 *
 * Claim: each is NaN, or within the relative error that shortcut.c lists for it, or like the exact
 *   value is so small or so large that it rounds to the same zero or infinity in float32.
 * Proof: docs/elementwise.md, "The kernels". Test: the_kernels_keep_their_bounds. */
#ifndef HU_ORACLE_ELEMENTARY_KERNELS_TRANSCENDENTAL_H
#define HU_ORACLE_ELEMENTARY_KERNELS_TRANSCENDENTAL_H

#include "oracle/elementary/erfc_polynomial.h"
#include "oracle/elementary/kernels/series.h"

/* The first has 31 bits, and their sum is within 2^-86 of pi. */
#define PI_HIGH 0x1.921fb544p+1
#define PI_LOW 0x1.0b4611a626331p-33
#define ROOT_OF_8_BY_PI 0x1.9884533d43651p+0

SPECIALISED doubles pow_of(doubles x, doubles y)
{
    const doubles size = exp_of(y * log_of(magnitude(x)));
    const masks is_negative = (masks)(with_sign_of(splat(1.0), x) < 0.0);
    const masks is_fraction = (masks)(nearest_integer(y) != y);
    const masks is_odd = (masks)(nearest_integer(y * 0.5) != y * 0.5);
    /* An integer exponent this large may have lost its last bit on the way to a double. */
    const masks is_huge = (masks)(magnitude(y) >= 0x1p53);
    return unless((is_negative & is_fraction) | is_huge, choose(is_negative & is_odd, -size, size));
}

SPECIALISED doubles tanh_of(doubles x)
{
    const exponential e = split_exponential(2.0 * at_most(magnitude(x), 20.0));
    const doubles less_one = multiply_add(e.rest * e.slope, e.scale, e.scale - 1.0);
    return with_sign_of(less_one / (less_one + 2.0), x);
}

/* Needs 0 <= t <= 12, and the exact square of the number that t stands for. */
SPECIALISED doubles erfc_of(doubles t, doubles square)
{
    const doubles v = 1.0 / (t + 3.0);
    const doubles w = multiply_add(v, splat(-7.5), splat(1.5));
    return POLYNOMIAL(hu_erfc_polynomial, w) * (v * exp_in_range(-square));
}

SPECIALISED doubles erf_of(doubles x)
{
    static const double series[] = {1.0,       -1.0 / 3,    1.0 / 10,   -1.0 / 42,
                                    1.0 / 216, -1.0 / 1320, 1.0 / 9360, -1.0 / 75600};
    const doubles t = at_most(magnitude(x), 12.0);
    const doubles small = POLYNOMIAL(series, t * t) * (t * M_2_SQRTPI);
    return with_sign_of(choose((masks)(t < 0.25), small, 1.0 - erfc_of(t, t * t)), x);
}

SPECIALISED doubles gelu_of(doubles x)
{
    const doubles size = at_most(magnitude(x), 16.0);
    const doubles tail = 0.5 * erfc_of(size * M_SQRT1_2, 0.5 * size * size);
    return unless((masks)(x == -INFINITY),
                  choose((masks)(x < 0.0), -size * tail, x * (1.0 - tail)));
}

SPECIALISED doubles gelu_tanh_of(doubles x)
{
    const doubles factor =
        multiply_add(x * x, splat(ROOT_OF_8_BY_PI * 0.044715), splat(ROOT_OF_8_BY_PI));
    return x / (1.0 + exp_of(-x * factor));
}

/* sin(x + phase * pi), for a phase of 0 or 1/2. */
SPECIALISED doubles sin_of(doubles x, double phase)
{
    static const double series[] = {1.0,
                                    -1.0 / 6,
                                    1.0 / 120,
                                    -1.0 / 5040,
                                    1.0 / 362880,
                                    -1.0 / 39916800,
                                    1.0 / 6227020800,
                                    -1.0 / 1307674368000,
                                    1.0 / 355687428096000,
                                    -1.0 / 121645100408832000.0};
    const doubles levered = multiply_add(x, splat(M_1_PI), splat(phase)) + INTEGER_LEVER;
    const doubles k = (levered - INTEGER_LEVER) - phase;
    const doubles rest = multiply_add(k, splat(-PI_LOW), multiply_add(k, splat(-PI_HIGH), x));
    const doubles value = rest * POLYNOMIAL(series, rest * rest);
    const masks cancels = (masks)(magnitude(rest) < magnitude(k) * 0x1p-38);
    return unless(cancels | (masks)(magnitude(x) > 0x1p20),
                  (doubles)((patterns)value ^ (patterns)levered << 63));
}

#endif
