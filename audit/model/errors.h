/* How much of a layer's error is its own, and how much it inherits. These measures inform; no
 * verdict rests on them. */
#ifndef HU_AUDIT_MODEL_ERRORS_H
#define HU_AUDIT_MODEL_ERRORS_H

#include "oracle/tensor.h"

/* Over the elements that are finite in all three tensors. */
typedef struct hu_difference {
    double max;
    double relative; /* its RMS, as a share of the reference's */
} hu_difference;

typedef struct hu_errors {
    hu_difference own;       /* got, against the local reference */
    hu_difference inherited; /* the local reference, against the reference */
    hu_difference total;     /* got, against the reference */
} hu_errors;

/* `reference` comes from the graph's inputs, and `local` from the inputs that the runner gave the
 * node. All three have one shape. */
hu_status hu_measure_errors(hu_context *ctx, const hu_tensor *got, const hu_tensor *local,
                            const hu_tensor *reference, hu_errors *errors);

#endif
