/* ModelProto and GraphProto: the opset, and the values with their types and constants. */
#include <inttypes.h>

#include "io/foreign.h"
#include "io/onnx/onnx.h"
#include "io/onnx/reader.h"
#include "oracle/base/memory.h"

hu_status hu_note_missing(hu_context *ctx, hu_status status, char **missing)
{
    if (status != HU_UNSUPPORTED)
        return status;
    return *missing ? HU_OK : hu_copy_string(ctx, ctx->error, strlen(ctx->error), missing);
}

hu_status hu_intern_excerpt(hu_graph *graph, hu_excerpt name, int *value)
{
    *value = HU_NONE;
    return name.size > 0 ? hu_graph_intern(graph, (const char *)name.data, name.size, value)
                         : HU_OK;
}

bool hu_is_onnx_domain(hu_excerpt domain)
{
    return domain.size == 0 || hu_excerpt_is(domain, "ai.onnx");
}

/* Stays 0 in a model that imports only other domains. */
static hu_status read_opset(hu_graph *graph, hu_excerpt model)
{
    enum { FIRST_IR_WITH_OPSETS = 3 };
    bool imports = false;
    hu_excerpt rest = model;
    for (hu_field import; hu_next_numbered(&rest, HU_MODEL_OPSET, &import);) {
        imports = true;
        if (!hu_is_onnx_domain(hu_find_field(import.bytes, HU_OPSET_DOMAIN).bytes))
            continue;
        const int64_t version = (int64_t)hu_find_field(import.bytes, HU_OPSET_VERSION).bits;
        if (version < 1 || version > INT_MAX)
            return hu_fail(graph->ctx, HU_INVALID, "there is no opset %" PRId64, version);
        if (graph->opset != 0 && graph->opset != version)
            return hu_fail(graph->ctx, HU_INVALID, "imports both opset %d and opset %" PRId64,
                           graph->opset, version);
        graph->opset = (int)version;
    }
    if (imports)
        return HU_OK;
    graph->opset = 1;
    return hu_find_field(model, HU_MODEL_IR_VERSION).bits < FIRST_IR_WITH_OPSETS
               ? HU_OK
               : hu_fail(graph->ctx, HU_INVALID, "names no opset: it may be cut short");
}

static hu_status read_shape(hu_context *ctx, hu_excerpt message, hu_type *type)
{
    hu_shape shape = {0};
    for (hu_field dim; hu_next_numbered(&message, HU_SHAPE_DIM, &dim); shape.rank++) {
        HU_TRY(hu_check_rank(ctx, shape.rank + 1));
        const hu_field length = hu_find_field(dim.bytes, HU_DIM_VALUE);
        const hu_excerpt symbol = hu_find_field(dim.bytes, HU_DIM_SYMBOL).bytes;
        const bool is_known = length.number && (int64_t)length.bits >= 0;
        shape.dims[shape.rank] = is_known ? (int64_t)length.bits : HU_UNKNOWN_LENGTH;
        if (!is_known && symbol.size > 0)
            HU_TRY(hu_excerpt_copy(ctx, symbol, &type->symbols[shape.rank]));
    }
    type->shape = shape;
    type->has_shape = true;
    return HU_OK;
}

/* Adds to what an earlier declaration of the value said. */
static hu_status read_type(hu_context *ctx, hu_excerpt message, hu_type *type)
{
    static const char *const containers[] = {[HU_TYPE_SEQUENCE] = "sequence",
                                             [HU_TYPE_MAP] = "map",
                                             [HU_TYPE_OPAQUE] = "opaque",
                                             [HU_TYPE_SPARSE] = "sparse tensor",
                                             [HU_TYPE_OPTIONAL] = "optional"};
    for (int number = 0; number < (int)HU_COUNT(containers); number++)
        if (containers[number] && hu_find_field(message, number).number)
            return hu_fail(ctx, HU_UNSUPPORTED, "the type %s", containers[number]);
    const hu_excerpt tensor = hu_find_field(message, HU_TYPE_TENSOR).bytes;
    const uint64_t code = hu_find_field(tensor, HU_TENSOR_TYPE_ELEMENT).bits;
    if (code != 0 && !type->has_dtype) {
        HU_TRY(hu_dtype_from_onnx(ctx, code, &type->dtype));
        type->has_dtype = true;
    }
    const hu_field shape = hu_find_field(tensor, HU_TENSOR_TYPE_SHAPE);
    return shape.number && !type->has_shape ? read_shape(ctx, shape.bytes, type) : HU_OK;
}

static hu_status declare(hu_context *ctx, hu_excerpt info, hu_graph_value *value)
{
    if (value->missing)
        return HU_OK;
    const hu_excerpt type = hu_find_field(info, HU_INFO_TYPE).bytes;
    return hu_note_missing(ctx, read_type(ctx, type, &value->declared), &value->missing);
}

/* The graph's inputs or outputs. One that is listed twice counts once. */
static hu_status read_ends(hu_graph *graph, hu_excerpt body, int number)
{
    for (hu_field info; hu_next_numbered(&body, number, &info);) {
        int value;
        HU_TRY(hu_intern_excerpt(graph, hu_find_field(info.bytes, HU_INFO_NAME).bytes, &value));
        if (value == HU_NONE)
            return hu_fail(graph->ctx, HU_INVALID, "an %s of the graph has no name",
                           number == HU_GRAPH_INPUT ? "input" : "output");
        HU_TRY(hu_check_cancelled(graph->ctx));
        HU_TRY(declare(graph->ctx, info.bytes, &graph->values[value]));
        HU_TRY((number == HU_GRAPH_INPUT ? hu_graph_add_input : hu_graph_add_output)(graph, value));
    }
    return HU_OK;
}

/* Optimisers leave entries behind for values that are gone. */
static hu_status read_value_infos(hu_graph *graph, hu_excerpt body)
{
    for (hu_field info; hu_next_numbered(&body, HU_GRAPH_VALUE_INFO, &info);) {
        const hu_excerpt name = hu_find_field(info.bytes, HU_INFO_NAME).bytes;
        const int value = memchr(name.data, '\0', name.size)
                              ? HU_NONE
                              : hu_names_find(&graph->names, (const char *)name.data, name.size);
        if (value != HU_NONE && !graph->values[value].constant)
            HU_TRY(declare(graph->ctx, info.bytes, &graph->values[value]));
    }
    return HU_OK;
}

static hu_status read_initializer(hu_onnx_file *file, const hu_field *field, hu_graph *graph)
{
    hu_context *ctx = graph->ctx;
    const bool is_sparse = field->number == HU_GRAPH_SPARSE_INITIALIZER;
    const hu_excerpt named =
        is_sparse ? hu_find_field(field->bytes, HU_SPARSE_VALUES).bytes : field->bytes;
    int index;
    HU_TRY(hu_intern_excerpt(graph, hu_find_field(named, HU_TENSOR_NAME).bytes, &index));
    if (index == HU_NONE)
        return hu_fail(ctx, HU_INVALID, "an initializer has no name");
    hu_graph_value *value = &graph->values[index];
    if (value->constant)
        return hu_fail(ctx, HU_INVALID, "two initializers are called '%s'", value->name);
    hu_status status = is_sparse ? hu_decode_sparse_tensor(file, field->bytes, &value->constant)
                                 : hu_decode_tensor(file, field->bytes, &value->constant);
    status = hu_note_missing(ctx, status, &value->missing);
    return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "initializer '%s'", value->name);
}

static size_t count_fields(hu_excerpt message, int number)
{
    size_t count = 0;
    for (hu_field field; hu_next_numbered(&message, number, &field);)
        count++;
    return count;
}

/* A few bytes of the file become a few thousand in memory, so all are counted first. */
static hu_status make_room(hu_graph *graph, hu_excerpt body)
{
    enum { MOST_MENTIONS = 1 << 23 };
    size_t nodes = 0;
    size_t mentions = 0;
    for (hu_field field; nodes <= HU_MOST_NODES && hu_next_field(&body, &field);) {
        const bool is_node = field.number == HU_GRAPH_NODE;
        const size_t outputs = is_node ? count_fields(field.bytes, HU_NODE_OUTPUT) : 0;
        if (outputs > HU_MOST_NODE_OUTPUTS)
            return hu_fail(graph->ctx, HU_LIMIT, "node %zu is over the limit of %d outputs", nodes,
                           HU_MOST_NODE_OUTPUTS);
        nodes += is_node;
        mentions += is_node ? outputs + count_fields(field.bytes, HU_NODE_INPUT) : 1;
        if (mentions > MOST_MENTIONS)
            return hu_fail(graph->ctx, HU_LIMIT,
                           "the graph is over the limit of %d mentions of tensors", MOST_MENTIONS);
    }
    return hu_graph_reserve_nodes(graph, nodes);
}

static hu_status read_graph(hu_onnx_file *file, hu_excerpt model, hu_graph *graph)
{
    const hu_excerpt body = hu_find_field(model, HU_MODEL_GRAPH).bytes;
    HU_TRY(read_opset(graph, model));
    HU_TRY(make_room(graph, body));
    HU_TRY(read_ends(graph, body, HU_GRAPH_INPUT));
    hu_excerpt rest = body;
    for (hu_field field; hu_next_field(&rest, &field);)
        if (field.number == HU_GRAPH_INITIALIZER || field.number == HU_GRAPH_SPARSE_INITIALIZER)
            HU_TRY(read_initializer(file, &field, graph));
    HU_TRY(hu_decode_nodes(file, model, graph));
    HU_TRY(read_ends(graph, body, HU_GRAPH_OUTPUT));
    if (graph->outputs.count == 0)
        return hu_fail(graph->ctx, HU_INVALID, "the graph has no output");
    HU_TRY(read_value_infos(graph, body));
    return hu_graph_finish(graph);
}

static hu_status refuse_other_file(hu_context *ctx, const hu_tensor *bytes)
{
    const hu_excerpt file = hu_excerpt_of_bytes(bytes);
    if (file.size == 0)
        return hu_fail(ctx, HU_INVALID, "is empty");
    HU_TRY(hu_refuse_foreign(ctx, file.data, file.size, HU_WANT_MODEL));
    if (hu_is_tensor_proto(bytes))
        return hu_fail(ctx, HU_INVALID,
                       "is an ONNX tensor, not a model: name an operator or a model before it");
    /* Every writer starts a model with its IR version. */
    if (file.data[0] != HU_MODEL_IR_VERSION << 3)
        return hu_fail(ctx, HU_INVALID,
                       "is not an ONNX model: export the model to ONNX from its framework");
    HU_TRY(hu_check_message(ctx, file, &hu_model_schema, NULL));
    return hu_fail(ctx, HU_INVALID, "has no graph: it is cut short, or is not an ONNX model");
}

hu_status hu_read_model_bytes(const char *path, hu_graph *graph)
{
    hu_context *ctx = graph->ctx;
    HU_TRY(hu_copy_string(ctx, path, strlen(path), &graph->path));
    if (!hu_is_model_proto(graph->file))
        return refuse_other_file(ctx, graph->file);
    const hu_excerpt model = hu_excerpt_of_bytes(graph->file);
    HU_TRY(hu_check_message(ctx, model, &hu_model_schema, NULL));
    hu_onnx_file file = {ctx, path, graph->file};
    const hu_status status = read_graph(&file, model, graph);
    hu_onnx_file_close(&file);
    return status;
}

hu_status hu_read_model(const char *path, hu_graph *graph)
{
    hu_status status = hu_map_onnx_file(graph->ctx, path, &graph->file);
    if (status == HU_OK)
        status = hu_read_model_bytes(path, graph);
    return status == HU_OK ? HU_OK : hu_fail_within(graph->ctx, status, "%s", path);
}
