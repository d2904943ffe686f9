#include "ops/node.h"

#include "ops/work.h"
#include "oracle/engine.h"

void hu_node_free(hu_context *ctx, hu_node *node)
{
    for (int i = 0; i < HU_MAX_ATTRIBUTES; i++)
        hu_value_free(ctx, &node->attributes[i]);
}

hu_status hu_node_attribute(hu_context *ctx, const hu_node *node, int attribute, hu_value *value)
{
    const hu_attribute *described = &node->op->attributes[attribute];
    const char *fallback = hu_attribute_default(described, node->dialect);
    *value = node->attributes[attribute];
    return value->is_set || !fallback ? HU_OK : hu_value_parse(ctx, described, fallback, value);
}

static hu_status start_call(hu_context *ctx, const hu_node *node, hu_call *call)
{
    const hu_op *op = node->op;
    *call = (hu_call){.op = op,
                      .input_count = node->input_count ? node->input_count : hu_op_input_count(op),
                      .output_count = node->output_count ? node->output_count : 1,
                      .opset = node->opset ? node->opset : HU_NEWEST_OPSET,
                      .has_out_dtype = node->has_out_dtype,
                      .out_dtype = node->out_dtype,
                      .reading = node->reading};
    if (call->input_count > hu_op_input_count(op) && !op->repeats_input)
        return hu_fail(ctx, HU_INVALID, "has %d inputs, but takes at most %d", call->input_count,
                       hu_op_input_count(op));
    if (call->output_count > hu_op_output_count(op) && !op->repeats_output)
        return hu_fail(ctx, HU_INVALID, "has %d outputs, but gives at most %d", call->output_count,
                       hu_op_output_count(op));
    for (int i = 0; i < op->attribute_count; i++)
        HU_TRY(hu_node_attribute(ctx, node, i, &call->attributes[i]));
    return op->check ? op->check(ctx, call) : HU_OK;
}

hu_status hu_node_check(hu_context *ctx, const hu_node *node)
{
    hu_call call;
    return start_call(ctx, node, &call);
}

static hu_status check_out_dtype(hu_context *ctx, const hu_node *node, const hu_meaning *meaning)
{
    if (!node->has_out_dtype || node->out_dtype_is_optional)
        return HU_OK;
    if (meaning->dtype != node->out_dtype)
        return hu_fail(
            ctx, HU_INVALID, "--out-dtype cannot change %s: %s", hu_dtype_name(meaning->dtype),
            meaning->kind == HU_KIND_MOVE ? "a move keeps every bit" : "the result is not rounded");
    if (meaning->kind != HU_KIND_MOVE && !hu_dtype_format(meaning->dtype) &&
        !(meaning->call.inputs[0] && meaning->call.inputs[0]->dtype == meaning->dtype))
        return hu_fail(ctx, HU_INVALID, "--out-dtype needs a float type, not %s",
                       hu_dtype_name(meaning->dtype));
    return HU_OK;
}

static hu_status infer(hu_context *ctx, const hu_node *node, hu_tensor *const *inputs, int output,
                       hu_meaning *meaning)
{
    const hu_op *op = node->op;
    *meaning = (hu_meaning){.kind = op->kind, .dtype = inputs[0] ? inputs[0]->dtype : HU_FLOAT32};
    hu_call *call = &meaning->call;
    HU_TRY(start_call(ctx, node, call));
    call->inputs = inputs;
    call->output = output;
    for (int i = 0; i < (op->repeats_input ? call->input_count : op->required_inputs); i++)
        if (!inputs[i])
            return hu_fail(ctx, HU_INVALID, "the input %s is missing",
                           hu_op_input_name(op, i).text);
    HU_TRY(op->infer(ctx, call, meaning));
    return hu_shape_check(ctx, &meaning->shape);
}

hu_status hu_node_infer(hu_context *ctx, const hu_node *node, hu_tensor *const *inputs, int output,
                        hu_meaning *meaning)
{
    hu_status status = infer(ctx, node, inputs, output, meaning);
    if (status == HU_OK)
        status = check_out_dtype(ctx, node, meaning);
    return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "%s", node->op->name);
}

static hu_status fill(hu_context *ctx, const hu_meaning *meaning, const hu_working *working,
                      hu_tensor *output, hu_tier_counts *counts)
{
    if (meaning->kind == HU_KIND_SUM)
        return working ? hu_imitate_sum(ctx, &meaning->sum, working, output)
                       : hu_evaluate_sum(ctx, &meaning->sum, output, counts);
    if (hu_shape_elements(&meaning->shape) == 0)
        return HU_OK;
    const hu_routine *routine = meaning->routine;
    return working && routine->imitate && hu_meaning_rounds(meaning)
               ? routine->imitate(ctx, meaning, working, output)
               : routine->evaluate(ctx, meaning, output, counts);
}

static bool is_view(const hu_meaning *meaning)
{
    return meaning->kind == HU_KIND_MOVE && !meaning->routine;
}

static hu_status compute(hu_context *ctx, const hu_meaning *meaning, const hu_working *working,
                         hu_tensor **output, hu_tier_counts *counts)
{
    if (is_view(meaning))
        return hu_tensor_share(ctx, &meaning->view,
                               meaning->holder ? meaning->holder : meaning->call.inputs[0], output);
    *output = NULL;
    HU_TRY(hu_check_work(ctx, meaning));
    HU_TRY(hu_tensor_new(ctx, meaning->dtype, &meaning->shape, output));
    const hu_status status = fill(ctx, meaning, working, *output, counts);
    if (status != HU_OK) {
        hu_tensor_free(*output);
        *output = NULL;
    }
    return status;
}

hu_status hu_evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor **output,
                      hu_tier_counts *counts)
{
    return compute(ctx, meaning, NULL, output, counts);
}

hu_status hu_evaluate_dense(hu_context *ctx, const hu_meaning *meaning, hu_tensor **output,
                            hu_tier_counts *counts)
{
    return is_view(meaning) ? hu_tensor_copy(ctx, &meaning->view, output)
                            : hu_evaluate(ctx, meaning, output, counts);
}

hu_status hu_imitate(hu_context *ctx, const hu_meaning *meaning, const hu_working *working,
                     hu_tensor **output)
{
    hu_tier_counts unused = {{0}};
    return compute(ctx, meaning, working, output, &unused);
}

bool hu_meaning_rounds(const hu_meaning *meaning)
{
    return meaning->kind != HU_KIND_MOVE && hu_dtype_format(meaning->dtype) &&
           !meaning->never_rounds;
}
