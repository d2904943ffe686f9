/* Copies between strided views. They keep every bit, and neither side need be aligned. */
#ifndef HU_ORACLE_STRIDED_H
#define HU_ORACLE_STRIDED_H

#include "oracle/tensor.h"

/* Calls `function`, which is HU_SPECIALISED, with an element size that the compiler can see. */
#define HU_WITH_SIZE(size, function, ...)     \
    ((size) == 1   ? function(1, __VA_ARGS__) \
     : (size) == 2 ? function(2, __VA_ARGS__) \
     : (size) == 4 ? function(4, __VA_ARGS__) \
                   : function(8, __VA_ARGS__))
#define HU_SPECIALISED static inline __attribute__((always_inline))

/* The address `offset` elements from the view's first. */
static inline char *hu_element_at(const hu_tensor *view, int64_t offset)
{
    return (char *)view->data + offset * (int64_t)hu_dtype_size(view->dtype);
}

static inline int64_t hu_offset_at(const hu_tensor *view, const int64_t *coordinates)
{
    int64_t offset = 0;
    for (int axis = 0; axis < view->shape.rank; axis++)
        offset += coordinates[axis] * view->strides[axis];
    return offset;
}

/* The offset of the element at row-major position `flat`. */
int64_t hu_offset_of(const hu_tensor *view, int64_t flat);

/* A view, which owns nothing, of row-major elements at `data`. */
hu_tensor hu_dense_view(hu_dtype dtype, const hu_shape *shape, void *data);

/* Gives views of one shape the fewest axes, but at least one, that keep their row-major order. */
void hu_merge_view_axes(hu_tensor *views, int count);

/* Copies `count` elements that lie `stride` apart to consecutive places. */
void hu_copy_run(size_t size, const void *from, int64_t stride, int64_t count, void *to);

/* Between views of one shape and type that do not overlap, on this thread. */
void hu_copy_box(const hu_tensor *from, const hu_tensor *to);

/* The same, on as many threads as are worth starting. */
hu_status hu_copy_view(hu_context *ctx, const hu_tensor *from, const hu_tensor *to);

/* The same, to row-major order. */
hu_status hu_copy_flat(hu_context *ctx, const hu_tensor *from, void *to);

#endif
