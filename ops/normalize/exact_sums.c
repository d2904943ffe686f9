#include "ops/normalize/exact_sums.h"

#include "oracle/accumulator.h"

mpfr_prec_t hu_exact_precision(bool has_float64)
{
    const hu_format *widest = has_float64 ? &hu_float64 : &hu_float32;
    return 2 * (hu_max_exponent(widest) - hu_min_exponent(widest) + widest->precision) + 128;
}

/* The same number, several times sooner. */
static void accumulate(const hu_row *row, int power, mpfr_t total)
{
    hu_accumulator sum;
    hu_accumulator_clear(&sum);
    for (int64_t j = 0; j < row->length && !hu_cancel_requested(row->ctx); j++)
        hu_accumulate(&sum, row->x[j], power == 2 ? row->x[j] : 1);
    MPFR_DECL_INIT(limb, 64);
    mpfr_set_d(total, sum.special, MPFR_RNDN);
    for (int i = sum.lowest; i <= sum.highest; i++) {
        mpfr_set_sj_2exp(limb, sum.limbs[i], HU_LIMB_BITS * i + HU_LOWEST_LIMB_EXPONENT, MPFR_RNDN);
        mpfr_add(total, total, limb, MPFR_RNDN);
    }
}

void hu_sum_exactly(const hu_row *row, int power, mpfr_t total)
{
    if (row->ctx->engine == HU_ENGINE_FAST) {
        accumulate(row, power, total);
        return;
    }
    MPFR_DECL_INIT(term, 2 * 53);
    mpfr_set_zero(total, 1);
    for (int64_t j = 0; j < row->length && !hu_cancel_requested(row->ctx); j++) {
        mpfr_set_d(term, row->x[j], MPFR_RNDN);
        if (power == 2)
            mpfr_sqr(term, term, MPFR_RNDN);
        mpfr_add(total, total, term, MPFR_RNDN);
    }
}
