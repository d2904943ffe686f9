#include "audit/elements.h"

#include <float.h>
#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/convert.h"
#include "oracle/elementary/exp.h"

hu_arithmetic hu_rival_arithmetic(hu_rival rival, const hu_format *output)
{
    static const hu_arithmetic rivals[HU_RIVALS] = {
        [HU_RIVAL_TF32] = {&hu_tf32, &hu_float32},
        [HU_RIVAL_FLOAT16] = {&hu_float16, &hu_float32},
        [HU_RIVAL_BFLOAT16] = {&hu_bfloat16, &hu_float32, .flushes = true},
        [HU_RIVAL_FLOAT16_ACCUMULATOR] = {&hu_float16, &hu_float16},
        [HU_RIVAL_BFLOAT16_ACCUMULATOR] = {&hu_bfloat16, &hu_bfloat16},
    };
    hu_arithmetic arithmetic = rivals[rival];
    arithmetic.output = output;
    return arithmetic;
}

typedef struct lane_moments {
    _Alignas(64) double of[HU_MOMENTS][HU_MAX_LANES];
} lane_moments;

typedef struct element_job {
    const hu_sum_case *audited;
    hu_bound declared;
    hu_bound rivals[HU_RIVALS];
    bool uses_float16; /* so that a float16 accumulator's overflow is a plausible reading */
    double output_roundoff;
    double output_underflow;
    hu_element_findings *findings; /* one of each for each worker */
    lane_moments *moments;
} element_job;

static void note_worst(hu_element_findings *found, int64_t index, double share, double bound)
{
    if (share > found->worst_share || (share == found->worst_share && index < found->worst)) {
        found->worst = index;
        found->worst_share = share;
        found->worst_bound = bound;
    }
}

static void note_outside(const element_job *job, hu_element_findings *found, int64_t index)
{
    found->outside++;
    if (job->audited->failing)
        job->audited->failing[index] = 1;
}

/* Which stay depends on no order of arrival, and so on no number of threads. */
static void note_suspect(hu_element_findings *found, int64_t number)
{
    const uint64_t scramble = UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t rank = (uint64_t)number * scramble;
    int64_t *place = &found->suspects[(rank >> 32) % HU_SUSPECTS];
    if (rank > (uint64_t)*place * scramble)
        *place = number;
}

static inline void add_moments(hu_element_findings *found, const double *moments, int64_t stride)
{
    for (hu_moment m = 0; m < HU_MOMENTS; m++) {
        const double more = moments[m * stride];
        if (m != HU_SCALED_MAX)
            found->moments[m] += more;
        else if (more > found->moments[m])
            found->moments[m] = more;
    }
}

static inline void measure(const element_job *job, hu_element_findings *found,
                           const hu_facts *facts, double error)
{
    const double underflow =
        facts->scale ? ldexp(job->output_underflow, facts->scale) : job->output_underflow;
    const double scaled = error / (job->output_roundoff * facts->magnitude + underflow);
    const double error_square = error * error;
    const double exact_square = facts->exact * facts->exact;
    add_moments(found,
                (const double[HU_MOMENTS]){1, fabs(scaled), scaled, scaled * scaled, error_square,
                                           error_square * error_square, exact_square,
                                           exact_square * exact_square},
                1);
}

/* The bound's first-order part, which is less than the bound. */
static inline double least_bound(const hu_bound *bound, const hu_facts *facts)
{
    return (((facts->terms + 1) * bound->roundoff + bound->input_relative) * facts->magnitude +
            bound->output_relative * fabs(facts->exact)) *
           (1 - 0x1p-30);
}

static bool breaks(const hu_bound *rival, const hu_outlier *breach)
{
    return breach->size > least_bound(rival, &breach->facts) &&
           breach->size > hu_element_bound(rival, &breach->facts, true);
}

static void hold_to_bound(const element_job *job, hu_element_findings *found, int64_t index,
                          const hu_facts *facts, double size)
{
    double bound = hu_element_bound(&job->declared, facts, false);
    if (size > bound && job->declared.output_relative > 0) {
        bound = hu_element_bound(&job->declared, facts, true);
        found->rounded_before_bias += size <= bound;
    }
    const double share = size / bound;
    if (size > 0 && share >= found->worst_share)
        note_worst(found, index, share, ldexp(bound, -facts->scale));
    if (size <= bound)
        return;
    note_outside(job, found, index);
    note_suspect(found, index + 1);
    /* Every rival's result is in float32's range. */
    const double got = hu_case_got(job->audited, index);
    const bool out_of_range = got != 0 && (fabs(got) < FLT_TRUE_MIN || fabs(got) > FLT_MAX);
    const hu_outlier breach = {*facts, out_of_range ? INFINITY : size};
    for (hu_rival rival = 0; rival < HU_RIVALS; rival++) {
        if (!found->breaks[rival] && (out_of_range || breaks(&job->rivals[rival], &breach))) {
            found->breaks[rival] = true;
            found->breaches[rival] = breach;
        }
    }
}

static double share_to_beat(const hu_element_findings *found)
{
    return found->worst_share < 1 ? found->worst_share : 1;
}

/* For a finite result and finite terms. Nearly every element is within the bound's first-order
 * part, and uses less of it than the worst so far, which settles it. */
static inline void judge_number(const element_job *job, hu_element_findings *found, int64_t index,
                                const hu_facts *facts, double error)
{
    measure(job, found, facts, error);
    if (fabs(error) > least_bound(&job->declared, facts) * share_to_beat(found))
        hold_to_bound(job, found, index, facts, fabs(error));
}

/* Whether an infinite result is an honest accumulator's value, rounded to a narrower output. */
static bool output_may_overflow(const element_job *job, const hu_facts *facts, double got)
{
    const hu_arithmetic *declared = &job->audited->declared;
    if (!isinf(got) || hu_format_holds(declared->output, declared->accumulator))
        return false;
    hu_bound unrounded = job->declared;
    unrounded.output_relative = 0;
    const double reach = facts->exact + copysign(hu_element_bound(&unrounded, facts, false), got);
    return hu_round_to(declared->output, HU_NEAREST_EVEN, ldexp(reach, -facts->scale)) == got;
}

/* For a result that differs from the reference, where it or a term is not finite. */
static void judge_special(const element_job *job, hu_element_findings *found, int64_t index,
                          const hu_examined *element)
{
    const double got = hu_case_got(job->audited, index);
    if (element->special == 0 && output_may_overflow(job, &element->facts, got))
        return;
    /* Overflow can turn a number into anything that is not one, and an infinity into NaN. */
    const bool reachable = element->special == 0 || (isinf(element->special) && isnan(got));
    const bool as_declared = hu_can_overflow(&job->declared, &element->facts, got);
    const bool in_float16 =
        hu_can_overflow(&job->rivals[HU_RIVAL_FLOAT16_ACCUMULATOR], &element->facts, got);
    const bool overflows = as_declared || (job->uses_float16 && in_float16);
    found->float16_sum_overflows += reachable && !as_declared && in_float16;
    note_outside(job, found, index);
    found->overflowed += reachable && overflows;
    found->unexplained_specials += !(reachable && overflows);
    found->float16_overflows +=
        reachable && !overflows &&
        hu_can_overflow(&job->rivals[HU_RIVAL_FLOAT16], &element->facts, got);
    note_worst(found, index, reachable && overflows ? 1 : INFINITY, NAN);
}

static void judge_examined(const element_job *job, hu_element_findings *found, int64_t index,
                           const hu_examined *element)
{
    const double got = hu_case_got(job->audited, index);
    if (element->special == 0 && isfinite(got))
        judge_number(job, found, index, &element->facts, element->error);
    else if (element->special == 0 || !hu_same_real(got, element->special))
        judge_special(job, found, index, element);
}

static bool is_the_right_special(const hu_sum_case *audited, int64_t index)
{
    const double got = hu_case_got(audited, index);
    return !isfinite(got) && hu_same_real(got, hu_case_reference(audited, index));
}

static void judge_running(void *shared, int worker, int64_t index, const hu_examined *element)
{
    const element_job *job = shared;
    if (!is_the_right_special(job->audited, index))
        judge_examined(job, &job->findings[worker], index, element);
}

static void judge_slowly(const element_job *job, hu_element_findings *found, int64_t index)
{
    const hu_sum_case *audited = job->audited;
    if (is_the_right_special(audited, index))
        return;
    if (isnan(hu_case_got(audited, index)) && hu_has_special_gap(audited, index)) {
        found->gaps_multiplied++;
        return;
    }
    hu_examined element = hu_examine(audited, index, false);
    if (isnan(element.special) && audited->sum->window_count > 0) {
        /* A weight that is not finite makes NaN of the padding, unless the kernel skips it. */
        const hu_examined skipping = hu_examine(audited, index, true);
        if (!isnan(skipping.special)) {
            const int64_t outside = found->outside;
            judge_examined(job, found, index, &skipping);
            found->padding_skipped += found->outside == outside;
            return;
        }
    }
    judge_examined(job, found, index, &element);
}

/* For an Inf or NaN whose terms are finite, of which the survey may tell enough. */
static void judge_lost(const element_job *job, hu_element_findings *found, int64_t index,
                       const hu_facts *facts)
{
    const hu_sum_case *audited = job->audited;
    if (audited->sum->is_scaled || !isfinite(facts->exact) || !isfinite(facts->magnitude) ||
        !isfinite(hu_case_reference(audited, index)) || hu_has_special_gap(audited, index))
        judge_slowly(job, found, index);
    else
        judge_special(job, found, index, &(hu_examined){*facts});
}

static void judge_remarkable(const element_job *job, hu_element_findings *found,
                             const hu_surveyed *outputs, const double *got,
                             const int64_t *remarkable)
{
    const double gain = hu_sum_gain(job->audited->sum);
    for (int64_t j = 0; j < outputs->count; j++) {
        if (!remarkable[j])
            continue;
        const int64_t index = outputs->first + j * outputs->step;
        const double bias = outputs->biases ? outputs->biases[j] : 0;
        const double divisor = outputs->divisors ? outputs->divisors[j] : 1;
        const double share = 1 / divisor;
        const hu_facts facts = {.exact = outputs->lows ? outputs->sums[j]
                                                       : (outputs->sums[j] + bias) * share,
                                .magnitude = (outputs->magnitudes[j] + fabs(bias)) * fabs(share),
                                .bias = bias * share,
                                .terms = outputs->nonzeros[j] + (bias != 0),
                                .divisor = divisor,
                                .gain = gain};
        const double error = got[j] - facts.exact - (outputs->lows ? outputs->lows[j] : 0);
        /* An infinity is judged by the terms of its sign, (magnitude +- exact) / 2. A close survey
         * rounds those two differently, and would find such terms where there are none. */
        if (isfinite(error))
            hold_to_bound(job, found, index, &facts, fabs(error));
        else if (outputs->lows && isinf(got[j]))
            judge_slowly(job, found, index);
        else
            judge_lost(job, found, index, &facts);
    }
}

static void read_results(const hu_sum_case *audited, const hu_surveyed *outputs, double *got)
{
    const hu_tensor *all = audited->got;
    hu_load_doubles(audited->ctx->kernels,
                    (const char *)all->data + outputs->first * (int64_t)hu_dtype_size(all->dtype),
                    all->dtype, outputs->step, outputs->count, got);
    memset(got + outputs->count, 0, HU_MAX_LANES * sizeof *got);
}

/* The kernel does what judge_number does, up to the call of hold_to_bound. */
static void judge_surveyed(void *shared, int worker, const hu_surveyed *outputs)
{
    const element_job *job = shared;
    const hu_bound *declared = &job->declared;
    hu_element_findings *found = &job->findings[worker];
    for (int64_t first = 0; first < outputs->count; first += HU_PIECE) {
        const hu_surveyed piece =
            hu_surveyed_part(outputs, first, hu_min(HU_PIECE, outputs->count - first));
        const double share = share_to_beat(found) * (1 - 0x1p-30);
        const hu_error_scales scales = {
            job->output_roundoff, job->output_underflow, declared->roundoff * share,
            declared->input_relative * share, declared->output_relative * share};
        double got[HU_PIECE + HU_MAX_LANES];
        int64_t remarkable[HU_PIECE];
        read_results(job->audited, &piece, got);
        if (job->audited->ctx->kernels->compare->measure_errors(
                &piece, got, &scales, job->moments[worker].of, remarkable))
            judge_remarkable(job, found, &piece, got, remarkable);
    }
}

static hu_status judge_all(element_job *job)
{
    const hu_sum_case *audited = job->audited;
    if (audited->sum->is_running)
        return hu_examine_running(audited, judge_running, job);
    if (hu_float64_suffices(audited))
        return hu_survey(audited->ctx, audited->sum, judge_surveyed, job);
    return hu_survey_closely(audited->ctx, audited->sum, judge_surveyed, job);
}

static void merge(hu_element_findings *total, const hu_element_findings *part)
{
    total->outside += part->outside;
    total->overflowed += part->overflowed;
    total->unexplained_specials += part->unexplained_specials;
    total->float16_overflows += part->float16_overflows;
    total->float16_sum_overflows += part->float16_sum_overflows;
    for (int i = 0; i < HU_SUSPECTS; i++)
        note_suspect(total, part->suspects[i]);
    total->gaps_multiplied += part->gaps_multiplied;
    total->padding_skipped += part->padding_skipped;
    total->rounded_before_bias += part->rounded_before_bias;
    for (hu_rival rival = 0; rival < HU_RIVALS; rival++) {
        total->breaks[rival] |= part->breaks[rival];
        if (part->breaks[rival])
            total->breaches[rival] = part->breaches[rival];
    }
    if (part->worst_share > 0)
        note_worst(total, part->worst, part->worst_share, part->worst_bound);
    add_moments(total, part->moments, 1);
}

static hu_status test_all(const hu_sum_case *audited, double largest_input,
                          hu_element_findings *findings)
{
    hu_context *ctx = audited->ctx;
    const hu_arithmetic *declared = &audited->declared;
    element_job job = {.audited = audited,
                       .declared = hu_bound_for_inputs(declared, largest_input),
                       .uses_float16 =
                           declared->output == &hu_float16 || declared->inputs == &hu_float16,
                       .output_roundoff = hu_unit_roundoff(declared->output),
                       .output_underflow = hu_smallest_value(declared->output)};
    for (hu_rival rival = 0; rival < HU_RIVALS; rival++) {
        const hu_arithmetic arithmetic = hu_rival_arithmetic(rival, declared->output);
        job.rivals[rival] = hu_bound_for_inputs(&arithmetic, largest_input);
    }
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)ctx->threads, sizeof *job.findings, &job.findings));
    hu_status status =
        hu_alloc_zeroed(ctx, (size_t)ctx->threads, sizeof *job.moments, &job.moments);
    if (status == HU_OK)
        status = judge_all(&job);
    *findings = (hu_element_findings){.worst = -1};
    for (int worker = 0; status == HU_OK && worker < ctx->threads; worker++) {
        merge(findings, &job.findings[worker]);
        for (int lane = 0; lane < HU_MAX_LANES; lane++)
            add_moments(findings, (const double *)&job.moments[worker] + lane, HU_MAX_LANES);
    }
    hu_free(ctx, job.moments);
    hu_free(ctx, job.findings);
    return status;
}

/* Whether what was found for inputs of at most 1 holds for larger ones, which widen the bounds. */
static bool holds_up_to(const hu_sum_case *audited, const hu_element_findings *found,
                        double largest)
{
    if (audited->sum->is_scaled || found->overflowed + found->unexplained_specials > 0)
        return false;
    for (hu_rival rival = 0; rival < HU_RIVALS; rival++) {
        const hu_arithmetic arithmetic = hu_rival_arithmetic(rival, audited->declared.output);
        const hu_bound bound = hu_bound_for_inputs(&arithmetic, largest);
        if (found->breaks[rival] && !breaks(&bound, &found->breaches[rival]))
            return false;
    }
    return true;
}

/* Only the bounds for rounded inputs depend on the inputs' size, so a result that passes at its own
 * precision is spared a scan of them. */
hu_status hu_test_elements(const hu_sum_case *audited, hu_element_findings *findings)
{
    if (audited->declared.inputs)
        return test_all(audited, hu_largest_input(audited), findings);
    HU_TRY(test_all(audited, 1, findings));
    const double largest = findings->outside > 0 ? hu_largest_input(audited) : 0;
    return largest <= 1 || holds_up_to(audited, findings, largest)
               ? HU_OK
               : test_all(audited, largest, findings);
}
