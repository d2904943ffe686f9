/* Reads a case's folder, in any format, by its data.json. */
#include <inttypes.h>

#include "audit/report.h"
#include "golden/formats.h"
#include "golden/json.h"
#include "io/onnx/onnx.h"
#include "io/source.h"
#include "oracle/base/parse.h"

static hu_status load(hu_context *ctx, const char *path, json_t **root)
{
    HU_TRY(hu_read_versioned(ctx, path, "case", HU_CASE_VERSION, root));
    if (!json_is_array(json_object_get(*root, "inputs")) ||
        !json_is_array(json_object_get(*root, "outputs")))
        return hu_fail(ctx, HU_INVALID, "needs the lists \"inputs\" and \"outputs\"");
    return HU_OK;
}

hu_status hu_read_description(hu_context *ctx, const char *case_folder, json_t **description)
{
    *description = NULL;
    hu_path path;
    HU_TRY(hu_join_path(ctx, case_folder, HU_CASE_DESCRIPTION, &path));
    const hu_status status = load(ctx, path.text, description);
    return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "%s", path.text);
}

static hu_status fail_about(hu_context *ctx, const char *case_folder, const char *what)
{
    return hu_fail(ctx, HU_INVALID, "%s/" HU_CASE_DESCRIPTION ": %s", case_folder, what);
}

typedef struct listed_tensor {
    const char *file;
    hu_dtype dtype;
    hu_shape shape;
} listed_tensor;

static hu_status parse_listed(hu_context *ctx, const char *case_folder, const json_t *listed,
                              listed_tensor *parsed)
{
    const char *type = json_string_value(json_object_get(listed, "dtype"));
    const json_t *shape = json_object_get(listed, "shape");
    *parsed = (listed_tensor){json_string_value(json_object_get(listed, "file"))};
    bool is_valid = type && hu_find_dtype(type, &parsed->dtype) && json_is_array(shape) &&
                    json_array_size(shape) <= HU_MAX_RANK;
    for (size_t axis = 0; is_valid && axis < json_array_size(shape); axis++) {
        is_valid = json_is_integer(json_array_get(shape, axis));
        parsed->shape.dims[parsed->shape.rank++] = json_integer_value(json_array_get(shape, axis));
    }
    return is_valid && hu_shape_check(ctx, &parsed->shape) == HU_OK
               ? HU_OK
               : fail_about(ctx, case_folder, "a tensor needs a \"dtype\" and a \"shape\"");
}

static hu_status render_source(hu_context *ctx, const char *case_folder,
                               const listed_tensor *listed, hu_text *source)
{
    if (!listed->file || !listed->file[0] || listed->file[0] == '/' || strstr(listed->file, ".."))
        return fail_about(ctx, case_folder, "a tensor needs a file within the case's folder");
    hu_path path;
    HU_TRY(hu_join_path(ctx, case_folder, listed->file, &path));
    hu_text_printf(source, "%s", path.text);
    if (hu_has_ending(listed->file, "bin")) {
        hu_text_printf(source, ":%s:%s", hu_dtype_name(listed->dtype),
                       listed->shape.rank == 0 ? "scalar" : "");
        for (int axis = 0; axis < listed->shape.rank; axis++)
            hu_text_printf(source, "%s%" PRId64, axis > 0 ? "x" : "", listed->shape.dims[axis]);
    }
    return source->status;
}

hu_status hu_listed_source(hu_context *ctx, const char *case_folder, const json_t *listed,
                           hu_text *source)
{
    listed_tensor parsed;
    HU_TRY(parse_listed(ctx, case_folder, listed, &parsed));
    return render_source(ctx, case_folder, &parsed, source);
}

static hu_status read_tensor(hu_context *ctx, const char *case_folder, const listed_tensor *listed,
                             hu_tensor **tensor)
{
    hu_text source = {.ctx = ctx};
    hu_tensor_list found = {0};
    hu_status status = render_source(ctx, case_folder, listed, &source);
    if (status == HU_OK)
        status = hu_read_source(ctx, source.data, &(hu_source_options){0}, &found);
    if (status == HU_OK && (found.count != 1 || found.items->tensor->dtype != listed->dtype ||
                            !hu_shape_equal(&found.items->tensor->shape, &listed->shape)))
        status =
            hu_fail(ctx, HU_INVALID, "%s: is not the %s %s that " HU_CASE_DESCRIPTION " lists",
                    source.data, hu_dtype_name(listed->dtype), hu_shape_text(&listed->shape).text);
    if (status == HU_OK)
        status = hu_tensor_dense(ctx, found.items->tensor, tensor);
    hu_tensor_list_free(ctx, &found);
    hu_text_free(&source);
    return status;
}

static hu_status read_answer(hu_context *ctx, const char *case_folder, const json_t *listed,
                             int output, hu_answers *answers)
{
    listed_tensor parsed;
    HU_TRY(parse_listed(ctx, case_folder, listed, &parsed));
    const char *rule_name = json_string_value(json_object_get(listed, "rule"));
    int rule;
    if (!rule_name || !hu_find_choice(rule_name, HU_RULE_NAMES, &rule))
        return fail_about(ctx, case_folder, "an output needs a \"rule\": " HU_RULE_NAMES);
    const json_t *rms = json_object_get(listed, "rms_limit");
    if (rms && !(json_number_value(rms) > 0 && hu_dtype_format(parsed.dtype)))
        return fail_about(ctx, case_folder, "an \"rms_limit\" is a positive number, of floats");
    hu_tensor *expected;
    HU_TRY(read_tensor(ctx, case_folder, &parsed, &expected));
    hu_answer *answer;
    const hu_status status = hu_answers_add(ctx, answers, output, expected, &answer);
    hu_tensor_free(expected);
    HU_TRY(status);
    answer->rule = (hu_rule)rule;
    answer->rms_limit = json_number_value(rms);
    answer->proven = !json_is_false(json_object_get(listed, "proven"));
    parsed.file = json_string_value(json_object_get(listed, "limits"));
    parsed.shape = (hu_shape){2, {2, hu_answer_elements(answer)}};
    return rule == HU_RULE_RANGE ? read_tensor(ctx, case_folder, &parsed, &answer->limits) : HU_OK;
}

hu_status hu_read_answers(hu_context *ctx, const char *case_folder, const json_t *description,
                          hu_answers *answers)
{
    const json_t *outputs = json_object_get(description, "outputs");
    for (size_t k = 0; k < json_array_size(outputs); k++) {
        const json_t *others = json_object_get(json_array_get(outputs, k), "or");
        HU_TRY(read_answer(ctx, case_folder, json_array_get(outputs, k), (int)k, answers));
        for (size_t i = 0; i < json_array_size(others); i++)
            HU_TRY(read_answer(ctx, case_folder, json_array_get(others, i), (int)k, answers));
    }
    return HU_OK;
}

int hu_listed_input(const hu_graph *graph, const json_t *listed, int *cursor)
{
    while (*cursor < graph->inputs.count) {
        const int value = graph->inputs.items[(*cursor)++];
        json_t *name = hu_json_string(graph->ctx, graph->values[value].name);
        const bool matches = json_equal(name, json_object_get(listed, "name"));
        json_decref(name);
        if (matches)
            return value;
    }
    return HU_NONE;
}

static hu_status read_into(const hu_graph *graph, const char *case_folder, const json_t *listed,
                           int value, hu_tensor_list *list)
{
    if (value == HU_NONE)
        return fail_about(graph->ctx, case_folder, "lists an input that the model lacks");
    listed_tensor parsed;
    hu_tensor *tensor;
    HU_TRY(parse_listed(graph->ctx, case_folder, listed, &parsed));
    HU_TRY(read_tensor(graph->ctx, case_folder, &parsed, &tensor));
    return hu_tensor_list_give(graph->ctx, list, graph->values[value].name, tensor);
}

static hu_status read_tensors(const char *case_folder, const json_t *description,
                              hu_golden_case *golden)
{
    const hu_graph *graph = &golden->graph;
    const json_t *inputs = json_object_get(description, "inputs");
    const json_t *outputs = json_object_get(description, "outputs");
    int cursor = 0;
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *listed = json_array_get(inputs, i);
        HU_TRY(read_into(graph, case_folder, listed, hu_listed_input(graph, listed, &cursor),
                         &golden->inputs));
    }
    if (json_array_size(outputs) != (size_t)graph->outputs.count)
        return fail_about(graph->ctx, case_folder, "lists other outputs than the model has");
    for (size_t k = 0; k < json_array_size(outputs); k++)
        HU_TRY(read_into(graph, case_folder, json_array_get(outputs, k), graph->outputs.items[k],
                         &golden->outputs));
    return HU_OK;
}

hu_status hu_golden_read(const char *case_folder, hu_golden_case *golden)
{
    hu_context *ctx = golden->graph.ctx;
    hu_path model;
    HU_TRY(hu_join_path(ctx, case_folder, HU_CASE_MODEL, &model));
    HU_TRY(hu_read_model(model.text, &golden->graph));
    json_t *description;
    hu_status status = hu_read_description(ctx, case_folder, &description);
    if (status == HU_OK)
        status = read_tensors(case_folder, description, golden);
    json_decref(description);
    return status;
}
