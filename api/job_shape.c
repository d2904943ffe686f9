/* The report on a job's shapes and padding. */
#include <inttypes.h>

#include "api/bind.h"
#include "api/entry.h"
#include "audit/report.h"
#include "ops/sweep.h"
#include "oracle/base/memory.h"
#include "oracle/base/room.h"

static json_t *describe_tensor(const char *name, const hu_tensor *tensor, hu_text *text)
{
    hu_text_printf(text, "  ");
    hu_text_append_clean(text, name);
    hu_text_printf(text, "  %s %s\n", hu_dtype_name(tensor->dtype),
                   hu_shape_text(&tensor->shape).text);
    return hu_json_tensor(text->ctx, name, tensor);
}

static json_t *describe_axis(const hu_window *window, int number, bool in_model, hu_text *text)
{
    const hu_window_axis *axis = &window->axes[number];
    const char *name = hu_window_axis_name(window, number);
    hu_text_printf(text, "%s%s %" PRId64 ", kernel %" PRId64 ", stride %" PRId64,
                   in_model ? "  " : "\n", name, axis->length, axis->kernel, axis->stride);
    if (axis->dilation > 1)
        hu_text_printf(text, ", dilation %" PRId64, axis->dilation);
    if (window->padding != HU_PAD_GIVEN)
        hu_text_printf(text, ", padding %s", hu_padding_name(window->padding));
    hu_text_printf(text, "\n");
    hu_window_explain(window, number, in_model ? "    " : "  ", text);
    return json_pack("{s:s, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:b}", "axis", name, "length",
                     (json_int_t)axis->length, "kernel", (json_int_t)axis->kernel, "stride",
                     (json_int_t)axis->stride, "dilation", (json_int_t)axis->dilation, "pad_begin",
                     (json_int_t)axis->pad_begin, "pad_end", (json_int_t)axis->pad_end, "outputs",
                     (json_int_t)axis->outputs, "dropped_last_window", axis->dropped_last);
}

static void explain_same_padding(const hu_window *window, bool in_model, hu_text *text)
{
    int64_t padded[HU_MAX_WINDOWS];
    int64_t pads[2 * HU_MAX_WINDOWS];
    int64_t total = 0;
    for (int i = 0; i < window->rank; i++) {
        pads[i] = window->axes[i].pad_begin;
        pads[window->rank + i] = window->axes[i].pad_end;
        padded[i] = pads[i] + window->axes[i].length + pads[window->rank + i];
        total += pads[i] + pads[window->rank + i];
    }
    if (window->padding == HU_PAD_GIVEN || total == 0)
        return;
    const hu_list_text list = hu_integers_text(2 * window->rank, pads);
    hu_text_printf(text, "%s %.*s. Where that is a step of its own, the input grows to ",
                   in_model ? "  This is pads" : "\nThis is --padding", (int)strlen(list.text) - 2,
                   list.text + 1);
    for (int i = 0; i < window->rank; i++)
        hu_text_printf(text, "%s%" PRId64, i > 0 ? "x" : "", padded[i]);
    hu_text_printf(text, " on the way, which is correct.\n");
}

/* The node that the sweep has just run. A model lists only its outputs, as its inputs come before.
 */
static hu_status describe_node(const hu_sweep *sweep, hu_text *text, json_t **fields)
{
    const hu_graph *graph = sweep->graph;
    const hu_graph_node *node = &graph->nodes[sweep->node];
    const bool in_model = graph->file;
    hu_meaning meaning;
    HU_TRY(hu_sweep_meaning(sweep, 0, &meaning));
    hu_text_append_clean(text, node->name);
    hu_text_printf(text, "%s%s%s\n", in_model ? " (" : "", in_model ? node->type : "",
                   in_model ? ")" : "");
    json_t *inputs = json_array();
    for (int i = 0; i < node->inputs.count; i++) {
        if (!sweep->inputs[i])
            continue;
        const char *name = graph->values[node->inputs.items[i]].name;
        inputs =
            hu_json_append(inputs, in_model ? hu_json_tensor(graph->ctx, name, sweep->inputs[i])
                                            : describe_tensor(name, sweep->inputs[i], text));
    }
    json_t *outputs = json_array();
    for (int i = 0; i < node->outputs.count; i++)
        if (sweep->results[i])
            outputs =
                hu_json_append(outputs, describe_tensor(graph->values[node->outputs.items[i]].name,
                                                        sweep->results[i], text));
    json_t *terms = json_null();
    if (meaning.kind == HU_KIND_SUM) {
        const int64_t count =
            hu_sum_terms(&meaning.sum) + (meaning.sum.operands[HU_ROLE_BIAS].data != NULL);
        hu_text_printf(text, "  terms in each output: %s%" PRId64 "\n",
                       meaning.sum.is_transposed || meaning.sum.is_running ? "at most " : "",
                       count);
        terms = json_integer(count);
    }
    json_t *axes = json_array();
    for (int i = 0; i < meaning.window.rank; i++)
        axes = hu_json_append(axes, describe_axis(&meaning.window, i, in_model, text));
    explain_same_padding(&meaning.window, in_model, text);
    *fields =
        json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "node", hu_json_string(graph->ctx, node->name),
                  "operator", hu_json_string(graph->ctx, node->type), "inputs", inputs, "outputs",
                  outputs, "terms", terms, "window", axes);
    return HU_OK;
}

typedef struct description {
    hu_bound_job bound;
    hu_need *wanted;
    hu_sweep sweep;
    hu_text text;
    json_t *nodes;
    json_t *inputs;
    hu_tensor **outputs; /* for each value; set for the graph's outputs */
} description;

static hu_status want_shapes(description *work, const hu_graph *graph)
{
    HU_TRY(hu_alloc(graph->ctx, (size_t)graph->value_count, sizeof *work->wanted, &work->wanted));
    for (int value = 0; value < graph->value_count; value++)
        work->wanted[value] =
            graph->values[value].producer != HU_NONE ? HU_NEED_SHAPE : HU_NEED_NOTHING;
    return hu_check_supported(graph, work->wanted);
}

static json_t *describe_inputs(const hu_bound_job *bound, hu_text *text)
{
    const hu_graph *graph = bound->graph;
    json_t *inputs = json_array();
    hu_text_printf(text, "%s", bound->slots.positional > 0 ? "inputs\n" : "");
    for (int slot = 0; slot < bound->slots.positional; slot++) {
        const int value = bound->slots.values.items[slot];
        if (bound->given[value])
            inputs = hu_json_append(
                inputs, describe_tensor(graph->values[value].name, bound->given[value], text));
    }
    return inputs;
}

static json_t *describe_outputs(const description *work, hu_text *text)
{
    const hu_graph *graph = work->bound.graph;
    json_t *outputs = json_array();
    hu_text_printf(text, "outputs\n");
    for (int i = 0; i < graph->outputs.count; i++) {
        const int value = graph->outputs.items[i];
        const hu_tensor *tensor =
            work->outputs[value] ? work->outputs[value] : work->bound.given[value];
        if (tensor)
            outputs =
                hu_json_append(outputs, describe_tensor(graph->values[value].name, tensor, text));
    }
    return outputs;
}

static hu_status describe_nodes(description *work)
{
    const hu_graph *graph = work->bound.graph;
    HU_TRY(hu_alloc_zeroed(graph->ctx, (size_t)graph->value_count, sizeof(hu_tensor *),
                           &work->outputs));
    work->sweep = (hu_sweep){graph, work->bound.given, work->wanted};
    HU_TRY(hu_sweep_start(&work->sweep));
    for (int n = 0; n < graph->node_count; n++) {
        HU_TRY(hu_sweep_node(&work->sweep, n));
        const hu_indices *outputs = &graph->nodes[n].outputs;
        bool has_run = false;
        for (int i = 0; i < outputs->count; i++) {
            hu_tensor *result = work->sweep.results[i];
            has_run |= result != NULL;
            if (result && graph->values[outputs->items[i]].is_output)
                work->outputs[outputs->items[i]] = hu_tensor_retain(result);
        }
        json_t *fields;
        if (!has_run)
            continue;
        HU_TRY(describe_node(&work->sweep, &work->text, &fields));
        work->nodes = hu_json_append(work->nodes, fields);
    }
    return HU_OK;
}

/* For what Jansson will take. */
static hu_status check_room(const hu_graph *graph)
{
    enum { COST_OF_A_NODE = 4096, COST_OF_A_TENSOR = 1024 };
    size_t bytes = ((size_t)graph->inputs.count + (size_t)graph->outputs.count) * COST_OF_A_TENSOR;
    for (const hu_graph_node *node = graph->nodes; node && node < graph->nodes + graph->node_count;
         node++)
        bytes +=
            COST_OF_A_NODE + (size_t)(node->inputs.count + node->outputs.count) * COST_OF_A_TENSOR;
    return hu_check_room(graph->ctx, bytes, 1);
}

static hu_status describe(hu_job *job, description *work, hu_report **report)
{
    const bool is_model = hu_job_is_model(job);
    if (is_model)
        HU_TRY(want_shapes(work, &job->model));
    HU_TRY(hu_job_bind(job, (hu_bind_options){.shapes_only = true}, &work->bound));
    if (!is_model)
        HU_TRY(want_shapes(work, work->bound.graph));
    HU_TRY(check_room(work->bound.graph));
    work->inputs = is_model ? describe_inputs(&work->bound, &work->text) : NULL;
    HU_TRY(describe_nodes(work));
    json_t *fields = is_model ? json_pack("{s:O, s:o, s:O}", "inputs", work->inputs, "outputs",
                                          describe_outputs(work, &work->text), "nodes", work->nodes)
                              : json_incref(json_array_get(work->nodes, 0));
    hu_text text = work->text;
    work->text = (hu_text){.ctx = job->ctx};
    return hu_report_new(job->ctx, HU_UNCHECKED, &text, fields, report);
}

static hu_status shape(hu_job *job, hu_report **report)
{
    description work = {{.single = {.ctx = job->ctx}}, .text = {job->ctx}, .nodes = json_array()};
    const hu_status status = describe(job, &work, report);
    for (int value = 0; work.outputs && value < work.bound.graph->value_count; value++)
        hu_tensor_free(work.outputs[value]);
    hu_free(job->ctx, (void *)work.outputs);
    json_decref(work.nodes);
    json_decref(work.inputs);
    hu_text_free(&work.text);
    hu_sweep_free(&work.sweep);
    hu_free(job->ctx, work.wanted);
    hu_bound_job_release(&work.bound);
    return status;
}

hu_status hu_job_shape(hu_job *job, hu_report **report)
{
    HU_RETURN_WORK(job->ctx, report, shape(job, report));
}
