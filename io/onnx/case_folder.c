/* The files of a case folder. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "io/changes.h"
#include "io/dumps/folder.h"
#include "io/onnx/case.h"
#include "io/output_file.h"
#include "oracle/base/memory.h"

#define DATA_SET "test_data_set_0"

/* The oldest that has the opset, and in which an initializer need not be an input. */
static int ir_version(int opset)
{
    static const int first_opsets[] = {10, 11, 12, 15, 19, 21, 23, 24, 25};
    int version = 4;
    for (size_t i = 0; i < HU_COUNT(first_opsets); i++)
        version += opset >= first_opsets[i];
    return version;
}

/* A node may read one value twice, which the graph has once. */
static bool is_in_graph(const hu_case_values *values, int index)
{
    const hu_case_value *value = &values->items[index];
    for (int i = 0; value->tensor && i < index; i++)
        if (values->items[i].tensor && strcmp(values->items[i].name, value->name) == 0)
            return false;
    return value->tensor != NULL;
}

static void put_names(hu_encoder *out, int number, const hu_case_values *values)
{
    int count = values->count;
    while (count > 0 && !values->items[count - 1].name)
        count--;
    for (int i = 0; i < count; i++)
        hu_put_string(out, number, values->items[i].name ? values->items[i].name : "");
}

static void put_values(hu_encoder *out, int number, const hu_case_values *values,
                       bool hides_lengths)
{
    for (int i = 0; i < values->count; i++) {
        const hu_case_value *value = &values->items[i];
        if (!is_in_graph(values, i))
            continue;
        hu_type type = {true, true, value->tensor->dtype, value->tensor->shape};
        for (int axis = 0; hides_lengths && axis < type.shape.rank; axis++)
            type.shape.dims[axis] = HU_UNKNOWN_LENGTH;
        if (value->is_initializer)
            hu_put_tensor(out, HU_GRAPH_INITIALIZER, value->name, value->tensor);
        else
            hu_put_info(out, number, value->name, &type);
    }
}

void hu_put_case_model(hu_encoder *out, const hu_case_model *model)
{
    hu_put_integer(out, HU_MODEL_IR_VERSION, ir_version(model->opset));
    hu_put_string(out, HU_MODEL_PRODUCER, "halfulp");

    const size_t graph = out->size;
    put_names(out, HU_NODE_INPUT, &model->inputs);
    put_names(out, HU_NODE_OUTPUT, &model->outputs);
    hu_put_string(out, HU_NODE_NAME, model->name);
    hu_put_string(out, HU_NODE_TYPE, model->type);
    hu_put_encoded(out, (hu_excerpt){model->attributes.data, model->attributes.size});
    hu_wrap(out, HU_GRAPH_NODE, graph);
    hu_put_string(out, HU_GRAPH_NAME, model->name);
    put_values(out, HU_GRAPH_INPUT, &model->inputs, false);
    put_values(out, HU_GRAPH_OUTPUT, &model->outputs, model->hides_lengths);
    hu_wrap(out, HU_MODEL_GRAPH, graph);

    const size_t opset = out->size;
    hu_put_string(out, HU_OPSET_DOMAIN, "");
    hu_put_integer(out, HU_OPSET_VERSION, model->opset);
    hu_wrap(out, HU_MODEL_OPSET, opset);
}

static hu_status write_model(hu_context *ctx, const void *subject, hu_writer *writer)
{
    hu_encoder out = {.ctx = ctx};
    hu_put_case_model(&out, subject);
    const hu_status status =
        out.status == HU_OK ? writer->write(writer, out.data, out.size) : out.status;
    hu_free(ctx, out.data);
    return status;
}

typedef struct filing {
    const hu_case_model *model;
    const char *folder;
    char path[PATH_MAX];
} filing;

enum { LONGEST_ENDING = 64 };

static const char *path_of(filing *files, const char *name)
{
    snprintf(files->path, sizeof files->path, "%s/%s", files->folder, name);
    return files->path;
}

static hu_status file_tensors(filing *files, const char *stem, const hu_case_values *values,
                              bool are_got)
{
    for (int i = 0, number = 0; i < values->count; i++) {
        const hu_case_value *value = &values->items[i];
        if (!is_in_graph(values, i) || value->is_initializer)
            continue;
        char name[LONGEST_ENDING];
        snprintf(name, sizeof name, "%s_%d.pb", stem, number++);
        const hu_tensor *tensor = are_got ? value->got : value->tensor;
        if (tensor)
            HU_TRY(
                hu_save_tensor_proto(files->model->ctx, path_of(files, name), value->name, tensor));
    }
    return HU_OK;
}

static hu_status write_files(filing *files)
{
    const hu_case_model *model = files->model;
    bool has_got = false;
    for (int i = 0; i < model->outputs.count; i++)
        has_got |= model->outputs.items[i].got != NULL;
    HU_TRY(hu_make_folder(model->ctx, path_of(files, DATA_SET)));
    if (has_got)
        HU_TRY(hu_make_folder(model->ctx, path_of(files, "got")));
    HU_TRY(file_tensors(files, DATA_SET "/input", &model->inputs, false));
    HU_TRY(file_tensors(files, DATA_SET "/output", &model->outputs, false));
    HU_TRY(file_tensors(files, "got/output", &model->outputs, true));
    /* Last, so that a folder with a model is whole. */
    return hu_write_file(model->ctx, path_of(files, "model.onnx"), write_model, model);
}

hu_status hu_check_case_folder(hu_context *ctx, const char *folder)
{
    if (!*folder || strlen(folder) >= PATH_MAX - LONGEST_ENDING)
        return hu_fail(ctx, HU_INVALID, "the folder's name is %s", *folder ? "too long" : "empty");
    DIR *listing = opendir(folder);
    if (!listing && errno == ENOENT)
        return hu_check_folder_writable(ctx, folder);
    if (!listing)
        return errno == ENOTDIR
                   ? hu_fail(ctx, HU_INVALID, "%s: is not a folder", folder)
                   : hu_fail(ctx, HU_IO, "%s: cannot be read: %s", folder, strerror(errno));
    bool is_empty = true;
    for (const struct dirent *entry; is_empty && (entry = readdir(listing));)
        is_empty = strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0;
    closedir(listing);
    return is_empty ? HU_OK
                    : hu_fail(ctx, HU_INVALID, "%s: is not empty: name a new folder", folder);
}

hu_status hu_write_case_folder(const hu_case_model *model, const char *folder)
{
    HU_TRY(hu_check_case_folder(model->ctx, folder));
    HU_TRY(hu_make_folder(model->ctx, folder));
    return write_files(&(filing){model, folder});
}
