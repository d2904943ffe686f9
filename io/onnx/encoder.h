/* Writes protobuf's wire format, and ONNX's small messages, into memory. A failure sticks, so that
 * callers add freely and check `status` once. */
#ifndef HU_IO_ONNX_ENCODER_H
#define HU_IO_ONNX_ENCODER_H

#include "io/onnx/schema.h"
#include "io/stream.h"

/* The most that protobuf's own parser reads. */
#define HU_LARGEST_MESSAGE ((size_t)INT32_MAX)

/* Start with {.ctx = ctx}, and free `data` with hu_free. */
typedef struct hu_encoder {
    hu_context *ctx;
    unsigned char *data;
    size_t size;
    size_t capacity;
    hu_status status;
} hu_encoder;

void hu_put_encoded(hu_encoder *out, hu_excerpt fields);
void hu_put_integer(hu_encoder *out, int number, int64_t value);
void hu_put_string(hu_encoder *out, int number, const char *text);

/* Starts a field whose `size` bytes are to follow. */
void hu_put_header(hu_encoder *out, int number, size_t size);

/* Makes all that was added since `size` was `start` the contents of a field. */
void hu_wrap(hu_encoder *out, int number, size_t start);

void hu_put_tensor(hu_encoder *out, int number, const char *name, const hu_tensor *tensor);

/* A whole TensorProto. */
hu_status hu_write_tensor_proto(hu_context *ctx, const char *name, const hu_tensor *tensor,
                                hu_writer *writer);

/* A ValueInfoProto. */
void hu_put_info(hu_encoder *out, int number, const char *name, const hu_type *type);

/* Each adds an attribute to a NodeProto. */
void hu_put_int_attribute(hu_encoder *out, const char *name, int64_t value);
void hu_put_ints_attribute(hu_encoder *out, const char *name, int count, const int64_t *values);
void hu_put_float_attribute(hu_encoder *out, const char *name, float value);
void hu_put_string_attribute(hu_encoder *out, const char *name, const char *text);
void hu_put_tensor_attribute(hu_encoder *out, const char *name, const hu_tensor *tensor);

#endif
