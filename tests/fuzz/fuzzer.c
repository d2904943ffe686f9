/* The entry points for libFuzzer, which passes over the flag --target=NAME. */
#include <fcntl.h>
#include <linux/landlock.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "tests/fuzz/harness.h"
#include "tests/fuzz/mutate.h"

#define TARGET_FLAG "--target="

/* In processor time. Valid work of any length is cancelled after one tick, so only a loop that does
 * not look for that is a finding. */
enum { TICK_MICROSECONDS = 100000, MOST_TICKS = 50 };

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

static const fuzz_target *target;
static volatile sig_atomic_t ticks;

static void tick(int signal_number)
{
    static const char message[] = "FINDING: the work goes on long after it was cancelled\n";
    (void)signal_number;
    cut_target_short();
    if (++ticks == MOST_TICKS && write(STDERR_FILENO, message, sizeof message - 1) != 0)
        abort();
}

/* Inputs hold paths. Where the kernel has Landlock, a fault cannot write outside these folders. */
static void confine_writes(const char *const *folders, size_t count)
{
    const uint64_t writes = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                            LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |
                            LANDLOCK_ACCESS_FS_MAKE_REG;
    const struct landlock_ruleset_attr handled = {writes};
    const int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules < 0)
        return;
    for (size_t i = 0; i < count; i++) {
        const struct landlock_path_beneath_attr rule = {writes,
                                                        open(folders[i], O_PATH | O_CLOEXEC)};
        require(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0,
                "cannot allow writes in %s", folders[i]);
        close(rule.parent_fd);
    }
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                syscall(SYS_landlock_restrict_self, rules, 0) == 0,
            "cannot confine writes");
    close(rules);
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    for (int i = 1; i < *count; i++) {
        const char *word = (*arguments)[i];
        for (const fuzz_target *const *known = fuzz_targets; known < fuzz_targets + FUZZ_TARGETS;
             known++)
            if (strncmp(word, TARGET_FLAG, strlen(TARGET_FLAG)) == 0 &&
                strcmp(word + strlen(TARGET_FLAG), (*known)->name) == 0)
                target = *known;
    }
    require(target, "name a target with " TARGET_FLAG "NAME");
    confine_writes((const char *[]){make_scratch(), "."}, 2);
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART}, NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct timeval interval = {0, TICK_MICROSECONDS};
    ticks = 0;
    setitimer(ITIMER_PROF, &(struct itimerval){interval, interval}, NULL);
    run_target(target, data, size);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    static buffer input;
    input.size = 0;
    replace_bytes(&input, 0, 0, data, size);
    mutate_input(&input, target->file, seed);
    size = input.size < max_size ? input.size : max_size;
    memcpy(data, input.data, size);
    return size;
}
