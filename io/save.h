/* Writes tensors to a file, whole or not at all. */
#ifndef HU_IO_SAVE_H
#define HU_IO_SAVE_H

#include "io/dumps/dump.h"

/* Fails, leaving nothing behind, if `path` plainly cannot be written: worth knowing before a long
 * computation. */
hu_status hu_check_output_path(hu_context *ctx, const char *path);

/* Fails if the format of `path` cannot hold that many samples of that many tensors each. */
hu_status hu_check_output_fits(hu_context *ctx, const char *path, size_t samples, size_t tensors);

/* Writes one runner's samples, which are a model's inputs or its outputs. The path picks the
 * format, as docs/files.md says. On failure a file that was already there is left as it was. */
hu_status hu_save_dump(hu_context *ctx, const char *path, const hu_dump *dump, hu_side side);

/* The same for one sample's outputs. */
hu_status hu_save(hu_context *ctx, const char *path, const hu_tensor_list *tensors);

/* The same for one tensor, which an archive holds under `name`. */
hu_status hu_save_one(hu_context *ctx, const char *path, const char *name, hu_tensor *tensor);

#endif
