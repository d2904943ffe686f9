/* docs/verdicts.md, "Functions", gives the rules. */
#include "audit/function_audit.h"

#include <inttypes.h>
#include <stdio.h>

#include "audit/amending.h"
#include "audit/bits.h"
#include "audit/causes/precision_function.h"
#include "audit/causes/precision_words.h"
#include "audit/excerpt.h"
#include "audit/liberties.h"
#include "audit/matching.h"
#include "ops/call.h"
#include "oracle/base/integers.h"

#define FIRST_INPUT 1U

/* The ways in which inputs reach a lower precision, the commonest first. */
static const struct {
    hu_rounding rounding;
    unsigned which;
    const char *text;
} readings[] = {
    {HU_NEAREST_EVEN, HU_ALL_INPUTS, "the inputs rounded"},
    {HU_NEAREST_EVEN, FIRST_INPUT, "the first input rounded"},
    {HU_NEAREST_EVEN, ~FIRST_INPUT, "all inputs but the first rounded"},
    {HU_TOWARD_ZERO, HU_ALL_INPUTS, "the inputs truncated"},
    {HU_NEAREST_AWAY, HU_ALL_INPUTS, "the inputs rounded"},
    {HU_TOWARD_ZERO, FIRST_INPUT, "the first input truncated"},
    {HU_TOWARD_ZERO, ~FIRST_INPUT, "all inputs but the first truncated"},
};

enum { DECLARED_READINGS = 5 }; /* the others are only named */

/* With one input, the first is all there is. */
static bool is_repeated(const hu_marking *judged, size_t reading)
{
    const hu_call *call = &judged->audited.evaluated->meaning->call;
    int present = 0;
    for (int i = 0; i < call->input_count; i++)
        present += call->inputs[i] != NULL;
    return present == 1 && readings[reading].which == FIRST_INPUT;
}

/* Float64 for a float64 result, unless --out-dtype has made that of narrower inputs. */
static hu_dtype working_type(const hu_meaning *meaning)
{
    const hu_call *call = &meaning->call;
    bool is_wide = meaning->dtype == HU_FLOAT64;
    for (int i = 0; call->has_out_dtype && i < call->input_count; i++)
        is_wide &= !call->inputs[i] || !hu_dtype_format(call->inputs[i]->dtype) ||
                   call->inputs[i]->dtype == HU_FLOAT64;
    return is_wide ? HU_FLOAT64 : HU_FLOAT32;
}

/* The format, if it is below `own`. TF32 concerns only the products of sums. */
static const hu_format *if_lower(const hu_format *format, const hu_format *own)
{
    format = format == &hu_tf32 ? &hu_float32 : format;
    return format && !hu_format_holds(format, own) ? format : NULL;
}

/* The precision that the operator may run in, or NULL for its own. */
static const hu_format *declared_precision(const hu_function_case *audited,
                                           const hu_declaration *declaration)
{
    const hu_call *call = &audited->evaluated->meaning->call;
    const hu_format *own = hu_dtype_format(audited->working);
    for (int i = 0; i < call->input_count; i++)
        own = call->inputs[i] && call->inputs[i]->dtype == HU_FLOAT64 ? &hu_float64 : own;
    const hu_format *precision = if_lower(declaration->precision, own);
    const hu_format *sums = if_lower(declaration->accumulator, own);
    return !precision || (sums && sums->precision < precision->precision) ? sums : precision;
}

/* Lets the operator have run in a format, on its inputs as they are. */
static hu_status admit_arithmetic(hu_marking *judged, const hu_format *format,
                                  const hu_format *sums, int64_t *outside)
{
    const hu_manner manner = {.arithmetic = format, .sums = sums};
    return *outside > 0 ? hu_marking_amend(judged, &manner, outside) : HU_OK;
}

/* The same, on any reading of its inputs in that format. */
static hu_status admit_readings(hu_marking *judged, const hu_format *format, const hu_format *sums,
                                int64_t *outside)
{
    hu_manner manner = {.inputs = format, .arithmetic = format, .sums = sums};
    for (size_t i = 0; *outside > 0 && i < DECLARED_READINGS; i++) {
        if (is_repeated(judged, i))
            continue;
        manner.rounding = readings[i].rounding;
        manner.which = readings[i].which;
        HU_TRY(hu_marking_amend(judged, &manner, outside));
    }
    return HU_OK;
}

static hu_status admit_format(hu_marking *judged, const hu_format *format, const hu_format *sums,
                              int64_t *outside)
{
    HU_TRY(admit_arithmetic(judged, format, sums, outside));
    return admit_readings(judged, format, sums, outside);
}

static hu_status admit_declared(hu_marking *judged, const hu_declaration *declaration)
{
    static const hu_format *const formats[] = {&hu_bfloat16, &hu_float16, &hu_float32};
    const hu_format *lowest = declared_precision(&judged->audited, declaration);
    const hu_format *sums = if_lower(declaration->accumulator, &hu_float32);
    int64_t outside = judged->found.marked[HU_OUTSIDE];
    if (!lowest || outside == 0)
        return HU_OK;
    for (size_t i = 0; i < HU_COUNT(formats); i++)
        if (formats[i]->precision >= lowest->precision)
            HU_TRY(admit_format(judged, formats[i], sums ? sums : &hu_float32, &outside));
    return hu_marking_count(judged);
}

static bool results_fit(const hu_tensor *got, const hu_format *format)
{
    for (int64_t i = 0, count = hu_shape_elements(&got->shape); i < count; i++) {
        const double value = hu_load_real(got->data, got->dtype, i);
        if (!isnan(value) && hu_round_to(format, HU_NEAREST_EVEN, value) != value)
            return false;
    }
    return true;
}

/* A limit for 16-bit sums admits nearly anything, so those have to show in the results. */
static const hu_format *sums_shown(const hu_marking *judged, const hu_format *format)
{
    return judged->standard.output && results_fit(judged->audited.got, format) ? format
                                                                               : &hu_float32;
}

/* The widest of the 16-bit limits. */
static hu_status admit_widest(hu_marking *judged, int64_t *outside)
{
    *outside = judged->found.marked[HU_OUTSIDE];
    return admit_arithmetic(judged, &hu_bfloat16, sums_shown(judged, &hu_bfloat16), outside);
}

static hu_status admit_other_16_bits(hu_marking *judged, int64_t outside, bool *within)
{
    HU_TRY(admit_readings(judged, &hu_bfloat16, sums_shown(judged, &hu_bfloat16), &outside));
    HU_TRY(admit_format(judged, &hu_float16, sums_shown(judged, &hu_float16), &outside));
    *within = outside == 0;
    return HU_OK;
}

/* Spoils the marks. */
static hu_status admit_16_bits(hu_marking *judged, bool *within)
{
    int64_t outside;
    HU_TRY(admit_widest(judged, &outside));
    return admit_other_16_bits(judged, outside, within);
}

/* Clears *within if an excerpt around an element that is outside shows that it is false. */
static hu_status screen_16_bits(const hu_marking *judged, int64_t index, bool *within)
{
    hu_excerpt excerpt;
    hu_marking screen;
    hu_status status = hu_excerpt_around(&judged->audited, index, &excerpt);
    if (status == HU_OK && excerpt.exists) {
        status = hu_marking_start(&excerpt.audited, &screen);
        if (status == HU_OK)
            status = admit_16_bits(&screen, within);
        hu_marking_free(&screen);
    }
    hu_excerpt_free(&excerpt);
    return status;
}

/* The widest limit usually leaves few elements outside, and those are the ones to screen.
 * Spoils the marks. */
static hu_status is_within_16_bits(hu_marking *judged, bool *within)
{
    enum { MOST_SCREENED = 8 };
    int64_t outside;
    HU_TRY(admit_widest(judged, &outside));
    *within = true;
    const uint8_t *next = judged->marks;
    for (int64_t i = 0; *within && i < hu_min(outside, MOST_SCREENED); i++, next++) {
        next = memchr(next, HU_OUTSIDE, (size_t)(judged->marks + judged->count - next));
        HU_TRY(screen_16_bits(judged, next - judged->marks, within));
    }
    return *within ? admit_other_16_bits(judged, outside, within) : HU_OK;
}

/* `screen` is an excerpt of the marking, or NULL. */
static hu_status match_inputs(const hu_marking *judged, const hu_marking *screen,
                              const hu_manner *manner, hu_match *match)
{
    *match = HU_MATCH;
    if (screen)
        HU_TRY(hu_marking_match(screen, manner, match));
    return *match == HU_NO_MATCH ? HU_OK : hu_marking_match(judged, manner, match);
}

static hu_status name_input_precisions(const hu_marking *judged, const hu_marking *screen,
                                       hu_result *named)
{
    static const hu_format *const formats[] = {[HU_CAUSE_TF32_INPUTS] = &hu_tf32,
                                               [HU_CAUSE_FLOAT16_INPUTS] = &hu_float16,
                                               [HU_CAUSE_BFLOAT16_INPUTS] = &hu_bfloat16};
    /* Any fault that loses every number matches inputs that overflow. */
    const hu_evidence evidence = hu_marking_evidence(judged);
    if (evidence == HU_NO_NUMBERS)
        return HU_OK;
    const bool is_cut = named->cause_count > 0;
    const hu_format *cut = NULL;
    bool needs_cut = true;
    for (hu_cause_id id = 0; id < HU_COUNT(formats); id++) {
        hu_match match = HU_NO_MATCH;
        size_t i = 0;
        for (; i < HU_COUNT(readings) && match == HU_NO_MATCH; i++) {
            if (is_repeated(judged, i))
                continue;
            const hu_manner manner = {formats[id], readings[i].rounding, readings[i].which};
            HU_TRY(match_inputs(judged, screen, &manner, &match));
        }
        if (match == HU_NO_MATCH || (is_cut && match == HU_MATCH_WITH_CUT_OUTPUT))
            continue;
        cut = formats[id];
        needs_cut &= match == HU_MATCH_WITH_CUT_OUTPUT;
        hu_result_add_cause(
            named, id, 1,
            "it matches the reference with %s to %s%s; if that is intended, pass %s%s",
            readings[i - 1].text, formats[id]->name,
            match == HU_MATCH_WITH_OUTPUT ? ", and the output too" : "",
            id == HU_CAUSE_TF32_INPUTS ? "--allow " : "--precision ",
            id == HU_CAUSE_TF32_INPUTS ? hu_cause_name(id) : formats[id]->name);
        if (evidence < HU_WRONG_NUMBERS)
            hu_call_resemblance(hu_newest_cause(named), HU_ONLY_LOST_VALUES);
        if (judged->found.marked[HU_OUTSIDE] < HU_TELLING_FAILURES)
            hu_doubt_cause(hu_newest_cause(named), HU_TOO_FEW_OUTPUTS);
    }
    if (cut && needs_cut)
        hu_name_truncated_output(cut, named);
    return HU_OK;
}

/* `named` starts with no causes. Spoils the marks. */
static hu_status find_causes(hu_marking *judged, hu_marking *screen, hu_result *named, bool *within)
{
    HU_TRY(hu_find_lost_outputs(judged, screen, named));
    /* A cast that cuts its input has cut its output. */
    const bool stores_short = hu_dtype_size(judged->audited.got->dtype) < sizeof(float);
    const bool has_lost_outputs = named->cause_count > 0;
    if (!has_lost_outputs || !stores_short)
        HU_TRY(name_input_precisions(judged, screen, named));
    for (int i = 0; has_lost_outputs && i < named->cause_count; i++)
        named->causes[i].group = HU_GROUP_OF_INPUTS;
    hu_mention_alternatives(named);

    *within = named->cause_count == 0 && judged->found.specials == 0;
    if (*within && screen)
        HU_TRY(admit_16_bits(screen, within));
    return *within ? is_within_16_bits(judged, within) : HU_OK;
}

/* Every hypothesis takes an evaluation, so each is tried on an excerpt first where there is one. */
static hu_status screen_causes(hu_marking *judged, hu_result *named, bool *within)
{
    hu_excerpt excerpt;
    hu_marking screen;
    hu_status status = hu_excerpt_around(&judged->audited, judged->found.worst, &excerpt);
    const bool is_screened = status == HU_OK && excerpt.exists;
    if (is_screened)
        status = hu_marking_start(&excerpt.audited, &screen);
    if (status == HU_OK)
        status = find_causes(judged, is_screened ? &screen : NULL, named, within);
    if (is_screened)
        hu_marking_free(&screen);
    hu_excerpt_free(&excerpt);
    return status;
}

static void name_overflow(const hu_marking *judged, int64_t count, hu_result *result)
{
    if (count > 0)
        hu_result_add_cause(
            result, HU_CAUSE_INTERMEDIATE_OVERFLOW, (double)count / (double)result->outside_bound,
            "%s %" PRId64 " element%s. If that is intended, pass --allow intermediate-overflow",
            judged->saturated > 0 ? "the sum of a row's squares overflows, and an infinite "
                                    "variance leaves nothing of the input in"
                                  : "a value on the way leaves the range, and gives Inf or NaN in",
            count, count == 1 ? "" : "s");
}

static void name_one_pass(const hu_tally *found, hu_result *result)
{
    const int64_t lost = found->marked[HU_VARIANCE_LOST];
    if (lost > 0) {
        hu_result_add_cause(result, HU_CAUSE_ONE_PASS_VARIANCE,
                            (double)lost / (double)result->outside_bound,
                            "%" PRId64 " elements are too large or not finite where a variance "
                            "taken as E[x^2] - mean^2 can cancel to nothing, or less",
                            lost);
        result->causes[result->cause_count - 1].fails = true;
    } else if (found->marked[HU_WITHIN_ONE_PASS] > 0 && result->outside_bound == 0) {
        hu_result_add_cause(result, HU_CAUSE_ONE_PASS_VARIANCE, 1,
                            "%" PRId64 " elements need the variance to have been taken as "
                            "E[x^2] - mean^2, which is allowed",
                            found->marked[HU_WITHIN_ONE_PASS]);
    }
}

static hu_status explain_failure(hu_marking *judged, bool proven, hu_result *result)
{
    const hu_tally *found = &judged->found;
    const int64_t failing = result->outside_bound;
    if (found->marked[HU_OUTSIDE] == 0) {
        name_overflow(judged, found->marked[HU_OVERFLOWED], result);
        hu_result_decide(result, HU_IMPRECISE, proven,
                         "has lost %" PRId64 " of %" PRId64 " elements to %s on the way", failing,
                         judged->count,
                         judged->saturated > 0              ? "an overflow"
                         : found->marked[HU_OVERFLOWED] > 0 ? "Inf or NaN"
                                                            : "cancellation");
        return HU_OK;
    }
    char failure[HU_SENTENCE_SIZE / 2];
    if (found->specials > 0)
        snprintf(failure, sizeof failure,
                 "disagrees with the reference about Inf or NaN on %" PRId64 " of %" PRId64
                 " elements",
                 found->specials, judged->count);
    else if (proven)
        snprintf(failure, sizeof failure,
                 "differs on %" PRId64 " of %" PRId64
                 " elements, though it must equal the reference",
                 failing, judged->count);
    else
        snprintf(failure, sizeof failure,
                 "has %" PRId64 " of %" PRId64 " elements beyond the limit for %.50s", failing,
                 judged->count, result->precision ? hu_arithmetic_text(result).text : "its inputs");

    hu_result causes = {0};
    bool within;
    HU_TRY(screen_causes(judged, &causes, &within));
    const bool named = causes.cause_count > 0;
    hu_copy_causes(&causes, result);
    /* The logarithm of a flushed input is -Inf without any overflow. */
    const bool overflows = named && causes.causes->id != HU_CAUSE_FLUSH_TO_ZERO;
    name_overflow(judged, found->marked[HU_OVERFLOWED] + (overflows ? found->specials : 0), result);
    hu_result_decide(
        result, named || within ? HU_IMPRECISE : HU_WRONG, proven, "%s%s", failure,
        named    ? ", and less precision explains it"
        : within ? "; 16-bit arithmetic could be that far off, but no cause that was tried fits"
                 : ", and less precision does not explain it");
    result->has_unnamed_fault = !named;
    return HU_OK;
}

static hu_status decide(hu_marking *judged, const hu_declaration *declaration, hu_result *result)
{
    const hu_tally *found = &judged->found;
    if (found->specials > 0 && hu_meaning_rounds(judged->audited.evaluated->meaning))
        HU_TRY(hu_marking_find_overflows(judged));
    if (found->marked[HU_OUTSIDE] > 0)
        HU_TRY(hu_marking_find_saturated(judged));
    const bool is_lowered =
        found->marked[HU_OUTSIDE] > 0 && declared_precision(&judged->audited, declaration);
    HU_TRY(admit_declared(judged, declaration));
    if (found->marked[HU_OUTSIDE] > 0)
        HU_TRY(hu_marking_find_lost_variances(judged));

    const bool proven = !result->has_limit && !is_lowered;
    result->outside_bound =
        found->marked[HU_OUTSIDE] + found->marked[HU_OVERFLOWED] + found->marked[HU_VARIANCE_LOST];
    result->limit_used = found->limit_used;
    result->worst =
        (hu_worst){.index = found->worst, .bound = is_lowered ? NAN : found->worst_limit};
    hu_name_liberties(found->marked + HU_TOOK_LIBERTY, result);
    name_one_pass(found, result);
    if (result->outside_bound > 0 && result->failing)
        hu_marking_list_failures(judged, result->failing);
    if (result->outside_bound > 0)
        return explain_failure(judged, proven, result);
    if (result->precision && found->marked[HU_WITHIN] + found->marked[HU_WITHIN_ONE_PASS] > 0)
        hu_result_decide(result, HU_ROUNDING, proven,
                         "differs from the correctly rounded result on %" PRId64 " of %" PRId64
                         " elements, within the limit for %.50s",
                         judged->count - result->correctly_rounded, judged->count,
                         hu_arithmetic_text(result).text);
    else
        hu_decide_by_liberties(result);
    result->proven = proven;
    return HU_OK;
}

hu_status hu_audit_function(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *got,
                            const hu_declaration *declaration, hu_result *result)
{
    const hu_meaning *meaning = evaluated->meaning;
    const hu_function_case audited = {ctx, evaluated, got, working_type(meaning)};
    result->is_function = true;
    result->has_limit = hu_meaning_rounds(meaning) && meaning->routine->limit;
    if (hu_dtype_format(got->dtype)) {
        const hu_format *lower = declared_precision(&audited, declaration);
        result->precision = result->accumulator =
            lower ? lower->name : hu_dtype_name(audited.working);
        hu_measure_function_bits(evaluated->reference, got, result);
    }
    if (result->correctly_rounded == result->comparison.elements)
        return HU_OK;
    hu_marking judged;
    hu_status status = hu_marking_start_lightly(&audited, &judged);
    if (status == HU_OK)
        status = decide(&judged, declaration, result);
    hu_marking_free(&judged);
    return status;
}

hu_status hu_function_limit_at(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *got,
                               int64_t index, double *limit)
{
    const hu_function_case audited = {ctx, evaluated, got, working_type(evaluated->meaning)};
    hu_standard standard;
    const hu_status status = hu_standard_new(&audited, &(hu_manner){0}, &standard);
    if (status == HU_OK) {
        const double centre = hu_load_real(standard.centres->data, standard.centres->dtype, index);
        *limit = isfinite(centre) ? hu_standard_limit(&standard, index, centre) : NAN;
        if (isfinite(centre) && standard.centres->dtype != got->dtype)
            *limit += hu_spacing_at(standard.output, centre) / 2;
    }
    hu_standard_free(&standard);
    return status;
}
