#include "audit/model/findings.h"

#include "oracle/base/memory.h"

void hu_exhibit_free(hu_context *ctx, hu_exhibit *exhibit)
{
    for (size_t i = 0; i < exhibit->count; i++)
        hu_tensor_free(exhibit->tensors[i]);
    hu_free(ctx, (void *)exhibit->tensors);
    *exhibit = (hu_exhibit){0};
}

void hu_findings_free(hu_findings *findings)
{
    if (!findings->graph)
        return;
    hu_context *ctx = findings->graph->ctx;
    for (size_t i = 0; i < findings->count; i++)
        hu_free(ctx, findings->layers[i].result);
    hu_free(ctx, findings->layers);
    hu_free(ctx, findings->misfits);
    hu_free(ctx, findings->pairs);
    hu_exhibit_free(ctx, &findings->exhibit);
    hu_gallery_free(&findings->gallery);
}

static bool is_judged_for(const hu_layer *layer, const char *label)
{
    return layer->result && (!label || strcmp(layer->runner->label, label) == 0);
}

const hu_layer *hu_deciding_layer(const hu_findings *findings, const char *label)
{
    const hu_layer *worst = NULL;
    for (size_t i = 0; i < findings->count; i++) {
        const hu_layer *layer = &findings->layers[i];
        if (!is_judged_for(layer, label))
            continue;
        /* An earlier node on a later sample comes first. */
        if (!worst || layer->result->verdict > worst->result->verdict ||
            (layer->result->verdict == worst->result->verdict &&
             hu_layer_node(findings, layer) < hu_layer_node(findings, worst)))
            worst = layer;
    }
    return worst;
}

const hu_layer *hu_growing_layer(const hu_findings *findings, const char *label)
{
    const hu_layer *found = NULL;
    double most = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const hu_layer *layer = &findings->layers[i];
        const double growth = layer->errors.total.relative - layer->arriving;
        if (is_judged_for(layer, label) && layer->has_errors && growth > most) {
            found = layer;
            most = growth;
        }
    }
    return found;
}

hu_result hu_absent_result(const hu_findings *findings, const hu_layer *layer)
{
    hu_result result = {layer->runner->label,
                        hu_layer_node(findings, layer)->name,
                        findings->graph->values[layer->value].name,
                        layer->runner->sample,
                        .is_skipped = true,
                        .is_absent = true,
                        .worst = {.index = -1}};
    hu_result_decide(&result, HU_UNCHECKED, false, "is not in the dump");
    return result;
}

const char *hu_layer_name(const hu_findings *findings, const hu_layer *layer)
{
    const hu_graph_node *node = hu_layer_node(findings, layer);
    return node->outputs.count > 1 ? findings->graph->values[layer->value].name : node->name;
}

/* The last node in the dump, or an output that no node reads: in a marked model, all are outputs.
 */
static bool is_final(const hu_findings *findings, const hu_layer *layer)
{
    const hu_graph *graph = findings->graph;
    const hu_graph_value *value = &graph->values[layer->value];
    if (value->is_output && !value->is_read)
        return true;
    for (const hu_graph_node *later = hu_layer_node(findings, layer) + 1;
         later < graph->nodes + graph->node_count; later++)
        for (int i = 0; i < later->outputs.count; i++)
            if (later->outputs.items[i] != HU_NONE &&
                layer->runner->dumped[later->outputs.items[i]])
                return false;
    return true;
}

hu_status hu_portray_layer(hu_findings *findings, const hu_layer *layer,
                           const hu_evaluated *evaluated, hu_tensor *got, hu_tensor *from_inputs)
{
    const bool fails = layer->result->verdict >= HU_IMPRECISE;
    if (findings->gallery.room == 0 || (!fails && !is_final(findings, layer)))
        return HU_OK;
    hu_offer offer = {layer->result, findings->graph->values[layer->value].producer, *evaluated,
                      got, &layer->runner->declaration};
    /* Most of an output's error is inherited. */
    if (!fails && from_inputs && layer->has_errors && layer->errors.inherited.max > 0 &&
        from_inputs->dtype == got->dtype)
        offer.from_inputs = from_inputs;
    return hu_gallery_offer(&findings->gallery, &offer);
}
