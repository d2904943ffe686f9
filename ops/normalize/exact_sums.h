/* A row's sum, and its sum of squares, without error. */
#ifndef HU_OPS_NORMALIZE_EXACT_SUMS_H
#define HU_OPS_NORMALIZE_EXACT_SUMS_H

#include "ops/normalize/rows.h"
#include "oracle/elementary/rounding.h"

/* Enough bits for any sum of products of two inputs and two lengths. Every 16-bit value is a
 * float32. */
mpfr_prec_t hu_exact_precision(bool has_float64);

/* The sum of x^power, for a power of 1 or 2. `total` needs hu_exact_precision. */
void hu_sum_exactly(const hu_row *row, int power, mpfr_t total);

#endif
