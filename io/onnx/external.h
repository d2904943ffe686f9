/* Tensor data that lies in other files, which must be in the model's folder. */
#ifndef HU_IO_ONNX_EXTERNAL_H
#define HU_IO_ONNX_EXTERNAL_H

#include <limits.h>

#include "io/onnx/schema.h"

/* A file that holds tensors. Start with {ctx, path, bytes}, and close it. */
typedef struct hu_onnx_file {
    hu_context *ctx;
    const char *path;
    hu_tensor *bytes;
    hu_tensor_list externals; /* those mapped so far, by their real paths */
    hu_names places;          /* in that list */
    uint64_t filled;          /* the bytes of the sparse tensors so far, with their zeros */
} hu_onnx_file;

void hu_onnx_file_close(hu_onnx_file *file);

bool hu_is_external(hu_excerpt tensor);

/* The real path of the file that a TensorProto names, for a model at `path`. */
hu_status hu_locate_external(hu_context *ctx, const char *path, hu_excerpt tensor,
                             char found[PATH_MAX]);

/* The `size` bytes of a TensorProto's data, and the mapping that holds them, which `file` owns. */
hu_status hu_map_external(hu_onnx_file *file, hu_excerpt tensor, size_t size, hu_excerpt *data,
                          hu_tensor **holder);

/* Appends the bytes of each file that a model's tensors lie in, under its path from the model. */
hu_status hu_list_external_files(const hu_graph *graph, hu_tensor_list *files);

/* Maps a whole file. Errors do not name it. */
hu_status hu_map_onnx_file(hu_context *ctx, const char *path, hu_tensor **bytes);

#endif
