/* Writes an uncompressed zip archive to a stream. The same members always give the same bytes. */
#ifndef HU_IO_ZIP_WRITER_H
#define HU_IO_ZIP_WRITER_H

#include "io/output_file.h"

typedef struct hu_zip_member {
    const char *name;
    const char *ending;      /* follows the name */
    hu_contents_fn contents; /* called twice */
    const void *subject;
} hu_zip_member;

hu_status hu_write_zip(hu_context *ctx, const hu_zip_member *members, size_t count,
                       hu_writer *writer);

#endif
