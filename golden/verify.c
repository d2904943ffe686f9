/* Checks a suite's folder against its manifest, and all else in a case against its stored model and
 * inputs. It expands no suite and draws no data. */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "audit/report.h"
#include "golden/formats.h"
#include "golden/make.h"
#include "golden/sha256.h"
#include "io/onnx/external.h"
#include "ops/sweep.h"
#include "oracle/base/memory.h"

typedef struct verification {
    hu_context *ctx;
    const char *folder;
    json_t *problems;
    size_t files;
    hu_manifest manifest;
} verification;

/* Turns the context's error into a finding, unless it says nothing about the folder. */
static hu_status note(verification *work, hu_status status, const char *kind, const char *inner)
{
    if (status != HU_INVALID && status != HU_IO)
        return status;
    json_t *problem =
        json_pack("{s:o, s:s, s:o}", "path", hu_json_string(work->ctx, inner), "problem", kind,
                  "reason", hu_json_string(work->ctx, work->ctx->error));
    return hu_json_check(work->ctx, json_array_append_new(work->problems, problem) == 0);
}

static hu_status check_hashes(verification *work, const json_t *entry)
{
    const char *name;
    json_t *digest;
    json_object_foreach(json_object_get(entry, "files"), name, digest)
    {
        hu_path inner;
        hu_path path;
        HU_TRY(hu_join_path(work->ctx, hu_json_text(entry, "name"), name, &inner));
        HU_TRY(hu_join_path(work->ctx, work->folder, inner.text, &path));
        const hu_status status = hu_check_hash(work->ctx, path.text, json_string_value(digest));
        HU_TRY(note(work, status, status == HU_IO ? "missing" : "changed", inner.text));
        work->files++;
    }
    return HU_OK;
}

static hu_status compare(hu_context *ctx, const hu_named_tensor *stored, const hu_tensor *right)
{
    const hu_tensor *tensor = stored->tensor;
    if (tensor->dtype != right->dtype || !hu_shape_equal(&tensor->shape, &right->shape))
        return hu_fail(ctx, HU_INVALID, "the output '%s' is %s %s, but should be %s %s",
                       stored->name, hu_dtype_name(tensor->dtype),
                       hu_shape_text(&tensor->shape).text, hu_dtype_name(right->dtype),
                       hu_shape_text(&right->shape).text);
    const size_t size = hu_dtype_size(right->dtype);
    for (int64_t i = 0, count = hu_shape_elements(&right->shape); i < count; i++) {
        const uint64_t has = hu_load_bits(tensor->data, size, i);
        const uint64_t wanted = hu_load_bits(right->data, size, i);
        if (has != wanted)
            return hu_fail(ctx, HU_INVALID, "the output '%s' has %s at %s, but should have %s",
                           stored->name, hu_value_text(right->dtype, has).text,
                           hu_index_text(&right->shape, i).text,
                           hu_value_text(right->dtype, wanted).text);
    }
    return HU_OK;
}

/* `files` are those that the case should have. */
static hu_status compare_files(hu_context *ctx, const json_t *listed, const hu_tensor_list *files)
{
    for (const hu_named_tensor *file = files->items; file < files->items + files->count; file++) {
        const hu_digest digest = hu_sha256(file->tensor->data, hu_tensor_bytes(file->tensor));
        if (!json_object_get(listed, file->name))
            return hu_fail(ctx, HU_INVALID, "the manifest lacks %s", file->name);
        if (strcmp(digest.text, hu_json_text(listed, file->name)) != 0)
            return hu_fail(ctx, HU_INVALID,
                           "%s is not what this release makes of the model and the inputs",
                           file->name);
    }
    if (json_object_size(listed) == files->count)
        return HU_OK;
    const char *name;
    json_t *digest;
    json_object_foreach((json_t *)listed, name, digest)
    {
        if (!hu_tensor_list_find(files, name))
            return hu_fail(ctx, HU_INVALID, "%s is no file of the case", name);
    }
    return HU_OK;
}

/* The limits, the other readings, data.json and a C header, once the outputs are known to hold. */
static hu_status remake(const verification *work, const json_t *entry, hu_golden_case *golden)
{
    const char *name = hu_json_text(entry, "name");
    HU_TRY(hu_copy_string(work->ctx, name, strlen(name), &golden->name));
    hu_tensor_list files = {0};
    hu_status status = hu_list_external_files(&golden->graph, &files);
    if (status == HU_OK)
        status = hu_golden_files(golden, work->manifest.format, &files);
    if (status == HU_OK)
        status = compare_files(work->ctx, json_object_get(entry, "files"), &files);
    hu_tensor_list_free(work->ctx, &files);
    return status;
}

static hu_status recompute(verification *work, const json_t *entry)
{
    hu_context *ctx = work->ctx;
    const char *name = hu_json_text(entry, "name");
    hu_path path;
    HU_TRY(hu_join_path(ctx, work->folder, name, &path));
    hu_golden_case golden = {.graph = {.ctx = ctx}};
    hu_tensor_list right = {0};
    hu_status status = hu_golden_read(path.text, &golden);
    if (status == HU_OK)
        status = hu_golden_case_evaluate(&golden, &right);
    const char *kind = status == HU_OK ? "differs" : "unreadable";
    for (size_t i = 0; i < right.count && status == HU_OK; i++)
        status = compare(ctx, &golden.outputs.items[i], right.items[i].tensor);
    hu_tensor_list_free(ctx, &right);
    if (status == HU_OK)
        status = remake(work, entry, &golden);
    hu_golden_case_free(&golden);
    status = note(work, status, kind, name);
    return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "%s", path.text);
}

static bool holds_listed(const json_t *listed, const char *folder)
{
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)listed, name,
                        value) if (strncmp(name, folder, strlen(folder)) == 0 &&
                                   name[strlen(folder)] == '/') return true;
    return false;
}

static int compare_names(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static hu_status find_extras(verification *work, const char *inner, const json_t *listed,
                             size_t skipped);

// NOLINTNEXTLINE(misc-no-recursion): no deeper than a listed path
static hu_status look_at(verification *work, const char *within, const char *name,
                         const json_t *listed, size_t skipped)
{
    int shards;
    if (!hu_is_inner_path(name) || (!*within && hu_is_manifest_name(name, &shards) &&
                                    (shards == 0 || shards == work->manifest.shards)))
        return HU_OK;
    hu_path inner;
    if (snprintf(inner.text, sizeof inner.text, "%s%s%s", within, *within ? "/" : "", name) >=
        PATH_MAX)
        return hu_fail(work->ctx, HU_INVALID, "%s: holds a path that is too long", work->folder);
    if (json_object_get(listed, inner.text + skipped))
        return HU_OK;
    if (holds_listed(listed, inner.text + skipped))
        return find_extras(work, inner.text, listed, skipped);
    return note(work, hu_fail(work->ctx, HU_INVALID, "is not in the manifest"), "extra",
                inner.text);
}

/* `listed` has the paths that belong there, without their first `skipped` bytes. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than a listed path
static hu_status find_extras(verification *work, const char *inner, const json_t *listed,
                             size_t skipped)
{
    hu_path path;
    HU_TRY(hu_join_path(work->ctx, work->folder, inner, &path));
    struct dirent **names;
    const int count = scandir(path.text, &names, NULL, compare_names);
    if (count < 0)
        return errno == ENOENT || errno == ENOTDIR
                   ? HU_OK
                   : hu_fail(work->ctx, HU_IO, "%s: %s", path.text, strerror(errno));
    hu_status status = HU_OK;
    for (int i = 0; i < count; i++) {
        if (status == HU_OK)
            status = look_at(work, inner, names[i]->d_name, listed, skipped);
        free(names[i]);
    }
    free((void *)names);
    return status;
}

static hu_status verify_cases(verification *work, const json_t *cases)
{
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *entry = json_array_get(cases, i);
        const char *name = hu_json_text(entry, "name");
        HU_TRY(
            hu_sweep_progress(work->ctx, "verifying", (double)i / (double)json_array_size(cases)));
        const size_t before = json_array_size(work->problems);
        HU_TRY(check_hashes(work, entry));
        if (json_array_size(work->problems) == before)
            HU_TRY(recompute(work, entry));
        HU_TRY(find_extras(work, name, json_object_get(entry, "files"), strlen(name) + 1));
    }
    return HU_OK;
}

static hu_status find_stray_cases(verification *work, const json_t *cases)
{
    json_t *by_name = json_object();
    hu_status status = hu_index_cases(work->ctx, cases, by_name);
    if (status == HU_OK)
        status = find_extras(work, "", by_name, 0);
    json_decref(by_name);
    return status;
}

static hu_status report_findings(const verification *work, size_t cases, int lacking_shards,
                                 hu_report **report)
{
    enum { LISTED = 20 };
    hu_context *ctx = work->ctx;
    const size_t problems = json_array_size(work->problems);
    const bool is_mpfr = ctx->engine == HU_ENGINE_MPFR;
    const hu_verdict verdict = problems > 0                       ? HU_WRONG
                               : cases == 0 || lacking_shards > 0 ? HU_UNCHECKED
                                                                  : HU_EXACT;
    hu_text text = {.ctx = ctx};
    hu_text_append_clean(&text, work->folder);
    if (problems == 0 && cases == 0)
        hu_text_printf(&text, ": unchecked: no case is chosen\n");
    else if (problems == 0)
        hu_text_printf(
            &text,
            ": verified %zu case%s: the hashes of %zu files, the limits, and each output by %s\n",
            cases, cases == 1 ? "" : "s", work->files, is_mpfr ? "MPFR" : "the fast engine");
    else
        hu_text_printf(&text, ": %zu mismatch%s in %zu case%s\n", problems,
                       problems == 1 ? "" : "es", cases, cases == 1 ? "" : "s");
    for (size_t i = 0; i < problems && i < LISTED; i++)
        hu_text_printf(&text, "  %s: %s\n", hu_json_text(json_array_get(work->problems, i), "path"),
                       hu_json_text(json_array_get(work->problems, i), "reason"));
    if (problems > LISTED)
        hu_text_printf(&text, "  and %zu more, which --json lists\n", problems - LISTED);
    if (lacking_shards > 0)
        hu_text_printf(&text, "  unchecked: " HU_LACKS_SHARDS "\n", lacking_shards);
    return hu_report_new(
        ctx, verdict, &text,
        json_pack("{s:s, s:o, s:s, s:I, s:I, s:i, s:O}", "verdict", hu_verdict_name(verdict),
                  "path", hu_json_string(ctx, work->folder), "engine", is_mpfr ? "mpfr" : "fast",
                  "cases", (json_int_t)cases, "files", (json_int_t)work->files, "missing_shards",
                  work->manifest.missing_shards, "problems", work->problems),
        report);
}

hu_status hu_verify_cases(hu_context *ctx, const char *folder, const hu_case_choice *choice,
                          hu_report **report)
{
    verification work = {ctx, folder, json_array()};
    hu_manifest *manifest = &work.manifest;
    json_t *chosen = NULL;
    hu_status status = hu_manifest_read(ctx, folder, manifest);
    if (status == HU_OK)
        status = hu_choose_cases(ctx, manifest->cases, choice, &chosen);
    if (status == HU_OK)
        status = verify_cases(&work, chosen);
    (void)hu_sweep_progress(ctx, NULL, 0);
    /* The first shard answers for what belongs to no case, unless others may still be writing. */
    if (status == HU_OK && choice->pattern_count == 0 &&
        (choice->shards == 0 || (choice->shard == 1 && manifest->missing_shards == 0)))
        status = find_stray_cases(&work, manifest->cases);
    if (status == HU_OK)
        status = report_findings(&work, json_array_size(chosen),
                                 hu_lacking_shards(manifest, choice), report);
    json_decref(chosen);
    json_decref(work.problems);
    hu_manifest_free(manifest);
    return status;
}
