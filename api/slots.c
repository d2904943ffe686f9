#include "api/slots.h"

#include <stdio.h>

#include "io/dumps/conform.h"
#include "ops/slips.h"
#include "oracle/base/memory.h"
#include "oracle/base/parse.h"

enum { MOST_REPEATS = 1024 };

hu_status hu_slots_new(const hu_job *job, hu_slots *slots)
{
    *slots = (hu_slots){job};
    const hu_graph *model = &job->model;
    if (!hu_job_is_model(job)) {
        const hu_op *op = job->node.op;
        slots->positional = slots->count = op->repeats_input ? MOST_REPEATS : hu_op_input_count(op);
        return HU_OK;
    }
    for (int has_default = 0; has_default <= 1; has_default++) {
        slots->positional = slots->values.count;
        for (int i = 0; i < model->inputs.count; i++)
            if ((model->values[model->inputs.items[i]].constant != NULL) == has_default)
                HU_TRY(hu_indices_add(job->ctx, &slots->values, model->inputs.items[i]));
    }
    slots->count = slots->values.count;
    HU_TRY(hu_alloc(job->ctx, (size_t)model->value_count, sizeof(int), &slots->of_value));
    for (int value = 0; value < model->value_count; value++)
        slots->of_value[value] = HU_NONE;
    for (int slot = 0; slot < slots->count; slot++)
        slots->of_value[slots->values.items[slot]] = slot;
    return hu_near_names_new(model, &slots->near);
}

void hu_slots_free(hu_slots *slots)
{
    if (!slots->job)
        return;
    hu_free(slots->job->ctx, slots->values.items);
    hu_free(slots->job->ctx, slots->of_value);
    hu_free(slots->job->ctx, slots->near.links);
}

static const hu_graph_value *value_of(const hu_slots *slots, int slot)
{
    return &slots->job->model.values[slots->values.items[slot]];
}

hu_list_text hu_slot_name(const hu_slots *slots, int slot)
{
    if (!hu_job_is_model(slots->job))
        return hu_op_input_name(slots->job->node.op, slot);
    hu_list_text name;
    snprintf(name.text, sizeof name.text, "%s", value_of(slots, slot)->name);
    return name;
}

static int value_named(const hu_slots *slots, const char *name)
{
    const int value = hu_value_named(slots->job, &slots->job->model, name);
    return value != HU_NONE ? value : hu_value_nearly_named(&slots->near, name);
}

int hu_slot_named(const hu_slots *slots, const char *name)
{
    const hu_op *op = slots->job->node.op;
    if (!op) {
        const int value = value_named(slots, name);
        return value == HU_NONE ? HU_NONE : slots->of_value[value];
    }
    if (hu_op_input_named(op, name) >= 0)
        return hu_op_input_named(op, name);
    for (int slot = 0; slot < slots->count; slot++)
        if (hu_same_name(name, hu_op_input_name(op, slot).text))
            return slot;
    return HU_NONE;
}

bool hu_names_no_slot(const hu_slots *slots, const char *name)
{
    if (!hu_job_is_model(slots->job))
        return strcmp(name, HU_OUTPUT_NAME) == 0;
    const int value = value_named(slots, name);
    return value != HU_NONE && slots->job->model.values[value].producer != HU_NONE;
}

hu_status hu_fail_about_slots(const hu_slots *slots, const char *problem, const char *name)
{
    const hu_job *job = slots->job;
    const hu_op *op = job->node.op;
    hu_text names = {.ctx = job->ctx};
    for (int slot = 0; slot < (op ? hu_op_input_count(op) : slots->positional); slot++) {
        hu_text_printf(&names, "%s%s", slot > 0 ? ", " : "", hu_slot_name(slots, slot).text);
        if (op)
            continue;
        hu_text_printf(&names, " (");
        hu_render_type(&value_of(slots, slot)->declared, &names);
        hu_text_printf(&names, ")");
    }
    if (op && op->repeats_input)
        hu_text_printf(&names, ", ...");
    if (op && hu_op_attribute_named(op, name) >= 0)
        hu_text_printf(&names, "; did you mean the flag --%s?", name);
    hu_set_error(job->ctx, "'%s' %s: %s takes %s", name, problem, op ? op->name : "the model",
                 names.length > 0 ? names.data : "none");
    hu_text_free(&names);
    return HU_INVALID;
}

static bool could_be_channels(int64_t length)
{
    return length >= 1 && length <= 4;
}

hu_status hu_slot_source_options(const hu_slots *slots, int slot, hu_source_options *options)
{
    const hu_job *job = slots->job;
    HU_TRY(hu_job_source_options(job, (uint64_t)slot, options));
    if (!hu_job_is_model(job) || job->has_layout || slot >= slots->count)
        return HU_OK;
    const hu_type *type = &value_of(slots, slot)->declared;
    if (type->has_shape && type->shape.rank == 4 &&
        could_be_channels(type->shape.dims[1]) != could_be_channels(type->shape.dims[3]))
        options->channels_last = could_be_channels(type->shape.dims[3]);
    return HU_OK;
}

static bool is_allowed(hu_tensor *view, const void *type)
{
    return hu_type_allows(type, &view->shape);
}

static void advise(const hu_job *job, const hu_type *type, const hu_tensor *tensor, hu_text *text)
{
    const char *wanted = hu_dtype_name(type->dtype);
    if (type->has_dtype && type->dtype != tensor->dtype && hu_dtype_format(type->dtype))
        hu_text_printf(text, "; convert it with astype('%s'), or end a generated input in :%s",
                       wanted, wanted);
    else if (type->has_dtype && type->dtype != tensor->dtype)
        hu_text_printf(
            text, "; that type does not hold its values (for an image, try --image-scale none)");
    const char *remedy =
        hu_type_allows(type, &tensor->shape) ? NULL : hu_shape_remedy(tensor, is_allowed, type);
    if (remedy)
        hu_text_printf(text, "; %s%s", remedy,
                       job->has_layout ? ", or for an image leave out --layout" : "");
}

hu_status hu_slot_accept(const hu_slots *slots, int slot, const hu_named_tensor *found,
                         hu_tensor **tensor)
{
    hu_context *ctx = slots->job->ctx;
    const hu_type *type =
        hu_job_is_model(slots->job) ? &value_of(slots, slot)->declared : &(const hu_type){0};
    const hu_status status = hu_conform(ctx, found, type, tensor);
    if (status != HU_OK)
        return hu_fail_within(ctx, status, "the input %s", hu_slot_name(slots, slot).text);
    const hu_tensor *given = *tensor;
    if ((!type->has_dtype || type->dtype == given->dtype) && hu_type_allows(type, &given->shape))
        return HU_OK;
    hu_text declared = {.ctx = ctx};
    hu_render_type(type, &declared);
    advise(slots->job, type, given, &declared);
    hu_set_error(ctx, "the input %s is %s %s, but the model takes %s",
                 hu_slot_name(slots, slot).text, hu_dtype_name(given->dtype),
                 hu_shape_text(&given->shape).text, hu_text_string(&declared));
    hu_text_free(&declared);
    return HU_INVALID;
}
