/* A sum whose subnormal inputs, products or results became zero. */
#include "audit/causes/precision_loop.h"

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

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

/* Adds an element without its scale, which loses at most a subnormal step of each fact. */
static void add_unscaled(const hu_sum_case *audited, const hu_bound *bound, int64_t index,
                         hu_sample *sample)
{
    const hu_examined examined = hu_examine(audited, index, false);
    const int scale = examined.facts.scale;
    if (examined.special != 0 || !isfinite(examined.error) || scale < 0)
        return;
    hu_sampled *element = &sample->elements[sample->count++];
    /* The loop that stands for the kernel has the same bound. */
    *element = (hu_sampled){
        index, examined.facts, hu_case_got(audited, index), ldexp(examined.error, -scale),
        .reach = ldexp(2 * hu_element_bound(bound, &examined.facts, false), -scale)};
    element->facts.exact = ldexp(element->facts.exact, -scale);
    element->facts.magnitude = ldexp(element->facts.magnitude, -scale);
    element->facts.bias = ldexp(element->facts.bias, -scale);
    element->facts.scale = 0;
}

static bool has_tiny_suspect(const hu_clues *clues)
{
    for (int i = 0; i < HU_SUSPECTS; i++) {
        const int64_t index = clues->elements.suspects[i] - 1;
        if (index >= 0 && fabs(hu_case_reference(clues->audited, index)) < 0x1p-900)
            return true;
    }
    return false;
}

hu_status hu_find_float64_flushing(const hu_clues *clues, hu_result *result)
{
    const hu_sum_case *audited = clues->audited;
    const hu_element_findings *elements = &clues->elements;
    if (audited->declared.output != &hu_float64 || !has_tiny_suspect(clues))
        return HU_OK;
    const int64_t outputs = hu_sum_outputs(audited->sum);
    const int64_t count = hu_min(outputs, HU_MOST_PICKS);
    const hu_format *sums = audited->declared.accumulator;
    const hu_bound bound =
        hu_bound_for_inputs(&(hu_arithmetic){NULL, sums, sums}, hu_largest_input(audited));
    hu_clues small = {audited, .shown = &hu_float64, .fails = clues->fails};
    HU_TRY(hu_alloc(audited->ctx, (size_t)count + HU_SUSPECTS + 1, sizeof *small.all.elements,
                    &small.all.elements));
    hu_random random = {0};
    for (int64_t i = 0; i < count; i++)
        add_unscaled(audited, &bound, hu_sampled_index(&random, i, count, outputs), &small.all);
    small.sample = small.all;
    add_unscaled(audited, &bound, elements->worst, &small.all);
    for (int i = 0; i < HU_SUSPECTS; i++)
        if (elements->suspects[i] > 0)
            add_unscaled(audited, &bound, elements->suspects[i] - 1, &small.all);
    const hu_status status = hu_find_flushing(&small, result);
    hu_sample_free(audited->ctx, &small.all);
    return status;
}
