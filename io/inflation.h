/* The limit on what a small file may stand for, by compression or as sparse tensors. */
#ifndef HU_IO_INFLATION_H
#define HU_IO_INFLATION_H

#include "oracle/base/context.h"

/* Refuses `inflated` bytes from a file of `size`. The error says that `what` would take them. */
hu_status hu_check_inflation(hu_context *ctx, const char *what, uint64_t inflated, uint64_t size);

#endif
