#include "ops/sweep.h"

#include "ops/ordered.h"
#include "ops/slips.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

hu_status hu_sweep_start(hu_sweep *sweep)
{
    const hu_graph *graph = sweep->graph;
    hu_context *ctx = graph->ctx;
    const size_t values = (size_t)graph->value_count;
    int64_t most = HU_MAX_INPUTS;
    for (const hu_graph_node *node = graph->nodes; node && node < graph->nodes + graph->node_count;
         node++)
        most = hu_max(most, hu_max(node->inputs.count, node->outputs.count));
    sweep->node = HU_NONE;
    HU_TRY(hu_alloc(ctx, values, sizeof *sweep->demands, &sweep->demands));
    HU_TRY(hu_alloc_zeroed(ctx, values, sizeof(hu_tensor *), &sweep->live));
    HU_TRY(hu_alloc(ctx, values, sizeof *sweep->blamed, &sweep->blamed));
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)most, sizeof(hu_tensor *), &sweep->inputs));
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)most, sizeof(hu_tensor *), &sweep->results));
    for (int value = 0; value < graph->value_count; value++)
        sweep->blamed[value] = value;
    hu_schedule(graph, sweep->given, sweep->wanted, sweep->demands);
    return HU_OK;
}

/* Keeps the last node's results for those who read them, and lets go of what it was last to read.
 */
static void retire(hu_sweep *sweep)
{
    if (sweep->node == HU_NONE)
        return;
    const hu_graph_node *node = &sweep->graph->nodes[sweep->node];
    for (int i = 0; i < node->outputs.count; i++) {
        const int value = node->outputs.items[i];
        if (value != HU_NONE && sweep->demands[value].read && !sweep->given[value])
            sweep->live[value] = sweep->results[i];
        else
            hu_tensor_free(sweep->results[i]);
        sweep->results[i] = NULL;
    }
    for (int i = 0; i < node->inputs.count; i++) {
        const int value = node->inputs.items[i];
        sweep->inputs[i] = NULL;
        if (value != HU_NONE && sweep->demands[value].last_reader == sweep->node) {
            hu_tensor_free(sweep->live[value]);
            sweep->live[value] = NULL;
        }
    }
    sweep->node = HU_NONE;
}

void hu_sweep_free(hu_sweep *sweep)
{
    if (!sweep->graph)
        return;
    hu_context *ctx = sweep->graph->ctx;
    if (sweep->results)
        retire(sweep);
    for (int value = 0; sweep->live && value < sweep->graph->value_count; value++)
        hu_tensor_free(sweep->live[value]);
    hu_free(ctx, sweep->demands);
    hu_free(ctx, (void *)sweep->live);
    hu_free(ctx, sweep->blamed);
    hu_free(ctx, (void *)sweep->inputs);
    hu_free(ctx, (void *)sweep->results);
    *sweep = (hu_sweep){0};
}

static hu_demand demand_on(const hu_sweep *sweep, int output)
{
    const int value = sweep->graph->nodes[sweep->node].outputs.items[output];
    return value == HU_NONE ? (hu_demand){0} : sweep->demands[value];
}

/* Returns a value that is not to be had, or HU_NONE. */
static int gather_inputs(hu_sweep *sweep, const hu_graph_node *node)
{
    int absent = HU_NONE;
    for (int i = node->inputs.count - 1; i >= 0; i--) {
        const int value = node->inputs.items[i];
        if (value == HU_NONE)
            continue;
        sweep->inputs[i] = sweep->given[value] ? sweep->given[value] : sweep->live[value];
        absent = sweep->inputs[i] ? absent : value;
    }
    return absent;
}

static hu_tensor *leaders_result(const hu_sweep *sweep, int output)
{
    const hu_sweep *leader = sweep->leader;
    if (!leader || leader->node != sweep->node)
        return NULL;
    const hu_demand ours = demand_on(sweep, output);
    const hu_demand theirs = demand_on(leader, output);
    if (theirs.computed < ours.computed)
        return NULL;
    for (int i = 0; i < sweep->graph->nodes[sweep->node].inputs.count; i++)
        if (sweep->inputs[i] != leader->inputs[i])
            return NULL;
    return leader->results[output];
}

void hu_sweep_replace(hu_sweep *sweep, int output, hu_tensor *tensor)
{
    hu_tensor_free(sweep->results[output]);
    sweep->results[output] = tensor;
}

hu_status hu_sweep_meaning(const hu_sweep *sweep, int output, hu_meaning *meaning)
{
    return hu_node_infer(sweep->graph->ctx, &sweep->graph->nodes[sweep->node].node, sweep->inputs,
                         output, meaning);
}

static bool reads_graph_input(const hu_graph *graph, const hu_graph_node *node)
{
    const int first = node->inputs.count > 0 ? node->inputs.items[0] : HU_NONE;
    return first != HU_NONE && graph->values[first].producer == HU_NONE &&
           !graph->values[first].constant;
}

static hu_status compute(hu_sweep *sweep, int output)
{
    hu_context *ctx = sweep->graph->ctx;
    const hu_node *node = &sweep->graph->nodes[sweep->node].node;
    const hu_demand demand = demand_on(sweep, output);
    hu_tensor **result = &sweep->results[output];
    hu_tensor *known = leaders_result(sweep, output);
    if (known) {
        *result = hu_tensor_retain(known);
        return HU_OK;
    }
    if (sweep->orders && sweep->orders[sweep->node] && demand.computed == HU_NEED_ELEMENTS) {
        hu_meaning meaning;
        HU_TRY(hu_sweep_meaning(sweep, output, &meaning));
        sweep->was_ordered = meaning.kind == HU_KIND_SUM;
        if (sweep->was_ordered)
            return hu_evaluate_in_order(ctx, &meaning, sweep->orders[sweep->node],
                                        sweep->order_accumulator, result);
    }
    /* What decides a shape is the same in every mode. */
    const hu_mode mode = demand.is_decisive ? (hu_mode){0} : sweep->mode;
    return hu_compute_in_mode(ctx, node, sweep->inputs, output, &mode,
                              demand.computed == HU_NEED_SHAPE, result, &sweep->counts);
}

hu_status hu_sweep_node(hu_sweep *sweep, int number)
{
    hu_context *ctx = sweep->graph->ctx;
    const hu_graph_node *node = &sweep->graph->nodes[number];
    retire(sweep);
    sweep->node = number;
    sweep->refusal = HU_OK;
    sweep->was_ordered = false;
    const int absent = node->missing ? HU_NONE : gather_inputs(sweep, node);
    for (int i = 0; i < node->outputs.count; i++) {
        if (!demand_on(sweep, i).computed)
            continue;
        if (node->missing || absent != HU_NONE) {
            if (!sweep->keeps_going)
                return hu_fail(ctx, HU_UNSUPPORTED, "node '%s' cannot be run", node->name);
            if (absent != HU_NONE)
                sweep->blamed[node->outputs.items[i]] = sweep->blamed[absent];
            continue;
        }
        const hu_status status = compute(sweep, i);
        if (status == HU_INVALID && reads_graph_input(sweep->graph, node))
            hu_advise_on_shape(ctx, &node->node, sweep->inputs, i);
        if (sweep->keeps_going && ctx->shortage == HU_OK &&
            (status == HU_INVALID || status == HU_UNSUPPORTED || status == HU_LIMIT))
            sweep->refusal = status;
        else if (status != HU_OK && sweep->graph->file && status != HU_CANCELLED)
            return hu_fail_within(ctx, status, "node '%s'", node->name);
        else if (status != HU_OK)
            return status;
    }
    return HU_OK;
}

hu_status hu_sweep_progress(hu_context *ctx, const char *stage, double done)
{
    ctx->outer_stage = stage;
    ctx->outer_done = done;
    if (!stage)
        return HU_OK;
    hu_report_progress(ctx, stage, done);
    return hu_check_cancelled(ctx);
}
