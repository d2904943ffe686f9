/* Evenly spaced numbers: start + i * delta, each rounded once, for as long as the exact value is
 * short of the limit. */
#include <gmp.h>
#include <math.h>

#include "ops/moves/inputs.h"
#include "ops/moves/rows.h"
#include "oracle/accumulator.h"
#include "oracle/exact.h"

enum { START, LIMIT, DELTA, OPERANDS };
enum { COST = 16 };

static double real_input(const hu_call *call, int input)
{
    return hu_load_real(call->inputs[input]->data, call->inputs[input]->dtype, 0);
}

/* Sign-extended, so that arithmetic modulo 2^64 is right for every integer type. */
static uint64_t integer_input(const hu_call *call, int input)
{
    const hu_tensor *x = call->inputs[input];
    const uint64_t bits = hu_load_bits(x->data, hu_dtype_size(x->dtype), 0);
    return hu_dtype_is_signed_integer(x->dtype) ? (uint64_t)hu_signed_value(x->dtype, bits) : bits;
}

/* Both saturate, for hu_shape_check to refuse. */
static int64_t count_integers(const hu_call *call)
{
    const bool is_signed = hu_dtype_is_signed_integer(call->inputs[START]->dtype);
    const uint64_t bias = (uint64_t)is_signed << 63;
    const uint64_t delta = integer_input(call, DELTA);
    const bool falls = delta & bias;
    const uint64_t low = integer_input(call, falls ? LIMIT : START) + bias;
    const uint64_t high = integer_input(call, falls ? START : LIMIT) + bias;
    if (high <= low)
        return 0;
    const uint64_t steps = (high - low - 1) / (falls ? -delta : delta);
    return steps < INT64_MAX ? (int64_t)steps + 1 : INT64_MAX;
}

static int64_t count_reals(const hu_call *call)
{
    mpq_t operands[OPERANDS];
    for (int i = 0; i < OPERANDS; i++) {
        mpq_init(operands[i]);
        mpq_set_d(operands[i], real_input(call, i));
    }
    mpq_ptr steps = operands[LIMIT];
    mpq_sub(steps, steps, operands[START]);
    mpq_div(steps, steps, operands[DELTA]);
    mpz_ptr ceiling = mpq_numref(steps);
    mpz_cdiv_q(ceiling, ceiling, mpq_denref(steps));
    const int64_t count = mpz_sgn(ceiling) <= 0       ? 0
                          : mpz_fits_slong_p(ceiling) ? mpz_get_si(ceiling)
                                                      : INT64_MAX;
    for (int i = 0; i < OPERANDS; i++)
        mpq_clear(operands[i]);
    return count;
}

/* Libraries divide in float64, and some subtract in the inputs' own type first. */
static int64_t offer_rounded_count(hu_meaning *meaning, int64_t exact)
{
    const hu_call *call = &meaning->call;
    const double distance = real_input(call, LIMIT) - real_input(call, START);
    const double distances[] = {
        hu_round_to(hu_dtype_format(call->inputs[START]->dtype), HU_NEAREST_EVEN, distance),
        distance};
    for (size_t i = 0; i < HU_COUNT(distances); i++) {
        const double count = fmax(ceil(distances[i] / real_input(call, DELTA)), 0);
        if (count <= (double)HU_MAX_ELEMENTS && (int64_t)count != exact)
            return hu_offer_length(meaning, exact, (int64_t)count);
    }
    return exact;
}

typedef struct range_job {
    const hu_call *call;
    hu_tensor *output;
    bool has_short_delta; /* of at most 24 bits */
} range_job;

static void list_integers(void *shared, const hu_run *run)
{
    const range_job *job = shared;
    const uint64_t start = integer_input(job->call, START);
    const uint64_t delta = integer_input(job->call, DELTA);
    const size_t size = hu_dtype_size(job->output->dtype);
    for (int64_t i = run->position; i < run->position + run->count; i++)
        hu_store_bits(job->output->data, size, i, start + (uint64_t)i * delta);
}

/* Claim: where this says true, *sum is exactly start + i * delta.
 * Needs: a delta of at most 24 bits in float32's range, a finite start, round to nearest.
 * Proof: i has at most 29 bits, so the product is exact. Taking the larger of two addends from
 *   their rounded sum is exact (Dekker), so it gives back the smaller only if nothing was lost.
 * Test: test_range_rounds_each_element_once. */
static bool adds_exactly(double start, double delta, int64_t i, double *sum)
{
    const double product = (double)i * delta;
    *sum = start + product;
    return i < 1 << 29 && *sum - start == product && *sum - product == start;
}

static void list_reals(void *shared, const hu_run *run)
{
    const range_job *job = shared;
    const double start = real_input(job->call, START);
    const double delta = real_input(job->call, DELTA);
    const hu_dtype dtype = job->output->dtype;
    for (int64_t i = run->position; i < run->position + run->count; i++) {
        double sum;
        if (job->has_short_delta && adds_exactly(start, delta, i, &sum)) {
            hu_store_real(job->output->data, dtype, i, sum == 0 ? 0 : sum);
            continue;
        }
        hu_accumulator total;
        hu_accumulator_clear(&total);
        hu_accumulate(&total, start, 1);
        hu_accumulate(&total, (double)i, delta);
        hu_store_bits(job->output->data, hu_dtype_size(dtype), i,
                      hu_accumulator_round(&total, 1, hu_dtype_format(dtype)));
    }
}

static hu_status evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts)
{
    (void)counts;
    range_job job = {&meaning->call, output};
    if (!hu_dtype_format(output->dtype))
        return hu_each_run(ctx, &output->shape, 1, list_integers, &job);
    const double delta = real_input(job.call, DELTA);
    job.has_short_delta =
        ctx->engine == HU_ENGINE_FAST && hu_round_to(&hu_float32, HU_NEAREST_EVEN, delta) == delta;
    return hu_each_run(ctx, &output->shape, COST, list_reals, &job);
}

static hu_status define(hu_context *ctx, const hu_meaning *meaning, int64_t index,
                        hu_exact_value *value)
{
    const double factors[2][2] = {
        {real_input(&meaning->call, START), real_input(&meaning->call, DELTA)}, {1, (double)index}};
    hu_sum sum = {{{factors[0], HU_FLOAT64}, {factors[1], HU_FLOAT64}}, .divisor = 1};
    hu_sum_add_term_axis(&sum, 2, 1, 1);
    hu_exact_sum_at(ctx, &sum, 0, value);
    return hu_check_cancelled(ctx);
}

static hu_status imitate(hu_context *ctx, const hu_meaning *meaning, const hu_working *working,
                         hu_tensor *output)
{
    if (!working->takes_shortcuts)
        return evaluate(ctx, meaning, output, NULL);
    const double delta = real_input(&meaning->call, DELTA);
    double value = real_input(&meaning->call, START);
    for (int64_t i = 0; i < output->shape.dims[0]; i++) {
        hu_store_real(output->data, output->dtype, i, value);
        value = hu_round_to(working->accumulator, HU_NEAREST_EVEN, value + delta);
    }
    return hu_check_cancelled(ctx);
}

/* Below this, the format has every multiple of `grain` as a normal number, or overflows. */
static double exact_below(const hu_format *format, double grain)
{
    return grain < hu_smallest_normal(format) ? 0 : grain / hu_unit_roundoff(format);
}

/* With M the larger of |start| and |y|, i additions err by at most ((1 + u)^i - 1) M, and by at
 * most |i delta| <= 2 M; one of the two is below i u (1 + i u) M. A rounded product and one
 * addition err by less than 4 u M. Nothing rounds while |start| + i |delta| is exact_below. */
static hu_status limit(hu_context *ctx, const hu_meaning *meaning, const hu_limits *limits)
{
    (void)ctx;
    const double start = fabs(real_input(&meaning->call, START));
    const double delta = fabs(real_input(&meaning->call, DELTA));
    const double grain = fmin(hu_grain(start), hu_grain(delta));
    const double exact =
        fmin(exact_below(limits->arithmetic, grain), exact_below(limits->sums, grain));
    const hu_tensor *y = limits->reference;
    const int64_t end = limits->count ? limits->first + *limits->count : y->shape.dims[0];
    for (int64_t i = limits->first; i < end; i++) {
        const double drift = (double)i * hu_unit_roundoff(limits->sums);
        const double relative = drift * (1 + drift) + 4 * hu_unit_roundoff(limits->arithmetic);
        const double size = fmax(start, fabs(hu_load_real(y->data, y->dtype, i)));
        limits->allowed[i - limits->first] =
            start + (double)i * delta < exact ? 0 : relative * size;
    }
    return HU_OK;
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {evaluate, imitate, limit, .define = define};
    HU_TRY(hu_call_common_type(ctx, call, HU_ALL_INPUTS, &meaning->dtype));
    const bool is_real = hu_dtype_format(call->inputs[START]->dtype);
    if (call->inputs[START]->dtype == HU_BOOL)
        return hu_fail(ctx, HU_INVALID, "start is bool, but needs to be a number");
    for (int i = 0; i < OPERANDS; i++) {
        HU_TRY(hu_check_single(ctx, call, i));
        if (is_real && !isfinite(real_input(call, i)))
            return hu_fail(ctx, HU_INVALID, "%s is not finite", hu_op_input_name(call->op, i).text);
    }
    if (is_real ? real_input(call, DELTA) == 0 : integer_input(call, DELTA) == 0)
        return hu_fail(ctx, HU_INVALID, "delta is 0");
    meaning->shape = (hu_shape){
        1, {is_real ? offer_rounded_count(meaning, count_reals(call)) : count_integers(call)}};
    meaning->routine = &routine;
    return HU_OK;
}

const hu_op hu_op_range = {
    .name = "range",
    .onnx = "Range",
    .first_opset = 11,
    .summary = "evenly spaced numbers",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"start", "limit", "delta"},
    .required_inputs = 3,
    .decisive_inputs = 1 << START | 1 << LIMIT | 1 << DELTA,
    .infer = infer,
};
