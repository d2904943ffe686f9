/* Tells a file's format by its content, and hands it to the right reader. */
#ifndef HU_IO_FORMATS_H
#define HU_IO_FORMATS_H

#include "io/source.h"

/* `PATH[:TYPE[:SHAPE]]`, taken apart. A file with a shape is raw. */
typedef struct hu_file_source {
    const char *path;
    bool has_dtype;
    bool has_shape;
    hu_dtype dtype;
    hu_shape shape;
    bool takes_untyped; /* else a raw file with no type and shape is an error */
    bool in_folder;
} hu_file_source;

/* Fills an empty dump from a file or a folder. The caller frees it after a failure too. Errors
 * start with the path. */
hu_status hu_read_file_source(hu_context *ctx, const hu_file_source *source,
                              const hu_source_options *options, hu_dump *dump);

/* The same for a file only, which need not hold the source's type. */
hu_status hu_read_file(hu_context *ctx, const hu_file_source *source,
                       const hu_source_options *options, hu_dump *dump);

#endif
