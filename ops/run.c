#include "ops/run.h"

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

hu_status hu_run_start(hu_run *run)
{
    const hu_graph *graph = run->graph;
    hu_context *ctx = graph->ctx;
    const size_t values = (size_t)graph->value_count;
    int64_t most = HU_MAX_INPUTS;
    for (const hu_graph_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        most = hu_max(most, hu_max(node->inputs.count, node->outputs.count));
    run->node = HU_NONE;
    HU_TRY(hu_alloc(ctx, values, sizeof *run->demands, &run->demands));
    HU_TRY(hu_alloc_zeroed(ctx, values, sizeof(hu_tensor *), &run->live));
    HU_TRY(hu_alloc(ctx, values, sizeof *run->blamed, &run->blamed));
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)most, sizeof(hu_tensor *), &run->inputs));
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)most, sizeof(hu_tensor *), &run->results));
    for (int value = 0; value < graph->value_count; value++)
        run->blamed[value] = value;
    hu_schedule(graph, run->given, run->wanted, run->demands);
    return HU_OK;
}

/* Keeps the last node's results for those who read them, and lets go of what it was last to read. */
static void retire(hu_run *run)
{
    if (run->node == HU_NONE)
        return;
    const hu_graph_node *node = &run->graph->nodes[run->node];
    for (int i = 0; i < node->outputs.count; i++) {
        const int value = node->outputs.items[i];
        if (value != HU_NONE && run->demands[value].read && !run->given[value])
            run->live[value] = run->results[i];
        else
            hu_tensor_free(run->results[i]);
        run->results[i] = NULL;
    }
    for (int i = 0; i < node->inputs.count; i++) {
        const int value = node->inputs.items[i];
        run->inputs[i] = NULL;
        if (value != HU_NONE && run->demands[value].last_reader == run->node) {
            hu_tensor_free(run->live[value]);
            run->live[value] = NULL;
        }
    }
    run->node = HU_NONE;
}

void hu_run_free(hu_run *run)
{
    if (!run->graph)
        return;
    hu_context *ctx = run->graph->ctx;
    if (run->results)
        retire(run);
    for (int value = 0; run->live && value < run->graph->value_count; value++)
        hu_tensor_free(run->live[value]);
    hu_free(ctx, run->demands);
    hu_free(ctx, (void *)run->live);
    hu_free(ctx, run->blamed);
    hu_free(ctx, (void *)run->inputs);
    hu_free(ctx, (void *)run->results);
    *run = (hu_run){0};
}

static hu_demand demand_on(const hu_run *run, int output)
{
    const int value = run->graph->nodes[run->node].outputs.items[output];
    return value == HU_NONE ? (hu_demand){0} : run->demands[value];
}

/* Returns a value that is not to be had, or HU_NONE. */
static int gather_inputs(hu_run *run, const hu_graph_node *node)
{
    int absent = HU_NONE;
    for (int i = node->inputs.count - 1; i >= 0; i--) {
        const int value = node->inputs.items[i];
        if (value == HU_NONE)
            continue;
        run->inputs[i] = run->given[value] ? run->given[value] : run->live[value];
        absent = run->inputs[i] ? absent : value;
    }
    return absent;
}

static hu_tensor *leaders_result(const hu_run *run, int output)
{
    const hu_run *leader = run->leader;
    if (!leader || leader->node != run->node)
        return NULL;
    const hu_demand ours = demand_on(run, output);
    const hu_demand theirs = demand_on(leader, output);
    if (theirs.computed < ours.computed)
        return NULL;
    for (int i = 0; i < run->graph->nodes[run->node].inputs.count; i++)
        if (run->inputs[i] != leader->inputs[i])
            return NULL;
    return leader->results[output];
}

hu_status hu_run_meaning(const hu_run *run, int output, hu_meaning *meaning)
{
    return hu_node_infer(run->graph->ctx, &run->graph->nodes[run->node].node, run->inputs, output,
                         meaning);
}

static hu_status compute(hu_run *run, int output)
{
    hu_context *ctx = run->graph->ctx;
    const hu_node *node = &run->graph->nodes[run->node].node;
    const hu_demand demand = demand_on(run, output);
    hu_tensor **result = &run->results[output];
    hu_tensor *known = leaders_result(run, output);
    if (known) {
        *result = hu_tensor_retain(known);
        return HU_OK;
    }
    /* What decides a shape is the same in every mode. */
    const hu_mode mode = demand.is_decisive ? (hu_mode){0} : run->mode;
    return hu_compute_in_mode(ctx, node, run->inputs, output, &mode,
                              demand.computed == HU_NEED_SHAPE, result, &run->counts);
}

hu_status hu_run_node(hu_run *run, int number)
{
    hu_context *ctx = run->graph->ctx;
    const hu_graph_node *node = &run->graph->nodes[number];
    retire(run);
    run->node = number;
    run->was_refused = false;
    const int absent = node->missing ? HU_NONE : gather_inputs(run, node);
    for (int i = 0; i < node->outputs.count; i++) {
        if (!demand_on(run, i).computed)
            continue;
        if (node->missing || absent != HU_NONE) {
            if (!run->keeps_going)
                return hu_fail(ctx, HU_UNSUPPORTED, "node '%s' cannot be run", node->name);
            if (absent != HU_NONE)
                run->blamed[node->outputs.items[i]] = run->blamed[absent];
            continue;
        }
        const hu_status status = compute(run, i);
        if (run->keeps_going && (status == HU_INVALID || status == HU_UNSUPPORTED))
            run->was_refused = true;
        else if (status != HU_OK && run->graph->file && status != HU_CANCELLED)
            return hu_fail_within(ctx, status, "node '%s'", node->name);
        else if (status != HU_OK)
            return status;
    }
    return HU_OK;
}

hu_status hu_run_progress(hu_context *ctx, const char *stage, double done)
{
    ctx->outer_stage = stage;
    ctx->outer_done = done;
    if (!stage)
        return HU_OK;
    hu_report_progress(ctx, stage, done);
    return hu_check_cancelled(ctx);
}
