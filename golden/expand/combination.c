/* Reads the values of a combination. */
#include <inttypes.h>

#include "golden/expand/draft.h"
#include "golden/expand/rules.h"
#include "io/generate.h"
#include "oracle/base/memory.h"
#include "oracle/base/parse.h"
#include "oracle/convert.h"

#define OF_CASE_TYPE "min|max|constant_value|start|limit|delta"
#define SCALARS OF_CASE_TYPE "|axis|k|ratio|training_mode"

enum { USUAL_OPSET = 22, MOST_OUTPUTS = 64 };

static int input_named(const hu_op *op, const char *name)
{
    for (int i = 1; op->repeats_input && i < HU_MOST_CASE_INPUTS; i++)
        if (hu_same_name(name, hu_op_input_name(op, i).text))
            return i;
    const bool is_fill = hu_op_is(op, "Pad") && hu_same_name(name, "value");
    return hu_op_input_named(op, is_fill ? "constant_value" : name);
}

static hu_status fail_unknown(hu_context *ctx, const hu_op *op, const char *name)
{
    hu_text keys = {.ctx = ctx};
    for (int i = 0; i < hu_op_input_count(op) + 2 * op->repeats_input; i++)
        hu_text_printf(&keys, "%s, ", hu_op_input_name(op, i).text);
    for (int i = 0; i < op->attribute_count; i++)
        if (op->attributes[i].kind != HU_IGNORED &&
            input_named(op, op->attributes[i].option.name) < 0)
            hu_text_printf(&keys, "%s, ", hu_onnx_name(&op->attributes[i]).text);
    hu_set_error(ctx,
                 "%s has no key \"%.100s\": it takes %sand name, dtype, data, opset, outputs, let, "
                 "take, skip_invalid, cases",
                 op->onnx ? op->onnx : op->name, name, hu_text_string(&keys));
    hu_text_free(&keys);
    return HU_INVALID;
}

hu_status hu_find_key(hu_context *ctx, const hu_op *op, const char *name, hu_key *key)
{
    *key = (hu_key){hu_op_attribute_named(op, name), input_named(op, name)};
    if (key->input >= 0) {
        const hu_list_text own = hu_op_input_name(op, key->input);
        key->is_constant = key->attribute >= 0 || hu_is_among(own.text, SCALARS) ||
                           (op->decisive_inputs >> key->input & 1);
        key->is_list = !key->is_constant || !hu_is_among(own.text, SCALARS);
        return HU_OK;
    }
    if (key->attribute < 0 || op->attributes[key->attribute].kind == HU_IGNORED)
        return fail_unknown(ctx, op, name);
    const hu_attribute_kind kind = op->attributes[key->attribute].kind;
    key->is_list = kind == HU_NUMBERS || kind == HU_TENSOR;
    return HU_OK;
}

static hu_status store_number(hu_context *ctx, hu_tensor *tensor, int64_t index, const char *text)
{
    const hu_dtype dtype = tensor->dtype;
    const int bits = dtype == HU_BOOL ? 1 : 8 * (int)hu_dtype_size(dtype);
    uint64_t stored;
    if (hu_dtype_format(dtype)) {
        HU_TRY(hu_parse_real(ctx, text, hu_dtype_format(dtype), &stored));
    } else {
        hu_int128 whole;
        HU_TRY(hu_parse_whole(ctx, text, &whole));
        const hu_int128 low = hu_dtype_is_signed_integer(dtype) ? -((hu_int128)1 << (bits - 1)) : 0;
        if (whole < low || whole >= low + ((hu_int128)1 << bits))
            return hu_fail(ctx, HU_INVALID, "%.100s does not fit %s", text, hu_dtype_name(dtype));
        stored = (uint64_t)whole;
    }
    hu_store_bits(tensor->data, hu_dtype_size(dtype), index, stored);
    return HU_OK;
}

/* The first `length` bytes of `text` are numbers with commas between. A NULL shape is a list's. */
static hu_status read_numbers(hu_context *ctx, const char *text, size_t length, hu_dtype dtype,
                              const hu_shape *shape, hu_tensor **tensor)
{
    hu_shape list = {1, {length > 0}};
    for (size_t i = 0; i < length; i++)
        list.dims[0] += text[i] == ',';
    if (shape && hu_shape_elements(shape) != list.dims[0])
        return hu_fail(ctx, HU_INVALID, "has %" PRId64 " numbers, but needs %" PRId64, list.dims[0],
                       hu_shape_elements(shape));
    HU_TRY(hu_tensor_new(ctx, dtype, shape ? shape : &list, tensor));
    char *copy;
    HU_TRY(hu_copy_string(ctx, text, length, &copy));
    hu_status status = HU_OK;
    char *rest = copy;
    for (int64_t i = 0; i < list.dims[0] && status == HU_OK; i++) {
        const char *number = strsep(&rest, ",");
        hu_skip_spaces(&number);
        status = store_number(ctx, *tensor, i, number);
    }
    hu_free(ctx, copy);
    return status;
}

static hu_status read_constant(hu_case_draft *draft, int input, const char *text)
{
    const hu_list_text name = hu_op_input_name(draft->node.op, input);
    const hu_dtype dtype = hu_is_among(name.text, OF_CASE_TYPE)         ? draft->dtype
                           : hu_is_among(name.text, "scales|roi|ratio") ? HU_FLOAT32
                           : hu_is_among(name.text, "training_mode")    ? HU_BOOL
                                                                        : HU_INT64;
    draft->is_constant[input] = true;
    return read_numbers(draft->ctx, text, strlen(text), dtype,
                        hu_is_among(name.text, SCALARS) ? &(hu_shape){0} : NULL,
                        &draft->inputs[input]);
}

/* SHAPE[:TYPE]. *dtype is left as it is where there is no TYPE. */
static hu_status read_layout(hu_context *ctx, const char *text, hu_shape *shape, hu_dtype *dtype)
{
    const size_t length = strcspn(text, ":");
    char *copy;
    HU_TRY(hu_copy_string(ctx, text, length, &copy));
    const hu_status status = hu_parse_shape(ctx, length ? copy : "scalar", shape);
    hu_free(ctx, copy);
    HU_TRY(status);
    HU_TRY(hu_shape_check(ctx, shape));
    return text[length] ? hu_parse_dtype(ctx, text + length + 1, dtype) : HU_OK;
}

/* The data depend on how they are written and on the input, and on nothing else in the suite. */
static hu_status generate(hu_case_draft *draft, int input, const char *text, const char *layout,
                          hu_dtype dtype)
{
    hu_text typed = {.ctx = draft->ctx};
    hu_text_printf(&typed, "%.*s:%s", (int)(layout + strcspn(layout, ":") - text), text,
                   hu_dtype_name(dtype));
    hu_recipe recipe;
    const hu_status status =
        typed.status == HU_OK ? hu_parse_recipe(draft->ctx, typed.data, &recipe) : typed.status;
    hu_text_free(&typed);
    HU_TRY(status);
    return draft->shapes_only
               ? hu_tensor_zeros(draft->ctx, dtype, &recipe.shape, &draft->inputs[input])
               : hu_generate(draft->ctx, &recipe, draft->seed, (uint64_t)input,
                             &draft->inputs[input]);
}

static hu_status read_input(hu_case_draft *draft, int input, const char *text)
{
    static const char listed[] = "values(";
    hu_context *ctx = draft->ctx;
    const hu_list_text name = hu_op_input_name(draft->node.op, input);
    const bool is_listed = strncmp(text, listed, strlen(listed)) == 0;
    const bool is_given = is_listed || hu_recipe_kind_length(text) > 0;
    const bool are_indices = hu_is_among(name.text, "indices");
    const char *colon = strchr(text, ':');
    if (is_given && (!colon || (is_listed && colon[-1] != ')')))
        return hu_fail(ctx, HU_INVALID, "needs a shape after a colon, as in values(1,2,3,4):2x2");
    if (are_indices && !is_given)
        return hu_fail(ctx, HU_INVALID, "needs its values, as in int(-3,3):4 or values(0,2):2");
    hu_dtype dtype = are_indices                           ? HU_INT64
                     : hu_is_among(name.text, "condition") ? HU_BOOL
                                                           : draft->dtype;
    hu_shape shape;
    HU_TRY(read_layout(ctx, is_given ? colon + 1 : text, &shape, &dtype));
    draft->sources[input] = is_given ? text : NULL;
    if (is_listed)
        return read_numbers(ctx, text + strlen(listed), (size_t)(colon - 1 - text) - strlen(listed),
                            dtype, &shape, &draft->inputs[input]);
    return is_given ? generate(draft, input, text, colon + 1, dtype)
                    : hu_tensor_zeros(ctx, dtype, &shape, &draft->inputs[input]);
}

static hu_status read_value(hu_case_draft *draft, const hu_key *key, const char *text)
{
    hu_node *node = &draft->node;
    const bool is_input = key->input >= 0 && (key->attribute < 0 ||
                                              hu_onnx_has_input(node->op, key->input, node->opset));
    if (is_input ? draft->inputs[key->input] != NULL : node->attributes[key->attribute].is_set)
        return hu_fail(draft->ctx, HU_INVALID, "is given twice, under two names");
    if (is_input) {
        node->input_count = (int)hu_max(node->input_count, key->input + 1);
        return key->is_constant ? read_constant(draft, key->input, text)
                                : read_input(draft, key->input, text);
    }
    const hu_attribute *attribute = &node->op->attributes[key->attribute];
    hu_value *value = &node->attributes[key->attribute];
    if (strcmp(attribute->option.name, "value") != 0)
        return hu_value_parse(draft->ctx, attribute, text, value);
    *value = (hu_value){.is_set = true, .word = HU_NO_WORD};
    return read_numbers(draft->ctx, text, strlen(text), draft->dtype, NULL, &value->tensor);
}

static hu_status read_own_key(hu_case_draft *draft, const char *name, const char *text)
{
    hu_context *ctx = draft->ctx;
    int64_t number;
    if (strcmp(name, "dtype") == 0)
        return hu_parse_dtype(ctx, text, &draft->dtype);
    if (strcmp(name, "data") == 0) {
        int kind;
        HU_TRY(hu_parse_choice(ctx, text, HU_DATA_KINDS, &kind));
        draft->data = (hu_data_kind)kind;
    } else if (strcmp(name, "opset") == 0) {
        HU_TRY(hu_parse_integer(ctx, text, HU_OLDEST_CASE_OPSET, HU_NEWEST_OPSET, &number));
        draft->node.opset = (int)number;
    } else if (strcmp(name, "outputs") == 0) {
        HU_TRY(hu_parse_integer(ctx, text, 1, MOST_OUTPUTS, &number));
        draft->node.output_count = (int)number;
    }
    return HU_OK;
}

static hu_status read_keys(hu_case_draft *draft, bool own)
{
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)draft->combination, name, value)
    {
        if (hu_is_case_key(name) != own)
            continue;
        hu_key key;
        if (!own)
            HU_TRY(hu_find_key(draft->ctx, draft->node.op, name, &key));
        const hu_status status = own ? read_own_key(draft, name, json_string_value(value))
                                     : read_value(draft, &key, json_string_value(value));
        if (status != HU_OK)
            return hu_fail_within(draft->ctx, status, "\"%s\"", name);
    }
    return HU_OK;
}

bool hu_is_case_key(const char *name)
{
    static const char *const keys[] = {"operator", "name", "dtype", "data", "opset", "outputs"};
    for (size_t i = 0; i < HU_COUNT(keys); i++)
        if (strcmp(name, keys[i]) == 0)
            return true;
    return false;
}

hu_status hu_read_combination(hu_case_draft *draft)
{
    enum { LAST_OPSET_WITH_UPSAMPLE = 9 };
    hu_node *node = &draft->node;
    HU_TRY(hu_find_op(draft->ctx, hu_json_text(draft->combination, "operator"), &node->op));
    node->dialect = node->op->onnx ? HU_LIKE_ONNX : HU_LIKE_TORCH;
    node->opset = (int)hu_max(USUAL_OPSET, node->op->first_opset);
    node->output_count = 1;
    HU_TRY(read_keys(draft, true));
    if (hu_op_is(node->op, "Upsample"))
        node->opset = LAST_OPSET_WITH_UPSAMPLE;
    HU_TRY(read_keys(draft, false));
    const int principal = hu_principal_input(node->op);
    if (draft->sources[principal] || draft->is_constant[principal] || !draft->inputs[principal])
        draft->data = HU_DATA_GIVEN;
    if (draft->inputs[principal] && !draft->is_constant[principal])
        draft->dtype = draft->inputs[principal]->dtype;
    return HU_OK;
}
