/* The ONNX model of a draft. An ONNX operator keeps its attributes as they were written, since a
 * kernel's fault may lie in a default or in working SAME out. */
#include "golden/expand/draft.h"
#include "golden/expand/rules.h"
#include "io/onnx/case.h"
#include "io/onnx/onnx.h"
#include "oracle/base/memory.h"
#include "oracle/convert.h"

/* ONNX wants a number for each axis, where a suite may give one for all. */
static hu_value spread(const hu_meaning *meaning, int attribute, const hu_value *given)
{
    const hu_window *window = &meaning->window;
    hu_value each = {.is_set = true, .word = HU_NO_WORD};
    each.count = window->rank * (attribute == HU_WINDOW_PADS ? 2 : 1);
    const int surplus = (int)hu_max(given->count - each.count, 0);
    for (int i = 0; i < each.count; i++)
        each.numbers[i] = attribute == HU_WINDOW_KERNEL    ? window->axes[i].kernel
                          : attribute == HU_WINDOW_STRIDES ? window->axes[i].stride
                          : given->count == 0              ? 0
                                              : given->numbers[(surplus + i) % given->count];
    return each;
}

static void put_attributes(const hu_node *node, const hu_meaning *meaning, hu_encoder *out)
{
    const bool has_window = meaning->window.rank > 0 && meaning->window.is_onnx;
    for (int i = 0; i < node->op->attribute_count; i++) {
        const hu_attribute *described = &node->op->attributes[i];
        const hu_value *value = &meaning->call.attributes[i];
        const bool is_required = (has_window && i == HU_WINDOW_KERNEL) ||
                                 (value->is_set && hu_op_is(node->op, "Concat|BitShift"));
        if (!node->attributes[i].is_set && !is_required)
            continue;
        if (value->tensor && hu_op_is(node->op, "Split")) {
            hu_put_ints_attribute(out, "split", (int)hu_length(value->tensor), value->tensor->data);
        } else if (value->tensor) { /* whichever of a constant's names it was given under */
            hu_put_tensor_attribute(out, "value", value->tensor);
        } else if (!has_window || described->kind != HU_NUMBERS) {
            hu_put_attribute(out, described, value);
        } else if (i != HU_WINDOW_PADS || meaning->window.padding == HU_PAD_GIVEN) {
            const hu_value each = spread(meaning, i, value);
            hu_put_attribute(out, described, &each);
        }
    }
    const int parts = hu_op_attribute_named(node->op, "num-outputs");
    if (parts >= 0 && node->opset >= 18 && !node->attributes[parts].is_set &&
        !meaning->call.inputs[1])
        hu_put_int_attribute(out, "num_outputs", node->output_count);
}

static hu_status set_value(hu_context *ctx, hu_case_value *value, hu_list_text name,
                           hu_tensor *tensor)
{
    value->tensor = hu_tensor_retain(tensor);
    return hu_copy_string(ctx, name.text, strlen(name.text), &value->name);
}

static hu_status set_output(hu_case_draft *draft, hu_case_model *model, int output)
{
    hu_meaning meaning;
    hu_tensor *zeros;
    HU_TRY(hu_node_infer(draft->ctx, &draft->node, draft->inputs, output, &meaning));
    HU_TRY(hu_tensor_zeros(draft->ctx, meaning.dtype, &meaning.shape, &zeros));
    const hu_status status = set_value(draft->ctx, &model->outputs.items[output],
                                       hu_op_output_name(draft->node.op, output), zeros);
    hu_tensor_free(zeros);
    return status;
}

static hu_status describe(hu_case_draft *draft, hu_case_model *model)
{
    hu_context *ctx = draft->ctx;
    const hu_node *node = &draft->node;
    HU_TRY(hu_alloc_zeroed(ctx, HU_MOST_CASE_INPUTS, sizeof(hu_case_value), &model->inputs.items));
    model->inputs.count = HU_MOST_CASE_INPUTS;
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)node->output_count, sizeof(hu_case_value),
                           &model->outputs.items));
    model->outputs.count = node->output_count;
    for (int i = 0; i < node->input_count; i++) {
        model->inputs.items[i].is_initializer = draft->is_constant[i];
        if (draft->inputs[i])
            HU_TRY(set_value(ctx, &model->inputs.items[i], hu_op_input_name(node->op, i),
                             draft->inputs[i]));
    }
    for (int i = 0; i < node->output_count; i++)
        HU_TRY(set_output(draft, model, i));
    hu_meaning meaning;
    HU_TRY(hu_node_infer(ctx, node, draft->inputs, 0, &meaning));
    if (node->op->onnx)
        put_attributes(node, &meaning, &model->attributes);
    else
        HU_TRY(hu_case_by_translation(model, &meaning));
    model->name = model->type;
    return model->attributes.status;
}

static hu_status read_back(const hu_case_model *model, hu_graph *graph)
{
    hu_context *ctx = graph->ctx;
    hu_graph_free(graph);
    *graph = (hu_graph){.ctx = ctx};
    hu_encoder out = {.ctx = ctx};
    hu_put_case_model(&out, model);
    hu_status status = out.status;
    if (status == HU_OK)
        status = hu_tensor_adopt(ctx, HU_UINT8, &(hu_shape){1, {(int64_t)out.size}}, NULL, out.data,
                                 out.data, &graph->file);
    if (status != HU_OK)
        hu_free(ctx, out.data);
    HU_TRY(status);
    HU_TRY(hu_read_model_bytes("model.onnx", graph));
    return graph->nodes[0].missing
               ? hu_fail(ctx, HU_UNSUPPORTED, "halfulp lacks %s", graph->nodes[0].missing)
               : HU_OK;
}

hu_status hu_infer_single(const hu_graph *graph, const hu_tensor_list *inputs,
                          hu_tensor *found[HU_MOST_CASE_INPUTS], hu_meaning *meaning)
{
    const hu_graph_node *node = &graph->nodes[0];
    for (int i = 0; i < HU_MOST_CASE_INPUTS; i++) {
        found[i] = NULL;
        if (i >= node->inputs.count || node->inputs.items[i] == HU_NONE)
            continue;
        const hu_graph_value *value = &graph->values[node->inputs.items[i]];
        found[i] = value->constant ? value->constant : hu_tensor_list_find(inputs, value->name);
    }
    return hu_node_infer(graph->ctx, &node->node, found, 0, meaning);
}

static hu_status make_model(hu_case_draft *draft, hu_case_model *model, hu_graph *graph,
                            hu_tensor_list *inputs)
{
    HU_TRY(describe(draft, model));
    for (int i = 0; i < model->inputs.count; i++) {
        const hu_case_value *value = &model->inputs.items[i];
        if (value->tensor && !value->is_initializer)
            HU_TRY(hu_tensor_list_add(draft->ctx, inputs, value->name, value->tensor));
    }
    HU_TRY(hu_check_onnx_operator(draft->ctx, hu_op_for_onnx(model->type), model->opset));
    HU_TRY(read_back(model, graph));
    hu_tensor *found[HU_MOST_CASE_INPUTS];
    hu_meaning meaning;
    HU_TRY(hu_infer_single(graph, inputs, found, &meaning));
    HU_TRY(hu_check_onnx_node(draft->ctx, &graph->nodes[0].node, &meaning));
    /* Under another reading the lengths may differ, and ONNX's own inference follows some. */
    model->hides_lengths = meaning.other_readings != 0 || hu_onnx_misinfers(&meaning);
    return model->hides_lengths ? read_back(model, graph) : HU_OK;
}

hu_status hu_model_of_draft(hu_case_draft *draft, hu_graph *graph, hu_tensor_list *inputs)
{
    hu_case_model model = {.ctx = draft->ctx,
                           .type = draft->node.op->onnx,
                           .opset = draft->node.opset,
                           .attributes = {.ctx = draft->ctx}};
    const hu_status status = make_model(draft, &model, graph, inputs);
    hu_case_model_free(&model);
    return status;
}
