/* docs/verdicts.md gives the rules, and the reasons for their constants. */
#include "audit/precision.h"

#include <math.h>

#include "oracle/base/memory.h"

#define CONVICTING_SHRINK 16.0

typedef struct rms {
    double squares;
    int64_t count;
} rms;

static void include(rms *total, double value)
{
    total->squares += isnan(value) ? INFINITY : value * value;
    total->count++;
}

static double root(rms total)
{
    return total.count > 0 ? sqrt(total.squares / (double)total.count) : 0;
}

#define FOR_EACH(element, sample)                          \
    for (const hu_sampled *(element) = (sample)->elements; \
         (element) < (sample)->elements + (sample)->count; (element)++)

double hu_tensor_score(const hu_sample *sample)
{
    rms score = {0};
    FOR_EACH (element, sample)
        include(&score, element->declared_error / element->allowance);
    return root(score);
}

bool hu_results_fit(const hu_sample *sample, const hu_format *format)
{
    FOR_EACH (element, sample)
        if (hu_round_to(format, HU_NEAREST_EVEN, element->got) != element->got)
            return false;
    return true;
}

static hu_bound rival_bound(const hu_sum_case *audited, hu_rival rival)
{
    const hu_arithmetic arithmetic = hu_rival_arithmetic(rival, audited->declared.output);
    return hu_bound_for(&arithmetic);
}

static bool moves_many_ways(const hu_sum_case *audited, const hu_sample *sample, hu_rival rival,
                            int reading)
{
    enum { DISTINCT_SHIFTS = 32 };
    const double noticeable = 4 * hu_unit_roundoff(audited->declared.accumulator);
    const double underflow = hu_smallest_value(audited->declared.accumulator);
    double seen[DISTINCT_SHIFTS];
    int count = 0;
    FOR_EACH (element, sample) {
        const double shift = fabs(element->shifts[rival][reading]);
        if (!(shift > noticeable * fabs(element->facts.exact) + element->facts.terms * underflow))
            continue;
        int i = 0;
        while (i < count && fabs(seen[i] - shift) > 0x1p-30 * shift)
            i++;
        if (i == count)
            seen[count++] = shift;
        if (count == DISTINCT_SHIFTS)
            return true;
    }
    return false;
}

static bool resembles_a_loop(const hu_sample *sample, hu_rival rival, int reading)
{
    for (hu_loop loop = 0; loop < HU_LOOPS; loop++) {
        rms before = {0};
        rms after = {0};
        FOR_EACH (element, sample) {
            const double error = element->loop_errors[loop];
            include(&before, error / element->allowance);
            include(&after, (error - element->shifts[rival][reading]) / element->allowance);
        }
        if (root(after) <= root(before) / 2)
            return true;
    }
    return false;
}

/* Whether a match with this reading could not be a coincidence. */
static bool is_telling(const hu_sum_case *audited, const hu_sample *sample, hu_rival rival,
                       int reading)
{
    return moves_many_ways(audited, sample, rival, reading) &&
           !resembles_a_loop(sample, rival, reading);
}

/* `output` is the bound whose output rounding is allowed for, or NULL. */
static double allowance_with(const hu_sampled *element, const hu_bound *output)
{
    return element->allowance + (output ? hu_output_allowance(output, &element->facts) : 0);
}

static double score_reading(const hu_sample *sample, hu_rival rival, int reading,
                            const hu_bound *output)
{
    rms score = {0};
    FOR_EACH (element, sample)
        include(&score, (element->error - element->shifts[rival][reading]) /
                            allowance_with(element, output));
    return root(score);
}

/* A reading under which every term underflows matches any kernel that loses its terms. */
static bool leaves_some_term(const hu_sample *sample, hu_rival rival, int reading,
                             const hu_bound *output)
{
    FOR_EACH (element, sample) {
        const double value = element->facts.exact + element->shifts[rival][reading];
        if (fabs(value - element->facts.bias) > allowance_with(element, output))
            return true;
    }
    return false;
}

/* Claim: where this is false, no reading's shrink reaches CONVICTING_SHRINK.
 * Proof: that takes a sum of squares of at most `most`, and a part of each sum exceeds it.
 * Test: tests/audit/test_precision.py convicts sums that only a hypothesis can. */
bool hu_could_be_convicted(const hu_sample *sample)
{
    rms without = {0};
    FOR_EACH (element, sample)
        include(&without, element->declared_error / element->allowance);
    const double most = without.squares / (CONVICTING_SHRINK * CONVICTING_SHRINK) * (1 + 0x1p-30);
    for (int i = 0; most > 0 && i < HU_INPUT_RIVALS * HU_READINGS; i++) {
        rms part = {0};
        FOR_EACH (element, sample) {
            if (element->is_complete)
                include(&part,
                        (element->error - element->shifts[i / HU_READINGS][i % HU_READINGS]) /
                            element->allowance);
            if (part.squares > most)
                break;
        }
        if (part.squares <= most)
            return true;
    }
    return false;
}

hu_hypothesis hu_try_hypothesis(const hu_sum_case *audited, const hu_sample *sample, hu_rival rival)
{
    const hu_format *format = hu_rival_arithmetic(rival, NULL).inputs;
    const hu_format *declared = audited->declared.inputs;
    if (sample->count == 0 || (declared && hu_format_holds(format, declared)))
        return (hu_hypothesis){.score = INFINITY};
    const hu_bound bound = rival_bound(audited, rival);
    hu_hypothesis result = {.rounds_output = rival != HU_RIVAL_TF32 &&
                                             format != audited->declared.output &&
                                             hu_results_fit(sample, format),
                            .score = INFINITY};
    const hu_bound *output = result.rounds_output ? &bound : NULL;

    int best = 0;
    for (int reading = 0; reading < HU_READINGS; reading++) {
        const double score = score_reading(sample, rival, reading, output);
        /* A rarer reading must do clearly better. */
        if (score < result.score * 0.9) {
            result.score = score;
            best = reading;
        }
    }
    rms without = {0};
    int64_t explained = 0;
    FOR_EACH (element, sample) {
        const double allowance = allowance_with(element, output);
        include(&without, element->declared_error / allowance);
        explained +=
            fabs(element->error - element->shifts[rival][best]) <= HU_TENSOR_LIMIT * allowance;
    }
    const double shrink = root(without) > 0 ? root(without) / result.score : 0;
    result.reading = best;
    result.explains = (double)explained / (double)sample->count;
    result.convicts =
        !output && shrink >= CONVICTING_SHRINK && is_telling(audited, sample, rival, best);
    /* With few elements, one of the many readings comes close by chance. */
    result.fits = result.score <= (output ? 1 : HU_TENSOR_LIMIT) && shrink >= (output ? 2 : 4) &&
                  pow(shrink, (double)sample->count) >= 1000 &&
                  leaves_some_term(sample, rival, best, output);
    return result;
}

bool hu_tf32_would_pass(const hu_sum_case *audited, const hu_sample *sample)
{
    const hu_bound bound = hu_bound_for(&audited->declared);
    rms score = {0};
    rms typical = {0};
    FOR_EACH (element, sample) {
        const double shift = element->shifts[HU_RIVAL_TF32][0];
        if (!(fabs(shift) <= hu_element_bound(&bound, &element->facts, true)))
            return false;
        include(&score, shift / element->allowance);
        include(&typical, element->error / element->allowance);
    }
    /* The same kernel on TF32 inputs would be off by the shift, and by about its present error. */
    const bool convicted = root(score) >= CONVICTING_SHRINK * root(typical) &&
                           is_telling(audited, sample, HU_RIVAL_TF32, 0);
    return root(score) <= HU_TENSOR_LIMIT && !convicted;
}

/* What 16-bit inputs and outputs typically cost an element. */
static double input_allowance(const hu_sampled *element, const hu_bound *bound, hu_rival rival)
{
    double shift = 0;
    for (int reading = 0; reading < HU_READINGS; reading++)
        if (isfinite(element->shifts[rival][reading]))
            shift = fmax(shift, fabs(element->shifts[rival][reading]));
    return element->allowance + shift + bound->input_relative / 4 * element->norm +
           hu_output_allowance(bound, &element->facts) + element->facts.terms * bound->underflow;
}

static bool within_16_bit_inputs(const hu_sum_case *audited, const hu_sample *sample)
{
    const hu_bound bound = rival_bound(audited, HU_RIVAL_BFLOAT16);
    rms score = {0};
    FOR_EACH (element, sample)
        include(&score, element->error / input_allowance(element, &bound, HU_RIVAL_BFLOAT16));
    return root(score) <= 1;
}

/* The any-order bound of a 16-bit accumulator admits almost anything once there are a few hundred
 * terms, so the errors must also look like those of a plain loop that has one. */
static bool resembles_accumulator(const hu_sum_case *audited, const hu_sample *sample,
                                  const hu_element_findings *elements, hu_rival rival,
                                  const double *loop_errors)
{
    const hu_rival inputs =
        rival == HU_RIVAL_FLOAT16_ACCUMULATOR ? HU_RIVAL_FLOAT16 : HU_RIVAL_BFLOAT16;
    const hu_bound bound = rival_bound(audited, inputs);
    const double roundoff = hu_unit_roundoff(audited->declared.output);
    const double underflow = hu_smallest_value(audited->declared.output);
    rms seen = {0};
    rms simulated = {0};
    double simulated_max = 0;
    int64_t surplus_off = 0;
    FOR_EACH (element, sample) {
        const double loop_error = loop_errors[element - sample->elements];
        const double unit = roundoff * element->facts.magnitude + underflow;
        const double expected = (loop_error + input_allowance(element, &bound, inputs)) / unit;
        include(&seen, element->error / unit);
        include(&simulated, expected);
        simulated_max = fmax(simulated_max, expected);
        surplus_off +=
            2 * (fabs(element->error) > element->allowance) - (loop_error > element->allowance);
    }
    /* Where the loop itself stalls, anything would resemble it. */
    const bool stalls = root(simulated) * roundoff > 1.0 / 16;
    return root(seen) <= 2 * root(simulated) &&
           elements->moments[HU_SCALED_MAX] <= 8 * simulated_max && surplus_off > 0 &&
           (!stalls || hu_results_fit(sample, hu_rival_arithmetic(rival, NULL).accumulator));
}

/* Hardware has 16-bit accumulators whose sums go on in float32, so those need not show in the
 * result. But sums that would mostly underflow there must, or any fault on small data would do. */
bool hu_could_come_from(const hu_sample *sample, const hu_format *accumulator)
{
    rms term = {0};
    FOR_EACH (element, sample)
        include(&term, (element->facts.magnitude - fabs(element->facts.bias)) *
                           element->facts.divisor / fmax(element->facts.terms, 1));
    return hu_results_fit(sample, accumulator) || root(term) >= 16 * hu_smallest_value(accumulator);
}

hu_status hu_within_16_bits(const hu_sum_case *audited, const hu_sample *sample,
                            const hu_element_findings *elements, bool *within)
{
    *within = !elements->breaks[HU_RIVAL_BFLOAT16] && within_16_bit_inputs(audited, sample);
    if (*within)
        return HU_OK;
    double *loop_errors;
    HU_TRY(hu_alloc(audited->ctx, (size_t)sample->count, sizeof *loop_errors, &loop_errors));
    hu_status status = HU_OK;
    for (hu_rival rival = HU_INPUT_RIVALS; rival < HU_RIVALS && !*within && status == HU_OK;
         rival++) {
        const hu_arithmetic arithmetic = hu_rival_arithmetic(rival, audited->declared.output);
        if (elements->breaks[rival] || !hu_could_come_from(sample, arithmetic.accumulator) ||
            (rival == HU_RIVAL_BFLOAT16_ACCUMULATOR && !hu_results_fit(sample, &hu_bfloat16)))
            continue;
        status = hu_simulate_sample(audited, sample, &arithmetic, loop_errors);
        *within =
            status == HU_OK && resembles_accumulator(audited, sample, elements, rival, loop_errors);
    }
    hu_free(audited->ctx, loop_errors);
    return status;
}
