/* The matrix product, with NumPy's rules for vectors and for broadcasting. */
#include <inttypes.h>

#include "ops/rivals/rivals.h"
#include "ops/sums/integers.h"
#include "oracle/base/integers.h"

typedef struct axis {
    int64_t length;
    int64_t stride;
} axis;

/* Axis -1 is the last. One that the tensor lacks, or that has length 1, broadcasts. */
static axis axis_from_end(const hu_tensor *tensor, int negative)
{
    const int index = tensor->shape.rank + negative;
    if (index < 0 || tensor->shape.dims[index] == 1)
        return (axis){1, 0};
    return (axis){tensor->shape.dims[index], tensor->strides[index]};
}

static void add_output(hu_meaning *meaning, int64_t length, int64_t a_stride, int64_t b_stride)
{
    meaning->shape.dims[meaning->shape.rank++] = length;
    hu_sum_add_output_axis(&meaning->sum, length, a_stride, b_stride, 0);
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    HU_TRY(hu_take_sum_type(ctx, call, HU_ALL_INPUTS, meaning));
    const hu_tensor *a = call->inputs[0];
    const hu_tensor *b = call->inputs[1];
    if (a->shape.rank == 0 || b->shape.rank == 0)
        return hu_fail(ctx, HU_INVALID, "%s is a scalar, but needs at least one axis",
                       a->shape.rank == 0 ? "a" : "b");
    const axis a_inner = axis_from_end(a, -1);
    const axis b_inner = axis_from_end(b, b->shape.rank == 1 ? -1 : -2);
    if (a_inner.length != b_inner.length)
        return hu_fail(ctx, HU_INVALID,
                       "a %s has %" PRId64 " columns, but b %s has %" PRId64 " rows",
                       hu_shape_text(&a->shape).text, a_inner.length, hu_shape_text(&b->shape).text,
                       b_inner.length);

    meaning->sum = hu_sum_of(a, b, NULL);
    hu_sum_add_term_axis(&meaning->sum, a_inner.length, a_inner.stride, b_inner.stride);
    for (int i = -(int)hu_max(a->shape.rank, b->shape.rank); i < -2; i++) {
        const axis left = axis_from_end(a, i);
        const axis right = axis_from_end(b, i);
        if (left.length != right.length && left.length != 1 && right.length != 1)
            return hu_fail(ctx, HU_INVALID,
                           "the batch axes of a %s and b %s do not broadcast: %" PRId64
                           " against %" PRId64,
                           hu_shape_text(&a->shape).text, hu_shape_text(&b->shape).text,
                           left.length, right.length);
        add_output(meaning, left.length == 1 ? right.length : left.length, left.stride,
                   right.stride);
    }
    if (a->shape.rank > 1)
        add_output(meaning, axis_from_end(a, -2).length, axis_from_end(a, -2).stride, 0);
    if (b->shape.rank > 1)
        add_output(meaning, axis_from_end(b, -1).length, 0, axis_from_end(b, -1).stride);
    return HU_OK;
}

const hu_op hu_op_matmul = {
    .name = "matmul",
    .onnx = "MatMul",
    .summary = "matrix product, with NumPy's broadcasting",
    .kind = HU_KIND_SUM,
    .inputs = {"a", "b"},
    .required_inputs = 2,
    .infer = infer,
    .rivals = hu_matmul_rivals,
};
