#include "audit/sum_audit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "audit/bits.h"
#include "audit/causes/precision_clues.h"
#include "oracle/base/integers.h"

static double share(int64_t part, int64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : 0;
}

static void record_measures(const hu_clues *found, hu_result *result)
{
    const hu_element_findings *elements = &found->elements;
    const double finite = fmax(elements->moments[HU_FINITE_ERRORS], 1);
    result->outside_bound = elements->outside;
    result->scaled = (hu_scaled_errors){.max = elements->moments[HU_SCALED_MAX],
                                        .rms = sqrt(elements->moments[HU_SCALED_SQUARES] / finite),
                                        .mean = elements->moments[HU_SCALED_SUM] / finite};
    hu_measure_sum_bits(found->audited, &found->sample, result);
    result->sampled = found->sample.count;
    result->tensor_score = hu_tensor_score(&found->sample);
    if (elements->worst >= 0 && result->correctly_rounded < result->comparison.elements)
        result->worst = (hu_worst){.index = elements->worst, .bound = elements->worst_bound};
}

static void name_liberties(const hu_element_findings *elements, bool has_cause, hu_result *result)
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
    if (elements->rounded_before_bias > 0 && elements->outside == 0 && !has_cause)
        hu_result_add_cause(result, HU_CAUSE_ROUNDED_BEFORE_BIAS, 1,
                            "%" PRId64 " elements need the sum to have been rounded before the "
                            "bias was added as well as after, which is allowed",
                            elements->rounded_before_bias);
}

/* Names every input precision that fits about as well as the best. */
static void name_input_precisions(const hu_clues *found, hu_result *result)
{
    bool fits[HU_INPUT_RIVALS];
    double best = INFINITY;
    for (hu_rival rival = 0; rival < HU_INPUT_RIVALS; rival++) {
        fits[rival] = found->hypotheses[rival].fits && !found->elements.breaks[rival];
        best = fits[rival] ? fmin(best, found->hypotheses[rival].score) : best;
    }
    for (hu_rival rival = 0; rival < HU_INPUT_RIVALS; rival++) {
        const hu_hypothesis *hypothesis = &found->hypotheses[rival];
        const hu_inputs inputs = {hu_rival_arithmetic(rival, NULL).inputs, rival,
                                  hypothesis->reading};
        if (fits[rival] && hypothesis->score <= fmax(2 * best, 0.5))
            hu_name_inputs(found, inputs, hypothesis->explains, hypothesis->rounds_output, result);
    }
}

/* Where the terms do not cancel, rounding the output to 16 bits costs more than rounding the
 * inputs, and only a match of each element shows both. */
static void name_16_bit_layer(const hu_clues *found, hu_result *result)
{
    const hu_format *shown = found->shown;
    for (int number = 1; number < hu_inputs_count(found); number++) {
        const hu_inputs inputs = hu_inputs_at(number);
        if (inputs.format != shown || shown == found->audited->declared.output ||
            found->elements.breaks[inputs.rival] || !hu_keeps_some_term(found) ||
            hu_count_strays(found, inputs, 1) > 0)
            continue;
        hu_name_inputs(found, inputs, 1, true, result);
        if (result->cause_count > 0 && hu_count_strays(found, hu_inputs_at(0), 4) < 4)
            hu_doubt_cause(hu_newest_cause(result),
                           "Rounding the output alone would give nearly the same");
        return;
    }
}

/* The finders whose match is the harder to come by go first. `named` starts with no causes. */
static hu_status find_causes(const hu_clues *found, hu_result *named)
{
    enum { FEW_STRAYS = 12 };
    HU_TRY(hu_find_float64_flushing(found, named));
    if (named->cause_count > 0 || found->all.count == 0 ||
        (!found->fails && found->audited->declared.inputs))
        return HU_OK;
    const int64_t strays = hu_fewest_strays(found);
    const bool has_strays = strays >= (found->fails ? 1 : FEW_STRAYS);
    if (has_strays)
        hu_find_truncated_output(found, named);
    if (named->cause_count == 0)
        HU_TRY(hu_find_flushing(found, named));
    if (named->cause_count == 0 && has_strays)
        HU_TRY(hu_find_short_accumulator(found, true, named));
    if (named->cause_count == 0)
        HU_TRY(hu_find_truncating_accumulator(found, named));
    if (named->cause_count > 0 || !found->fails)
        return HU_OK;

    /* Rounded inputs that leave many strays are at most a part of the cause. */
    const bool has_many = 16 * strays > hu_min(found->all.count, HU_MOST_PICKS);
    if (!has_many)
        name_input_precisions(found, named);
    if (named->cause_count == 0)
        HU_TRY(hu_find_fast_convolution(found, named));
    if (named->cause_count == 0 && strays > 0)
        HU_TRY(hu_find_short_accumulator(found, false, named));
    if (named->cause_count == 0 && strays == 0)
        name_16_bit_layer(found, named);
    if (named->cause_count == 0 && has_many) {
        name_input_precisions(found, named);
        for (int i = 0; i < named->cause_count; i++)
            hu_call_resemblance(&named->causes[i], "That leaves more error than rounding would");
    }
    return HU_OK;
}

static bool is_convicted(const hu_clues *found)
{
    for (hu_rival rival = 0; rival < HU_INPUT_RIVALS; rival++)
        if (found->hypotheses[rival].convicts)
            return true;
    return false;
}

/* Whether anything fails but Inf and NaN. */
static bool numbers_fail(const hu_clues *found, const hu_result *result)
{
    const hu_element_findings *elements = &found->elements;
    return elements->outside > elements->overflowed + elements->unexplained_specials ||
           result->tensor_score > HU_TENSOR_LIMIT || is_convicted(found);
}

static void describe_failure(const hu_clues *found, const hu_result *result, char *text,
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
    else
        snprintf(text, size, "has errors in a pattern that %.50s does not make",
                 hu_arithmetic_text(result).text);
}

/* Where the numbers show that a result went through float16, its range explains the rest. */
static void excuse_float16_overflows(hu_clues *found, const hu_result *named)
{
    hu_element_findings *elements = &found->elements;
    int64_t excused = 0;
    if (hu_result_has_cause(named, HU_CAUSE_FLOAT16_ACCUMULATOR))
        excused = hu_min(elements->float16_sum_overflows, elements->unexplained_specials);
    else if (found->hypotheses[HU_RIVAL_FLOAT16].fits && !elements->breaks[HU_RIVAL_FLOAT16])
        excused = elements->float16_overflows;
    elements->overflowed += excused;
    elements->unexplained_specials -= excused;
}

static void name_overflow(const hu_clues *found, const hu_result *named, hu_result *result)
{
    const hu_element_findings *elements = &found->elements;
    if (elements->overflowed == 0)
        return;
    const bool needs_float16 =
        elements->float16_sum_overflows > 0 && elements->unexplained_specials == 0;
    hu_result_add_cause(
        result, HU_CAUSE_INTERMEDIATE_OVERFLOW, share(elements->overflowed, elements->outside),
        "%s, which gives Inf or NaN in %" PRId64
        " element%s. If that is intended, pass --allow intermediate-overflow",
        needs_float16 ? "a sum or a count can pass 65504, the end of float16's range"
                      : "a value on the way can overflow",
        elements->overflowed, elements->overflowed == 1 ? "" : "s");
    if (!needs_float16 || named->cause_count > 0)
        return;
    hu_result_add_cause(result, HU_CAUSE_FLOAT16_ACCUMULATOR,
                        share(elements->float16_sum_overflows, elements->outside),
                        "sums kept in float32 would not have overflowed, but in float16 they can; "
                        "--accumulate float16 declares those");
    hu_doubt_cause(hu_newest_cause(result),
                   "A wider sum that is stored in float16 on the way would do the same");
    hu_newest_cause(result)->fails = false; /* the overflow is what fails */
}

static hu_status explain_failure(const hu_clues *found, hu_result *named, hu_result *result)
{
    const hu_element_findings *elements = &found->elements;
    const int64_t specials = elements->overflowed + elements->unexplained_specials;
    const bool proven = elements->outside > 0;
    name_overflow(found, named, result);
    if (elements->unexplained_specials > 0) {
        hu_result_decide(result, HU_WRONG, true,
                         "disagrees with the reference about Inf or NaN on %" PRId64 " of %" PRId64
                         " elements",
                         specials, result->comparison.elements);
        return HU_OK;
    }
    if (!found->fails && named->cause_count == 0) {
        hu_result_decide(result, HU_IMPRECISE, true,
                         "overflowed on the way to %" PRId64 " of %" PRId64 " elements", specials,
                         result->comparison.elements);
        return HU_OK;
    }

    char failure[HU_SENTENCE_SIZE / 2];
    describe_failure(found, result, failure, sizeof failure);
    if (named->cause_count > 0) {
        hu_mention_alternatives(named);
        hu_copy_causes(named, result);
        hu_result_decide(result, HU_IMPRECISE, proven, "%s, and less precision %s it", failure,
                         named->causes->is_tentative ? "could explain" : "explains");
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

static hu_status try_hypotheses(hu_clues *found)
{
    HU_TRY(hu_add_suspects(found->audited, &found->elements, &found->sample, &found->all));
    HU_TRY(hu_complete_sample(found->audited, &found->all));
    found->is_complete = true;
    for (hu_rival rival = 0; rival < HU_INPUT_RIVALS; rival++)
        found->hypotheses[rival] = hu_try_hypothesis(found->audited, &found->sample, rival);
    return HU_OK;
}

static hu_status decide(hu_clues *found, hu_result *result)
{
    const hu_arithmetic *declared = &found->audited->declared;
    const bool all_equal = result->correctly_rounded == result->comparison.elements;
    record_measures(found, result);
    hu_result named = {0};
    if (!all_equal) {
        found->all = found->sample;
        if (found->elements.outside > 0 || numbers_fail(found, result) ||
            hu_could_be_convicted(&found->sample) || hu_may_hide_inputs(found))
            HU_TRY(try_hypotheses(found));
        found->shown = hu_shown_format(found);
        found->fails = numbers_fail(found, result);
        HU_TRY(find_causes(found, &named));
        excuse_float16_overflows(found, &named);
    }
    name_liberties(&found->elements, named.cause_count > 0, result);
    if (!all_equal && (found->elements.outside > 0 || found->fails || named.cause_count > 0))
        return explain_failure(found, &named, result);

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
    hu_clues found = {audited};
    HU_TRY(hu_test_elements(audited, &found.elements));
    hu_status status = hu_take_sample(audited, &found.sample);
    if (status == HU_OK)
        status = decide(&found, result);
    hu_sample_free(audited->ctx, &found.sample);
    return status;
}
