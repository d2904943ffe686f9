/* Making a job, and handing it inputs and results. */
#include "api/job.h"

#include <errno.h>
#include <sys/stat.h>

#include "api/entry.h"
#include "io/onnx/onnx.h"
#include "io/path.h"
#include "oracle/base/memory.h"

/* The ONNX Model Zoo's folders name the file after the network. */
static hu_status read_case_folder(hu_job *job, const char *folder)
{
    hu_path path;
    hu_path name;
    HU_TRY(hu_join_path(job->ctx, folder, "model.onnx", &path));
    struct stat about;
    if (lstat(path.text, &about) != 0 && errno == ENOENT) {
        if (!hu_find_only_name(folder, "onnx", &name))
            return hu_fail(job->ctx, HU_INVALID,
                           "%s: is a folder without model.onnx: give the model's file", folder);
        HU_TRY(hu_join_path(job->ctx, folder, name.text, &path));
    }
    HU_TRY(hu_read_model(path.text, &job->model));
    /* As a source, so that no character of its name means anything. */
    hu_text source = {.ctx = job->ctx};
    hu_text_printf(&source, "%s%s", strchr("./", folder[0]) ? "" : "./", folder);
    job->case_folder = source.data;
    return source.status;
}

/* An operator's name comes before a file's, which "./" forces. */
static hu_status take_subject(hu_job *job, const char *subject)
{
    job->is_list = strcmp(subject, HU_LIST_SUBJECT) == 0;
    if (job->is_list)
        return HU_OK;
    struct stat about;
    hu_path near;
    if (hu_op_named(subject) ||
        (stat(subject, &about) != 0 && !strpbrk(subject, "./") && !hu_is_standard_input(subject) &&
         !hu_find_near_name(subject, &near)))
        return hu_find_op(job->ctx, subject, &job->node.op);
    return hu_is_folder(subject) ? read_case_folder(job, subject)
                                 : hu_read_model(subject, &job->model);
}

static hu_status make_job(hu_context *ctx, const char *subject, hu_job **job)
{
    HU_TRY(hu_alloc(ctx, 1, sizeof **job, job));
    **job = (hu_job){.ctx = ctx, .model = {.ctx = ctx}, .sample = HU_NONE, .variants = {ctx}};
    const hu_status status = subject ? take_subject(*job, subject) : hu_job_start_graph(*job);
    if (status != HU_OK) {
        hu_job_free(*job);
        *job = NULL;
    }
    return status;
}

hu_status hu_job_new(hu_context *context, const char *subject, hu_job **job)
{
    HU_RETURN_GUARDED(make_job(context, subject, job));
}

void hu_strings_free(hu_context *ctx, hu_strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        hu_free(ctx, strings->items[i]);
    hu_free(ctx, (void *)strings->items);
}

static void free_argument(hu_context *ctx, hu_argument *argument)
{
    hu_free(ctx, argument->name);
    hu_free(ctx, argument->source);
    hu_tensor_free(argument->tensor);
    hu_dump_free(ctx, &argument->members);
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
    hu_free(job->ctx, job->figures_folder);
    hu_free(job->ctx, job->study.column.column);
    hu_free(job->ctx, job->inputs_path);
    hu_free(job->ctx, job->extract_folder);
    hu_free(job->ctx, job->element);
    hu_free(job->ctx, job->other_rows);
    hu_free(job->ctx, job->html_path);
    hu_free(job->ctx, job->heatmap_path);
    hu_free(job->ctx, job->case_folder);
    hu_strings_free(job->ctx, &job->maps);
    hu_strings_free(job->ctx, &job->only);
    hu_strings_free(job->ctx, &job->orders);
    hu_dump_free(job->ctx, &job->outputs);
    hu_graph_free(&job->model);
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

static hu_argument *find_members(const hu_arguments *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].members.count > 0 && strcmp(list->items[i].name, name) == 0)
            return &list->items[i];
    return NULL;
}

/* A failure leaves the dump as it was. */
static hu_status extend_dump(hu_context *ctx, hu_dump *dump, int sample, const char *name,
                             hu_tensor *tensor)
{
    if (sample < 0 || (size_t)sample > dump->count)
        return hu_fail(ctx, HU_INVALID, "sample %d is given, but the next is %zu", sample,
                       dump->count);
    if ((size_t)sample < dump->count) {
        hu_tensor_list *tensors = &dump->batches[sample].tensors;
        return hu_tensor_list_find(tensors, name)
                   ? hu_fail(ctx, HU_INVALID, "%s%ssample %d is given twice", name,
                             name[0] ? " of " : "", sample)
                   : hu_tensor_list_add(ctx, tensors, name, tensor);
    }
    hu_batch *batch;
    HU_TRY(hu_dump_add(ctx, dump, NULL, sample, &batch));
    const hu_status status = hu_tensor_list_add(ctx, &batch->tensors, name, tensor);
    if (status != HU_OK)
        hu_tensor_list_free(ctx, &dump->batches[--dump->count].tensors);
    return status;
}

static hu_status add_member(hu_job *job, hu_arguments *list, const char *owner, int sample,
                            const char *name, hu_tensor *tensor)
{
    if (!tensor || !owner || !owner[0] || !name)
        return hu_fail(job->ctx, HU_INVALID, "the tensor is NULL, or lacks a name");
    hu_argument *argument = find_members(list, owner);
    if (!argument) {
        HU_TRY(add_argument(job->ctx, list, owner, strlen(owner), NULL, NULL));
        argument = &list->items[list->count - 1];
    }
    const hu_status status = extend_dump(job->ctx, &argument->members, sample, name, tensor);
    if (argument->members.count == 0)
        free_argument(job->ctx, &list->items[--list->count]);
    return status == HU_OK ? HU_OK : hu_fail_within(job->ctx, status, "%s", owner);
}

static hu_status add_source(hu_job *job, hu_arguments *list, const char *text)
{
    size_t length = hu_source_name_length(text);
    /* A model's names may look like paths. */
    const size_t before_equals = strcspn(text, "=");
    if (text[before_equals] && hu_names_find(&job->model.names, text, before_equals) >= 0)
        length = before_equals;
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

hu_status hu_job_add_input_sample(hu_job *job, const char *name, int sample, hu_tensor *tensor)
{
    return add_member(job, &job->inputs, name, sample, "", tensor);
}

hu_status hu_job_add_got_member(hu_job *job, const char *label, const char *name, int sample,
                                hu_tensor *tensor)
{
    return add_member(job, &job->gots, label && label[0] ? label : "got", sample, name, tensor);
}
