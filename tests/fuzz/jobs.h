/* The properties that are required of any job, whatever parser it came from. */
#ifndef HU_TESTS_FUZZ_JOBS_H
#define HU_TESTS_FUZZ_JOBS_H

#include "api/job.h"
#include "tests/fuzz/harness.h"

/* Names, types, shapes and bits. */
void require_same(const hu_tensor_list *a, const hu_tensor_list *b, const char *what);

/* Whether the job can be evaluated. Both engines must then give the same bits. */
bool evaluate_twice(hu_job *job);

/* For a job that was evaluated: its own outputs must pass an audit. They are also audited with some
 * bits changed, which reaches the search for causes and --extract. */
void audit_outputs(hu_job *job);

/* Gives a job one word of a command line, "--NAME=VALUE" or a SOURCE, unless it might name a path
 * outside the working folder. The context's settings are parsed, but stay as they were. */
bool give_word(hu_job *job, const char *word);

#endif
