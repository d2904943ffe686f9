/* Moves every element of a tensor a little, to see what follows from not knowing it exactly. */
#ifndef HU_AUDIT_MODEL_SHAKE_H
#define HU_AUDIT_MODEL_SHAKE_H

#include "oracle/tensor.h"

/* The first two move all elements alike; any other is a seed for each element's direction. */
enum { HU_SHAKE_UP, HU_SHAKE_OUTWARD, HU_SHAKE_AT_RANDOM };

/* The format in which a float tensor is a copy: its own, unless `declared` is a narrower one. */
const hu_format *hu_copy_format(hu_dtype dtype, const hu_format *declared);

/* A float64 copy, moved by half a step of `format`, or if that is NULL by `amount`. `stream`
 * tells apart the tensors of one shake. */
hu_status hu_shake(hu_context *ctx, const hu_tensor *tensor, const hu_format *format, double amount,
                   int shake, int stream, hu_tensor **shaken);

#endif
