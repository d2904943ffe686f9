/* A user's model and inputs as a suite: a case for each sample. */
#include <inttypes.h>

#include "api/bind.h"
#include "api/suite.h"
#include "audit/report.h"
#include "golden/entry.h"
#include "golden/sha256.h"
#include "io/dumps/dump.h"
#include "io/onnx/external.h"
#include "io/onnx/onnx.h"
#include "io/path.h"

typedef struct modelling {
    hu_job *job;
    hu_bound_job bound;
    char stem[64];
} modelling;

/* The model's file without its ending, or the folder of a case. */
static void find_stem(modelling *work, const char *subject)
{
    size_t end = strlen(subject);
    while (end > 1 && subject[end - 1] == '/')
        end--;
    const char *slash = memrchr(subject, '/', end);
    const char *start = slash ? slash + 1 : subject;
    const char *dot = memrchr(start, '.', (size_t)(subject + end - start));
    start += strncmp(start, "test_", 5) == 0 ? 5 : 0;
    const int length = (int)((dot ? dot : subject + end) - start);
    snprintf(work->stem, sizeof work->stem, "%.*s", length > 0 ? length : 5,
             length > 0 ? start : "model");
}

static hu_status take_inputs(modelling *work, int sample, hu_golden_case *golden)
{
    const hu_graph *graph = &work->job->model;
    hu_bound_sample(&work->bound, sample);
    for (int i = 0; i < graph->inputs.count; i++) {
        const hu_graph_value *value = &graph->values[graph->inputs.items[i]];
        hu_tensor *given = work->bound.given[graph->inputs.items[i]];
        hu_tensor *dense;
        if (!given || given == value->constant)
            continue;
        HU_TRY(hu_tensor_dense(graph->ctx, given, &dense));
        HU_TRY(hu_tensor_list_give(graph->ctx, &golden->inputs, value->name, dense));
    }
    return HU_OK;
}

/* The case's type is that of the first output, where the model declares it. */
static hu_status start_case(modelling *work, int sample, hu_golden_case *golden)
{
    const hu_graph *graph = &work->job->model;
    HU_TRY(take_inputs(work, sample, golden));
    golden->data = HU_DATA_GIVEN;
    golden->graph.opset = graph->opset;
    HU_TRY(hu_start_entry(golden, "model", json_object(),
                          graph->values[graph->outputs.items[0]].declared.dtype));
    char words[sizeof work->stem + 16];
    snprintf(words, sizeof words, "%s_%d", work->stem, work->bound.first_sample + sample);
    return hu_name_case(golden, words);
}

static hu_status build(const hu_case_source *self, const json_t *plan, hu_golden_case *golden,
                       hu_tensor_list *files, bool *is_skipped)
{
    modelling *work = self->user;
    *is_skipped = false;
    golden->graph.file = hu_tensor_retain(work->job->model.file);
    HU_TRY(hu_read_model_bytes(work->job->model.path, &golden->graph));
    HU_TRY(start_case(work, (int)json_integer_value(json_object_get(plan, "sample")), golden));
    HU_TRY(hu_finish_case(golden));
    HU_TRY(hu_json_set(golden->graph.ctx, golden->entry, "dtype",
                       json_string(hu_dtype_name(golden->outputs.items[0].tensor->dtype))));
    return hu_list_external_files(&golden->graph, files);
}

static hu_status plan_sample(modelling *work, int sample, json_t *plans)
{
    hu_context *ctx = work->job->ctx;
    hu_golden_case golden = {.graph = {.ctx = ctx}};
    hu_status status = start_case(work, sample, &golden);
    if (status == HU_OK)
        status = hu_json_set(ctx, golden.entry, "sample", json_integer(sample));
    if (status == HU_OK)
        status = hu_json_check(ctx, json_array_append(plans, golden.entry) == 0);
    hu_golden_case_free(&golden);
    return status;
}

static hu_status set_option(hu_job *job, const char *name, const char *value, json_t *options)
{
    HU_TRY(strcmp(name, "input") == 0 ? hu_job_add_input_source(job, value)
                                      : hu_job_set(job, name, value));
    json_t *pair = json_pack("[s,o]", name, hu_json_string(job->ctx, value));
    return hu_json_check(job->ctx, json_array_append_new(options, pair) == 0);
}

static hu_status plan(const hu_suite *suite, modelling *work, hu_case_source *source)
{
    hu_context *ctx = suite->ctx;
    hu_path path; /* "./" keeps a file from being taken for an operator */
    snprintf(path.text, sizeof path.text, "%s%s",
             strpbrk(suite->subject, "./") || hu_is_standard_input(suite->subject) ? "" : "./",
             suite->subject);
    HU_TRY(hu_job_new(ctx, path.text, &work->job));
    const hu_tensor *file = work->job->model.file;
    work->job->source_options.seed = (uint64_t)(suite->seed < 0 ? 0 : suite->seed);
    find_stem(work, suite->subject);
    source->plans = json_array();
    source->suite = json_pack("{s:o, s:s, s:I, s:[]}", "model", hu_json_string(ctx, work->stem),
                              "sha256", hu_sha256(file->data, hu_tensor_bytes(file)).text, "seed",
                              (json_int_t)work->job->source_options.seed, "options");
    for (size_t i = 0; i < suite->for_model.count; i += 2)
        HU_TRY(set_option(work->job, suite->for_model.items[i], suite->for_model.items[i + 1],
                          json_object_get(source->suite, "options")));
    HU_TRY(hu_job_bind(work->job, (hu_bind_options){0}, &work->bound));
    for (int sample = 0; sample < work->bound.samples; sample++)
        HU_TRY(plan_sample(work, sample, source->plans));
    return HU_OK;
}

hu_status hu_make_model_cases(const hu_suite *suite, const char *folder,
                              const hu_case_choice *choice, hu_report **report)
{
    modelling work = {0};
    hu_case_source source = {.build = build, .user = &work};
    hu_status status = plan(suite, &work, &source);
    if (status == HU_OK)
        status = hu_make_cases(suite->ctx, &source, folder, suite->format, choice, report);
    if (work.bound.graph)
        hu_bound_job_release(&work.bound);
    hu_job_free(work.job);
    json_decref(source.suite);
    json_decref(source.plans);
    return status;
}
