/* Visits an output in runs along its last axis, on several threads if it is large. */
#ifndef HU_OPS_MOVES_ROWS_H
#define HU_OPS_MOVES_ROWS_H

#include "oracle/tensor.h"

typedef struct hu_run {
    int64_t at[HU_MAX_RANK]; /* the coordinates of its first element */
    int64_t position;        /* the same, in row-major order */
    int64_t count;
    bool follows_row; /* the whole row before it was the run before it, on this thread */
} hu_run;

typedef void (*hu_run_fn)(void *shared, const hu_run *run);

/* `shape` has at least one axis and one element, and each element takes about `cost` reads. */
hu_status hu_each_run(hu_context *ctx, const hu_shape *shape, int64_t cost, hu_run_fn visit,
                      void *shared);

/* Steps the first `rank` coordinates in row-major order. False, and all zero, after the last. */
static inline bool hu_step_coordinates(int rank, const int64_t *dims, int64_t *at)
{
    int axis = rank - 1;
    for (; axis >= 0 && ++at[axis] == dims[axis]; axis--)
        at[axis] = 0;
    return axis >= 0;
}

#endif
