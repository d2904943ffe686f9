#include "ops/normalize/norm_pairs.h"

#include <math.h>

bool hu_paired_norm_of(hu_exact_norm *exact, hu_paired_norm *paired)
{
    if (!mpfr_regular_p(exact->root))
        return false;
    MPFR_DECL_INIT(part, 53);
    mpfr_div_d(part, exact->total, exact->n, MPFR_RNDN);
    paired->mean.high = mpfr_get_d(part, MPFR_RNDN);
    mpfr_mul_d(exact->term, part, exact->n, MPFR_RNDN);
    mpfr_sub(exact->term, exact->total, exact->term, MPFR_RNDN);
    mpfr_div_d(part, exact->term, exact->n, MPFR_RNDN);
    paired->mean.low = mpfr_get_d(part, MPFR_RNDN);

    MPFR_DECL_INIT(inverse, 127);
    mpfr_sqrt(inverse, exact->radicand, MPFR_RNDN);
    mpfr_d_div(inverse, exact->n, inverse, MPFR_RNDN);
    paired->inverse.high = mpfr_get_d(inverse, MPFR_RNDN);
    mpfr_sub_d(inverse, inverse, paired->inverse.high, MPFR_RNDN);
    paired->inverse.low = mpfr_get_d(inverse, MPFR_RNDN);
    return true;
}

/* Claim: the exact value lies from high + (low - radius) to high + (low + radius), where each
 *   bracket is rounded.
 * Proof: docs/normalizations.md, "The middle tiers". Test: paired_values_keep_their_bound. */
hu_pair hu_paired_norm_at(const hu_paired_norm *paired, double x, double scale, double bias,
                          double *radius)
{
    const hu_pair inverse = paired->inverse;
    const hu_pair rough = hu_exact_sum(x, -paired->mean.high);
    const hu_pair centred = hu_exact_sum(rough.high, rough.low - paired->mean.low);
    hu_pair z = hu_exact_product(centred.high, inverse.high);
    z.low += centred.high * inverse.low + centred.low * inverse.high;
    hu_pair product = hu_exact_product(z.high, scale);
    product.low += z.low * scale;
    /* An exact zero is +0, even with a bias of -0. */
    hu_pair y = hu_exact_sum(product.high, bias + 0.0);
    y.low += product.low;
    *radius = 0x1p-101 * (fabs(product.high) + fabs(y.high)) +
              0x1p-51 * fabs(paired->mean.low * inverse.high * scale);
    return y;
}
