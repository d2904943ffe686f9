#include "io/onnx/encoder.h"

#include "io/elements.h"
#include "io/onnx/onnx.h"
#include "io/output_file.h"
#include "oracle/base/memory.h"

enum { LONGEST_HEADER = 20 };

void hu_put_encoded(hu_encoder *out, hu_excerpt fields)
{
    if (out->status == HU_OK)
        out->status = hu_reserve(out->ctx, out->size + fields.size, 1, &out->data, &out->capacity);
    if (out->status != HU_OK || fields.size == 0)
        return;
    memcpy(out->data + out->size, fields.data, fields.size);
    out->size += fields.size;
}

static void put_byte(hu_encoder *out, uint64_t bits)
{
    const unsigned char byte = (unsigned char)bits;
    hu_put_encoded(out, (hu_excerpt){&byte, 1});
}

static void put_varint(hu_encoder *out, uint64_t bits)
{
    for (; bits >= 0x80; bits >>= 7)
        put_byte(out, bits | 0x80);
    put_byte(out, bits);
}

static void put_tag(hu_encoder *out, int number, hu_wire wire)
{
    put_varint(out, (uint64_t)number << 3 | wire);
}

void hu_put_integer(hu_encoder *out, int number, int64_t value)
{
    put_tag(out, number, HU_VARINT);
    put_varint(out, (uint64_t)value);
}

static void put_float(hu_encoder *out, int number, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    put_tag(out, number, HU_FIXED32);
    for (int shift = 0; shift < 32; shift += 8)
        put_byte(out, bits >> shift);
}

void hu_put_header(hu_encoder *out, int number, size_t size)
{
    put_tag(out, number, HU_BYTES);
    put_varint(out, size);
}

void hu_put_string(hu_encoder *out, int number, const char *text)
{
    hu_put_header(out, number, strlen(text));
    hu_put_encoded(out, (hu_excerpt){(const unsigned char *)text, strlen(text)});
}

void hu_wrap(hu_encoder *out, int number, size_t start)
{
    const size_t end = out->size;
    hu_put_header(out, number, end - start);
    if (out->status != HU_OK)
        return;
    unsigned char header[LONGEST_HEADER];
    const size_t length = out->size - end;
    memcpy(header, out->data + end, length);
    memmove(out->data + start + length, out->data + start, end - start);
    memcpy(out->data + start, header, length);
}

/* All of a TensorProto that comes before its elements. */
static void put_tensor_head(hu_encoder *out, const char *name, const hu_tensor *tensor)
{
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        hu_put_integer(out, HU_TENSOR_DIMS, tensor->shape.dims[axis]);
    hu_put_integer(out, HU_TENSOR_DATA_TYPE, hu_dtype_to_onnx(tensor->dtype));
    if (name && *name)
        hu_put_string(out, HU_TENSOR_NAME, name);
    hu_put_header(out, HU_TENSOR_RAW, hu_tensor_bytes(tensor));
    if (out->status == HU_OK && out->size + hu_tensor_bytes(tensor) > HU_LARGEST_MESSAGE)
        out->status = hu_fail(out->ctx, HU_LIMIT, "%s %s is over protobuf's limit of 2 GiB",
                              hu_dtype_name(tensor->dtype), hu_shape_text(&tensor->shape).text);
}

typedef struct appender {
    hu_writer writer;
    hu_encoder *out;
} appender;

static hu_status append(hu_writer *self, const void *data, size_t size)
{
    hu_encoder *out = ((appender *)self)->out;
    hu_put_encoded(out, (hu_excerpt){data, size});
    return out->status;
}

void hu_put_tensor(hu_encoder *out, int number, const char *name, const hu_tensor *tensor)
{
    const size_t start = out->size;
    put_tensor_head(out, name, tensor);
    if (out->status == HU_OK)
        out->status = hu_write_elements(out->ctx, tensor, &(appender){{append}, out}.writer);
    hu_wrap(out, number, start);
}

static void put_shape(hu_encoder *out, const hu_type *type)
{
    const size_t start = out->size;
    for (int axis = 0; axis < type->shape.rank; axis++) {
        const size_t dim = out->size;
        if (type->shape.dims[axis] != HU_UNKNOWN_LENGTH)
            hu_put_integer(out, HU_DIM_VALUE, type->shape.dims[axis]);
        else if (type->symbols[axis])
            hu_put_string(out, HU_DIM_SYMBOL, type->symbols[axis]);
        hu_wrap(out, HU_SHAPE_DIM, dim);
    }
    hu_wrap(out, HU_TENSOR_TYPE_SHAPE, start);
}

void hu_put_info(hu_encoder *out, int number, const char *name, const hu_type *type)
{
    const size_t start = out->size;
    hu_put_string(out, HU_INFO_NAME, name);
    if (type->has_dtype) {
        const size_t inner = out->size;
        hu_put_integer(out, HU_TENSOR_TYPE_ELEMENT, hu_dtype_to_onnx(type->dtype));
        if (type->has_shape)
            put_shape(out, type);
        hu_wrap(out, HU_TYPE_TENSOR, inner);
        hu_wrap(out, HU_INFO_TYPE, inner);
    }
    hu_wrap(out, number, start);
}

/* Gives the name and the type to an attribute whose value was added from `start` on. */
static void end_attribute(hu_encoder *out, const char *name, hu_holding holds, size_t start)
{
    hu_put_string(out, HU_ATTRIBUTE_NAME, name);
    hu_put_integer(out, HU_ATTRIBUTE_TYPE, holds);
    hu_wrap(out, HU_NODE_ATTRIBUTE, start);
}

void hu_put_int_attribute(hu_encoder *out, const char *name, int64_t value)
{
    const size_t start = out->size;
    hu_put_integer(out, HU_ATTRIBUTE_INT, value);
    end_attribute(out, name, HU_HOLDS_INT, start);
}

void hu_put_ints_attribute(hu_encoder *out, const char *name, int count, const int64_t *values)
{
    const size_t start = out->size;
    for (int i = 0; i < count; i++)
        hu_put_integer(out, HU_ATTRIBUTE_INTS, values[i]);
    end_attribute(out, name, HU_HOLDS_INTS, start);
}

void hu_put_float_attribute(hu_encoder *out, const char *name, float value)
{
    const size_t start = out->size;
    put_float(out, HU_ATTRIBUTE_FLOAT, value);
    end_attribute(out, name, HU_HOLDS_FLOAT, start);
}

void hu_put_string_attribute(hu_encoder *out, const char *name, const char *text)
{
    const size_t start = out->size;
    hu_put_string(out, HU_ATTRIBUTE_STRING, text);
    end_attribute(out, name, HU_HOLDS_STRING, start);
}

void hu_put_tensor_attribute(hu_encoder *out, const char *name, const hu_tensor *tensor)
{
    const size_t start = out->size;
    hu_put_tensor(out, HU_ATTRIBUTE_TENSOR, NULL, tensor);
    end_attribute(out, name, HU_HOLDS_TENSOR, start);
}

typedef struct named_tensor {
    const char *name;
    const hu_tensor *tensor;
} named_tensor;

static hu_status write_tensor(hu_context *ctx, const void *subject, hu_writer *writer)
{
    const named_tensor *named = subject;
    hu_encoder head = {.ctx = ctx};
    put_tensor_head(&head, named->name, named->tensor);
    const hu_status status =
        head.status == HU_OK ? writer->write(writer, head.data, head.size) : head.status;
    hu_free(ctx, head.data);
    return status == HU_OK ? hu_write_elements(ctx, named->tensor, writer) : status;
}

hu_status hu_write_tensor_proto(hu_context *ctx, const char *name, const hu_tensor *tensor,
                                hu_writer *writer)
{
    return write_tensor(ctx, &(named_tensor){name, tensor}, writer);
}

hu_status hu_save_tensor_proto(hu_context *ctx, const char *path, const char *name,
                               const hu_tensor *tensor)
{
    return hu_write_file(ctx, path, write_tensor, &(named_tensor){name, tensor});
}
