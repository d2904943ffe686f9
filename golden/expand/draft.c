#include "golden/expand/draft.h"

#include <inttypes.h>
#include <math.h>

#include "audit/report.h"
#include "golden/entry.h"
#include "golden/expand/rules.h"

static json_t *real_as_json(double value)
{
    return isfinite(value) ? json_real(value) : hu_json_measure(value);
}

static json_t *element_as_json(const hu_tensor *tensor, int64_t index)
{
    return hu_dtype_format(tensor->dtype)
               ? real_as_json(hu_real_at(tensor, index))
               : json_integer(hu_load_integer(tensor->data, tensor->dtype, index));
}

static json_t *tensor_as_json(const hu_tensor *tensor)
{
    if (tensor->shape.rank == 0)
        return element_as_json(tensor, 0);
    json_t *list = json_array();
    for (int64_t i = 0; i < hu_length(tensor); i++)
        list = hu_json_append(list, element_as_json(tensor, i));
    return list;
}

static json_t *attribute_as_json(const hu_attribute *described, const hu_value *value)
{
    if (value->word != HU_NO_WORD)
        return json_string(hu_onnx_word(described, value->word).text);
    switch (described->kind) {
    case HU_STRING:
        return json_string(value->string);
    case HU_REAL:
        return real_as_json(value->real);
    case HU_TENSOR:
        return tensor_as_json(value->tensor);
    case HU_TYPE:
        return json_string(hu_dtype_name((hu_dtype)value->numbers[0]));
    case HU_NUMBERS:
        return hu_json_integers(value->count, value->numbers);
    default:
        return json_integer(value->numbers[0]);
    }
}

/* The node's attributes and constants. */
static json_t *flags_of(const hu_graph *graph)
{
    const hu_graph_node *node = &graph->nodes[0];
    const hu_op *op = node->node.op;
    json_t *flags = json_object();
    for (int i = 0; i < op->attribute_count; i++)
        if (node->node.attributes[i].is_set)
            flags = hu_json_merge(
                flags, json_pack("{s:o}", hu_onnx_name(&op->attributes[i]).text,
                                 attribute_as_json(&op->attributes[i], &node->node.attributes[i])));
    for (int i = 0; i < node->inputs.count; i++) {
        const int value = node->inputs.items[i];
        if (value != HU_NONE && graph->values[value].constant)
            flags = hu_json_merge(flags, json_pack("{s:o}", graph->values[value].name,
                                                   tensor_as_json(graph->values[value].constant)));
    }
    return flags;
}

/* Of all that makes the case what it is, but for the opset and the group's name. The keys are
 * hashed too, so another spelling of one would rename every case and draw other data. */
static hu_status hash_case(const hu_case_draft *draft, const hu_golden_case *golden, uint64_t *hash)
{
    json_t *identity = hu_json_copy(golden->entry);
    json_object_del(identity, "opset");
    json_object_del(identity, "dtype");
    identity = hu_json_merge(identity, json_pack("{s:O, s:i}", "type",
                                                 json_object_get(golden->entry, "dtype"), "outputs",
                                                 draft->node.output_count));
    for (int i = 0; i < HU_MOST_CASE_INPUTS; i++)
        if (draft->sources[i])
            identity =
                hu_json_merge(identity, json_pack("{s:s}", hu_op_input_name(draft->node.op, i).text,
                                                  draft->sources[i]));
    const hu_status status = hu_hash_json(draft->ctx, identity, hash);
    json_decref(identity);
    return status;
}

static hu_status name_case(const hu_case_draft *draft, hu_golden_case *golden, uint64_t hash)
{
    const char *group = hu_json_text(draft->combination, "name");
    const char *type = hu_dtype_name(draft->dtype);
    const char *bits = type + strcspn(type, "0123456789");
    hu_text name = {.ctx = draft->ctx};
    hu_text_printf(&name, "%s%s%.60s_%.*s%s_%s_op%d_%08" PRIx32, golden->graph.nodes[0].type,
                   *group ? "_" : "", group, *bits ? 1 + (draft->dtype == HU_BFLOAT16) : 4, type,
                   bits, hu_json_text(golden->entry, "data"), golden->graph.opset,
                   (uint32_t)(hash >> 32));
    const hu_status status = name.status == HU_OK ? hu_name_case(golden, name.data) : name.status;
    hu_text_free(&name);
    return status;
}

/* Gives each input memory of its own, in which those that are to be drawn are then filled. */
static hu_status draw_inputs(const hu_case_draft *draft, hu_golden_case *golden, uint64_t hash)
{
    for (size_t i = 0; i < golden->inputs.count; i++) {
        hu_tensor *own;
        HU_TRY(hu_tensor_copy(draft->ctx, golden->inputs.items[i].tensor, &own));
        hu_tensor_free(golden->inputs.items[i].tensor);
        golden->inputs.items[i].tensor = own;
    }
    hu_tensor *inputs[HU_MOST_CASE_INPUTS];
    hu_meaning meaning;
    HU_TRY(hu_infer_single(&golden->graph, &golden->inputs, inputs, &meaning));
    hu_drawing drawing = {draft->ctx, &meaning, .random = hu_random_stream(draft->seed, hash)};
    for (int i = 0; i < HU_MOST_CASE_INPUTS; i++)
        if (draft->inputs[i] && !draft->sources[i] && !draft->is_constant[i])
            drawing.drawn[i] = inputs[i];
    return hu_draw_data(&drawing, draft->data);
}

static hu_status build(hu_case_draft *draft, hu_golden_case *golden)
{
    hu_context *ctx = draft->ctx;
    const hu_graph *graph = &golden->graph;
    HU_TRY(hu_model_of_draft(draft, &golden->graph, &golden->inputs));
    hu_tensor *inputs[HU_MOST_CASE_INPUTS];
    hu_meaning meaning;
    HU_TRY(hu_infer_single(graph, &golden->inputs, inputs, &meaning));
    HU_TRY(hu_check_data_kind(ctx, &meaning, draft->data));
    golden->data = draft->data;
    HU_TRY(hu_start_entry(golden, graph->nodes[0].type, flags_of(graph), draft->dtype));
    uint64_t hash;
    HU_TRY(hash_case(draft, golden, &hash));
    HU_TRY(name_case(draft, golden, hash));
    if (draft->shapes_only)
        return HU_OK;
    const hu_list_text refusal = hu_onnxruntime_refusal(&meaning, draft->dtype);
    HU_TRY(draw_inputs(draft, golden, hash));
    HU_TRY(hu_finish_case(golden));
    return refusal.text[0]
               ? hu_json_set(ctx, golden->entry, "onnxruntime", json_string(refusal.text))
               : HU_OK;
}

hu_status hu_draft_case(hu_case_draft *draft, hu_golden_case *golden)
{
    hu_status status = hu_read_combination(draft);
    if (status == HU_OK) {
        status = build(draft, golden);
        draft->is_misfit = status == HU_INVALID || status == HU_UNSUPPORTED;
    }
    hu_node_free(draft->ctx, &draft->node);
    for (int i = 0; i < HU_MOST_CASE_INPUTS; i++)
        hu_tensor_free(draft->inputs[i]);
    return status;
}
