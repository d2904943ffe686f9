/* What an audit needs to know of every output's terms, at the speed of the fast engine. */
#ifndef HU_ORACLE_FAST_SURVEY_H
#define HU_ORACLE_FAST_SURVEY_H

#include "oracle/sum.h"

/* Outputs first, first + step, ... The sums leave out the bias and are taken in float64: with n
 * non-zero terms, each is within about n * 2^-53 * magnitudes[j] of the truth. Alpha and beta
 * have been applied. Each array may be read up to HU_MAX_LANES past its end. */
typedef struct hu_surveyed {
    int64_t first;
    int64_t step;
    int64_t count;
    const double *sums;
    const double *lows; /* NULL but in a close survey */
    const double *magnitudes;
    const double *nonzeros;
    const double *biases;   /* or NULL */
    const double *divisors; /* or NULL */
} hu_surveyed;

static inline hu_surveyed hu_surveyed_part(const hu_surveyed *whole, int64_t first, int64_t count)
{
    return (hu_surveyed){.first = whole->first + first * whole->step,
                         .step = whole->step,
                         .count = count,
                         .sums = whole->sums + first,
                         .lows = whole->lows ? whole->lows + first : NULL,
                         .magnitudes = whole->magnitudes + first,
                         .nonzeros = whole->nonzeros + first,
                         .biases = whole->biases ? whole->biases + first : NULL,
                         .divisors = whole->divisors ? whole->divisors + first : NULL};
}

/* `worker` is below ctx->threads, and no two calls run with the same one at once. */
typedef void (*hu_survey_fn)(void *shared, int worker, const hu_surveyed *outputs);

/* Visits each output once. Needs a sum that is not a running one, with no float64 operand. */
hu_status hu_survey(hu_context *ctx, const hu_sum *sum, hu_survey_fn visit, void *shared);

/* The same for any operands, and close enough to judge float64 arithmetic by. Here sums + lows is
 * the whole result, with its bias and divisor, within 2^-84 of its magnitude. Otherwise the sum is
 * NaN, as it is unless that magnitude is 0 or between 2^-900 and 2^900. */
hu_status hu_survey_closely(hu_context *ctx, const hu_sum *sum, hu_survey_fn visit, void *shared);

#endif
