/* Proof: docs/proofs.md, "Tier 4". */
#include "oracle/accumulator.h"

#include <math.h>

#include "oracle/base/integers.h"

enum { DIGIT_BITS = HU_LIMB_BITS, LOWEST_EXPONENT = HU_LOWEST_LIMB_EXPONENT };

#define DIGIT_MASK INT64_C(0xffffffff)

void hu_accumulator_clear(hu_accumulator *accumulator)
{
    *accumulator = (hu_accumulator){.lowest = HU_ACCUMULATOR_LIMBS, .highest = -1};
}

void hu_accumulator_reset(hu_accumulator *accumulator)
{
    if (accumulator->lowest <= accumulator->highest)
        memset(accumulator->limbs + accumulator->lowest, 0,
               (size_t)(accumulator->highest - accumulator->lowest + 1) * sizeof(int64_t));
    accumulator->lowest = HU_ACCUMULATOR_LIMBS;
    accumulator->highest = -1;
    accumulator->uncarried = 0;
    accumulator->special = 0;
}

/* Writes sign * from[lowest..highest] to to[lowest..highest + 1], with every limb but the last in
 * [0, 2^32). The last one has the sign of the whole. */
static void pass_carries(const int64_t *from, int64_t sign, int lowest, int highest, int64_t *to)
{
    int64_t carry = 0;
    for (int i = lowest; i <= highest; i++) {
        const int64_t limb = sign * from[i] + carry;
        to[i] = limb & DIGIT_MASK;
        carry = (limb - to[i]) / (DIGIT_MASK + 1);
    }
    to[highest + 1] = carry;
}

static void add_digits(int64_t *limbs, int64_t sign, hu_uint128 value)
{
    limbs[0] += sign * (int64_t)(uint32_t)value;
    limbs[1] += sign * (int64_t)(uint32_t)(value >> DIGIT_BITS);
    limbs[2] += sign * (int64_t)(uint32_t)(value >> 2 * DIGIT_BITS);
}

static void make_room(hu_accumulator *accumulator)
{
    accumulator->uncarried = 0;
    if (accumulator->lowest > accumulator->highest)
        return;
    accumulator->highest = HU_ACCUMULATOR_LIMBS - 2;
    const int64_t earlier = accumulator->limbs[accumulator->highest]; /* -1 if negative */
    pass_carries(accumulator->limbs, 1, accumulator->lowest, accumulator->highest - 1,
                 accumulator->limbs);
    accumulator->limbs[accumulator->highest] += earlier;
}

/* Adds a product of up to 106 bits, moved up by `shift` < 32, as three digits and the rest. */
static inline void add_shifted(int64_t *limbs, int64_t sign, hu_uint128 product, unsigned shift)
{
    const uint64_t low = (uint64_t)product << shift;
    const uint64_t middle = (uint64_t)(product >> DIGIT_BITS) >> (DIGIT_BITS - shift);
    const uint64_t high = (uint64_t)(product >> 64);
    limbs[0] += sign * (int64_t)(low & DIGIT_MASK);
    limbs[1] += sign * (int64_t)(low >> DIGIT_BITS);
    limbs[2] += sign * (int64_t)(middle & DIGIT_MASK);
    limbs[3] += sign * (int64_t)(high >> (DIGIT_BITS - shift));
}

static inline __attribute__((always_inline)) void add_products(hu_accumulator *accumulator,
                                                               const double *a, int64_t a_step,
                                                               const double *b, int64_t b_step,
                                                               int64_t count)
{
    enum { SPECIAL = 0x7ff - 1075 };
    int64_t lowest = accumulator->lowest;
    int64_t highest = accumulator->highest - 3;
    for (int64_t i = 0; i < count; i++) {
        const hu_parts x = hu_split_double(a[i * a_step]);
        const hu_parts y = hu_split_double(b[i * b_step]);
        if (x.exponent == SPECIAL || y.exponent == SPECIAL) {
            accumulator->special += a[i * a_step] * b[i * b_step];
            continue;
        }
        const hu_uint128 product = (hu_uint128)x.significand * y.significand;
        if (product == 0)
            continue;
        const unsigned position = (unsigned)(x.exponent + y.exponent - LOWEST_EXPONENT);
        const int64_t limb = position / DIGIT_BITS;
        add_shifted(accumulator->limbs + limb, 1 - 2 * (x.negative != y.negative), product,
                    position % DIGIT_BITS);
        lowest = hu_min(lowest, limb);
        highest = hu_max(highest, limb);
    }
    accumulator->lowest = (int)lowest;
    accumulator->highest = (int)highest + 3;
    accumulator->uncarried += (int32_t)count;
    if (accumulator->uncarried >= HU_ADDITIONS_BETWEEN_CARRIES)
        make_room(accumulator);
}

void hu_accumulate(hu_accumulator *accumulator, double a, double b)
{
    add_products(accumulator, &a, 0, &b, 0, 1);
}

void hu_accumulate_products(hu_accumulator *accumulator, const double *a, int64_t a_step,
                            const double *b, int64_t b_step, int64_t count)
{
    static const double one = 1;
    if (b)
        add_products(accumulator, a, a_step, b, b_step, count);
    else
        add_products(accumulator, a, a_step, &one, 0, count);
}

/* Writes the digits of the total's magnitude from digits[lowest] up, and returns the place of the
 * highest that is not zero, which is below `lowest` if there is none. */
static int magnitude_of(const hu_accumulator *accumulator, int64_t *digits, bool *negative)
{
    const int lowest = accumulator->lowest;
    const int highest = accumulator->highest;
    *negative = false;
    if (lowest > highest)
        return highest;
    pass_carries(accumulator->limbs, 1, lowest, highest, digits);
    *negative = digits[highest + 1] < 0;
    if (*negative)
        pass_carries(accumulator->limbs, -1, lowest, highest, digits);
    int top = highest + 1;
    while (top >= lowest && digits[top] == 0)
        top--;
    return top;
}

void hu_accumulator_multiply(hu_accumulator *accumulator, float factor)
{
    int64_t digits[HU_ACCUMULATOR_LIMBS];
    bool negative;
    const int lowest = accumulator->lowest;
    const int top = magnitude_of(accumulator, digits, &negative);
    const double special = accumulator->special;
    hu_accumulator_clear(accumulator);
    if (special != 0 || !isfinite(factor)) {
        accumulator->special = factor * (special != 0   ? special
                                         : top < lowest ? 0
                                         : negative     ? -1
                                                        : 1);
        return;
    }
    if (factor == 0 || top < lowest)
        return;

    /* Without its trailing zeros, the factor has at most 24 bits and an exponent from -149 up. */
    const hu_parts parts = hu_split_double(factor);
    const int zeros = __builtin_ctzll(parts.significand);
    const int move = (int)hu_floor_div(parts.exponent + zeros, DIGIT_BITS);
    const hu_uint128 shifted = (hu_uint128)(parts.significand >> zeros)
                               << (parts.exponent + zeros - move * DIGIT_BITS);
    for (int i = lowest; i <= top; i++)
        add_digits(accumulator->limbs + i + move, negative != parts.negative ? -1 : 1,
                   shifted * (uint64_t)digits[i]);
    accumulator->lowest = lowest + move;
    accumulator->highest = top + move + 2;
    accumulator->uncarried = 3;
}

/* The leading 64 bits of a quotient: it is +-(significand + f) * 2^exponent with 0 <= f < 1, and
 * f > 0 exactly when `inexact`. */
typedef struct quotient {
    uint64_t significand;
    int exponent;
    bool negative;
    bool inexact;
} quotient;

/* Schoolbook division of digits[lowest..top], whose top digit is not zero. */
static quotient divide(const int64_t *digits, int lowest, int top, uint64_t divisor)
{
    hu_uint128 leading = 0;
    hu_uint128 remainder = 0;
    int next = top;
    for (; leading >> 64 == 0; next--) {
        remainder = remainder << DIGIT_BITS | (next >= lowest ? (uint64_t)digits[next] : 0);
        const hu_uint128 digit = divisor == 1 ? remainder : remainder / divisor;
        remainder -= digit * divisor;
        leading = leading << DIGIT_BITS | digit;
    }
    const int excess = 64 - __builtin_clzll((uint64_t)(leading >> 64));
    quotient result = {.significand = (uint64_t)(leading >> excess),
                       .exponent = (next + 1) * DIGIT_BITS + LOWEST_EXPONENT + excess,
                       .inexact = remainder != 0 || leading >> excess << excess != leading};
    for (; next >= lowest; next--)
        result.inexact |= digits[next] != 0;
    return result;
}

static quotient finite_quotient(const hu_accumulator *accumulator, int64_t divisor)
{
    int64_t digits[HU_ACCUMULATOR_LIMBS];
    bool negative;
    const int top = magnitude_of(accumulator, digits, &negative);
    if (top < accumulator->lowest)
        return (quotient){0};
    quotient result = divide(digits, accumulator->lowest, top, hu_magnitude(divisor));
    result.negative = negative != (divisor < 0);
    return result;
}

/* A place above which every limb is zero, as most are where large terms have cancelled. */
static int skip_zeros(const hu_accumulator *accumulator)
{
    const int64_t *limbs = accumulator->limbs;
    int top = accumulator->highest;
    while (top - 3 >= accumulator->lowest &&
           (limbs[top] | limbs[top - 1] | limbs[top - 2] | limbs[top - 3]) == 0)
        top -= 4;
    return top;
}

/* Claim: if this is true, `bits` are those of the total over the divisor, times 2^scale.
 * Proof: docs/proofs.md, "Tier 4". Test: limbs_that_are_not_read_can_break_a_tie. */
static bool round_leading(const hu_accumulator *accumulator, int64_t divisor, int scale,
                          const hu_format *format, uint64_t *bits)
{
    __extension__ const __int128 enough = (__int128)1 << 94;
    __extension__ __int128 total = 0;
    int next = skip_zeros(accumulator);
    for (; total < enough && total > -enough; next--) {
        const bool is_past = next < accumulator->lowest;
        if (is_past && total == 0) {
            *bits = 0;
            return true;
        }
        total = total * (DIGIT_MASK + 1) + (is_past ? 0 : accumulator->limbs[next]);
    }
    hu_uint128 size = (hu_uint128)(total < 0 ? -total : total);
    if (divisor != 1)
        size /= hu_magnitude(divisor);
    const int excess = 65 - __builtin_clzll((uint64_t)(size >> 64));
    const uint64_t leading = (uint64_t)(size >> excess);
    const int exponent = (next + 1) * DIGIT_BITS + LOWEST_EXPONENT + excess + scale;
    const bool negative = (total < 0) != (divisor < 0);
    *bits = hu_round_scaled(format, HU_NEAREST_EVEN, negative, leading - 4, exponent, false);
    return *bits ==
           hu_round_scaled(format, HU_NEAREST_EVEN, negative, leading + 4, exponent, false);
}

static uint64_t round_scaled(const hu_accumulator *accumulator, int64_t divisor, int scale,
                             const hu_format *format)
{
    if (divisor == 0)
        return hu_canonical_nan(format);
    if (accumulator->special != 0)
        return hu_encode(format, accumulator->special / (double)divisor);
    uint64_t bits;
    if (hu_magnitude(divisor) <= 1 << 30 &&
        round_leading(accumulator, divisor, scale, format, &bits))
        return bits;
    const quotient q = finite_quotient(accumulator, divisor);
    return hu_round_scaled(format, HU_NEAREST_EVEN, q.negative, q.significand, q.exponent + scale,
                           q.inexact);
}

uint64_t hu_accumulator_round(const hu_accumulator *accumulator, int64_t divisor,
                              const hu_format *format)
{
    return round_scaled(accumulator, divisor, 0, format);
}

double hu_accumulator_value(const hu_accumulator *accumulator, int64_t divisor, int scale)
{
    return hu_double_from_bits(round_scaled(accumulator, divisor, scale, &hu_float64));
}
