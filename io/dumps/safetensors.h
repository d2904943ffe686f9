/* The safetensors format: a header's length in eight bytes, the header in JSON, and the data. */
#ifndef HU_IO_DUMPS_SAFETENSORS_H
#define HU_IO_DUMPS_SAFETENSORS_H

#include "io/input_file.h"

bool hu_is_safetensors(const hu_input_file *file);

/* Fills an empty list with views of `bytes`. The caller frees it after a failure too. */
hu_status hu_read_safetensors(hu_context *ctx, hu_tensor *bytes, hu_tensor_list *list);

hu_status hu_write_safetensors(hu_context *ctx, const hu_tensor_list *tensors, hu_writer *writer);

#endif
