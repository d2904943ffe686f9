/* `golden make`, `golden merge` and `golden verify`. */
#ifndef HU_GOLDEN_MAKE_H
#define HU_GOLDEN_MAKE_H

#include "golden/manifest.h"

/* Cases that can be made one at a time: those of a suite, or a model's samples. */
typedef struct hu_case_source {
    json_t *suite; /* what the manifest says made them */
    json_t *plans; /* each is the start of a case's entry */
    /* Fills an empty case, and may add files to those of its format; or sets *is_skipped. */
    hu_status (*build)(const struct hu_case_source *self, const json_t *plan,
                       hu_golden_case *golden, hu_tensor_list *files, bool *is_skipped);
    void *user;
} hu_case_source;

hu_status hu_make_cases(hu_context *ctx, const hu_case_source *source, const char *folder,
                        hu_golden_format format, const hu_case_choice *choice, hu_report **report);

/* The same for a built-in suite or a suite file. A `seed` from 0 replaces the suite's. */
hu_status hu_make_suite(hu_context *ctx, const char *subject, int64_t seed, const char *folder,
                        hu_golden_format format, const hu_case_choice *choice, hu_report **report);

hu_status hu_merge_shards(hu_context *ctx, const char *folder, hu_report **report);

/* With the context's engine. */
hu_status hu_verify_cases(hu_context *ctx, const char *folder, const hu_case_choice *choice,
                          hu_report **report);

#endif
