/* Which rows --variant asks for. */
#ifndef HU_CUDA_CHECK_SELECTION_H
#define HU_CUDA_CHECK_SELECTION_H

#include "cuda_check/table.h"

/* Marks the rows. An entry of `variants` that matches none is an error that lists them. */
hu_status hu_select_rows(hu_context *ctx, const char *variants, hu_row_name *rows, size_t count);

#endif
