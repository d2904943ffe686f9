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
    hu_exhibit_free(ctx, &findings->exhibit);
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
