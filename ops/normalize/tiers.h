/* Takes a row's results through the tiers: a float64 enclosure, then exact arithmetic. */
#ifndef HU_OPS_NORMALIZE_TIERS_H
#define HU_OPS_NORMALIZE_TIERS_H

#include "ops/normalize/rows.h"

/* Of the results from `first` on, which is a multiple of HU_ROW_MULTIPLE. */
typedef void hu_enclose_fn(const hu_row *row, const void *state, int64_t first, int64_t count,
                           double *low, double *high);

/* The bits of result j. It counts the tier that it took. */
typedef uint64_t hu_exact_fn(hu_row *row, void *state, int64_t j);

/* Whether the engine, the output's type and the row's length allow a float64 enclosure. */
static inline bool hu_row_may_enclose(const hu_row *row)
{
    return row->ctx->engine == HU_ENGINE_FAST && row->dtype != HU_FLOAT64 &&
           row->length <= HU_LONGEST_QUICK_ROW;
}

/* Fills row->bits. `enclose` may be NULL. */
void hu_settle_row(hu_row *row, hu_enclose_fn *enclose, hu_exact_fn *exactly, void *state);

#endif
