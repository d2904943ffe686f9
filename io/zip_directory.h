/* Bounds what libzip will allocate for an archive's directory, before it is opened. */
#ifndef HU_IO_ZIP_DIRECTORY_H
#define HU_IO_ZIP_DIRECTORY_H

#include "oracle/base/context.h"

/* The archive has `size` bytes, in `bytes` if that is given, and else in the file `descriptor`. */
hu_status hu_check_zip_directory(hu_context *ctx, int descriptor, const void *bytes, uint64_t size);

#endif
