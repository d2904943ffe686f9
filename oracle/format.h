/* Binary floating-point formats, and rounding into them. */
#ifndef HU_ORACLE_FORMAT_H
#define HU_ORACLE_FORMAT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* An IEEE 754 style format: sign, biased exponent, fraction; subnormals, infinities and NaN. */
typedef struct hu_format {
    const char *name;
    int precision; /* significand bits, the hidden one included */
    int exponent_bits;
} hu_format;

extern const hu_format hu_float64, hu_float32, hu_tf32, hu_float16, hu_bfloat16;

typedef enum hu_rounding { HU_NEAREST_EVEN, HU_NEAREST_AWAY, HU_TOWARD_ZERO } hu_rounding;

/* Finite values lie below 2^(max_exponent + 1); normal ones start at 2^min_exponent. */
static inline int hu_max_exponent(const hu_format *format)
{
    return (1 << (format->exponent_bits - 1)) - 1;
}

static inline int hu_min_exponent(const hu_format *format)
{
    return 1 - hu_max_exponent(format);
}

double hu_unit_roundoff(const hu_format *format);  /* u = 2^-precision */
double hu_smallest_value(const hu_format *format); /* eta, the smallest subnormal */
double hu_smallest_normal(const hu_format *format);
double hu_largest_value(const hu_format *format);

/* The gap between values of the format at the size of finite `x`. */
double hu_spacing_at(const hu_format *format, double x);

/* The value of the lowest set bit of finite `x`; Inf for 0, which every power of two divides. */
double hu_grain(double x);

/* Whether every value of `narrow` is a value of `wide`. */
bool hu_format_holds(const hu_format *wide, const hu_format *narrow);

uint64_t hu_canonical_nan(const hu_format *format);
uint64_t hu_infinity(const hu_format *format, bool negative);

/* The bits of +-significand * 2^exponent, rounded once, with subnormals and overflow to infinity.
 * `inexact` says that the true magnitude is larger by less than 2^exponent; it needs a significand
 * of more than `precision` bits. */
uint64_t hu_round_scaled(const hu_format *format, hu_rounding mode, bool negative,
                         uint64_t significand, int exponent, bool inexact);

/* The bits of `x` rounded to nearest even. Every NaN becomes the canonical one. */
uint64_t hu_encode(const hu_format *format, double x);

/* The value of `bits`, which a double always holds exactly. */
double hu_decode(const hu_format *format, uint64_t bits);

/* `x` rounded to the format, as a double. */
double hu_round_to(const hu_format *format, hu_rounding mode, double x);

static inline uint64_t hu_double_bits(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline double hu_double_from_bits(uint64_t bits)
{
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static inline uint32_t hu_float_bits(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static inline float hu_float_from_bits(uint32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* A finite double as +-significand * 2^exponent, with a significand below 2^53. */
typedef struct hu_parts {
    uint64_t significand;
    int exponent;
    bool negative;
} hu_parts;

static inline hu_parts hu_split_double(double x)
{
    const uint64_t bits = hu_double_bits(x);
    const int field = (int)(bits >> 52 & 0x7ff);
    const uint64_t fraction = bits & ((UINT64_C(1) << 52) - 1);
    return (hu_parts){.significand = fraction | (uint64_t)(field != 0) << 52,
                      .exponent = field + (field == 0) - 1075,
                      .negative = bits >> 63};
}

static inline float hu_bfloat16_value(uint16_t bits)
{
    return hu_float_from_bits((uint32_t)bits << 16);
}

/* Written with masks, not branches, so that loops over it vectorise. */
static inline float hu_float16_value(uint16_t bits)
{
    const int32_t magnitude = bits & 0x7fff;
    const uint32_t rebias = (127 - 15) << 23;
    const uint32_t is_special = -(uint32_t)(magnitude >= 0x7c00);
    const uint32_t is_subnormal = -(uint32_t)(magnitude < 0x0400);
    const uint32_t normal = ((uint32_t)magnitude << 13) + rebias + (rebias & is_special);
    const uint32_t subnormal = hu_float_bits((float)magnitude * 0x1p-24F);
    const uint32_t sign = (uint32_t)(bits & 0x8000) << 16;
    return hu_float_from_bits(sign | (subnormal & is_subnormal) | (normal & ~is_subnormal));
}

#endif
