#include "audit/element_digits.h"

#include <stdio.h>
#include <stdlib.h>

/* The whole part of |x| * 10^shift, and whether that is all of it. */
static bool shift_digits(mpz_ptr whole, mpq_srcptr x, long shift)
{
    mpz_t divisor;
    mpz_init_set(divisor, mpq_denref(x));
    mpz_ui_pow_ui(whole, 10, (unsigned long)labs(shift));
    if (shift < 0) {
        mpz_mul(divisor, divisor, whole);
        mpz_set_ui(whole, 1);
    }
    mpz_mul(whole, whole, mpq_numref(x));
    mpz_abs(whole, whole);
    mpz_tdiv_qr(whole, divisor, whole, divisor);
    const bool is_all = mpz_sgn(divisor) == 0;
    mpz_clear(divisor);
    return is_all;
}

/* Sets the digits of x, which is not 0, and gives their shift. */
static long read_digits(mpq_srcptr x, mpz_ptr whole, hu_digits *number)
{
    /* Each size is right or one too large, so this is no less than the exponent. */
    number->exponent =
        (long)mpz_sizeinbase(mpq_numref(x), 10) - (long)mpz_sizeinbase(mpq_denref(x), 10) + 1;
    for (;; number->exponent--) {
        const long shift = HU_MOST_DIGITS - 1 - number->exponent;
        number->is_cut = !shift_digits(whole, x, shift);
        mpz_get_str(number->digits, 10, whole);
        if (strlen(number->digits) == HU_MOST_DIGITS)
            return shift;
    }
}

hu_digits hu_digits_between(mpq_srcptr low, mpq_srcptr high)
{
    hu_digits number = {.is_negative = mpq_sgn(low) < 0, .is_cut = true};
    const bool is_point = mpq_equal(low, high);
    if (mpq_sgn(low) * mpq_sgn(high) <= 0)
        return is_point ? (hu_digits){.count = 1, .digits = "0"} : number;
    mpz_t inner, outer;
    mpz_inits(inner, outer, NULL);
    const long shift = read_digits(number.is_negative ? high : low, inner, &number);
    number.count = HU_MOST_DIGITS;
    if (is_point) {
        while (!number.is_cut && number.digits[number.count - 1] == '0')
            number.count--;
    } else {
        number.is_cut = true;
        if (shift_digits(outer, number.is_negative ? low : high, shift))
            mpz_sub_ui(outer, outer, 1);
        for (; number.count > 0 && mpz_cmp(inner, outer) != 0; number.count--) {
            mpz_tdiv_q_ui(inner, inner, 10);
            mpz_tdiv_q_ui(outer, outer, 10);
        }
    }
    mpz_clears(inner, outer, NULL);
    return number;
}

int hu_shared_digits(const hu_digits *a, const hu_digits *b)
{
    int count = 0;
    while (a->exponent == b->exponent && count < HU_MOST_DIGITS &&
           a->digits[count] == b->digits[count] && a->digits[count])
        count++;
    return count;
}

hu_digits hu_cut_digits(hu_digits number, int most)
{
    if (number.count > most) {
        number.count = most;
        number.is_cut = true;
    }
    return number;
}

hu_list_text hu_digits_text(const hu_digits *number, const char *cut_mark)
{
    static const char zeros[] = "000000000000000000000";
    const char *sign = number->is_negative ? "-" : "";
    const char *mark = number->is_cut ? cut_mark : "";
    const int count = number->count < HU_MOST_DIGITS ? number->count : HU_MOST_DIGITS;
    const int before = (int)number->exponent + 1;
    const char *digits = number->digits;
    hu_list_text shown;
    if (before <= 0 && before > -6)
        snprintf(shown.text, sizeof shown.text, "%s0.%.*s%.*s%s", sign, -before, zeros, count,
                 digits, mark);
    else if (before > 0 && before <= 21 && before < count)
        snprintf(shown.text, sizeof shown.text, "%s%.*s.%.*s%s", sign, before, digits,
                 count - before, digits + before, mark);
    else if (before > 0 && before <= 21 && !number->is_cut)
        snprintf(shown.text, sizeof shown.text, "%s%.*s%.*s", sign, count, digits, before - count,
                 zeros);
    else
        snprintf(shown.text, sizeof shown.text, "%s%c%s%.*s%se%+03ld", sign, digits[0],
                 count > 1 ? "." : "", count - 1, digits + 1, mark, number->exponent);
    return shown;
}

hu_list_text hu_end_text(mpq_srcptr end, mpfr_rnd_t side)
{
    MPFR_DECL_INIT(rounded, 128);
    mpfr_set_q(rounded, end, side);
    hu_list_text shown;
    mpfr_snprintf(shown.text, sizeof shown.text, "%.20R*g", side, rounded);
    return shown;
}
