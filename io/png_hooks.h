/* What libpng calls to report a failure and to get memory. */
#ifndef HU_IO_PNG_HOOKS_H
#define HU_IO_PNG_HOOKS_H

#include <png.h>

#include "oracle/base/context.h"

typedef struct hu_png_hooks {
    hu_context *ctx;
    hu_status failure;  /* what an error of libpng's own becomes, */
    const char *prefix; /* and the words before its message */
    hu_status status;   /* the first failure inside a callback */
} hu_png_hooks;

/* Both give NULL on failure. An error jumps to png_jmpbuf. */
png_structp hu_png_start_reading(hu_png_hooks *hooks);
png_structp hu_png_start_writing(hu_png_hooks *hooks);

#endif
