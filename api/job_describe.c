/* The report on what a job takes and gives, before it has any input. */
#include "api/entry.h"
#include "api/slots.h"
#include "audit/report.h"
#include "io/dumps/conform.h"

/* A length that is open is its name, or null. */
static json_t *declared_shape(hu_context *ctx, const hu_type *type)
{
    json_t *shape = type->has_shape ? json_array() : json_null();
    for (int axis = 0; type->has_shape && axis < type->shape.rank; axis++) {
        const int64_t length = type->shape.dims[axis];
        const char *symbol = type->symbols[axis];
        shape = hu_json_append(shape, length != HU_UNKNOWN_LENGTH ? json_integer(length)
                                      : symbol                    ? hu_json_string(ctx, symbol)
                                                                  : json_null());
    }
    return shape;
}

static json_t *describe_value(const char *name, const hu_type *type, bool optional, hu_text *text)
{
    hu_text_printf(text, "  ");
    hu_text_append_clean(text, name);
    if (type->has_dtype || type->has_shape) {
        hu_text_printf(text, "  ");
        hu_render_type(type, text);
    }
    hu_text_printf(text, "%s\n", optional ? "  (optional)" : "");
    return json_pack("{s:o, s:s?, s:o, s:b}", "name", hu_json_string(text->ctx, name), "dtype",
                     type->has_dtype ? hu_dtype_name(type->dtype) : NULL, "shape",
                     declared_shape(text->ctx, type), "optional", optional);
}

static json_t *describe_operator(const hu_op *op, hu_text *text)
{
    static const hu_type any = {0};
    json_t *inputs = json_array();
    json_t *outputs = json_array();
    hu_text_printf(text, "inputs\n");
    for (int i = 0; i < hu_op_input_count(op); i++)
        inputs = hu_json_append(inputs, describe_value(hu_op_input_name(op, i).text, &any,
                                                       i >= op->required_inputs, text));
    hu_text_printf(text, "outputs\n");
    for (int i = 0; i < hu_op_output_count(op); i++)
        outputs = hu_json_append(outputs,
                                 describe_value(hu_op_output_name(op, i).text, &any, i > 0, text));
    return json_pack("{s:o, s:o}", "inputs", inputs, "outputs", outputs);
}

/* Those from `required` on are optional. */
static json_t *describe_values(const hu_graph *model, const hu_indices *values, int required,
                               hu_text *text)
{
    json_t *list = json_array();
    for (int i = 0; i < values->count; i++) {
        const hu_graph_value *value = &model->values[values->items[i]];
        list = hu_json_append(list,
                              describe_value(value->name, &value->declared, i >= required, text));
    }
    return list;
}

static json_t *describe_model(const hu_graph *model, const hu_slots *slots, hu_text *text)
{
    hu_text_printf(text, "inputs\n");
    json_t *inputs = describe_values(model, &slots->values, slots->positional, text);
    hu_text_printf(text, "outputs\n");
    json_t *outputs = describe_values(model, &model->outputs, model->outputs.count, text);
    return json_pack("{s:o, s:o}", "inputs", inputs, "outputs", outputs);
}

static hu_status describe(const hu_job *job, hu_report **report)
{
    hu_slots slots;
    hu_status status = hu_slots_new(job, &slots);
    if (status == HU_OK) {
        hu_text text = {.ctx = job->ctx};
        json_t *fields = hu_job_is_model(job) ? describe_model(&job->model, &slots, &text)
                                              : describe_operator(job->node.op, &text);
        status = hu_report_new(job->ctx, HU_UNCHECKED, &text, fields, report);
    }
    hu_slots_free(&slots);
    return status;
}

hu_status hu_job_describe(hu_job *job, hu_report **report)
{
    HU_RETURN_WORK(job->ctx, report, describe(job, report));
}
