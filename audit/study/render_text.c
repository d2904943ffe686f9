/* A study as text. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "audit/html/markup.h"
#include "audit/report.h"
#include "audit/study/study.h"
#include "oracle/base/integers.h"
#include "oracle/ulp.h"

enum { DIGITS = 32, LONGEST_NAME = 44, LONGEST_WITH_VALUES = 44 };

#define RIGHT "correctly rounded"
#define LABEL "  %-20s"

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static hu_list_text value_text(const hu_panel *panel, double value)
{
    return hu_study_text(&panel->addends.format, value);
}

hu_list_text hu_steps_text(const hu_panel *panel, double value)
{
    const double steps = hu_study_steps(&panel->addends.format, panel->right, value);
    hu_list_text shown = {"-"};
    if (fabs(steps) >= (double)HU_ULP_LIMIT)
        snprintf(shown.text, sizeof shown.text, "%s2^53", steps < 0 ? "< -" : "> ");
    else if (!isnan(steps))
        snprintf(shown.text, sizeof shown.text, "%s%.30s",
                 steps > 0   ? "+"
                 : steps < 0 ? "-"
                             : "",
                 hu_count_text((int64_t)fabs(steps)).text);
    return shown;
}

/* The random orders' results, then the arrivals', then the table's. */
static double seen_at(const hu_panel *panel, size_t i)
{
    if (i < panel->shuffles.count)
        return panel->shuffles.results[i].value;
    i -= panel->shuffles.count;
    if (i < panel->arrivals.count)
        return panel->arrivals.results[i].value;
    i -= panel->arrivals.count;
    return panel->results[i / 2][i % 2];
}

/* Of all the orders tried, where not all results are known. */
static int64_t count_seen(const hu_study *study, const hu_panel *panel, double *low, double *high)
{
    const size_t shuffled = panel->shuffles.count;
    int64_t count = (int64_t)shuffled;
    *low = seen_at(panel, 0);
    *high = seen_at(panel, shuffled - 1);
    for (size_t i = shuffled; i < shuffled + panel->arrivals.count + 2 * study->methods.count;
         i++) {
        const double result = seen_at(panel, i);
        bool is_new = true;
        for (size_t j = 0; j < i && is_new; j++)
            is_new = hu_compare_results(result, seen_at(panel, j)) != 0;
        count += is_new;
        *low = hu_compare_results(result, *low) < 0 ? result : *low;
        *high = hu_compare_results(result, *high) > 0 ? result : *high;
    }
    return count;
}

static void render_finding(const hu_study *study, hu_text *text)
{
    const int64_t terms = hu_leaf_count(&study->panels->addends);
    if (study->subject) {
        hu_text_append_clean(text, study->subject);
        hu_text_printf(text, ", %s term%s:", hu_count_text(terms).text, plural(terms));
    } else {
        hu_text_printf(text, "%s number%s:", hu_count_text(terms).text, plural(terms));
    }
    for (const hu_panel *panel = study->panels; panel < study->panels + study->panel_count;
         panel++) {
        double low, high;
        int64_t count = count_seen(study, panel, &low, &high);
        const hu_outcomes *all = &panel->outcomes;
        if (all->count > 0) {
            count = (int64_t)all->count;
            low = all->items[0].value;
            high = all->items[count - 1].value;
        }
        hu_text_printf(text, "%s in %s ", panel > study->panels ? ";" : "",
                       panel->addends.format.name);
        if (count == 1)
            hu_text_printf(text, "every order%s gives %s", all->count ? "" : " tried",
                           value_text(panel, low).text);
        else if (count == 2 && all->count)
            hu_text_printf(text, "the order decides between %s and %s", value_text(panel, low).text,
                           value_text(panel, high).text);
        else
            hu_text_printf(text, "the orders%s give %s results, from %s to %s",
                           all->count ? "" : " tried", hu_count_text(count).text,
                           value_text(panel, low).text, value_text(panel, high).text);
    }
    hu_text_printf(text, ".\n%s", study->remarks ? study->remarks : "");
}

static bool is_as_given(const hu_study *study, const hu_panel *panel)
{
    return study->given.special != 0 || panel->exact.special != 0
               ? hu_compare_results(study->given.special, panel->exact.special) == 0
               : mpq_equal(study->given.value, panel->exact.value);
}

static void render_exact(const hu_study *study, hu_text *text)
{
    const hu_panel *const end = study->panels + study->panel_count;
    bool is_changed = study->numbers;
    for (const hu_panel *panel = study->panels; panel < end; panel++)
        is_changed |= panel->addends.changed > 0;
    hu_text_printf(text, "\n%-*s %s\n", is_changed ? 35 : 12,
                   study->numbers ? "exact sum, as written"
                   : is_changed   ? "exact value, of the inputs as given"
                                  : "exact value",
                   hu_rational_text(&study->given, DIGITS).text);
    for (const hu_panel *panel = study->panels; panel < end && is_changed; panel++)
        hu_text_printf(text, "  of what %s stores%*s %s%s\n", panel->addends.format.name,
                       18 - (int)strlen(panel->addends.format.name), "",
                       hu_rational_text(&panel->exact, DIGITS).text,
                       is_as_given(study, panel) ? ", the same" : "");
}

/* Three columns of the table, for one format with or without FMA. */
typedef struct columns {
    const hu_panel *panel;
    int value_width;
    int steps_width;
} columns;

static void widen(columns *group, double value)
{
    group->value_width =
        (int)hu_max(group->value_width, (int64_t)strlen(value_text(group->panel, value).text));
    group->steps_width =
        (int)hu_max(group->steps_width, (int64_t)strlen(hu_steps_text(group->panel, value).text));
}

static int bits_width(const columns *group)
{
    return (int)hu_max(4,
                       (int64_t)strlen(hu_study_bits_text(&group->panel->addends.format, 0).text));
}

static int group_width(const columns *group)
{
    return group->value_width + bits_width(group) + group->steps_width + 4;
}

static void render_cells(const columns *group, const char *value, const char *bits,
                         const char *steps, hu_text *text)
{
    hu_text_printf(text, "   %-*s  %-*s  %*s", group->value_width, value, bits_width(group), bits,
                   group->steps_width, steps);
}

static void render_result(const columns *group, double value, hu_text *text)
{
    render_cells(group, value_text(group->panel, value).text,
                 hu_study_bits_text(&group->panel->addends.format, value).text,
                 hu_steps_text(group->panel, value).text, text);
}

static void end_line(hu_text *text)
{
    while (text->length > 0 && text->data[text->length - 1] == ' ')
        text->length--;
    hu_text_printf(text, "\n");
}

static void render_table_head(const hu_study *study, const columns *groups, int count,
                              int name_width, hu_text *text)
{
    hu_text_printf(text, "\n%*s", name_width, "");
    for (int g = 0; g < count; g++) {
        char heading[40];
        snprintf(heading, sizeof heading, "%s%s", groups[g].panel->addends.format.name,
                 hu_has_fused_column(study) && g % 2 ? " with FMA" : "");
        hu_text_printf(text, "   %-*s", group_width(&groups[g]), heading);
    }
    end_line(text);
    hu_text_printf(text, "%-*s", name_width, "order");
    for (int g = 0; g < count; g++)
        render_cells(&groups[g], "result", "bits", "ULP", text);
    hu_text_printf(text, "\n%-*s", name_width, RIGHT);
    for (int g = 0; g < count; g++)
        render_result(&groups[g], groups[g].panel->right, text);
    hu_text_printf(text, "   the exact value, rounded once\n");
}

static void render_table(const hu_study *study, hu_text *text)
{
    const hu_methods *methods = &study->methods;
    const int variants = hu_has_fused_column(study) ? 2 : 1;
    const int count = study->panel_count * variants;
    columns groups[2 * HU_MOST_PANELS];
    int name_width = (int)strlen(RIGHT);
    for (size_t m = 0; m < methods->count; m++)
        name_width =
            (int)hu_clamp((int64_t)strlen(methods->items[m].name), name_width, LONGEST_NAME);
    for (int g = 0; g < count; g++) {
        groups[g] = (columns){&study->panels[g / variants], 7, 3};
        widen(&groups[g], groups[g].panel->right);
        for (size_t m = 0; m < methods->count; m++)
            widen(&groups[g], groups[g].panel->results[m][g % variants]);
    }
    render_table_head(study, groups, count, name_width, text);
    for (size_t m = 0; m < methods->count; m++) {
        const hu_method *method = &methods->items[m];
        hu_text_pad(text, method->name, name_width);
        for (int g = 0; g < count; g++) {
            const bool is_fused = g % variants;
            if (method->can_fuse || variants == 1 || is_fused == method->is_fused)
                render_result(&groups[g], groups[g].panel->results[m][is_fused], text);
            else
                render_cells(&groups[g], "", "", "", text);
        }
        hu_text_printf(text, "   ");
        hu_text_append_clean(text, method->description);
        end_line(text);
    }
    if (variants == 1)
        hu_text_printf(text, "There are no products, so FMA changes nothing.\n");
}

static void render_spread(const hu_panel *panel, const hu_spread *spread, hu_text *text)
{
    const hu_tally *low = spread->results;
    const hu_tally *high = low + spread->count - 1;
    int64_t right = 0;
    for (const hu_tally *tally = low; tally <= high; tally++)
        right += hu_compare_results(tally->value, panel->right) == 0 ? tally->count : 0;
    if (low == high) {
        hu_text_printf(text, "all give %s (%s ULP)\n", value_text(panel, low->value).text,
                       hu_steps_text(panel, low->value).text);
        return;
    }
    hu_text_printf(text, "%s results, from %s (%s ULP) to %s (%s); %s%% " RIGHT "\n",
                   hu_count_text((int64_t)spread->count).text, value_text(panel, low->value).text,
                   hu_steps_text(panel, low->value).text, value_text(panel, high->value).text,
                   hu_steps_text(panel, high->value).text,
                   hu_percent_text(right, spread->orders).text);
}

static void render_limits(const hu_panel *panel, hu_text *text)
{
    hu_text_printf(text, LABEL, "condition number");
    if (isnan(panel->condition))
        hu_text_printf(text, "none: %s\n",
                       panel->exact.special != 0 ? "the sum is not finite" : "every term is 0");
    else if (isinf(panel->condition))
        hu_text_printf(text, "infinite: the terms cancel %s\n",
                       mpq_sgn(panel->exact.value) ? "almost to 0" : "to 0");
    else if (panel->condition == 1)
        hu_text_printf(text, "1: nothing cancels\n");
    else
        hu_text_printf(text, "%.4g: the terms' magnitudes add up to that many times the result's\n",
                       panel->condition);
    if (panel->exact.special != 0)
        return;
    /* Raised, so that two digits never round it down. */
    const double bound = panel->bound * 1.05;
    hu_text_printf(text, LABEL "no order is off by more than %s", "proven bound",
                   hu_measure_text(bound).text);
    if (isfinite(panel->right) && panel->right != 0 && isfinite(bound))
        hu_text_printf(
            text, ", which is %s ULP of the result",
            hu_measure_text(bound / hu_spacing_at(&panel->addends.format.layout, panel->right))
                .text);
    if (panel->can_overflow)
        hu_text_printf(text, ", unless it passes %s and overflows",
                       value_text(panel, hu_study_largest(&panel->addends.format)).text);
    hu_text_printf(text, "\n");
}

/* The order with each term's value for its name. */
static void render_with_values(const hu_addends *addends, const char *order, hu_text *text)
{
    for (; *order; order++) {
        if (*order == 'x' || *order == 'b') {
            const double value = addends->a[*order == 'x' ? order[1] - '0' : addends->count];
            hu_text_printf(text, "%s", hu_study_text(&addends->format, value).text);
            order += *order == 'x' ? 1 : strlen("ias");
        } else {
            hu_text_printf(text, "%c", *order);
        }
    }
}

static bool reads_well_with_values(const hu_addends *addends)
{
    size_t length = 0;
    for (int64_t i = 0; i < hu_leaf_count(addends); i++)
        length += strlen(hu_study_text(&addends->format, addends->a[i]).text) + 5;
    return !addends->b && length <= LONGEST_WITH_VALUES;
}

static void render_terms(const hu_addends *addends, hu_text *text)
{
    hu_rational value;
    hu_rational_init(&value);
    for (int64_t i = 0; i < hu_leaf_count(addends); i++) {
        hu_rational_set_product(&value, addends->a[i], hu_factor_at(addends, i));
        hu_text_printf(text, LABEL "%s = ", i > 0 ? "" : "terms, as stored",
                       hu_leaf_name(addends, i).text);
        if (addends->b && i < addends->count)
            hu_text_printf(text, "%s * %s = ", hu_study_text(&addends->format, addends->a[i]).text,
                           hu_study_text(&addends->format, addends->b[i]).text);
        hu_text_printf(text, "%s\n", hu_rational_text(&value, DIGITS).text);
    }
    hu_rational_clear(&value);
}

static void render_outcomes(const hu_panel *panel, hu_text *text)
{
    const hu_outcomes *all = &panel->outcomes;
    hu_text_printf(text, LABEL "%s result%s from %s%s way%s to order and bracket the terms%s\n",
                   "every order", hu_count_text((int64_t)all->count).text,
                   plural((int64_t)all->count), all->trees > 1 ? "all " : "",
                   hu_count_text(all->trees).text, plural(all->trees),
                   panel->addends.b ? ", with FMA at any addition or none" : "");
    columns group = {panel, 6, 3};
    for (size_t i = 0; i < all->count; i++)
        widen(&group, all->items[i].value);
    const int width =
        (int)hu_max(panel->addends.b ? 8 : 4, (int64_t)strlen(hu_count_text(all->trees).text));
    hu_text_printf(text, " ");
    render_cells(&group, "result", "bits", "ULP", text);
    hu_text_printf(text, "  %*s   for example\n", width, "ways");
    for (const hu_outcome *outcome = all->items; outcome < all->items + all->count; outcome++) {
        hu_text_printf(text, " ");
        render_result(&group, outcome->value, text);
        hu_text_printf(text, "  %*s   %s", width,
                       outcome->trees > 0 ? hu_count_text(outcome->trees).text : "FMA only",
                       outcome->order);
        if (reads_well_with_values(&panel->addends) && all->count > 1) {
            hu_text_printf(text, "  =  ");
            render_with_values(&panel->addends, outcome->order, text);
        }
        hu_text_printf(text, "\n");
    }
}

static bool is_all_minus_zero(const hu_addends *addends)
{
    for (int64_t i = 0; i < hu_leaf_count(addends); i++) {
        const double term = addends->a[i] * hu_factor_at(addends, i);
        if (term != 0 || !signbit(term))
            return false;
    }
    return true;
}

static void render_panel(const hu_panel *panel, hu_text *text)
{
    const hu_spread *shuffles = &panel->shuffles;
    hu_text_printf(text, "\nIn %s:\n", panel->addends.format.name);
    if (panel->outcomes.count > 0)
        render_terms(&panel->addends, text);
    if (is_all_minus_zero(&panel->addends))
        hu_text_printf(text, LABEL "%s\n", "every term is -0",
                       "these sums start from +0; one that starts from a term gives -0");
    char label[48];
    snprintf(label, sizeof label, "%.10s random order%s", hu_count_text(shuffles->orders).text,
             plural(shuffles->orders));
    hu_text_printf(text, "  %-19s ", label);
    render_spread(panel, shuffles, text);
    if (shuffles->count > 1 && panel->outcomes.count == 0)
        hu_text_printf(
            text,
            LABEL "the lowest is --order shuffled-%" PRId64 ", the highest shuffled-%" PRId64 "\n",
            "", shuffles->results[0].first, shuffles->results[shuffles->count - 1].first);
    if (panel->arrivals.count > 0) {
        hu_text_printf(text, LABEL "simulated: %d parts can arrive in %" PRId64 " orders:\n" LABEL,
                       "GPU atomics", HU_ARRIVING_PARTS, panel->arrivals.orders, "");
        render_spread(panel, &panel->arrivals, text);
    }
    render_limits(panel, text);
    if (panel->outcomes.count > 0)
        render_outcomes(panel, text);
}

void hu_render_study(const hu_study *study, hu_text *text)
{
    render_finding(study, text);
    render_exact(study, text);
    render_table(study, text);
    for (int i = 0; i < study->panel_count; i++)
        render_panel(&study->panels[i], text);
}
