/* Golden suites. */
#include "python/native/native.h"

static const char SUITE[] = "halfulp.suite";

static int to_suite(PyObject *capsule, void *result)
{
    return to_handle(capsule, SUITE, result);
}

static void release_suite(void *suite)
{
    hu_suite_free(suite);
}

static PyObject *suite_new(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *used;
    const char *subject;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_context, &used, to_text, &subject))
        return NULL;
    hu_suite *suite;
    const hu_status status = hu_suite_new(used->pointer, subject, &suite);
    return status == HU_OK ? new_handle(used, SUITE, suite, release_suite, NULL)
                           : result_of(used, status);
}

static PyObject *suite_set(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *suite;
    const char *name;
    const char *value;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_suite, &suite, to_text, &name, to_text, &value))
        return NULL;
    return result_of(suite, hu_suite_set(suite->pointer, name, value));
}

static PyObject *suite_run(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    handle *suite;
    const char *command;
    const char *path;
    PyObject *progress;
    if (!PyArg_ParseTuple(arguments, "O&sO&O", to_suite, &suite, &command, to_optional_text, &path,
                          &progress))
        return NULL;
    hu_report *report = NULL;
    call running;
    call_begin(&running, suite, progress);
    const hu_status status =
        strcmp(command, "make") == 0    ? hu_suite_make(suite->pointer, path, &report)
        : strcmp(command, "check") == 0 ? hu_suite_check(suite->pointer, path, &report)
        : strcmp(command, "merge") == 0 ? hu_suite_merge(suite->pointer, &report)
                                        : hu_suite_verify(suite->pointer, &report);
    return report_of(suite, call_end(&running, status), report);
}

PyMethodDef suite_functions[] = {
    {"suite_new", suite_new, METH_VARARGS},
    {"suite_set", suite_set, METH_VARARGS},
    {"suite_run", suite_run, METH_VARARGS},
    {0},
};
