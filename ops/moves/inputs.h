/* What several moves ask of their inputs and attributes. */
#ifndef HU_OPS_MOVES_INPUTS_H
#define HU_OPS_MOVES_INPUTS_H

#include <inttypes.h>

#include "ops/call.h"
#include "oracle/base/integers.h"
#include "oracle/strided.h"

/* For attributes whose range only the inputs can tell. */
#define HU_ANY_NUMBER HU_NUMBER, INT64_MIN, INT64_MAX
#define HU_ANY_NUMBERS HU_NUMBERS, INT64_MIN, INT64_MAX

/* Like hu_call_numbers, but one of the two must be given. */
hu_status hu_needed_numbers(hu_context *ctx, const hu_call *call, int attribute, int input,
                            hu_value *numbers);

/* The same, as a shape that is not yet checked. */
hu_status hu_needed_shape(hu_context *ctx, const hu_call *call, int attribute, int input,
                          hu_shape *shape);

/* The distinct axes of `shape` that `given` names, or all in order if it is not set. */
hu_status hu_distinct_axes(hu_context *ctx, const char *what, const hu_shape *shape,
                           const hu_value *given, int axes[HU_MAX_RANK], int *count);

/* Refuses a result with too many axes. */
hu_status hu_check_result_rank(hu_context *ctx, int64_t rank);

/* Refuses two inputs of different types. */
hu_status hu_check_same_type(hu_context *ctx, const hu_call *call, int first, int second);

/* Refuses an input that is given and has not exactly one element. */
hu_status hu_check_single(hu_context *ctx, const hu_call *call, int input);

/* Refuses an input that is given and is not of an integer type. */
hu_status hu_check_integers(hu_context *ctx, const hu_call *call, int input);

/* The product of two lengths. It saturates, for hu_shape_check to refuse. */
static inline int64_t hu_times_length(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

/* A HU_REAL attribute, which is 0 if not given, as the bits of an element of the first input. */
hu_status hu_fill_value(hu_context *ctx, const hu_call *call, int attribute, uint64_t *bits);

/* The length under the call's reading. Notes the other reading if the two differ. */
int64_t hu_offer_length(hu_meaning *meaning, int64_t exact, int64_t in_floating_point);

/* Makes `view`, which lies in the first input, the result. */
void hu_give_view(hu_meaning *meaning, const hu_tensor *view);

#endif
