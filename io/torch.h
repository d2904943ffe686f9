/* What torch.save writes for one plain tensor: a zip archive of its storage and of a pickle that
 * describes a view of it. The pickle is matched against that one form, and never run. */
#ifndef HU_IO_TORCH_H
#define HU_IO_TORCH_H

#include "io/input_file.h"

#define HU_TORCH_PICKLE "data.pkl"

enum { HU_LONGEST_TORCH_PICKLE = 4096 };

typedef struct hu_torch_view {
    hu_dtype dtype;
    hu_shape shape;
    int64_t strides[HU_MAX_RANK]; /* in elements, like the offset */
    int64_t offset;
} hu_torch_view;

/* False for any other pickle. The storage is the archive's member data/0. */
bool hu_parse_torch_pickle(const hu_bytes *pickle, hu_torch_view *view);

/* The view of `storage`, a row of elements of its type. Fails if it reaches outside. */
hu_status hu_view_torch_storage(hu_context *ctx, const hu_torch_view *view, hu_tensor *storage,
                                hu_tensor **tensor);

hu_status hu_write_torch_bfloat16(hu_context *ctx, const hu_tensor *tensor, hu_writer *writer);

#endif
