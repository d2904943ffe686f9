#include "oracle/exact.h"

#include <math.h>

/* Far outside every format's range. A fraction takes about as many bits as its exponent says. */
enum { FARTHEST_EXPONENT = 20000 };

void hu_exact_value_init(hu_exact_value *value, mpfr_prec_t precision)
{
    *value = (hu_exact_value){precision, .condition = NAN};
    mpq_inits(value->low, value->high, NULL);
}

void hu_exact_value_clear(hu_exact_value *value)
{
    mpq_clears(value->low, value->high, NULL);
}

void hu_exact_set_double(hu_exact_value *value, double x)
{
    value->special = isfinite(x) ? 0 : x;
    mpq_set_d(value->low, isfinite(x) ? x : 0);
    mpq_set(value->high, value->low);
}

static bool is_far(mpfr_srcptr x, int direction)
{
    return mpfr_regular_p(x) ? mpfr_get_exp(x) * direction > FARTHEST_EXPONENT + 1
                             : mpfr_inf_p(x) && direction > 0;
}

/* An end that is too far out moves away from the value: up if `side` is 1, down if it is -1. */
static void set_end(hu_exact_value *value, mpq_ptr end, mpfr_srcptr x, int side)
{
    const int sign = mpfr_sgn(x);
    const bool is_outer = sign == side;
    if (is_far(x, -1)) {
        mpq_set_si(end, is_outer ? sign : 0, 1);
        mpq_div_2exp(end, end, FARTHEST_EXPONENT);
    } else if (is_far(x, 1)) {
        value->is_huge = true;
        mpq_set_si(end, sign, 1);
        mpq_mul_2exp(end, end, is_outer ? FARTHEST_EXPONENT + 2 : FARTHEST_EXPONENT);
    } else {
        mpfr_get_q(end, x);
    }
}

void hu_exact_set_between(hu_exact_value *value, mpfr_srcptr low, mpfr_srcptr high)
{
    if (mpfr_unordered_p(low, high) || (mpfr_inf_p(low) && mpfr_equal_p(low, high))) {
        hu_exact_set_double(value, mpfr_nan_p(high) ? NAN : mpfr_get_d(low, MPFR_RNDN));
        return;
    }
    set_end(value, value->low, low, -1);
    set_end(value, value->high, high, 1);
}

void hu_exact_set_rounded(hu_exact_value *value, mpfr_srcptr y, int ternary)
{
    mpfr_t next;
    mpfr_init2(next, mpfr_get_prec(y));
    mpfr_set(next, y, MPFR_RNDN);
    if (ternary != 0)
        (ternary > 0 ? mpfr_nextbelow : mpfr_nextabove)(next);
    hu_exact_set_between(value, ternary > 0 ? next : y, ternary > 0 ? y : next);
    mpfr_clear(next);
}

void hu_exact_set_quotient(hu_exact_value *value, mpfr_srcptr dividend, mpfr_srcptr divisor)
{
    if (!mpfr_regular_p(dividend) || !mpfr_regular_p(divisor)) {
        MPFR_DECL_INIT(y, 64);
        mpfr_div(y, dividend, divisor, MPFR_RNDN);
        hu_exact_set_rounded(value, y, 0);
        return;
    }
    mpfr_get_q(value->low, dividend);
    mpfr_get_q(value->high, divisor);
    mpq_div(value->low, value->low, value->high);
    mpq_set(value->high, value->low);
}
