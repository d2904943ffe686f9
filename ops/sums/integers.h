/* Sums of integers, which are functions: exact, and then wrapped to the type. */
#ifndef HU_OPS_SUMS_INTEGERS_H
#define HU_OPS_SUMS_INTEGERS_H

#include "ops/call.h"

/* Like hu_call_float_type, for an operator that ONNX also defines on integers of 32 and 64 bits.
 * For those it makes the meaning a function, which computes whatever meaning->sum comes to say: a
 * sum without windows, whose alpha and beta are whole numbers. */
hu_status hu_take_sum_type(hu_context *ctx, const hu_call *call, unsigned which,
                           hu_meaning *meaning);

#endif
