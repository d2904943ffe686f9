/* The golden commands, and their options. */
#include "api/suite.h"

#include "api/entry.h"
#include "api/golden_check.h"
#include "golden/expand/suite.h"
#include "oracle/base/memory.h"
#include "oracle/base/parse.h"

enum { MAKE = 1, VERIFY = 2, CHECK = 4 };

typedef struct setting {
    unsigned commands;
    hu_option option;
    hu_status (*set)(hu_suite *suite, const char *value); /* NULL for one of a model's */
} setting;

static hu_status set_format(hu_suite *suite, const char *value)
{
    int format;
    HU_TRY(hu_parse_choice(suite->ctx, value, HU_GOLDEN_FORMATS, &format));
    suite->format = (hu_golden_format)format;
    return HU_OK;
}

static hu_status set_shard(hu_suite *suite, const char *value)
{
    const char *cursor = value;
    int64_t shard;
    int64_t shards;
    if (!hu_scan_integer(&cursor, &shard) || *cursor++ != '/' ||
        !hu_scan_integer(&cursor, &shards) || *cursor || shard < 1 || shard > shards ||
        shards > HU_MOST_SHARDS)
        return hu_fail(suite->ctx, HU_INVALID, "'%s' is not I/N, with I from 1 to N and N up to %d",
                       value, HU_MOST_SHARDS);
    suite->shard = (int)shard;
    suite->shards = (int)shards;
    return HU_OK;
}

static hu_status set_seed(hu_suite *suite, const char *value)
{
    return hu_parse_integer(suite->ctx, value, 0, INT64_MAX, &suite->seed);
}

static hu_status set_only(hu_suite *suite, const char *value)
{
    return hu_strings_add(suite->ctx, &suite->only, value);
}

static hu_status set_expect_fail(hu_suite *suite, const char *value)
{
    return hu_replace_string(suite->ctx, value, &suite->expect_fail);
}

static hu_status set_html(hu_suite *suite, const char *value)
{
    return hu_replace_string(suite->ctx, value, &suite->html_path);
}

static hu_status set_junit(hu_suite *suite, const char *value)
{
    return hu_replace_string(suite->ctx, value, &suite->junit_path);
}

static const setting settings[] = {
    {MAKE, {"format", HU_GOLDEN_FORMATS, "of the cases; onnx unless given"}, set_format},
    {MAKE | VERIFY | CHECK,
     {"only", "GLOB", "only cases whose name, operator, type or data match; may be repeated"},
     set_only},
    {MAKE | VERIFY | CHECK, {"shard", "I/N", "only part I of N, counted from 1"}, set_shard},
    {MAKE, {"seed", "N", "in place of the suite's, or for a model's generated inputs"}, set_seed},
    {MAKE, {"input", "[NAME=]SOURCE", "the same as an INPUT; may be repeated"}},
    {MAKE, {"sample", "N", "of a model's inputs that hold several, only this one, from 0"}},
    {MAKE,
     {"map", "NAME=TENSOR", "a name in the files is this input of the model; may be repeated"}},
    {MAKE, {"image-scale", HU_IMAGE_SCALES, "of a model's images, as in eval"}},
    {MAKE, {"image-channels", "keep|grey|rgb|rgba|N", "of a model's images, as in eval"}},
    {MAKE, {"layout", "nchw|nhwc", "of a model's images"}},
    {CHECK,
     {"expect-fail", "FILE", "cases that are known to fail, a glob to a line"},
     set_expect_fail},
    {CHECK, {"html", "FILE", "write the report as one page"}, set_html},
    {CHECK, {"junit", "FILE", "write the report as JUnit XML"}, set_junit},
};

const hu_option *hu_suite_option_at(const char *group, size_t index)
{
    static const char *const groups[] = {"golden make", "golden verify", "golden check"};
    for (size_t command = 0; command < HU_COUNT(groups); command++)
        for (size_t i = 0; i < HU_COUNT(settings) && strcmp(group, groups[command]) == 0; i++)
            if ((settings[i].commands >> command & 1) && index-- == 0)
                return &settings[i].option;
    return NULL;
}

static hu_status set(hu_suite *suite, const char *name, const char *value)
{
    hu_context *ctx = suite->ctx;
    if (!name || !value)
        return hu_fail(ctx, HU_INVALID, "an option needs a name and a value, not NULL");
    hu_suggestion slip = {.typed = name};
    for (const setting *known = settings; known < settings + HU_COUNT(settings); known++) {
        hu_suggest(&slip, known->option.name);
        if (!hu_same_name(name, known->option.name))
            continue;
        if (known->set) {
            const hu_status status = known->set(suite, value);
            return status == HU_OK ? HU_OK
                                   : hu_fail_within(ctx, status, "--%s", known->option.name);
        }
        hu_strings *pairs = &suite->for_model;
        HU_TRY(hu_strings_add(ctx, pairs, known->option.name));
        const hu_status status = hu_strings_add(ctx, pairs, value);
        if (status != HU_OK)
            hu_free(ctx, pairs->items[--pairs->count]);
        return status;
    }
    if (slip.best)
        return hu_fail(ctx, HU_INVALID, "this command has no option --%s; did you mean --%s?", name,
                       slip.best);
    HU_TRY(hu_context_set(ctx, name, value));
    suite->has_engine |= hu_same_name(name, "engine");
    return HU_OK;
}

hu_status hu_suite_set(hu_suite *suite, const char *name, const char *value)
{
    HU_RETURN_GUARDED(set(suite, name, value));
}

hu_status hu_suite_new(hu_context *context, const char *subject, hu_suite **suite)
{
    *suite = NULL;
    if (!subject || !*subject)
        return hu_fail(context, HU_INVALID, "name a suite, a model or a folder");
    HU_TRY(hu_alloc(context, 1, sizeof **suite, suite));
    **suite = (hu_suite){context, .seed = HU_NONE};
    const hu_status status = hu_replace_string(context, subject, &(*suite)->subject);
    if (status != HU_OK) {
        hu_suite_free(*suite);
        *suite = NULL;
    }
    return status;
}

void hu_suite_free(hu_suite *suite)
{
    if (!suite)
        return;
    hu_free(suite->ctx, suite->subject);
    hu_strings_free(suite->ctx, &suite->only);
    hu_strings_free(suite->ctx, &suite->for_model);
    hu_free(suite->ctx, suite->expect_fail);
    hu_free(suite->ctx, suite->html_path);
    hu_free(suite->ctx, suite->junit_path);
    hu_free(suite->ctx, suite);
}

static hu_case_choice choice_of(const hu_suite *suite)
{
    return (hu_case_choice){suite->shard, suite->shards, suite->only.items, suite->only.count};
}

static hu_status make(const hu_suite *suite, const char *folder, hu_report **report)
{
    const hu_case_choice choice = choice_of(suite);
    if (!folder)
        return hu_fail(suite->ctx, HU_INVALID, "the cases need a folder, not NULL");
    if (!hu_is_suite(suite->subject, suite->for_model.count > 0))
        return hu_make_model_cases(suite, folder, &choice, report);
    if (suite->for_model.count > 0)
        return hu_fail(suite->ctx, HU_INVALID, "%s is a suite, and only a model takes %s '%s'",
                       suite->subject, suite->for_model.items[0], suite->for_model.items[1]);
    return hu_make_suite(suite->ctx, suite->subject, suite->seed, folder, suite->format, &choice,
                         report);
}

hu_status hu_suite_make(hu_suite *suite, const char *folder, hu_report **report)
{
    HU_RETURN_WORK(suite->ctx, report, make(suite, folder, report));
}

hu_status hu_suite_merge(hu_suite *suite, hu_report **report)
{
    HU_RETURN_WORK(suite->ctx, report, hu_merge_shards(suite->ctx, suite->subject, report));
}

static hu_status verify(const hu_suite *suite, hu_report **report)
{
    const hu_case_choice choice = choice_of(suite);
    const hu_engine engine = suite->ctx->engine;
    if (!suite->has_engine)
        suite->ctx->engine = HU_ENGINE_MPFR;
    const hu_status status = hu_verify_cases(suite->ctx, suite->subject, &choice, report);
    suite->ctx->engine = engine;
    return status;
}

hu_status hu_suite_verify(hu_suite *suite, hu_report **report)
{
    HU_RETURN_WORK(suite->ctx, report, verify(suite, report));
}

static hu_status check(const hu_suite *suite, const char *results, hu_report **report)
{
    if (!results)
        return hu_fail(suite->ctx, HU_INVALID, "the results need a folder, not NULL");
    const hu_check_request request = {.folder = suite->subject,
                                      .results = results,
                                      .choice = choice_of(suite),
                                      .expect_fail = suite->expect_fail,
                                      .html_path = suite->html_path,
                                      .junit_path = suite->junit_path};
    return hu_check_golden(suite->ctx, &request, report);
}

hu_status hu_suite_check(hu_suite *suite, const char *results, hu_report **report)
{
    HU_RETURN_WORK(suite->ctx, report, check(suite, results, report));
}
