/* Reads a DLPack capsule, which NumPy cannot do for bfloat16. The capsule is not consumed: it frees
 * the memory itself when it is dropped. */
#include "python/native/arrays.h"

enum { CPU = 1, CUDA_HOST = 3, ROCM_HOST = 11 };
enum { SIGNED = 0, UNSIGNED = 1, FLOAT = 2, BFLOAT = 4, BOOLEAN = 6 };

/* The start of a "dltensor". */
typedef struct packed_tensor {
    const char *data;
    int32_t device_type;
    int32_t device_number;
    int32_t rank;
    uint8_t kind;
    uint8_t bits;
    uint16_t lanes;
    const int64_t *shape;
    const int64_t *strides; /* in elements; NULL for row-major */
    uint64_t byte_offset;
} packed_tensor;

/* A "dltensor_versioned". */
typedef struct versioned_tensor {
    uint32_t major;
    uint32_t minor;
    void *manager;
    void (*release)(struct versioned_tensor *self);
    uint64_t flags;
    packed_tensor tensor;
} versioned_tensor;

static const packed_tensor *unpack(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, "dltensor"))
        return PyCapsule_GetPointer(capsule, "dltensor");
    if (!PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        PyErr_SetString(PyExc_TypeError, "this is not a DLPack capsule, or it has been used");
        return NULL;
    }
    const versioned_tensor *versioned = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (versioned->major == 1)
        return &versioned->tensor;
    PyErr_Format(PyExc_BufferError, "DLPack %u is not supported, only 1", versioned->major);
    return NULL;
}

static PyObject *dlpack_memory(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    static const struct {
        int kind;
        int bits;
        hu_dtype dtype;
    } types[] = {{FLOAT, 32, HU_FLOAT32},   {FLOAT, 64, HU_FLOAT64},   {FLOAT, 16, HU_FLOAT16},
                 {BFLOAT, 16, HU_BFLOAT16}, {SIGNED, 8, HU_INT8},      {SIGNED, 16, HU_INT16},
                 {SIGNED, 32, HU_INT32},    {SIGNED, 64, HU_INT64},    {UNSIGNED, 8, HU_UINT8},
                 {UNSIGNED, 16, HU_UINT16}, {UNSIGNED, 32, HU_UINT32}, {UNSIGNED, 64, HU_UINT64},
                 {BOOLEAN, 8, HU_BOOL}};
    const packed_tensor *tensor = unpack(capsule);
    if (!tensor)
        return NULL;
    if (tensor->device_type != CPU && tensor->device_type != CUDA_HOST &&
        tensor->device_type != ROCM_HOST)
        return PyErr_Format(PyExc_BufferError,
                            "the array is on a device (DLPack's type %d): copy it to the CPU",
                            tensor->device_type);
    for (size_t i = 0; i < sizeof types / sizeof *types && tensor->lanes == 1; i++)
        if (types[i].kind == tensor->kind && types[i].bits == tensor->bits)
            return describe_memory(types[i].dtype, tensor->rank, tensor->shape, tensor->strides,
                                   tensor->data ? tensor->data + tensor->byte_offset : NULL);
    Py_RETURN_NONE;
}

PyMethodDef dlpack_functions[] = {
    {"dlpack_memory", dlpack_memory, METH_O},
    {0},
};
