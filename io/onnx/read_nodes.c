/* NodeProto: names, connections, and the operator with its attributes. */
#include "io/onnx/reader.h"
#include "oracle/base/memory.h"
#include "oracle/base/text.h"

/* Hands the text over to *string. */
static hu_status keep_text(hu_text *text, char **string)
{
    hu_free(text->ctx, *string);
    *string = text->data;
    return text->status;
}

/* As in "Conv" or "com.microsoft.FusedConv". */
static hu_status qualified_name(hu_context *ctx, hu_excerpt domain, hu_excerpt name, char **joined)
{
    HU_TRY(hu_excerpt_copy(ctx, name, joined));
    if (hu_is_onnx_domain(domain))
        return HU_OK;
    hu_text text = {.ctx = ctx};
    hu_text_printf(&text, "%.*s.%s", HU_QUOTED(domain), *joined);
    return keep_text(&text, joined);
}

static hu_status read_values(hu_graph *graph, hu_excerpt message, int number, hu_indices *values)
{
    for (hu_field name; hu_next_numbered(&message, number, &name);) {
        int value;
        HU_TRY(hu_intern_excerpt(graph, name.bytes, &value));
        HU_TRY(hu_indices_add(graph->ctx, values, value));
    }
    while (values->count > 0 && values->items[values->count - 1] == HU_NONE)
        values->count--;
    return HU_OK;
}

static hu_status add_node(hu_graph *graph, hu_excerpt message)
{
    hu_context *ctx = graph->ctx;
    const hu_excerpt type = hu_find_field(message, HU_NODE_TYPE).bytes;
    if (type.size == 0)
        return hu_fail(ctx, HU_INVALID, "node %d names no operator", graph->node_count);
    hu_graph_node *node;
    HU_TRY(hu_graph_add_node(graph, &node));
    node->encoded = message;
    HU_TRY(qualified_name(ctx, hu_find_field(message, HU_NODE_DOMAIN).bytes, type, &node->type));
    HU_TRY(hu_excerpt_copy(ctx, hu_find_field(message, HU_NODE_NAME).bytes, &node->name));
    HU_TRY(read_values(graph, message, HU_NODE_INPUT, &node->inputs));
    return read_values(graph, message, HU_NODE_OUTPUT, &node->outputs);
}

static int look_up(const hu_names *names, const char *name)
{
    return hu_names_find(names, name, strlen(name));
}

/* The first node of a name keeps it. The others, and those without one, get their position. */
static hu_status name_nodes(hu_graph *graph, hu_names *taken)
{
    hu_context *ctx = graph->ctx;
    for (int n = 0; n < graph->node_count; n++) {
        const char *name = graph->nodes[n].name;
        if (*name && look_up(taken, name) < 0)
            HU_TRY(hu_names_add(ctx, taken, name, n));
    }
    for (int n = 0; n < graph->node_count; n++) {
        hu_graph_node *node = &graph->nodes[n];
        if (look_up(taken, node->name) == n)
            continue;
        hu_text text = {.ctx = ctx};
        hu_text_printf(&text, "%s_%d", *node->name ? node->name : node->type, n);
        while (text.status == HU_OK && look_up(taken, text.data) >= 0)
            hu_text_printf(&text, "_");
        HU_TRY(keep_text(&text, &node->name));
        HU_TRY(hu_names_add(ctx, taken, node->name, n));
    }
    return HU_OK;
}

static hu_status note_function(hu_context *ctx, hu_graph_node *node)
{
    const hu_status status = hu_fail(ctx, HU_UNSUPPORTED, "the local function %s", node->type);
    return hu_note_missing(ctx, status, &node->missing);
}

/* `first` is filled with the first node of each type, which is told first. */
static hu_status note_functions(hu_graph *graph, hu_excerpt model, hu_names *first)
{
    hu_context *ctx = graph->ctx;
    for (int n = 0; n < graph->node_count; n++)
        if (look_up(first, graph->nodes[n].type) < 0)
            HU_TRY(hu_names_add(ctx, first, graph->nodes[n].type, n));
    for (hu_field function; hu_next_numbered(&model, HU_MODEL_FUNCTION, &function);) {
        char *type;
        const hu_status status =
            qualified_name(ctx, hu_find_field(function.bytes, HU_FUNCTION_DOMAIN).bytes,
                           hu_find_field(function.bytes, HU_FUNCTION_NAME).bytes, &type);
        const int caller = status == HU_OK ? look_up(first, type) : HU_NONE;
        hu_free(ctx, type);
        HU_TRY(caller == HU_NONE ? status : note_function(ctx, &graph->nodes[caller]));
    }
    for (int n = 0; n < graph->node_count; n++)
        if (graph->nodes[look_up(first, graph->nodes[n].type)].missing)
            HU_TRY(note_function(ctx, &graph->nodes[n]));
    return HU_OK;
}

static hu_status read_use(hu_onnx_file *file, hu_graph_node *node)
{
    const hu_op *op = node->node.op;
    hu_excerpt rest = node->encoded;
    for (hu_field attribute; hu_next_numbered(&rest, HU_NODE_ATTRIBUTE, &attribute);)
        HU_TRY(hu_decode_attribute(file, attribute.bytes, &node->node));
    if (node->outputs.count == 0)
        return hu_fail(file->ctx, HU_INVALID, "has no output");
    /* ONNX has optional outputs that serve only training. */
    if (node->outputs.count > hu_op_output_count(op) && !op->repeats_output)
        return hu_fail(file->ctx, HU_UNSUPPORTED, "%d outputs", node->outputs.count);
    return hu_node_check(file->ctx, &node->node);
}

static hu_status read_operator(hu_onnx_file *file, int opset, hu_graph_node *node)
{
    hu_context *ctx = file->ctx;
    const hu_op *op = hu_op_for_onnx(node->type);
    if (!op)
        return hu_fail(ctx, HU_UNSUPPORTED, "%s", node->type);
    if (opset == 0)
        return hu_fail(ctx, HU_INVALID,
                       "is an ONNX operator, but the model names no opset: it may be cut short");
    if (opset < HU_OLDEST_OPSET || opset > HU_NEWEST_OPSET)
        return hu_fail(ctx, HU_UNSUPPORTED, "opset %d (halfulp has %d to %d)", opset,
                       HU_OLDEST_OPSET, HU_NEWEST_OPSET);
    if (opset < op->first_opset)
        return hu_fail(ctx, HU_UNSUPPORTED, "%s before opset %d", node->type, op->first_opset);
    node->node = (hu_node){.op = op,
                           .dialect = HU_LIKE_ONNX,
                           .opset = opset,
                           .input_count = node->inputs.count,
                           .output_count = node->outputs.count};
    const hu_status status = read_use(file, node);
    return status == HU_UNSUPPORTED ? hu_fail(ctx, status, "%s with %s", node->type, ctx->error)
                                    : status;
}

hu_status hu_decode_nodes(hu_onnx_file *file, hu_excerpt model, hu_graph *graph)
{
    hu_context *ctx = graph->ctx;
    hu_excerpt rest = hu_find_field(model, HU_MODEL_GRAPH).bytes;
    for (hu_field node; hu_next_numbered(&rest, HU_GRAPH_NODE, &node);)
        HU_TRY(add_node(graph, node.bytes));

    hu_names names = {0};
    hu_names types = {0};
    hu_status status = name_nodes(graph, &names);
    if (status == HU_OK)
        status = note_functions(graph, model, &types);
    hu_names_free(ctx, &names);
    hu_names_free(ctx, &types);

    for (int n = 0; n < graph->node_count && status == HU_OK; n++) {
        hu_graph_node *node = &graph->nodes[n];
        if (!node->missing)
            status = hu_note_missing(ctx, read_operator(file, graph->opset, node), &node->missing);
        if (status != HU_OK)
            hu_prefix_error(ctx, "node '%s'", node->name);
    }
    return status;
}
