/* docs/normalizations.md, "Why the definitions end". */
#include "ops/normalize/norm_exact.h"

#include <math.h>

enum { FIRST_PRECISION = 127 };

void hu_exact_norm_init(hu_exact_norm *exact, const hu_row *row, const hu_norm *norm)
{
    exact->is_undecided = false;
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

static void enclose(const hu_exact_norm *exact, double bias, mpfr_t low, mpfr_t high)
{
    const bool is_positive = mpfr_sgn(exact->numerator) > 0;
    mpfr_sqrt(low, exact->radicand, is_positive ? MPFR_RNDU : MPFR_RNDD);
    mpfr_sqrt(high, exact->radicand, is_positive ? MPFR_RNDD : MPFR_RNDU);
    mpfr_div(low, exact->numerator, low, MPFR_RNDD);
    mpfr_div(high, exact->numerator, high, MPFR_RNDU);
    mpfr_add_d(low, low, bias, MPFR_RNDD);
    mpfr_add_d(high, high, bias, MPFR_RNDU);
}

/* An irrational number is no tie, no zero, and neither end of its enclosure. */
static uint64_t round_irrational(hu_exact_norm *exact, double bias, const hu_format *format)
{
    uint64_t bits;
    bool is_certain = false;
    for (mpfr_prec_t precision = FIRST_PRECISION; !is_certain && precision <= HU_MOST_ROW_BITS;
         precision *= 2) {
        mpfr_t low, high;
        mpfr_inits2(precision, low, high, NULL);
        enclose(exact, bias, low, high);
        is_certain = hu_round_enclosure(format, low, high, true, &bits);
        mpfr_clears(low, high, NULL);
    }
    exact->is_undecided |= !is_certain;
    return bits;
}

/* Whether the result is the bias or is not finite, so that no other size matters. */
static bool is_degenerate(const hu_exact_norm *exact, double scale, double bias, double *result)
{
    if (mpfr_regular_p(exact->numerator) && mpfr_regular_p(exact->root) && scale != 0 &&
        isfinite(scale) && isfinite(bias))
        return false;
    *result = sign_or_special(exact->numerator) / sign_or_special(exact->root) * scale + bias + 0.0;
    return true;
}

/* Rounds scale * numerator / sqrt(radicand) + bias. */
static uint64_t round_quotient(hu_exact_norm *exact, double scale, double bias,
                               const hu_format *format)
{
    double result;
    if (is_degenerate(exact, scale, bias, &result))
        return hu_encode(format, result);
    mpfr_mul_d(exact->numerator, exact->numerator, scale, MPFR_RNDN);
    return exact->is_rational ? round_rational(exact, bias, format)
                              : round_irrational(exact, bias, format);
}

static void centre(hu_exact_norm *exact, double x)
{
    mpfr_set_d(exact->numerator, x, MPFR_RNDN);
    mpfr_mul_d(exact->numerator, exact->numerator, exact->n, MPFR_RNDN);
    mpfr_sub(exact->numerator, exact->numerator, exact->total, MPFR_RNDN);
}

uint64_t hu_exact_norm_at(hu_exact_norm *exact, double x, double scale, double bias,
                          const hu_format *format)
{
    centre(exact, x);
    return round_quotient(exact, scale, bias, format);
}

uint64_t hu_exact_inverse_deviation(hu_exact_norm *exact, const hu_format *format)
{
    mpfr_set_d(exact->numerator, exact->n, MPFR_RNDN);
    return round_quotient(exact, 1, 0, format);
}

/* numerator / sqrt(radicand), roughly. */
static double quotient_of(const hu_exact_norm *exact, mpfr_srcptr deviation)
{
    MPFR_DECL_INIT(quotient, 64);
    mpfr_div(quotient, exact->numerator, deviation, MPFR_RNDN);
    return mpfr_get_d(quotient, MPFR_RNDN);
}

/* The sum of |v dy/dv| over the inputs v of y = scale * z[j] + bias. With r = 1 / sqrt(variance +
 * epsilon), z[j] moves with x[k] by r ((k == j) - 1 / n - z[j] z[k] / n), where the second term is
 * the mean's. */
static double sensitivity(hu_exact_norm *exact, const hu_row *row, const hu_norm *norm, int64_t j)
{
    MPFR_DECL_INIT(root, 64);
    mpfr_sqrt(root, exact->radicand, MPFR_RNDN);
    mpfr_set_d(exact->numerator, exact->n, MPFR_RNDN);
    const double r = quotient_of(exact, root);
    centre(exact, row->x[j]);
    const double z = quotient_of(exact, root);
    double moved = 0;
    if (norm->statistics == HU_STATISTICS_GIVEN)
        moved = fabs(row->x[j]) + fabs(row->operands[HU_NORM_MEAN].values[0]) +
                fabs(z * r * row->operands[HU_NORM_VARIANCE].values[0]) / 2;
    for (int64_t k = 0; k < row->length && norm->statistics != HU_STATISTICS_GIVEN; k++) {
        centre(exact, row->x[k]);
        const double shared =
            (norm->statistics == HU_STATISTICS_OF_ROW) + z * quotient_of(exact, root);
        moved += fabs(row->x[k] * ((k == j) - shared / exact->n));
    }
    return fabs(hu_line_at(row->operands[HU_NORM_SCALE], j)) * (moved * r + fabs(z)) +
           fabs(hu_line_at(row->operands[HU_NORM_BIAS], j));
}

static void define_quotient(hu_exact_norm *exact, double bias, hu_exact_value *value)
{
    if (exact->is_rational) {
        mpfr_mul_d(exact->term, exact->root, bias, MPFR_RNDN);
        mpfr_add(exact->numerator, exact->numerator, exact->term, MPFR_RNDN);
        hu_exact_set_quotient(value, exact->numerator, exact->root);
        return;
    }
    mpfr_t low, high;
    mpfr_inits2(value->precision, low, high, NULL);
    enclose(exact, bias, low, high);
    hu_exact_set_between(value, low, high);
    mpfr_clears(low, high, NULL);
}

void hu_define_norm_row(hu_row *row)
{
    const hu_norm *norm = row->job->detail;
    const int64_t j = row->job->place;
    hu_exact_value *value = row->job->value;
    const bool is_y = norm->output == HU_NORM_Y;
    const double scale = is_y ? hu_line_at(row->operands[HU_NORM_SCALE], j) : 1;
    const double bias = is_y ? hu_line_at(row->operands[HU_NORM_BIAS], j) : 0;
    hu_exact_norm exact;
    hu_exact_norm_init(&exact, row, norm);
    if (is_y)
        centre(&exact, row->x[j]);
    else
        mpfr_set_d(exact.numerator, exact.n, MPFR_RNDN);
    double result;
    if (is_degenerate(&exact, scale, bias, &result)) {
        hu_exact_set_double(value, result);
    } else {
        mpfr_mul_d(exact.numerator, exact.numerator, scale, MPFR_RNDN);
        define_quotient(&exact, bias, value);
    }
    if (is_y)
        value->condition = sensitivity(&exact, row, norm, j) / fabs(mpq_get_d(value->low));
    hu_exact_norm_clear(&exact);
}
