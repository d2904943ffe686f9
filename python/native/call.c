/* What surrounds a call of the library: its strings, its errors, the GIL and signals. */
#include "python/native/native.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Taking the GIL from a busy thread costs 5 ms, so it is done seldom. */
static const double SECONDS_BETWEEN_LOOKS = 0.1;

int to_text(PyObject *bytes, void *result)
{
    return PyBytes_AsStringAndSize(bytes, result, NULL) == 0;
}

int to_optional_text(PyObject *bytes, void *result)
{
    *(const char **)result = NULL;
    return bytes == Py_None || to_text(bytes, result);
}

PyObject *result_of(const handle *used, hu_status status)
{
    if (PyErr_Occurred())
        return NULL;
    if (status == HU_OK)
        Py_RETURN_NONE;
    /* Copied first, since Python code lets other threads run. */
    PyObject *message = PyBytes_FromString(hu_context_error(used->context->library));
    PyObject *errors = message ? PyImport_ImportModule("halfulp._errors") : NULL;
    if (errors)
        Py_XDECREF(PyObject_CallMethod(errors, "fail", "iO", (int)status, message));
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return NULL;
}

PyObject *report_of(const handle *used, hu_status status, hu_report *report)
{
    PyObject *result =
        status == HU_OK && report
            ? Py_BuildValue("yyy", hu_report_text(report, HU_TEXT), hu_report_text(report, HU_JSON),
                            hu_report_text(report, HU_HTML))
            : NULL;
    const bool is_built = status == HU_OK && report;
    hu_report_free(report);
    return is_built ? result : result_of(used, status);
}

/* ---- Ctrl-C ----
 *
 * Python's handler only sets a flag, and the library may go long without reporting progress. So
 * while the main thread is in a call, a handler of ours stands before Python's and cancels at
 * once. That is only where Ctrl-C means KeyboardInterrupt: any other handler decides for itself,
 * when progress is next reported. */

static PyObject *get_signal;
static PyObject *default_handler;
static hu_context *_Atomic watched;
static atomic_int handlers_running;
static struct sigaction displaced;

bool calls_prepare(void)
{
    /* The public module wraps each answer in an enumeration, which takes microseconds. */
    PyObject *signals = PyImport_ImportModule("_signal");
    get_signal = signals ? PyObject_GetAttrString(signals, "getsignal") : NULL;
    default_handler = get_signal ? PyObject_GetAttrString(signals, "default_int_handler") : NULL;
    Py_XDECREF(signals);
    return default_handler;
}

static void on_interrupt(int number, siginfo_t *about, void *machine)
{
    if (displaced.sa_flags & SA_SIGINFO)
        displaced.sa_sigaction(number, about, machine);
    else
        displaced.sa_handler(number);
    handlers_running++;
    hu_context *running = watched;
    if (running)
        hu_context_cancel(running);
    handlers_running--;
}

static bool interrupt_raises(void)
{
    PyObject *handler = PyObject_CallFunction(get_signal, "i", SIGINT);
    const bool raises = handler == default_handler;
    if (!handler)
        PyErr_Clear();
    Py_XDECREF(handler);
    return raises;
}

static void watch(call *running)
{
    struct sigaction now;
    if (!interrupt_raises() || sigaction(SIGINT, NULL, &now) != 0 || now.sa_handler == SIG_DFL ||
        now.sa_handler == SIG_IGN)
        return;
    running->watches = true;
    running->outer = atomic_exchange(&watched, running->context->library);
    if (now.sa_sigaction == on_interrupt)
        return;
    displaced = now;
    now.sa_sigaction = on_interrupt;
    now.sa_flags |= SA_SIGINFO;
    sigaction(SIGINT, &now, NULL);
}

static void stop_watching(const call *running)
{
    struct sigaction now;
    /* A callback may have set a handler of its own, which stays. */
    if (!running->outer && sigaction(SIGINT, &displaced, &now) == 0 &&
        now.sa_sigaction != on_interrupt)
        sigaction(SIGINT, &now, NULL);
    watched = running->outer;
    /* One on another thread may still hold the context. */
    while (handlers_running > 0)
        sched_yield();
}

/* ---- Without the GIL ---- */

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int look_in(void *user, const char *stage, double done)
{
    call *running = user;
    if (running->has_raised || seconds_now() < running->next_look)
        return running->has_raised;
    PyEval_RestoreThread(running->thread);
    if (!PyErr_Occurred() && PyErr_CheckSignals() == 0 && running->progress != Py_None)
        Py_XDECREF(PyObject_CallFunction(running->progress, "sd", stage, done));
    running->has_raised = PyErr_Occurred();
    running->thread = PyEval_SaveThread();
    running->next_look = seconds_now() + SECONDS_BETWEEN_LOOKS;
    return running->has_raised;
}

/* Python runs signal handlers there alone. After a fork it is the thread that forked. */
static bool is_main_thread(void)
{
#ifdef SYS_gettid
    return syscall(SYS_gettid) == getpid();
#else
    return false;
#endif
}

void call_begin(call *running, const handle *used, PyObject *progress)
{
    *running = (call){used->context, progress, .is_on_main_thread = is_main_thread()};
    running->context->is_busy = true;
    if (running->is_on_main_thread)
        watch(running);
    if (running->is_on_main_thread || progress != Py_None)
        hu_context_set_progress(running->context->library, look_in, running);
    running->next_look = progress != Py_None ? 0 : seconds_now() + SECONDS_BETWEEN_LOOKS;
    running->thread = PyEval_SaveThread();
}

hu_status call_end(call *running, hu_status status)
{
    if (running->watches)
        stop_watching(running);
    hu_context_set_progress(running->context->library, NULL, NULL);
    PyEval_RestoreThread(running->thread);
    if (!PyErr_Occurred())
        (void)PyErr_CheckSignals();
    running->context->is_busy = false;
    free_orphans(running->context);
    return PyErr_Occurred() ? HU_CANCELLED : status;
}
