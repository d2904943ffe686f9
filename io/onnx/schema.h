/* The field numbers and type codes of onnx.proto. */
#ifndef HU_IO_ONNX_SCHEMA_H
#define HU_IO_ONNX_SCHEMA_H

#include "io/onnx/wire.h"

enum {
    HU_MODEL_IR_VERSION = 1,
    HU_MODEL_PRODUCER = 2,
    HU_MODEL_GRAPH = 7,
    HU_MODEL_OPSET = 8,
    HU_MODEL_FUNCTION = 25
};
enum { HU_OPSET_DOMAIN = 1, HU_OPSET_VERSION = 2 };
enum { HU_FUNCTION_NAME = 1, HU_FUNCTION_NODE = 7, HU_FUNCTION_DOMAIN = 10 };
enum {
    HU_GRAPH_NODE = 1,
    HU_GRAPH_NAME = 2,
    HU_GRAPH_INITIALIZER = 5,
    HU_GRAPH_INPUT = 11,
    HU_GRAPH_OUTPUT = 12,
    HU_GRAPH_VALUE_INFO = 13,
    HU_GRAPH_SPARSE_INITIALIZER = 15
};
enum {
    HU_NODE_INPUT = 1,
    HU_NODE_OUTPUT = 2,
    HU_NODE_NAME = 3,
    HU_NODE_TYPE = 4,
    HU_NODE_ATTRIBUTE = 5,
    HU_NODE_DOMAIN = 7
};
enum {
    HU_ATTRIBUTE_NAME = 1,
    HU_ATTRIBUTE_FLOAT = 2,
    HU_ATTRIBUTE_INT = 3,
    HU_ATTRIBUTE_STRING = 4,
    HU_ATTRIBUTE_TENSOR = 5,
    HU_ATTRIBUTE_GRAPH = 6,
    HU_ATTRIBUTE_FLOATS = 7,
    HU_ATTRIBUTE_INTS = 8,
    HU_ATTRIBUTE_STRINGS = 9,
    HU_ATTRIBUTE_TENSORS = 10,
    HU_ATTRIBUTE_GRAPHS = 11,
    HU_ATTRIBUTE_TYPE = 20,
    HU_ATTRIBUTE_SPARSE = 22
};

/* AttributeProto.AttributeType. Up to GRAPHS, each is one less than the number of its field. */
typedef enum hu_holding {
    HU_HOLDS_NOTHING,
    HU_HOLDS_FLOAT,
    HU_HOLDS_INT,
    HU_HOLDS_STRING,
    HU_HOLDS_TENSOR,
    HU_HOLDS_GRAPH,
    HU_HOLDS_FLOATS,
    HU_HOLDS_INTS,
    HU_HOLDS_STRINGS,
    HU_HOLDS_TENSORS,
    HU_HOLDS_GRAPHS,
    HU_HOLDS_SPARSE
} hu_holding;

enum { HU_INFO_NAME = 1, HU_INFO_TYPE = 2 };
enum {
    HU_TYPE_TENSOR = 1,
    HU_TYPE_SEQUENCE = 4,
    HU_TYPE_MAP = 5,
    HU_TYPE_OPAQUE = 7,
    HU_TYPE_SPARSE = 8,
    HU_TYPE_OPTIONAL = 9
};
enum { HU_TENSOR_TYPE_ELEMENT = 1, HU_TENSOR_TYPE_SHAPE = 2 };
enum { HU_SHAPE_DIM = 1 };
enum { HU_DIM_VALUE = 1, HU_DIM_SYMBOL = 2 };
enum {
    HU_TENSOR_DIMS = 1,
    HU_TENSOR_DATA_TYPE = 2,
    HU_TENSOR_SEGMENT = 3,
    HU_TENSOR_FLOATS = 4,
    HU_TENSOR_INT32S = 5,
    HU_TENSOR_STRINGS = 6,
    HU_TENSOR_INT64S = 7,
    HU_TENSOR_NAME = 8,
    HU_TENSOR_RAW = 9,
    HU_TENSOR_DOUBLES = 10,
    HU_TENSOR_UINT64S = 11,
    HU_TENSOR_EXTERNAL = 13,
    HU_TENSOR_IS_EXTERNAL = 14
};
enum { HU_SPARSE_VALUES = 1, HU_SPARSE_INDICES = 2, HU_SPARSE_DIMS = 3 };
enum { HU_ENTRY_KEY = 1, HU_ENTRY_VALUE = 2 };

extern const hu_schema hu_model_schema;
extern const hu_schema hu_tensor_schema;

/* What an AttributeProto holds: a hu_holding, or a kind that halfulp has no use for. */
uint64_t hu_attribute_holding(hu_excerpt message);

/* Both are about TensorProto.DataType. HU_UNSUPPORTED says what halfulp lacks, as in "the type
 * string". */
hu_status hu_dtype_from_onnx(hu_context *ctx, uint64_t code, hu_dtype *dtype);
int hu_dtype_to_onnx(hu_dtype dtype);

#endif
