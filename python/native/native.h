/* halfulp._native: the functions of halfulp.h, one for one. halfulp/_job.py is their only front. */
#ifndef HU_PYTHON_NATIVE_H
#define HU_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <signal.h>
#include <stdbool.h>

#include "halfulp.h"

/* Each file's functions; module.c lists the tables. */
extern PyMethodDef array_functions[];
extern PyMethodDef dlpack_functions[];
extern PyMethodDef handle_functions[];
extern PyMethodDef job_functions[];
extern PyMethodDef suite_functions[];
extern PyMethodDef reveal_functions[];

/* ---- Handles (handle.c) ---- */

/* Something of the library's, in a capsule that frees it and keeps its context alive. */
typedef struct handle {
    void *pointer;
    void (*release)(void *pointer);
    struct context *context;
    PyObject *context_capsule;
    PyObject *held;      /* the owner of the memory that it views, or NULL */
    struct handle *next; /* among the orphans */
} handle;

typedef struct context {
    hu_context *library;
    bool is_busy;    /* a call is running without the GIL */
    handle *orphans; /* dropped meanwhile, and freed when it returns */
} context;

/* Converters for "O&", to a `handle *`, whose `context` is then free for this thread to use. A
 * context is a handle too. */
int to_context(PyObject *capsule, void *result);
int to_tensor(PyObject *capsule, void *result);
int to_job(PyObject *capsule, void *result);

/* The same for another kind, which is a string constant. */
int to_handle(PyObject *capsule, const char *kind, handle **result);

/* Each takes over what it is given, also on failure. It is in the context of `sibling`. */
PyObject *new_handle(const handle *sibling, const char *kind, void *pointer,
                     void (*release)(void *pointer), PyObject *held);
PyObject *new_tensor(const handle *sibling, hu_tensor *tensor, PyObject *held);
PyObject *new_job(const handle *sibling, hu_job *job);

/* The tensor in a capsule, which must be of the context of `sibling`; NULL after an exception. */
hu_tensor *tensor_beside(const handle *sibling, PyObject *capsule);

void free_orphans(context *owner);

/* ---- Calls (call.c) ---- */

/* Converters for "O&", to a `const char *`: bytes without a NUL, and those or None. */
int to_text(PyObject *bytes, void *result);
int to_optional_text(PyObject *bytes, void *result);

/* None for HU_OK. Otherwise raises the library's message, unless an exception is set already. */
PyObject *result_of(const handle *used, hu_status status);

/* Frees the report, and gives its (text, JSON, page); or raises as result_of does. */
PyObject *report_of(const handle *used, hu_status status, hu_report *report);

/* A stretch without the GIL, in which signal handlers still run and Ctrl-C cancels the work. */
typedef struct call {
    context *context;
    PyObject *progress;    /* a callable, or None */
    PyThreadState *thread; /* a callback restores it to use Python, and saves it here again */
    bool is_on_main_thread;
    bool has_raised;
    double next_look;
    bool watches;
    hu_context *outer; /* that Ctrl-C cancelled before */
} call;

void call_begin(call *running, const handle *used, PyObject *progress);

/* Returns `status`, or HU_CANCELLED if an exception is set. Whatever the library made is still the
 * caller's to free. */
hu_status call_end(call *running, hu_status status);

/* Looks up what the calls need of Python's own modules. */
bool calls_prepare(void);

#endif
