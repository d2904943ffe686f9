/* The ONNX nodes that equal conv2d, avg_pool2d and strided_slice. */
#include "io/onnx/case.h"
#include "ops/index.h"
#include "oracle/base/integers.h"

/* Replaces *tensor with a view of it. */
static hu_status replace(hu_context *ctx, hu_tensor **tensor, const hu_tensor *view)
{
    hu_tensor *shared;
    HU_TRY(hu_tensor_share(ctx, view, *tensor, &shared));
    hu_tensor_free(*tensor);
    *tensor = shared;
    return HU_OK;
}

/* What a framework got may be of any rank, and is then left as it is. */
static hu_status transpose(hu_context *ctx, hu_tensor **tensor, const int order[4])
{
    if ((*tensor)->shape.rank != 4)
        return HU_OK;
    hu_tensor view = **tensor;
    for (int axis = 0; axis < 4; axis++) {
        view.shape.dims[axis] = (*tensor)->shape.dims[order[axis]];
        view.strides[axis] = (*tensor)->strides[order[axis]];
    }
    return replace(ctx, tensor, &view);
}

static hu_status reshape(hu_context *ctx, hu_tensor **tensor, const hu_shape *shape)
{
    hu_tensor *dense;
    HU_TRY(hu_tensor_dense(ctx, *tensor, &dense));
    hu_tensor_free(*tensor);
    *tensor = dense;
    hu_tensor view = {.dtype = dense->dtype, .shape = *shape, .data = dense->data};
    hu_row_major_strides(shape, view.strides);
    return replace(ctx, tensor, &view);
}

static const hu_value *flag(const hu_meaning *meaning, const char *name)
{
    return &meaning->call.attributes[hu_op_attribute_named(meaning->call.op, name)];
}

void hu_put_window(hu_encoder *out, const hu_meaning *meaning)
{
    const hu_window *window = &meaning->window;
    const int rank = window->rank;
    int64_t kernel[HU_MAX_WINDOWS] = {0};
    int64_t strides[HU_MAX_WINDOWS] = {0};
    int64_t dilations[HU_MAX_WINDOWS] = {0};
    int64_t pads[2 * HU_MAX_WINDOWS] = {0};
    bool is_dilated = false;
    bool could_crop = false;
    for (int i = 0; i < rank; i++) {
        const hu_window_axis *axis = &window->axes[i];
        kernel[i] = axis->kernel;
        strides[i] = axis->stride;
        dilations[i] = axis->dilation;
        pads[i] = axis->pad_begin;
        pads[rank + i] = axis->pad_end;
        is_dilated |= axis->dilation > 1;
        could_crop |= hu_window_overhang(axis) < 0;
    }
    hu_put_ints_attribute(out, "kernel_shape", rank, kernel);
    hu_put_ints_attribute(out, "strides", rank, strides);
    if (is_dilated)
        hu_put_ints_attribute(out, "dilations", rank, dilations);
    /* A fault may lie in working SAME out, so it stays. But ONNX Runtime refuses it in a dilated
     * convolution, and runtimes may crop where its total is negative. */
    const bool is_refused = is_dilated && meaning->call.input_count > 1;
    const bool is_same = window->padding == HU_PAD_SAME || window->padding == HU_PAD_SAME_LOWER;
    if (is_same && !is_refused && !could_crop)
        hu_put_string_attribute(out, "auto_pad",
                                window->padding == HU_PAD_SAME ? "SAME_UPPER" : "SAME_LOWER");
    else
        hu_put_ints_attribute(out, "pads", 2 * rank, pads);
    if (window->ceil_mode && !is_same)
        hu_put_int_attribute(out, "ceil_mode", 1);
}

static hu_status translate_window(hu_case_model *model, const hu_meaning *meaning)
{
    static const int channels_first[] = {0, 3, 1, 2};
    hu_put_window(&model->attributes, meaning);
    if (meaning->window.layout == HU_CHANNELS_FIRST)
        return HU_OK;
    HU_TRY(transpose(model->ctx, &model->inputs.items[0].tensor, channels_first));
    hu_case_value *output = &model->outputs.items[0];
    HU_TRY(transpose(model->ctx, &output->tensor, channels_first));
    return output->got ? transpose(model->ctx, &output->got, channels_first) : HU_OK;
}

static hu_status translate_conv2d(hu_case_model *model, const hu_meaning *meaning)
{
    /* In the order of --weight-layout's words. */
    enum { OIHW, HWIO, OHWI, HWCM };
    static const int orders[][4] = {
        [OIHW] = {0, 1, 2, 3}, [HWIO] = {3, 2, 0, 1}, [OHWI] = {0, 3, 1, 2}, [HWCM] = {2, 3, 0, 1}};
    const int layout = flag(meaning, "weight-layout")->word;
    const hu_value *given = flag(meaning, "groups");
    int64_t groups = given->is_set ? given->numbers[0] : 1;
    hu_tensor **w = &model->inputs.items[1].tensor;
    HU_TRY(transpose(model->ctx, w, orders[layout]));
    if (layout == HWCM) {
        const int64_t *dims = meaning->call.inputs[1]->shape.dims;
        groups = dims[2];
        HU_TRY(reshape(model->ctx, w, &(hu_shape){4, {groups * dims[3], 1, dims[0], dims[1]}}));
    }
    model->type = "Conv";
    hu_put_int_attribute(&model->attributes, "group", groups);
    return translate_window(model, meaning);
}

static hu_status translate_avg_pool2d(hu_case_model *model, const hu_meaning *meaning)
{
    if (flag(meaning, "divisor-override")->is_set)
        return hu_fail(model->ctx, HU_UNSUPPORTED, "ONNX's AveragePool has no --divisor-override");
    model->type = "AveragePool";
    hu_put_int_attribute(&model->attributes, "count_include_pad",
                         flag(meaning, "count-include-pad")->numbers[0]);
    return translate_window(model, meaning);
}

enum { STARTS, ENDS, AXES, STEPS, LISTS };

typedef struct slice_lists {
    int count;
    int64_t numbers[LISTS][HU_MAX_RANK];
} slice_lists;

/* The user's own bounds are kept wherever NumPy, ONNX and ONNX Runtime agree on them. */
static void add_cut(slice_lists *lists, const hu_index_entry *entry, int axis, int64_t length)
{
    const bool forward = entry->step > 0;
    int64_t start = entry->has_begin ? entry->begin : forward ? 0 : -1;
    int64_t end = entry->has_end ? entry->end : forward ? INT64_MAX : INT64_MIN;
    if (entry->kind == HU_SINGLE) {
        start = entry->begin;
        end = start == -1 ? length : start + 1;
    } else if (!forward) {
        end = hu_min(end, length);
        if (start < -length)
            start = end = 0;
    }
    lists->numbers[STARTS][lists->count] = start;
    lists->numbers[ENDS][lists->count] = end;
    lists->numbers[AXES][lists->count] = axis;
    lists->numbers[STEPS][lists->count++] = entry->kind == HU_SINGLE ? 1 : entry->step;
}

/* Gives `shape` the axes of x: the result's, without those it adds and with those it drops. */
static void find_cuts(const hu_index *index, const hu_shape *x, const hu_shape *result,
                      slice_lists *lists, hu_shape *shape)
{
    int unnamed = x->rank;
    for (int i = 0; i < index->count; i++)
        unnamed -= index->entries[i].kind == HU_RANGE || index->entries[i].kind == HU_SINGLE;
    *shape = *x;
    for (int i = 0, axis = 0, kept = 0; i < index->count; i++) {
        const hu_index_entry *entry = &index->entries[i];
        if (entry->kind == HU_ELLIPSIS) {
            axis += unnamed;
            kept += unnamed;
        } else if (entry->kind == HU_NEW_AXIS) {
            kept++;
        } else {
            add_cut(lists, entry, axis, x->dims[axis]);
            shape->dims[axis++] = entry->kind == HU_SINGLE ? 1 : result->dims[kept++];
        }
    }
}

static hu_status translate_strided_slice(hu_case_model *model, const hu_meaning *meaning)
{
    static const char *const names[LISTS] = {"starts", "ends", "axes", "steps"};
    hu_index index;
    slice_lists lists = {0};
    hu_shape shape;
    HU_TRY(hu_index_of_strided_slice(model->ctx, &meaning->call, &index));
    find_cuts(&index, &meaning->call.inputs[0]->shape, &meaning->shape, &lists, &shape);
    model->type = lists.count > 0 ? "Slice" : "Identity";
    for (int list = 0; list < LISTS && lists.count > 0; list++)
        HU_TRY(hu_case_set_numbers(model, 1 + list, names[list], lists.count, lists.numbers[list]));
    hu_case_value *output = &model->outputs.items[0];
    if (output->got && hu_shape_equal(&output->got->shape, &meaning->shape))
        HU_TRY(reshape(model->ctx, &output->got, &shape));
    return reshape(model->ctx, &output->tensor, &shape);
}

hu_status hu_case_by_translation(hu_case_model *model, const hu_meaning *meaning)
{
    const char *name = meaning->call.op->name;
    if (strcmp(name, "conv2d") == 0)
        return translate_conv2d(model, meaning);
    if (strcmp(name, "avg_pool2d") == 0)
        return translate_avg_pool2d(model, meaning);
    if (strcmp(name, "strided_slice") == 0)
        return translate_strided_slice(model, meaning);
    return hu_fail(model->ctx, HU_UNSUPPORTED, "no one ONNX node equals %s", name);
}
