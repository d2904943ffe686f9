/* A golden suite's subject and options. */
#ifndef HU_API_SUITE_H
#define HU_API_SUITE_H

#include "api/job.h"
#include "golden/make.h"

struct hu_suite {
    hu_context *ctx;
    char *subject;
    hu_golden_format format;
    int shard;
    int shards;
    int64_t seed; /* or HU_NONE */
    bool has_engine;
    hu_strings only;
    hu_strings for_model; /* the name and the value of each option that only a model takes */
    char *expect_fail;
    char *html_path;
    char *junit_path;
};

/* Like hu_option_at, for the groups of the golden commands. */
const hu_option *hu_suite_option_at(const char *group, size_t index);

/* Makes a case of each sample of the inputs of a model. */
hu_status hu_make_model_cases(const hu_suite *suite, const char *folder,
                              const hu_case_choice *choice, hu_report **report);

#endif
