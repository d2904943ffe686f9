#include "audit/model/step.h"

#include <inttypes.h>
#include <math.h>

#include "audit/model/wider.h"
#include "audit/required.h"
#include "ops/ordered.h"
#include "oracle/base/memory.h"

static void leave_unchecked(const hu_step *at)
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

static hu_status excuse_copies(const hu_step *at, const hu_evaluated *evaluated,
                               const hu_tensor *got)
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

static bool follows_wide(const hu_step *at, bool rounds, const hu_tensor *reference,
                         const hu_tensor *got)
{
    const hu_tensor *wide = hu_track_wide_result(at->track, at->output);
    return wide &&
           hu_follows_wide(wide, reference, rounds, at->track->runner->declaration.precision, got);
}

static bool reads_a_copy(const hu_step *at)
{
    const hu_indices *inputs = &at->node->inputs;
    for (int i = 0; i < inputs->count; i++)
        if (inputs->items[i] != HU_NONE && at->track->is_copy[inputs->items[i]])
            return true;
    return false;
}

static hu_status judge_node(const hu_step *at, const hu_evaluated *evaluated, hu_tensor *got)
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

static hu_status require_order(const hu_step *at, const hu_evaluated *evaluated, hu_tensor *got)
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
static hu_status open_stretch(const hu_step *at, hu_tensor *reference, hu_tensor *got)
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

static hu_status measure(const hu_step *at, bool computes, const hu_tensor *local,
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

static hu_status judge(const hu_step *at, const hu_meaning *meaning)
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

hu_status hu_take_step(const hu_step *at)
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
