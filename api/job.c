/* Making a job, and evaluating it. */
#include "api/job.h"

#include "api/entry.h"
#include "audit/report.h"
#include "io/save.h"
#include "oracle/base/memory.h"
#include "oracle/fast/kernels.h"

hu_status hu_job_new(hu_context *context, const char *subject, hu_job **job)
{
    *job = NULL;
    const hu_op *op;
    HU_TRY(hu_find_op(context, subject, &op));
    HU_TRY(hu_alloc(context, 1, sizeof **job, job));
    **job = (hu_job){.ctx = context, .node = {.op = op}, .variants = {context}};
    return HU_OK;
}

static void free_argument(hu_context *ctx, hu_argument *argument)
{
    hu_free(ctx, argument->name);
    hu_free(ctx, argument->source);
    hu_tensor_free(argument->tensor);
}

static void free_arguments(hu_context *ctx, hu_arguments *arguments)
{
    for (size_t i = 0; i < arguments->count; i++)
        free_argument(ctx, &arguments->items[i]);
    hu_free(ctx, arguments->items);
}

void hu_job_free(hu_job *job)
{
    if (!job)
        return;
    hu_node_free(job->ctx, &job->node);
    free_arguments(job->ctx, &job->inputs);
    free_arguments(job->ctx, &job->gots);
    for (size_t i = 0; i < job->declared_count; i++)
        hu_free(job->ctx, job->declared[i].label);
    hu_free(job->ctx, job->declared);
    hu_text_free(&job->variants);
    hu_free(job->ctx, job->save_folder);
    hu_tensor_free(job->output);
    hu_free(job->ctx, job);
}

static hu_status add_argument(hu_context *ctx, hu_arguments *list, const char *name,
                              size_t name_length, const char *source, hu_tensor *tensor)
{
    HU_TRY(hu_reserve(ctx, list->count + 1, sizeof *list->items, &list->items, &list->capacity));
    hu_argument argument = {.tensor = tensor ? hu_tensor_retain(tensor) : NULL};
    hu_status status = HU_OK;
    if (name_length > 0)
        status = hu_copy_string(ctx, name, name_length, &argument.name);
    if (source && status == HU_OK)
        status = hu_copy_string(ctx, source, strlen(source), &argument.source);
    if (status == HU_OK)
        list->items[list->count++] = argument;
    else
        free_argument(ctx, &argument);
    return status;
}

static hu_status add_tensor(hu_job *job, hu_arguments *list, const char *name, hu_tensor *tensor)
{
    if (!tensor)
        return hu_fail(job->ctx, HU_INVALID, "the tensor is NULL");
    return add_argument(job->ctx, list, name, name ? strlen(name) : 0, NULL, tensor);
}

static hu_status add_source(hu_job *job, hu_arguments *list, const char *text)
{
    const size_t length = hu_source_name_length(text);
    return add_argument(job->ctx, list, text, length, text + length + (length > 0), NULL);
}

hu_status hu_job_add_input(hu_job *job, const char *name, hu_tensor *tensor)
{
    return add_tensor(job, &job->inputs, name, tensor);
}

hu_status hu_job_add_input_source(hu_job *job, const char *source)
{
    return add_source(job, &job->inputs, source);
}

hu_status hu_job_add_got(hu_job *job, const char *label, hu_tensor *tensor)
{
    return add_tensor(job, &job->gots, label, tensor);
}

hu_status hu_job_add_got_source(hu_job *job, const char *source)
{
    return add_source(job, &job->gots, source);
}

static hu_status report_evaluation(const hu_job *job, const char *path,
                                   const hu_tier_counts *counts, hu_report **report)
{
    hu_context *ctx = job->ctx;
    const hu_tensor *output = job->output;
    hu_text text = {.ctx = ctx};
    hu_text_append_clean(&text, path ? path : HU_OUTPUT_NAME);
    hu_text_printf(&text, ": %s %s\n", hu_dtype_name(output->dtype),
                   hu_shape_text(&output->shape).text);

    json_t *tiers = json_object();
    for (hu_tier tier = 0; tier < HU_TIERS; tier++)
        tiers = hu_json_merge(
            tiers, json_pack("{s:I}", hu_tier_name(tier), (json_int_t)counts->elements[tier]));
    const bool fast = ctx->engine == HU_ENGINE_FAST;
    json_t *fields = json_pack(
        "{s:[{s:s, s:s, s:o}], s:o, s:s, s:s?, s:i, s:o}", "outputs", "name", HU_OUTPUT_NAME,
        "dtype", hu_dtype_name(output->dtype), "shape", hu_json_shape(&output->shape), "path",
        path ? hu_json_string(ctx, path) : json_null(), "engine", fast ? "fast" : "mpfr", "cpu",
        fast && ctx->kernels ? ctx->kernels->name : NULL, "threads", ctx->threads, "tiers", tiers);
    return hu_report_new(ctx, HU_UNCHECKED, &text, fields, report);
}

static hu_status evaluate(hu_job *job, const char *path, hu_report **report)
{
    hu_context *ctx = job->ctx;
    hu_tensor_free(job->output);
    job->output = NULL;
    if (path)
        HU_TRY(hu_check_output_path(ctx, path));

    hu_bound_job bound;
    hu_tier_counts counts = {{0}};
    hu_status status = hu_job_bind(job, &bound);
    if (status == HU_OK)
        status = hu_evaluate_dense(ctx, &bound.meaning, &job->output, &counts);
    hu_bound_job_release(&bound);
    HU_TRY(status);

    /* The report comes first, so that a failure never follows a file that was written. */
    if (report)
        HU_TRY(report_evaluation(job, path, &counts, report));
    status = path ? hu_save_one(ctx, path, HU_OUTPUT_NAME, job->output) : HU_OK;
    if (status != HU_OK && report) {
        hu_report_free(*report);
        *report = NULL;
    }
    return status;
}

hu_status hu_job_eval(hu_job *job, const char *path, hu_report **report)
{
    if (report)
        *report = NULL;
    HU_RETURN_GUARDED(evaluate(job, path, report));
}

hu_status hu_job_output(hu_job *job, const char *name, hu_tensor **tensor)
{
    *tensor = NULL;
    if (!job->output)
        return hu_fail(job->ctx, HU_INVALID, "the job has not been evaluated");
    if (name && strcmp(name, HU_OUTPUT_NAME) != 0)
        return hu_fail(job->ctx, HU_INVALID, "there is no output '%s', only " HU_OUTPUT_NAME, name);
    *tensor = hu_tensor_retain(job->output);
    return HU_OK;
}
