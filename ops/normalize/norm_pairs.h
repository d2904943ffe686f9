/* The middle tier of the normalizations, for float64 results: pairs of doubles. */
#ifndef HU_OPS_NORMALIZE_NORM_PAIRS_H
#define HU_OPS_NORMALIZE_NORM_PAIRS_H

#include "ops/normalize/norm_exact.h"
#include "ops/normalize/pairs.h"

typedef struct hu_paired_norm {
    hu_pair mean;
    hu_pair inverse; /* of the deviation */
} hu_paired_norm;

/* False unless variance + epsilon is finite and positive. Needs moderate inputs. */
bool hu_paired_norm_of(hu_exact_norm *exact, hu_paired_norm *paired);

/* scale * (x - mean) * inverse + bias, to within *radius. */
hu_pair hu_paired_norm_at(const hu_paired_norm *paired, double x, double scale, double bias,
                          double *radius);

#endif
