#include "oracle/convert.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/base/parallel.h"

void hu_tensor_read_reals(const hu_tensor *tensor, int64_t first, int64_t count, double *values)
{
    if (tensor->dtype == HU_FLOAT64) {
        hu_tensor_read(tensor, first, count, values);
        return;
    }
    uint64_t stored[HU_CHUNK];
    hu_tensor_read(tensor, first, count, stored);
    if (tensor->dtype == HU_FLOAT32)
        for (int64_t i = 0; i < count; i++)
            values[i] = hu_load_real(stored, HU_FLOAT32, i);
    else if (hu_dtype_format(tensor->dtype))
        for (int64_t i = 0; i < count; i++)
            values[i] = hu_load_real(stored, tensor->dtype, i);
    else
        for (int64_t i = 0; i < count; i++)
            values[i] = tensor->dtype == HU_UINT64
                            ? (double)stored[i]
                            : (double)hu_load_integer(stored, tensor->dtype, i);
}

bool hu_tensor_is_finite(const hu_tensor *tensor)
{
    const int64_t count = hu_shape_elements(&tensor->shape);
    const hu_loose_float *floats = tensor->data;
    int32_t has_special = 0;
    if (tensor->dtype == HU_FLOAT32)
        for (int64_t i = 0; i < count; i++)
            has_special |= !(fabsf(floats[i]) < INFINITY);
    else
        for (int64_t i = 0; i < count; i++)
            has_special |= !isfinite(hu_load_real(tensor->data, tensor->dtype, i));
    return !has_special;
}

enum { CHUNKS_PER_TASK = 128 };

typedef struct map_job {
    const hu_tensor *from;
    hu_tensor *to;
    hu_chunk_fn change;
    const void *shared;
} map_job;

static void store_chunk(hu_tensor *to, int64_t first, int64_t count, const double *values)
{
    float *floats = to->data;
    if (to->dtype == HU_FLOAT64)
        memcpy((double *)to->data + first, values, (size_t)count * sizeof *values);
    else if (to->dtype == HU_FLOAT32)
        for (int64_t i = 0; i < count; i++)
            floats[first + i] = (float)values[i];
    else
        for (int64_t i = 0; i < count; i++)
            hu_store_real(to->data, to->dtype, first + i, values[i]);
}

static void map_chunks(void *shared, int worker, int64_t task)
{
    (void)worker;
    const map_job *job = shared;
    const int64_t start = task * CHUNKS_PER_TASK * HU_CHUNK;
    const int64_t end =
        hu_min(start + (int64_t)CHUNKS_PER_TASK * HU_CHUNK, hu_shape_elements(&job->to->shape));
    for (int64_t first = start; first < end; first += HU_CHUNK) {
        const int64_t count = hu_min(HU_CHUNK, end - first);
        double values[HU_CHUNK];
        hu_tensor_read_reals(job->from, first, count, values);
        if (job->change)
            job->change(job->shared, first, count, values);
        store_chunk(job->to, first, count, values);
    }
}

hu_status hu_tensor_map(hu_context *ctx, const hu_tensor *tensor, hu_dtype dtype,
                        hu_chunk_fn change, const void *shared, hu_tensor **mapped)
{
    HU_TRY(hu_tensor_new(ctx, dtype, &tensor->shape, mapped));
    map_job job = {tensor, *mapped, change, shared};
    const int64_t tasks =
        hu_ceil_div(hu_shape_elements(&tensor->shape), (int64_t)CHUNKS_PER_TASK * HU_CHUNK);
    const hu_status status =
        hu_parallel(ctx, "converting", hu_worker_count(ctx, tasks), tasks, map_chunks, &job);
    if (status != HU_OK) {
        hu_tensor_free(*mapped);
        *mapped = NULL;
    }
    return status;
}

hu_status hu_tensor_zeros(hu_context *ctx, hu_dtype dtype, const hu_shape *shape, hu_tensor **zeros)
{
    static const uint64_t zero = 0;
    static const int64_t no_strides[HU_MAX_RANK] = {0};
    return hu_tensor_adopt(ctx, dtype, shape, no_strides, (void *)&zero, NULL, zeros);
}

/* Whole numbers below 2^53 in size, which is all that a change of type by a runtime needs. */
static bool store_whole(hu_tensor *to, int64_t index, double value)
{
    if (!(fabs(value) < 0x1p53) || value != rint(value))
        return false;
    const int64_t whole = (int64_t)value;
    hu_store_bits(to->data, hu_dtype_size(to->dtype), index, (uint64_t)whole);
    return hu_load_integer(to->data, to->dtype, index) == whole &&
           (to->dtype != HU_BOOL || whole <= 1);
}

hu_status hu_tensor_as_integers(hu_context *ctx, const hu_tensor *tensor, hu_dtype dtype,
                                hu_tensor **copy)
{
    HU_TRY(hu_tensor_new(ctx, dtype, &tensor->shape, copy));
    const int64_t elements = hu_shape_elements(&tensor->shape);
    bool fits = true;
    for (int64_t first = 0; first < elements && fits; first += HU_CHUNK) {
        const int64_t count = hu_min(HU_CHUNK, elements - first);
        double values[HU_CHUNK];
        hu_tensor_read_reals(tensor, first, count, values);
        for (int64_t i = 0; i < count && fits; i++)
            fits = store_whole(*copy, first + i, values[i]);
    }
    if (!fits) {
        hu_tensor_free(*copy);
        *copy = NULL;
    }
    return HU_OK;
}
