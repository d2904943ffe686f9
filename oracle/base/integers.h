/* Small integer helpers. */
#ifndef HU_ORACLE_BASE_INTEGERS_H
#define HU_ORACLE_BASE_INTEGERS_H

#include <stdint.h>

__extension__ typedef unsigned __int128 hu_uint128;

static inline int64_t hu_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t hu_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t hu_clamp(int64_t value, int64_t low, int64_t high)
{
    return hu_min(hu_max(value, low), high);
}

/* Both need a positive divisor, and take a dividend of either sign. */
static inline int64_t hu_floor_div(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static inline int64_t hu_ceil_div(int64_t dividend, int64_t divisor)
{
    return dividend / divisor + (dividend % divisor > 0);
}

static inline int64_t hu_round_up(int64_t value, int64_t multiple)
{
    return hu_ceil_div(value, multiple) * multiple;
}

/* Needs a positive b. */
static inline int64_t hu_gcd(int64_t a, int64_t b)
{
    do {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    } while (b != 0);
    return a;
}

/* Exact for INT64_MIN too. */
static inline uint64_t hu_magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

#endif
