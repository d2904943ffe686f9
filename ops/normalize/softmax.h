/* Softmax and LogSoftmax of one row, whose largest element is `top`. */
#ifndef HU_OPS_NORMALIZE_SOFTMAX_H
#define HU_OPS_NORMALIZE_SOFTMAX_H

#include "ops/normalize/rows.h"
#include "ops/normalize/wide_exp.h"

/* Fills row->bits. `top` is NaN if any element is. */
void hu_softmax_row(hu_row *row, double top, bool logarithm);

/* The same for the result that the job asks to have defined. */
void hu_define_softmax(const hu_row *row, double top, bool logarithm);

/* The definition, for a finite top. Start by setting the first two, and the precision to 0. */
typedef struct hu_exact_softmax {
    double top;
    bool logarithm;
    mpfr_prec_t precision; /* to which the sum of exp(x - top), or its logarithm, is enclosed */
    mpfr_t low;
    mpfr_t high;
    int64_t tops;
    int64_t finite;
    hu_exp_series series;
} hu_exact_softmax;

/* The bits of result j. It counts the tier that it took. */
uint64_t hu_exact_softmax_at(hu_exact_softmax *exact, hu_row *row, int64_t j);
void hu_exact_softmax_clear(hu_exact_softmax *exact);

#endif
