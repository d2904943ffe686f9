/* Writes a model whose layers are outputs, so that any runtime gives a dump of them. */
#include <fnmatch.h>

#include "api/bind.h"
#include "api/entry.h"
#include "audit/report.h"
#include "io/onnx/onnx.h"
#include "ops/sweep.h"
#include "oracle/base/memory.h"

typedef struct marking {
    hu_job *job;
    hu_indices values;
    hu_type *types; /* one for each of those; the symbols are the model's */
    hu_need *wanted;
    hu_type *found; /* for each value of the graph */
} marking;

static bool matches(const char *pattern, const hu_graph *graph, const hu_graph_node *node,
                    int value)
{
    const char *const names[] = {graph->values[value].name, node->name, node->type};
    for (size_t i = 0; i < HU_COUNT(names); i++)
        if (strcmp(pattern, names[i]) == 0 || fnmatch(pattern, names[i], 0) == 0)
            return true;
    return false;
}

/* Without a pattern: all but constants, which say nothing and which some runtimes refuse. */
static int want_matches(marking *work, const char *pattern)
{
    const hu_graph *graph = &work->job->model;
    int count = 0;
    for (int value = 0; value < graph->value_count; value++) {
        if (graph->values[value].producer == HU_NONE || graph->values[value].missing)
            continue;
        const hu_graph_node *node = &graph->nodes[graph->values[value].producer];
        if (pattern ? matches(pattern, graph, node, value) : strcmp(node->type, "Constant") != 0) {
            work->wanted[value] = HU_NEED_SHAPE;
            count++;
        }
    }
    return count;
}

static hu_status choose_values(marking *work)
{
    const hu_job *job = work->job;
    const hu_graph *graph = &job->model;
    if (job->only.count == 0)
        want_matches(work, NULL);
    for (size_t i = 0; i < job->only.count; i++)
        if (want_matches(work, job->only.items[i]) == 0)
            return hu_fail(
                job->ctx, HU_INVALID,
                "--only: no tensor, node or operator matches '%s'; `halfulp shape` lists "
                "them",
                job->only.items[i]);
    for (const hu_graph_node *node = graph->nodes; node && node < graph->nodes + graph->node_count;
         node++) {
        for (int i = 0; i < node->outputs.count; i++) {
            const int value = node->outputs.items[i];
            if (value != HU_NONE && work->wanted[value] && !graph->values[value].is_output)
                HU_TRY(hu_indices_add(job->ctx, &work->values, value));
        }
    }
    return HU_OK;
}

/* Only the rank is kept, so that a runtime that gets a length wrong still gives its dump. */
static hu_type loose_type(const hu_tensor *tensor)
{
    hu_type type = {true, true, tensor->dtype, tensor->shape};
    for (int axis = 0; axis < type.shape.rank; axis++)
        type.shape.dims[axis] = HU_UNKNOWN_LENGTH;
    return type;
}

static hu_status sweep_types(marking *work, hu_sweep *sweep)
{
    HU_TRY(hu_sweep_start(sweep));
    for (int n = 0; n < sweep->graph->node_count; n++) {
        HU_TRY(hu_sweep_node(sweep, n));
        const hu_indices *outputs = &sweep->graph->nodes[n].outputs;
        for (int i = 0; i < outputs->count; i++)
            if (sweep->results[i])
                work->found[outputs->items[i]] = loose_type(sweep->results[i]);
    }
    return HU_OK;
}

/* ONNX wants a type for each output. Where it cannot be worked out, runtimes take a bare name. */
static hu_status find_types(marking *work)
{
    enum { ANY_LENGTH = 64 };
    const hu_graph *graph = &work->job->model;
    hu_bound_job bound;
    hu_status status = hu_job_bind(work->job, (hu_bind_options){true, ANY_LENGTH}, &bound);
    hu_sweep sweep = {graph, bound.given, work->wanted, .keeps_going = true};
    if (status == HU_OK)
        status = sweep_types(work, &sweep);
    hu_sweep_free(&sweep);
    hu_bound_job_release(&bound);
    HU_TRY(status);
    HU_TRY(hu_alloc(graph->ctx, (size_t)work->values.count, sizeof *work->types, &work->types));
    for (int i = 0; i < work->values.count; i++) {
        const int value = work->values.items[i];
        const hu_type *declared = &graph->values[value].declared;
        work->types[i] =
            (declared->has_dtype && declared->has_shape) || !work->found[value].has_dtype
                ? *declared
                : work->found[value];
    }
    return HU_OK;
}

static hu_status report_marking(const marking *work, const char *path, hu_report **report)
{
    const hu_graph *graph = &work->job->model;
    hu_text text = {.ctx = graph->ctx};
    hu_text_append_clean(&text, path);
    hu_text_printf(&text, ": %d more output%s, %d in all\n", work->values.count,
                   work->values.count == 1 ? "" : "s", work->values.count + graph->outputs.count);
    json_t *names = json_array();
    for (int i = 0; i < work->values.count; i++)
        names = hu_json_append(
            names, hu_json_string(graph->ctx, graph->values[work->values.items[i]].name));
    return hu_report_new(
        graph->ctx, HU_UNCHECKED, &text,
        json_pack("{s:o, s:o}", "path", hu_json_string(graph->ctx, path), "marked", names), report);
}

static hu_status write_marked(marking *work, const char *path, hu_report **report)
{
    hu_context *ctx = work->job->ctx;
    const size_t count = (size_t)work->job->model.value_count;
    HU_TRY(hu_alloc_zeroed(ctx, count, sizeof *work->wanted, &work->wanted));
    HU_TRY(hu_alloc_zeroed(ctx, count, sizeof *work->found, &work->found));
    HU_TRY(choose_values(work));
    HU_TRY(find_types(work));
    if (report)
        HU_TRY(report_marking(work, path, report));
    return hu_save_marked_model(&work->job->model, &work->values, work->types, path);
}

static hu_status mark(hu_job *job, const char *path, hu_report **report)
{
    if (!hu_job_is_model(job))
        return hu_fail(job->ctx, HU_INVALID,
                       "%s is an operator, but only a model has layers to mark",
                       job->node.op->name);
    if (job->is_built || !job->model.file)
        return hu_fail(job->ctx, HU_INVALID, "only a model that came from a file can be marked");
    if (!path)
        return hu_fail(job->ctx, HU_INVALID, "the marked model needs a path, not NULL");
    marking work = {job};
    const hu_status status = write_marked(&work, path, report);
    hu_free(job->ctx, work.values.items);
    hu_free(job->ctx, work.types);
    hu_free(job->ctx, work.wanted);
    hu_free(job->ctx, work.found);
    return status;
}

hu_status hu_job_mark(hu_job *job, const char *path, hu_report **report)
{
    HU_RETURN_WORK(job->ctx, report, mark(job, path, report));
}
