/* The targets for golden suites, and for the folders that are made of them. */
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "golden/expand/suite.h"
#include "golden/manifest.h"
#include "golden/sha256.h"
#include "io/path.h"
#include "tests/fuzz/harness.h"

typedef enum command { MAKE, VERIFY, CHECK, MERGE } command;

/* A case that has no results in the folder "got" gets its own outputs for them. */
static void link_results(void)
{
    glob_t cases;
    (void)mkdir("got", 0700);
    if (glob("made/*", GLOB_ONLYDIR, NULL, &cases) != 0)
        return;
    for (size_t i = 0; i < cases.gl_pathc; i++) {
        hu_path target;
        hu_path link;
        snprintf(target.text, sizeof target.text, "../%s", cases.gl_pathv[i]);
        snprintf(link.text, sizeof link.text, "got/%s", hu_base_name(cases.gl_pathv[i]));
        require(symlink(target.text, link.text) == 0 || errno == EEXIST || errno == ENOTDIR,
                "cannot make %s", link.text);
    }
    globfree(&cases);
}

/* Cases are made in the folder "made". `worst` is the verdict that is required, or NULL. */
static hu_status run_command(hu_context *ctx, command which, const char *subject,
                             const char *const *options, const hu_verdict *worst)
{
    hu_suite *suite;
    hu_report *report = NULL;
    if (which == CHECK)
        link_results();
    hu_status status = hu_suite_new(ctx, subject, &suite);
    for (; options && *options && status == HU_OK; options += 2)
        status = hu_suite_set(suite, options[0], options[1]);
    if (status == HU_OK)
        status = which == MAKE     ? hu_suite_make(suite, "made", &report)
                 : which == VERIFY ? hu_suite_verify(suite, &report)
                 : which == CHECK  ? hu_suite_check(suite, "got", &report)
                                   : hu_suite_merge(suite, &report);
    if (worst)
        require(!report || hu_report_verdict(report) <= *worst, "cases that were just made:\n%s",
                hu_report_text(report, HU_TEXT));
    close_report(report);
    hu_suite_free(suite);
    return status;
}

/* The name of one of the suite's cases, or "". */
static void choose_case(hu_context *ctx, const part *file, hu_path *name)
{
    json_t *suite;
    json_t *plans = NULL;
    const bool has_cases = accepted(ctx, hu_load_suite(ctx, file->name, &suite)) &&
                           accepted(ctx, hu_plan_suite(ctx, suite, &plans)) &&
                           json_array_size(plans) > 0;
    const json_t *plan =
        has_cases ? json_array_get(plans, file->size / 4 % json_array_size(plans)) : NULL;
    snprintf(name->text, sizeof name->text, "%s", hu_json_text(plan, "name"));
    json_decref(plans);
    json_decref(suite);
}

/* One case is made by the fast engine. MPFR must verify it, and it must pass as its own result. */
static void run_suite(hu_context *ctx, const bundle *input)
{
    static const char *const formats[] = {"onnx", "npy", "raw", "c"};
    const part *file = input->parts;
    hu_path name;
    write_part(file);
    choose_case(ctx, file, &name);
    if (!*name.text)
        return;
    const char *const options[] = {"format", formats[file->size % 4], "only", name.text, NULL};
    if (accepted(ctx, run_command(ctx, MAKE, file->name, options, NULL)) &&
        accepted(ctx, run_command(ctx, VERIFY, "made", options + 2, &(hu_verdict){HU_EXACT})))
        completed(ctx, run_command(ctx, CHECK, "made", options + 2, &(hu_verdict){HU_UNCHECKED}),
                  "checking a case that was just made");
}

/* Each hash that is "?" becomes that of its file, so that changed files get past the hashes. */
static void fill_hashes(hu_context *ctx, json_t *entry)
{
    const char *name;
    json_t *hash;
    json_object_foreach(json_object_get(entry, "files"), name, hash)
    {
        hu_path path;
        hu_digest digest;
        snprintf(path.text, sizeof path.text, "made/%s/%s", hu_json_text(entry, "name"), name);
        if (json_is_string(hash) && strcmp(json_string_value(hash), "?") == 0 &&
            hu_is_inner_path(path.text) &&
            accepted(ctx, hu_sha256_of_file(ctx, path.text, &digest)))
            json_string_set(hash, digest.text);
    }
}

static void seal_manifest(hu_context *ctx, const part *file)
{
    json_t *root = json_loadb((const char *)file->data, file->size, 0, NULL);
    const json_t *cases = json_object_get(root, "cases");
    for (size_t i = 0; i < json_array_size(cases); i++)
        fill_hashes(ctx, json_array_get(cases, i));
    char *text = cases ? json_dumps(root, JSON_COMPACT) : NULL;
    part sealed = *file;
    sealed.data = (const uint8_t *)text;
    sealed.size = text ? strlen(text) : 0;
    if (text)
        write_part(&sealed);
    free(text);
    json_decref(root);
}

/* The parts are a suite's folder, "made", results in "got", and a list of expected failures. At the
 * end another suite takes the folder over. */
static void run_manifest(hu_context *ctx, const bundle *input)
{
    static const char other[] =
        "{\"suite\": 1, \"cases\": [{\"operator\": \"Abs\", \"x\": \"1\"}]}";
    write_part(&(part){"expected.txt", (const uint8_t *)"", 0});
    write_bundle(input);
    for (size_t i = 0; i < input->count; i++)
        if (strstr(input->parts[i].name, "manifest"))
            seal_manifest(ctx, &input->parts[i]);
    const char *const options[] = {"expect-fail", "expected.txt", "html", "check.html",
                                   "junit",       "check.xml",    NULL};
    accepted(ctx, run_command(ctx, VERIFY, "made", NULL, NULL));
    accepted(ctx, run_command(ctx, CHECK, "made", options, NULL));
    accepted(ctx, run_command(ctx, MERGE, "made", NULL, NULL));
    write_part(&(part){"other.json", (const uint8_t *)other, strlen(other)});
    accepted(ctx, run_command(ctx, MAKE, "other.json", NULL, NULL));
}

const fuzz_target fuzz_suite = {"suite", "suite.json", run_suite};
const fuzz_target fuzz_manifest = {"manifest", "made/manifest.json", run_manifest};
