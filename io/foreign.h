/* The files that people give by mistake, and what to do about each. */
#ifndef HU_IO_FOREIGN_H
#define HU_IO_FOREIGN_H

#include "oracle/base/context.h"

typedef enum hu_wanted_file {
    HU_WANT_TENSOR,
    HU_WANT_RAW, /* a tensor whose bytes may be any, so that a short signature proves nothing */
    HU_WANT_MODEL,
    HU_WANT_JSON,
    HU_WANT_NUMBERS
} hu_wanted_file;

/* Fails if a file that starts so is known to be something else. The error does not name it. */
hu_status hu_refuse_foreign(hu_context *ctx, const void *head, size_t size, hu_wanted_file wanted);

#endif
