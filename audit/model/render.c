#include "audit/model/render.h"

#include <math.h>

#include "audit/model/focus.h"
#include "audit/model/misfits.h"
#include "audit/model/pairs.h"
#include "oracle/base/memory.h"
#include "oracle/base/room.h"

static json_t *json_difference(hu_difference difference)
{
    return json_pack("{s:o, s:o}", "max", hu_json_measure(difference.max), "relative",
                     hu_json_measure(difference.relative));
}

static json_t *json_errors(const hu_layer *layer)
{
    if (!layer->has_errors)
        return json_null();
    return json_pack("{s:o, s:o, s:o}", "own", json_difference(layer->errors.own), "inherited",
                     json_difference(layer->errors.inherited), "total",
                     json_difference(layer->errors.total));
}

static json_t *json_stretch(const hu_graph *graph, const hu_layer *layer)
{
    if (layer->stretch_nodes <= 1)
        return json_null();
    return json_pack("{s:i, s:o, s:o}", "nodes", layer->stretch_nodes, "first",
                     hu_json_string(graph->ctx, graph->nodes[layer->stretch_start].name), "score",
                     isnan(layer->stretch_score) ? json_null()
                                                 : hu_json_measure(layer->stretch_score));
}

static json_t *json_left_out(const hu_findings *findings, const hu_layer *layer)
{
    const hu_result result = hu_absent_result(findings, layer);
    return hu_json_result(findings->graph->ctx, &result);
}

static json_t *json_layers(const hu_findings *findings)
{
    hu_context *ctx = findings->graph->ctx;
    json_t *list = json_array();
    for (size_t i = 0; i < findings->count; i++) {
        const hu_layer *layer = &findings->layers[i];
        json_t *entry =
            layer->result ? hu_json_result(ctx, layer->result) : json_left_out(findings, layer);
        json_t *more =
            json_pack("{s:o, s:o, s:o}", "operator",
                      hu_json_string(ctx, hu_layer_node(findings, layer)->type), "error",
                      json_errors(layer), "stretch", json_stretch(findings->graph, layer));
        list = hu_json_append(list, hu_json_merge(entry, more));
    }
    return list;
}

static json_t *json_node_name(const hu_findings *findings, const hu_layer *layer)
{
    return layer ? hu_json_string(findings->graph->ctx, hu_layer_node(findings, layer)->name)
                 : json_null();
}

/* Of a label or, for NULL, of all. */
static json_t *json_conclusion(const hu_model_report *about, const char *label)
{
    const hu_findings *findings = about->findings;
    const hu_verdict verdict = hu_model_verdict(findings, label);
    hu_text summary = {.ctx = findings->graph->ctx};
    hu_render_model_summary(about, label, &summary);
    json_t *sentence = summary.status == HU_OK ? json_string(summary.data) : NULL;
    hu_text_free(&summary);
    const hu_layer *failing = verdict >= HU_IMPRECISE ? hu_deciding_layer(findings, label) : NULL;
    return json_pack("{s:s, s:o, s:o, s:o}", "verdict", hu_verdict_name(verdict), "summary",
                     sentence, "first_failing", json_node_name(findings, failing), "grows_most",
                     json_node_name(findings, hu_growing_layer(findings, label)));
}

static json_t *json_runners(const hu_model_report *about)
{
    hu_context *ctx = about->findings->graph->ctx;
    json_t *list = json_array();
    for (const hu_runner *runner = about->runners; runner < about->runners + about->labels;
         runner++) {
        json_t *unmatched = json_array();
        for (size_t i = 0; i < runner->unmatched.count; i++)
            unmatched =
                hu_json_append(unmatched, hu_json_string(ctx, runner->unmatched.items[i].name));
        json_t *entry = json_pack("{s:o, s:o}", "label", hu_json_string(ctx, runner->label),
                                  "unmatched", unmatched);
        list = hu_json_append(list, hu_json_merge(entry, json_conclusion(about, runner->label)));
    }
    return list;
}

static json_t *json_misfits(const hu_findings *findings)
{
    const hu_graph *graph = findings->graph;
    json_t *list = findings->misfits ? json_array() : json_null();
    for (int value = 0; value < graph->value_count && findings->misfits; value++) {
        const hu_misfit *misfit = &findings->misfits[value];
        if (hu_is_misfit(misfit))
            list = hu_json_append(list,
                                  json_pack("{s:o, s:I, s:o}", "tensor",
                                            hu_json_string(graph->ctx, graph->values[value].name),
                                            "overflows", (json_int_t)misfit->overflows, "largest",
                                            hu_json_measure(misfit->largest)));
    }
    return list;
}

/* An operator's results stand by themselves, with no table. */
static hu_status render_operator(const hu_findings *findings, hu_text *text, json_t **fields)
{
    hu_context *ctx = findings->graph->ctx;
    hu_result *results;
    HU_TRY(hu_alloc(ctx, findings->count, sizeof *results, &results));
    size_t count = 0;
    for (size_t i = 0; i < findings->count; i++)
        if (findings->layers[i].result)
            results[count++] = *findings->layers[i].result;
    hu_render_text(results, count, text);
    hu_render_pairs(findings, text);
    *fields = hu_render_json(ctx, results, count);
    hu_free(ctx, results);
    return HU_OK;
}

static void render_extraction(const hu_model_report *about, hu_text *text)
{
    const hu_findings *findings = about->findings;
    if (about->extracted) {
        hu_text_printf(text, "\n");
        hu_text_append_clean(text, about->extracted);
        hu_text_printf(text, " holds ");
        hu_text_quote(text, findings->graph->nodes[findings->exhibit.node].name);
        hu_text_printf(text, " alone, with the inputs that ");
        hu_text_quote(text, findings->exhibit.runner->label);
        hu_text_printf(text, " gave it.\n");
    } else if (findings->wants_exhibit) {
        hu_text_printf(text, "\nNothing was extracted, since no node fails%s.\n",
                       hu_model_verdict(findings, NULL) >= HU_IMPRECISE
                           ? " whose inputs are in the dump"
                           : "");
    }
}

hu_status hu_report_model(const hu_model_report *about, hu_report **report)
{
    const hu_findings *findings = about->findings;
    hu_context *ctx = findings->graph->ctx;
    enum { COST_OF_A_RESULT = 16 << 10 }; /* in Jansson's memory */
    HU_TRY(hu_check_room(ctx, findings->count + findings->pair_count, COST_OF_A_RESULT));
    hu_text text = {.ctx = ctx};
    json_t *fields;
    if (findings->graph->file) {
        hu_render_model_text(about, &text);
        fields = hu_json_merge(json_conclusion(about, NULL),
                               json_pack("{s:o, s:o, s:o}", "runners", json_runners(about),
                                         "float16_misfits", json_misfits(findings), "results",
                                         json_layers(findings)));
    } else {
        HU_TRY(render_operator(findings, &text, &fields));
    }
    fields = hu_json_merge(fields, json_pack("{s:o}", "pairs", hu_json_pairs(findings)));
    if (findings->focus)
        fields = hu_render_closeup(&findings->focus->closeup, &text, fields);
    render_extraction(about, &text);
    if (findings->wants_exhibit)
        fields =
            hu_json_merge(fields, json_pack("{s:o}", "extracted",
                                            about->extracted ? hu_json_string(ctx, about->extracted)
                                                             : json_null()));
    return hu_report_new(ctx, hu_model_verdict(findings, NULL), &text, fields, report);
}
