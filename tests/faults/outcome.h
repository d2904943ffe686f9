/* Runs a command inside this process, and gathers all that it leaves behind. */
#ifndef HU_TESTS_FAULTS_OUTCOME_H
#define HU_TESTS_FAULTS_OUTCOME_H

#include <stdbool.h>
#include <stddef.h>

/* Followed by a zero. */
typedef struct bytes {
    char *data;
    size_t size;
} bytes;

typedef struct outcome {
    int code;
    bytes output;
    bytes errors;
    bytes folder; /* the current one: every path in it, with its mode and contents */
} outcome;

typedef int (*main_fn)(int argc, char **argv);

int command_line_main(int argc, char **argv);

/* From now on, standard output and `stderr` are gathered. Descriptor 2 stays as it is. */
void capture_streams(void);

/* `words` ends in NULL, and has the program's name first. */
outcome run_command(main_fn program, char *const *words);
void outcome_free(outcome *result);

bool same_bytes(bytes a, bytes b);
bool same_outcome(const outcome *a, const outcome *b);

bytes read_folder(void);
void restore_folder(bytes folder);

#endif
