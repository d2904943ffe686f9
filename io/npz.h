/* NumPy's .npz format: a zip archive of .npy files. */
#ifndef HU_IO_NPZ_H
#define HU_IO_NPZ_H

#include "io/input_file.h"
#include "oracle/tensor.h"

#define HU_NPZ_MEMBER_ENDING ".npy"

/* Fills an empty list, which the caller frees after a failure too. The archive may also be what
 * torch.save writes for one tensor, which is then named "". */
hu_status hu_read_npz(hu_context *ctx, hu_input_file *file, hu_tensor_list *list);

/* The same for an archive in memory. */
hu_status hu_read_zipped_tensors(hu_context *ctx, const hu_bytes *bytes, hu_tensor_list *list);

/* Uncompressed. The same tensors always give the same bytes. */
hu_status hu_write_npz(hu_context *ctx, const hu_tensor_list *tensors, hu_writer *writer);

/* Fails if two tensors have the same name. */
hu_status hu_check_member_names(hu_context *ctx, const hu_tensor_list *tensors);

#endif
