/* Plain arithmetic on a row, rounded to the working format at every step. */
#ifndef HU_OPS_NORMALIZE_PLAIN_H
#define HU_OPS_NORMALIZE_PLAIN_H

#include "ops/normalize/rows.h"
#include "oracle/strided.h"

/* The detail of a row job that imitates. */
typedef struct hu_plain {
    hu_working working;
    const int64_t *order; /* in which a row's terms are added */
    const void *detail;   /* the operator's own */
} hu_plain;

/* Calls `function`, which is HU_SPECIALISED, so that the compiler sees the usual two formats. */
#define HU_WITH_FORMAT(format, function, ...)                       \
    ((format) == &hu_float32   ? function(&hu_float32, __VA_ARGS__) \
     : (format) == &hu_float64 ? function(&hu_float64, __VA_ARGS__) \
                               : function(format, __VA_ARGS__))

/* The sum of (values[j] - centre)^power over a row, for a power of 1 or 2. */
double hu_plain_sum(const hu_row *row, const double *values, double centre, int power);

/* Runs the job with a hu_plain as its detail. */
hu_status hu_run_rows_plainly(hu_context *ctx, const hu_row_job *job, const hu_working *working,
                              const hu_tensor *output);

#endif
