/* The Euclidean norm over some axes. */
#include <math.h>

#include "ops/call.h"
#include "ops/normalize/exact_sums.h"
#include "ops/normalize/plain.h"
#include "ops/normalize/tiers.h"
#include "ops/rivals/rivals.h"

static hu_status find_rows(hu_context *ctx, const hu_call *call, void (*run)(hu_row *),
                           hu_row_job *job)
{
    bool reduced[HU_MAX_RANK];
    hu_shape shape;
    HU_TRY(hu_call_reduction(ctx, call, reduced, &shape));
    *job = (hu_row_job){.x = call->inputs[0], .reduces = true, .run = run};
    for (int axis = 0; axis < HU_MAX_RANK; axis++)
        job->along |= (unsigned)reduced[axis] << axis;
    return HU_OK;
}

/* The definition: an exact sum of squares, and one correctly rounded square root. */
static uint64_t norm_exactly(hu_row *row, void *state, int64_t j)
{
    (void)state;
    (void)j;
    MPFR_DECL_INIT(norm, 64);
    mpfr_t squares;
    mpfr_init2(squares, hu_exact_precision(row->job->x->dtype == HU_FLOAT64));
    hu_sum_exactly(row, 2, squares);
    const int ternary = mpfr_sqrt(norm, squares, MPFR_RNDN);
    mpfr_clear(squares);
    row->counts.elements[HU_TIER_MPFR]++;
    return hu_round_mpfr(hu_dtype_format(row->dtype), norm, ternary);
}

/* Claim: the norm rounds to no less than `low` does and to no more than `high`, or they are NaN.
 * Proof: the sum of squares errs by at most 25u, which the root halves; the root and each product
 *   add u, with u = 2^-53. Where the sum overflows, or squares that underflow change it, the norm
 *   is far outside float32's range, as both ends are.
 * Test: norms_lie_in_their_enclosures. */
static void enclose_norm(const hu_row *row, const void *state, int64_t first, int64_t count,
                         double *low, double *high)
{
    (void)state;
    (void)first;
    (void)count;
    const double norm = sqrt(row->ctx->kernels->rows->moments(row->x, row->length, 0).squares);
    *low = norm * (1 - 0x1p-49);
    *high = norm * (1 + 0x1p-49);
}

static void evaluate_row(hu_row *row)
{
    hu_settle_row(row, hu_row_may_enclose(row) ? enclose_norm : NULL, norm_exactly, NULL);
}

static hu_status evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts)
{
    hu_row_job job;
    HU_TRY(find_rows(ctx, &meaning->call, evaluate_row, &job));
    job.settles = true;
    return hu_run_rows(ctx, &job, output, counts);
}

static void define_row(hu_row *row)
{
    hu_exact_value *value = row->job->value;
    mpfr_t squares, norm;
    mpfr_init2(squares, hu_exact_precision(row->job->x->dtype == HU_FLOAT64));
    mpfr_init2(norm, value->precision);
    hu_sum_exactly(row, 2, squares);
    const int ternary = mpfr_sqrt(norm, squares, MPFR_RNDN);
    hu_exact_set_rounded(value, norm, ternary);
    value->condition = mpfr_regular_p(norm) ? 1 : NAN;
    mpfr_clears(squares, norm, NULL);
}

static hu_status define(hu_context *ctx, const hu_meaning *meaning, int64_t index,
                        hu_exact_value *value)
{
    hu_row_job job;
    HU_TRY(find_rows(ctx, &meaning->call, define_row, &job));
    return hu_define_in_row(ctx, &job, index, value);
}

static void imitate_row(hu_row *row)
{
    const hu_plain *plain = row->job->detail;
    row->results[0] = hu_fit(plain->working.accumulator, sqrt(hu_plain_sum(row, row->x, 0, 2)));
}

static hu_status imitate(hu_context *ctx, const hu_meaning *meaning, const hu_working *working,
                         hu_tensor *output)
{
    hu_row_job job;
    HU_TRY(find_rows(ctx, &meaning->call, imitate_row, &job));
    return hu_run_rows_plainly(ctx, &job, working, output);
}

/* The root halves the sum's relative error. Each square may also be flushed to zero, which takes
 * at most lost / max(y, sqrt(lost)) from the root. */
static void limit_row(hu_row *row)
{
    const hu_limits *limits = row->job->detail;
    const double y = hu_load_real(limits->reference->data, limits->reference->dtype, row->index);
    const double lost = (double)row->length * hu_smallest_normal(limits->sums);
    row->results[0] = y * hu_relative_limit(limits, row->length) / 2 + lost / fmax(y, sqrt(lost));
}

static hu_status limit(hu_context *ctx, const hu_meaning *meaning, const hu_limits *limits)
{
    hu_row_job job;
    HU_TRY(find_rows(ctx, &meaning->call, limit_row, &job));
    job.detail = limits;
    return hu_run_rows_for_limits(ctx, &job, limits);
}

static const hu_routine routine = {
    .evaluate = evaluate, .imitate = imitate, .limit = limit, .define = define};

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const hu_dtype dtype = call->inputs[0]->dtype;
    if (!hu_dtype_format(dtype) && dtype != HU_BOOL)
        return hu_fail(ctx, HU_UNSUPPORTED, "x is %s, and only float types are supported",
                       hu_dtype_name(dtype));
    bool reduced[HU_MAX_RANK];
    HU_TRY(hu_call_float_type(ctx, call, 1, &meaning->dtype));
    meaning->routine = &routine;
    return hu_call_reduction(ctx, call, reduced, &meaning->shape);
}

const hu_op hu_op_reduce_l2 = {
    .name = "reduce_l2",
    .onnx = "ReduceL2",
    .summary = "square root of the sum of squares over some axes",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"x|input|data", "axes"},
    .required_inputs = 1,
    .decisive_inputs = 1 << 1,
    .attributes = hu_reduce_attributes,
    .attribute_count = HU_REDUCE_ATTRIBUTES,
    .infer = infer,
    .rivals = hu_reduction_rivals,
};
