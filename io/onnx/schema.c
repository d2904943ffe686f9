#include "io/onnx/schema.h"

#include <inttypes.h>

#include "io/onnx/onnx.h"

static const hu_schema graph;

static const hu_schema entry = {"StringStringEntryProto",
                                {{HU_ENTRY_KEY, HU_BYTES}, {HU_ENTRY_VALUE, HU_BYTES}}};

/* Fields that are never read go by number. They are listed only here and for the model, where they
 * help to tell what a file is. */
const hu_schema hu_tensor_schema = {"TensorProto",
                                    {{HU_TENSOR_DIMS, HU_VARINT, true},
                                     {HU_TENSOR_DATA_TYPE, HU_VARINT},
                                     {HU_TENSOR_SEGMENT, HU_BYTES},
                                     {HU_TENSOR_FLOATS, HU_FIXED32, true},
                                     {HU_TENSOR_INT32S, HU_VARINT, true},
                                     {HU_TENSOR_STRINGS, HU_BYTES, true},
                                     {HU_TENSOR_INT64S, HU_VARINT, true},
                                     {HU_TENSOR_NAME, HU_BYTES},
                                     {HU_TENSOR_RAW, HU_BYTES},
                                     {HU_TENSOR_DOUBLES, HU_FIXED64, true},
                                     {HU_TENSOR_UINT64S, HU_VARINT, true},
                                     {HU_TENSOR_EXTERNAL, HU_BYTES, true, &entry},
                                     {HU_TENSOR_IS_EXTERNAL, HU_VARINT},
                                     {12, HU_BYTES},
                                     {16, HU_BYTES, true}}};

static const hu_schema sparse = {"SparseTensorProto",
                                 {{HU_SPARSE_VALUES, HU_BYTES, false, &hu_tensor_schema},
                                  {HU_SPARSE_INDICES, HU_BYTES, false, &hu_tensor_schema},
                                  {HU_SPARSE_DIMS, HU_VARINT, true}}};

static const hu_schema dim = {"Dimension", {{HU_DIM_VALUE, HU_VARINT}, {HU_DIM_SYMBOL, HU_BYTES}}};

static const hu_schema shape = {"TensorShapeProto", {{HU_SHAPE_DIM, HU_BYTES, true, &dim}}};

static const hu_schema tensor_type = {
    "TypeProto.Tensor",
    {{HU_TENSOR_TYPE_ELEMENT, HU_VARINT}, {HU_TENSOR_TYPE_SHAPE, HU_BYTES, false, &shape}}};

static const hu_schema type = {"TypeProto",
                               {{HU_TYPE_TENSOR, HU_BYTES, false, &tensor_type},
                                {HU_TYPE_SPARSE, HU_BYTES, false, &tensor_type}}};

static const hu_schema info = {"ValueInfoProto",
                               {{HU_INFO_NAME, HU_BYTES}, {HU_INFO_TYPE, HU_BYTES, false, &type}}};

static const hu_schema attribute = {"AttributeProto",
                                    {{HU_ATTRIBUTE_NAME, HU_BYTES},
                                     {HU_ATTRIBUTE_FLOAT, HU_FIXED32},
                                     {HU_ATTRIBUTE_INT, HU_VARINT},
                                     {HU_ATTRIBUTE_STRING, HU_BYTES},
                                     {HU_ATTRIBUTE_TENSOR, HU_BYTES, false, &hu_tensor_schema},
                                     {HU_ATTRIBUTE_GRAPH, HU_BYTES, false, &graph},
                                     {HU_ATTRIBUTE_FLOATS, HU_FIXED32, true},
                                     {HU_ATTRIBUTE_INTS, HU_VARINT, true},
                                     {HU_ATTRIBUTE_TENSORS, HU_BYTES, true, &hu_tensor_schema},
                                     {HU_ATTRIBUTE_GRAPHS, HU_BYTES, true, &graph},
                                     {HU_ATTRIBUTE_TYPE, HU_VARINT},
                                     {HU_ATTRIBUTE_SPARSE, HU_BYTES, false, &sparse}}};

static const hu_schema node = {"NodeProto",
                               {{HU_NODE_INPUT, HU_BYTES, true},
                                {HU_NODE_OUTPUT, HU_BYTES, true},
                                {HU_NODE_NAME, HU_BYTES},
                                {HU_NODE_TYPE, HU_BYTES},
                                {HU_NODE_ATTRIBUTE, HU_BYTES, true, &attribute},
                                {HU_NODE_DOMAIN, HU_BYTES}}};

static const hu_schema graph = {"GraphProto",
                                {{HU_GRAPH_NODE, HU_BYTES, true, &node},
                                 {HU_GRAPH_INITIALIZER, HU_BYTES, true, &hu_tensor_schema},
                                 {HU_GRAPH_INPUT, HU_BYTES, true, &info},
                                 {HU_GRAPH_OUTPUT, HU_BYTES, true, &info},
                                 {HU_GRAPH_VALUE_INFO, HU_BYTES, true, &info},
                                 {HU_GRAPH_SPARSE_INITIALIZER, HU_BYTES, true, &sparse}}};

static const hu_schema function = {"FunctionProto",
                                   {{HU_FUNCTION_NAME, HU_BYTES},
                                    {HU_FUNCTION_NODE, HU_BYTES, true, &node},
                                    {HU_FUNCTION_DOMAIN, HU_BYTES}}};

static const hu_schema opset = {"OperatorSetIdProto",
                                {{HU_OPSET_DOMAIN, HU_BYTES}, {HU_OPSET_VERSION, HU_VARINT}}};

const hu_schema hu_model_schema = {"ModelProto",
                                   {{HU_MODEL_IR_VERSION, HU_VARINT},
                                    {HU_MODEL_PRODUCER, HU_BYTES},
                                    {HU_MODEL_GRAPH, HU_BYTES, false, &graph},
                                    {HU_MODEL_OPSET, HU_BYTES, true, &opset},
                                    {HU_MODEL_FUNCTION, HU_BYTES, true, &function},
                                    {3, HU_BYTES},
                                    {4, HU_BYTES},
                                    {5, HU_VARINT},
                                    {6, HU_BYTES},
                                    {14, HU_BYTES, true},
                                    {20, HU_BYTES, true},
                                    {26, HU_BYTES, true}}};

/* Field 2 is a number in a tensor and text in a model, and a tensor must have it. A raw file may
 * start like a tensor by chance, so a tensor may have no unknown field. */
bool hu_is_tensor_proto(const hu_tensor *bytes)
{
    bool unknown;
    const hu_excerpt file = hu_excerpt_of_bytes(bytes);
    return (hu_outer_fields(file, &hu_tensor_schema, &unknown) >> HU_TENSOR_DATA_TYPE & 1) &&
           !unknown;
}

bool hu_is_model_proto(const hu_tensor *bytes)
{
    bool unknown;
    const uint32_t needed = 1U << HU_MODEL_IR_VERSION | 1U << HU_MODEL_GRAPH;
    const hu_excerpt file = hu_excerpt_of_bytes(bytes);
    return (hu_outer_fields(file, &hu_model_schema, &unknown) & needed) == needed;
}

static const int codes[HU_DTYPE_COUNT] = {
    [HU_FLOAT32] = 1, [HU_UINT8] = 2,   [HU_INT8] = 3,     [HU_UINT16] = 4,   [HU_INT16] = 5,
    [HU_INT32] = 6,   [HU_INT64] = 7,   [HU_BOOL] = 9,     [HU_FLOAT16] = 10, [HU_FLOAT64] = 11,
    [HU_UINT32] = 12, [HU_UINT64] = 13, [HU_BFLOAT16] = 16};

static const char *const other_types[] = {[8] = "string",
                                          [14] = "complex64",
                                          [15] = "complex128",
                                          [17] = "float8e4m3fn",
                                          [18] = "float8e4m3fnuz",
                                          [19] = "float8e5m2",
                                          [20] = "float8e5m2fnuz",
                                          [21] = "uint4",
                                          [22] = "int4",
                                          [23] = "float4e2m1",
                                          [24] = "float8e8m0",
                                          [25] = "uint2",
                                          [26] = "int2"};

hu_status hu_dtype_from_onnx(hu_context *ctx, uint64_t code, hu_dtype *dtype)
{
    for (int i = 0; i < HU_DTYPE_COUNT; i++) {
        *dtype = (hu_dtype)i;
        if (code == (uint64_t)codes[i])
            return HU_OK;
    }
    if (code == 0)
        return hu_fail(ctx, HU_INVALID, "has no element type");
    if (code < HU_COUNT(other_types))
        return hu_fail(ctx, HU_UNSUPPORTED, "the type %s", other_types[code]);
    return hu_fail(ctx, HU_UNSUPPORTED, "the type numbered %" PRId64, (int64_t)code);
}

int hu_dtype_to_onnx(hu_dtype dtype)
{
    return codes[dtype];
}

/* The oldest files do not say; there, the field that is present does. */
uint64_t hu_attribute_holding(hu_excerpt message)
{
    uint64_t holds = hu_find_field(message, HU_ATTRIBUTE_TYPE).bits;
    for (hu_field field; holds == HU_HOLDS_NOTHING && hu_next_field(&message, &field);)
        if (field.number >= HU_ATTRIBUTE_FLOAT && field.number <= HU_ATTRIBUTE_GRAPHS)
            holds = (uint64_t)field.number - 1;
    return holds;
}
