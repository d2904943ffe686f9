#include "golden/make.h"

#include "audit/report.h"
#include "golden/expand/suite.h"
#include "golden/formats.h"
#include "golden/store.h"
#include "io/changes.h"
#include "ops/sweep.h"

typedef struct making {
    const hu_case_source *source;
    hu_golden_format format;
    hu_store store;
    size_t cases;
    size_t open;
    size_t refused;
    size_t files;
    size_t bytes;
    int missing_shards;
} making;

static hu_status write_case(making *work, const json_t *plan, hu_golden_case *golden,
                            hu_tensor_list *files)
{
    bool is_skipped = false;
    HU_TRY(work->source->build(work->source, plan, golden, files, &is_skipped));
    if (is_skipped)
        return HU_OK;
    const hu_status status = hu_golden_files(golden, work->format, files);
    if (status != HU_OK)
        return hu_fail_within(golden->graph.ctx, status, "%s", golden->name);
    work->cases++;
    work->open += json_object_get(golden->entry, "open") != NULL;
    work->refused += json_object_get(golden->entry, "onnxruntime") != NULL;
    work->files += files->count;
    for (size_t i = 0; i < files->count; i++)
        work->bytes += hu_tensor_bytes(files->items[i].tensor);
    return hu_store_case(&work->store, golden->entry, files);
}

static hu_status write_cases(making *work, const json_t *plans)
{
    hu_context *ctx = work->store.ctx;
    hu_status status = HU_OK;
    for (size_t i = 0; i < json_array_size(plans) && status == HU_OK; i++) {
        hu_golden_case golden = {.graph = {.ctx = ctx}};
        hu_tensor_list files = {0};
        status = hu_sweep_progress(ctx, "making cases", (double)i / (double)json_array_size(plans));
        if (status == HU_OK)
            status = write_case(work, json_array_get(plans, i), &golden, &files);
        hu_tensor_list_free(ctx, &files);
        hu_golden_case_free(&golden);
    }
    (void)hu_sweep_progress(ctx, NULL, 0);
    return status;
}

static hu_status report_making(const making *work, hu_report **report)
{
    hu_context *ctx = work->store.ctx;
    const hu_list_text format = hu_golden_format_name(work->format);
    hu_text text = {.ctx = ctx};
    hu_text_append_clean(&text, work->store.folder);
    hu_text_printf(&text, ": %zu case%s as %s, in %zu files\n", work->cases,
                   work->cases == 1 ? "" : "s", format.text, work->files);
    if (work->open)
        hu_text_printf(&text, "  %zu marked as open in the specification\n", work->open);
    if (work->refused)
        hu_text_printf(&text, "  %zu marked as beyond ONNX Runtime\n", work->refused);
    if (work->store.removed)
        hu_text_printf(&text, "  removed %zu file%s of the suite that was there\n",
                       work->store.removed, work->store.removed == 1 ? "" : "s");
    if (work->missing_shards)
        hu_text_printf(&text, "  " HU_MANIFEST " waits for %d more shard%s\n", work->missing_shards,
                       work->missing_shards == 1 ? "" : "s");
    return hu_report_new(ctx, HU_UNCHECKED, &text,
                         json_pack("{s:o, s:s, s:I, s:I, s:I, s:I, s:I, s:I, s:i}", "path",
                                   hu_json_string(ctx, work->store.folder), "format", format.text,
                                   "cases", (json_int_t)work->cases, "open", (json_int_t)work->open,
                                   "beyond_onnxruntime", (json_int_t)work->refused, "files",
                                   (json_int_t)work->files, "bytes", (json_int_t)work->bytes,
                                   "removed", (json_int_t)work->store.removed, "missing_shards",
                                   work->missing_shards),
                         report);
}

hu_status hu_make_cases(hu_context *ctx, const hu_case_source *source, const char *folder,
                        hu_golden_format format, const hu_case_choice *choice, hu_report **report)
{
    json_t *chosen;
    HU_TRY(hu_choose_cases(ctx, source->plans, choice, &chosen));
    json_t *like = json_pack("{s:s, s:O}", "format", hu_golden_format_name(format).text, "suite",
                             source->suite);
    making work = {source, format, {ctx}};
    hu_status status = hu_json_check(ctx, like != NULL);
    if (status == HU_OK)
        status = hu_store_open(ctx, folder, &work.store);
    /* Another shard may be about to write into a folder that this one made. */
    if (choice->shards > 0)
        hu_keep_changes(ctx);
    if (status == HU_OK)
        status = write_cases(&work, chosen);
    if (status == HU_OK)
        status = hu_store_commit(&work.store, like, choice, &work.missing_shards);
    if (status == HU_OK)
        status = report_making(&work, report);
    status = hu_store_close(&work.store, status);
    json_decref(like);
    json_decref(chosen);
    return status;
}

static hu_status build_planned(const hu_case_source *self, const json_t *plan,
                               hu_golden_case *golden, hu_tensor_list *files, bool *is_skipped)
{
    (void)files;
    const hu_status status = hu_build_planned_case(self->suite, plan, golden, is_skipped);
    return status == HU_OK
               ? HU_OK
               : hu_fail_within(golden->graph.ctx, status, "%s", (const char *)self->user);
}

hu_status hu_make_suite(hu_context *ctx, const char *subject, int64_t seed, const char *folder,
                        hu_golden_format format, const hu_case_choice *choice, hu_report **report)
{
    hu_case_source source = {.build = build_planned, .user = (void *)subject};
    hu_status status = hu_load_suite(ctx, subject, &source.suite);
    if (status == HU_OK && seed >= 0)
        status = hu_json_set(ctx, source.suite, "seed", json_integer(seed));
    if (status == HU_OK)
        status = hu_plan_suite(ctx, source.suite, &source.plans);
    status = status == HU_OK ? hu_make_cases(ctx, &source, folder, format, choice, report)
                             : hu_fail_within(ctx, status, "%s", subject);
    json_decref(source.suite);
    json_decref(source.plans);
    return status;
}

static hu_status merge(hu_context *ctx, const char *folder, hu_manifest *manifest, hu_store *store)
{
    HU_TRY(hu_manifest_read(ctx, folder, manifest));
    if (manifest->missing_shards)
        return hu_fail(ctx, HU_INVALID, "%s: lacks %d of its shards", folder,
                       manifest->missing_shards);
    HU_TRY(hu_store_open(ctx, folder, store));
    HU_TRY(hu_index_cases(ctx, manifest->cases, store->cases));
    return hu_store_join(store, manifest->root);
}

static hu_status report_merge(hu_context *ctx, const char *folder, size_t cases, hu_report **report)
{
    hu_text text = {.ctx = ctx};
    hu_text_append_clean(&text, folder);
    hu_text_printf(&text, ": " HU_MANIFEST " lists %zu case%s\n", cases, cases == 1 ? "" : "s");
    return hu_report_new(
        ctx, HU_UNCHECKED, &text,
        json_pack("{s:o, s:I}", "path", hu_json_string(ctx, folder), "cases", (json_int_t)cases),
        report);
}

hu_status hu_merge_shards(hu_context *ctx, const char *folder, hu_report **report)
{
    hu_manifest manifest = {0};
    hu_store store = {ctx};
    hu_status status = merge(ctx, folder, &manifest, &store);
    if (status == HU_OK)
        status = report_merge(ctx, folder, json_array_size(manifest.cases), report);
    hu_manifest_free(&manifest);
    return hu_store_close(&store, status);
}
