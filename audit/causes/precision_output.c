/* A sum whose output was cut off, not rounded. */
#include "audit/causes/precision_clues.h"

/* How many different elements only truncation gives; -1 if it misses any. */
static int count_cuts(const hu_clues *clues, const hu_picks *picks, hu_inputs inputs,
                      const hu_format *format)
{
    for (int64_t i = clues->all.count - 1; i >= 0; i--) {
        const hu_sampled *element = &clues->all.elements[i];
        if (!hu_comes_to(format, HU_TOWARD_ZERO,
                         element->facts.exact + hu_shift_of(element, inputs), element->reach,
                         element->got))
            return -1;
    }
    int cuts = 0;
    for (int i = 0; i < picks->count; i++) {
        /* Flushing and saturation give the two ends as well. */
        const double size = fabs(picks->elements[i]->got);
        cuts += size > 0 && size < hu_largest_value(format) &&
                hu_strays(picks->elements[i], inputs, format);
    }
    return cuts;
}

static bool find_in(const hu_clues *clues, const hu_picks *picks, const hu_format *format,
                    hu_result *result)
{
    enum { CONVICTING_CUTS = 12 };
    int cuts = count_cuts(clues, picks, hu_inputs_at(0), format);
    if (cuts == 0 || (cuts < CONVICTING_CUTS && !clues->fails))
        return false;
    /* Among so many readings of the inputs, a few elements would match one by chance. */
    const bool needs_inputs = cuts < 0;
    for (int number = 1; needs_inputs && number < hu_inputs_count(clues); number++) {
        const hu_inputs inputs = hu_inputs_at(number);
        const int found = count_cuts(clues, picks, inputs, format);
        if (found < CONVICTING_CUTS)
            continue;
        cuts = found;
        hu_name_inputs(clues, inputs, 1, false, result);
        number += HU_READINGS - 1 - inputs.reading;
    }
    if (cuts < 0)
        return false;
    hu_name_truncated_output(format, result);
    if (cuts < CONVICTING_CUTS)
        hu_doubt_cause(hu_newest_cause(result), HU_TOO_FEW_OUTPUTS);
    return true;
}

void hu_find_truncated_output(const hu_clues *clues, hu_result *result)
{
    static const hu_format *const formats[] = {&hu_bfloat16, &hu_float16, &hu_tf32};
    const hu_arithmetic *declared = &clues->audited->declared;
    hu_picks picks = {0};
    for (size_t i = 0; i < HU_COUNT(formats); i++) {
        if (formats[i]->precision > declared->output->precision ||
            hu_format_holds(formats[i], declared->accumulator) ||
            !hu_results_fit(&clues->all, formats[i]))
            continue;
        if (picks.count == 0)
            hu_pick_elements(clues, &picks);
        if (find_in(clues, &picks, formats[i], result))
            return;
    }
}
