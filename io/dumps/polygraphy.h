/* Polygraphy's JSON: the feeds of --save-inputs and the results of --save-outputs. */
#ifndef HU_IO_DUMPS_POLYGRAPHY_H
#define HU_IO_DUMPS_POLYGRAPHY_H

#include "io/dumps/dump.h"
#include "io/input_file.h"

/* Whether the file starts as a JSON list or object does. */
bool hu_is_json(const hu_input_file *file);

/* Fills an empty dump, which the caller frees after a failure too. */
hu_status hu_read_polygraphy(hu_context *ctx, const hu_tensor *bytes, hu_dump *dump);

/* Feeds for HU_SIDE_INPUT; otherwise the results of one runner, "halfulp". */
hu_status hu_write_polygraphy(hu_context *ctx, const hu_dump *dump, hu_side side,
                              hu_writer *writer);

#endif
