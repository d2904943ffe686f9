/* ULP distance: the number of steps from one value to another. Neighbours are 1 apart, +0 and -0
 * are 0 apart, Inf is one past the largest number, and two NaNs are equal. Integers are as far
 * apart as their difference. */
#ifndef HU_ORACLE_ULP_H
#define HU_ORACLE_ULP_H

#include "oracle/tensor.h"

/* Distances saturate here, so that JSON readers hold them exactly. */
#define HU_ULP_LIMIT (INT64_C(1) << 53)

/* In place of a distance, for a NaN against a number. */
enum { HU_NAN_MISMATCH = -1 };

typedef struct hu_comparison {
    int64_t elements;
    int64_t equal;     /* at distance 0 */
    int64_t identical; /* in every bit */
    int64_t nan_mismatches;
    /* Over the elements that have a distance; percentiles are by nearest rank. */
    int64_t max;
    int64_t p50;
    int64_t p99;
    /* The first NaN mismatch, else the first element at the largest distance, else the first whose
     * bits differ, else -1. */
    int64_t worst;
} hu_comparison;

/* Needs two row-major tensors of one type and shape. */
hu_status hu_compare(hu_context *ctx, const hu_tensor *first, const hu_tensor *second,
                     hu_comparison *comparison);

/* Likewise; the distances of `count` elements from `start` on. */
void hu_ulp_distances(const hu_tensor *first, const hu_tensor *second, int64_t start, int64_t count,
                      int64_t *distances);

#endif
