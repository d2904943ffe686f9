#include "audit/model/wider.h"

#include <math.h>

#include "audit/model/shake.h"
#include "audit/model/strays.h"
#include "ops/mode.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/convert.h"

enum { RANDOM_SHAKES = 12, UNSHAKEN = -1 };
#define ELEMENT_LIMIT 10.0
#define TENSOR_LIMIT 1.0

typedef struct trial {
    hu_context *ctx;
    const hu_evaluated *evaluated;
    const bool *is_copy;
    const hu_format *declared;
    hu_tensor **inputs;
    hu_tensor *centre; /* the unrounded result on the inputs as they are */
    /* For each element: the mean square of the random shakes' effect, and the largest effect of one
     * that moves all inputs alike. NaN where a shake leaves the operator's domain. */
    double *random;
    double *alike;
} trial;

static hu_status compute(const trial *test, int shake, hu_tensor **output)
{
    const hu_call *call = &test->evaluated->meaning->call;
    hu_status status = HU_OK;
    for (int i = 0; i < call->input_count && status == HU_OK; i++) {
        if (test->is_copy[i] && shake != UNSHAKEN)
            status = hu_shake(test->ctx, call->inputs[i],
                              hu_copy_format(call->inputs[i]->dtype, test->declared), 0, shake, i,
                              &test->inputs[i]);
        else if (call->inputs[i])
            test->inputs[i] = hu_tensor_retain(call->inputs[i]);
    }
    hu_tier_counts unused = {{0}};
    if (status == HU_OK)
        status = hu_compute_in_mode(test->ctx, test->evaluated->node, test->inputs, call->output,
                                    &(hu_mode){.is_unrounded = true}, false, output, &unused);
    for (int i = 0; i < call->input_count; i++) {
        hu_tensor_free(test->inputs[i]);
        test->inputs[i] = NULL;
    }
    return status;
}

static void add_effect(const trial *test, int shake, const hu_tensor *shaken)
{
    const int64_t elements = hu_shape_elements(&shaken->shape);
    for (int64_t first = 0; first < elements; first += HU_CHUNK) {
        const int64_t count = hu_min(HU_CHUNK, elements - first);
        double centre[HU_CHUNK], moved[HU_CHUNK];
        hu_tensor_read_reals(test->centre, first, count, centre);
        hu_tensor_read_reals(shaken, first, count, moved);
        for (int64_t i = 0; i < count; i++) {
            const double effect = moved[i] == centre[i] ? 0 : fabs(moved[i] - centre[i]);
            if (shake >= HU_SHAKE_AT_RANDOM)
                test->random[first + i] += effect * effect / RANDOM_SHAKES;
            else
                test->alike[first + i] = fmax(test->alike[first + i], effect);
        }
    }
}

/* The error as a share of what the element is allowed. */
static double score(const hu_format *format, double got, double centre, double spread, double noise)
{
    if (hu_same_real(got, centre))
        return 0;
    if (!format)
        return spread > 0 ? 0 : INFINITY;
    if (!isfinite(centre) && isfinite(got) && !isfinite(spread))
        return 0; /* as for the logarithm of a value that was rounded to zero */
    if (isinf(got))
        return hu_round_to(format, HU_NEAREST_EVEN, centre + copysign(spread, got)) == got
                   ? 0
                   : INFINITY;
    const double share = fabs(got - centre) / (spread + hu_spacing_at(format, got) / 2 + noise);
    return isnan(share) ? INFINITY : share;
}

/* What float32 arithmetic adds, where the shakes have next to no effect. A mask has no part in it.
 */
static double arithmetic_noise(const hu_tensor *centre)
{
    return 16 * hu_unit_roundoff(&hu_float32) *
           hu_stray_from(centre, true, NULL).rms[HU_OPEN_ELEMENTS];
}

static bool is_explained(const trial *test, const hu_tensor *got)
{
    const int64_t elements = hu_shape_elements(&got->shape);
    const double noise = arithmetic_noise(test->centre);
    double squares = 0;
    for (int64_t first = 0; first < elements; first += HU_CHUNK) {
        const int64_t count = hu_min(HU_CHUNK, elements - first);
        double centre[HU_CHUNK], values[HU_CHUNK];
        hu_tensor_read_reals(test->centre, first, count, centre);
        hu_tensor_read_reals(got, first, count, values);
        for (int64_t i = 0; i < count; i++) {
            const double spread =
                test->random ? fmax(sqrt(test->random[first + i]), test->alike[first + i]) : 0;
            const double share = score(hu_copy_format(got->dtype, test->declared), values[i],
                                       centre[i], spread, noise);
            if (share > ELEMENT_LIMIT)
                return false;
            squares += share * share;
        }
    }
    /* The mean of a few squares strays. */
    return sqrt(squares / (double)elements) <= TENSOR_LIMIT * (1 + 3 / sqrt((double)elements));
}

static hu_status run_trial(trial *test, const hu_tensor *got, bool *explained)
{
    hu_context *ctx = test->ctx;
    const size_t elements = (size_t)hu_shape_elements(&got->shape);
    const int64_t inputs = hu_max(test->evaluated->meaning->call.input_count, HU_MAX_INPUTS);
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)inputs, sizeof(hu_tensor *), &test->inputs));
    HU_TRY(hu_alloc_zeroed(ctx, elements, sizeof(double), &test->random));
    HU_TRY(hu_alloc_zeroed(ctx, elements, sizeof(double), &test->alike));
    HU_TRY(compute(test, UNSHAKEN, &test->centre));
    for (int shake = 0; shake < HU_SHAKE_AT_RANDOM + RANDOM_SHAKES; shake++) {
        hu_tensor *shaken = NULL;
        HU_TRY(compute(test, shake, &shaken));
        if (hu_shape_equal(&shaken->shape, &got->shape))
            add_effect(test, shake, shaken);
        hu_tensor_free(shaken);
    }
    *explained = is_explained(test, got);
    return HU_OK;
}

bool hu_follows_wide(const hu_tensor *wide, const hu_tensor *reference, bool rounds,
                     const hu_format *declared, const hu_tensor *got)
{
    if (rounds)
        return is_explained(&(trial){.declared = declared, .centre = (hu_tensor *)wide}, got);
    const hu_format *format = hu_copy_format(got->dtype, declared);
    const int64_t elements = hu_shape_elements(&got->shape);
    bool shows = false;
    for (int64_t first = 0; first < elements; first += HU_CHUNK) {
        const int64_t count = hu_min(HU_CHUNK, elements - first);
        double unrounded[HU_CHUNK], right[HU_CHUNK], values[HU_CHUNK];
        hu_tensor_read_reals(wide, first, count, unrounded);
        hu_tensor_read_reals(reference, first, count, right);
        hu_tensor_read_reals(got, first, count, values);
        for (int64_t i = 0; i < count; i++) {
            if (hu_same_real(values[i], right[i]))
                continue;
            if (values[i] !=
                (format ? hu_round_to(format, HU_NEAREST_EVEN, unrounded[i]) : unrounded[i]))
                return false;
            shows = true;
        }
    }
    return shows;
}

static double nearest_that_rounds_to(const hu_format *format, double copy, double wide)
{
    if (hu_round_to(format, HU_NEAREST_EVEN, wide) == copy)
        return wide;
    /* Just across a boundary, as float32's own errors can put it. */
    const double moved = wide + copysign(hu_spacing_at(format, wide) / 16, copy - wide);
    return isfinite(wide) && hu_round_to(format, HU_NEAREST_EVEN, moved) == copy ? moved : copy;
}

typedef struct confining {
    const hu_tensor *copy;
    const hu_format *format;
} confining;

static void confine_chunk(const void *shared, int64_t first, int64_t count, double *values)
{
    const confining *to = shared;
    double copies[HU_CHUNK];
    hu_tensor_read_reals(to->copy, first, count, copies);
    for (int64_t i = 0; i < count; i++)
        values[i] = nearest_that_rounds_to(to->format, copies[i], values[i]);
}

hu_status hu_confine(hu_context *ctx, const hu_tensor *wide, const hu_tensor *copy,
                     const hu_format *declared, hu_tensor **confined)
{
    const confining to = {copy, hu_copy_format(copy->dtype, declared)};
    return hu_tensor_map(ctx, wide, HU_FLOAT64, confine_chunk, &to, confined);
}

void hu_name_wider_intermediate(hu_result *result)
{
    result->cause_count = 0;
    result->outside_bound = 0;
    result->has_unnamed_fault = false;
    hu_result_decide(result, HU_ROUNDING, false,
                     "is what inputs give that are wider than their copies in the dump");
    hu_result_add_cause(
        result, HU_CAUSE_WIDER_INTERMEDIATE, 1,
        "the runtime seems to keep float32 between 16-bit nodes and to dump rounded "
        "copies, which is allowed");
}

hu_status hu_try_wider_inputs(hu_context *ctx, const hu_evaluated *evaluated, const bool *is_copy,
                              const hu_format *declared, const hu_tensor *got, hu_result *result)
{
    trial test = {ctx, evaluated, is_copy, declared};
    bool explained = false;
    const hu_status status = run_trial(&test, got, &explained);
    if (explained)
        hu_name_wider_intermediate(result);
    hu_free(ctx, (void *)test.inputs);
    hu_free(ctx, test.random);
    hu_free(ctx, test.alike);
    hu_tensor_free(test.centre);
    return status;
}
