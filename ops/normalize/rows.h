/* Every operator here works on one row at a time: the elements along some axes. This hands each row
 * to a function as doubles, whatever the types and strides, and stores what the function gives. */
#ifndef HU_OPS_NORMALIZE_ROWS_H
#define HU_OPS_NORMALIZE_ROWS_H

#include "ops/op.h"
#include "oracle/exact.h"
#include "oracle/fast/row_kernels.h"

enum { HU_ROW_OPERANDS = 4 };

/* The most precision that is spent on one result. GMP aborts if it runs out of memory. */
enum { HU_MOST_ROW_BITS = 1 << 16 };

/* Each array has room for the length rounded up to HU_ROW_MULTIPLE. */
typedef struct hu_row {
    const struct hu_row_job *job;
    const hu_context *ctx;
    int64_t index;
    int64_t length;
    double *x; /* only its spare room may be written */
    hu_line operands[HU_ROW_OPERANDS];
    double *results;       /* to fill, and then rounded to the type; scratch if the job `settles` */
    void *bits;            /* to fill if it does: the results as elements of the type */
    hu_dtype dtype;        /* of the output */
    hu_tier_counts counts; /* to add to */
    bool is_undecided;     /* to set if HU_MOST_ROW_BITS do not settle a result */
} hu_row;

typedef struct hu_row_job {
    const hu_tensor *x;
    const hu_tensor *operands[HU_ROW_OPERANDS]; /* of x's shape, or NULL */
    unsigned along;                             /* 1 << axis, for each axis of a row */
    bool reduces;                               /* a row has one result, not one for each element */
    bool settles;
    void (*run)(hu_row *row); /* on worker threads */
    const void *detail;
    /* For a `run` that defines one result: which of the row's, and where to put it. */
    int64_t place;
    hu_exact_value *value;
} hu_row_job;

/* The axes from `first` on. */
static inline unsigned hu_axes_from(int first)
{
    return ~0U << first;
}

int64_t hu_row_length(const hu_shape *shape, unsigned along);

/* Fills a row-major output that has at least one element. `counts` may be NULL. */
hu_status hu_run_rows(hu_context *ctx, const hu_row_job *job, const hu_tensor *output,
                      hu_tier_counts *counts);

/* Runs only the row of the output's element `index`, with a job whose `run` defines it. */
hu_status hu_define_in_row(hu_context *ctx, const hu_row_job *job, int64_t index,
                           hu_exact_value *value);

/* Like hu_run_rows, where the results are an audit's limits. Those that are not finite become 0. */
hu_status hu_run_rows_for_limits(hu_context *ctx, const hu_row_job *job, const hu_limits *limits);

/* The relative error that a limit allows for a sum of `terms` and the few steps around it. */
static inline double hu_relative_limit(const hu_limits *limits, int64_t terms)
{
    return (double)terms * hu_unit_roundoff(limits->sums) +
           8 * hu_unit_roundoff(limits->arithmetic);
}

#endif
