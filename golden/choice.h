/* The choice of some of a suite's cases, by their entries in its manifest. */
#ifndef HU_GOLDEN_CHOICE_H
#define HU_GOLDEN_CHOICE_H

#include "golden/json.h"

/* What --shard and --only leave. All zeros leave everything. */
typedef struct hu_case_choice {
    int shard; /* from 1 */
    int shards;
    char *const *patterns;
    size_t pattern_count;
} hu_case_choice;

/* A new array of the entries that are chosen. A pattern that matches no case is an error. */
hu_status hu_choose_cases(hu_context *ctx, const json_t *cases, const hu_case_choice *choice,
                          json_t **chosen);

/* Whether a glob matches the case's name, with or without "test_", or its operator, type or kind of
 * data. */
bool hu_case_matches(const json_t *entry, const char *pattern);
bool hu_any_case_matches(const json_t *cases, const char *pattern);

#endif
