/* Tensors as strided views, with shared ownership of their memory. */
#ifndef HU_ORACLE_TENSOR_H
#define HU_ORACLE_TENSOR_H

#include "oracle/dtype.h"

enum { HU_MAX_RANK = 16 };

/* The product of a shape's non-zero lengths may not exceed this, which keeps index arithmetic far
 * from overflow and every count exact as a double. */
#define HU_MAX_ELEMENTS (INT64_C(1) << 48)

typedef struct hu_shape {
    int rank;
    int64_t dims[HU_MAX_RANK];
} hu_shape;

/* Read-only once filled. Element (i, j, ...) is at data[i * strides[0] + j * strides[1] + ...]. */
struct hu_tensor {
    hu_context *ctx;
    int references;
    hu_dtype dtype;
    hu_shape shape;
    int64_t strides[HU_MAX_RANK]; /* in elements */
    /* A mapped file's elements need not be aligned: read them with hu_load_bits and its like, or
     * with memcpy, unless the tensor comes from hu_tensor_new or hu_tensor_dense. */
    void *data;
    /* At most one of these holds the memory; none does for a view of the caller's. */
    void *owned;       /* from hu_alloc */
    size_t mapped;     /* the length of the mapping at `data` */
    hu_tensor *parent; /* which has no parent itself */
};

/* Refuses a negative length, and more than HU_MAX_ELEMENTS. */
hu_status hu_shape_check(hu_context *ctx, const hu_shape *shape);

/* Needs a checked shape. */
int64_t hu_shape_elements(const hu_shape *shape);
bool hu_shape_equal(const hu_shape *a, const hu_shape *b);
void hu_row_major_strides(const hu_shape *shape, int64_t *strides);

/* The coordinates of the element at row-major position `flat`. */
void hu_unravel(const hu_shape *shape, int64_t flat, int64_t *coordinates);

/* Short strings by value, for use inside a printf call: hu_shape_text(&shape).text is "[2,3]". */
typedef struct hu_list_text {
    char text[HU_MAX_RANK * 21 + 3];
} hu_list_text;

hu_list_text hu_integers_text(int count, const int64_t *values);
hu_list_text hu_shape_text(const hu_shape *shape);

/* A row-major tensor whose elements are not yet set. Checks the shape. */
hu_status hu_tensor_new(hu_context *ctx, hu_dtype dtype, const hu_shape *shape, hu_tensor **tensor);

/* A tensor on existing memory; NULL strides mean row-major. Checks the shape. It takes over `owned`
 * (from hu_alloc, or NULL) only on success. */
hu_status hu_tensor_adopt(hu_context *ctx, hu_dtype dtype, const hu_shape *shape,
                          const int64_t *strides, void *data, void *owned, hu_tensor **tensor);

/* A tensor like `view`, whose elements lie in the memory of `holder`, which it keeps alive. */
hu_status hu_tensor_share(hu_context *ctx, const hu_tensor *view, hu_tensor *holder,
                          hu_tensor **tensor);

/* Another reference, to be given up with hu_tensor_free. */
hu_tensor *hu_tensor_retain(hu_tensor *tensor);

size_t hu_tensor_bytes(const hu_tensor *tensor); /* that a row-major copy takes */
bool hu_tensor_is_dense(const hu_tensor *tensor);

/* Copies every bit of the elements at row-major positions [first, first + count). */
void hu_tensor_read(const hu_tensor *tensor, int64_t first, int64_t count, void *destination);

/* A row-major copy. */
hu_status hu_tensor_copy(hu_context *ctx, const hu_tensor *tensor, hu_tensor **copy);

/* The tensor itself, retained, if it is row-major and aligned; otherwise a copy. */
hu_status hu_tensor_dense(hu_context *ctx, hu_tensor *tensor, hu_tensor **dense);

/* What a source says of a tensor's place in its model, if anything. */
typedef enum hu_side { HU_SIDE_UNKNOWN, HU_SIDE_INPUT, HU_SIDE_OUTPUT } hu_side;

/* Tensors by name, in the order added. Start with all zeros. */
typedef struct hu_named_tensor {
    char *name;
    hu_tensor *tensor;
    hu_side side;
    bool is_untyped; /* a raw file's bytes, as uint8: only the model knows their type and shape */
} hu_named_tensor;

typedef struct hu_tensor_list {
    hu_named_tensor *items;
    size_t count;
    size_t capacity;
} hu_tensor_list;

/* Copies the name and retains the tensor. */
hu_status hu_tensor_list_add(hu_context *ctx, hu_tensor_list *list, const char *name,
                             hu_tensor *tensor);
hu_tensor *hu_tensor_list_find(const hu_tensor_list *list, const char *name);
void hu_tensor_list_free(hu_context *ctx, hu_tensor_list *list);

#endif
