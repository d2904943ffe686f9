/* The middle tier of Softmax: exponentials to 100 bits in integer arithmetic, about ten times
 * sooner than MPFR gives them. */
#ifndef HU_OPS_NORMALIZE_WIDE_EXP_H
#define HU_OPS_NORMALIZE_WIDE_EXP_H

#include "oracle/base/integers.h"
#include "oracle/elementary/rounding.h"

enum { HU_WIDE_EXP_TERMS = 27 };

/* 2^126 / k!, rounded down. */
typedef struct hu_exp_series {
    hu_uint128 coefficients[HU_WIDE_EXP_TERMS];
} hu_exp_series;

void hu_exp_series_init(hu_exp_series *series);

/* Encloses exp(x - top), for finite x <= top. Below e^-1400 the ends are 0 and 2^-2000. */
void hu_enclose_wide_exp(const hu_exp_series *series, double x, double top, mpfr_t low,
                         mpfr_t high);

#endif
