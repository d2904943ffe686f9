/* A graph on the GPU: a table for each node that there are kernels for, on the reference's inputs.
 */
#include "audit/html/page.h"
#include "audit/render_gpu.h"
#include "cuda_check/check.h"
#include "cuda_check/selection.h"
#include "io/changes.h"
#include "ops/sweep.h"
#include "oracle/base/memory.h"

struct hu_gpu_check {
    const hu_graph *graph;
    hu_gpu_options options;
    hu_need *wanted;
    hu_rows rows; /* of all the nodes together */
    hu_device device;
    bool is_open;
    hu_gpu_results results;
};

hu_status hu_gpu_check_new(const hu_graph *graph, const hu_gpu_options *options,
                           hu_gpu_check **check)
{
    HU_TRY(hu_alloc_zeroed(graph->ctx, 1, sizeof **check, check));
    (*check)->graph = graph;
    (*check)->options = *options;
    HU_TRY(hu_alloc(graph->ctx, (size_t)graph->value_count, sizeof(hu_need), &(*check)->wanted));
    for (int value = 0; value < graph->value_count; value++)
        (*check)->wanted[value] = graph->values[value].producer != HU_NONE ? HU_NEED_SHAPE : 0;
    return hu_check_supported(graph, (*check)->wanted);
}

void hu_gpu_check_free(hu_gpu_check *check)
{
    if (!check)
        return;
    hu_context *ctx = check->graph->ctx;
    (void)hu_device_close(&check->device, HU_INVALID);
    hu_free(ctx, check->wanted);
    hu_free(ctx, check->results.items);
    hu_free(ctx, check);
}

static hu_status make_folder(hu_context *ctx, const char *path)
{
    const hu_status status = hu_make_folder(ctx, path);
    return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "--save");
}

/* A model's names are no paths, so its folders go by number: sample, node, output. */
static hu_status choose_folder(const hu_gpu_check *check, const hu_sweep *sweep, int output,
                               int sample, hu_text *folder)
{
    const hu_graph *graph = check->graph;
    if (!check->options.save_folder)
        return HU_OK;
    hu_text_printf(folder, "%s", check->options.save_folder);
    if (graph->file || sample > 0 || output > 0)
        hu_text_printf(folder, "/%d-%d-%d", sample, sweep->node, output);
    HU_TRY(folder->status);
    return make_folder(graph->ctx, folder->data);
}

/* A node without kernels is listed, and does not count. */
static hu_status list_without_kernels(hu_gpu_check *check, const hu_result *names,
                                      const hu_tensor *output)
{
    hu_context *ctx = check->graph->ctx;
    hu_result *result;
    HU_TRY(hu_add_gpu_result(ctx, &check->results, &result));
    *result = *names;
    result->label = "gpu";
    hu_result_skip(result, output, hu_context_error(ctx));
    return HU_OK;
}

static hu_status run_table(hu_gpu_check *check, const hu_sweep *sweep, hu_gpu_problem *problem,
                           const hu_result *names)
{
    hu_text folder = {.ctx = check->graph->ctx};
    hu_status status =
        choose_folder(check, sweep, problem->meaning.call.output, names->sample, &folder);
    const hu_table_order order = {&check->device,        &check->rows, check->options.runs,
                                  folder.data,           names,        &check->results,
                                  check->options.gallery};
    if (status == HU_OK)
        status = hu_fill_table(&order, problem);
    hu_text_free(&folder);
    return status;
}

/* Before the device is open, it only lists the rows. */
static hu_status visit_output(hu_gpu_check *check, const hu_sweep *sweep, int output, int sample)
{
    const hu_graph *graph = check->graph;
    const hu_graph_node *node = &graph->nodes[sweep->node];
    const hu_result names = {NULL, node->name, graph->values[node->outputs.items[output]].name,
                             sample};
    hu_gpu_problem problem;
    hu_status status = hu_problem_new(graph->ctx, &node->node, sweep->inputs, output, &problem);
    const hu_chosen_order *chosen =
        check->options.orders && hu_dtype_format(sweep->results[output]->dtype)
            ? check->options.orders[sweep->node]
            : NULL;
    if (status == HU_OK && chosen)
        status = hu_problem_take_order(graph->ctx, chosen, &problem);
    if (status != HU_OK && chosen)
        status = hu_fail_with_order_hint(graph, status);
    else if (status == HU_UNSUPPORTED && graph->file)
        status =
            check->is_open ? list_without_kernels(check, &names, sweep->results[output]) : HU_OK;
    else if (status == HU_OK)
        status = check->is_open ? run_table(check, sweep, &problem, &names)
                                : hu_list_rows(graph->ctx, &problem, &check->rows);
    hu_problem_free(&problem);
    if (status == HU_OK || status == HU_CANCELLED || !graph->file)
        return status;
    return hu_fail_within(graph->ctx, status, "node '%s'", node->name);
}

static hu_status visit_nodes(hu_gpu_check *check, hu_sweep *sweep, int sample)
{
    const hu_graph *graph = check->graph;
    HU_TRY(hu_sweep_start(sweep));
    for (int n = 0; n < graph->node_count; n++) {
        if (graph->file && check->is_open)
            HU_TRY(hu_sweep_progress(graph->ctx, "running", (double)n / graph->node_count));
        HU_TRY(hu_sweep_node(sweep, n));
        for (int i = 0; i < graph->nodes[n].outputs.count; i++)
            if (sweep->results[i])
                HU_TRY(visit_output(check, sweep, i, sample));
    }
    return HU_OK;
}

static hu_status sweep_graph(hu_gpu_check *check, hu_tensor *const *given, int sample)
{
    hu_sweep sweep = {check->graph, given, check->wanted};
    const hu_status status = visit_nodes(check, &sweep, sample);
    hu_sweep_free(&sweep);
    return status;
}

/* Slips in the flags are reported first, on any machine. */
static hu_status open_device(hu_gpu_check *check, hu_tensor *const *given)
{
    const hu_graph *graph = check->graph;
    HU_TRY(sweep_graph(check, given, 0));
    if (check->rows.count == 0)
        return hu_fail(graph->ctx, HU_UNSUPPORTED,
                       "there are GPU kernels for none of the model's nodes: they take sums in "
                       "float32, and moves that are strided views");
    HU_TRY(
        hu_select_rows(graph->ctx, check->options.variants, check->rows.names, check->rows.count));
    for (size_t i = 0; i < check->rows.count; i++)
        check->rows.names[i].is_wanted |= strcmp(check->rows.names[i].text, HU_REPLAY_ROW) == 0;
    HU_TRY(hu_device_open(graph->ctx, &check->device));
    check->is_open = true;
    /* Each table computes its own reference; the sweep need only compute what later nodes read. */
    for (const hu_graph_node *node = graph->nodes; node && node < graph->nodes + graph->node_count;
         node++)
        for (int i = 0; i < node->inputs.count; i++)
            if (node->inputs.items[i] != HU_NONE && check->wanted[node->inputs.items[i]])
                check->wanted[node->inputs.items[i]] = HU_NEED_ELEMENTS;
    return check->options.save_folder ? make_folder(graph->ctx, check->options.save_folder) : HU_OK;
}

hu_status hu_gpu_check_sample(hu_gpu_check *check, hu_tensor *const *given, int sample)
{
    if (!check->is_open)
        HU_TRY(open_device(check, given));
    return sweep_graph(check, given, sample);
}

hu_status hu_gpu_check_report(hu_gpu_check *check, hu_report **report)
{
    const hu_machine machine = check->device.machine;
    const hu_status status = hu_device_close(&check->device, HU_OK);
    check->device = (hu_device){0};
    HU_TRY(status);
    const hu_gpu_results *results = &check->results;
    HU_TRY(hu_report_gpu(check->graph, &machine, results->items, results->count, report));
    return check->options.wants_page ? hu_add_page(check->graph, results->items, results->count,
                                                   check->options.gallery, *report)
                                     : HU_OK;
}
