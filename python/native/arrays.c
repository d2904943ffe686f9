/* NumPy's arrays to tensors and back, through its array interface: no header of NumPy's is needed,
 * and the buffer protocol is not in the limited API of 3.10. */
#include "python/native/arrays.h"

enum { MOST_AXES = 64 };

/* What `__array_struct__` points to. */
typedef struct array_interface {
    int two;
    int rank;
    char kind;
    int item_size;
    int flags;
    const intptr_t *shape;
    const intptr_t *strides; /* in bytes */
    const void *data;
} array_interface;

static int size_of(int dtype)
{
    static const int sizes[] = {
        [HU_FLOAT32] = 4, [HU_FLOAT64] = 8, [HU_FLOAT16] = 2, [HU_BFLOAT16] = 2, [HU_INT8] = 1,
        [HU_INT16] = 2,   [HU_INT32] = 4,   [HU_INT64] = 8,   [HU_UINT8] = 1,    [HU_UINT16] = 2,
        [HU_UINT32] = 4,  [HU_UINT64] = 8,  [HU_BOOL] = 1};
    return dtype >= 0 && dtype <= HU_BOOL ? sizes[dtype] : 0;
}

static bool read_layout(const array_interface *array, int dtype, int64_t *shape, int64_t *strides)
{
    if (array->two != 2 || array->rank > MOST_AXES || size_of(dtype) == 0 ||
        array->item_size != size_of(dtype))
        return false;
    bool is_empty = false;
    bool is_whole = true;
    for (int axis = 0; axis < array->rank; axis++) {
        shape[axis] = array->shape[axis];
        strides[axis] = array->strides[axis] / array->item_size;
        is_empty |= shape[axis] == 0;
        is_whole &= shape[axis] == 1 || array->strides[axis] % array->item_size == 0;
    }
    return is_empty || is_whole;
}

hu_tensor *wrap_array(const handle *used, PyObject *interface, int dtype)
{
    const array_interface *array = PyCapsule_GetPointer(interface, NULL);
    int64_t shape[MOST_AXES];
    int64_t strides[MOST_AXES];
    if (!array)
        return NULL;
    if (!read_layout(array, dtype, shape, strides)) {
        PyErr_SetString(PyExc_ValueError, "the array's layout does not fit its type");
        return NULL;
    }
    hu_tensor *tensor;
    const hu_status status = hu_tensor_wrap(used->context->library, (hu_dtype)dtype, array->rank,
                                            shape, strides, array->data, &tensor);
    Py_XDECREF(result_of(used, status));
    return tensor;
}

static PyObject *tensor_wrap(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *used;
    PyObject *interface;
    int dtype;
    if (!PyArg_ParseTuple(arguments, "O&Oi", to_context, &used, &interface, &dtype))
        return NULL;
    hu_tensor *tensor = wrap_array(used, interface, dtype);
    return tensor ? new_tensor(used, tensor, Py_NewRef(interface)) : NULL;
}

static PyObject *tensor_load(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *used;
    const char *source;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_context, &used, to_text, &source))
        return NULL;
    hu_tensor *tensor;
    call running;
    call_begin(&running, used, Py_None);
    const hu_status status = call_end(&running, hu_tensor_load(used->pointer, source, &tensor));
    if (status == HU_OK)
        return new_tensor(used, tensor, NULL);
    hu_tensor_free(tensor);
    return result_of(used, status);
}

static PyObject *new_tuple(int count, const int64_t *values, int64_t factor)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *value = PyLong_FromLongLong(values[i] * factor);
        if (!value || PyTuple_SetItem(tuple, i, value) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *describe_memory(hu_dtype dtype, int rank, const int64_t *shape, const int64_t *strides,
                          const void *data)
{
    return Py_BuildValue("iNNN", (int)dtype, new_tuple(rank, shape, 1),
                         strides ? new_tuple(rank, strides, size_of((int)dtype))
                                 : Py_NewRef(Py_None),
                         PyLong_FromVoidPtr((void *)data));
}

static PyObject *tensor_memory(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    handle *used;
    if (!to_tensor(capsule, (void *)&used))
        return NULL;
    const hu_tensor *tensor = used->pointer;
    return describe_memory(hu_tensor_dtype(tensor), hu_tensor_rank(tensor), hu_tensor_shape(tensor),
                           hu_tensor_strides(tensor), hu_tensor_data(tensor));
}

PyMethodDef array_functions[] = {
    {"tensor_wrap", tensor_wrap, METH_VARARGS},
    {"tensor_load", tensor_load, METH_VARARGS},
    {"tensor_memory", tensor_memory, METH_O},
    {0},
};
