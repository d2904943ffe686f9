/* Moves every element of a tensor a little, to see what follows from not knowing it exactly. */
#ifndef HU_AUDIT_MODEL_SHAKE_H
#define HU_AUDIT_MODEL_SHAKE_H

#include "oracle/tensor.h"

/* The first two move all elements alike; any other is a seed for each element's direction. */
enum { HU_SHAKE_UP, HU_SHAKE_OUTWARD, HU_SHAKE_AT_RANDOM };

/* A float64 copy, moved by `amount`, or for 0 by half a step of the tensor's own type. `stream`
 * tells apart the tensors of one shake. */
hu_status hu_shake(hu_context *ctx, const hu_tensor *tensor, double amount, int shake, int stream,
                   hu_tensor **shaken);

#endif
