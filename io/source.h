/* From a SOURCE, as users write it, to tensors. docs/files.md gives the syntax. */
#ifndef HU_IO_SOURCE_H
#define HU_IO_SOURCE_H

#include "io/dumps/dump.h"

/* The choices of --image-scale, in the order of the enum. */
#define HU_IMAGE_SCALES "div|mul|none"

typedef enum hu_image_scale { HU_SCALE_DIV, HU_SCALE_MUL, HU_SCALE_NONE } hu_image_scale;

/* All zeros are the defaults. */
typedef struct hu_source_options {
    uint64_t seed;     /* generated data depends on the seed */
    uint64_t position; /* and on the position of the input that it fills */
    bool shapes_only;  /* generated data may be left as zeros, which take no memory */
    bool channels_last;
    hu_image_scale image_scale;
    int image_channels; /* 0 keeps what the image has; else the number wanted, from 1 to 4 */
} hu_source_options;

/* Parses the value of --image-channels. */
hu_status hu_parse_image_channels(hu_context *ctx, const char *text, int *channels);

/* The length of NAME in `[NAME=]SOURCE`, or 0 if the argument has none. */
size_t hu_source_name_length(const char *argument);

/* Appends what `source` holds to `list`: one tensor named "", or an archive's tensors under their
 * names. Several runners or samples are an error, and so is a raw file of unknown type. An error
 * starts with the source's name. */
hu_status hu_read_source(hu_context *ctx, const char *source, const hu_source_options *options,
                         hu_tensor_list *list);

/* Fills an empty dump with at least one batch: the same, for a source that may hold several runners
 * and samples, and untyped tensors. Free the dump even on failure. */
hu_status hu_read_dump(hu_context *ctx, const char *source, const hu_source_options *options,
                       hu_dump *dump);

#endif
