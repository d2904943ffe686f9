/* Finds a suite's text. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "golden/core_suite.h"
#include "golden/expand/suite.h"
#include "golden/full_suite.h"
#include "io/dumps/json.h"
#include "io/path.h"

enum { SUITE_VERSION = 1 };

static bool is_built_in(const char *subject)
{
    return strcmp(subject, "core") == 0 || strcmp(subject, "full") == 0;
}

/* A pipe can be read only once, so its inputs must show that it holds a model. */
bool hu_is_suite(const char *subject, bool has_inputs)
{
    struct stat about;
    if (is_built_in(subject) || hu_has_ending(subject, "json"))
        return true;
    if (stat(subject, &about) != 0 || !S_ISREG(about.st_mode))
        return !has_inputs && !hu_has_ending(subject, "onnx") && !hu_is_folder(subject);
    FILE *file = fopen(subject, "rbe");
    int first = ' ';
    while (file && first != 0 && strchr(" \t\r\n\xef\xbb\xbf", first))
        first = fgetc(file);
    if (file)
        (void)fclose(file);
    return first == '{';
}

static hu_status load_words(hu_context *ctx, const void *words, size_t size, json_t **suite)
{
    return hu_json_load(ctx, words, strnlen(words, size), suite);
}

/* `full` takes in the groups of `core`. */
static hu_status load_built_in(hu_context *ctx, const char *name, json_t **suite)
{
    HU_TRY(load_words(ctx, core_suite, sizeof core_suite, suite));
    if (strcmp(name, "core") == 0)
        return HU_OK;
    json_t *more;
    HU_TRY(load_words(ctx, full_suite, sizeof full_suite, &more));
    const int failed =
        json_array_extend(json_object_get(*suite, "cases"), json_object_get(more, "cases"));
    json_decref(more);
    return hu_json_check(ctx, !failed);
}

static hu_status load(hu_context *ctx, const char *subject, json_t **suite)
{
    if (is_built_in(subject))
        return load_built_in(ctx, subject, suite);
    if (!strpbrk(subject, "./") && !hu_is_standard_input(subject) && access(subject, F_OK) != 0 &&
        errno == ENOENT)
        return hu_fail(ctx, HU_INVALID, "is neither a file nor a built-in suite: core or full");
    return hu_read_versioned(ctx, subject, "suite", SUITE_VERSION, suite);
}

hu_status hu_load_suite(hu_context *ctx, const char *subject, json_t **suite)
{
    *suite = NULL;
    const hu_status status = load(ctx, subject, suite);
    if (status != HU_OK) {
        json_decref(*suite);
        *suite = NULL;
    }
    return status;
}
