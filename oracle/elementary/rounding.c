#include "oracle/elementary/rounding.h"

#include "oracle/base/integers.h"

/* Far outside every format's range, and far inside an int's. */
enum { FARTHEST_EXPONENT = 1 << 14 };

/* Claim: this rounds `value` moved by an infinitesimal against the sign of `ternary`.
 * Proof: every tie of the format has at most 54 bits, so a magnitude is placed among the ties by
 *   its first 64 bits and by whether any follow. A correctly rounded `value` has no tie between
 *   itself and the real number, since ties are numbers of its precision.
 * Test: ties_follow_the_sticky_bit. */
uint64_t hu_round_mpfr(const hu_format *format, mpfr_srcptr value, int ternary)
{
    if (!mpfr_regular_p(value))
        return hu_encode(format, mpfr_get_d(value, MPFR_RNDN));
    const bool negative = mpfr_signbit(value);
    /* Its one limb is read directly, since MPFR's conversions to integers allocate. */
    _Static_assert(GMP_NUMB_BITS == 64, "a limb has 64 bits");
    mp_limb_t significand = 0;
    mpfr_t leading;
    mpfr_custom_init_set(leading, MPFR_ZERO_KIND, 0, 64, &significand);
    const bool has_more = mpfr_abs(leading, value, MPFR_RNDZ) != 0;
    const int64_t exponent = hu_clamp(mpfr_get_exp(leading), -FARTHEST_EXPONENT, FARTHEST_EXPONENT);
    const bool falls_short = !has_more && (negative ? ternary < 0 : ternary > 0);
    return hu_round_scaled(format, HU_NEAREST_EVEN, negative, significand - falls_short,
                           (int)exponent - 64, has_more || ternary != 0);
}

static uint64_t round_end(const hu_format *format, mpfr_srcptr end, int ternary)
{
    if (ternary != 0 && mpfr_zero_p(end))
        return hu_encode(format, ternary > 0 ? -0.0 : 0.0);
    return hu_round_mpfr(format, end, ternary);
}

bool hu_round_enclosure(const hu_format *format, mpfr_srcptr low, mpfr_srcptr high, bool is_open,
                        uint64_t *bits)
{
    *bits = round_end(format, low, -is_open);
    return *bits == round_end(format, high, is_open);
}
