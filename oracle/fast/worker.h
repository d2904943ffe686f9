/* One thread's scratch memory for a plan, and the loads that fill it. */
#ifndef HU_ORACLE_FAST_WORKER_H
#define HU_ORACLE_FAST_WORKER_H

#include "oracle/fast/plan.h"
#include "oracle/terms.h"

/* What is added up for each output of a block. */
typedef enum hu_measure { HU_SUMS, HU_MAGNITUDES, HU_NONZEROS, HU_MEASURES } hu_measure;

/* Every chunk of a block's row factor, and the sum of the squares in each row. */
typedef struct hu_kept_rows {
    double *values; /* NULL unless the plan keeps rows, and this is no survey */
    double *squares;
    int64_t first_row; /* -1 at first */
    hu_point origin;
} hu_kept_rows;

typedef struct hu_worker {
    _Alignas(64) const hu_context *ctx; /* aligned so that workers share no cache line */
    const hu_plan *plan;

    hu_span row_span;
    hu_span column_span;
    hu_span term_span;
    hu_span bias_span; /* these two are of each row of the block that is being finished */
    hu_span output_span;
    double *factors[2]; /* two chunks, as loaded */
    double *tile;       /* laid out by tile.c */
    hu_kept_rows kept;

    /* One stretch of `totals_size` doubles, so that a split block's parts add up in one loop. The
     * weights of an output's row and column multiply to a bound on its terms' magnitudes. */
    double *totals;
    int64_t totals_size;
    int64_t totals_pitch;
    double *measures[HU_MEASURES]; /* only HU_SUMS, unless surveying */
    double *row_weights;
    double *column_weights;

    double floor; /* of terms that lie in place */
    double *row_grains;
    double *column_grains;
    double *biases;   /* of one row */
    double *divisors; /* of one row */
    uint32_t *results;
    int64_t *open_in_row;
    hu_tier_counts counts;
} hu_worker;

typedef struct hu_crew {
    hu_context *ctx;
    int count;
    hu_worker *workers;
    char *memory;
} hu_crew;

/* Enough workers for `tasks` tasks, within the limit on scratch memory. Free it even on failure. */
hu_status hu_crew_new(hu_context *ctx, const hu_plan *plan, int64_t tasks, bool surveying,
                      hu_crew *crew);
void hu_crew_add_counts(const hu_crew *crew, hu_tier_counts *counts);
void hu_crew_free(hu_crew *crew);

/* A matrix of this size on one of a worker's `factors`. */
hu_matrix hu_chunk_matrix(double *values, int64_t rows, int64_t columns);

/* How many outputs' terms fit in a chunk of the method HU_ALONG. */
int64_t hu_outputs_along(const hu_plan *plan);

/* Where the walk over one output's terms starts. */
hu_point hu_element_origin(const hu_plan *plan, const hu_element *element, hu_role role);

/* Loads one line, the points of `span` from `origin`. */
void hu_load_line(const hu_plan *plan, hu_role role, const hu_point *origin, const hu_span *span,
                  double *to);

#endif
