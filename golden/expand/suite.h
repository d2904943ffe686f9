/* A suite file, and the cases that it stands for. docs/golden.md has the language. */
#ifndef HU_GOLDEN_EXPAND_SUITE_H
#define HU_GOLDEN_EXPAND_SUITE_H

#include "golden/case.h"

/* Whether `subject` is a built-in suite, or a file that is meant as a suite and not as a model. */
bool hu_is_suite(const char *subject, bool has_inputs);

/* Reads it, and checks its version. Errors do not name it. */
hu_status hu_load_suite(hu_context *ctx, const char *subject, json_t **suite);

/* A new array, sorted by name, with a plan for each case: the start of its entry in the manifest,
 * and what hu_build_planned_case needs. Errors start with the place in the suite. */
hu_status hu_plan_suite(hu_context *ctx, const json_t *suite, json_t **plans);

/* Fills an empty case, which is to be freed even on failure. Where the suite skips it, because its
 * kind of data turns out not to exist, *is_skipped is set. */
hu_status hu_build_planned_case(const json_t *suite, const json_t *plan, hu_golden_case *golden,
                                bool *is_skipped);

#endif
