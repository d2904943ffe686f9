/* The self-test's cases: random geometries on data that is hard to round. */
#ifndef HU_CUDA_CHECK_TRIAL_H
#define HU_CUDA_CHECK_TRIAL_H

#include "ops/node.h"
#include "oracle/base/text.h"
#include "oracle/orders/stored.h"

typedef struct hu_trial {
    hu_node node;
    hu_tensor *inputs[HU_MAX_INPUTS];
    hu_text description; /* the operator, its shapes and flags, and the kind of data */
} hu_trial;

/* Numbers 0 to HU_TRIAL_ROUND - 1 pair each operator with each kind of data. */
enum { HU_TRIAL_ROUND = 48 };

/* Free it even on failure. */
hu_status hu_trial_new(hu_context *ctx, int number, hu_trial *trial);
void hu_trial_free(hu_context *ctx, hu_trial *trial);

/* One to four random trees for the sum, with a random rule and arithmetic. Free it even on failure.
 */
hu_status hu_trial_order(hu_context *ctx, int number, const hu_sum *sum, hu_stored_order **stored);

/* What the order is once it has been written as a file and read back. */
hu_status hu_through_a_file(const hu_stored_order *stored, hu_stored_order **read);

#endif
