/* Reads a job's inputs and matches them to the operator's: by name, else by position. */
#include "api/job.h"
#include "oracle/base/parse.h"

hu_status hu_job_source_options(const hu_job *job, uint64_t position, hu_source_options *options)
{
    *options = job->source_options;
    options->position = position;
    const int attribute = hu_op_attribute_named(job->node.op, "layout");
    hu_value layout = {.word = job->node.dialect == HU_LIKE_TF};
    if (attribute >= 0)
        HU_TRY(hu_node_attribute(job->ctx, &job->node, attribute, &layout));
    options->channels_last = layout.word == HU_CHANNELS_LAST;
    return HU_OK;
}

void hu_set_no_member_error(hu_context *ctx, const char *source, const hu_tensor_list *members,
                            const char *wanted)
{
    enum { LISTED = 8 };
    hu_text names = {.ctx = ctx};
    for (size_t i = 0; i < members->count && i < LISTED; i++)
        hu_text_printf(&names, "%s%s", i > 0 ? ", " : "", members->items[i].name);
    hu_set_error(ctx, "%s: no tensor is named %s; it holds %s%s", source, wanted,
                 members->count > 0 ? hu_text_string(&names) : "none",
                 members->count > LISTED ? ", ..." : "");
    hu_text_free(&names);
}

static hu_status fail_about_inputs(const hu_job *job, const char *problem, const char *name)
{
    const hu_op *op = job->node.op;
    hu_text names = {.ctx = job->ctx};
    for (int i = 0; i < hu_op_input_count(op); i++)
        hu_text_printf(&names, "%s%s", i > 0 ? ", " : "", hu_op_input_name(op, i).text);
    hu_set_error(job->ctx, "'%s' %s: %s takes %s", name, problem, op->name, hu_text_string(&names));
    hu_text_free(&names);
    return HU_INVALID;
}

static hu_status place(const hu_job *job, hu_bound_job *bound, int slot, hu_tensor *tensor)
{
    if (bound->inputs[slot])
        return hu_fail(job->ctx, HU_INVALID, "the input %s is given twice",
                       hu_op_input_name(job->node.op, slot).text);
    bound->inputs[slot] = hu_tensor_retain(tensor);
    return HU_OK;
}

/* The first input that is not yet given; past the last if there is none. */
static int free_slot(const hu_job *job, const hu_bound_job *bound)
{
    int slot = 0;
    while (slot < hu_op_input_count(job->node.op) && bound->inputs[slot])
        slot++;
    return slot;
}

static hu_status place_next(const hu_job *job, hu_bound_job *bound, const char *what,
                            hu_tensor *tensor)
{
    const int slot = free_slot(job, bound);
    if (slot == hu_op_input_count(job->node.op))
        return fail_about_inputs(job, "is one input too many", what);
    return place(job, bound, slot, tensor);
}

/* A name that fits no input is an error, not passed over: it may be a misspelt bias. */
static hu_status place_members(const hu_job *job, hu_bound_job *bound, const char *source,
                               const hu_tensor_list *members)
{
    for (const hu_named_tensor *member = members->items; member < members->items + members->count;
         member++) {
        const int slot = hu_op_input_named(job->node.op, member->name);
        hu_status status = HU_OK;
        if (slot >= 0)
            status = place(job, bound, slot, member->tensor);
        else if (members->count == 1)
            return place_next(job, bound, source, member->tensor);
        else if (strncmp(member->name, "arr_", 4) == 0)
            status = place_next(job, bound, member->name, member->tensor);
        else if (strcmp(member->name, HU_OUTPUT_NAME) != 0)
            status = fail_about_inputs(job, "is not an input", member->name);
        if (status != HU_OK)
            return hu_fail_within(job->ctx, status, "%s", source);
    }
    return HU_OK;
}

static hu_status place_named_member(const hu_job *job, hu_bound_job *bound, int slot,
                                    const hu_argument *argument, const hu_tensor_list *members)
{
    for (size_t i = 0; i < members->count; i++)
        if (members->count == 1 || hu_op_input_named(job->node.op, members->items[i].name) == slot)
            return place(job, bound, slot, members->items[i].tensor);
    hu_set_no_member_error(job->ctx, argument->source, members, argument->name);
    return HU_INVALID;
}

static hu_status bind_argument(const hu_job *job, hu_bound_job *bound, const hu_argument *argument)
{
    const int slot =
        argument->name ? hu_op_input_named(job->node.op, argument->name) : free_slot(job, bound);
    if (slot < 0)
        return fail_about_inputs(job, "is not an input", argument->name);
    if (argument->tensor)
        return argument->name ? place(job, bound, slot, argument->tensor)
                              : place_next(job, bound, "tensor", argument->tensor);

    hu_source_options options;
    hu_tensor_list members = {0};
    HU_TRY(hu_job_source_options(job, (uint64_t)slot, &options));
    hu_status status = hu_read_source(job->ctx, argument->source, &options, &members);
    if (status == HU_OK)
        status = argument->name ? place_named_member(job, bound, slot, argument, &members)
                                : place_members(job, bound, argument->source, &members);
    hu_tensor_list_free(job->ctx, &members);
    return status;
}

hu_status hu_job_bind(const hu_job *job, hu_bound_job *bound)
{
    *bound = (hu_bound_job){0};
    for (int named = 1; named >= 0; named--)
        for (size_t i = 0; i < job->inputs.count; i++)
            if ((job->inputs.items[i].name != NULL) == named)
                HU_TRY(bind_argument(job, bound, &job->inputs.items[i]));
    return hu_node_infer(job->ctx, &job->node, bound->inputs, 0, &bound->meaning);
}

void hu_bound_job_release(hu_bound_job *bound)
{
    for (int i = 0; i < HU_MAX_INPUTS; i++)
        hu_tensor_free(bound->inputs[i]);
}
