/* A model that is built in memory, a node at a time. It is a finished graph after every step. */
#include "api/entry.h"
#include "api/job.h"
#include "oracle/base/memory.h"

hu_status hu_job_start_graph(hu_job *job)
{
    static const char name[] = "the graph";
    job->is_built = true;
    HU_TRY(hu_copy_string(job->ctx, name, strlen(name), &job->model.path));
    return hu_tensor_new(job->ctx, HU_UINT8, &(hu_shape){1, {0}}, &job->model.file);
}

static hu_status check_names(const hu_job *job, const hu_op *op, const char *output,
                             const char *const *inputs, size_t count)
{
    enum { MOST_INPUTS = 1 << 20 };
    hu_context *ctx = job->ctx;
    const size_t most = op->repeats_input ? MOST_INPUTS : (size_t)hu_op_input_count(op);
    if (count > most)
        return hu_fail(ctx, HU_INVALID, "%s takes at most %zu inputs, not %zu", op->name, most,
                       count);
    if (hu_graph_find(&job->model, output) != HU_NONE)
        return hu_fail(ctx, HU_INVALID, "the graph has a tensor '%s' already", output);
    for (size_t i = 0; i < count || i < (size_t)op->required_inputs; i++) {
        const bool is_given = i < count && inputs[i] && inputs[i][0];
        if (is_given && strcmp(inputs[i], output) == 0)
            return hu_fail(ctx, HU_INVALID, "'%s' cannot be made from itself", output);
        if (!is_given && (op->repeats_input || i < (size_t)op->required_inputs))
            return hu_fail(ctx, HU_INVALID, "%s: the input %s is missing", op->name,
                           hu_op_input_name(op, (int)i).text);
    }
    return HU_OK;
}

static void drop_output(hu_graph *graph, int value)
{
    hu_indices *outputs = &graph->outputs;
    int kept = 0;
    for (int i = 0; i < outputs->count; i++)
        if (outputs->items[i] != value)
            outputs->items[kept++] = outputs->items[i];
    outputs->count = kept;
    graph->values[value].is_output = false;
}

static hu_status connect_input(hu_graph *graph, const char *name, hu_graph_node *node)
{
    const int known = graph->value_count;
    int value = HU_NONE;
    if (name && name[0])
        HU_TRY(hu_graph_intern(graph, name, strlen(name), &value));
    if (value >= known)
        HU_TRY(hu_graph_add_input(graph, value));
    if (value != HU_NONE && graph->values[value].is_output)
        drop_output(graph, value);
    if (value != HU_NONE)
        graph->values[value].is_read = true;
    return hu_indices_add(graph->ctx, &node->inputs, value);
}

static hu_status append(hu_job *job, const hu_op *op, const char *output, const char *const *inputs,
                        size_t count)
{
    hu_graph *graph = &job->model;
    hu_graph_node *node;
    HU_TRY(hu_graph_add_node(graph, &node));
    node->node = (hu_node){.op = op, .input_count = (int)count, .output_count = 1};
    HU_TRY(hu_copy_string(job->ctx, output, strlen(output), &node->name));
    HU_TRY(hu_copy_string(job->ctx, op->name, strlen(op->name), &node->type));
    for (size_t i = 0; i < count; i++)
        HU_TRY(connect_input(graph, inputs[i], node));
    int value;
    HU_TRY(hu_graph_intern(graph, output, strlen(output), &value));
    graph->values[value].producer = graph->node_count - 1;
    HU_TRY(hu_indices_add(job->ctx, &node->outputs, value));
    return hu_graph_add_output(graph, value);
}

static hu_status add_node(hu_job *job, const char *name, const char *output,
                          const char *const *inputs, size_t count)
{
    hu_context *ctx = job->ctx;
    if (!job->is_built)
        return hu_fail(ctx, HU_INVALID, "only a job that was made without a subject takes nodes");
    if (!name || !output || !output[0] || (count > 0 && !inputs))
        return hu_fail(ctx, HU_INVALID, "a node needs an operator and names for its tensors");
    const hu_op *op;
    HU_TRY(hu_find_op(ctx, name, &op));
    HU_TRY(check_names(job, op, output, inputs, count));
    const hu_status status = append(job, op, output, inputs, count);
    if (status != HU_OK) {
        /* Half a node is no graph. */
        hu_graph_free(&job->model);
        job->is_built = false;
    }
    return status;
}

hu_status hu_job_add_node(hu_job *job, const char *op, const char *output,
                          const char *const *inputs, size_t input_count)
{
    HU_RETURN_GUARDED(add_node(job, op, output, inputs, input_count));
}
