/* One use of a node, as a model of its own. */
#include "io/onnx/case.h"

#include "io/onnx/external.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

/* For an operator from the command line: the first whose pools drop a last window as halfulp's do.
 * Runtimes take a while to learn later ones. */
enum { USUAL_OPSET = 22 };

static void free_value(hu_context *ctx, hu_case_value *value)
{
    hu_free(ctx, value->name);
    hu_tensor_free(value->tensor);
    hu_tensor_free(value->got);
    *value = (hu_case_value){0};
}

static void free_values(hu_context *ctx, hu_case_values *values)
{
    for (int i = 0; i < values->count; i++)
        free_value(ctx, &values->items[i]);
    hu_free(ctx, values->items);
}

void hu_case_model_free(hu_case_model *model)
{
    free_values(model->ctx, &model->inputs);
    free_values(model->ctx, &model->outputs);
    hu_free(model->ctx, model->attributes.data);
}

hu_status hu_case_set_input(hu_case_model *model, int input, const char *name,
                            const hu_tensor *tensor, bool is_initializer)
{
    hu_case_value value = {.is_initializer = is_initializer};
    hu_status status = hu_copy_string(model->ctx, name, strlen(name), &value.name);
    if (status == HU_OK)
        status = hu_tensor_copy(model->ctx, tensor, &value.tensor);
    free_value(model->ctx, &model->inputs.items[input]);
    model->inputs.items[input] = value;
    return status;
}

hu_status hu_case_set_numbers(hu_case_model *model, int input, const char *name, int count,
                              const int64_t *numbers)
{
    const hu_tensor list = {
        .dtype = HU_INT64, .shape = {1, {count}}, .strides = {1}, .data = (void *)numbers};
    return hu_case_set_input(model, input, name, &list, true);
}

/* An input needs a tensor to be there at all; an output that has none is just not looked at. */
static hu_status take_values(const hu_graph *graph, const hu_indices *indices,
                             hu_tensor *const *tensors, hu_tensor *const *got, bool are_inputs,
                             hu_case_values *values)
{
    const int count = (int)hu_max(indices->count, HU_MAX_INPUTS);
    HU_TRY(hu_alloc_zeroed(graph->ctx, (size_t)count, sizeof *values->items, &values->items));
    values->count = count;
    for (int i = 0; i < indices->count; i++) {
        if (indices->items[i] == HU_NONE || (are_inputs && !tensors[i]))
            continue;
        hu_case_value *value = &values->items[i];
        const char *name = graph->values[indices->items[i]].name;
        HU_TRY(hu_copy_string(graph->ctx, name, strlen(name), &value->name));
        value->tensor = tensors[i] ? hu_tensor_retain(tensors[i]) : NULL;
        value->got = tensors[i] && got && got[i] ? hu_tensor_retain(got[i]) : NULL;
    }
    return HU_OK;
}

static bool is_constant(const hu_graph *graph, int value)
{
    const int producer = graph->values[value].producer;
    return !graph->file || graph->values[value].constant ||
           (producer != HU_NONE && graph->nodes[producer].inputs.count == 0);
}

/* Runtimes want to know the output's shape when they load the model. */
static void choose_initializers(const hu_graph *graph, const hu_graph_node *node,
                                hu_case_model *model)
{
    for (int i = 0; i < node->inputs.count && i < HU_MAX_INPUTS; i++) {
        const int value = node->inputs.items[i];
        if (value == HU_NONE || !(node->node.op->decisive_inputs >> i & 1) ||
            !is_constant(graph, value))
            continue;
        for (int use = 0; use < node->inputs.count; use++)
            model->inputs.items[use].is_initializer |= node->inputs.items[use] == value;
    }
}

static bool holds_external_data(hu_excerpt attribute)
{
    const hu_excerpt sparse = hu_find_field(attribute, HU_ATTRIBUTE_SPARSE).bytes;
    return hu_is_external(hu_find_field(attribute, HU_ATTRIBUTE_TENSOR).bytes) ||
           hu_is_external(hu_find_field(sparse, HU_SPARSE_VALUES).bytes) ||
           hu_is_external(hu_find_field(sparse, HU_SPARSE_INDICES).bytes);
}

/* Byte for byte, but for data in another file. Only an attribute called "value" can have that. */
static void copy_attributes(const hu_graph_node *node, hu_encoder *out)
{
    const int position = hu_op_attribute_named(node->node.op, "value");
    const hu_tensor *value = position >= 0 ? node->node.attributes[position].tensor : NULL;
    hu_excerpt rest = node->encoded;
    for (hu_field attribute; hu_next_numbered(&rest, HU_NODE_ATTRIBUTE, &attribute);) {
        if (value && holds_external_data(attribute.bytes))
            hu_put_tensor_attribute(out, "value", value);
        else
            hu_put_encoded(out, attribute.whole);
    }
}

static hu_status check_one_type(hu_context *ctx, const hu_meaning *meaning)
{
    const hu_call *call = &meaning->call;
    for (int i = 0; call->has_out_dtype && i < call->input_count; i++) {
        const hu_tensor *input = call->inputs[i];
        if (input && hu_dtype_format(input->dtype) && input->dtype != call->out_dtype)
            return hu_fail(ctx, HU_UNSUPPORTED, "no ONNX node takes %s and gives %s (--out-dtype)",
                           hu_dtype_name(input->dtype), hu_dtype_name(call->out_dtype));
    }
    return HU_OK;
}

static hu_status describe_operator(const hu_node_case *extracted, hu_case_model *model)
{
    hu_context *ctx = model->ctx;
    const hu_graph_node *node = &extracted->graph->nodes[extracted->node];
    const hu_op *op = node->node.op;
    model->type = op->onnx;
    model->opset = (int)hu_max(USUAL_OPSET, op->first_opset);

    hu_tensor **inputs;
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)model->inputs.count, sizeof(hu_tensor *), &inputs));
    for (int i = 0; i < node->inputs.count; i++)
        inputs[i] = extracted->inputs[i];
    hu_meaning meaning;
    hu_status status = hu_node_infer(ctx, &node->node, inputs, 0, &meaning);
    if (status == HU_OK)
        status = check_one_type(ctx, &meaning);
    if (status == HU_OK)
        status = op->onnx ? hu_case_from_descriptor(model, &meaning)
                          : hu_case_by_translation(model, &meaning);
    hu_free(ctx, inputs);
    return status;
}

static hu_status describe(const hu_node_case *extracted, hu_case_model *model)
{
    const hu_graph *graph = extracted->graph;
    const hu_graph_node *node = &graph->nodes[extracted->node];
    if (node->missing)
        return hu_fail(model->ctx, HU_UNSUPPORTED, "halfulp lacks %s", node->missing);
    model->name = node->name;
    HU_TRY(take_values(graph, &node->inputs, extracted->inputs, NULL, true, &model->inputs));
    HU_TRY(take_values(graph, &node->outputs, extracted->expected, extracted->got, false,
                       &model->outputs));
    choose_initializers(graph, node, model);
    if (node->encoded.data) {
        model->type = node->type;
        model->opset = graph->opset;
        copy_attributes(node, &model->attributes);
    } else {
        HU_TRY(describe_operator(extracted, model));
    }
    return model->attributes.status;
}

hu_status hu_save_node_case(const hu_node_case *extracted, const char *folder)
{
    hu_context *ctx = extracted->graph->ctx;
    hu_case_model model = {.ctx = ctx, .attributes = {.ctx = ctx}};
    hu_status status = describe(extracted, &model);
    if (status == HU_OK)
        status = hu_write_case_folder(&model, folder);
    else
        hu_prefix_error(ctx, "%s", folder);
    hu_case_model_free(&model);
    return status;
}
