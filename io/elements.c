#include "io/elements.h"

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

enum { PIECE_BYTES = 1 << 20, MOST_SURPLUS_BYTES = 1 << 26 };

static void swap_bytes(void *data, size_t size, int64_t count)
{
    for (int64_t i = 0; size > 1 && i < count; i++)
        hu_store_bits(data, size, i,
                      __builtin_bswap64(hu_load_bits(data, size, i)) >> (64 - 8 * size));
}

/* Adds what is left to extent->found, but gives up on a stream that may be endless. */
static hu_status count_surplus(hu_reader *reader, hu_extent *extent)
{
    char scrap[4096];
    for (size_t got = sizeof scrap; got == sizeof scrap && !extent->or_more;) {
        HU_TRY(reader->read(reader, scrap, sizeof scrap, &got));
        extent->found += (int64_t)got;
        extent->or_more = extent->found - extent->needed >= MOST_SURPLUS_BYTES;
    }
    return HU_OK;
}

static void arrange(const hu_packing *packing, hu_tensor *tensor)
{
    const int64_t count = hu_shape_elements(&packing->shape);
    if (packing->big_endian != HU_HOST_IS_BIG_ENDIAN)
        swap_bytes(tensor->data, hu_dtype_size(packing->dtype), count);
    if (packing->dtype == HU_BOOL) {
        uint8_t *truths = tensor->data;
        for (int64_t i = 0; i < count; i++)
            truths[i] = truths[i] != 0;
    }
    int64_t stride = 1;
    for (int axis = 0; packing->column_major && axis < packing->shape.rank; axis++) {
        tensor->strides[axis] = stride;
        stride *= hu_max(packing->shape.dims[axis], 1);
    }
}

hu_status hu_read_elements(hu_context *ctx, hu_reader *reader, int64_t consumed,
                           const hu_packing *packing, hu_extent *extent, hu_tensor **tensor)
{
    *tensor = NULL;
    HU_TRY(hu_shape_check(ctx, &packing->shape));
    *extent = (hu_extent){.needed = hu_shape_elements(&packing->shape) *
                                    (int64_t)hu_dtype_size(packing->dtype),
                          .found = reader->size - consumed};
    if (reader->size != HU_UNKNOWN_SIZE && extent->found != extent->needed)
        return HU_OK;

    hu_tensor *filled;
    HU_TRY(hu_tensor_new(ctx, packing->dtype, &packing->shape, &filled));
    size_t got = 0;
    hu_status status = reader->read(reader, filled->data, (size_t)extent->needed, &got);
    extent->found = (int64_t)got;
    /* Reaching the end is also what makes an archive check its member's CRC. */
    if (status == HU_OK && extent->found == extent->needed)
        status = count_surplus(reader, extent);
    if (status != HU_OK || extent->found != extent->needed) {
        hu_tensor_free(filled);
        return status;
    }
    arrange(packing, filled);
    *tensor = filled;
    return HU_OK;
}

hu_status hu_view_elements(hu_context *ctx, hu_tensor *bytes, size_t offset,
                           const hu_packing *packing, hu_tensor **tensor)
{
    hu_tensor view = {
        .dtype = packing->dtype, .shape = packing->shape, .data = (char *)bytes->data + offset};
    hu_row_major_strides(&view.shape, view.strides);
    if (packing->dtype != HU_BOOL && packing->big_endian == HU_HOST_IS_BIG_ENDIAN &&
        !packing->column_major)
        return hu_tensor_share(ctx, &view, bytes, tensor);
    hu_memory_reader from = hu_reader_of_memory(view.data, hu_tensor_bytes(&view));
    hu_extent extent;
    return hu_read_elements(ctx, &from.reader, 0, packing, &extent, tensor);
}

hu_status hu_write_elements(hu_context *ctx, const hu_tensor *tensor, hu_writer *writer)
{
    const size_t size = hu_dtype_size(tensor->dtype);
    const int64_t total = hu_shape_elements(&tensor->shape);
    const int64_t piece = hu_min(total, PIECE_BYTES / (int64_t)size);
    char *buffer = NULL;
    if (HU_HOST_IS_BIG_ENDIAN || !hu_tensor_is_dense(tensor))
        HU_TRY(hu_alloc(ctx, (size_t)piece, size, &buffer));

    hu_status status = HU_OK;
    for (int64_t first = 0; first < total && status == HU_OK; first += piece) {
        const int64_t count = hu_min(piece, total - first);
        if (buffer) {
            hu_tensor_read(tensor, first, count, buffer);
            if (HU_HOST_IS_BIG_ENDIAN)
                swap_bytes(buffer, size, count);
        }
        const char *bytes = buffer ? buffer : (const char *)tensor->data + (size_t)first * size;
        status = writer->write(writer, bytes, (size_t)count * size);
    }
    hu_free(ctx, buffer);
    return status;
}
