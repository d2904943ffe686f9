/* One result before it is rounded: a fraction, or a narrow interval around any other number. */
#ifndef HU_ORACLE_EXACT_H
#define HU_ORACLE_EXACT_H

#include <stdint.h>

#include <mpfr.h>

#include "oracle/sum.h"

typedef struct hu_exact_value {
    mpfr_prec_t precision; /* that an interval is worked out with */
    double special;        /* the value, if it is Inf or NaN; else 0 */
    mpq_t low;             /* the value, if these two are equal; else it lies strictly between */
    mpq_t high;
    bool is_huge; /* only the end that is nearer to zero holds */
    /* How much it magnifies relative errors in its terms or inputs, to first order; or NaN. */
    double condition;
} hu_exact_value;

void hu_exact_value_init(hu_exact_value *value, mpfr_prec_t precision);
void hu_exact_value_clear(hu_exact_value *value);

void hu_exact_set_double(hu_exact_value *value, double x);

/* The number that an MPFR function rounded to `y`, given what that function returned. */
void hu_exact_set_rounded(hu_exact_value *value, mpfr_srcptr y, int ternary);

/* A number strictly between two, or equal to both. */
void hu_exact_set_between(hu_exact_value *value, mpfr_srcptr low, mpfr_srcptr high);
void hu_exact_set_quotient(hu_exact_value *value, mpfr_srcptr dividend, mpfr_srcptr divisor);

/* One output of a sum, by the definition. */
void hu_exact_sum_at(const hu_context *ctx, const hu_sum *sum, int64_t output,
                     hu_exact_value *value);

#endif
