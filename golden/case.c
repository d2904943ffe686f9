#include "golden/case.h"

#include "ops/rivals/offers.h"
#include "ops/sweep.h"
#include "oracle/base/memory.h"

typedef struct visitor {
    hu_output_visitor visit; /* or NULL */
    void *user;
} visitor;

hu_list_text hu_data_kind_name(hu_data_kind kind)
{
    return hu_word_text(&(hu_attribute){.words = HU_DATA_KINDS "|given"}, (int)kind);
}

hu_list_text hu_golden_format_name(hu_golden_format format)
{
    return hu_word_text(&(hu_attribute){.words = HU_GOLDEN_FORMATS}, (int)format);
}

void hu_golden_case_free(hu_golden_case *golden)
{
    hu_context *ctx = golden->graph.ctx;
    hu_free(ctx, golden->name);
    hu_tensor_list_free(ctx, &golden->inputs);
    hu_tensor_list_free(ctx, &golden->outputs);
    hu_graph_free(&golden->graph);
    json_decref(golden->entry);
    *golden = (hu_golden_case){.graph = {.ctx = ctx}};
}

hu_status hu_golden_case_given(const hu_golden_case *golden, hu_tensor **given)
{
    const hu_graph *graph = &golden->graph;
    for (int value = 0; value < graph->value_count; value++)
        given[value] = graph->values[value].constant;
    for (size_t i = golden->inputs.count; i-- > 0;) {
        const int value = hu_graph_find(graph, golden->inputs.items[i].name);
        if (value != HU_NONE && graph->values[value].is_input)
            given[value] = golden->inputs.items[i].tensor;
    }
    for (int i = 0; i < graph->inputs.count; i++) {
        const int value = graph->inputs.items[i];
        if (!given[value])
            return hu_fail(graph->ctx, HU_INVALID, "the input '%s' is missing",
                           graph->values[value].name);
    }
    return HU_OK;
}

/* `kept` gets a reference to each value that is wanted and computed. */
static hu_status run_nodes(hu_sweep *sweep, visitor guest, hu_tensor **kept)
{
    const hu_graph *graph = sweep->graph;
    HU_TRY(hu_check_supported(graph, sweep->wanted));
    HU_TRY(hu_sweep_start(sweep));
    for (int n = 0; n < graph->node_count; n++) {
        HU_TRY(hu_sweep_node(sweep, n));
        const hu_indices *outputs = &graph->nodes[n].outputs;
        for (int i = 0; i < outputs->count; i++) {
            const int value = outputs->items[i];
            if (value == HU_NONE || !sweep->results[i])
                continue;
            if (sweep->wanted[value])
                kept[value] = hu_tensor_retain(sweep->results[i]);
            hu_meaning meaning;
            if (guest.visit && sweep->demands[value].computed == HU_NEED_ELEMENTS) {
                HU_TRY(hu_sweep_meaning(sweep, i, &meaning));
                guest.visit(guest.user, &meaning, sweep->results[i]);
                HU_TRY(hu_check_cancelled(graph->ctx));
            }
        }
    }
    return HU_OK;
}

static hu_status add_copy(hu_context *ctx, hu_tensor_list *list, const char *name,
                          const hu_tensor *tensor)
{
    hu_tensor *copy;
    HU_TRY(hu_tensor_copy(ctx, tensor, &copy));
    const hu_status status = hu_tensor_list_add(ctx, list, name, copy);
    hu_tensor_free(copy);
    return status;
}

static hu_status evaluate(const hu_golden_case *golden, visitor guest, hu_tensor **given,
                          hu_tensor **kept, hu_need *wanted, hu_tensor_list *outputs)
{
    const hu_graph *graph = &golden->graph;
    HU_TRY(hu_golden_case_given(golden, given));
    for (int i = 0; i < graph->outputs.count; i++)
        wanted[graph->outputs.items[i]] = HU_NEED_ELEMENTS;
    hu_sweep sweep = {graph, given, wanted};
    hu_status status = run_nodes(&sweep, guest, kept);
    hu_sweep_free(&sweep);
    for (int i = 0; i < graph->outputs.count && status == HU_OK; i++) {
        const int value = graph->outputs.items[i];
        status = add_copy(graph->ctx, outputs, graph->values[value].name,
                          kept[value] ? kept[value] : given[value]);
    }
    for (int value = 0; value < graph->value_count; value++)
        hu_tensor_free(kept[value]);
    return status;
}

hu_status hu_golden_case_visit(const hu_golden_case *golden, hu_output_visitor visit, void *user,
                               hu_tensor_list *outputs)
{
    hu_context *ctx = golden->graph.ctx;
    const size_t count = (size_t)golden->graph.value_count;
    hu_tensor **tensors;
    hu_need *wanted = NULL;
    HU_TRY(hu_alloc_zeroed(ctx, 2 * count, sizeof(hu_tensor *), &tensors));
    hu_status status = hu_alloc_zeroed(ctx, count, sizeof *wanted, &wanted);
    if (status == HU_OK)
        status =
            evaluate(golden, (visitor){visit, user}, tensors, tensors + count, wanted, outputs);
    hu_free(ctx, (void *)tensors);
    hu_free(ctx, wanted);
    return status;
}

hu_status hu_golden_case_evaluate(const hu_golden_case *golden, hu_tensor_list *outputs)
{
    return hu_golden_case_visit(golden, NULL, NULL, outputs);
}

hu_status hu_golden_add_file(hu_context *ctx, hu_tensor_list *files, const char *path,
                             const void *data, size_t size)
{
    const hu_tensor bytes = {
        .dtype = HU_UINT8, .shape = {1, {(int64_t)size}}, .strides = {1}, .data = (void *)data};
    return add_copy(ctx, files, path, &bytes);
}
