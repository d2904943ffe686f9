/* faults_sweep FAULT STEP WORD...
 *
 * Runs `halfulp WORD...` in the current folder with the Nth fault of a kind, for every STEP-th N.
 * Each run must end as the one without a fault does, or else with one line that names the cause and
 * the folder as it was; and it must hold on to nothing. Prints each run that does not, and the
 * counts. */
#include <fcntl.h>
#include <mpfr.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/faults/calls.h"
#include "tests/faults/faults.h"
#include "tests/faults/modes.h"
#include "tests/faults/outcome.h"

enum { MOST_PROBLEMS = 20, MOST_DESCRIPTORS = 16, SECONDS_FOR_A_RUN = 120 };

typedef struct series {
    const char *name;
    fault_kind kind;
    bool lasts;
    const char *cause; /* in the message; NULL if there may be none */
} series;

static const series all_series[] = {
    {"memory", MEMORY, false, "memory"},
    {"memory-for-good", MEMORY, true, "memory"},
    {"limit", LIMIT, false, "--max-memory"},
    {"disk", DISK, false, "No space left"},
    {"disk-for-good", DISK, true, "No space left"},
    {"thread", THREAD, false},
    {"thread-for-good", THREAD, true},
    {"signal", SIGNAL, false, "cancelled"},
    {"mode", MODE, false},
    {"mode-in-callbacks", MODE, true},
};

/* Shared with the child that does the runs, so that the sweep goes on after a crash. */
typedef struct tally {
    long number;
    long errors;
    long problems;
    long runs;
} tally;

typedef struct sweep {
    const series *faults;
    long step;
    char **words;
    bytes before;
    outcome usual;
    tally *counts;
} sweep;

static fault next_fault;
static fault last_fault;
static bool kept_mode;
static long leaked;

static long things_held(void)
{
    mpfr_free_cache();
    long count = blocks_in_use() - planned.excused + planned.mappings;
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

static int main_with_fault(int argc, char **argv)
{
    const long held = things_held();
    const bool is_in_mode = next_fault.kind == MODE;
    set_mode(is_in_mode ? next_fault.number : 0);
    const uint64_t mode = current_mode();
    planned = next_fault;
    const int code = (strcmp(argv[1], "call") == 0 ? calls_main : command_line_main)(argc, argv);
    last_fault = planned;
    planned.kind = NO_FAULT;
    kept_mode = current_mode() == mode;
    set_mode(0);
    leaked = things_held() - held;
    planned = (fault){0};
    return code;
}

static bool is_one_error(const outcome *got, const char *cause)
{
    const char *line = got->errors.data;
    const char *json = got->output.data;
    return cause && (got->code == 2 || got->code == 3) && strncmp(line, "halfulp: ", 9) == 0 &&
           strstr(line, cause) && strchr(line, '\n') == line + got->errors.size - 1 &&
           (!*json || (strstr(json, "\"error\"") && strstr(json, cause)));
}

static const char *problem_with(const sweep *work, const outcome *got)
{
    if (!kept_mode)
        return "the caller's mode was changed";
    if (last_fault.died_of != (last_fault.kind == SIGNAL ? SIGINT : 0))
        return "it did not die of the signal";
    if (same_outcome(got, &work->usual))
        return NULL;
    if (!is_one_error(got, work->faults->cause))
        return got->errors.size > 0 ? "the error does not name the cause" : "the result differs";
    return same_bytes(got->folder, work->before) ? NULL : "the folder was changed";
}

static outcome run(const sweep *work, fault plan)
{
    next_fault = plan;
    alarm(SECONDS_FOR_A_RUN);
    const outcome got = run_command(main_with_fault, work->words);
    alarm(0);
    if (!same_bytes(got.folder, work->before))
        restore_folder(work->before);
    return got;
}

/* The first line of the output that is not the usual one. */
static const char *first_difference(const outcome *got, const outcome *usual)
{
    const char *line = got->output.data;
    for (size_t i = 0; got->output.data[i] && got->output.data[i] == usual->output.data[i]; i++)
        if (got->output.data[i] == '\n')
            line = got->output.data + i + 1;
    return line;
}

static void try_one(const sweep *work)
{
    const fault plan = {work->faults->kind, work->counts->number, work->faults->lasts};
    outcome got = run(work, plan);
    /* glibc keeps some things from their first use on. */
    if (leaked > 0) {
        outcome_free(&got);
        got = run(work, plan);
    }
    const char *problem = leaked > 0 ? "something leaked" : problem_with(work, &got);
    const char *shown =
        got.errors.size > 0 ? got.errors.data : first_difference(&got, &work->usual);
    if (problem)
        dprintf(STDERR_FILENO, "fault %ld: %s: exit %d: %.*s\n", plan.number, problem, got.code,
                (int)strcspn(shown, "\n"), shown);
    work->counts->problems += problem != NULL;
    work->counts->errors += !problem && !same_outcome(&got, &work->usual);
    outcome_free(&got);
}

static void try_all(const sweep *work, long chances)
{
    tally *counts = work->counts;
    while (counts->number <= chances && counts->problems < MOST_PROBLEMS) {
        const pid_t child = fork();
        if (child == 0) {
            for (; counts->number <= chances && counts->problems < MOST_PROBLEMS;
                 counts->number += work->step) {
                counts->runs++;
                try_one(work);
            }
            _exit(0);
        }
        int ending = -1;
        if (waitpid(child, &ending, 0) == child && ending == 0)
            return;
        dprintf(STDERR_FILENO, "fault %ld: crashed, with the status %#x\n", counts->number, ending);
        counts->problems++;
        counts->number += work->step;
        restore_folder(work->before);
    }
}

static long count_modes(void)
{
    long count = 0;
    while (set_mode(count + 1))
        count++;
    set_mode(0);
    return count;
}

int main(int argc, char **argv)
{
    static sweep work;
    for (size_t i = 0; argc > 3 && i < sizeof all_series / sizeof *all_series; i++)
        if (strcmp(argv[1], all_series[i].name) == 0)
            work.faults = &all_series[i];
    work.counts =
        mmap(NULL, sizeof(tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (!work.faults || work.counts == MAP_FAILED)
        return 2;
    work.step = strtol(argv[2], NULL, 10);
    work.words = argv + 2;
    signal(SIGINT, SIG_DFL);
    watch_heap();
    capture_streams();
    work.before = read_folder();

    /* The first run loads what stays loaded, and the second counts the chances. */
    outcome first = run(&work, (fault){0});
    outcome_free(&first);
    const fault_kind kind = work.faults->kind;
    work.usual = run(&work, (fault){kind == MODE ? NO_FAULT : kind, INT32_MAX, work.faults->lasts});
    work.counts->number = 1;
    try_all(&work, kind == MODE ? count_modes() : last_fault.chances);
    dprintf(STDERR_FILENO,
            "%s%ld faults, %ld clean errors, %ld problems; exit %d without a fault\n",
            work.usual.errors.data, work.counts->runs, work.counts->errors, work.counts->problems,
            work.usual.code);
    return work.counts->problems > 0;
}
