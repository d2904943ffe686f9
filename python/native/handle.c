/* The library's handles as capsules. Python may drop them in any order and on any thread, while a
 * context belongs to one thread at a time and must be freed last. */
#include "python/native/native.h"

static const char CONTEXT[] = "halfulp.context";
static const char TENSOR[] = "halfulp.tensor";
static const char JOB[] = "halfulp.job";

static void free_handle(handle *dropped)
{
    dropped->release(dropped->pointer);
    Py_XDECREF(dropped->held);
    Py_DECREF(dropped->context_capsule);
    PyMem_Free(dropped);
}

static void drop_handle(PyObject *capsule)
{
    handle *dropped = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
    if (dropped->context->is_busy) {
        dropped->next = dropped->context->orphans;
        dropped->context->orphans = dropped;
    } else {
        free_handle(dropped);
    }
}

void free_orphans(context *owner)
{
    while (owner->orphans && !owner->is_busy) {
        handle *orphan = owner->orphans;
        owner->orphans = orphan->next;
        free_handle(orphan);
    }
}

PyObject *new_handle(const handle *sibling, const char *kind, void *pointer,
                     void (*release)(void *pointer), PyObject *held)
{
    handle *made = PyMem_Malloc(sizeof *made);
    if (!made) {
        release(pointer);
        Py_XDECREF(held);
        return PyErr_NoMemory();
    }
    *made = (handle){pointer, release, sibling->context, Py_NewRef(sibling->context_capsule), held};
    PyObject *capsule = PyCapsule_New(made, kind, drop_handle);
    if (!capsule)
        free_handle(made);
    return capsule;
}

static void release_tensor(void *tensor)
{
    hu_tensor_free(tensor);
}

static void release_job(void *job)
{
    hu_job_free(job);
}

PyObject *new_tensor(const handle *sibling, hu_tensor *tensor, PyObject *held)
{
    return new_handle(sibling, TENSOR, tensor, release_tensor, held);
}

PyObject *new_job(const handle *sibling, hu_job *job)
{
    return new_handle(sibling, JOB, job, release_job, NULL);
}

int to_handle(PyObject *capsule, const char *kind, handle **result)
{
    if (!PyCapsule_IsValid(capsule, kind)) {
        PyErr_Format(PyExc_TypeError, "expected a %s", kind);
        return 0;
    }
    *result = PyCapsule_GetPointer(capsule, kind);
    if (!(*result)->context->is_busy)
        return 1;
    PyErr_SetString(PyExc_RuntimeError, "the job is running: it serves one call at a time");
    return 0;
}

int to_context(PyObject *capsule, void *result)
{
    return to_handle(capsule, CONTEXT, result);
}

int to_tensor(PyObject *capsule, void *result)
{
    return to_handle(capsule, TENSOR, result);
}

int to_job(PyObject *capsule, void *result)
{
    return to_handle(capsule, JOB, result);
}

hu_tensor *tensor_beside(const handle *sibling, PyObject *capsule)
{
    handle *tensor;
    if (!to_tensor(capsule, (void *)&tensor))
        return NULL;
    if (tensor->context == sibling->context)
        return tensor->pointer;
    PyErr_SetString(PyExc_ValueError, "the tensor is of another context");
    return NULL;
}

/* The handle of a context does not count its reference to its own capsule. */
typedef struct whole_context {
    handle handle;
    context context;
} whole_context;

static void drop_context(PyObject *capsule)
{
    whole_context *dropped = PyCapsule_GetPointer(capsule, CONTEXT);
    hu_context_free(dropped->context.library);
    PyMem_Free(dropped);
}

static PyObject *context_new(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    hu_context *library = hu_context_new(NULL);
    whole_context *made = library ? PyMem_Malloc(sizeof *made) : NULL;
    PyObject *capsule = made ? PyCapsule_New(made, CONTEXT, drop_context) : NULL;
    if (!capsule) {
        hu_context_free(library);
        PyMem_Free(made);
        return PyErr_NoMemory();
    }
    *made = (whole_context){{library, NULL, &made->context, capsule}, {library}};
    return capsule;
}

static PyObject *context_set(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *used;
    const char *name;
    const char *value;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_context, &used, to_text, &name, to_text, &value))
        return NULL;
    return result_of(used, hu_context_set(used->pointer, name, value));
}

/* The one function that may use a busy context. */
static PyObject *context_cancel(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const handle *used = PyCapsule_GetPointer(capsule, CONTEXT);
    if (!used)
        return NULL;
    hu_context_cancel(used->pointer);
    Py_RETURN_NONE;
}

PyMethodDef handle_functions[] = {
    {"context_new", context_new, METH_NOARGS},
    {"context_set", context_set, METH_VARARGS},
    {"context_cancel", context_cancel, METH_O},
    {0},
};
