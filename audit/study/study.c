#include "audit/study/study.h"

#include <math.h>

#include "audit/bound.h"
#include "oracle/base/memory.h"
#include "oracle/base/random.h"

static size_t count_different(const double *values, size_t count)
{
    size_t different = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (hu_compare_results(values[first], values[i]) != 0)
            first++;
        different += first == i;
    }
    return different;
}

static hu_status fill_table(hu_context *ctx, const hu_methods *methods, bool fuses, hu_panel *panel)
{
    hu_adding adding = {ctx, &panel->addends};
    hu_status status = HU_OK;
    for (size_t i = 0; i < methods->count && status == HU_OK; i++) {
        const hu_method *method = &methods->items[i];
        status = hu_add_up(&adding, method, false);
        panel->results[i][0] = adding.result;
        if (status == HU_OK && fuses && method->can_fuse)
            status = hu_add_up(&adding, method, true);
        panel->results[i][1] = adding.result;
        if (status == HU_INVALID)
            status = hu_fail_within(ctx, status, "--order %.100s", method->name);
    }
    hu_adding_free(&adding);
    if (status == HU_OK)
        panel->different = count_different((const double *)panel->results, 2 * methods->count);
    return status;
}

/* The sum of the terms' magnitudes, scaled as the result is. */
static void measure_terms(const hu_addends *addends, hu_rational *magnitude)
{
    hu_accumulator total;
    hu_add_leaves(addends, true, &total);
    hu_rational_set_total(magnitude, &total);
    hu_rational_scale(magnitude, fabs(addends->alpha), (int64_t)hu_magnitude(addends->divisor));
    hu_rational_add_product(magnitude, fabs(addends->beta), fabs(addends->late_bias));
}

static void find_bound(hu_panel *panel, double magnitude)
{
    const hu_addends *addends = &panel->addends;
    const hu_format *layout = &addends->format.layout;
    hu_facts facts = {hu_rational_value(&panel->exact), magnitude, .terms = addends->late_bias != 0,
                      .divisor = (double)addends->divisor};
    double largest = 1;
    for (int64_t i = 0; i < hu_leaf_count(addends); i++) {
        facts.terms += addends->a[i] != 0 && hu_factor_at(addends, i) != 0;
        largest = fmax(largest, fmax(fabs(addends->a[i]), fabs(hu_factor_at(addends, i))));
    }
    if (addends->is_scaled) {
        facts.gain = fmax(1, fmax(fabs(addends->alpha), fabs(addends->beta)));
        facts.unscaled_magnitude = magnitude / fabs(addends->alpha);
    }
    hu_bound bound = hu_bound_for_inputs(&(hu_arithmetic){NULL, layout, layout}, largest);
    bound.largest = hu_study_largest(&addends->format);
    panel->bound = hu_element_bound(&bound, &facts, false);
    /* No partial sum is further from 0 than the terms of one sign, and the errors so far. */
    const double reach = ((magnitude + fabs(facts.exact)) / 2 + panel->bound) * fabs(facts.divisor);
    panel->can_overflow = !(reach <= bound.largest) || fabs(facts.divisor) > bound.largest ||
                          hu_can_overflow(&bound, &facts, copysign(INFINITY, facts.exact));
}

static void find_truth(hu_panel *panel)
{
    hu_accumulator total;
    hu_add_leaves(&panel->addends, false, &total);
    hu_rational_set_total(&panel->exact, &total);
    hu_finish_exactly(&panel->addends, &panel->exact);
    panel->right = hu_study_round_rational(&panel->addends.format, &panel->exact);

    hu_rational magnitude;
    hu_rational_init(&magnitude);
    measure_terms(&panel->addends, &magnitude);
    find_bound(panel, hu_rational_value(&magnitude));
    if (panel->exact.special != 0 || mpq_sgn(magnitude.value) == 0) {
        panel->condition = NAN;
    } else if (mpq_sgn(panel->exact.value) == 0) {
        panel->condition = INFINITY;
    } else {
        mpq_div(magnitude.value, magnitude.value, panel->exact.value);
        panel->condition = fabs(hu_rational_value(&magnitude));
    }
    hu_rational_clear(&magnitude);
}

static hu_status fill_panel(const hu_study *study, hu_panel *panel)
{
    hu_context *ctx = study->ctx;
    const hu_addends *addends = &panel->addends;
    find_truth(panel);
    HU_TRY(fill_table(ctx, &study->methods, hu_has_fused_column(study), panel));
    HU_TRY(hu_spread_of_shuffles(ctx, addends, study->seed, study->options->shuffles,
                                 &panel->shuffles));
    if (hu_leaf_count(addends) <= HU_MOST_BRACKETED)
        return hu_list_outcomes(ctx, addends, &panel->outcomes);
    return hu_spread_of_arrivals(ctx, addends, &panel->arrivals);
}

static hu_status add_panel(hu_study *study, hu_study_format format)
{
    hu_panel *panel = &study->panels[study->panel_count++];
    hu_rational_init(&panel->exact);
    return study->numbers
               ? hu_addends_of_numbers(study->ctx, study->numbers, &format, &panel->addends)
               : hu_addends_of_sum(study->ctx, study->sum, study->output, &format, &panel->addends);
}

static hu_status load_panels(hu_study *study)
{
    const hu_study_options *options = study->options;
    for (int i = 0; i < options->format_count; i++)
        HU_TRY(add_panel(study, options->formats[i]));
    if (study->panel_count == 0)
        HU_TRY(add_panel(study, hu_study_format_of(study->numbers ? &hu_float32 : study->format)));
    if (options->format_count == 0 && study->numbers)
        HU_TRY(add_panel(study, hu_study_format_of(&hu_float64)));
    if (hu_leaf_count(&study->panels->addends) == 0)
        return hu_fail(study->ctx, HU_INVALID,
                       "the sum has no terms, so there is nothing to reorder");
    return HU_OK;
}

static hu_status find_given(hu_study *study)
{
    if (study->numbers)
        return hu_rational_add_spellings(study->ctx, &study->given, study->numbers->spellings.data);
    hu_exact_value exact;
    hu_exact_value_init(&exact, 64);
    hu_exact_sum_at(study->ctx, study->sum, study->output, &exact);
    mpq_set(study->given.value, exact.low);
    study->given.special = exact.special;
    hu_exact_value_clear(&exact);
    return hu_check_cancelled(study->ctx);
}

static hu_status list_methods(hu_study *study)
{
    hu_study_format formats[HU_MOST_PANELS];
    for (int i = 0; i < study->panel_count; i++)
        formats[i] = study->panels[i].addends.format;
    HU_TRY(hu_list_methods(study->ctx, &study->panels->addends.layout, formats, study->panel_count,
                           &study->methods));
    study->traced =
        study->asked_count > 0 ? &study->asked[study->asked_count - 1] : study->methods.items;
    for (size_t i = 0; i < study->asked_count; i++)
        hu_add_method(&study->asked[i], hu_has_fused_column(study), &study->methods);
    return HU_OK;
}

hu_status hu_run_study(hu_study *study)
{
    hu_rational_init(&study->given);
    HU_TRY(load_panels(study));
    HU_TRY(find_given(study));
    HU_TRY(list_methods(study));
    for (hu_panel *panel = study->panels; panel < study->panels + study->panel_count; panel++) {
        HU_TRY(fill_panel(study, panel));
        if (!study->leading &&
            (panel->different > 1 || panel->shuffles.count > 1 || panel->outcomes.count > 1))
            study->leading = panel;
    }
    study->leading = study->leading ? study->leading : study->panels;
    const hu_addends *addends = &study->leading->addends;
    if (study->options->wants_trace || study->wants_figures)
        HU_TRY(hu_make_trace(study->ctx, addends, study->traced, study->options->steps,
                             &study->trace));
    return study->wants_figures
               ? hu_measure_growth(study->ctx, addends, &study->methods, &study->growth)
               : HU_OK;
}

void hu_study_free(hu_study *study)
{
    for (hu_panel *panel = study->panels; panel < study->panels + study->panel_count; panel++) {
        hu_addends_free(study->ctx, &panel->addends);
        hu_rational_clear(&panel->exact);
        hu_free(study->ctx, panel->shuffles.results);
        hu_free(study->ctx, panel->arrivals.results);
        hu_free(study->ctx, panel->outcomes.items);
    }
    if (study->panel_count > 0)
        hu_rational_clear(&study->given);
    hu_trace_free(&study->trace);
}

hu_status hu_choose_output(hu_context *ctx, const hu_sum *sum, const hu_study_format *format,
                           int64_t *output, int64_t *sampled)
{
    enum { MOST_SAMPLED = 64, TERM_BUDGET = 1 << 17 };
    const int64_t outputs = hu_sum_outputs(sum);
    *sampled =
        hu_clamp(TERM_BUDGET / hu_max(hu_sum_terms(sum), 1), 1, hu_min(outputs, MOST_SAMPLED));
    *output = outputs - 1;
    hu_random random = {0};
    size_t most = 0;
    /* One from each of equal stretches; the last output is the longest of a running sum. */
    for (int64_t i = 0; i<*sampled && * sampled> 1; i++) {
        const int64_t first = i * outputs / *sampled;
        const int64_t length = (i + 1) * outputs / *sampled - first;
        const int64_t tried = first + (int64_t)hu_random_below(&random, (uint64_t)length);
        hu_panel panel = {0};
        hu_methods methods = {0};
        hu_status status = hu_addends_of_sum(ctx, sum, tried, format, &panel.addends);
        if (status == HU_OK)
            status = hu_list_methods(ctx, &panel.addends.layout, format, 1, &methods);
        if (status == HU_OK && hu_leaf_count(&panel.addends) > 0)
            status = fill_table(ctx, &methods, false, &panel);
        hu_addends_free(ctx, &panel.addends);
        HU_TRY(status);
        *output = panel.different > most ? tried : *output;
        most = panel.different > most ? panel.different : most;
    }
    return HU_OK;
}
