#include "audit/model/focus.h"

#include <inttypes.h>

#include "audit/model/track.h"
#include "oracle/base/memory.h"
#include "oracle/base/parse.h"

hu_status hu_focus_locate(const hu_focus *focus, int value, const hu_shape *shape,
                          int64_t *position)
{
    hu_context *ctx = focus->graph->ctx;
    const char *name = focus->graph->values[value].name;
    *position = 0;
    if (shape->rank == 0 && focus->rank == 1 && focus->index[0] == 0)
        return HU_OK;
    if (focus->rank != shape->rank)
        return hu_fail(ctx, HU_INVALID, "'%s' has the shape %s, so it needs %d ind%s, not %d", name,
                       hu_shape_text(shape).text, shape->rank, shape->rank == 1 ? "ex" : "ices",
                       focus->rank);
    for (int axis = 0; axis < shape->rank; axis++) {
        const int64_t length = shape->dims[axis];
        const int64_t index = focus->index[axis];
        if (index < -length || index >= length)
            return hu_fail(ctx, HU_INVALID,
                           "%" PRId64 " is outside axis %d of '%s', whose shape is %s", index, axis,
                           name, hu_shape_text(shape).text);
        *position = *position * length + (index < 0 ? index + length : index);
    }
    return HU_OK;
}

static hu_status find_tensor(hu_focus *focus, const char *name)
{
    const hu_graph *graph = focus->graph;
    focus->value = hu_graph_find(graph, name);
    if (focus->value != HU_NONE && graph->values[focus->value].producer == HU_NONE)
        return hu_fail(graph->ctx, HU_INVALID, "'%s' is given, and not made by a node", name);
    if (focus->value != HU_NONE)
        return HU_OK;
    hu_suggestion slip = {.typed = name};
    for (int value = 0; value < graph->value_count; value++)
        if (graph->values[value].producer != HU_NONE)
            hu_suggest(&slip, graph->values[value].name);
    return hu_fail(graph->ctx, HU_INVALID, "there is no tensor '%s'%s%s%s", name,
                   slip.best ? "; did you mean '" : "", slip.best ? slip.best : "",
                   slip.best ? "'?" : "");
}

/* A tensor's name may have colons of its own. */
hu_status hu_focus_read(hu_focus *focus, const char *request)
{
    hu_context *ctx = focus->graph->ctx;
    const char *colon = strrchr(request, ':');
    HU_TRY(hu_parse_integer_list(ctx, colon ? colon + 1 : request, INT64_MIN, INT64_MAX,
                                 HU_MAX_RANK, focus->index, &focus->rank));
    if (!colon)
        return HU_OK;
    char *name;
    HU_TRY(hu_copy_string(ctx, request, (size_t)(colon - request), &name));
    const hu_status status = find_tensor(focus, name);
    hu_free(ctx, name);
    return status;
}

/* The first of the graph's outputs that a node makes, or HU_NONE. */
static int first_output(const hu_graph *graph)
{
    for (int i = 0; i < graph->outputs.count; i++)
        if (graph->values[graph->outputs.items[i]].producer != HU_NONE)
            return graph->outputs.items[i];
    return HU_NONE;
}

/* Any tensor may turn out to be the first that fails, so the index has to fit none. */
static hu_status check_shapes(const hu_focus *focus, hu_sweep *sweep)
{
    const hu_graph *graph = focus->graph;
    const int usual = focus->value != HU_NONE ? focus->value : first_output(graph);
    hu_shape usual_shape = {0};
    int64_t position;
    HU_TRY(hu_sweep_start(sweep));
    for (int n = 0; n < graph->node_count; n++) {
        HU_TRY(hu_sweep_node(sweep, n));
        const hu_indices *outputs = &graph->nodes[n].outputs;
        for (int i = 0; i < outputs->count; i++) {
            const int value = outputs->items[i];
            const hu_tensor *result = sweep->results[i];
            if (value == HU_NONE || !sweep->wanted[value])
                continue;
            if (!result || hu_focus_locate(focus, value, &result->shape, &position) == HU_OK)
                return HU_OK;
            usual_shape = value == usual ? result->shape : usual_shape;
        }
    }
    if (usual == HU_NONE)
        return hu_fail(graph->ctx, HU_INVALID, "no node makes an output");
    return hu_focus_locate(focus, usual, &usual_shape, &position);
}

static hu_status start(hu_focus *focus, const char *request, hu_tensor *const *given)
{
    const hu_graph *graph = focus->graph;
    HU_TRY(hu_focus_read(focus, request));
    hu_need *wanted;
    HU_TRY(hu_alloc_zeroed(graph->ctx, (size_t)graph->value_count, sizeof *wanted, &wanted));
    for (int value = 0; value < graph->value_count; value++)
        if (focus->value == HU_NONE ? graph->values[value].producer != HU_NONE
                                    : value == focus->value)
            wanted[value] = HU_NEED_SHAPE;
    hu_sweep sweep = {graph, given, wanted, .keeps_going = true};
    const hu_status status = check_shapes(focus, &sweep);
    hu_sweep_free(&sweep);
    hu_free(graph->ctx, wanted);
    return status;
}

hu_status hu_focus_start(hu_focus *focus, const hu_graph *graph, const char *request,
                         hu_tensor *const *given)
{
    *focus = (hu_focus){graph, HU_NONE, .closeup = {{graph->ctx}, .last_head = {graph->ctx}}};
    const hu_status status = start(focus, request, given);
    return status == HU_INVALID ? hu_fail_within(graph->ctx, status, "--at") : status;
}

/* The work is done by now, so its report stands, with a line on what is missing. */
static hu_status excuse(hu_focus *focus, const char *why)
{
    hu_text *text = &focus->closeup.text;
    hu_text_printf(text, "\nNo element is shown: ");
    hu_text_append_clean(text, why);
    hu_text_printf(text, ".%s\n",
                   focus->value == HU_NONE ? " Name a tensor, as in --at TENSOR:I,J." : "");
    return text->status;
}

static hu_status show_result(hu_focus *focus, hu_sweep *sweep, int value, hu_sighting seen)
{
    const hu_graph *graph = focus->graph;
    HU_TRY(hu_sweep_start(sweep));
    for (int n = 0; n <= graph->values[value].producer; n++)
        HU_TRY(hu_sweep_node(sweep, n));
    const hu_graph_node *node = &graph->nodes[sweep->node];
    int output = 0;
    while (node->outputs.items[output] != value)
        output++;
    if (!sweep->results[output])
        return excuse(focus, "halfulp could not compute its tensor");
    if (hu_focus_locate(focus, value, &sweep->results[output]->shape, &seen.index) != HU_OK)
        return excuse(focus, hu_context_error(graph->ctx));
    hu_meaning meaning;
    hu_tensor *reference;
    HU_TRY(hu_sweep_meaning(sweep, output, &meaning));
    HU_TRY(hu_tensor_dense(graph->ctx, sweep->results[output], &reference));
    seen.evaluated = &(hu_evaluated){&node->node, &meaning, reference};
    seen.tensor = graph->values[value].name;
    seen.node = graph->file ? node->name : NULL;
    const hu_status status = hu_closeup_add(&focus->closeup, &seen);
    hu_tensor_free(reference);
    return status;
}

/* Computes the value from the nearest tensors that are given. */
static hu_status show(hu_focus *focus, hu_tensor *const *given, int value, hu_sighting seen)
{
    const hu_graph *graph = focus->graph;
    hu_need *wanted;
    HU_TRY(hu_alloc_zeroed(graph->ctx, (size_t)graph->value_count, sizeof *wanted, &wanted));
    wanted[value] = HU_NEED_ELEMENTS;
    hu_sweep sweep = {graph, given, wanted, .keeps_going = graph->file};
    const hu_status status = show_result(focus, &sweep, value, seen);
    hu_sweep_free(&sweep);
    hu_free(graph->ctx, wanted);
    return status;
}

hu_status hu_focus_on_reference(hu_focus *focus, hu_tensor *const *given, int sample)
{
    const int value = focus->value != HU_NONE ? focus->value : first_output(focus->graph);
    return value == HU_NONE ? excuse(focus, "no node makes an output")
                            : show(focus, given, value, (hu_sighting){.sample = sample});
}

static hu_status show_track(hu_focus *focus, const hu_findings *sample, const hu_track *track,
                            int value)
{
    const hu_graph *graph = focus->graph;
    hu_sighting seen = {
        .sample = track->runner->sample,
        .ends_stretch = !hu_track_knows_inputs(track, &graph->nodes[graph->values[value].producer]),
        .declaration = &track->runner->declaration};
    for (const hu_layer *layer = sample->layers; layer < sample->layers + sample->count; layer++)
        if (layer->runner == track->runner && layer->value == value)
            seen.result = layer->result;
    if (seen.result)
        HU_TRY(hu_tensor_dense(graph->ctx, track->local_given[value], &seen.got));
    const hu_status status = show(focus, track->local_given, value, seen);
    hu_tensor_free(seen.got);
    return status;
}

hu_status hu_focus_on_tracks(hu_focus *focus, const hu_findings *findings, size_t first,
                             const hu_track *tracks, int count)
{
    const hu_findings sample = {findings->graph, findings->layers + first, findings->count - first};
    int value = focus->value;
    const hu_layer *deciding = hu_deciding_layer(&sample, NULL);
    if (value == HU_NONE)
        value = deciding && deciding->result->verdict >= HU_IMPRECISE ? deciding->value
                                                                      : first_output(focus->graph);
    hu_verdict verdict = HU_EXACT;
    for (const hu_layer *layer = sample.layers; layer < sample.layers + sample.count; layer++)
        if (layer->value == value && layer->result && layer->result->verdict > verdict)
            verdict = layer->result->verdict;
    if (focus->has_looked && (verdict < HU_IMPRECISE || verdict <= focus->verdict))
        return HU_OK;
    focus->has_looked = true;
    focus->verdict = verdict;
    hu_closeup_clear(&focus->closeup);
    if (value == HU_NONE)
        return excuse(focus, "no node makes an output");
    for (const hu_track *track = tracks; track < tracks + count; track++)
        HU_TRY(show_track(focus, &sample, track, value));
    return HU_OK;
}
