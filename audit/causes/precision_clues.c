#include "audit/causes/precision_clues.h"

#include <stdio.h>

#include "oracle/base/integers.h"

int hu_inputs_count(const hu_clues *clues)
{
    return 1 + (clues->is_complete ? HU_INPUT_RIVALS * HU_READINGS : 0);
}

hu_inputs hu_inputs_at(int number)
{
    if (number == 0)
        return (hu_inputs){0};
    const hu_rival rival = (hu_rival)((number - 1) / HU_READINGS);
    return (hu_inputs){hu_rival_arithmetic(rival, NULL).inputs, rival, (number - 1) % HU_READINGS};
}

bool hu_comes_to(const hu_format *format, hu_rounding rounding, double value, double tolerance,
                 double got)
{
    return hu_round_to(format, rounding, value - tolerance) <= got &&
           got <= hu_round_to(format, rounding, value + tolerance) &&
           hu_round_to(format, rounding, got) == got;
}

bool hu_strays(const hu_sampled *element, hu_inputs inputs, const hu_format *format)
{
    const double value = element->facts.exact + hu_shift_of(element, inputs);
    const double tolerance = element->reach;
    if (hu_comes_to(format, HU_NEAREST_EVEN, value, tolerance, element->got))
        return false;
    if (element->facts.bias == 0)
        return true;
    /* The readings come in pairs, of which the second rounds the bias. */
    const hu_inputs products = {inputs.format, inputs.rival, inputs.reading & ~1};
    const double sum = element->facts.exact + hu_shift_of(element, products) - element->facts.bias;
    const double low = hu_round_to(format, HU_NEAREST_EVEN, sum - tolerance);
    const double high = hu_round_to(format, HU_NEAREST_EVEN, sum + tolerance);
    return !hu_comes_to(format, HU_NEAREST_EVEN, (low + high) / 2 + (value - sum),
                        (high - low) / 2 + fmin(0x1p-24, hu_unit_roundoff(format)) * fabs(value),
                        element->got);
}

const hu_format *hu_shown_format(const hu_clues *clues)
{
    return hu_results_fit(&clues->all, &hu_bfloat16)  ? &hu_bfloat16
           : hu_results_fit(&clues->all, &hu_float16) ? &hu_float16
                                                      : clues->audited->declared.output;
}

int64_t hu_count_strays(const hu_clues *clues, hu_inputs inputs, int64_t enough)
{
    /* Results that happen to be short were not rounded to that length. */
    const hu_format *own = clues->audited->declared.output;
    const int64_t step = hu_ceil_div(clues->sample.count, HU_MOST_PICKS);
    int64_t strays = 0;
    for (int64_t i = clues->all.count - 1; i >= 0 && strays < enough;
         i -= i < clues->sample.count ? step : 1)
        strays += hu_strays(&clues->all.elements[i], inputs, own) &&
                  (own == clues->shown || hu_strays(&clues->all.elements[i], inputs, clues->shown));
    return strays;
}

int64_t hu_fewest_strays(const hu_clues *clues)
{
    int64_t fewest = INT64_MAX;
    for (int number = 0; number < hu_inputs_count(clues); number++)
        fewest = hu_count_strays(clues, hu_inputs_at(number), fewest);
    return fewest;
}

bool hu_keeps_some_term(const hu_clues *clues)
{
    for (const hu_sampled *one = clues->all.elements; one < clues->all.elements + clues->all.count;
         one++)
        if (one->got != 0 &&
            one->got != hu_round_to(clues->shown, HU_NEAREST_EVEN, one->facts.bias))
            return true;
    return false;
}

/* Rows that differ only in sign and by a power of two have the same roundings. */
static bool is_a_copy(const hu_picks *picks, const hu_sampled *element)
{
    const uint64_t exact = hu_double_bits(element->facts.exact) << 12;
    const uint64_t magnitude = hu_double_bits(element->facts.magnitude) << 12;
    for (int i = 0; i < picks->count; i++)
        if (hu_double_bits(picks->elements[i]->facts.exact) << 12 == exact &&
            hu_double_bits(picks->elements[i]->facts.magnitude) << 12 == magnitude &&
            hu_double_bits(picks->elements[i]->got) << 12 == hu_double_bits(element->got) << 12)
            return true;
    return false;
}

static void pick(hu_picks *picks, const hu_sampled *element)
{
    if ((element->facts.terms > 0 || element->got != 0) && !is_a_copy(picks, element))
        picks->elements[picks->count++] = element;
}

/* Those that fail come first, since they rule out a false hypothesis soonest. */
void hu_pick_elements(const hu_clues *clues, hu_picks *picks)
{
    const int64_t sampled = clues->sample.count;
    picks->count = 0;
    for (int64_t i = sampled; i < clues->all.count; i++)
        pick(picks, &clues->all.elements[i]);
    const int most = picks->count + HU_MOST_PICKS;
    enum { PRIME = 7919 }; /* above any sample's size */
    for (int64_t i = 0; i < hu_min(sampled, (int64_t)4 * HU_MOST_PICKS) && picks->count < most; i++)
        pick(picks, &clues->all.elements[i * PRIME % sampled]);
}

void hu_name_inputs(const hu_clues *clues, hu_inputs inputs, double explains, bool with_output,
                    hu_result *result)
{
    enum { TELLING_ELEMENTS = 16 };
    static const hu_cause_id causes[HU_INPUT_RIVALS] = {
        HU_CAUSE_TF32_INPUTS, HU_CAUSE_FLOAT16_INPUTS, HU_CAUSE_BFLOAT16_INPUTS};
    const hu_format *declared = clues->audited->declared.inputs;
    if (!inputs.format || (declared && hu_format_holds(inputs.format, declared)))
        return;
    const hu_reading reading = hu_reading_at(inputs.reading);
    hu_result_add_cause(result, causes[inputs.rival], explains,
                        "it matches the reference with %s %s to %s%s; if that is intended, pass "
                        "--precision %s",
                        !reading.rounds_b   ? "the first input"
                        : !reading.rounds_a ? "the second input"
                                            : "the inputs",
                        reading.rounding == HU_TOWARD_ZERO ? "truncated" : "rounded",
                        inputs.format->name, with_output ? ", and the output too" : "",
                        inputs.format->name);
    hu_picks picks;
    hu_pick_elements(clues, &picks);
    if (picks.count < TELLING_ELEMENTS)
        hu_doubt_cause(hu_newest_cause(result), HU_TOO_FEW_OUTPUTS);
}
