/* A Python function as the kernel whose order is revealed. */
#include "python/native/arrays.h"

typedef struct guest {
    call running;
    /* From a tuple of what describe_memory gives, to (`__array_struct__`, type). */
    PyObject *function;
    PyObject *result; /* the last, whose memory the library is reading */
} guest;

static PyObject *describe_inputs(const hu_tensor *const *inputs, int count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *memory =
            describe_memory(hu_tensor_dtype(inputs[i]), hu_tensor_rank(inputs[i]),
                            hu_tensor_shape(inputs[i]), NULL, hu_tensor_data(inputs[i]));
        if (!memory || PyTuple_SetItem(tuple, i, memory) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static int call_function(void *user, const hu_tensor *const *inputs, size_t count,
                         hu_tensor **output)
{
    guest *caller = user;
    PyEval_RestoreThread(caller->running.thread);
    Py_CLEAR(caller->result);
    PyObject *arguments = PyErr_Occurred() ? NULL : describe_inputs(inputs, (int)count);
    if (arguments)
        caller->result = PyObject_CallFunctionObjArgs(caller->function, arguments, NULL);
    Py_XDECREF(arguments);
    PyObject *interface;
    int dtype;
    if (caller->result && PyArg_ParseTuple(caller->result, "Oi", &interface, &dtype))
        *output = wrap_array(&(handle){.context = caller->running.context}, interface, dtype);
    caller->running.thread = PyEval_SaveThread();
    return !*output;
}

static PyObject *job_reveal(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *job;
    guest caller = {0};
    PyObject *progress;
    if (!PyArg_ParseTuple(arguments, "O&OO", to_job, &job, &caller.function, &progress))
        return NULL;
    hu_report *report;
    call_begin(&caller.running, job, progress);
    hu_status status = hu_job_reveal(job->pointer, call_function, &caller, &report);
    status = call_end(&caller.running, status);
    PyObject *result = report_of(job, status, report);
    Py_XDECREF(caller.result);
    return result;
}

static PyObject *draw_order(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *used;
    const char *order;
    int tree;
    int rows;
    if (!PyArg_ParseTuple(arguments, "O&O&ii", to_context, &used, to_text, &order, &tree, &rows))
        return NULL;
    hu_report *report;
    const hu_status status = hu_draw_order(used->pointer, order, tree, rows, &report);
    return report_of(used, status, report);
}

PyMethodDef reveal_functions[] = {
    {"job_reveal", job_reveal, METH_VARARGS},
    {"draw_order", draw_order, METH_VARARGS},
    {0},
};
