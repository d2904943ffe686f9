/* A study as JSON. docs/study.md lists the keys. */
#include <math.h>

#include "audit/report.h"
#include "audit/study/study.h"

static json_t *json_result(const hu_panel *panel, double value)
{
    const hu_study_format *format = &panel->addends.format;
    const double steps = hu_study_steps(format, panel->right, value);
    return json_pack("{s:s, s:s, s:o}", "value", hu_study_text(format, value).text, "hex",
                     hu_study_bits_text(format, value).text, "ulp",
                     isnan(steps) ? json_null() : json_integer((json_int_t)fabs(steps)));
}

static json_t *json_orders(const hu_study *study, const hu_panel *panel)
{
    json_t *orders = json_array();
    for (size_t m = 0; m < study->methods.count; m++) {
        const hu_method *method = &study->methods.items[m];
        for (int fused = 0; fused <= (hu_has_fused_column(study) && method->can_fuse); fused++) {
            hu_text name = {study->ctx};
            hu_text_printf(&name, "%s%s", method->name, fused ? "+fma" : "");
            json_t *row = json_pack("{s:o, s:b, s:o}", "order",
                                    name.data ? hu_json_string(study->ctx, name.data) : NULL, "fma",
                                    fused || method->is_fused, "description",
                                    hu_json_string(study->ctx, method->description));
            hu_text_free(&name);
            orders = hu_json_append(
                orders, hu_json_merge(row, json_result(panel, panel->results[m][fused])));
        }
    }
    return orders;
}

static json_t *json_spread(const hu_panel *panel, const hu_spread *spread)
{
    if (spread->count == 0)
        return json_null();
    json_t *results = json_array();
    for (const hu_tally *tally = spread->results; tally && tally < spread->results + spread->count;
         tally++)
        results = hu_json_append(
            results, hu_json_merge(json_result(panel, tally->value),
                                   json_pack("{s:I, s:I}", "count", (json_int_t)tally->count,
                                             "first", (json_int_t)tally->first)));
    return json_pack("{s:I, s:o}", "orders", (json_int_t)spread->orders, "results", results);
}

static json_t *json_outcomes(const hu_panel *panel)
{
    const hu_outcomes *all = &panel->outcomes;
    if (all->count == 0)
        return json_null();
    json_t *results = json_array();
    for (const hu_outcome *outcome = all->items; outcome < all->items + all->count; outcome++)
        results = hu_json_append(
            results, hu_json_merge(json_result(panel, outcome->value),
                                   json_pack("{s:I, s:s}", "ways", (json_int_t)outcome->trees,
                                             "order", outcome->order)));
    return json_pack("{s:I, s:b, s:o}", "ways", (json_int_t)all->trees, "fma",
                     panel->addends.b != NULL, "results", results);
}

static json_t *json_panel(const hu_study *study, const hu_panel *panel)
{
    /* Raised, so that six digits never round it down. */
    const double bound = panel->exact.special != 0 ? NAN : panel->bound * (1 + 0x1p-17);
    return json_pack(
        "{s:s, s:o, s:o, s:o, s:o, s:b, s:o, s:o, s:o, s:o}", "dtype", panel->addends.format.name,
        "exact", hu_json_rational(study->ctx, &panel->exact), "correctly_rounded",
        json_result(panel, panel->right), "condition", hu_json_measure(panel->condition), "bound",
        hu_json_measure(bound), "can_overflow", panel->can_overflow, "orders",
        json_orders(study, panel), "random", json_spread(panel, &panel->shuffles), "atomic",
        json_spread(panel, &panel->arrivals), "every_order", json_outcomes(panel));
}

json_t *hu_json_study(const hu_study *study)
{
    json_t *panels = json_array();
    for (int i = 0; i < study->panel_count; i++)
        panels = hu_json_append(panels, json_panel(study, &study->panels[i]));
    return json_pack("{s:I, s:O?, s:o, s:o}", "terms",
                     (json_int_t)hu_leaf_count(&study->panels->addends), "element", study->element,
                     "exact", hu_json_rational(study->ctx, &study->given), "formats", panels);
}
