/* What a file's name says of the tensor in it, as ONNX's test cases and trtexec name files. */
#ifndef HU_IO_DUMPS_FILE_NAME_H
#define HU_IO_DUMPS_FILE_NAME_H

#include "oracle/tensor.h"

#define HU_RAW_ENDINGS "bin|raw"
#define HU_SAMPLE_FOLDER "test_data_set_"

/* Whether `name` is `prefix`, then one digit or more, then `suffix`. */
bool hu_is_numbered(const char *name, const char *prefix, const char *suffix);

/* The side of input_K.pb or output_K.pb. */
hu_side hu_case_file_side(const char *name);

/* NAME.input.1.3.224.224.fp32.raw, from trtexec --dumpRawBindingsToFile. */
typedef struct hu_binding_name {
    size_t name_length;
    hu_side side;
    hu_shape shape;
    char type[16];
} hu_binding_name;

bool hu_parse_binding_name(const char *name, hu_binding_name *binding);

/* The length of the counter in 0007_NAME.npy or 0007_NAME.raw, from trtexec --saveAllDebugTensors,
 * with its underscore; or 0. */
size_t hu_counter_length(const char *name);

/* The length of such a file's name up to the end of NAME. trtexec marks what it had to convert. */
size_t hu_counted_name_end(const char *name);

#endif
