/* The definition of the normalizations, as y = scale * (n * x - total) / sqrt(radicand) + bias. */
#ifndef HU_OPS_NORMALIZE_NORM_EXACT_H
#define HU_OPS_NORMALIZE_NORM_EXACT_H

#include "ops/normalize/exact_sums.h"
#include "ops/normalize/norm.h"

/* A row's statistics, none of which is rounded. */
typedef struct hu_exact_norm {
    double n;        /* the length, or 1 where the statistics are given */
    mpfr_t total;    /* n * mean */
    mpfr_t radicand; /* n^2 * (variance + epsilon) */
    mpfr_t root;     /* its square root, if that is rational */
    bool is_rational;
    bool is_undecided; /* HU_MOST_ROW_BITS did not settle some result */
    mpfr_t numerator;  /* scratch */
    mpfr_t term;
} hu_exact_norm;

void hu_exact_norm_init(hu_exact_norm *exact, const hu_row *row, const hu_norm *norm);
void hu_exact_norm_clear(hu_exact_norm *exact);

/* The bits of scale * (x - mean) / sqrt(variance + epsilon) + bias. */
uint64_t hu_exact_norm_at(hu_exact_norm *exact, double x, double scale, double bias,
                          const hu_format *format);

/* The bits of 1 / sqrt(variance + epsilon). */
uint64_t hu_exact_inverse_deviation(hu_exact_norm *exact, const hu_format *format);

#endif
