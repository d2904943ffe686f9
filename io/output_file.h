/* Writes a file whole or not at all: to a temporary file beside it, which then takes its name,
 * as one of the call's changes.
 *
 * A file that is replaced keeps its permissions, and a symbolic link is written through. A device,
 * a pipe or an open descriptor (/dev/stdout) is written directly. Errors start with the path. */
#ifndef HU_IO_OUTPUT_FILE_H
#define HU_IO_OUTPUT_FILE_H

#include "io/stream.h"
#include "oracle/base/text.h"

/* Hands the file's contents to `writer`, which does not buffer and fails once cancelled. */
typedef hu_status (*hu_contents_fn)(hu_context *ctx, const void *subject, hu_writer *writer);

hu_status hu_write_file(hu_context *ctx, const char *path, hu_contents_fn contents,
                        const void *subject);

/* Writes nothing if the text has failed. */
hu_status hu_write_text(hu_context *ctx, const char *path, const hu_text *text);

/* Fails where hu_write_file could not begin. Changes nothing, and does not open a pipe. */
hu_status hu_check_writable(hu_context *ctx, const char *path);

#endif
