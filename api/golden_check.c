#include "api/golden_check.h"

#include <sys/stat.h>

#include "api/pictures.h"
#include "io/output_file.h"
#include "io/path.h"
#include "ops/sweep.h"
#include "oracle/base/memory.h"

static bool is_same_file(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return strcmp(path, other) == 0 || (stat(path, &a) == 0 && stat(other, &b) == 0 &&
                                        a.st_dev == b.st_dev && a.st_ino == b.st_ino);
}

static hu_status check_paths(hu_context *ctx, const hu_check_request *request)
{
    if (!hu_is_folder(request->results))
        return hu_fail(ctx, HU_INVALID,
                       "--got: %s is not a folder of results, with one for each case",
                       request->results);
    if (is_same_file(request->results, request->folder))
        return hu_fail(ctx, HU_INVALID,
                       "--got: %s is the suite, whose own outputs would pass: write the results "
                       "to another folder",
                       request->results);
    const char *const files[] = {request->html_path, request->junit_path, request->expect_fail};
    for (size_t i = 0; i < HU_COUNT(files); i++)
        for (size_t j = 0; j < i; j++)
            if (files[i] && files[j] && is_same_file(files[i], files[j]))
                return hu_fail(ctx, HU_INVALID, "two of --html, --junit and --expect-fail share %s",
                               files[i]);
    if (request->html_path)
        HU_TRY(hu_for_flag(ctx, "html", hu_check_writable(ctx, request->html_path)));
    return request->junit_path
               ? hu_for_flag(ctx, "junit", hu_check_writable(ctx, request->junit_path))
               : HU_OK;
}

static hu_status check_cases(const hu_check_request *request, const json_t *chosen, hu_check *check)
{
    hu_context *ctx = check->ctx;
    const size_t count = json_array_size(chosen);
    HU_TRY(hu_alloc(ctx, count, sizeof *check->cases, &check->cases));
    while (check->count < count) {
        HU_TRY(hu_sweep_progress(ctx, "checking", (double)check->count / (double)count));
        hu_checked_case *checked = &check->cases[check->count];
        *checked = (hu_checked_case){json_array_get(chosen, check->count++), .reason = {ctx},
                                     .command = {ctx}};
        HU_TRY(hu_check_golden_case(ctx, request, checked));
        hu_apply_expectations(check, checked);
    }
    return HU_OK;
}

static hu_status report_check(const hu_check_request *request, const hu_check *check,
                              hu_report **report)
{
    hu_context *ctx = check->ctx;
    HU_TRY(hu_report_check(check, report));
    if (request->html_path)
        HU_TRY(hu_for_flag(ctx, "html", hu_write_text(ctx, request->html_path, &(*report)->html)));
    if (!request->junit_path)
        return HU_OK;
    hu_text xml = {.ctx = ctx};
    hu_render_junit(check, &xml);
    const hu_status status = hu_write_text(ctx, request->junit_path, &xml);
    hu_text_free(&xml);
    return hu_for_flag(ctx, "junit", status);
}

hu_status hu_check_golden(hu_context *ctx, const hu_check_request *request, hu_report **report)
{
    hu_manifest manifest = {0};
    hu_check check = {.ctx = ctx};
    json_t *chosen = NULL;
    hu_status status = hu_manifest_read(ctx, request->folder, &manifest);
    check.missing_shards = manifest.missing_shards;
    check.lacking_shards = hu_lacking_shards(&manifest, &request->choice);
    if (status == HU_OK)
        status = check_paths(ctx, request);
    if (status == HU_OK)
        status = hu_choose_cases(ctx, manifest.cases, &request->choice, &chosen);
    if (status == HU_OK && request->expect_fail)
        status = hu_for_flag(ctx, "expect-fail",
                             hu_read_expectations(&check, request->expect_fail, manifest.cases));
    if (status == HU_OK)
        status = check_cases(request, chosen, &check);
    (void)hu_sweep_progress(ctx, NULL, 0);
    if (status == HU_OK)
        status = report_check(request, &check, report);
    hu_check_free(&check);
    json_decref(chosen);
    hu_manifest_free(&manifest);
    return status;
}
