/* A model with further outputs: its own bytes, with their declarations added to the graph. */
#include <stdlib.h>

#include "io/onnx/encoder.h"
#include "io/onnx/external.h"
#include "io/onnx/onnx.h"
#include "io/output_file.h"
#include "oracle/base/memory.h"

typedef struct marking {
    const hu_graph *graph;
    const char *path;
    hu_excerpt pieces[5];
} marking;

static hu_status check_data_is_found(void *user, hu_excerpt tensor)
{
    const marking *mark = user;
    hu_context *ctx = mark->graph->ctx;
    if (!hu_is_external(tensor))
        return HU_OK;
    char original[PATH_MAX];
    char found[PATH_MAX];
    HU_TRY(hu_locate_external(ctx, mark->graph->path, tensor, original));
    if (realpath(mark->path, found) && strcmp(found, original) == 0)
        return hu_fail(ctx, HU_INVALID, "holds the model's weights: choose another name");
    const hu_status status = hu_locate_external(ctx, mark->path, tensor, found);
    if (status == HU_INVALID)
        return status;
    if (status != HU_OK || strcmp(found, original) != 0)
        return hu_fail(ctx, HU_INVALID,
                       "a model there would not find its weights in %s: write it beside %s",
                       original, mark->graph->path);
    return HU_OK;
}

/* The file takes its name only once it is whole, so it may replace the one that is mapped. */
static hu_status write_pieces(hu_context *ctx, const void *subject, hu_writer *writer)
{
    const marking *mark = subject;
    size_t size = 0;
    for (size_t i = 0; i < HU_COUNT(mark->pieces); i++)
        size += mark->pieces[i].size;
    if (size > HU_LARGEST_MESSAGE)
        return hu_fail(
            ctx, HU_LIMIT,
            "would be over protobuf's limit of 2 GiB: save the model with external data");
    for (size_t i = 0; i < HU_COUNT(mark->pieces); i++)
        HU_TRY(writer->write(writer, mark->pieces[i].data, mark->pieces[i].size));
    return HU_OK;
}

hu_status hu_save_marked_model(const hu_graph *graph, const hu_indices *values,
                               const hu_type *types, const char *path)
{
    hu_context *ctx = graph->ctx;
    const hu_excerpt model = hu_excerpt_of_bytes(graph->file);
    marking mark = {graph, path};
    hu_status status = hu_check_message(
        ctx, model, &hu_model_schema, &(hu_visitor){&hu_tensor_schema, check_data_is_found, &mark});
    if (status != HU_OK)
        return hu_fail_within(ctx, status, "%s", path);

    hu_encoder out = {.ctx = ctx};
    for (int i = 0; i < values->count; i++)
        if (!graph->values[values->items[i]].is_output)
            hu_put_info(&out, HU_GRAPH_OUTPUT, graph->values[values->items[i]].name, &types[i]);
    const size_t added = out.size;
    const hu_field body = hu_find_field(model, HU_MODEL_GRAPH);
    hu_put_header(&out, HU_MODEL_GRAPH, body.bytes.size + added);
    if (out.status == HU_OK) {
        const size_t before = (size_t)(body.whole.data - model.data);
        const size_t after = before + body.whole.size;
        mark.pieces[0] = (hu_excerpt){model.data, before};
        mark.pieces[1] = (hu_excerpt){out.data + added, out.size - added};
        mark.pieces[2] = body.bytes;
        mark.pieces[3] = (hu_excerpt){out.data, added};
        mark.pieces[4] = (hu_excerpt){model.data + after, model.size - after};
        status = hu_write_file(ctx, path, write_pieces, &mark);
    } else {
        status = hu_fail_within(ctx, out.status, "%s", path);
    }
    hu_free(ctx, out.data);
    return status;
}
