/* The inner loops that take statistics of a row of doubles, and enclose what follows from them.
 * docs/normalizations.md proves the bounds, in which u = 2^-53.
 *
 * Each array has room for its length rounded up to HU_ROW_MULTIPLE. Kernels read and write that
 * room, also of a row that they otherwise only read. */
#ifndef HU_ORACLE_FAST_ROW_KERNELS_H
#define HU_ORACLE_FAST_ROW_KERNELS_H

#include "oracle/fast/kernels.h"

/* Up to this length, a sum errs by at most 24u of its terms' magnitudes. */
#define HU_LONGEST_QUICK_ROW (INT64_C(1) << 32)

/* Element j is values[j * step]. The step is 1, or 0 with HU_MAX_LANES copies of the value. */
typedef struct hu_line {
    const double *values;
    int64_t step;
} hu_line;

static inline double hu_line_at(hu_line line, int64_t j)
{
    return line.values[j * line.step];
}

static inline hu_line hu_line_from(hu_line line, int64_t first)
{
    return (hu_line){line.values + first * line.step, line.step};
}

/* Sums over the differences x - centre. */
typedef struct hu_moments {
    double values;
    double magnitudes;
    double squares;
} hu_moments;

/* A mean that is centre + offset, and one over a deviation, with bounds on their errors. */
typedef struct hu_standardizer {
    double centre;
    double offset;
    double mean_error; /* absolute */
    double inverse;
    double inverse_error; /* relative */
} hu_standardizer;

/* Of exp(x - top). A term with x - top < -200 is taken for 0. */
typedef struct hu_exponentials {
    double tops;   /* how many x equal the top */
    double finite; /* how many are finite */
    double rest;   /* the sum of the terms below the top */
} hu_exponentials;

/* The logarithm of a sum of exp(x - top) lies from `low` to `high`. It is 0 only if `high` is. */
typedef struct hu_log_total {
    double top;
    double low;
    double high;
} hu_log_total;

/* An element's limit is abs(scale) * (abs((x - mean) * inverse) * per_size + constant) +
 * per_bias * abs(bias). */
typedef struct hu_row_limit {
    double mean;
    double inverse;
    double per_size;
    double constant;
    double per_bias;
} hu_row_limit;

/* Or it is relative * (factor * (abs(x) + abs(mean)) + bias) + slack * abs(x - mean). */
typedef struct hu_scaled_limit {
    double mean;
    double factor;
    double bias;
    double relative;
    double slack;
} hu_scaled_limit;

typedef struct hu_row_kernels {
    double (*largest)(double *x, int64_t count); /* NaN if there is one */
    double (*rough_sum)(double *x, int64_t count);
    hu_moments (*moments)(double *x, int64_t count, double centre);
    hu_exponentials (*exponentials)(double *x, int64_t count, double top, double *terms);
    /* Of scale * (x - mean) * inverse + bias. */
    void (*enclose_standardized)(const double *x, hu_line scale, hu_line bias, int64_t count,
                                 const hu_standardizer *by, double *low, double *high);
    /* Of x - top - the logarithm, as far as rounding to float32 or a narrower format can tell. */
    void (*enclose_log_share)(const double *x, int64_t count, const hu_log_total *total,
                              double *low, double *high);
    /* These serve limits. They are plain float64, and give the same bits at every level. */
    hu_moments (*plain_moments)(double *x, int64_t count, double centre);
    void (*limit_standardized)(const double *x, hu_line scale, hu_line bias, int64_t count,
                               const hu_row_limit *by, double *limits);
    void (*limit_scaled)(const double *x, int64_t count, const hu_scaled_limit *by, double *limits);
} hu_row_kernels;

#endif
