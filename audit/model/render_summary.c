/* The one sentence that a model's audit leads with. */
#include <inttypes.h>

#include "audit/model/render.h"

hu_verdict hu_model_verdict(const hu_findings *findings, const char *label)
{
    const hu_layer *deciding = hu_deciding_layer(findings, label);
    return deciding ? deciding->result->verdict : HU_UNCHECKED;
}

int64_t hu_count_layers(const hu_findings *findings, const char *label, bool in_dump)
{
    int64_t count = 0;
    for (size_t i = 0; i < findings->count; i++)
        count +=
            (findings->layers[i].runner->dumped[findings->layers[i].value] != NULL) == in_dump &&
            (!label || strcmp(findings->layers[i].runner->label, label) == 0);
    return count;
}

static void render_node(const hu_graph_node *node, hu_text *text)
{
    hu_text_quote(text, node->name);
    hu_text_printf(text, " (");
    hu_text_append_clean(text, node->type);
    hu_text_printf(text, ")");
}

/* "node 'a' (Conv)", or "the 3 nodes from 'a' (Conv) to 'c' (Relu)". */
static void render_place(const hu_model_report *about, const hu_layer *layer, hu_text *text)
{
    if (layer->stretch_nodes > 1) {
        hu_text_printf(text, "the %d nodes from ", layer->stretch_nodes);
        render_node(&about->findings->graph->nodes[layer->stretch_start], text);
        hu_text_printf(text, " to ");
    } else {
        hu_text_printf(text, "node ");
    }
    render_node(hu_layer_node(about->findings, layer), text);
    if (about->samples > 1)
        hu_text_printf(text, " on sample %d", layer->runner->sample);
}

static void render_failure(const hu_model_report *about, const hu_layer *layer, hu_text *text)
{
    const hu_result *result = layer->result;
    if (result->verdict == HU_UNCHECKED)
        hu_text_printf(text, "nothing that was judged fails, but ");
    hu_text_printf(text, "the first %s result is that of ", hu_verdict_name(result->verdict));
    render_place(about, layer, text);
    hu_text_printf(text, ", where ");
    hu_text_quote(text, result->label);
    hu_text_printf(text, " ");
    hu_render_finding(result, text);
}

static void render_growth(const hu_model_report *about, const hu_layer *layer, bool names_label,
                          hu_text *text)
{
    hu_text_printf(text, "; the error grows most at ");
    render_place(about, layer, text);
    if (names_label) {
        hu_text_printf(text, " in ");
        hu_text_quote(text, layer->runner->label);
    }
    hu_text_printf(text, ", from %.2g to %.2g of the tensor's RMS (up to %.2g in one element)",
                   layer->arriving, layer->errors.total.relative, layer->errors.total.max);
}

static void render_required(const hu_findings *findings, const char *label, hu_text *text)
{
    int64_t count = 0;
    for (const hu_layer *layer = findings->layers;
         layer && layer < findings->layers + findings->count; layer++)
        count += layer->result && layer->result->required.order &&
                 (!label || strcmp(layer->runner->label, label) == 0);
    if (count > 0)
        hu_text_printf(text, ", with the bits of the required order in %" PRId64, count);
}

void hu_render_model_summary(const hu_model_report *about, const char *label, hu_text *text)
{
    const hu_findings *findings = about->findings;
    const hu_layer *deciding = hu_deciding_layer(findings, label);
    if (!deciding || hu_count_layers(findings, label, true) == 0) {
        hu_text_printf(text, "nothing was judged, since no name in the dump is that of a node's "
                             "output; --map pairs them.");
        return;
    }
    if (deciding->result->verdict > HU_ROUNDING) {
        render_failure(about, deciding, text);
        return;
    }
    const int64_t judged = hu_count_layers(findings, label, true);
    const bool is_exact = deciding->result->verdict == HU_EXACT;
    if (judged == 1)
        hu_text_printf(text, "the one tensor in the dump is");
    else
        hu_text_printf(text, "all %" PRId64 " tensors in the dump are", judged);
    hu_text_printf(text, is_exact ? " correctly rounded" : " right but for rounding");
    render_required(findings, label, text);
    const hu_layer *growing = hu_growing_layer(findings, label);
    if (growing && !is_exact)
        render_growth(about, growing, !label && about->labels > 1, text);
    hu_text_printf(text, ".");
}
