/* Exponentials and logarithms by truncated series. docs/elementwise.md proves the bounds, in which
 * u = 2^-53. */
#ifndef HU_ORACLE_ELEMENTARY_KERNELS_SERIES_H
#define HU_ORACLE_ELEMENTARY_KERNELS_SERIES_H

#include "oracle/elementary/kernels/level.h"

/* The first has 32 bits, and their sum is within 2^-86 of log 2. */
#define LOG_2_HIGH 0x1.62e42feep-1
#define LOG_2_LOW 0x1.a39ef35793c76p-33

/* Adding this rounds a number below 2^51 to an integer, which is then the sum's last bits. */
#define INTEGER_LEVER 0x1.8p52

/* The bounds count two roundings, so they hold whether or not the level fuses them. */
SPECIALISED doubles multiply_add(doubles a, doubles b, doubles c)
{
    return add_product(c, a, b);
}

/* By Horner's rule; the constant term is first. */
SPECIALISED doubles polynomial(const double *coefficients, int count, doubles x)
{
    doubles value = splat(coefficients[count - 1]);
#pragma GCC unroll 32
    for (int i = count - 2; i >= 0; i--)
        value = multiply_add(value, x, splat(coefficients[i]));
    return value;
}

#define POLYNOMIAL(coefficients, x) polynomial(coefficients, (int)HU_COUNT(coefficients), x)

/* e^x = scale * (1 + rest * slope), where scale is a power of two and |rest| < 0.3466. */
typedef struct exponential {
    doubles scale;
    doubles rest;
    doubles slope;
} exponential;

/* Needs -708 <= x <= 709; a NaN gives a NaN rest. */
SPECIALISED exponential split_exponential(doubles x)
{
    static const double inverse_factorials[] = {1.0,
                                                1.0 / 2,
                                                1.0 / 6,
                                                1.0 / 24,
                                                1.0 / 120,
                                                1.0 / 720,
                                                1.0 / 5040,
                                                1.0 / 40320,
                                                1.0 / 362880,
                                                1.0 / 3628800,
                                                1.0 / 39916800,
                                                1.0 / 479001600,
                                                1.0 / 6227020800};
    const doubles levered = multiply_add(x, splat(M_LOG2E), splat(INTEGER_LEVER));
    const doubles k = levered - INTEGER_LEVER;
    const doubles rest = multiply_add(k, splat(-LOG_2_LOW), multiply_add(k, splat(-LOG_2_HIGH), x));
    return (exponential){(doubles)(((patterns)levered + 1023) << 52), rest,
                         POLYNOMIAL(inverse_factorials, rest)};
}

/* Claim: the relative error is at most 4u.
 * Needs: -708 <= x <= 709, or NaN.
 * Proof: docs/elementwise.md, "exp". Test: the_array_functions_keep_their_bounds. */
SPECIALISED doubles exp_in_range(doubles x)
{
    const exponential e = split_exponential(x);
    return multiply_add(e.rest, e.slope, splat(1.0)) * e.scale;
}

SPECIALISED doubles exp_of(doubles x)
{
    const doubles value = (doubles)((masks)exp_in_range(x) & ~(masks)(x < -708.0));
    return choose((masks)(x > 709.0), splat(INFINITY), value);
}

/* log((1 + s) / (1 - s)), for |s| < 0.1716. */
SPECIALISED doubles log_of_ratio(doubles s)
{
    static const double series[] = {2.0,      2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,
                                    2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19};
    return s * POLYNOMIAL(series, s * s);
}

/* Claim: the relative error is at most 8u.
 * Needs: x is not a subnormal double.
 * Proof: docs/elementwise.md, "log". Test: the_kernels_keep_their_bounds. */
SPECIALISED doubles log_of(doubles x)
{
    const patterns bits = (patterns)x;
    /* x = 2^k * m, where the carry into the exponent puts m between sqrt(1/2) and sqrt(2). */
    const patterns field = (bits + ((patterns)splat(1.0) - (patterns)splat(M_SQRT1_2))) >> 52;
    const doubles m = (doubles)(bits - ((field - 1023) << 52));
    const doubles k = (doubles)(field | (patterns)splat(0x1p52)) - (0x1p52 + 1023);
    const doubles rest = multiply_add(k, splat(LOG_2_LOW), log_of_ratio((m - 1.0) / (m + 1.0)));
    const doubles value = multiply_add(k, splat(LOG_2_HIGH), rest);
    const doubles edge = choose((masks)(x == 0.0), splat(-INFINITY), splat(NAN));
    return choose((masks)(x > 0.0), choose((masks)(x == INFINITY), x, value), edge);
}

#endif
