#include "oracle/format.h"

#include <math.h>

const hu_format hu_float64 = {"float64", 53, 11};
const hu_format hu_float32 = {"float32", 24, 8};
const hu_format hu_tf32 = {"tf32", 11, 8};
const hu_format hu_float16 = {"float16", 11, 5};
const hu_format hu_bfloat16 = {"bfloat16", 8, 8};

/* For exponents from -1074 to 1023. */
static double power_of_two(int exponent)
{
    return hu_double_from_bits(exponent >= -1022 ? (uint64_t)(exponent + 1023) << 52
                                                 : UINT64_C(1) << (exponent + 1074));
}

/* The exponent of the last bit of a value whose leading bit has exponent `top`. */
static int last_bit_exponent(const hu_format *format, int top)
{
    const int lowest = hu_min_exponent(format);
    return (top > lowest ? top : lowest) - format->precision + 1;
}

static int subnormal_exponent(const hu_format *format)
{
    return last_bit_exponent(format, hu_min_exponent(format));
}

static uint64_t sign_bit(const hu_format *format, bool negative)
{
    return (uint64_t)negative << (format->exponent_bits + format->precision - 1);
}

double hu_unit_roundoff(const hu_format *format)
{
    return power_of_two(-format->precision);
}

double hu_smallest_value(const hu_format *format)
{
    return power_of_two(subnormal_exponent(format));
}

double hu_smallest_normal(const hu_format *format)
{
    return power_of_two(hu_min_exponent(format));
}

double hu_largest_value(const hu_format *format)
{
    return hu_decode(format, hu_infinity(format, false) - 1);
}

double hu_spacing_at(const hu_format *format, double x)
{
    return power_of_two(last_bit_exponent(format, hu_split_double(x).exponent + 52));
}

double hu_grain(double x)
{
    const hu_parts parts = hu_split_double(x);
    return x == 0 ? INFINITY : ldexp(1.0, parts.exponent + __builtin_ctzll(parts.significand));
}

bool hu_format_holds(const hu_format *wide, const hu_format *narrow)
{
    return wide->precision >= narrow->precision && wide->exponent_bits >= narrow->exponent_bits;
}

uint64_t hu_infinity(const hu_format *format, bool negative)
{
    const uint64_t all_ones = (UINT64_C(1) << format->exponent_bits) - 1;
    return sign_bit(format, negative) | all_ones << (format->precision - 1);
}

uint64_t hu_canonical_nan(const hu_format *format)
{
    return hu_infinity(format, false) | UINT64_C(1) << (format->precision - 2);
}

/* significand / 2^dropped, rounded to an integer; dropped >= 1. */
static uint64_t drop_bits(uint64_t significand, int dropped, bool inexact, hu_rounding mode)
{
    if (dropped > 64)
        return 0;
    const uint64_t kept = dropped == 64 ? 0 : significand >> dropped;
    const uint64_t half = UINT64_C(1) << (dropped - 1);
    const bool at_least_half = significand & half;
    const bool beyond_half = inexact || (significand & (half - 1));
    if (mode == HU_NEAREST_EVEN)
        return kept + (at_least_half && (beyond_half || (kept & 1)));
    return kept + (mode == HU_NEAREST_AWAY && at_least_half);
}

uint64_t hu_round_scaled(const hu_format *format, hu_rounding mode, bool negative,
                         uint64_t significand, int exponent, bool inexact)
{
    if (significand == 0)
        return sign_bit(format, negative);
    const int top = exponent + 63 - __builtin_clzll(significand);
    if (top > hu_max_exponent(format))
        return hu_infinity(format, negative) - (mode == HU_TOWARD_ZERO);

    const int last = last_bit_exponent(format, top);
    const uint64_t kept = last <= exponent ? significand << (exponent - last)
                                           : drop_bits(significand, last - exponent, inexact, mode);
    /* Adding, not masking: the hidden bit raises the exponent field by one, and a significand that
     * rounded up to a power of two carries on into the next binade, or into infinity. */
    const uint64_t binade = (uint64_t)(last - subnormal_exponent(format));
    return sign_bit(format, negative) | ((binade << (format->precision - 1)) + kept);
}

static uint64_t encode(const hu_format *format, hu_rounding mode, double x)
{
    if (isnan(x))
        return hu_canonical_nan(format);
    if (isinf(x))
        return hu_infinity(format, x < 0);
    const hu_parts parts = hu_split_double(x);
    return hu_round_scaled(format, mode, parts.negative, parts.significand, parts.exponent, false);
}

uint64_t hu_encode(const hu_format *format, double x)
{
    return encode(format, HU_NEAREST_EVEN, x);
}

double hu_decode(const hu_format *format, uint64_t bits)
{
    const uint64_t negative = bits & sign_bit(format, true);
    const uint64_t magnitude = bits ^ negative;
    const uint64_t infinity = hu_infinity(format, false);
    if (magnitude > infinity)
        return NAN;
    double value = INFINITY;
    if (magnitude < infinity) {
        const int field = (int)(magnitude >> (format->precision - 1));
        const int binade = field > 0 ? field - 1 : 0;
        const uint64_t significand = magnitude - ((uint64_t)binade << (format->precision - 1));
        value = (double)(int64_t)significand * power_of_two(subnormal_exponent(format) + binade);
    }
    return negative ? -value : value;
}

double hu_round_to(const hu_format *format, hu_rounding mode, double x)
{
    if (format == &hu_float32 && mode == HU_NEAREST_EVEN)
        return (float)x;
    /* Away from the ends of the range, rounding only clears the double's last bits. */
    const int top = hu_split_double(x).exponent + 52;
    const int dropped = 53 - format->precision;
    if (dropped > 0 && dropped < 53 && top >= hu_min_exponent(format) &&
        top < hu_max_exponent(format))
        return hu_double_from_bits(drop_bits(hu_double_bits(x), dropped, false, mode) << dropped);
    return hu_decode(format, encode(format, mode, x));
}
