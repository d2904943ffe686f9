/* ONNX files: models, tensors and case folders. */
#ifndef HU_IO_ONNX_ONNX_H
#define HU_IO_ONNX_ONNX_H

#include "ops/graph.h"

/* Reads a model into an empty graph, and finishes it. What halfulp lacks is no error: it is noted
 * in the node's or the value's `missing`. Weights are views of the mapped files. Free the graph
 * even on failure. Errors start with the path. */
hu_status hu_read_model(const char *path, hu_graph *graph);

/* The same where the graph has its `file` already. Errors do not start with the path. */
hu_status hu_read_model_bytes(const char *path, hu_graph *graph);

/* Whether `bytes` are a TensorProto, or a ModelProto, as far as their outer fields tell. */
bool hu_is_tensor_proto(const hu_tensor *bytes);
bool hu_is_model_proto(const hu_tensor *bytes);

/* Appends the TensorProto in `bytes`, which came from `path`, under its name. Errors do not name
 * the file. */
hu_status hu_read_tensor_proto(hu_context *ctx, const char *path, hu_tensor *bytes,
                               hu_tensor_list *list);

/* The writers' errors start with the path, and each writes a file whole or not at all. */
hu_status hu_save_tensor_proto(hu_context *ctx, const char *path, const char *name,
                               const hu_tensor *tensor);

/* Writes the graph's model again with `values` as further outputs, and nothing else changed.
 * `types` has an entry for each of them. */
hu_status hu_save_marked_model(const hu_graph *graph, const hu_indices *values,
                               const hu_type *types, const char *path);

/* One use of one node. */
typedef struct hu_node_case {
    const hu_graph *graph;
    int node;
    hu_tensor *const *inputs;   /* one for each of the node's, NULL where it is left out */
    hu_tensor *const *expected; /* one for each of its outputs, likewise */
    hu_tensor *const *got;      /* the same, NULL where there is none */
} hu_node_case;

/* Writes `folder`/model.onnx, a model of that node alone, with test_data_set_0/input_N.pb and
 * output_N.pb, and what was got as got/output_N.pb. An operator that came from the command line
 * becomes the ONNX node that equals it. The folder must be new or empty. */
hu_status hu_save_node_case(const hu_node_case *extracted, const char *folder);

/* Fails, leaving nothing behind, where hu_save_node_case could not begin. */
hu_status hu_check_case_folder(hu_context *ctx, const char *folder);

#endif
