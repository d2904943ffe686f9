#include "api/ordering.h"

#include <fnmatch.h>
#include <unistd.h>

#include "audit/study/methods.h"
#include "io/order_file.h"
#include "oracle/base/memory.h"
#include "oracle/base/parse.h"

#define NO_ORDER "any"

static bool is_json(const char *text)
{
    hu_skip_spaces(&text);
    return *text == '{';
}

static hu_status set_label(hu_context *ctx, const char *label, hu_chosen_order *chosen)
{
    return hu_copy_string(ctx, label, strlen(label), &chosen->label);
}

/* A name comes before a file's, which "./" forces. */
hu_status hu_read_chosen_order(hu_context *ctx, const char *text, hu_chosen_order *chosen)
{
    *chosen = (hu_chosen_order){.is_exact = strcmp(text, "exact") == 0};
    if (is_json(text)) {
        HU_TRY(hu_parse_order_text(ctx, text, strlen(text), &chosen->stored));
        return set_label(ctx, chosen->stored->name ? chosen->stored->name : "given", chosen);
    }
    hu_status status = chosen->is_exact ? HU_OK : hu_parse_order(ctx, text, &chosen->named);
    if (status != HU_OK && (strpbrk(text, "./") || access(text, F_OK) == 0)) {
        status = hu_read_order(ctx, text, &chosen->stored);
        if (status != HU_OK)
            return hu_fail_within(ctx, status, "%s", text);
    }
    HU_TRY(status);
    return set_label(ctx, text, chosen);
}

/* Says why the orders that only a study has cannot be replayed. */
static hu_status read_replayable(hu_context *ctx, const char *text, hu_chosen_order *chosen)
{
    const hu_status status = hu_read_chosen_order(ctx, text, chosen);
    hu_method method;
    if (status != HU_INVALID || !hu_find_own_method(text, 0, &method) || access(text, F_OK) == 0)
        return status;
    const bool sorts = method.kind != HU_METHOD_SHUFFLED && method.kind != HU_METHOD_BRACKETED;
    return hu_fail(ctx, HU_INVALID, "'%s' is only for `halfulp orders`: %s", text,
                   sorts ? "it sorts each sum by its values, and a replay needs a tree that is "
                           "the same for all data"
                         : "to replay a tree of your own, write it in an order file");
}

/* Of the NODE in [NODE=]ORDER, with its '='; 0 if there is none. */
static size_t selector_length(const char *text)
{
    const char *equals = strchr(text, '=');
    return !equals || is_json(text) || access(text, F_OK) == 0 ? 0 : (size_t)(equals - text) + 1;
}

static bool matches(const char *selector, const char *name)
{
    return strcmp(selector, name) == 0 || fnmatch(selector, name, 0) == 0;
}

static bool selects(const char *selector, const hu_graph *graph, const hu_graph_node *node)
{
    bool found = matches(selector, node->name) || matches(selector, node->type) ||
                 (!node->missing && hu_op_named(selector) == node->node.op);
    for (int i = 0; i < node->outputs.count; i++)
        found |= node->outputs.items[i] != HU_NONE &&
                 matches(selector, graph->values[node->outputs.items[i]].name);
    return found;
}

static hu_status fail_no_sum(const hu_graph *graph, const char *selector)
{
    const char *const sum_kinds =
        "a convolution, an average pool, a matrix product, a sum or a mean";
    hu_suggestion slip = {.typed = selector};
    for (const hu_graph_node *node = graph->nodes; node && node < graph->nodes + graph->node_count;
         node++) {
        if (!graph->file || (*selector && selects(selector, graph, node)))
            return hu_node_sums(node)
                       ? hu_fail(graph->ctx, HU_INVALID,
                                 "'%s' is not %s; NODE=ORDER is for a model, and there is no file "
                                 "of the whole name",
                                 selector, node->name)
                       : hu_fail(graph->ctx, HU_UNSUPPORTED, "an order is for %s, not for %s",
                                 sum_kinds, node->missing ? node->missing : node->type);
        if (hu_node_sums(node)) {
            hu_suggest(&slip, node->name);
            hu_suggest(&slip, node->type);
        }
    }
    if (!*selector)
        return hu_fail(graph->ctx, HU_UNSUPPORTED, "an order is for %s, and the model has none",
                       sum_kinds);
    return hu_fail(graph->ctx, HU_INVALID, "the model has no node, tensor or type '%s'%s%s%s",
                   selector, slip.best ? "; did you mean " : "", slip.best ? slip.best : "",
                   slip.best ? "?" : "");
}

/* An empty selector takes every sum. */
static hu_status assign(const hu_graph *graph, const char *selector, const hu_chosen_order *chosen,
                        hu_ordering *ordering)
{
    bool found = false;
    for (int n = 0; n < graph->node_count; n++) {
        const hu_graph_node *node = &graph->nodes[n];
        if (hu_node_sums(node) && (!*selector || selects(selector, graph, node))) {
            ordering->of_node[n] = chosen;
            found = true;
        }
    }
    return found ? HU_OK : fail_no_sum(graph, selector);
}

static hu_status take_use(const hu_graph *graph, const char *text, hu_chosen_order *chosen,
                          hu_ordering *ordering)
{
    const size_t length = selector_length(text);
    const bool has_order = strcmp(text + length, NO_ORDER) != 0;
    if (has_order)
        HU_TRY(read_replayable(graph->ctx, text + length, chosen));
    char *selector;
    HU_TRY(hu_copy_string(graph->ctx, text, length - (length > 0), &selector));
    const hu_status status = assign(graph, selector, has_order ? chosen : NULL, ordering);
    hu_free(graph->ctx, selector);
    return status;
}

/* What is said of some nodes overrides what is said of all; otherwise the last use stands. */
static hu_status take_uses(const hu_strings *uses, const hu_graph *graph, hu_ordering *ordering)
{
    size_t general = 0;
    for (size_t i = 0; i < uses->count; i++)
        general += selector_length(uses->items[i]) == 0;
    if (general > 1)
        return hu_fail(graph->ctx, HU_INVALID,
                       "is given twice for the same sums; in a model, NODE=ORDER chooses some");
    for (int specific = 0; specific <= 1; specific++)
        for (size_t i = 0; i < uses->count; i++)
            if ((selector_length(uses->items[i]) > 0) == specific)
                HU_TRY(take_use(graph, uses->items[i], &ordering->chosen[i], ordering));
    return HU_OK;
}

hu_status hu_job_ordering(const hu_job *job, const hu_graph *graph, hu_ordering *ordering)
{
    hu_context *ctx = job->ctx;
    if (job->orders.count == 0)
        return HU_OK;
    HU_TRY(hu_alloc_zeroed(ctx, job->orders.count, sizeof *ordering->chosen, &ordering->chosen));
    ordering->count = job->orders.count;
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)graph->node_count, sizeof(hu_chosen_order *),
                           &ordering->of_node));
    const hu_status status = take_uses(&job->orders, graph, ordering);
    return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "--order");
}

void hu_ordering_free(hu_context *ctx, hu_ordering *ordering)
{
    for (size_t i = 0; i < ordering->count; i++)
        hu_chosen_order_free(ctx, &ordering->chosen[i]);
    hu_free(ctx, ordering->chosen);
    hu_free(ctx, (void *)ordering->of_node);
}

static void render_uses(const hu_ordering *ordering, const hu_graph *graph, const hu_indices *nodes,
                        hu_text *text)
{
    const char *separator = "Not correctly rounded: ";
    for (const hu_chosen_order *chosen = ordering->chosen;
         chosen && chosen < ordering->chosen + ordering->count; chosen++) {
        int count = 0;
        for (int i = 0; i < nodes->count; i++)
            count += ordering->of_node[nodes->items[i]] == chosen;
        if (count == 0)
            continue;
        hu_text_printf(text, "%s", separator);
        if (graph->file)
            hu_text_printf(text, "%d node%s ", count, count == 1 ? "" : "s");
        hu_text_printf(text, "summed in the order ");
        hu_text_quote(text, chosen->label);
        separator = ", ";
    }
    hu_text_printf(text, "%s.\n",
                   nodes->count < graph->node_count ? "; every other node rounds once" : "");
}

json_t *hu_report_ordering(const hu_ordering *ordering, const hu_graph *graph,
                           const hu_indices *nodes, hu_text *text)
{
    json_t *list = json_array();
    for (int i = 0; i < nodes->count; i++) {
        const int n = nodes->items[i];
        list = hu_json_append(
            list, json_pack("{s:o, s:o}", "node", hu_json_string(graph->ctx, graph->nodes[n].name),
                            "order", hu_json_string(graph->ctx, ordering->of_node[n]->label)));
    }
    if (nodes->count > 0)
        render_uses(ordering, graph, nodes, text);
    else if (ordering->count > 0)
        hu_text_printf(text, "Correctly rounded: no sum of floats took an order.\n");
    return json_pack("{s:b, s:o}", "correctly_rounded", nodes->count == 0, "orders", list);
}
