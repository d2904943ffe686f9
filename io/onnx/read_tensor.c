/* TensorProto and SparseTensorProto. */
#include <inttypes.h>

#include "io/elements.h"
#include "io/inflation.h"
#include "io/onnx/onnx.h"
#include "io/onnx/reader.h"
#include "oracle/base/memory.h"

hu_status hu_check_rank(hu_context *ctx, int64_t rank)
{
    return rank <= HU_MAX_RANK
               ? HU_OK
               : hu_fail(ctx, HU_UNSUPPORTED, "tensors of more than %d axes", HU_MAX_RANK);
}

static hu_status read_dims(hu_context *ctx, hu_excerpt message, int number, hu_shape *shape)
{
    hu_repeats dims = {message, number, HU_VARINT};
    *shape = (hu_shape){0};
    for (uint64_t bits; hu_next_repeat(&dims, &bits);) {
        HU_TRY(hu_check_rank(ctx, shape->rank + 1));
        shape->dims[shape->rank++] = (int64_t)bits;
    }
    return hu_shape_check(ctx, shape);
}

/* The field that holds a type's elements when they are not raw. */
static hu_repeats typed_field(hu_excerpt message, hu_dtype dtype)
{
    switch (dtype) {
    case HU_FLOAT32:
        return (hu_repeats){message, HU_TENSOR_FLOATS, HU_FIXED32};
    case HU_FLOAT64:
        return (hu_repeats){message, HU_TENSOR_DOUBLES, HU_FIXED64};
    case HU_INT64:
        return (hu_repeats){message, HU_TENSOR_INT64S, HU_VARINT};
    case HU_UINT32:
    case HU_UINT64:
        return (hu_repeats){message, HU_TENSOR_UINT64S, HU_VARINT};
    default:
        return (hu_repeats){message, HU_TENSOR_INT32S, HU_VARINT};
    }
}

static void store(hu_tensor *tensor, int64_t index, uint64_t bits)
{
    hu_store_bits(tensor->data, hu_dtype_size(tensor->dtype), index,
                  tensor->dtype == HU_BOOL ? bits != 0 : bits);
}

hu_status hu_decode_repeats(hu_context *ctx, hu_repeats repeats, hu_dtype dtype,
                            const hu_shape *shape, hu_tensor **tensor)
{
    const int64_t count = hu_count_repeats(repeats);
    if (count != hu_shape_elements(shape))
        return hu_fail(ctx, HU_INVALID, "has %" PRId64 " elements, but %s %s needs %" PRId64, count,
                       hu_dtype_name(dtype), hu_shape_text(shape).text, hu_shape_elements(shape));
    HU_TRY(hu_tensor_new(ctx, dtype, shape, tensor));
    uint64_t bits;
    for (int64_t i = 0; i < count && hu_next_repeat(&repeats, &bits); i++)
        store(*tensor, i, bits);
    return HU_OK;
}

static bool needs_converting(hu_dtype dtype, hu_excerpt data)
{
    for (size_t i = 0; dtype == HU_BOOL && i < data.size; i++)
        if (data.data[i] > 1)
            return true;
    return HU_HOST_IS_BIG_ENDIAN;
}

/* `view` has the type and the shape. */
static hu_status share_bytes(hu_context *ctx, hu_tensor view, hu_excerpt data, hu_tensor *holder,
                             hu_tensor **tensor)
{
    if (data.size != hu_tensor_bytes(&view))
        return hu_fail(ctx, HU_INVALID, "has %zu bytes of data, but %s %s needs %zu", data.size,
                       hu_dtype_name(view.dtype), hu_shape_text(&view.shape).text,
                       hu_tensor_bytes(&view));
    if (data.size > 0 && !needs_converting(view.dtype, data)) {
        view.data = (void *)data.data;
        hu_row_major_strides(&view.shape, view.strides);
        return hu_tensor_share(ctx, &view, holder, tensor);
    }
    HU_TRY(hu_tensor_new(ctx, view.dtype, &view.shape, tensor));
    const size_t size = hu_dtype_size(view.dtype);
    for (size_t i = 0; i < data.size / size; i++)
        store(*tensor, (int64_t)i, hu_little_endian(data.data + i * size, size));
    return HU_OK;
}

/* Floats that are packed in one run lie as raw data does. */
static bool find_single_run(hu_repeats repeats, hu_field *run)
{
    hu_field another;
    return repeats.wire != HU_VARINT && hu_next_numbered(&repeats.rest, repeats.number, run) &&
           run->wire == HU_BYTES && !hu_next_numbered(&repeats.rest, repeats.number, &another);
}

hu_status hu_decode_tensor(hu_onnx_file *file, hu_excerpt message, hu_tensor **tensor)
{
    hu_context *ctx = file->ctx;
    hu_tensor view = {0};
    *tensor = NULL;
    HU_TRY(hu_dtype_from_onnx(ctx, hu_find_field(message, HU_TENSOR_DATA_TYPE).bits, &view.dtype));
    HU_TRY(read_dims(ctx, message, HU_TENSOR_DIMS, &view.shape));
    if (hu_find_field(message, HU_TENSOR_SEGMENT).number)
        return hu_fail(ctx, HU_UNSUPPORTED, "tensors in segments");
    if (hu_is_external(message)) {
        hu_excerpt data;
        hu_tensor *holder;
        HU_TRY(hu_map_external(file, message, hu_tensor_bytes(&view), &data, &holder));
        return share_bytes(ctx, view, data, holder, tensor);
    }
    const hu_repeats typed = typed_field(message, view.dtype);
    hu_field raw = hu_find_field(message, HU_TENSOR_RAW);
    if (raw.number || find_single_run(typed, &raw))
        return share_bytes(ctx, view, raw.bytes, file->bytes, tensor);
    return hu_decode_repeats(ctx, typed, view.dtype, &view.shape, tensor);
}

/* Each value has a row-major position, or else a row of coordinates. */
static hu_status scatter(hu_context *ctx, const hu_tensor *values, const hu_tensor *indices,
                         hu_tensor *dense)
{
    const hu_shape flat = {1, {hu_shape_elements(&dense->shape)}};
    const hu_shape *bounds = indices->shape.rank == 1 ? &flat : &dense->shape;
    const int64_t count = hu_shape_elements(&values->shape);
    const hu_shape expected = {indices->shape.rank == 1 ? 1 : 2, {count, bounds->rank}};
    if (values->shape.rank != 1 || indices->dtype != HU_INT64 ||
        !hu_shape_equal(&indices->shape, &expected))
        return hu_fail(ctx, HU_INVALID, "is sparse, with values %s but indices %s %s",
                       hu_shape_text(&values->shape).text, hu_dtype_name(indices->dtype),
                       hu_shape_text(&indices->shape).text);
    const size_t size = hu_dtype_size(dense->dtype);
    memset(dense->data, 0, hu_tensor_bytes(dense));
    for (int64_t i = 0; i < count; i++) {
        int64_t position = 0;
        for (int axis = 0; axis < bounds->rank; axis++) {
            const int64_t index = hu_load_integer(indices->data, HU_INT64, i * bounds->rank + axis);
            if (index < 0 || index >= bounds->dims[axis])
                return hu_fail(ctx, HU_INVALID, "is sparse, with an index %" PRId64 " outside %s",
                               index, hu_shape_text(&dense->shape).text);
            position = position * bounds->dims[axis] + index;
        }
        hu_store_bits(dense->data, size, position, hu_load_bits(values->data, size, i));
    }
    return HU_OK;
}

static hu_status make_dense(hu_onnx_file *file, hu_dtype dtype, const hu_shape *shape,
                            hu_tensor **tensor)
{
    file->filled += (uint64_t)hu_shape_elements(shape) * hu_dtype_size(dtype);
    HU_TRY(hu_check_inflation(file->ctx, "the sparse tensors", file->filled,
                              hu_tensor_bytes(file->bytes)));
    return hu_tensor_new(file->ctx, dtype, shape, tensor);
}

hu_status hu_decode_sparse_tensor(hu_onnx_file *file, hu_excerpt message, hu_tensor **tensor)
{
    hu_shape shape;
    hu_tensor *values;
    hu_tensor *indices;
    *tensor = NULL;
    HU_TRY(read_dims(file->ctx, message, HU_SPARSE_DIMS, &shape));
    HU_TRY(hu_decode_tensor(file, hu_find_field(message, HU_SPARSE_VALUES).bytes, &values));
    hu_status status =
        hu_decode_tensor(file, hu_find_field(message, HU_SPARSE_INDICES).bytes, &indices);
    if (status == HU_OK)
        status = make_dense(file, values->dtype, &shape, tensor);
    if (status == HU_OK)
        status = scatter(file->ctx, values, indices, *tensor);
    if (status != HU_OK) {
        hu_tensor_free(*tensor);
        *tensor = NULL;
    }
    hu_tensor_free(values);
    hu_tensor_free(indices);
    return status;
}

hu_status hu_read_tensor_proto(hu_context *ctx, const char *path, hu_tensor *bytes,
                               hu_tensor_list *list)
{
    const hu_excerpt message = hu_excerpt_of_bytes(bytes);
    HU_TRY(hu_check_message(ctx, message, &hu_tensor_schema, NULL));
    char *name;
    HU_TRY(hu_excerpt_copy(ctx, hu_find_field(message, HU_TENSOR_NAME).bytes, &name));
    hu_onnx_file file = {ctx, path, bytes};
    hu_tensor *tensor;
    hu_status status = hu_decode_tensor(&file, message, &tensor);
    if (status == HU_UNSUPPORTED)
        hu_set_error(ctx, "needs %s, which halfulp lacks", ctx->error);
    if (status == HU_OK)
        status = hu_tensor_list_add(ctx, list, name, tensor);
    hu_tensor_free(tensor);
    hu_onnx_file_close(&file);
    hu_free(ctx, name);
    return status;
}
