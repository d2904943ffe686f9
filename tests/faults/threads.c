/* faults_threads WORD...
 *
 * Runs `halfulp WORD...` in the current folder, for ThreadSanitizer to watch: on one thread; on
 * several, each of which is made to take a task; and cancelled from yet another, in each kind of
 * parallel loop in turn. Prints the offset of each task function that ran on several threads. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "oracle/base/parallel.h"
#include "tests/faults/outcome.h"
#include "tests/faults/wrap.h"

enum { MOST_LOOPS = 64, MOST_WORDS = 64 };

/* Its atomics are all relaxed: any stronger would order the workers, and hide their races. */
typedef struct loop {
    hu_context *ctx;
    hu_task_fn run;
    void *shared;
    int awaited;
    atomic_int arrived;
    bool has_arrived[HU_MAX_THREADS];
} loop;

static hu_task_fn seen[MOST_LOOPS];
static int seen_count;
static hu_task_fn cancelled_in;

static void await_all(loop *tasks)
{
    while (atomic_load_explicit(&tasks->arrived, memory_order_relaxed) < tasks->awaited &&
           !hu_cancel_requested(tasks->ctx))
        sched_yield();
}

static void run_together(void *shared, int worker, int64_t task)
{
    loop *tasks = shared;
    if (!tasks->has_arrived[worker]) {
        tasks->has_arrived[worker] = true;
        atomic_fetch_add_explicit(&tasks->arrived, 1, memory_order_relaxed);
        await_all(tasks);
    }
    tasks->run(tasks->shared, worker, task);
}

static void *cancel_from_outside(void *tasks)
{
    await_all(tasks);
    hu_context_cancel(((loop *)tasks)->ctx);
    return NULL;
}

WRAP(hu_status, hu_parallel, hu_context *ctx, const char *stage, int workers, int64_t tasks,
     hu_task_fn run, void *shared)
{
    loop together = {ctx, run, shared, tasks < workers ? (int)tasks : workers};
    if (together.awaited < 2)
        return real_hu_parallel(ctx, stage, workers, tasks, run, shared);
    int index = 0;
    while (index < seen_count && seen[index] != run)
        index++;
    if (index == seen_count && seen_count < MOST_LOOPS)
        seen[seen_count++] = run;
    pthread_t outsider;
    const bool cancels =
        run == cancelled_in && pthread_create(&outsider, NULL, cancel_from_outside, &together) == 0;
    const hu_status status = real_hu_parallel(ctx, stage, workers, tasks, run_together, &together);
    if (cancels)
        pthread_join(outsider, NULL);
    return status;
}

static outcome run_on(char *threads, int argc, char **argv, bytes before)
{
    char *words[MOST_WORDS] = {0};
    memcpy((void *)words, (void *)argv, (size_t)argc * sizeof *argv);
    words[argc] = threads;
    const outcome got = run_command(command_line_main, words);
    restore_folder(before);
    return got;
}

static int complain(const char *problem, const outcome *got)
{
    dprintf(STDERR_FILENO, "%s: exit %d\n%s%s", problem, got->code, got->errors.data,
            got->output.data);
    return 1;
}

int main(int argc, char **argv)
{
    if (argc + 2 > MOST_WORDS)
        return 2;
    capture_streams();
    const bytes before = read_folder();
    outcome alone = run_on("--threads=1", argc, argv, before);
    outcome several = run_on("--threads=3", argc, argv, before);
    int problems = alone.errors.size > 0 ? complain("it fails on one thread", &alone) : 0;
    if (!same_outcome(&alone, &several))
        problems += complain("several threads give another result", &several);
    for (int i = 0; i < seen_count; i++) {
        cancelled_in = seen[i];
        outcome cancelled = run_on("--threads=3", argc, argv, before);
        if (!strstr(cancelled.errors.data, "cancelled") || !same_bytes(cancelled.folder, before))
            problems += complain("it was not cancelled cleanly", &cancelled);
        outcome_free(&cancelled);
        Dl_info program;
        if (dladdr((void *)seen[i], &program))
            dprintf(STDERR_FILENO, "task at %#tx\n", (char *)seen[i] - (char *)program.dli_fbase);
    }
    outcome_free(&alone);
    outcome_free(&several);
    free(before.data);
    return problems > 0;
}
