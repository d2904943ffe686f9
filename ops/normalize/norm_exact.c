/* docs/normalizations.md, "Why the definitions end". */
#include "ops/normalize/norm_exact.h"

#include <math.h>

enum { FIRST_PRECISION = 127 };

void hu_exact_norm_init(hu_exact_norm *exact, const hu_row *row, const hu_norm *norm)
{
    mpfr_inits2(hu_exact_precision(norm->has_float64), exact->total, exact->radicand, exact->root,
                exact->numerator, exact->term, NULL);
    if (norm->statistics == HU_STATISTICS_GIVEN) {
        exact->n = 1;
        mpfr_set_d(exact->total, row->operands[HU_NORM_MEAN].values[0], MPFR_RNDN);
        mpfr_set_d(exact->radicand, row->operands[HU_NORM_VARIANCE].values[0], MPFR_RNDN);
    } else {
        exact->n = (double)row->length;
        mpfr_set_zero(exact->total, 1);
        if (norm->statistics == HU_STATISTICS_OF_ROW)
            hu_sum_exactly(row, 1, exact->total);
        hu_sum_exactly(row, 2, exact->radicand);
        mpfr_mul_d(exact->radicand, exact->radicand, exact->n, MPFR_RNDN);
        mpfr_sqr(exact->term, exact->total, MPFR_RNDN);
        mpfr_sub(exact->radicand, exact->radicand, exact->term, MPFR_RNDN);
    }
    mpfr_set_d(exact->term, norm->epsilon, MPFR_RNDN);
    mpfr_mul_d(exact->term, exact->term, exact->n, MPFR_RNDN);
    mpfr_mul_d(exact->term, exact->term, exact->n, MPFR_RNDN);
    mpfr_add(exact->radicand, exact->radicand, exact->term, MPFR_RNDN);
    if (mpfr_zero_p(exact->radicand))
        mpfr_set_zero(exact->radicand, 1);
    /* A rational root of a binary fraction is one too, and no longer. */
    mpfr_set_prec(exact->root, mpfr_min_prec(exact->radicand) + 1);
    exact->is_rational = mpfr_sqrt(exact->root, exact->radicand, MPFR_RNDN) == 0;
}

void hu_exact_norm_clear(hu_exact_norm *exact)
{
    mpfr_clears(exact->total, exact->radicand, exact->root, exact->numerator, exact->term, NULL);
}

/* The sign of an ordinary number; zero, infinity and NaN stand for themselves. */
static double sign_or_special(const mpfr_t value)
{
    return mpfr_regular_p(value) ? mpfr_sgn(value) : mpfr_get_d(value, MPFR_RNDN);
}

/* Both of these round numerator / sqrt(radicand) + bias. */
static uint64_t round_rational(hu_exact_norm *exact, double bias, const hu_format *format)
{
    MPFR_DECL_INIT(y, 64);
    mpfr_mul_d(exact->term, exact->root, bias, MPFR_RNDN);
    mpfr_add(exact->numerator, exact->numerator, exact->term, MPFR_RNDN);
    if (mpfr_zero_p(exact->numerator))
        return hu_encode(format, 0.0);
    const int ternary = mpfr_div(y, exact->numerator, exact->root, MPFR_RNDN);
    return hu_round_mpfr(format, y, ternary);
}

/* An irrational number is no tie, no zero, and neither end of its enclosure. */
static uint64_t round_irrational(hu_exact_norm *exact, double bias, const hu_format *format)
{
    const bool is_positive = mpfr_sgn(exact->numerator) > 0;
    uint64_t bits;
    bool is_certain = false;
    for (mpfr_prec_t precision = FIRST_PRECISION; !is_certain; precision *= 2) {
        mpfr_t low, high;
        mpfr_inits2(precision, low, high, NULL);
        mpfr_sqrt(low, exact->radicand, is_positive ? MPFR_RNDU : MPFR_RNDD);
        mpfr_sqrt(high, exact->radicand, is_positive ? MPFR_RNDD : MPFR_RNDU);
        mpfr_div(low, exact->numerator, low, MPFR_RNDD);
        mpfr_div(high, exact->numerator, high, MPFR_RNDU);
        mpfr_add_d(low, low, bias, MPFR_RNDD);
        mpfr_add_d(high, high, bias, MPFR_RNDU);
        is_certain = hu_round_enclosure(format, low, high, true, &bits);
        mpfr_clears(low, high, NULL);
    }
    return bits;
}

/* Rounds scale * numerator / sqrt(radicand) + bias. */
static uint64_t round_quotient(hu_exact_norm *exact, double scale, double bias,
                               const hu_format *format)
{
    if (!mpfr_regular_p(exact->numerator) || !mpfr_regular_p(exact->root) || scale == 0 ||
        !isfinite(scale) || !isfinite(bias)) {
        /* The result is the bias or is not finite, so no other size matters. */
        const double quotient = sign_or_special(exact->numerator) / sign_or_special(exact->root);
        return hu_encode(format, quotient * scale + bias + 0.0);
    }
    mpfr_mul_d(exact->numerator, exact->numerator, scale, MPFR_RNDN);
    return exact->is_rational ? round_rational(exact, bias, format)
                              : round_irrational(exact, bias, format);
}

uint64_t hu_exact_norm_at(hu_exact_norm *exact, double x, double scale, double bias,
                          const hu_format *format)
{
    mpfr_set_d(exact->numerator, x, MPFR_RNDN);
    mpfr_mul_d(exact->numerator, exact->numerator, exact->n, MPFR_RNDN);
    mpfr_sub(exact->numerator, exact->numerator, exact->total, MPFR_RNDN);
    return round_quotient(exact, scale, bias, format);
}

uint64_t hu_exact_inverse_deviation(hu_exact_norm *exact, const hu_format *format)
{
    mpfr_set_d(exact->numerator, exact->n, MPFR_RNDN);
    return round_quotient(exact, 1, 0, format);
}
