/* A sum whose subnormal inputs, products or results became zero. */
#include "audit/causes/precision_loop.h"

enum { INPUTS = 1, PRODUCTS = 2, RESULTS = 4, SUMS = 8 };

typedef struct flushing {
    unsigned what;
    bool in_any_order; /* each partial sum may have lost up to the smallest normal number */
} flushing;

/* The simplest come first. A processor's flag flushes products, sums and results alike. */
static const flushing flushings[] = {
    {RESULTS},
    {INPUTS},
    {PRODUCTS},
    {INPUTS | RESULTS},
    {INPUTS | PRODUCTS},
    {PRODUCTS | RESULTS},
    {INPUTS | PRODUCTS | RESULTS},
    {PRODUCTS | SUMS | RESULTS},
    {INPUTS | PRODUCTS | SUMS | RESULTS},
    {SUMS | RESULTS},
    {INPUTS | SUMS | RESULTS},
    {PRODUCTS | RESULTS, true},
    {INPUTS | PRODUCTS | RESULTS, true},
};

static double value_under(hu_loop_runner *runner, flushing how, bool flushes, bool bias_first,
                          const hu_sampled *element)
{
    const hu_format *accumulator = runner->clues->audited->declared.accumulator;
    const hu_loop_form form = {.products = how.what & PRODUCTS ? accumulator : NULL,
                               .partial = how.what & SUMS ? accumulator : NULL,
                               .bias_first = bias_first,
                               .flushes_inputs = flushes && how.what & INPUTS,
                               .flushes_products = flushes && how.what & PRODUCTS,
                               .flushes_sums = flushes && how.what & SUMS};
    return hu_loop_value(runner, &form, element);
}

static bool gives(const hu_arithmetic *declared, flushing how, double value,
                  const hu_sampled *element)
{
    const double tiny = hu_smallest_normal(declared->output);
    const double tolerance = element->reach + how.in_any_order * (element->facts.terms + 1) *
                                                  hu_smallest_normal(declared->accumulator) /
                                                  fabs(element->facts.divisor);
    if (how.what & RESULTS && fabs(element->got) < tiny)
        return element->got == 0 && fabs(value) - tolerance < tiny;
    hu_sampled moved = *element;
    moved.facts.exact = value;
    moved.reach = tolerance;
    return !hu_strays(&moved, hu_inputs_at(0), declared->output);
}

/* Whether flushing gives every picked element, and is needed for one. */
static bool matches(hu_loop_runner *runner, flushing how)
{
    const hu_arithmetic *declared = &runner->clues->audited->declared;
    bool is_needed = false;
    for (int i = 0; i < runner->picks.count; i++) {
        const hu_sampled *element = runner->picks.elements[i];
        const double value = value_under(runner, how, true, false, element);
        if (!gives(declared, how, value, element) &&
            !(how.what & SUMS &&
              gives(declared, how, value_under(runner, how, true, true, element), element)))
            return false;
        if (!is_needed && hu_strays(element, hu_inputs_at(0), declared->output))
            is_needed = (element->got == 0 && fabs(value) < hu_smallest_normal(declared->output)) ||
                        value != value_under(runner, how, false, false, element);
    }
    return is_needed;
}

/* Whether the first element that strays has anything to flush. */
static bool meets_subnormals(hu_loop_runner *runner)
{
    const hu_format *output = runner->clues->audited->declared.output;
    const flushing all = {INPUTS | PRODUCTS | SUMS};
    for (int i = 0; i < runner->picks.count; i++) {
        const hu_sampled *element = runner->picks.elements[i];
        const double tiny = hu_smallest_normal(output);
        if (hu_strays(element, hu_inputs_at(0), output))
            return fabs(element->error) < (element->facts.terms + 2) * tiny + element->reach ||
                   value_under(runner, all, true, false, element) !=
                       value_under(runner, all, false, false, element);
    }
    return false;
}

static void name(const hu_clues *clues, flushing how, hu_result *result)
{
    static const char *const names[] = {[INPUTS] = "inputs",
                                        [PRODUCTS] = "products",
                                        [INPUTS | PRODUCTS] = "inputs and products",
                                        [RESULTS] = "results",
                                        [INPUTS | RESULTS] = "inputs and results",
                                        [PRODUCTS | RESULTS] = "products and results",
                                        [INPUTS | PRODUCTS | RESULTS] =
                                            "inputs, products and results"};
    hu_name_flushing(names[how.what % SUMS], result);
    if (how.in_any_order)
        hu_call_resemblance(hu_newest_cause(result),
                            "No order that was tried loses just the same partial sums");
    else if (!hu_keeps_some_term(clues))
        hu_call_resemblance(hu_newest_cause(result),
                            "Any kernel that loses all its terms would give the same");
}

hu_status hu_find_flushing(const hu_clues *clues, hu_result *result)
{
    if (!clues->fails)
        return HU_OK;
    hu_loop_runner runner;
    const hu_status status = hu_runner_start(clues, &runner);
    const bool is_possible = status == HU_OK && meets_subnormals(&runner);
    for (size_t i = 0; is_possible && i < HU_COUNT(flushings) && result->cause_count == 0; i++)
        if (matches(&runner, flushings[i]))
            name(clues, flushings[i], result);
    hu_runner_free(&runner);
    return status;
}
