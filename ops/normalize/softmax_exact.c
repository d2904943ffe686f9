/* docs/normalizations.md, "Why the definitions end". Every step rounds outward, also where it
 * underflows, and so a term too small for MPFR lies between 0 and its smallest number. */
#include <math.h>

#include "ops/normalize/softmax.h"

/* The fast engine starts with the middle tier, which differs only in its exponentials. */
enum { MIDDLE_PRECISION = 112, FIRST_PRECISION = 127, DIFFERENCE_PRECISION = 1025 + 1074 };

/* Sets `difference` to x - top, exactly and in as few bits as that takes. */
static void init_difference(mpfr_t difference, double x, double top)
{
    MPFR_DECL_INIT(wide, DIFFERENCE_PRECISION);
    mpfr_set_d(wide, x, MPFR_RNDN);
    mpfr_sub_d(wide, wide, top, MPFR_RNDN);
    mpfr_init2(difference, mpfr_min_prec(wide) + 1);
    mpfr_set(difference, wide, MPFR_RNDN);
}

/* Of exp(x - top). Both ends have one precision. */
static void enclose_term(const hu_exact_softmax *exact, double x, mpfr_t low, mpfr_t high)
{
    if (mpfr_get_prec(low) == MIDDLE_PRECISION) {
        hu_enclose_wide_exp(&exact->series, x, exact->top, low, high);
        return;
    }
    mpfr_t difference;
    init_difference(difference, x, exact->top);
    const bool is_exact = mpfr_exp(low, difference, MPFR_RNDD) == 0;
    mpfr_set(high, low, MPFR_RNDN);
    if (!is_exact)
        mpfr_nextabove(high);
    mpfr_clear(difference);
}

/* The terms below the top are summed apart, so that the logarithm of 1 + their sum is accurate
 * however small they are. */
static void enclose_total(hu_exact_softmax *exact, const hu_row *row, mpfr_prec_t precision)
{
    hu_exact_softmax_clear(exact);
    *exact = (hu_exact_softmax){exact->top, exact->logarithm, precision};
    hu_exp_series_init(&exact->series);
    mpfr_t low, high;
    mpfr_inits2(precision, low, high, exact->low, exact->high, NULL);
    mpfr_set_zero(exact->low, 1);
    mpfr_set_zero(exact->high, 1);
    for (int64_t j = 0; j < row->length && !hu_cancel_requested(row->ctx); j++) {
        exact->tops += row->x[j] == exact->top;
        exact->finite += row->x[j] > -INFINITY;
        if (row->x[j] == exact->top || row->x[j] == -INFINITY)
            continue;
        enclose_term(exact, row->x[j], low, high);
        mpfr_add(exact->low, exact->low, low, MPFR_RNDD);
        mpfr_add(exact->high, exact->high, high, MPFR_RNDU);
    }
    const double ones = (double)(exact->logarithm ? exact->tops - 1 : exact->tops);
    mpfr_add_d(exact->low, exact->low, ones, MPFR_RNDD);
    mpfr_add_d(exact->high, exact->high, ones, MPFR_RNDU);
    if (exact->logarithm) {
        mpfr_log1p(exact->low, exact->low, MPFR_RNDD);
        mpfr_log1p(exact->high, exact->high, MPFR_RNDU);
    }
    mpfr_clears(low, high, NULL);
}

static void enclose_result(const hu_exact_softmax *exact, double x, mpfr_t low, mpfr_t high)
{
    if (exact->logarithm) {
        mpfr_t difference;
        init_difference(difference, x, exact->top);
        mpfr_sub(low, difference, exact->high, MPFR_RNDD);
        mpfr_sub(high, difference, exact->low, MPFR_RNDU);
        mpfr_clear(difference);
    } else {
        enclose_term(exact, x, low, high);
        mpfr_div(low, low, exact->high, MPFR_RNDD);
        mpfr_div(high, high, exact->low, MPFR_RNDU);
    }
}

/* Needs an irrational result, which is no tie, no zero, and neither end of its enclosure. */
static bool round_result(const hu_exact_softmax *exact, double x, mpfr_prec_t precision,
                         const hu_format *format, uint64_t *bits)
{
    mpfr_t low, high;
    mpfr_inits2(precision, low, high, NULL);
    enclose_result(exact, x, low, high);
    const bool is_certain = hu_round_enclosure(format, low, high, true, bits);
    mpfr_clears(low, high, NULL);
    return is_certain;
}

static uint64_t round_reciprocal(int64_t count, const hu_format *format)
{
    MPFR_DECL_INIT(y, 64);
    mpfr_set_sj(y, count, MPFR_RNDN);
    const int ternary = mpfr_ui_div(y, 1, y, MPFR_RNDN);
    return hu_round_mpfr(format, y, ternary);
}

static bool settle(hu_exact_softmax *exact, const hu_row *row, double x, mpfr_prec_t precision,
                   uint64_t *bits)
{
    const hu_format *format = hu_dtype_format(row->dtype);
    if (exact->precision < precision)
        enclose_total(exact, row, precision);
    /* These are the only results that are not irrational. */
    if (x == -INFINITY)
        *bits = hu_encode(format, exact->logarithm ? -INFINITY : 0.0);
    else if (exact->logarithm && exact->finite == 1)
        *bits = hu_encode(format, 0.0);
    else if (!exact->logarithm && exact->finite == exact->tops)
        *bits = round_reciprocal(exact->tops, format);
    else
        return round_result(exact, x, precision, format, bits);
    return true;
}

uint64_t hu_exact_softmax_at(hu_exact_softmax *exact, hu_row *row, int64_t j)
{
    uint64_t bits;
    if (row->ctx->engine == HU_ENGINE_FAST &&
        settle(exact, row, row->x[j], MIDDLE_PRECISION, &bits)) {
        row->counts.elements[HU_TIER_COMPENSATED]++;
        return bits;
    }
    row->counts.elements[HU_TIER_MPFR]++;
    for (mpfr_prec_t precision = FIRST_PRECISION; precision <= HU_MOST_ROW_BITS; precision *= 2)
        if (settle(exact, row, row->x[j], precision, &bits) || hu_cancel_requested(row->ctx))
            return bits;
    row->is_undecided = true;
    return bits;
}

void hu_exact_softmax_clear(hu_exact_softmax *exact)
{
    if (exact->precision > 0)
        mpfr_clears(exact->low, exact->high, NULL);
}

/* The logarithm of result j moves with x[k] by (k == j) - softmax(x)[k]. */
static double condition_of(const hu_row *row, double top, bool logarithm, int64_t j)
{
    double others = 0;
    double moved = 0;
    for (int64_t k = 0; k < row->length; k++) {
        const double term = k == j ? 0 : exp(row->x[k] - top);
        others += term;
        moved += term > 0 ? term * (fabs(row->x[k]) + fabs(row->x[j])) : 0;
    }
    const double own = exp(row->x[j] - top);
    const double size = own == 1 ? log1p(others) : top - row->x[j] + log(others + own);
    return moved / (others + own) / (logarithm ? size : 1);
}

void hu_define_softmax(const hu_row *row, double top, bool logarithm)
{
    hu_exact_value *value = row->job->value;
    const double x = row->x[row->job->place];
    if (!isfinite(top) || x == -INFINITY) {
        hu_exact_set_double(value, !isfinite(top) ? NAN : logarithm ? -INFINITY : 0);
        return;
    }
    hu_exact_softmax exact = {top, logarithm};
    enclose_total(&exact, row, value->precision);
    mpfr_t low, high;
    mpfr_inits2(value->precision, low, high, NULL);
    if (!logarithm && exact.finite == exact.tops) {
        mpfr_set_ui(low, 1, MPFR_RNDN);
        hu_exact_set_quotient(value, low, exact.low);
    } else {
        enclose_result(&exact, x, low, high);
        hu_exact_set_between(value, low, high);
    }
    value->condition = condition_of(row, top, logarithm, row->job->place);
    mpfr_clears(low, high, NULL);
    hu_exact_softmax_clear(&exact);
}
