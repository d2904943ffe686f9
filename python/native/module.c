/* The module itself, and the functions that need no context. */
#include "python/native/native.h"

/* The program's `main`, under the name that the build gives it here. */
int command_line_main(int argc, char **argv);

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    return PyUnicode_FromString(hu_version());
}

static PyObject *option_at(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *group;
    Py_ssize_t index;
    if (!PyArg_ParseTuple(arguments, "sn", &group, &index))
        return NULL;
    const hu_option *option = hu_option_at(group, (size_t)index);
    return option ? Py_BuildValue("szs", option->name, option->value, option->help)
                  : Py_NewRef(Py_None);
}

/* It takes over the process's signals, as a program does. */
static PyObject *run_program(PyObject *Py_UNUSED(module), PyObject *words)
{
    const int count = (int)PyTuple_Size(words);
    if (count < 0)
        return NULL;
    char **argv = (char **)PyMem_Calloc((size_t)count + 1, sizeof(char *));
    if (!argv)
        return PyErr_NoMemory();
    int read = 0;
    while (read < count && to_text(PyTuple_GetItem(words, read), (void *)&argv[read]))
        read++;
    PyObject *code = read == count ? PyLong_FromLong(command_line_main(count, argv)) : NULL;
    PyMem_Free((void *)argv);
    return code;
}

static PyMethodDef functions[] = {
    {"version", version, METH_NOARGS},
    {"option_at", option_at, METH_VARARGS},
    {"run_program", run_program, METH_O},
    {0},
};

static PyMethodDef *const tables[] = {
    array_functions, dlpack_functions, handle_functions,
    job_functions,   suite_functions,  reveal_functions,
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "halfulp._native",
                                     .m_size = -1, .m_methods = functions};
    PyObject *module = calls_prepare() ? PyModule_Create(&definition) : NULL;
    for (size_t i = 0; module && i < sizeof tables / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, tables[i]) != 0)
            Py_CLEAR(module);
    return module;
}
