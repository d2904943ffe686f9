/* The general matrix product, alpha * a * b + beta * c. */
#include <inttypes.h>
#include <math.h>

#include "ops/rivals/rivals.h"
#include "ops/sums/integers.h"

enum { ALPHA, BETA, TRANS_A, TRANS_B, BROADCAST };

static const hu_attribute attributes[] = {
    [ALPHA] = {{"alpha", "X", "factor of the product"}, HU_REAL, .defaults = {"1"}},
    [BETA] = {{"beta", "X", "factor of c"}, HU_REAL, .defaults = {"1"}},
    [TRANS_A] = {{"transa", NULL, "transpose a"}, HU_SWITCH, .defaults = {"false"}},
    [TRANS_B] = {{"transb", NULL, "transpose b"}, HU_SWITCH, .defaults = {"false"}},
    [BROADCAST] = {{"broadcast", NULL, "let c broadcast, as it does unless the opset is 6"},
                   HU_SWITCH},
};

/* Input a or b, transposed if its flag says so. */
static hu_status take_matrix(hu_context *ctx, const hu_call *call, int input, hu_tensor *matrix)
{
    const hu_tensor *given = call->inputs[input];
    if (given->shape.rank != 2)
        return hu_fail(ctx, HU_INVALID, "%s has the shape %s, but needs 2 axes",
                       hu_op_input_name(call->op, input).text, hu_shape_text(&given->shape).text);
    const int rows = (int)call->attributes[TRANS_A + input].numbers[0];
    *matrix = (hu_tensor){.dtype = given->dtype,
                          .shape = {2, {given->shape.dims[rows], given->shape.dims[!rows]}},
                          .strides = {given->strides[rows], given->strides[!rows]},
                          .data = given->data};
    return HU_OK;
}

static hu_status take_addend(hu_context *ctx, const hu_call *call, const hu_shape *shape,
                             hu_tensor *view)
{
    const hu_tensor *c = call->inputs[2];
    const hu_value *flag = &call->attributes[BROADCAST];
    const bool broadcasts = flag->is_set ? flag->numbers[0] : call->opset > 6;
    if (!hu_broadcast_view(c, shape, view) || (!broadcasts && !hu_shape_equal(&c->shape, shape)))
        return hu_fail(ctx, HU_INVALID, "c has the shape %s, but needs to %s %s",
                       hu_shape_text(&c->shape).text,
                       broadcasts ? "broadcast to" : "have, without --broadcast,",
                       hu_shape_text(shape).text);
    return HU_OK;
}

/* As in BLAS, a beta of 0 leaves c unread. BLAS does the same with a and b for an alpha of 0, but
 * ONNX Runtime does not. */
static hu_status take_factors(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    hu_sum *sum = &meaning->sum;
    const double alpha = call->attributes[ALPHA].real;
    const double beta = call->inputs[2] ? call->attributes[BETA].real : 0;
    if (meaning->kind != HU_KIND_SUM && (fmod(alpha, 1) != 0 || fmod(beta, 1) != 0))
        return hu_fail(ctx, HU_UNSUPPORTED,
                       "on integers, alpha and beta must be whole numbers, not %g and %g", alpha,
                       call->attributes[BETA].real);
    if (beta == 0)
        sum->operands[HU_ROLE_BIAS] = (hu_operand){0};
    sum->alpha = (float)alpha;
    sum->beta = beta == 0 ? 1 : (float)beta;
    sum->is_scaled = sum->alpha != 1 || sum->beta != 1;
    if (alpha == 0 && meaning->kind == HU_KIND_SUM &&
        hu_offer_reading(meaning, HU_LIBERTY_SKIPS_PRODUCT))
        sum->term_axes[0].extent = 0;
    return HU_OK;
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    hu_tensor a = {0};
    hu_tensor b = {0};
    hu_tensor c = {0};
    HU_TRY(hu_take_sum_type(ctx, call, HU_ALL_INPUTS, meaning));
    HU_TRY(take_matrix(ctx, call, 0, &a));
    HU_TRY(take_matrix(ctx, call, 1, &b));
    if (a.shape.dims[1] != b.shape.dims[0])
        return hu_fail(ctx, HU_INVALID,
                       "a %s has %" PRId64 " columns, but b %s has %" PRId64
                       " rows, after --transa and --transb",
                       hu_shape_text(&a.shape).text, a.shape.dims[1], hu_shape_text(&b.shape).text,
                       b.shape.dims[0]);
    meaning->shape = (hu_shape){2, {a.shape.dims[0], b.shape.dims[1]}};
    if (call->inputs[2])
        HU_TRY(take_addend(ctx, call, &meaning->shape, &c));

    hu_sum *sum = &meaning->sum;
    *sum = hu_sum_of(&a, &b, call->inputs[2]);
    hu_sum_add_term_axis(sum, a.shape.dims[1], a.strides[1], b.strides[0]);
    hu_sum_add_output_axis(sum, a.shape.dims[0], a.strides[0], 0, c.strides[0]);
    hu_sum_add_output_axis(sum, b.shape.dims[1], 0, b.strides[1], c.strides[1]);
    return take_factors(ctx, call, meaning);
}

const hu_op hu_op_gemm = {
    .name = "gemm",
    .onnx = "Gemm",
    .summary = "alpha * a * b + beta * c, for matrices",
    .kind = HU_KIND_SUM,
    .inputs = {"a", "b", "c"},
    .required_inputs = 2,
    .attributes = attributes,
    .attribute_count = HU_COUNT(attributes),
    .infer = infer,
    .rivals = hu_gemm_rivals,
};
