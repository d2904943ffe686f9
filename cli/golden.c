#include "cli/golden.h"

#include <string.h>

enum { SUBJECT_WORD = 2 };

typedef hu_status (*action_fn)(hu_suite *suite, const char *path, hu_report **report);

static hu_status set_flag(invocation *call, hu_suite *suite, const flag *given)
{
    const command *own = call->command;
    for (size_t i = 0; golden_action_at(i) && !find_option(own->name, given->name); i++) {
        const command *other = golden_action_at(i);
        if (find_option(other->name, given->name) ||
            (other->own_flag && strcmp(other->own_flag->name, given->name) == 0))
            return usage_error(call, "--%s belongs to %s, not to %s", given->name, other->name,
                               own->name);
    }
    if ((strcmp(given->name, "html") != 0 && strcmp(given->name, "junit") != 0) ||
        !is_standard_output(given->value))
        return hu_suite_set(suite, given->name, given->value);
    if (call->given->json || call->wrote_standard_output)
        return usage_error(call, "--%s %s cannot share standard output", given->name, given->value);
    call->wrote_standard_output = true;
    return hu_suite_set(suite, given->name, "/dev/stdout");
}

static hu_status run_on(invocation *call, hu_suite *suite, action_fn action)
{
    const arguments *given = call->given;
    const hu_option *own = call->command->own_flag;
    const char *own_name = own && strcmp(own->name, "got") == 0 ? "--got" : "-o";
    const char *path = NULL;
    hu_status status = HU_OK;
    for (int i = 0; i < given->flag_count && status == HU_OK; i++) {
        if (!own || strcmp(own->name, given->flags[i].name) != 0)
            status = set_flag(call, suite, &given->flags[i]);
        else if (path)
            status = usage_error(call, "%s is given twice", own_name);
        else
            path = given->flags[i].value;
    }
    for (int i = SUBJECT_WORD + 1; i < given->word_count && status == HU_OK; i++)
        status = find_option(call->command->name, "input")
                     ? hu_suite_set(suite, "input", given->words[i])
                     : fail_usage(call, "give one folder");
    if (status == HU_OK && own && !path)
        return usage_error(call, "%s is missing: halfulp %s %s", own_name, call->command->name,
                           call->command->usage);
    return status == HU_OK ? action(suite, path, &call->report) : status;
}

static hu_status with_suite(invocation *call, action_fn action)
{
    if (call->given->self_test)
        return usage_error(call, "--self-test belongs to gpu, not to %s", call->command->name);
    if (call->given->word_count <= SUBJECT_WORD)
        return fail_usage(call,
                          action == hu_suite_make ? "name a suite or a model" : "name a folder");
    hu_suite *suite;
    hu_status status = hu_suite_new(call->context, call->given->words[SUBJECT_WORD], &suite);
    if (status == HU_OK)
        status = run_on(call, suite, action);
    hu_suite_free(suite);
    return status;
}

static hu_status verify(hu_suite *suite, const char *unused, hu_report **report)
{
    (void)unused;
    return hu_suite_verify(suite, report);
}

static hu_status merge(hu_suite *suite, const char *unused, hu_report **report)
{
    (void)unused;
    return hu_suite_merge(suite, report);
}

static hu_status run_make(invocation *call)
{
    return with_suite(call, hu_suite_make);
}

static hu_status run_verify(invocation *call)
{
    return with_suite(call, verify);
}

static hu_status run_check(invocation *call)
{
    return with_suite(call, hu_suite_check);
}

static hu_status run_merge(invocation *call)
{
    return with_suite(call, merge);
}

static const hu_option folder_flag = {"output", "DIR", "or -o: the folder for the cases"};
static const hu_option results_flag = {"got", "RESULTS", "a folder with a folder for each case"};

static const command actions[] = {
    {.name = "golden make",
     .usage = "core|full|SUITE.json|MODEL [INPUT...] -o DIR",
     .summary = "write cases: inputs, correctly rounded outputs, and limits",
     .example = "core --format npy --only 'conv*' -o cases",
     .has_options = true,
     .own_flag = &folder_flag,
     .run = run_make},
    {.name = "golden verify",
     .usage = "DIR",
     .summary = "check the hashes, and compute the outputs again, by MPFR unless --engine is given",
     .example = "cases --shard 1/4",
     .has_options = true,
     .judges = true,
     .run = run_verify},
    {.name = "golden check",
     .usage = "DIR --got RESULTS",
     .summary = "judge outputs made elsewhere for a suite's cases",
     .example = "cases --got results --expect-fail known.txt --junit report.xml",
     .has_options = true,
     .judges = true,
     .own_flag = &results_flag,
     .run = run_check},
    {.name = "golden merge",
     .usage = "DIR",
     .summary = "join the manifests of shards that were made apart and copied together",
     .example = "cases",
     .run = run_merge},
};

const command *golden_action_at(size_t index)
{
    return index < sizeof actions / sizeof *actions ? &actions[index] : NULL;
}

const command *golden_action_named(const char *word)
{
    for (size_t i = 0; word && golden_action_at(i); i++)
        if (strcmp(strchr(actions[i].name, ' ') + 1, word) == 0)
            return &actions[i];
    return NULL;
}

hu_status run_golden_without_action(invocation *call)
{
    return usage_error(call, "golden takes make, verify, check or merge; `halfulp golden --help` "
                             "says what each does");
}
