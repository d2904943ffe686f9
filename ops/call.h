/* What many operators ask of their inputs and attributes. Errors name the input or the flag. */
#ifndef HU_OPS_CALL_H
#define HU_OPS_CALL_H

#include "ops/op.h"

#define HU_ALL_INPUTS (~0U)

/* The type of a result made from the inputs in `which` (1 << input; the last bit stands for all
 * later ones): theirs, which must be one float type, unless the call names another. */
hu_status hu_call_float_type(hu_context *ctx, const hu_call *call, unsigned which, hu_dtype *dtype);

/* The same for an operator that also takes integers, or bool, all of one type. */
hu_status hu_call_common_type(hu_context *ctx, const hu_call *call, unsigned which,
                              hu_dtype *dtype);

/* Whole numbers that ONNX has as an attribute in some opsets and as an input in others; -1 stands
 * for the one of the two that it never is. Not set where neither is given. It owns nothing. */
hu_status hu_call_numbers(hu_context *ctx, const hu_call *call, int attribute, int input,
                          hu_value *numbers);

/* An axis of `shape`, counted from the end if negative. `what` is as in "--axis". */
hu_status hu_call_axis(hu_context *ctx, const char *what, const hu_shape *shape, int64_t given,
                       int *axis);

/* The flags that every reduction has, first in its descriptor. Its second input is the axes. */
enum { HU_REDUCE_AXES, HU_REDUCE_KEEPDIMS, HU_REDUCE_NOOP, HU_REDUCE_ATTRIBUTES };
extern const hu_attribute hu_reduce_attributes[HU_REDUCE_ATTRIBUTES];

/* Which axes of the first input a reduction takes, and the shape that it leaves. */
hu_status hu_call_reduction(hu_context *ctx, const hu_call *call, bool reduced[HU_MAX_RANK],
                            hu_shape *shape);

/* The shape to which the inputs in `which` broadcast, by NumPy's rules. */
hu_status hu_call_broadcast(hu_context *ctx, const hu_call *call, unsigned which, hu_shape *shape);

/* `tensor` with `shape`, as a view that owns nothing. False if it does not broadcast to that. */
bool hu_broadcast_view(const hu_tensor *tensor, const hu_shape *shape, hu_tensor *view);

#endif
