/* The public face of tensors: wrapping, loading, looking inside, and comparing two sources. */
#include "api/entry.h"
#include "audit/diff.h"
#include "io/source.h"

hu_status hu_tensor_wrap(hu_context *context, hu_dtype dtype, int rank, const int64_t *shape,
                         const int64_t *strides, const void *data, hu_tensor **tensor)
{
    *tensor = NULL;
    if ((unsigned)dtype >= HU_DTYPE_COUNT)
        return hu_fail(context, HU_INVALID, "%d is not an element type", (int)dtype);
    if (rank > HU_MAX_RANK)
        return hu_fail(context, HU_LIMIT, "%d axes are over the limit of %d", rank, HU_MAX_RANK);
    if (rank < 0 || (rank > 0 && !shape))
        return hu_fail(context, HU_INVALID, "a tensor needs a shape, and a rank of 0 or more");
    hu_shape checked = {.rank = rank};
    for (int axis = 0; axis < rank; axis++)
        checked.dims[axis] = shape[axis];
    HU_TRY(hu_shape_check(context, &checked));
    if (hu_shape_elements(&checked) == 0)
        return hu_tensor_new(context, dtype, &checked, tensor);
    if (!data || (uintptr_t)data % hu_dtype_size(dtype) != 0)
        return hu_fail(context, HU_INVALID, "the data is NULL, or not aligned for %s",
                       hu_dtype_name(dtype));

    /* The stride of an axis of length 1 means nothing, and frameworks leave anything there. */
    int64_t cleaned[HU_MAX_RANK];
    hu_row_major_strides(&checked, cleaned);
    for (int axis = 0; axis < rank && strides; axis++)
        cleaned[axis] = shape[axis] > 1 ? strides[axis] : cleaned[axis];
    return hu_tensor_adopt(context, dtype, &checked, cleaned, (void *)data, NULL, tensor);
}

static hu_status read_all(hu_context *ctx, const char *source, hu_tensor_list *list)
{
    HU_TRY(hu_read_source(ctx, source, &(hu_source_options){0}, list));
    return list->count > 0 ? HU_OK : hu_fail(ctx, HU_INVALID, "%s: holds no tensor", source);
}

static hu_status load(hu_context *ctx, const char *source, hu_tensor **tensor)
{
    hu_tensor_list list = {0};
    hu_status status = read_all(ctx, source, &list);
    if (status == HU_OK && list.count > 1)
        status = hu_fail(ctx, HU_INVALID, "%s: holds %zu tensors, not one", source, list.count);
    if (status == HU_OK)
        *tensor = hu_tensor_retain(list.items->tensor);
    hu_tensor_list_free(ctx, &list);
    return status;
}

hu_status hu_tensor_load(hu_context *context, const char *source, hu_tensor **tensor)
{
    *tensor = NULL;
    HU_RETURN_GUARDED(load(context, source, tensor));
}

static hu_status diff(hu_context *ctx, const char *first, const char *second, hu_report **report)
{
    hu_tensor_list sides[2] = {{0}};
    hu_status status = read_all(ctx, first, &sides[0]);
    if (status == HU_OK)
        status = read_all(ctx, second, &sides[1]);
    if (status == HU_OK)
        status = hu_report_diff(ctx, &sides[0], &sides[1], report);
    hu_tensor_list_free(ctx, &sides[0]);
    hu_tensor_list_free(ctx, &sides[1]);
    return status;
}

hu_status hu_diff(hu_context *context, const char *first, const char *second, hu_report **report)
{
    HU_RETURN_WORK(context, report, diff(context, first, second, report));
}

static hu_status diff_tensors(hu_context *ctx, size_t count, const char *const *names,
                              hu_tensor *const *first, hu_tensor *const *second, hu_report **report)
{
    hu_tensor_list sides[2] = {{0}};
    hu_status status = HU_OK;
    for (size_t i = 0; i < count && status == HU_OK; i++) {
        if (!names[i])
            status = hu_fail(ctx, HU_INVALID, "the name of pair %zu is NULL", i);
        if (status == HU_OK && first[i])
            status = hu_tensor_list_add(ctx, &sides[0], names[i], first[i]);
        if (status == HU_OK && second[i])
            status = hu_tensor_list_add(ctx, &sides[1], names[i], second[i]);
    }
    if (status == HU_OK && (sides[0].count == 0 || sides[1].count == 0))
        status = hu_fail(ctx, HU_INVALID, "the %s side holds no tensor",
                         sides[0].count == 0 ? "first" : "second");
    if (status == HU_OK)
        status = hu_report_diff(ctx, &sides[0], &sides[1], report);
    hu_tensor_list_free(ctx, &sides[0]);
    hu_tensor_list_free(ctx, &sides[1]);
    return status;
}

hu_status hu_diff_tensors(hu_context *context, const char *const *names, hu_tensor *const *first,
                          hu_tensor *const *second, size_t count, hu_report **report)
{
    HU_RETURN_WORK(context, report, diff_tensors(context, count, names, first, second, report));
}

hu_dtype hu_tensor_dtype(const hu_tensor *tensor)
{
    return tensor->dtype;
}

int hu_tensor_rank(const hu_tensor *tensor)
{
    return tensor->shape.rank;
}

const int64_t *hu_tensor_shape(const hu_tensor *tensor)
{
    return tensor->shape.dims;
}

const int64_t *hu_tensor_strides(const hu_tensor *tensor)
{
    return tensor->strides;
}

const void *hu_tensor_data(const hu_tensor *tensor)
{
    return tensor->data;
}
