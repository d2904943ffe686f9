/* Jobs, and the other functions that give a report. */
#include "python/native/native.h"

static PyObject *job_new(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *used;
    const char *subject;
    int is_model;
    if (!PyArg_ParseTuple(arguments, "O&O&p", to_context, &used, to_optional_text, &subject,
                          &is_model))
        return NULL;
    hu_job *job = NULL;
    call running;
    if (is_model)
        call_begin(&running, used, Py_None);
    hu_status status = hu_job_new(used->pointer, subject, &job);
    if (is_model)
        status = call_end(&running, status);
    if (status == HU_OK)
        return new_job(used, job);
    hu_job_free(job);
    return result_of(used, status);
}

static PyObject *job_set(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *job;
    const char *name;
    const char *value;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_job, &job, to_text, &name, to_text, &value))
        return NULL;
    return result_of(job, hu_job_set(job->pointer, name, value));
}

static PyObject *job_add_node(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *job;
    const char *op;
    const char *output;
    PyObject *names;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O!", to_job, &job, to_text, &op, to_text, &output,
                          &PyTuple_Type, &names))
        return NULL;
    const Py_ssize_t count = PyTuple_Size(names);
    const char **inputs = (const char **)PyMem_Calloc((size_t)count + 1, sizeof(char *));
    if (!inputs)
        return PyErr_NoMemory();
    Py_ssize_t read = 0;
    while (read < count && to_optional_text(PyTuple_GetItem(names, read), (void *)&inputs[read]))
        read++;
    PyObject *result =
        read == count
            ? result_of(job, hu_job_add_node(job->pointer, op, output, inputs, (size_t)count))
            : NULL;
    PyMem_Free((void *)inputs);
    return result;
}

/* A negative sample means that there is only the one. */
static PyObject *job_add_input(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *job;
    const char *name;
    int sample;
    PyObject *capsule;
    if (!PyArg_ParseTuple(arguments, "O&O&iO", to_job, &job, to_optional_text, &name, &sample,
                          &capsule))
        return NULL;
    hu_tensor *tensor = tensor_beside(job, capsule);
    if (!tensor)
        return NULL;
    return result_of(job, sample < 0 ? hu_job_add_input(job->pointer, name, tensor)
                                     : hu_job_add_input_sample(job->pointer, name, sample, tensor));
}

static PyObject *job_add_got(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *job;
    const char *label;
    const char *name;
    int sample;
    PyObject *capsule;
    if (!PyArg_ParseTuple(arguments, "O&O&iO&O", to_job, &job, to_optional_text, &label, &sample,
                          to_text, &name, &capsule))
        return NULL;
    hu_tensor *tensor = tensor_beside(job, capsule);
    if (!tensor)
        return NULL;
    return result_of(job, hu_job_add_got_member(job->pointer, label, name, sample, tensor));
}

static PyObject *add_source(PyObject *arguments, hu_status (*add)(hu_job *job, const char *source))
{
    handle *job;
    const char *source;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_job, &job, to_text, &source))
        return NULL;
    return result_of(job, add(job->pointer, source));
}

static PyObject *job_add_input_source(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return add_source(arguments, hu_job_add_input_source);
}

static PyObject *job_add_got_source(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return add_source(arguments, hu_job_add_got_source);
}

static PyObject *job_want_page(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    handle *job;
    if (!to_job(capsule, (void *)&job))
        return NULL;
    hu_job_want_page(job->pointer);
    Py_RETURN_NONE;
}

static PyObject *job_output(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *job;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_job, &job, to_optional_text, &name))
        return NULL;
    hu_tensor *tensor;
    const hu_status status = hu_job_output(job->pointer, name, &tensor);
    return status == HU_OK ? new_tensor(job, tensor, NULL) : result_of(job, status);
}

/* The commands of a job, by name. Each has one of the two functions. */
static const struct {
    const char *name;
    hu_status (*run)(hu_job *job, hu_report **report);
    hu_status (*write)(hu_job *job, const char *path, hu_report **report);
} commands[] = {
    {"eval", NULL, hu_job_eval},   {"mark", NULL, hu_job_mark}, {"audit", hu_job_audit},
    {"describe", hu_job_describe}, {"gpu", hu_job_gpu},         {"shape", hu_job_shape},
    {"orders", hu_job_orders},
};

static PyObject *job_run(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *job;
    const char *name;
    const char *path;
    int wants_report;
    PyObject *progress;
    if (!PyArg_ParseTuple(arguments, "O&sO&pO", to_job, &job, &name, to_optional_text, &path,
                          &wants_report, &progress))
        return NULL;
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(commands[i].name, name) != 0)
            continue;
        hu_report *report = NULL;
        call running;
        call_begin(&running, job, progress);
        hu_status status =
            commands[i].run ? commands[i].run(job->pointer, &report)
                            : commands[i].write(job->pointer, path, wants_report ? &report : NULL);
        status = call_end(&running, status);
        return report_of(job, status, report);
    }
    return PyErr_Format(PyExc_ValueError, "a job has no command '%s'", name);
}

static PyObject *diff(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *used;
    const char *first;
    const char *second;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_context, &used, to_text, &first, to_text,
                          &second))
        return NULL;
    hu_report *report;
    call running;
    call_begin(&running, used, Py_None);
    const hu_status status = call_end(&running, hu_diff(used->pointer, first, second, &report));
    return report_of(used, status, report);
}

/* Each pair is (name, tensor or None, tensor or None). */
static bool read_pairs(const handle *used, PyObject *pairs, const char **names, hu_tensor **tensors)
{
    const Py_ssize_t count = PyTuple_Size(pairs);
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *sides[2];
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "O&OO", to_text, &names[i], &sides[0],
                              &sides[1]))
            return false;
        for (int side = 0; side < 2; side++) {
            tensors[side * count + i] =
                sides[side] == Py_None ? NULL : tensor_beside(used, sides[side]);
            if (PyErr_Occurred())
                return false;
        }
    }
    return true;
}

static PyObject *diff_tensors(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *used;
    PyObject *pairs;
    if (!PyArg_ParseTuple(arguments, "O&O!", to_context, &used, &PyTuple_Type, &pairs))
        return NULL;
    const size_t count = (size_t)PyTuple_Size(pairs);
    const char **names = (const char **)PyMem_Calloc(count + 1, sizeof(char *));
    hu_tensor **tensors = (hu_tensor **)PyMem_Calloc(2 * count + 1, sizeof(hu_tensor *));
    hu_report *report = NULL;
    hu_status status = HU_INVALID;
    if (!names || !tensors) {
        PyErr_NoMemory();
    } else if (read_pairs(used, pairs, names, tensors)) {
        call running;
        call_begin(&running, used, Py_None);
        status = call_end(&running, hu_diff_tensors(used->pointer, names, tensors, tensors + count,
                                                    count, &report));
    }
    PyMem_Free((void *)names);
    PyMem_Free((void *)tensors);
    return report_of(used, status, report);
}

static PyObject *describe_operator(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *used;
    const char *name;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_context, &used, to_optional_text, &name))
        return NULL;
    hu_report *report;
    const hu_status status = hu_describe_operator(used->pointer, name, &report);
    return report_of(used, status, report);
}

PyMethodDef job_functions[] = {
    {"job_new", job_new, METH_VARARGS},
    {"job_set", job_set, METH_VARARGS},
    {"job_add_node", job_add_node, METH_VARARGS},
    {"job_add_input", job_add_input, METH_VARARGS},
    {"job_add_input_source", job_add_input_source, METH_VARARGS},
    {"job_add_got", job_add_got, METH_VARARGS},
    {"job_add_got_source", job_add_got_source, METH_VARARGS},
    {"job_want_page", job_want_page, METH_O},
    {"job_output", job_output, METH_VARARGS},
    {"job_run", job_run, METH_VARARGS},
    {"diff", diff, METH_VARARGS},
    {"diff_tensors", diff_tensors, METH_VARARGS},
    {"describe_operator", describe_operator, METH_VARARGS},
    {0},
};
