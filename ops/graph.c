#include "ops/graph.h"

#include <limits.h>
#include <stdio.h>

#include "oracle/base/memory.h"

static void free_node(hu_context *ctx, hu_graph_node *node)
{
    hu_free(ctx, node->name);
    hu_free(ctx, node->type);
    hu_free(ctx, node->missing);
    hu_node_free(ctx, &node->node);
    hu_free(ctx, node->inputs.items);
    hu_free(ctx, node->outputs.items);
}

static void free_value(hu_context *ctx, hu_graph_value *value)
{
    hu_free(ctx, value->name);
    hu_free(ctx, value->missing);
    hu_tensor_free(value->constant);
    for (int axis = 0; axis < HU_MAX_RANK; axis++)
        hu_free(ctx, value->declared.symbols[axis]);
}

void hu_graph_free(hu_graph *graph)
{
    hu_context *ctx = graph->ctx;
    for (int i = 0; i < graph->node_count; i++)
        free_node(ctx, &graph->nodes[i]);
    for (int i = 0; i < graph->value_count; i++)
        free_value(ctx, &graph->values[i]);
    hu_free(ctx, graph->nodes);
    hu_free(ctx, graph->values);
    hu_names_free(ctx, &graph->names);
    hu_free(ctx, graph->inputs.items);
    hu_free(ctx, graph->outputs.items);
    hu_tensor_free(graph->file);
    hu_free(ctx, graph->path);
    *graph = (hu_graph){.ctx = ctx};
}

int hu_graph_find(const hu_graph *graph, const char *name)
{
    return hu_names_find(&graph->names, name, strlen(name));
}

static hu_status check_count(hu_context *ctx, int count)
{
    return count < INT_MAX ? HU_OK
                           : hu_fail(ctx, HU_LIMIT, "the graph is over the limit of 2^31 parts");
}

hu_status hu_graph_intern(hu_graph *graph, const char *name, size_t length, int *value)
{
    hu_context *ctx = graph->ctx;
    if (memchr(name, '\0', length))
        return hu_fail(ctx, HU_INVALID, "the name '%s...' holds a zero byte", name);
    *value = hu_names_find(&graph->names, name, length);
    if (*value != HU_NONE)
        return HU_OK;
    HU_TRY(check_count(ctx, graph->value_count));
    HU_TRY(hu_reserve(ctx, (size_t)graph->value_count + 1, sizeof *graph->values, &graph->values,
                      &graph->value_capacity));
    hu_graph_value *added = &graph->values[graph->value_count];
    *added = (hu_graph_value){.producer = HU_NONE};
    HU_TRY(hu_copy_string(ctx, name, length, &added->name));
    *value = graph->value_count++;
    return hu_names_add(ctx, &graph->names, added->name, *value);
}

hu_status hu_graph_reserve_nodes(hu_graph *graph, size_t count)
{
    if (count > HU_MOST_NODES)
        return hu_fail(graph->ctx, HU_LIMIT, "the graph is over the limit of %d nodes",
                       HU_MOST_NODES);
    return hu_reserve(graph->ctx, count, sizeof *graph->nodes, &graph->nodes,
                      &graph->node_capacity);
}

hu_status hu_graph_add_node(hu_graph *graph, hu_graph_node **node)
{
    HU_TRY(hu_graph_reserve_nodes(graph, (size_t)graph->node_count + 1));
    *node = &graph->nodes[graph->node_count++];
    **node = (hu_graph_node){0};
    return HU_OK;
}

hu_status hu_indices_add(hu_context *ctx, hu_indices *indices, int index)
{
    HU_TRY(check_count(ctx, indices->count));
    HU_TRY(hu_reserve(ctx, (size_t)indices->count + 1, sizeof *indices->items, &indices->items,
                      &indices->capacity));
    indices->items[indices->count++] = index;
    return HU_OK;
}

static hu_status add_once(hu_context *ctx, hu_indices *ends, int value, bool *is_there)
{
    if (!*is_there)
        HU_TRY(hu_indices_add(ctx, ends, value));
    *is_there = true;
    return HU_OK;
}

hu_status hu_graph_add_input(hu_graph *graph, int value)
{
    return add_once(graph->ctx, &graph->inputs, value, &graph->values[value].is_input);
}

hu_status hu_graph_add_output(hu_graph *graph, int value)
{
    return add_once(graph->ctx, &graph->outputs, value, &graph->values[value].is_output);
}

static bool comes_from_outside(const hu_graph *graph, int value)
{
    const hu_graph_value *about = &graph->values[value];
    return about->constant || about->is_input;
}

static hu_status find_producers(hu_graph *graph)
{
    for (int i = 0; i < graph->value_count; i++)
        graph->values[i].producer = HU_NONE;
    for (int n = 0; n < graph->node_count; n++) {
        hu_graph_node *node = &graph->nodes[n];
        node->node.input_count = node->inputs.count;
        node->node.output_count = node->outputs.count;
        for (int i = 0; i < node->inputs.count; i++)
            if (node->inputs.items[i] != HU_NONE)
                graph->values[node->inputs.items[i]].is_read = true;
        for (int i = 0; i < node->outputs.count; i++) {
            const int value = node->outputs.items[i];
            if (value == HU_NONE)
                continue;
            if (graph->values[value].producer != HU_NONE || comes_from_outside(graph, value))
                return hu_fail(graph->ctx, HU_INVALID, "node '%s' makes '%s', which exists already",
                               node->name, graph->values[value].name);
            graph->values[value].producer = n;
        }
    }
    return HU_OK;
}

static hu_status check_made(const hu_graph *graph, const hu_indices *values, const char *reader)
{
    for (int i = 0; i < values->count; i++) {
        const int value = values->items[i];
        if (value != HU_NONE && graph->values[value].producer == HU_NONE &&
            !graph->values[value].missing && !comes_from_outside(graph, value))
            return hu_fail(graph->ctx, HU_INVALID, "nothing makes '%s', which %s%s%s reads",
                           graph->values[value].name, reader ? "node '" : "the graph's output",
                           reader ? reader : "", reader ? "'" : "");
    }
    return HU_OK;
}

/* A depth-first walk, with a stack of its own since a chain of nodes may be long. */
typedef struct sorting {
    int *visited; /* for each node: 0, then 1 + the inputs that have been followed */
    int *stack;
    hu_graph_node *sorted;
    int sorted_count;
} sorting;

enum { PLACED = -1 };

static hu_status place_with_ancestors(const hu_graph *graph, int start, sorting *sort)
{
    int depth = 0;
    sort->stack[depth++] = start;
    sort->visited[start] = 1;
    while (depth > 0) {
        const int top = sort->stack[depth - 1];
        const hu_graph_node *node = &graph->nodes[top];
        if (sort->visited[top] > node->inputs.count) {
            sort->sorted[sort->sorted_count++] = *node;
            sort->visited[top] = PLACED;
            depth--;
            continue;
        }
        const int value = node->inputs.items[sort->visited[top]++ - 1];
        const int parent = value == HU_NONE ? HU_NONE : graph->values[value].producer;
        if (parent == HU_NONE || sort->visited[parent] == PLACED)
            continue;
        if (sort->visited[parent] != 0)
            return hu_fail(graph->ctx, HU_INVALID, "the graph has a cycle, through '%s'",
                           graph->values[value].name);
        sort->visited[parent] = 1;
        sort->stack[depth++] = parent;
    }
    return HU_OK;
}

static hu_status sort_nodes(hu_graph *graph)
{
    hu_context *ctx = graph->ctx;
    const size_t count = (size_t)graph->node_count;
    sorting sort = {0};
    hu_status status = hu_alloc_zeroed(ctx, 2 * count, sizeof *sort.visited, &sort.visited);
    if (status == HU_OK) {
        sort.stack = sort.visited + count;
        status = hu_alloc(ctx, count, sizeof *sort.sorted, &sort.sorted);
    }
    for (int n = 0; n < graph->node_count && status == HU_OK; n++)
        if (sort.visited[n] == 0)
            status = place_with_ancestors(graph, n, &sort);
    if (status == HU_OK && count > 0)
        memcpy(graph->nodes, sort.sorted, count * sizeof *sort.sorted);
    hu_free(ctx, sort.visited);
    hu_free(ctx, sort.sorted);
    return status;
}

hu_status hu_graph_finish(hu_graph *graph)
{
    HU_TRY(find_producers(graph));
    bool is_sorted = true;
    for (int n = 0; n < graph->node_count; n++) {
        const hu_indices *inputs = &graph->nodes[n].inputs;
        HU_TRY(check_made(graph, inputs, graph->nodes[n].name));
        for (int i = 0; i < inputs->count; i++)
            is_sorted &=
                inputs->items[i] == HU_NONE || graph->values[inputs->items[i]].producer < n;
    }
    HU_TRY(check_made(graph, &graph->outputs, NULL));
    if (is_sorted)
        return HU_OK;
    HU_TRY(sort_nodes(graph));
    return find_producers(graph);
}

static hu_status add_named(hu_graph *graph, const char *name, hu_indices *of_node,
                           hu_status (*add_to_graph)(hu_graph *graph, int value))
{
    int value;
    HU_TRY(hu_graph_intern(graph, name, strlen(name), &value));
    HU_TRY(hu_indices_add(graph->ctx, of_node, value));
    return add_to_graph(graph, value);
}

hu_status hu_graph_of_node(const hu_node *node, hu_tensor *const *inputs, hu_graph *graph)
{
    hu_context *ctx = graph->ctx;
    const hu_op *op = node->op;
    hu_graph_node *only;
    HU_TRY(hu_graph_add_node(graph, &only));
    only->node = *node;
    HU_TRY(hu_copy_string(ctx, op->name, strlen(op->name), &only->name));
    HU_TRY(hu_copy_string(ctx, op->name, strlen(op->name), &only->type));
    for (int i = 0; i < node->output_count || i == 0; i++) {
        if (i == hu_op_output_count(op) && !op->repeats_output)
            return hu_fail(ctx, HU_INVALID, "--outputs: %s has only %d", op->name, i);
        HU_TRY(
            add_named(graph, hu_op_output_name(op, i).text, &only->outputs, hu_graph_add_output));
    }
    for (int i = 0; i < node->input_count; i++) {
        hu_list_text name = hu_op_input_name(op, i);
        /* An input may share its name with an output. */
        if (hu_graph_find(graph, name.text) != HU_NONE)
            snprintf(name.text, sizeof name.text, "input_%d", i);
        HU_TRY(inputs[i] ? add_named(graph, name.text, &only->inputs, hu_graph_add_input)
                         : hu_indices_add(ctx, &only->inputs, HU_NONE));
    }
    return hu_graph_finish(graph);
}

hu_status hu_graph_round_outputs_to(hu_graph *graph, hu_dtype dtype)
{
    for (int i = 0; i < graph->outputs.count; i++) {
        const hu_graph_value *output = &graph->values[graph->outputs.items[i]];
        if (output->declared.has_dtype && !hu_dtype_format(output->declared.dtype))
            continue;
        if (output->producer == HU_NONE || output->is_read)
            return hu_fail(graph->ctx, HU_INVALID,
                           "--out-dtype cannot change '%s', which the model also uses within",
                           output->name);
        graph->nodes[output->producer].node.has_out_dtype = true;
        graph->nodes[output->producer].node.out_dtype = dtype;
    }
    return HU_OK;
}
