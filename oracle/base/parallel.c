#include "oracle/base/parallel.h"

#include <mpfr.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "oracle/base/ambient.h"
#include "oracle/base/integers.h"

enum { MANY_TASKS = 512, SHARES = 4 };

typedef struct queue {
    hu_context *ctx;
    const char *stage;
    hu_task_fn run;
    void *shared;
    int64_t tasks;
    int64_t workers;
    atomic_int_fast64_t next_task;
    atomic_int next_worker;
} queue;

/* Neighbouring tasks mostly share inputs, pages and streams through memory, so a worker takes
 * several in a row: a share of those that are left, so that all finish together. */
static void drain(queue *work, int worker)
{
    /* A callback can cost a few percent of a short task. */
    const int64_t period = work->tasks < MANY_TASKS ? 1 : 8;
    int64_t task = 0;
    int64_t end = 0;
    for (int64_t taken = 0; !hu_cancel_requested(work->ctx); taken++, task++) {
        if (task == end) {
            const int64_t handed_out = atomic_load_explicit(&work->next_task, memory_order_relaxed);
            const int64_t count = hu_max((work->tasks - handed_out) / (SHARES * work->workers), 1);
            task = atomic_fetch_add_explicit(&work->next_task, count, memory_order_relaxed);
            end = task + count;
        }
        if (task >= work->tasks)
            return;
        if (worker == 0 && taken % period == 0)
            hu_report_progress(work->ctx, work->stage, (double)task / (double)work->tasks);
        work->run(work->shared, worker, task);
    }
}

static void *thread_main(void *argument)
{
    queue *work = argument;
    hu_ambient saved;
    hu_ambient_enter(&saved);
    drain(work, atomic_fetch_add(&work->next_worker, 1));
    hu_ambient_leave(&saved);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    return NULL;
}

/* Linux often queues a new thread behind its maker, for some milliseconds, while another processor
 * idles. Barring the maker's processor for a moment moves it. It is a hint, and may fail. */
static void move_away(const pthread_t *threads, int count)
{
    cpu_set_t allowed;
    const int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    cpu_set_t others = allowed;
    CPU_CLR((size_t)here, &others);
    for (int i = 0; i < count; i++)
        if (pthread_setaffinity_np(threads[i], sizeof others, &others) == 0)
            pthread_setaffinity_np(threads[i], sizeof allowed, &allowed);
}

/* Starts up to `wanted` threads with signals blocked, so that handlers run on the host's own. */
static int start_threads(queue *work, int wanted, pthread_t *threads)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int started = 0;
    while (started < wanted && pthread_create(&threads[started], NULL, thread_main, work) == 0)
        started++;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    move_away(threads, started);
    return started;
}

int hu_worker_count(const hu_context *ctx, int64_t tasks)
{
    /* An MPFR built without thread-local state shares its exponent range between threads. */
    if (tasks <= 1 || !mpfr_buildopt_tls_p())
        return 1;
    return tasks < ctx->threads ? (int)tasks : ctx->threads;
}

hu_status hu_parallel(hu_context *ctx, const char *stage, int workers, int64_t tasks,
                      hu_task_fn run, void *shared)
{
    queue work = {ctx, stage, run, shared, tasks, hu_max(workers, 1), 0, 1};
    pthread_t threads[HU_MAX_THREADS];
    const int started = workers > 1 ? start_threads(&work, workers - 1, threads) : 0;
    drain(&work, 0);
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    if (!hu_cancel_requested(ctx))
        hu_report_progress(ctx, stage, 1.0);
    return hu_check_cancelled(ctx);
}
