/* Tells a file's format by its content, and hands it to the right reader. */
#ifndef HU_IO_FORMATS_H
#define HU_IO_FORMATS_H

#include "io/input_file.h"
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
    hu_tensor **model; /* if set, an ONNX model is no error: its bytes go here */
} hu_file_source;

/* Fills an empty dump from a file or a folder. The caller frees it after a failure too. Errors
 * start with the path. */
hu_status hu_read_file_source(hu_context *ctx, const hu_file_source *source,
                              const hu_source_options *options, hu_dump *dump);

/* The same for a file only, which need not hold the source's type. */
hu_status hu_read_file(hu_context *ctx, const hu_file_source *source,
                       const hu_source_options *options, hu_dump *dump);

/* The same for one that is open, and of which nothing has been read. Errors do not name it. */
hu_status hu_read_open_file(hu_input_file *file, const hu_file_source *source,
                            const hu_source_options *options, hu_dump *dump);

#endif
