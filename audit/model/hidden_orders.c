#include "audit/model/hidden_orders.h"

#include "audit/required.h"
#include "ops/ordered.h"
#include "oracle/base/memory.h"

typedef struct value_state {
    hu_layer *layer;
    bool owes;                     /* its own node's order, which has not been checked */
    const hu_chosen_order *hidden; /* one that is owed in the stretch that ends here, or NULL */
    bool shows;                    /* in a tensor of the dump */
} value_state;

typedef struct search {
    const hu_findings *findings;
    const hu_track *track;
    value_state *values;
    hu_need *wanted;
} search;

static bool reads_elements(const hu_graph_node *node)
{
    return node->missing || !node->node.op->reads_only_shapes;
}

static bool has_open_order(const search *work, int value)
{
    const hu_tensor *dumped = work->track->local_given[value];
    const hu_type *declared = &work->track->graph->values[value].declared;
    if (dumped)
        return hu_dtype_format(dumped->dtype) && !work->values[value].layer->result->required.order;
    return !work->track->is_known[value] &&
           (!declared->has_dtype || hu_dtype_format(declared->dtype));
}

static void trace_forward(search *work, int number)
{
    const hu_graph_node *node = &work->track->graph->nodes[number];
    const hu_chosen_order *own = work->findings->orders[number];
    const hu_chosen_order *inherited = NULL;
    for (int i = 0; i < node->inputs.count && reads_elements(node) && !inherited; i++)
        if (node->inputs.items[i] != HU_NONE && !work->track->local_given[node->inputs.items[i]])
            inherited = work->values[node->inputs.items[i]].hidden;
    for (int i = 0; i < node->outputs.count; i++) {
        const int value = node->outputs.items[i];
        if (value == HU_NONE)
            continue;
        value_state *state = &work->values[value];
        const hu_result *result = state->layer->result;
        state->owes = own && has_open_order(work, value);
        state->hidden = state->owes ? own : inherited;
        state->shows = result;
        if (state->hidden && result && hu_result_was_compared(result))
            work->wanted[value] = HU_NEED_ELEMENTS;
    }
}

static void trace_back(search *work, const hu_graph_node *node)
{
    bool shows = false;
    for (int i = 0; i < node->outputs.count; i++)
        shows |= node->outputs.items[i] != HU_NONE && work->values[node->outputs.items[i]].shows;
    for (int i = 0; i < node->inputs.count && shows && reads_elements(node); i++)
        if (node->inputs.items[i] != HU_NONE)
            work->values[node->inputs.items[i]].shows = true;
}

/* Other nodes of the stretch may round as they like, so a difference proves nothing. */
static hu_status judge_stretch(const search *work, int value, hu_tensor *in_order)
{
    hu_context *ctx = work->track->graph->ctx;
    const value_state *state = &work->values[value];
    hu_result *result = state->layer->result;
    hu_tensor *got = work->track->local_given[value];
    result->required.order = state->hidden->label;
    if (in_order && hu_dtype_format(got->dtype) && hu_shape_equal(&in_order->shape, &got->shape)) {
        hu_tensor *dense;
        HU_TRY(hu_tensor_dense(ctx, in_order, &dense));
        const hu_status status =
            hu_compare_with_order(ctx, state->hidden->label, dense, got, false, result);
        hu_tensor_free(dense);
        HU_TRY(status);
    }
    if (result->required.was_compared && result->required.different == 0)
        hu_decide_by_order(result);
    else if (result->verdict < HU_UNCHECKED)
        hu_result_decide(result, HU_UNCHECKED, false,
                         "is within rounding, but the order '%.200s' cannot be checked without its "
                         "sum's inputs and output; `halfulp mark` exposes those",
                         state->hidden->label);
    return HU_OK;
}

static hu_status evaluate_in_order(const search *work, hu_sweep *sweep)
{
    const hu_graph *graph = sweep->graph;
    HU_TRY(hu_sweep_start(sweep));
    for (int n = 0; n < graph->node_count; n++) {
        const hu_indices *outputs = &graph->nodes[n].outputs;
        HU_TRY(hu_sweep_node(sweep, n));
        if (sweep->refusal != HU_OK && sweep->was_ordered)
            return hu_fail_with_order_hint(
                graph,
                hu_fail_within(graph->ctx, sweep->refusal, "node '%s'", graph->nodes[n].name));
        for (int i = 0; i < outputs->count; i++)
            if (outputs->items[i] != HU_NONE && work->wanted[outputs->items[i]])
                HU_TRY(judge_stretch(work, outputs->items[i], sweep->results[i]));
    }
    return HU_OK;
}

static hu_status leave_unchecked(const search *work, hu_layer *layer)
{
    const hu_graph *graph = work->track->graph;
    const char *order = work->values[layer->value].hidden->label;
    HU_TRY(hu_alloc(graph->ctx, 1, sizeof *layer->result, &layer->result));
    *layer->result = hu_absent_result(work->findings, layer);
    layer->result->counted = true;
    layer->result->required.order = order;
    hu_result_decide(layer->result, HU_UNCHECKED, false,
                     "is not in the dump, so the order '%.200s' was not checked", order);
    return HU_OK;
}

static hu_status check(search *work)
{
    const hu_track *track = work->track;
    const hu_graph *graph = track->graph;
    for (int n = 0; n < graph->node_count; n++)
        trace_forward(work, n);
    for (int n = graph->node_count - 1; n >= 0; n--)
        trace_back(work, &graph->nodes[n]);
    hu_sweep sweep = {graph,
                      track->local_given,
                      work->wanted,
                      .keeps_going = true,
                      .orders = work->findings->orders,
                      .order_accumulator = track->runner->declaration.accumulator};
    const hu_status status = evaluate_in_order(work, &sweep);
    hu_sweep_free(&sweep);
    HU_TRY(status);
    for (const value_state *state = work->values; state < work->values + graph->value_count;
         state++)
        if (state->owes && !state->shows)
            HU_TRY(leave_unchecked(work, state->layer));
    return HU_OK;
}

hu_status hu_check_hidden_orders(const hu_findings *findings, const hu_track *track,
                                 hu_layer *layers, const hu_layer *end)
{
    hu_context *ctx = track->graph->ctx;
    const size_t count = (size_t)track->graph->value_count;
    search work = {findings, track};
    HU_TRY(hu_alloc_zeroed(ctx, count, sizeof *work.values, &work.values));
    for (hu_layer *layer = layers; layer < end; layer++)
        if (layer->runner == track->runner)
            work.values[layer->value].layer = layer;
    hu_status status = hu_alloc_zeroed(ctx, count, sizeof *work.wanted, &work.wanted);
    if (status == HU_OK)
        status = check(&work);
    hu_free(ctx, work.wanted);
    hu_free(ctx, work.values);
    return status;
}
