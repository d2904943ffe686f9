/* A model's audit for a person: the verdict, a row for each node, and then the failures in full. */
#include <inttypes.h>
#include <stdio.h>

#include "audit/model/misfits.h"
#include "audit/model/pairs.h"
#include "audit/model/render.h"
#include "oracle/base/integers.h"

enum { WIDEST_NAME = 56, WIDEST_TYPE = 24, CELL = 42, MOST_LISTED = 20, MOST_DETAILED = 3 };

typedef struct table {
    const hu_model_report *about;
    int name_width;
    int type_width;
} table;

static bool is_in_a_dump(const hu_layer *row, int labels)
{
    for (int i = 0; i < labels; i++)
        if (row[i].result)
            return true;
    return false;
}

static void render_heading(const table *layout, int sample, hu_text *text)
{
    const hu_model_report *about = layout->about;
    hu_text_printf(text, "\n");
    if (about->samples > 1)
        hu_text_printf(text, "sample %d\n", sample);
    hu_text_printf(text, "%*s", layout->name_width + layout->type_width + 2, "");
    for (int i = 0; i < about->labels; i++) {
        hu_text_printf(text, "  ");
        hu_text_pad(text, about->runners[i].label, i + 1 < about->labels ? CELL - 2 : 0);
    }
    hu_text_printf(text, "\n%-*s  %-*s", layout->name_width, "node", layout->type_width, "op");
    for (int i = 0; i < about->labels; i++)
        hu_text_printf(text, "  %-10s%9s%11s%10s", "verdict", "own", "inherited", "largest");
    hu_text_printf(text, "\n");
}

static void render_cell(const hu_layer *layer, hu_text *text)
{
    char verdict[16];
    snprintf(verdict, sizeof verdict, "%s%s",
             layer->result ? hu_verdict_name(layer->result->verdict) : "-",
             layer->stretch_nodes > 1 ? "*" : "");
    const hu_errors *errors = &layer->errors;
    if (layer->has_errors)
        hu_text_printf(text, "  %-10s%9.2g%11.2g%10.2g", verdict, errors->own.relative,
                       errors->inherited.relative, errors->total.max);
    else
        hu_text_printf(text, "  %-10s%9s%11s%10s", verdict, "-", "-", "-");
}

/* Returns how many rows it has. */
static int render_table(const hu_model_report *about, hu_text *text)
{
    const hu_findings *findings = about->findings;
    const hu_layer *end = findings->layers ? findings->layers + findings->count : NULL;
    table layout = {about, (int)strlen("node"), (int)strlen("op")};
    for (const hu_layer *row = findings->layers; row < end; row += about->labels) {
        if (!is_in_a_dump(row, about->labels))
            continue;
        layout.name_width = (int)hu_clamp((int64_t)strlen(hu_layer_name(findings, row)),
                                          layout.name_width, WIDEST_NAME);
        layout.type_width = (int)hu_clamp((int64_t)strlen(hu_layer_node(findings, row)->type),
                                          layout.type_width, WIDEST_TYPE);
    }
    int rows = 0;
    int sample = HU_NONE;
    bool any_stretch = false;
    for (const hu_layer *row = findings->layers; row < end; row += about->labels) {
        if (!is_in_a_dump(row, about->labels))
            continue;
        if (row->runner->sample != sample)
            render_heading(&layout, sample = row->runner->sample, text);
        hu_text_pad(text, hu_layer_name(findings, row), layout.name_width);
        hu_text_printf(text, "  ");
        hu_text_pad(text, hu_layer_node(findings, row)->type, layout.type_width);
        for (int i = 0; i < about->labels; i++) {
            render_cell(&row[i], text);
            any_stretch |= row[i].stretch_nodes > 1;
        }
        hu_text_printf(text, "\n");
        rows++;
    }
    if (rows > 0)
        hu_text_printf(text, "\nown and inherited are RMS errors, as shares of the tensor's RMS; "
                             "largest is the whole error of one element.\n");
    if (any_stretch)
        hu_text_printf(text, "* Judged together with the nodes before it that the dump leaves out; "
                             "`halfulp mark` exposes those.\n");
    return rows;
}

static void render_unmatched(const hu_runner *runner, hu_text *text)
{
    const hu_tensor_list *names = &runner->unmatched;
    if (names->count == 0)
        return;
    hu_text_printf(text, "  Not judged, since the model has no such name (--map pairs them): ");
    for (size_t i = 0; i < names->count && i < MOST_LISTED; i++) {
        hu_text_printf(text, "%s", i > 0 ? ", " : "");
        hu_text_quote(text, names->items[i].name);
    }
    if (names->count > MOST_LISTED)
        hu_text_printf(text, " and %zu more", names->count - MOST_LISTED);
    hu_text_printf(text, "\n");
}

/* The first few that are certain, each with its number of layers. */
static void render_orders(const hu_findings *findings, const char *label, hu_text *text)
{
    hu_order_name names[MOST_LISTED];
    int64_t counts[MOST_LISTED] = {0};
    for (size_t i = 0; i < findings->count; i++) {
        const hu_result *result = findings->layers[i].result;
        if (!result || !hu_order_is_certain(&result->order) || strcmp(result->label, label) != 0)
            continue;
        const hu_order_name name = hu_name_of_order(result->order.orders);
        int place = 0;
        while (place < MOST_LISTED && counts[place] > 0 &&
               strcmp(names[place].text, name.text) != 0)
            place++;
        if (place < MOST_LISTED && counts[place]++ == 0)
            names[place] = name;
    }
    for (int i = 0; i < MOST_LISTED && counts[i] > 0; i++)
        hu_text_printf(text, "    %s: %" PRId64 "\n", names[i].text, counts[i]);
}

static void render_liberties(const hu_findings *findings, const char *label, hu_text *text)
{
    int64_t counts[HU_CAUSES] = {0};
    for (size_t i = 0; i < findings->count; i++) {
        const hu_result *result = findings->layers[i].result;
        if (result && result->verdict <= HU_ROUNDING && strcmp(result->label, label) == 0)
            for (int c = 0; c < result->cause_count; c++)
                counts[result->causes[c].id]++;
    }
    for (hu_cause_id id = 0; id < HU_CAUSES; id++) {
        if (counts[id] > 0)
            hu_text_printf(text, "  Passed with the cause %s: %" PRId64 "\n", hu_cause_name(id),
                           counts[id]);
        if (id == HU_CAUSE_ORDER && counts[id] > 0)
            render_orders(findings, label, text);
    }
}

static void render_runner(const hu_model_report *about, const hu_runner *runner, hu_text *text)
{
    const hu_findings *findings = about->findings;
    const int64_t dumped = hu_count_layers(findings, runner->label, true);
    hu_text_printf(text, "\n");
    hu_text_append_clean(text, runner->label);
    hu_text_printf(text, ": %s; the dump has %" PRId64 " of the model's %" PRId64 " tensors\n",
                   hu_verdict_name(hu_model_verdict(findings, runner->label)), dumped,
                   dumped + hu_count_layers(findings, runner->label, false));
    if (about->labels > 1) {
        hu_text_printf(text, "  In short, ");
        hu_render_model_summary(about, runner->label, text);
        hu_text_printf(text, "\n");
    }
    render_liberties(findings, runner->label, text);
    render_unmatched(runner, text);
}

static void render_failures(const hu_findings *findings, hu_text *text)
{
    int64_t count = 0;
    for (hu_verdict verdict = HU_WRONG; verdict >= HU_UNCHECKED; verdict--) {
        for (size_t i = 0; i < findings->count; i++) {
            const hu_result *result = findings->layers[i].result;
            if (result && result->verdict == verdict && count++ < MOST_DETAILED)
                hu_render_result(result, true, false, text);
        }
    }
    if (count > MOST_DETAILED)
        hu_text_printf(text, "\n--json has the details of %" PRId64 " more that do not pass.\n",
                       count - MOST_DETAILED);
}

static void render_misfits(const hu_findings *findings, hu_text *text)
{
    int count = 0;
    for (int value = 0; value < findings->graph->value_count; value++) {
        const hu_misfit *misfit = &findings->misfits[value];
        if (!hu_is_misfit(misfit))
            continue;
        hu_text_printf(text, "%s  ", count++ == 0 ? "\nThese do not fit float16:\n" : "");
        hu_text_append_clean(text, findings->graph->values[value].name);
        if (misfit->is_tiny)
            hu_text_printf(text, ": at most %.3g, below its normal range\n", misfit->largest);
        else
            hu_text_printf(text, ": %" PRId64 " overflow%s, up to %.3g\n", misfit->overflows,
                           misfit->overflows == 1 ? "s" : "", misfit->largest);
    }
    if (count == 0)
        hu_text_printf(text, "\nEvery tensor fits float16.\n");
}

static void render_verdict(const hu_model_report *about, hu_text *text)
{
    hu_text_printf(text, "%s: ", hu_verdict_name(hu_model_verdict(about->findings, NULL)));
    hu_render_model_summary(about, NULL, text);
    hu_text_printf(text, "\n");
}

void hu_render_model_text(const hu_model_report *about, hu_text *text)
{
    enum { ROWS_ON_A_SCREEN = 24 };
    render_verdict(about, text);
    const int rows = render_table(about, text);
    for (int i = 0; i < about->labels; i++)
        render_runner(about, &about->runners[i], text);
    hu_render_pairs(about->findings, text);
    render_failures(about->findings, text);
    if (about->findings->misfits)
        render_misfits(about->findings, text);
    if (rows > ROWS_ON_A_SCREEN) {
        hu_text_printf(text, "\n");
        render_verdict(about, text);
    }
}
