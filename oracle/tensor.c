#include "oracle/tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/strided.h"

hu_status hu_shape_check(hu_context *ctx, const hu_shape *shape)
{
    int64_t elements = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] < 0)
            return hu_fail(ctx, HU_INVALID, "the shape %s has a negative length",
                           hu_shape_text(shape).text);
        if (__builtin_mul_overflow(elements, hu_max(shape->dims[axis], 1), &elements) ||
            elements > HU_MAX_ELEMENTS)
            return hu_fail(ctx, HU_LIMIT, "the shape %s is over the limit of 2^48 elements",
                           hu_shape_text(shape).text);
    }
    return HU_OK;
}

int64_t hu_shape_elements(const hu_shape *shape)
{
    int64_t elements = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        elements *= shape->dims[axis];
    return elements;
}

bool hu_shape_equal(const hu_shape *a, const hu_shape *b)
{
    return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0;
}

void hu_row_major_strides(const hu_shape *shape, int64_t *strides)
{
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        stride *= hu_max(shape->dims[axis], 1);
    }
}

void hu_unravel(const hu_shape *shape, int64_t flat, int64_t *coordinates)
{
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        coordinates[axis] = flat % shape->dims[axis];
        flat /= shape->dims[axis];
    }
}

hu_list_text hu_integers_text(int count, const int64_t *values)
{
    hu_list_text list = {"["};
    size_t length = 1;
    for (int i = 0; i < count; i++)
        length += (size_t)snprintf(list.text + length, sizeof list.text - length, "%s%" PRId64,
                                   i > 0 ? "," : "", values[i]);
    list.text[length] = ']';
    return list;
}

hu_list_text hu_shape_text(const hu_shape *shape)
{
    return hu_integers_text(shape->rank, shape->dims);
}

hu_status hu_tensor_adopt(hu_context *ctx, hu_dtype dtype, const hu_shape *shape,
                          const int64_t *strides, void *data, void *owned, hu_tensor **tensor)
{
    *tensor = NULL;
    HU_TRY(hu_shape_check(ctx, shape));
    HU_TRY(hu_alloc(ctx, 1, sizeof **tensor, tensor));
    **tensor = (hu_tensor){
        .ctx = ctx, .references = 1, .dtype = dtype, .shape = *shape, .data = data, .owned = owned};
    if (strides)
        memcpy((*tensor)->strides, strides, (size_t)shape->rank * sizeof *strides);
    else
        hu_row_major_strides(shape, (*tensor)->strides);
    return HU_OK;
}

hu_status hu_tensor_new(hu_context *ctx, hu_dtype dtype, const hu_shape *shape, hu_tensor **tensor)
{
    *tensor = NULL;
    HU_TRY(hu_shape_check(ctx, shape));
    void *data;
    HU_TRY(hu_alloc(ctx, (size_t)hu_shape_elements(shape), hu_dtype_size(dtype), &data));
    const hu_status status = hu_tensor_adopt(ctx, dtype, shape, NULL, data, data, tensor);
    if (status != HU_OK)
        hu_free(ctx, data);
    return status;
}

hu_status hu_tensor_share(hu_context *ctx, const hu_tensor *view, hu_tensor *holder,
                          hu_tensor **tensor)
{
    HU_TRY(
        hu_tensor_adopt(ctx, view->dtype, &view->shape, view->strides, view->data, NULL, tensor));
    (*tensor)->parent = hu_tensor_retain(holder->parent ? holder->parent : holder);
    return HU_OK;
}

hu_tensor *hu_tensor_retain(hu_tensor *tensor)
{
    tensor->references++;
    return tensor;
}

void hu_tensor_free(hu_tensor *tensor)
{
    while (tensor && --tensor->references == 0) {
        hu_tensor *parent = tensor->parent;
        if (tensor->mapped > 0)
            munmap(tensor->data, tensor->mapped);
        hu_free(tensor->ctx, tensor->owned);
        hu_free(tensor->ctx, tensor);
        tensor = parent;
    }
}

size_t hu_tensor_bytes(const hu_tensor *tensor)
{
    return (size_t)hu_shape_elements(&tensor->shape) * hu_dtype_size(tensor->dtype);
}

bool hu_tensor_is_dense(const hu_tensor *tensor)
{
    int64_t expected[HU_MAX_RANK];
    hu_row_major_strides(&tensor->shape, expected);
    for (int axis = 0; axis < tensor->shape.rank; axis++)
        if (tensor->shape.dims[axis] > 1 && tensor->strides[axis] != expected[axis])
            return hu_shape_elements(&tensor->shape) == 0;
    return true;
}

void hu_tensor_read(const hu_tensor *tensor, int64_t first, int64_t count, void *destination)
{
    if (count == 0)
        return;
    const size_t size = hu_dtype_size(tensor->dtype);
    if (hu_tensor_is_dense(tensor)) {
        memcpy(destination, (const char *)tensor->data + (size_t)first * size,
               (size_t)count * size);
        return;
    }
    hu_tensor merged = *tensor;
    hu_merge_view_axes(&merged, 1);
    int64_t blocks[HU_MAX_RANK];
    hu_row_major_strides(&merged.shape, blocks);
    for (int64_t done = 0; done < count;) {
        /* The largest box that starts here: whole blocks of the outermost axis that has one. */
        const int64_t position = first + done;
        int axis = 0;
        while (position % blocks[axis] != 0 || blocks[axis] > count - done)
            axis++;
        hu_tensor box = merged;
        const int64_t length = merged.shape.dims[axis];
        for (int outer = 0; outer < axis; outer++)
            box.shape.dims[outer] = 1;
        box.shape.dims[axis] =
            hu_min((count - done) / blocks[axis], length - position / blocks[axis] % length);
        box.data = hu_element_at(&merged, hu_offset_of(&merged, position));
        const hu_tensor to =
            hu_dense_view(box.dtype, &box.shape, (char *)destination + (size_t)done * size);
        hu_copy_box(&box, &to);
        done += hu_shape_elements(&box.shape);
    }
}

hu_status hu_tensor_copy(hu_context *ctx, const hu_tensor *tensor, hu_tensor **copy)
{
    HU_TRY(hu_tensor_new(ctx, tensor->dtype, &tensor->shape, copy));
    const hu_status status = hu_copy_flat(ctx, tensor, (*copy)->data);
    if (status != HU_OK) {
        hu_tensor_free(*copy);
        *copy = NULL;
    }
    return status;
}

hu_status hu_tensor_dense(hu_context *ctx, hu_tensor *tensor, hu_tensor **dense)
{
    if (!hu_tensor_is_dense(tensor) || (uintptr_t)tensor->data % hu_dtype_size(tensor->dtype) != 0)
        return hu_tensor_copy(ctx, tensor, dense);
    *dense = hu_tensor_retain(tensor);
    return HU_OK;
}

hu_status hu_tensor_list_add(hu_context *ctx, hu_tensor_list *list, const char *name,
                             hu_tensor *tensor)
{
    HU_TRY(hu_reserve(ctx, list->count + 1, sizeof *list->items, &list->items, &list->capacity));
    char *copy;
    HU_TRY(hu_copy_string(ctx, name, strlen(name), &copy));
    list->items[list->count++] = (hu_named_tensor){copy, hu_tensor_retain(tensor)};
    return HU_OK;
}

hu_tensor *hu_tensor_list_find(const hu_tensor_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return list->items[i].tensor;
    return NULL;
}

void hu_tensor_list_free(hu_context *ctx, hu_tensor_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        hu_free(ctx, list->items[i].name);
        hu_tensor_free(list->items[i].tensor);
    }
    hu_free(ctx, list->items);
    *list = (hu_tensor_list){0};
}
