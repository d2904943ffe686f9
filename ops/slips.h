/* The usual slips in a tensor's shape: the channels at the other end, and a batch axis that is
 * missing or doubled. */
#ifndef HU_OPS_SLIPS_H
#define HU_OPS_SLIPS_H

#include "ops/node.h"

typedef bool (*hu_fits_fn)(hu_tensor *view, const void *subject);

/* What to do to `x` so that it fits, as in "add a batch axis, as in x[None]"; or NULL. */
const char *hu_shape_remedy(const hu_tensor *x, hu_fits_fn fits, const void *subject);

/* After the node has failed: adds to the error what to do to its first input, if that helps. */
void hu_advise_on_shape(hu_context *ctx, const hu_node *node, hu_tensor **inputs, int output);

#endif
