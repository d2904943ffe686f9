/* A small tensor that is typed out, as in "[[1, 2], [3, 4]]:float16". */
#ifndef HU_IO_TYPED_H
#define HU_IO_TYPED_H

#include "oracle/tensor.h"

/* `text` is LIST[:TYPE], and starts with '['. */
hu_status hu_parse_typed_tensor(hu_context *ctx, const char *text, hu_tensor **tensor);

#endif
