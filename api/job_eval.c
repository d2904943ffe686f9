/* Evaluates a job, and writes its outputs. */
#include "api/bind.h"
#include "api/entry.h"
#include "api/ordering.h"
#include "audit/model/focus.h"
#include "io/save.h"
#include "ops/ordered.h"
#include "ops/sweep.h"
#include "oracle/base/memory.h"
#include "oracle/base/room.h"
#include "oracle/fast/kernels.h"

typedef struct evaluation {
    hu_job *job;
    hu_bound_job bound;
    hu_need *wanted;
    hu_indices order; /* of the values that are wanted: the graph's outputs come first */
    hu_tensor **kept; /* for each value */
    hu_tier_counts counts;
    hu_focus focus;
    hu_ordering ordering;
    hu_indices ordered; /* the nodes that did not round once, on the first sample */
    hu_text order_text;
    json_t *order_fields;
} evaluation;

static hu_status want(evaluation *work, int value)
{
    if (value == HU_NONE || work->wanted[value])
        return HU_OK;
    work->wanted[value] = HU_NEED_ELEMENTS;
    return hu_indices_add(work->job->ctx, &work->order, value);
}

static hu_status choose_values(evaluation *work, const hu_graph *graph)
{
    const size_t count = (size_t)graph->value_count;
    HU_TRY(hu_alloc_zeroed(graph->ctx, count, sizeof *work->wanted, &work->wanted));
    HU_TRY(hu_alloc_zeroed(graph->ctx, count, sizeof(hu_tensor *), &work->kept));
    for (int i = 0; i < graph->outputs.count; i++)
        HU_TRY(want(work, graph->outputs.items[i]));
    for (int n = 0; n < graph->node_count && work->job->keeps_all; n++)
        for (int i = 0; i < graph->nodes[n].outputs.count; i++)
            HU_TRY(want(work, graph->nodes[n].outputs.items[i]));
    HU_TRY(hu_check_supported(graph, work->wanted));
    return hu_job_ordering(work->job, graph, &work->ordering);
}

static hu_status run_nodes(evaluation *work, hu_sweep *sweep, int sample)
{
    const hu_graph *graph = sweep->graph;
    HU_TRY(hu_sweep_start(sweep));
    for (int n = 0; n < graph->node_count; n++) {
        if (graph->file)
            HU_TRY(
                hu_sweep_progress(graph->ctx, "evaluating",
                                  (sample + (double)n / graph->node_count) / work->bound.samples));
        const hu_status status = hu_sweep_node(sweep, n);
        if (status != HU_OK)
            return sweep->was_ordered ? hu_fail_with_order_hint(graph, status) : status;
        if (sample == 0 && sweep->was_ordered && !sweep->orders[n]->is_exact)
            HU_TRY(hu_indices_add(graph->ctx, &work->ordered, n));
        const hu_indices *outputs = &graph->nodes[n].outputs;
        for (int i = 0; i < outputs->count; i++)
            if (outputs->items[i] != HU_NONE && work->wanted[outputs->items[i]])
                work->kept[outputs->items[i]] = hu_tensor_retain(sweep->results[i]);
    }
    return HU_OK;
}

/* An output is row-major, and outlives the caller's inputs and the mapped files. */
static hu_status add_output(hu_context *ctx, hu_batch *batch, const char *name, hu_tensor *tensor)
{
    const hu_tensor *holder = tensor->parent ? tensor->parent : tensor;
    hu_tensor *own;
    HU_TRY(holder->owned ? hu_tensor_dense(ctx, tensor, &own) : hu_tensor_copy(ctx, tensor, &own));
    const hu_status status = hu_tensor_list_add(ctx, &batch->tensors, name, own);
    hu_tensor_free(own);
    return status;
}

static hu_status evaluate_sample(evaluation *work, int sample)
{
    hu_context *ctx = work->job->ctx;
    const hu_graph *graph = work->bound.graph;
    hu_bound_sample(&work->bound, sample);
    hu_sweep sweep = {graph, work->bound.given, work->wanted, .orders = work->ordering.of_node,
                      .counts = work->counts};
    hu_status status = run_nodes(work, &sweep, sample);
    work->counts = sweep.counts;
    hu_sweep_free(&sweep);

    hu_batch *batch = NULL;
    if (status == HU_OK)
        status = hu_dump_add(ctx, &work->job->outputs, NULL, sample, &batch);
    for (int i = 0; i < work->order.count; i++) {
        const int value = work->order.items[i];
        if (status == HU_OK)
            status = add_output(ctx, batch, graph->values[value].name,
                                work->kept[value] ? work->kept[value] : work->bound.given[value]);
        hu_tensor_free(work->kept[value]);
        work->kept[value] = NULL;
    }
    return status;
}

static hu_status list_inputs(hu_bound_job *bound, hu_dump *inputs)
{
    const hu_graph *graph = bound->graph;
    for (int sample = 0; sample < bound->samples; sample++) {
        hu_batch *batch;
        HU_TRY(hu_dump_add(graph->ctx, inputs, NULL, sample, &batch));
        hu_bound_sample(bound, sample);
        for (int i = 0; i < graph->inputs.count; i++) {
            const int value = graph->inputs.items[i];
            if (bound->given[value] != graph->values[value].constant)
                HU_TRY(hu_tensor_list_add(graph->ctx, &batch->tensors, graph->values[value].name,
                                          bound->given[value]));
        }
    }
    return HU_OK;
}

static hu_status save_inputs(evaluation *work)
{
    hu_context *ctx = work->job->ctx;
    hu_dump inputs = {0};
    hu_status status = list_inputs(&work->bound, &inputs);
    if (status == HU_OK)
        status = hu_save_dump(ctx, work->job->inputs_path, &inputs, HU_SIDE_INPUT);
    hu_dump_free(ctx, &inputs);
    return status;
}

/* What can be refused is refused before any work. */
static hu_status compute(evaluation *work, const char *path)
{
    hu_job *job = work->job;
    if (path)
        HU_TRY(hu_check_output_path(job->ctx, path));
    if (job->inputs_path)
        HU_TRY(hu_check_output_path(job->ctx, job->inputs_path));
    if (hu_job_is_model(job))
        HU_TRY(choose_values(work, &job->model));
    HU_TRY(hu_job_bind(job, (hu_bind_options){0}, &work->bound));
    if (!hu_job_is_model(job))
        HU_TRY(choose_values(work, work->bound.graph));
    const size_t samples = (size_t)work->bound.samples;
    if (path)
        HU_TRY(hu_check_output_fits(job->ctx, path, samples, (size_t)work->order.count));
    if (job->element) {
        hu_bound_sample(&work->bound, 0);
        HU_TRY(hu_focus_start(&work->focus, work->bound.graph, job->element, work->bound.given));
        HU_TRY(hu_focus_on_reference(&work->focus, work->bound.given, work->bound.first_sample));
    }
    for (int sample = 0; sample < work->bound.samples; sample++)
        HU_TRY(evaluate_sample(work, sample));
    work->order_fields =
        hu_report_ordering(&work->ordering, work->bound.graph, &work->ordered, &work->order_text);
    HU_TRY(work->order_text.status);
    return job->inputs_path ? save_inputs(work) : HU_OK;
}

static void render_outputs(const hu_dump *outputs, const char *path, hu_text *text)
{
    enum { LISTED = 20 };
    const hu_tensor_list *list = &outputs->batches->tensors;
    const bool is_alone = outputs->count == 1 && list->count == 1;
    if (!is_alone) {
        hu_text_append_clean(text, path ? path : "outputs");
        hu_text_printf(text, ": %zu tensor%s", list->count, list->count == 1 ? "" : "s");
        if (outputs->count > 1)
            hu_text_printf(text, " for each of %zu samples, the first being", outputs->count);
        hu_text_printf(text, "\n");
    }
    for (size_t i = 0; i < list->count && i < LISTED; i++) {
        const hu_tensor *tensor = list->items[i].tensor;
        hu_text_printf(text, "%s", is_alone ? "" : "  ");
        hu_text_append_clean(text, is_alone && path ? path : list->items[i].name);
        hu_text_printf(text, ": %s %s\n", hu_dtype_name(tensor->dtype),
                       hu_shape_text(&tensor->shape).text);
    }
    if (list->count > LISTED)
        hu_text_printf(text, "  and %zu more\n", list->count - LISTED);
}

static json_t *list_outputs(hu_context *ctx, const hu_dump *outputs)
{
    json_t *list = json_array();
    for (const hu_batch *batch = outputs->batches; batch < outputs->batches + outputs->count;
         batch++) {
        for (size_t i = 0; i < batch->tensors.count; i++) {
            const hu_named_tensor *output = &batch->tensors.items[i];
            json_t *entry = hu_json_tensor(ctx, output->name, output->tensor);
            if (outputs->count > 1)
                entry = hu_json_merge(entry, json_pack("{s:i}", "sample", batch->sample));
            list = hu_json_append(list, entry);
        }
    }
    return list;
}

static hu_status report_evaluation(const evaluation *work, const char *path, hu_report **report)
{
    const hu_job *job = work->job;
    const hu_tier_counts *counts = &work->counts;
    hu_context *ctx = job->ctx;
    enum { COST_OF_AN_OUTPUT = 1024 }; /* in Jansson's memory */
    HU_TRY(hu_check_room(ctx, job->outputs.count * (size_t)work->order.count, COST_OF_AN_OUTPUT));
    hu_text text = {.ctx = ctx};
    render_outputs(&job->outputs, path, &text);
    hu_text_printf(&text, "%s", hu_text_string(&work->order_text));
    json_t *tiers = json_object();
    for (hu_tier tier = 0; tier < HU_TIERS; tier++)
        tiers = hu_json_merge(
            tiers, json_pack("{s:I}", hu_tier_name(tier), (json_int_t)counts->elements[tier]));
    const bool fast = ctx->engine == HU_ENGINE_FAST;
    json_t *fields = json_pack(
        "{s:o, s:o, s:s, s:s?, s:i, s:o}", "outputs", list_outputs(ctx, &job->outputs), "path",
        path ? hu_json_string(ctx, path) : json_null(), "engine", fast ? "fast" : "mpfr", "cpu",
        fast && ctx->kernels ? ctx->kernels->name : NULL, "threads", ctx->threads, "tiers", tiers);
    fields = hu_json_merge(fields, json_incref(work->order_fields));
    if (job->element)
        fields = hu_render_closeup(&work->focus.closeup, &text, fields);
    return hu_report_new(ctx, HU_UNCHECKED, &text, fields, report);
}

static hu_status evaluate(hu_job *job, const char *path, hu_report **report)
{
    hu_context *ctx = job->ctx;
    hu_dump_free(ctx, &job->outputs);
    evaluation work = {job, .bound = {.single = {.ctx = ctx}}, .order_text = {ctx}};
    hu_status status = hu_final_status(ctx, compute(&work, path));
    hu_bound_job_release(&work.bound);
    hu_free(ctx, work.wanted);
    hu_free(ctx, work.order.items);
    hu_free(ctx, (void *)work.kept);
    hu_free(ctx, work.ordered.items);
    hu_ordering_free(ctx, &work.ordering);
    if (status != HU_OK)
        hu_dump_free(ctx, &job->outputs);
    /* The report comes first, since what goes into a pipe cannot be taken back. */
    if (status == HU_OK && report)
        status = report_evaluation(&work, path, report);
    hu_closeup_clear(&work.focus.closeup);
    hu_text_free(&work.order_text);
    json_decref(work.order_fields);
    HU_TRY(status);
    return path ? hu_save_dump(ctx, path, &job->outputs, HU_SIDE_OUTPUT) : HU_OK;
}

hu_status hu_job_eval(hu_job *job, const char *path, hu_report **report)
{
    HU_RETURN_WORK(job->ctx, report, evaluate(job, path, report));
}

hu_status hu_job_output(hu_job *job, const char *name, hu_tensor **tensor)
{
    *tensor = NULL;
    if (job->outputs.count == 0)
        return hu_fail(job->ctx, HU_INVALID, "the job has not been evaluated");
    const hu_tensor_list *outputs = &job->outputs.batches->tensors;
    hu_tensor *found = name                 ? hu_tensor_list_find(outputs, name)
                       : outputs->count > 0 ? outputs->items->tensor
                                            : NULL;
    if (found) {
        *tensor = hu_tensor_retain(found);
        return HU_OK;
    }
    hu_text names = {.ctx = job->ctx};
    hu_render_names(outputs, &names);
    hu_set_error(job->ctx, "there is no output '%s', only %s", name ? name : "",
                 hu_text_string(&names));
    hu_text_free(&names);
    return HU_INVALID;
}
