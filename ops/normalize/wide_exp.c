#include "ops/normalize/wide_exp.h"

#include <math.h>

#include "ops/normalize/pairs.h"

/* Arguments count in units of 2^-116, and values in units of 2^-126. */
enum { ARGUMENT_BITS = 116, VALUE_BITS = 126, ERROR_BITS = 103 };

/* Rounded down. */
#define LOG_2 (((hu_uint128)0xb17217f7d1cf79ab << 64 | 0xc9e3b39803f2f6af) >> (128 - ARGUMENT_BITS))

void hu_exp_series_init(hu_exp_series *series)
{
    series->coefficients[0] = (hu_uint128)1 << VALUE_BITS;
    for (unsigned k = 1; k < HU_WIDE_EXP_TERMS; k++)
        series->coefficients[k] = series->coefficients[k - 1] / k;
}

/* Rounded toward zero, in two's complement. Needs |x| < 2048. */
static hu_uint128 to_argument(double x)
{
    const hu_parts parts = hu_split_double(x);
    const int shift = parts.exponent + ARGUMENT_BITS;
    const hu_uint128 size = shift >= 0 ? (hu_uint128)parts.significand << shift
                                       : parts.significand >> hu_min(-shift, 63);
    return parts.negative ? -size : size;
}

/* a * b / 2^128, less by under 3. */
static hu_uint128 high_product(hu_uint128 a, hu_uint128 b)
{
    const hu_uint128 a_high = a >> 64;
    const hu_uint128 b_high = b >> 64;
    return a_high * b_high + (a_high * (uint64_t)b >> 64) + (b_high * (uint64_t)a >> 64);
}

static void set_scaled(mpfr_t to, hu_uint128 value, long exponent, mpfr_rnd_t rounding)
{
    MPFR_DECL_INIT(upper, 64);
    MPFR_DECL_INIT(lower, 64);
    mpfr_set_uj_2exp(upper, (uint64_t)(value >> 64), exponent + 64, MPFR_RNDN);
    mpfr_set_uj_2exp(lower, (uint64_t)value, exponent, MPFR_RNDN);
    mpfr_add(to, upper, lower, rounding);
}

/* Claim: exp(x - top) lies from low to high.
 * Proof: it is 2^-k e^r, where r = x - top + k log 2 lies between 0 and 0.695, and k <= 2021. The
 *   computed r errs by under (k + 2) 2^-116, which changes e^r by under 2^-104. The terms that are
 *   left out come to under 2^-106, and Horner's rule loses under 4 / (1 - r) units of 2^-126.
 * Test: wide_exponentials_keep_their_bound. */
void hu_enclose_wide_exp(const hu_exp_series *series, double x, double top, mpfr_t low, mpfr_t high)
{
    if (x - top < -1400) {
        mpfr_set_zero(low, 1);
        mpfr_set_ui_2exp(high, 1, -2000, MPFR_RNDU);
        return;
    }
    const hu_pair difference = hu_exact_sum(x, -top);
    const unsigned k = (unsigned)(1.001 - difference.high * M_LOG2E);
    const hu_uint128 rest = to_argument(difference.high) + to_argument(difference.low) + k * LOG_2;
    hu_uint128 value = 0;
    for (int i = HU_WIDE_EXP_TERMS - 1; i >= 0; i--)
        value = series->coefficients[i] + high_product(value, rest << (128 - ARGUMENT_BITS));
    const hu_uint128 error = (hu_uint128)1 << (VALUE_BITS - ERROR_BITS);
    set_scaled(low, value - error, -VALUE_BITS - (long)k, MPFR_RNDD);
    set_scaled(high, value + error, -VALUE_BITS - (long)k, MPFR_RNDU);
}
