#include "audit/causes/precision_function.h"

#include "audit/causes/precision_words.h"
#include "audit/matching.h"
#include "ops/call.h"
#include "oracle/convert.h"

/* Whether each element is within the standard, or is 0 for a subnormal; and whether any is that. */
static bool only_subnormals_differ(const hu_marking *judged, const hu_standard *standard,
                                   bool *flushes_results)
{
    *flushes_results = false;
    for (int64_t i = 0; i < judged->count; i++) {
        if (judged->marks[i] >= HU_TOOK_LIBERTY || hu_standing_of(standard, i, NULL) < HU_OUTSIDE)
            continue;
        if (!standard->output)
            return false;
        const double centre = hu_real_at(standard->centres, i);
        if (hu_real_at(judged->audited.got, i) != 0 ||
            !(fabs(centre) - hu_standard_limit(standard, i, centre) <=
              hu_smallest_normal(standard->output)))
            return false;
        *flushes_results = true;
    }
    return true;
}

static hu_status match_flushed_inputs(const hu_marking *judged, bool *matches,
                                      bool *flushes_results)
{
    hu_standard standard;
    const hu_status status = hu_standard_new(
        &judged->audited, &(hu_manner){.which = HU_ALL_INPUTS, .flushes = true}, &standard);
    *matches = status == HU_OK && standard.exists &&
               only_subnormals_differ(judged, &standard, flushes_results);
    hu_standard_free(&standard);
    return status;
}

static hu_status find_flushing(const hu_marking *judged, const hu_marking *screen,
                               hu_result *result)
{
    bool results;
    if ((!screen || only_subnormals_differ(screen, &screen->standard, &results)) &&
        only_subnormals_differ(judged, &judged->standard, &results)) {
        hu_name_flushing("results", result);
        return HU_OK;
    }
    bool matches = true;
    if (screen)
        HU_TRY(match_flushed_inputs(screen, &matches, &results));
    if (matches)
        HU_TRY(match_flushed_inputs(judged, &matches, &results));
    if (matches)
        hu_name_flushing(results ? "inputs and results" : "inputs", result);
    return HU_OK;
}

/* A float32 result that must be correctly rounded, as that of a cast from float64. */
static hu_status is_cut_from_float64(const hu_marking *judged, bool *is_cut)
{
    const hu_function_case *audited = &judged->audited;
    *is_cut = audited->got->dtype == HU_FLOAT32 && hu_meaning_rounds(audited->evaluated->meaning);
    for (int64_t i = 0; *is_cut && i < judged->count; i++) {
        const float right = ((const float *)audited->evaluated->reference->data)[i];
        const float got = ((const float *)audited->got->data)[i];
        *is_cut = judged->marks[i] != HU_OUTSIDE || got == nextafterf(right, 0);
    }
    if (!*is_cut)
        return HU_OK;
    hu_meaning meaning = *audited->evaluated->meaning;
    meaning.dtype = HU_FLOAT64;
    hu_tensor *wide;
    hu_tier_counts unused = {{0}};
    HU_TRY(hu_evaluate_dense(audited->ctx, &meaning, &wide, &unused));
    for (int64_t i = 0; *is_cut && i < judged->count; i++) {
        const double value = hu_real_at(wide, i);
        const double got = hu_real_at(audited->got, i);
        /* The float64 value may itself have been rounded away from zero. */
        *is_cut = isnan(value)
                      ? isnan(got)
                      : got == hu_round_to(&hu_float32, HU_TOWARD_ZERO, value) ||
                            got == hu_round_to(&hu_float32, HU_TOWARD_ZERO, nextafter(value, 0));
    }
    hu_tensor_free(wide);
    return HU_OK;
}

static hu_status find_truncation(const hu_marking *judged, hu_result *result)
{
    static const hu_format *const formats[] = {&hu_bfloat16, &hu_float16, &hu_tf32};
    const hu_format *cut = NULL;
    for (size_t i = 0; i < HU_COUNT(formats) && !cut; i++)
        cut = hu_marking_all_cut(judged, &judged->standard, formats[i]) ? formats[i] : NULL;
    bool is_cut = cut;
    if (!cut)
        HU_TRY(is_cut_from_float64(judged, &is_cut));
    if (!is_cut)
        return HU_OK;
    hu_name_truncated_output(cut ? cut : &hu_float32, result);
    return HU_OK;
}

hu_status hu_find_lost_outputs(const hu_marking *judged, const hu_marking *screen,
                               hu_result *result)
{
    HU_TRY(find_flushing(judged, screen, result));
    if (result->cause_count > 0 && hu_marking_evidence(judged) <= HU_ONLY_ZEROS)
        hu_call_resemblance(hu_newest_cause(result), HU_ONLY_LOST_VALUES);
    /* An Inf that comes out as a number is no matter of rounding. */
    if (result->cause_count == 0 && judged->found.specials < judged->found.marked[HU_OUTSIDE])
        HU_TRY(find_truncation(judged, result));
    if (result->cause_count > 0 && judged->found.marked[HU_OUTSIDE] < HU_TELLING_FAILURES)
        hu_doubt_cause(hu_newest_cause(result), HU_TOO_FEW_OUTPUTS);
    return HU_OK;
}
