#include "ops/schedule.h"

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

static hu_need more(hu_need a, hu_need b)
{
    return a > b ? a : b;
}

/* Passes on to a node's inputs what is asked of it. */
static void ask_inputs(const hu_graph_node *node, int number, hu_need need, bool is_decisive,
                       hu_demand *demands)
{
    const hu_op *op = node->missing ? NULL : node->node.op;
    const bool reads = !op || !op->reads_only_shapes;
    for (int i = 0; i < node->inputs.count; i++) {
        if (node->inputs.items[i] == HU_NONE)
            continue;
        hu_demand *input = &demands[node->inputs.items[i]];
        const bool decides = op && op->decisive_inputs >> hu_min(i, 31) & 1;
        input->read = more(input->read, decides ? HU_NEED_ELEMENTS : reads ? need : HU_NEED_SHAPE);
        input->is_decisive |= !input->is_data && (decides || (reads && is_decisive));
        input->last_reader = (int)hu_max(input->last_reader, number);
    }
}

static void mark_data(const hu_graph *graph, hu_demand *demands)
{
    for (int i = 0; i < graph->inputs.count; i++)
        demands[graph->inputs.items[i]].is_data = !graph->values[graph->inputs.items[i]].constant;
    for (const hu_graph_node *node = graph->nodes; node && node < graph->nodes + graph->node_count;
         node++) {
        bool is_data = node->missing;
        for (int i = 0; i < node->inputs.count && !is_data && !node->node.op->reads_only_shapes;
             i++)
            is_data = node->inputs.items[i] != HU_NONE && demands[node->inputs.items[i]].is_data;
        for (int i = 0; i < node->outputs.count; i++)
            if (node->outputs.items[i] != HU_NONE)
                demands[node->outputs.items[i]].is_data = is_data;
    }
}

void hu_schedule(const hu_graph *graph, hu_tensor *const *given, const hu_need *wanted,
                 hu_demand *demands)
{
    for (int value = 0; value < graph->value_count; value++)
        demands[value] = (hu_demand){.last_reader = HU_NONE};
    mark_data(graph, demands);
    for (int n = graph->node_count - 1; n >= 0; n--) {
        const hu_graph_node *node = &graph->nodes[n];
        hu_need need = HU_NEED_NOTHING;
        bool is_decisive = false;
        for (int i = 0; i < node->outputs.count; i++) {
            const int value = node->outputs.items[i];
            if (value == HU_NONE)
                continue;
            hu_demand *output = &demands[value];
            const bool is_given = given && given[value];
            output->computed = is_given ? wanted[value] : more(wanted[value], output->read);
            need = more(need, output->computed);
            is_decisive |= output->is_decisive && !is_given;
        }
        if (need != HU_NEED_NOTHING)
            ask_inputs(node, n, need, is_decisive, demands);
    }
}

/* One kind of thing that is missing. */
typedef struct lack {
    const char *what;
    const char *first; /* the node's or the value's name */
    bool is_node;
    int count;
} lack;

typedef struct lacks {
    lack *items;
    int count;
    hu_names names;
} lacks;

static hu_status note_lack(hu_context *ctx, lacks *all, lack found)
{
    const int known = hu_names_find(&all->names, found.what, strlen(found.what));
    if (known >= 0) {
        all->items[known].count += all->items[known].is_node == found.is_node;
        return HU_OK;
    }
    all->items[all->count] = found;
    return hu_names_add(ctx, &all->names, found.what, all->count++);
}

static bool runs(const hu_graph_node *node, const hu_demand *demands)
{
    for (int i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i] != HU_NONE && demands[node->outputs.items[i]].computed)
            return true;
    return false;
}

static hu_status find_lacks(const hu_graph *graph, const hu_need *wanted, hu_demand *demands,
                            lacks *all)
{
    hu_schedule(graph, NULL, wanted, demands);
    for (const hu_graph_node *node = graph->nodes; node && node < graph->nodes + graph->node_count;
         node++)
        if (node->missing && runs(node, demands))
            HU_TRY(note_lack(graph->ctx, all, (lack){node->missing, node->name, true, 1}));
    for (int i = 0; i < graph->value_count; i++) {
        const hu_graph_value *value = &graph->values[i];
        if (value->missing && (demands[i].read || wanted[i]))
            HU_TRY(note_lack(graph->ctx, all, (lack){value->missing, value->name, false, 1}));
    }
    return HU_OK;
}

static hu_status fail_with_lacks(const hu_graph *graph, const lacks *all)
{
    enum { MOST_WITH_PLACES = 24 }; /* so that a long list still fits in an error */
    hu_text text = {.ctx = graph->ctx};
    for (const lack *item = all->items; item && item < all->items + all->count; item++) {
        hu_text_printf(&text, "%s%s", item > all->items ? "; " : "", item->what);
        const char *part = item->is_node ? "node" : "tensor";
        if (all->count <= MOST_WITH_PLACES && item->count == 1)
            hu_text_printf(&text, " (%s '%.60s')", part, item->first);
        else if (all->count <= MOST_WITH_PLACES)
            hu_text_printf(&text, " (%d %ss, first '%.60s')", item->count, part, item->first);
    }
    if (text.status == HU_OK)
        text.status = hu_fail(graph->ctx, HU_UNSUPPORTED, "%s needs what halfulp lacks: %s",
                              graph->path, text.data);
    const hu_status status = text.status;
    hu_text_free(&text);
    return status;
}

hu_status hu_check_supported(const hu_graph *graph, const hu_need *wanted)
{
    hu_context *ctx = graph->ctx;
    hu_demand *demands;
    lacks all = {0};
    HU_TRY(hu_alloc(ctx, (size_t)graph->value_count, sizeof *demands, &demands));
    hu_status status = hu_alloc(ctx, (size_t)graph->value_count + (size_t)graph->node_count,
                                sizeof *all.items, &all.items);
    if (status == HU_OK)
        status = find_lacks(graph, wanted, demands, &all);
    if (status == HU_OK && all.count > 0)
        status = fail_with_lacks(graph, &all);
    hu_names_free(ctx, &all.names);
    hu_free(ctx, all.items);
    hu_free(ctx, demands);
    return status;
}
