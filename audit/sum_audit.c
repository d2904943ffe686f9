#include "audit/sum_audit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "audit/precision.h"

typedef struct evidence {
    const hu_sum_case *audited;
    hu_element_findings elements;
    hu_sample sample;
    hu_hypothesis hypotheses[HU_INPUT_RIVALS];
} evidence;

static double share(int64_t part, int64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : 0;
}

static void record_measures(const evidence *found, hu_result *result)
{
    const hu_element_findings *elements = &found->elements;
    const double finite = (double)(elements->finite > 0 ? elements->finite : 1);
    result->outside_bound = elements->outside;
    result->scaled = (hu_scaled_errors){.max = elements->scaled_max,
                                        .rms = sqrt(elements->scaled_squares / finite),
                                        .mean = elements->scaled_sum / finite};
    result->sampled = found->sample.count;
    result->tensor_score = hu_tensor_score(&found->sample);
    if (elements->worst >= 0 && result->correctly_rounded < result->comparison.elements)
        result->worst = (hu_worst){.index = elements->worst, .bound = elements->worst_bound};
}

static void name_liberties(const hu_element_findings *elements, hu_result *result)
{
    if (elements->padding_skipped > 0)
        hu_result_add_cause(result, HU_CAUSE_PADDING_SKIPPED, 1,
                            "%" PRId64 " elements are what skipping the padding gives; multiplying "
                            "it by a weight that is not finite gives NaN, and both are allowed",
                            elements->padding_skipped);
    if (elements->gaps_multiplied > 0)
        hu_result_add_cause(
            result, HU_CAUSE_GAPS_MULTIPLIED, 1,
            "%" PRId64 " elements are NaN, as when the gaps between and around the "
            "inputs are zeros that meet a weight that is not finite, which is allowed",
            elements->gaps_multiplied);
    if (elements->rounded_before_bias > 0 && elements->outside == 0)
        hu_result_add_cause(result, HU_CAUSE_ROUNDED_BEFORE_BIAS, 1,
                            "%" PRId64 " elements need the sum to have been rounded before the "
                            "bias was added as well as after, which is allowed",
                            elements->rounded_before_bias);
}

static void name_hypothesis(const evidence *found, hu_rival rival, hu_result *result)
{
    static const hu_cause_id causes[HU_INPUT_RIVALS] = {
        HU_CAUSE_TF32_INPUTS, HU_CAUSE_FLOAT16_INPUTS, HU_CAUSE_BFLOAT16_INPUTS};
    const hu_hypothesis *hypothesis = &found->hypotheses[rival];
    const hu_reading *reading = &hypothesis->reading;
    const char *format = hu_rival_arithmetic(rival, NULL).inputs->name;
    hu_result_add_cause(result, causes[rival], hypothesis->explains,
                        "it matches the reference with %s %s to %s%s; if that is intended, pass "
                        "--precision %s",
                        !reading->rounds_b   ? "the first input"
                        : !reading->rounds_a ? "the second input"
                                             : "the inputs",
                        reading->rounding == HU_TOWARD_ZERO ? "truncated" : "rounded", format,
                        hypothesis->rounds_output ? ", and the output too" : "", format);
}

/* Names every input precision that fits about as well as the best, and says whether one did. */
static bool name_input_precisions(const evidence *found, hu_result *result)
{
    bool fits[HU_INPUT_RIVALS];
    double best = INFINITY;
    for (hu_rival rival = 0; rival < HU_INPUT_RIVALS; rival++) {
        fits[rival] = found->hypotheses[rival].fits && !found->elements.breaks[rival];
        best = fits[rival] ? fmin(best, found->hypotheses[rival].score) : best;
    }
    for (hu_rival rival = 0; rival < HU_INPUT_RIVALS; rival++)
        if (fits[rival] && found->hypotheses[rival].score <= fmax(2 * best, 0.5))
            name_hypothesis(found, rival, result);
    return isfinite(best);
}

/* About how many of some values carry their weight: all if they are equal, 1 if one dominates. */
static double spread(double squares, double fourth_powers)
{
    return squares * squares / fourth_powers;
}

/* Winograd and FFT kernels spread a small error over many elements, whatever their own terms. */
static bool name_fast_convolution(const evidence *found, hu_result *result)
{
    const hu_sum *sum = found->audited->sum;
    const hu_element_findings *elements = &found->elements;
    int64_t taps = 1;
    for (int w = 0; w < sum->window_count; w++)
        taps *= sum->term_axes[sum->windows[w].term_axis].extent;
    const hu_format *accumulator = found->audited->declared.accumulator;
    if (taps == 1 || !sum->operands[HU_ROLE_B].data || !hu_format_holds(accumulator, &hu_float32))
        return false;
    const double relative =
        sqrt(elements->error_squares / elements->exact_squares) / hu_unit_roundoff(accumulator);
    const double errors = spread(elements->error_squares, elements->error_fourth_powers);
    const double outputs = spread(elements->exact_squares, elements->exact_fourth_powers);
    if (!(relative <= 128 && errors >= 8 && errors >= outputs / 100))
        return false;
    hu_result_add_cause(result, HU_CAUSE_FAST_CONVOLUTION, 1,
                        "the error is spread out and only %.3g u of the output's RMS, as with a "
                        "Winograd or FFT convolution, which obeys no bound for each element",
                        relative);
    return true;
}

static bool is_convicted(const evidence *found)
{
    for (hu_rival rival = 0; rival < HU_INPUT_RIVALS; rival++)
        if (found->hypotheses[rival].convicts)
            return true;
    return false;
}

/* Whether anything fails but Inf and NaN. */
static bool numbers_fail(const evidence *found, const hu_result *result)
{
    const hu_element_findings *elements = &found->elements;
    return elements->outside > elements->overflowed + elements->unexplained_specials ||
           result->tensor_score > HU_TENSOR_LIMIT || is_convicted(found);
}

static void describe_failure(const evidence *found, const hu_result *result, char *text,
                             size_t size)
{
    if (result->outside_bound > 0)
        snprintf(
            text, size,
            "has %" PRId64 " of %" PRId64 " elements further off than %.50s can be in any order",
            result->outside_bound, result->comparison.elements, hu_arithmetic_text(result).text);
    else if (result->tensor_score > HU_TENSOR_LIMIT)
        snprintf(text, size, "has errors %.3g times the allowance for %.50s, where %g is the limit",
                 result->tensor_score, hu_arithmetic_text(result).text, HU_TENSOR_LIMIT);
    else if (is_convicted(found))
        snprintf(text, size, "has errors that follow a rounding of its inputs");
}

static hu_status explain_failure(const evidence *found, hu_result *result)
{
    const hu_element_findings *elements = &found->elements;
    const int64_t specials = elements->overflowed + elements->unexplained_specials;
    const bool proven = elements->outside > 0;
    if (elements->overflowed > 0)
        hu_result_add_cause(result, HU_CAUSE_INTERMEDIATE_OVERFLOW,
                            share(elements->overflowed, elements->outside),
                            "%" PRId64 " elements are Inf or NaN where a value on the way can "
                            "overflow",
                            elements->overflowed);
    if (elements->unexplained_specials > 0) {
        hu_result_decide(result, HU_WRONG, true,
                         "disagrees with the reference about Inf or NaN on %" PRId64 " of %" PRId64
                         " elements",
                         specials, result->comparison.elements);
        return HU_OK;
    }
    if (!numbers_fail(found, result)) {
        hu_result_decide(result, HU_IMPRECISE, true,
                         "overflowed on the way to %" PRId64 " of %" PRId64 " elements", specials,
                         result->comparison.elements);
        return HU_OK;
    }

    char failure[HU_SENTENCE_SIZE / 2] = "";
    describe_failure(found, result, failure, sizeof failure);
    if (name_input_precisions(found, result) || name_fast_convolution(found, result)) {
        hu_result_decide(result, HU_IMPRECISE, proven, "%s, and less precision explains it",
                         failure);
        return HU_OK;
    }
    bool within;
    HU_TRY(hu_within_16_bits(found->audited, &found->sample, elements, &within));
    hu_result_decide(result, within ? HU_IMPRECISE : HU_WRONG, proven, "%s%s", failure,
                     within
                         ? "; 16-bit inputs or sums could be that far off, but no cause that was "
                           "tried fits"
                         : ", and less precision does not explain it");
    result->has_unnamed_fault = true;
    return HU_OK;
}

/* Where the numbers show that a result went through float16, its range explains the rest. */
static void excuse_float16_overflows(evidence *found)
{
    hu_element_findings *elements = &found->elements;
    if (found->hypotheses[HU_RIVAL_FLOAT16].fits && !elements->breaks[HU_RIVAL_FLOAT16]) {
        elements->overflowed += elements->float16_overflows;
        elements->unexplained_specials -= elements->float16_overflows;
    }
}

static hu_status try_hypotheses(evidence *found)
{
    HU_TRY(hu_complete_sample(found->audited, &found->sample));
    for (hu_rival rival = 0; rival < HU_INPUT_RIVALS; rival++)
        found->hypotheses[rival] = hu_try_hypothesis(found->audited, &found->sample, rival);
    excuse_float16_overflows(found);
    return HU_OK;
}

static hu_status decide(evidence *found, hu_result *result)
{
    const hu_arithmetic *declared = &found->audited->declared;
    const bool all_equal = result->correctly_rounded == result->comparison.elements;
    record_measures(found, result);
    if (!all_equal && (found->elements.outside > 0 || numbers_fail(found, result) ||
                       hu_could_be_convicted(&found->sample)))
        HU_TRY(try_hypotheses(found));
    name_liberties(&found->elements, result);
    if (!all_equal && (found->elements.outside > 0 || numbers_fail(found, result)))
        return explain_failure(found, result);

    result->tf32_would_pass = !declared->inputs && declared->output == &hu_float32 &&
                              found->sample.count > 0 &&
                              hu_tf32_would_pass(found->audited, &found->sample);
    if (!all_equal)
        hu_result_decide(result, HU_ROUNDING, true,
                         "differs from the correctly rounded result on %" PRId64 " of %" PRId64
                         " elements, by no more than %.50s does in some order",
                         result->comparison.elements - result->correctly_rounded,
                         result->comparison.elements, hu_arithmetic_text(result).text);
    return HU_OK;
}

hu_status hu_audit_sum(const hu_sum_case *audited, hu_result *result)
{
    evidence found = {audited};
    HU_TRY(hu_test_elements(audited, &found.elements));
    hu_status status = hu_take_sample(audited, &found.sample);
    if (status == HU_OK)
        status = decide(&found, result);
    hu_sample_free(audited->ctx, &found.sample);
    return status;
}
