/* The parts of the reader. Each takes a message that has been checked. HU_UNSUPPORTED is no fault
 * of the file: its error is just what halfulp lacks, as in "the type string". */
#ifndef HU_IO_ONNX_READER_H
#define HU_IO_ONNX_READER_H

#include "io/onnx/external.h"

/* Row-major; a view of the file wherever that holds the elements as memory does. */
hu_status hu_decode_tensor(hu_onnx_file *file, hu_excerpt message, hu_tensor **tensor);

/* A SparseTensorProto, with its zeros filled in. */
hu_status hu_decode_sparse_tensor(hu_onnx_file *file, hu_excerpt message, hu_tensor **tensor);

/* A tensor of the numbers in a repeated field. */
hu_status hu_decode_repeats(hu_context *ctx, hu_repeats repeats, hu_dtype dtype,
                            const hu_shape *shape, hu_tensor **tensor);

hu_status hu_check_rank(hu_context *ctx, int64_t rank);

/* Sets the attribute that an AttributeProto names, in a node that has its operator. */
hu_status hu_decode_attribute(hu_onnx_file *file, hu_excerpt message, hu_node *node);

/* Adds the nodes of a ModelProto to a graph that has its opset. */
hu_status hu_decode_nodes(hu_onnx_file *file, hu_excerpt model, hu_graph *graph);

/* HU_NONE for an empty name. */
hu_status hu_intern_excerpt(hu_graph *graph, hu_excerpt name, int *value);

bool hu_is_onnx_domain(hu_excerpt domain);

/* Turns HU_UNSUPPORTED into a note in *missing, unless that has one. Other statuses pass. */
hu_status hu_note_missing(hu_context *ctx, hu_status status, char **missing);

#endif
