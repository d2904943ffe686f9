/* Reads a job's arguments. */
#include "api/job.h"

hu_status hu_job_source_options(const hu_job *job, uint64_t position, hu_source_options *options)
{
    *options = job->source_options;
    options->position = position;
    if (job->has_layout)
        return HU_OK;
    const int attribute = job->node.op ? hu_op_attribute_named(job->node.op, "layout") : -1;
    hu_value layout = {.word = job->node.dialect == HU_LIKE_TF};
    if (attribute >= 0)
        HU_TRY(hu_node_attribute(job->ctx, &job->node, attribute, &layout));
    options->channels_last = layout.word == HU_CHANNELS_LAST;
    return HU_OK;
}

static hu_status copy_dump(hu_context *ctx, const hu_dump *from, hu_dump *to)
{
    for (int sample = 0; sample < (int)from->count; sample++) {
        const hu_tensor_list *members = &from->batches[sample].tensors;
        hu_batch *batch;
        HU_TRY(hu_dump_add(ctx, to, NULL, sample, &batch));
        for (size_t i = 0; i < members->count; i++)
            HU_TRY(hu_tensor_list_add(ctx, &batch->tensors, members->items[i].name,
                                      members->items[i].tensor));
    }
    return HU_OK;
}

hu_status hu_job_read(const hu_job *job, const hu_argument *argument,
                      const hu_source_options *options, hu_dump *dump)
{
    if (argument->source)
        return hu_read_dump(job->ctx, argument->source, options, dump);
    if (!argument->tensor)
        return copy_dump(job->ctx, &argument->members, dump);
    hu_batch *batch;
    HU_TRY(hu_dump_add(job->ctx, dump, NULL, 0, &batch));
    return hu_tensor_list_add(job->ctx, &batch->tensors, "", argument->tensor);
}

void hu_render_names(const hu_tensor_list *tensors, hu_text *text)
{
    enum { LISTED = 8 };
    for (size_t i = 0; i < tensors->count && i < LISTED; i++)
        hu_text_printf(text, "%s%s", i > 0 ? ", " : "", tensors->items[i].name);
    hu_text_printf(text, "%s",
                   tensors->count == 0       ? "none"
                   : tensors->count > LISTED ? ", ..."
                                             : "");
}

void hu_set_no_member_error(hu_context *ctx, const char *source, const hu_tensor_list *members,
                            const char *wanted)
{
    hu_text names = {.ctx = ctx};
    hu_render_names(members, &names);
    hu_set_error(ctx, "%s: no tensor is named %s; it holds %s", source, wanted,
                 hu_text_string(&names));
    hu_text_free(&names);
}
