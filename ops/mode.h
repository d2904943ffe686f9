/* One output of one node, correctly rounded or in some working precision. */
#ifndef HU_OPS_MODE_H
#define HU_OPS_MODE_H

#include "ops/node.h"

/* How nodes are computed. All zeros mean correctly rounded, each to its own type. */
typedef struct hu_mode {
    bool is_unrounded; /* every float tensor is float64, computed in float64 */
    /* In working precision, if it has an accumulator; float64 tensors keep their own. */
    hu_working working;
    /* Operands are first rounded to this precision: those of sums for TF32, else all, and results
     * too. Its range is imposed only with `overflows`. */
    const hu_format *precision;
    hu_rounding rounding;
    bool overflows;
    /* If not 0, a seed by which float32 and float64 results that seem rounded move by up to a step.
     */
    uint64_t nudge;
} hu_mode;

/* With `shape_only`, the result is all zeros and takes no memory. */
hu_status hu_compute_in_mode(hu_context *ctx, const hu_node *node, hu_tensor *const *inputs,
                             int output, const hu_mode *mode, bool shape_only, hu_tensor **result,
                             hu_tier_counts *counts);

#endif
