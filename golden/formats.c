/* Writes a case's files, and the data.json that lists them. */
#include "golden/formats.h"

#include <stdio.h>

#include "audit/liberties.h"
#include "audit/report.h"
#include "golden/limits.h"
#include "io/dumps/file_name.h"
#include "io/dumps/json.h"
#include "io/elements.h"
#include "io/npy.h"
#include "io/onnx/encoder.h"
#include "oracle/base/memory.h"

typedef struct filing {
    hu_context *ctx;
    const hu_golden_case *golden;
    hu_golden_format format;
    hu_tensor_list *files;
    hu_tensor_list constants;
    hu_answers answers;
    hu_status status; /* the first failure, after which the JSON is NULL */
} filing;

typedef struct memory_writer {
    hu_writer writer;
    hu_encoder bytes;
} memory_writer;

static hu_status write_to_memory(hu_writer *self, const void *data, size_t size)
{
    hu_encoder *bytes = &((memory_writer *)self)->bytes;
    hu_put_encoded(bytes, (hu_excerpt){data, size});
    return bytes->status;
}

static hu_status encode(const filing *all, const char *name, const hu_tensor *tensor,
                        hu_writer *writer)
{
    if (all->format == HU_GOLDEN_ONNX)
        return hu_write_tensor_proto(all->ctx, name, tensor, writer);
    return all->format == HU_GOLDEN_NPY ? hu_write_npy(all->ctx, tensor, writer)
                                        : hu_write_elements(all->ctx, tensor, writer);
}

/* Adds STEM_NUMBER[_READING] with the format's ending, and gives its path. ONNX's runners take
 * every folder for a data set, so what they do not know stays out of folders. */
static json_t *add_tensor(filing *all, const char *stem, size_t number, hu_liberty reading,
                          const char *name, const hu_tensor *tensor)
{
    static const char *const endings[] = {"pb", "npy", "bin", "bin"};
    char path[128];
    snprintf(path, sizeof path, "%s%s_%zu%s%s.%s",
             name && all->format == HU_GOLDEN_ONNX ? HU_SAMPLE_FOLDER "0/" : "", stem, number,
             reading ? "_" : "", reading ? hu_cause_name(hu_cause_of_liberty(reading)) : "",
             endings[all->format]);
    memory_writer memory = {{write_to_memory}, {.ctx = all->ctx}};
    if (all->status == HU_OK)
        all->status = encode(all, name, tensor, &memory.writer);
    if (all->status == HU_OK)
        all->status = hu_golden_add_file(all->ctx, all->files, path,
                                         memory.bytes.data ? (void *)memory.bytes.data : "",
                                         memory.bytes.size);
    hu_free(all->ctx, memory.bytes.data);
    return all->status == HU_OK ? json_string(path) : NULL;
}

static json_t *list_tensor(const filing *all, const char *name, const hu_tensor *tensor,
                           json_t *file)
{
    return json_pack("{s:o, s:s, s:o, s:o}", "name", hu_json_string(all->ctx, name), "dtype",
                     hu_dtype_name(tensor->dtype), "shape", hu_json_shape(&tensor->shape), "file",
                     file);
}

static json_t *add_list(filing *all, const char *stem, const hu_tensor_list *tensors)
{
    json_t *list = json_array();
    for (size_t i = 0; i < tensors->count; i++) {
        const hu_named_tensor *item = &tensors->items[i];
        json_t *file = add_tensor(all, stem, i, HU_NO_LIBERTY, item->name, item->tensor);
        list = hu_json_append(list, list_tensor(all, item->name, item->tensor, file));
    }
    return list;
}

static json_t *add_answer(filing *all, const hu_answer *answer)
{
    const size_t number = (size_t)answer->output;
    const char *name = all->golden->outputs.items[number].name;
    const hu_liberty reading = answer->reading;
    json_t *file = add_tensor(all, reading ? "other" : "output", number, reading,
                              reading ? NULL : name, answer->expected);
    json_t *listed = hu_json_merge(list_tensor(all, name, answer->expected, file),
                                   json_pack("{s:s}", "rule", hu_rule_name(answer->rule)));
    if (answer->limits)
        listed = hu_json_merge(
            listed, json_pack("{s:o}", "limits",
                              add_tensor(all, "limits", number, reading, NULL, answer->limits)));
    if (answer->rms_limit > 0)
        listed = hu_json_merge(listed, json_pack("{s:f}", "rms_limit", answer->rms_limit));
    if (!answer->proven)
        listed = hu_json_merge(listed, json_pack("{s:b}", "proven", false));
    if (reading)
        listed = hu_json_merge(
            listed, json_pack("{s:s}", "reading", hu_cause_name(hu_cause_of_liberty(reading))));
    return listed;
}

static json_t *add_outputs(filing *all)
{
    json_t *list = json_array();
    for (size_t i = 0; i < all->answers.count;) {
        json_t *own = add_answer(all, &all->answers.items[i++]);
        json_t *others = json_array();
        while (i < all->answers.count && all->answers.items[i].reading)
            others = hu_json_append(others, add_answer(all, &all->answers.items[i++]));
        if (others && json_array_size(others) == 0)
            json_decref(others);
        else
            own = hu_json_merge(own, json_pack("{s:o}", "or", others));
        list = hu_json_append(list, own);
    }
    return list;
}

/* A consumer that reads no ONNX needs a lone node's operands in their places, constants too. */
static json_t *add_operands(filing *all)
{
    const hu_graph *graph = &all->golden->graph;
    if (all->format == HU_GOLDEN_ONNX || graph->node_count != 1)
        return json_object();
    json_t *operands = json_array();
    for (int i = 0; i < graph->nodes->inputs.count && all->status == HU_OK; i++) {
        const int value = graph->nodes->inputs.items[i];
        const char *name = value == HU_NONE ? "" : graph->values[value].name;
        operands = hu_json_append(operands, hu_json_string(all->ctx, name));
        if (value != HU_NONE && graph->values[value].constant &&
            !hu_tensor_list_find(&all->golden->inputs, name) &&
            !hu_tensor_list_find(&all->constants, name))
            all->status =
                hu_tensor_list_add(all->ctx, &all->constants, name, graph->values[value].constant);
    }
    return json_pack("{s:o, s:o}", "operands", operands, "constants",
                     add_list(all, "constant", &all->constants));
}

static json_t *add_tensors(filing *all)
{
    json_t *description = hu_json_merge(json_pack("{s:i}", "case", HU_CASE_VERSION),
                                        hu_describe_graph(&all->golden->graph));
    description = hu_json_merge(description, hu_describe_tolerances(&all->answers));
    description = hu_json_merge(description, add_operands(all));
    description = hu_json_merge(
        description, json_pack("{s:o}", "inputs", add_list(all, "input", &all->golden->inputs)));
    return hu_json_merge(description, json_pack("{s:o}", "outputs", add_outputs(all)));
}

static hu_status add_text(const filing *all, const char *path, hu_text *text)
{
    const hu_status status =
        text->status == HU_OK
            ? hu_golden_add_file(all->ctx, all->files, path, hu_text_string(text), text->length)
            : text->status;
    hu_text_free(text);
    return status;
}

static hu_status add_texts(const filing *all, const json_t *description)
{
    HU_TRY(all->status);
    hu_text text = {.ctx = all->ctx};
    /* Nine digits tell any two float32 values apart. */
    if (!hu_json_dump(&text, description, JSON_COMPACT | JSON_REAL_PRECISION(9)))
        text.status = hu_out_of_memory(all->ctx);
    hu_text_printf(&text, "\n");
    HU_TRY(add_text(all, HU_CASE_DESCRIPTION, &text));
    if (all->format != HU_GOLDEN_C)
        return HU_OK;
    hu_text header = {.ctx = all->ctx};
    hu_render_header(all->golden, description, &all->constants, &all->answers, &header);
    return add_text(all, HU_CASE_HEADER, &header);
}

hu_status hu_golden_files(const hu_golden_case *golden, hu_golden_format format,
                          hu_tensor_list *files)
{
    filing all = {golden->graph.ctx, golden, format, files};
    HU_TRY(hu_tensor_list_add(all.ctx, files, HU_CASE_MODEL, golden->graph.file));
    hu_status status = hu_golden_answers(golden, &all.answers);
    if (status == HU_OK) {
        json_t *description = add_tensors(&all);
        status = add_texts(&all, description);
        json_decref(description);
    }
    hu_tensor_list_free(all.ctx, &all.constants);
    hu_answers_free(all.ctx, &all.answers);
    return status;
}
