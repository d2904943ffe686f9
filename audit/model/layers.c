#include "audit/model/layers.h"

#include <inttypes.h>
#include <math.h>

#include "audit/model/focus.h"
#include "audit/model/hidden_orders.h"
#include "audit/model/misfits.h"
#include "audit/model/pairs.h"
#include "audit/model/track.h"
#include "audit/model/wider.h"
#include "audit/required.h"
#include "ops/ordered.h"
#include "oracle/base/memory.h"

/* One output of the node that a track has just run. */
typedef struct step {
    hu_findings *findings;
    hu_track *track;
    const hu_graph_node *node;
    int output;
    hu_layer *layer;
    const char *refusal; /* why the node could not be run on the runner's inputs, or NULL */
} step;

static void leave_unchecked(const step *at)
{
    const hu_graph *graph = at->track->graph;
    const int value = at->layer->value;
    const hu_graph_value *blamed = &graph->values[at->track->local.blamed[value]];
    hu_result *result = at->layer->result;
    hu_result_skip(result, at->track->local_given[value], "");
    result->counted = true;
    if (at->node->missing || at->refusal)
        hu_result_decide(result, HU_UNCHECKED, false, "was taken as it is, since %s%s",
                         at->refusal ? "halfulp could not run " : "halfulp lacks ",
                         at->refusal ? at->refusal : at->node->missing);
    else if (blamed->producer != HU_NONE && graph->nodes[blamed->producer].missing)
        hu_result_decide(result, HU_UNCHECKED, false,
                         "depends on '%.100s', which is not in the dump, and halfulp lacks %s",
                         blamed->name, graph->nodes[blamed->producer].missing);
    else
        hu_result_decide(result, HU_UNCHECKED, false,
                         "depends on '%.100s', which is not in the dump and could not be computed",
                         blamed->name);
}

static hu_status excuse_copies(const step *at, const hu_evaluated *evaluated, const hu_tensor *got)
{
    hu_context *ctx = at->track->graph->ctx;
    const hu_indices *inputs = &at->node->inputs;
    bool *is_copy;
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)inputs->count + HU_MAX_INPUTS, sizeof *is_copy, &is_copy));
    for (int i = 0; i < inputs->count; i++)
        is_copy[i] = inputs->items[i] != HU_NONE && at->track->is_copy[inputs->items[i]];
    const hu_status status = hu_try_wider_inputs(
        ctx, evaluated, is_copy, at->track->runner->declaration.precision, got, at->layer->result);
    hu_free(ctx, is_copy);
    return status;
}

static bool follows_wide(const step *at, bool rounds, const hu_tensor *reference,
                         const hu_tensor *got)
{
    const hu_tensor *wide = hu_track_wide_result(at->track, at->output);
    return wide &&
           hu_follows_wide(wide, reference, rounds, at->track->runner->declaration.precision, got);
}

static bool reads_a_copy(const step *at)
{
    const hu_indices *inputs = &at->node->inputs;
    for (int i = 0; i < inputs->count; i++)
        if (inputs->items[i] != HU_NONE && at->track->is_copy[inputs->items[i]])
            return true;
    return false;
}

static hu_status judge_node(const step *at, const hu_evaluated *evaluated, hu_tensor *got)
{
    hu_result *result = at->layer->result;
    HU_TRY(
        hu_audit(at->track->graph->ctx, evaluated, got, &at->track->runner->declaration, result));
    const hu_meaning *meaning = evaluated->meaning;
    if (result->verdict < HU_IMPRECISE || !hu_shape_equal(&got->shape, &meaning->shape))
        return HU_OK;
    const bool has_copy = reads_a_copy(at);
    if (follows_wide(at, has_copy && hu_meaning_rounds(meaning), evaluated->reference, got)) {
        hu_name_wider_intermediate(result);
        return HU_OK;
    }
    /* Rounding commutes with moving and selecting, so half a step cannot show there. */
    const bool can_show =
        meaning->kind != HU_KIND_MOVE &&
        (hu_meaning_rounds(meaning) || meaning->dtype != meaning->call.inputs[0]->dtype);
    return has_copy && can_show ? excuse_copies(at, evaluated, got) : HU_OK;
}

static hu_status require_order(const step *at, const hu_evaluated *evaluated, hu_tensor *got)
{
    const hu_graph *graph = at->track->graph;
    const hu_chosen_order *chosen =
        at->findings->orders ? at->findings->orders[at->node - graph->nodes] : NULL;
    if (!chosen || evaluated->meaning->kind != HU_KIND_SUM)
        return HU_OK;
    const hu_status status = hu_require_order(graph->ctx, evaluated, chosen, got,
                                              &at->track->runner->declaration, at->layer->result);
    if (status != HU_OK && status != HU_CANCELLED && graph->file)
        hu_prefix_error(graph->ctx, "node '%s'", at->node->name);
    return hu_fail_with_order_hint(graph, status);
}

/* What is not settled by a comparison waits for hu_judge_stretches, and fails until then. */
static hu_status open_stretch(const step *at, hu_tensor *reference, hu_tensor *got)
{
    hu_result *result = at->layer->result;
    HU_TRY(hu_compare_result(at->track->graph->ctx, reference, got, result));
    if (!hu_result_was_compared(result))
        return HU_OK;
    const hu_comparison *comparison = &result->comparison;
    if (comparison->equal == comparison->elements) {
        hu_result_decide(result, HU_EXACT, true,
                         "is what rounding each node once gives, on all %" PRId64 " elements",
                         comparison->elements);
        return HU_OK;
    }
    hu_result_decide(result, HU_WRONG, false, "differs from the reference");
    hu_probe *probe = &at->track->probes[at->layer->value];
    probe->follows_wide = follows_wide(at, at->track->is_copy[at->layer->value], reference, got);
    if (probe->follows_wide && !hu_dtype_format(got->dtype)) {
        hu_name_wider_intermediate(result);
        return HU_OK;
    }
    probe->layer = at->layer;
    probe->reference = hu_tensor_retain(reference);
    return HU_OK;
}

static hu_status measure(const step *at, bool computes, const hu_tensor *local,
                         const hu_tensor *got)
{
    hu_track *track = at->track;
    hu_layer *layer = at->layer;
    const hu_tensor *reference = track->global.results[at->output];
    layer->has_errors = track->graph->file && reference &&
                        hu_shape_equal(&reference->shape, &got->shape) &&
                        hu_shape_equal(&local->shape, &got->shape);
    if (!layer->has_errors)
        return HU_OK;
    HU_TRY(hu_measure_errors(track->graph->ctx, got, local, reference, &layer->errors));
    /* A selection changes the relative error only by changing what it is relative to. */
    layer->arriving = computes ? track->level[layer->value] : layer->errors.total.relative;
    if (computes)
        track->level[layer->value] = fmax(layer->arriving, layer->errors.total.relative);
    return HU_OK;
}

static hu_status judge(const step *at, const hu_meaning *meaning)
{
    hu_track *track = at->track;
    hu_tensor *got = track->local_given[at->layer->value];
    hu_tensor *reference;
    HU_TRY(hu_tensor_dense(track->graph->ctx, track->local.results[at->output], &reference));
    const hu_evaluated evaluated = {&at->node->node, meaning, reference};
    const bool is_alone = hu_track_knows_inputs(track, at->node);
    hu_status status =
        is_alone ? judge_node(at, &evaluated, got) : open_stretch(at, reference, got);
    if (status == HU_OK && is_alone)
        status = require_order(at, &evaluated, got);
    const bool computes =
        !is_alone || hu_meaning_rounds(meaning) || at->layer->result->verdict != HU_EXACT;
    if (status == HU_OK)
        status = measure(at, computes, reference, got);
    if (status == HU_OK && !track->probes[at->layer->value].layer)
        status = hu_portray_layer(at->findings, at->layer, &evaluated, got,
                                  track->global.results[at->output]);
    hu_tensor_free(reference);
    return status;
}

static hu_status visit_output(const step *at)
{
    hu_track *track = at->track;
    const hu_runner *runner = track->runner;
    hu_layer *layer = at->layer;
    const int value = layer->value;
    const hu_tensor *computed = track->local.results[at->output];
    hu_meaning meaning;
    if (computed)
        HU_TRY(hu_sweep_meaning(&track->local, at->output, &meaning));
    if (runner->dumped[value])
        HU_TRY(hu_track_take(track, value, computed));
    hu_track_inherit(track, at->node, value, computed ? &meaning : NULL);
    if (!runner->dumped[value])
        return HU_OK;
    if (!track->global.results[at->output]) {
        track->global_given[value] = track->local_given[value];
        track->is_self_made = false;
    }
    HU_TRY(hu_alloc(track->graph->ctx, 1, sizeof *layer->result, &layer->result));
    *layer->result = (hu_result){runner->label, at->node->name, track->graph->values[value].name,
                                 runner->sample};
    hu_track_measure_stretch(track, layer);
    if (computed)
        HU_TRY(judge(at, &meaning));
    else
        leave_unchecked(at);
    return hu_track_hand_on(track, at->output, layer->result->verdict);
}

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
        HU_TRY(
            visit_output(&(step){findings, track, node, i, layers, refusal[0] ? refusal : NULL}));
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
