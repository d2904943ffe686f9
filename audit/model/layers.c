#include "audit/model/layers.h"

#include <math.h>

#include "audit/model/focus.h"
#include "audit/model/hidden_orders.h"
#include "audit/model/misfits.h"
#include "audit/model/pairs.h"
#include "audit/model/step.h"
#include "oracle/base/memory.h"

static hu_status keep_exhibit(hu_findings *findings, const hu_track *track, hu_verdict verdict)
{
    hu_context *ctx = findings->graph->ctx;
    const hu_graph_node *node = &findings->graph->nodes[track->local.node];
    hu_exhibit *exhibit = &findings->exhibit;
    hu_exhibit_free(ctx, exhibit);
    const size_t count = (size_t)node->inputs.count + 2 * (size_t)node->outputs.count;
    HU_TRY(hu_alloc_zeroed(ctx, count + HU_MAX_INPUTS, sizeof(hu_tensor *), &exhibit->tensors));
    *exhibit = (hu_exhibit){verdict, track->local.node, track->runner, exhibit->tensors, count};
    hu_tensor **right = exhibit->tensors + node->inputs.count;
    hu_tensor **got = right + node->outputs.count;
    for (int i = 0; i < node->inputs.count; i++)
        if (track->local.inputs[i])
            exhibit->tensors[i] = hu_tensor_retain(track->local.inputs[i]);
    for (int i = 0; i < node->outputs.count; i++) {
        const int value = node->outputs.items[i];
        if (value == HU_NONE)
            continue;
        if (track->runner->dumped[value])
            got[i] = hu_tensor_retain(track->local_given[value]);
        hu_tier_counts unused = {{0}};
        HU_TRY(hu_compute_in_mode(ctx, &node->node, track->local.inputs, i, &(hu_mode){0}, false,
                                  &right[i], &unused));
    }
    return HU_OK;
}

static bool outranks_exhibit(const hu_findings *findings, const hu_track *track, hu_verdict verdict)
{
    const hu_exhibit *kept = &findings->exhibit;
    return findings->wants_exhibit && verdict >= HU_IMPRECISE &&
           (verdict > kept->verdict ||
            (verdict == kept->verdict && track->local.node < kept->node));
}

/* If the reference cannot go on by itself, the fault is in the model or its inputs. */
static hu_status run_node(hu_track *track, int number, char *refusal, size_t size)
{
    hu_context *ctx = track->graph->ctx;
    HU_TRY(hu_sweep_node(&track->global, number));
    const hu_status status = track->global.refusal;
    if (status != HU_OK && status != HU_UNSUPPORTED && track->is_self_made)
        return hu_fail_within(ctx, status, "node '%s'", track->graph->nodes[number].name);
    HU_TRY(hu_sweep_node(&track->local, number));
    strncat(refusal, track->local.refusal == HU_OK ? "" : hu_context_error(ctx), size - 1);
    if (track->wide.graph)
        HU_TRY(hu_sweep_node(&track->wide, number));
    /* Without that evaluation an honest result could fail. */
    if (track->wide.refusal == HU_LIMIT && track->local.refusal == HU_OK)
        return hu_fail_within(ctx, HU_LIMIT, "node '%s'", track->graph->nodes[number].name);
    return HU_OK;
}

/* `layers` are the node's: by output, then by runner, so this track's are `stride` apart. */
static hu_status visit_node(hu_findings *findings, hu_track *track, int number, hu_layer *layers,
                            int stride)
{
    const hu_graph_node *node = &findings->graph->nodes[number];
    char refusal[HU_SENTENCE_SIZE] = "";
    HU_TRY(run_node(track, number, refusal, sizeof refusal));
    hu_verdict worst = HU_EXACT;
    for (int i = 0; i < node->outputs.count; i++) {
        if (node->outputs.items[i] == HU_NONE)
            continue;
        *layers = (hu_layer){track->runner, node->outputs.items[i], .stretch_score = NAN};
        HU_TRY(hu_take_step(
            &(hu_step){findings, track, node, i, layers, refusal[0] ? refusal : NULL}));
        if (layers->result && layers->result->verdict > worst)
            worst = layers->result->verdict;
        layers += stride;
    }
    if (outranks_exhibit(findings, track, worst) && hu_track_knows_inputs(track, node))
        return keep_exhibit(findings, track, worst);
    return HU_OK;
}

static int count_outputs(const hu_graph_node *node)
{
    int count = 0;
    for (int i = 0; i < node->outputs.count; i++)
        count += node->outputs.items[i] != HU_NONE;
    return count;
}

/* Probes point at layers, so there is room for all before the first is made. */
static hu_status add_layers(hu_findings *findings, int runner_count, hu_layer **first)
{
    const hu_graph *graph = findings->graph;
    size_t added = 0;
    for (int n = 0; n < graph->node_count; n++)
        added += (size_t)count_outputs(&graph->nodes[n]) * (size_t)runner_count;
    HU_TRY(hu_reserve(graph->ctx, findings->count + added + 1, sizeof *findings->layers,
                      &findings->layers, &findings->capacity));
    *first = findings->layers + findings->count;
    memset(*first, 0, added * sizeof **first);
    findings->count += added;
    return HU_OK;
}

static void note_misfits(hu_findings *findings, const hu_sweep *reference)
{
    const hu_indices *outputs = &findings->graph->nodes[reference->node].outputs;
    for (int i = 0; i < outputs->count; i++)
        if (reference->results[i])
            hu_note_misfit(reference->results[i], &findings->misfits[outputs->items[i]]);
}

static hu_status portray_stretches(hu_findings *findings, const hu_track *track)
{
    for (int value = 0; value < findings->graph->value_count; value++) {
        const hu_probe *probe = &track->probes[value];
        if (probe->layer)
            HU_TRY(hu_portray_layer(findings, probe->layer,
                                    &(hu_evaluated){.reference = probe->reference},
                                    track->local_given[value], NULL));
    }
    return HU_OK;
}

static hu_status follow_tracks(hu_findings *findings, hu_track *tracks, int count, hu_pair *pending)
{
    const hu_graph *graph = findings->graph;
    hu_layer *layers;
    HU_TRY(add_layers(findings, count, &layers));
    hu_layer *const first = layers;
    for (int n = 0; n < graph->node_count; n++) {
        if (graph->file)
            HU_TRY(hu_sweep_progress(graph->ctx, "auditing", (double)n / graph->node_count));
        for (int r = 0; r < count; r++)
            HU_TRY(visit_node(findings, &tracks[r], n, layers + r, count));
        HU_TRY(hu_compare_runners(findings, tracks, count, layers, pending));
        if (findings->misfits)
            note_misfits(findings, &tracks->global);
        layers += (ptrdiff_t)count_outputs(&graph->nodes[n]) * count;
    }
    for (const hu_track *track = tracks; track < tracks + count; track++)
        HU_TRY(
            hu_judge_stretches(&(hu_stretches){graph, &track->runner->declaration,
                                               track->local_given, track->is_copy, track->probes}));
    for (int r = 0; r < count && findings->orders; r++)
        HU_TRY(hu_check_hidden_orders(findings, &tracks[r], first, layers));
    for (int r = 0; r < count; r++)
        HU_TRY(portray_stretches(findings, &tracks[r]));
    return HU_OK;
}

static hu_status look_for_misfits(hu_findings *findings, hu_tensor *const *given,
                                  const hu_runner *runners, int count)
{
    const hu_graph *graph = findings->graph;
    for (int r = 0; r < count && graph->file && !findings->misfits; r++)
        if (runners[r].declaration.precision == &hu_float16)
            HU_TRY(hu_alloc_zeroed(graph->ctx, (size_t)graph->value_count,
                                   sizeof *findings->misfits, &findings->misfits));
    for (int value = 0; value < graph->value_count && findings->misfits; value++)
        if (given[value])
            hu_note_misfit(given[value], &findings->misfits[value]);
    return HU_OK;
}

hu_status hu_audit_layers(hu_findings *findings, hu_tensor *const *given, const hu_runner *runners,
                          int runner_count)
{
    const hu_graph *graph = findings->graph;
    HU_TRY(look_for_misfits(findings, given, runners, runner_count));
    hu_track *tracks;
    HU_TRY(hu_alloc_zeroed(graph->ctx, (size_t)runner_count, sizeof *tracks, &tracks));
    hu_pair *pending;
    hu_status status = hu_alloc_zeroed(graph->ctx, (size_t)runner_count,
                                       HU_MOST_CROSSED * sizeof *pending, &pending);
    for (int r = 0; r < runner_count && status == HU_OK; r++)
        status = hu_track_start(&tracks[r], graph, given, &runners[r], r > 0 ? tracks : NULL,
                                r == 0 && findings->misfits);
    const size_t first = findings->count;
    if (status == HU_OK)
        status = follow_tracks(findings, tracks, runner_count, pending);
    if (status == HU_OK && findings->focus)
        status = hu_focus_on_tracks(findings->focus, findings, first, tracks, runner_count);
    for (int r = 0; r < runner_count; r++)
        hu_track_free(&tracks[r]);
    hu_free(graph->ctx, pending);
    hu_free(graph->ctx, tracks);
    return status;
}
