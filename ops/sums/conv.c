/* Convolution, as frameworks mean it: a cross-correlation, with the kernel not flipped. */
#include <inttypes.h>

#include "ops/call.h"
#include "ops/rivals/rivals.h"

enum { STRIDE, PADDING, DILATION, GROUPS, LAYOUT, WEIGHT_LAYOUT };
enum { OIHW, HWIO, OHWI, HWCM };

static const hu_attribute attributes[] = {
    [STRIDE] = {{"stride", "S[,S]", "distance between windows"},
                HU_NUMBERS,
                1,
                INT64_MAX,
                .defaults = {"1"}},
    [PADDING] = HU_PADDING_ATTRIBUTE,
    [DILATION] = HU_DILATION_ATTRIBUTE,
    [GROUPS] = {{"groups", "G",
                 "channel groups: 1 unless given, or one for each channel with hwcm"},
                HU_NUMBER,
                1,
                HU_MAX_ELEMENTS},
    [LAYOUT] = HU_LAYOUT_ATTRIBUTE,
    [WEIGHT_LAYOUT] = {{"weight-layout", "oihw|hwio|ohwi|hwcm",
                        "order of the axes of w; hwcm is TensorFlow's depthwise"},
                       HU_WORD,
                       .words = "oihw|hwio|ohwi|hwcm",
                       .defaults = {"oihw", [HU_LIKE_TF] = "hwio"}},
};

enum { GROUP = HU_CONV_ATTRIBUTE_COUNT };

static const hu_attribute onnx_attributes[] = {
    HU_CONV_ATTRIBUTES,
    [GROUP] = HU_GROUP_ATTRIBUTE,
};

/* The weights as [group][filter][channel][taps...], whatever their layout. */
typedef struct filters {
    int64_t groups;
    int64_t per_group;
    int64_t channels; /* of one group */
    int64_t group_stride;
    int64_t filter_stride;
    int64_t channel_stride;
    const int64_t *kernel;
    const int64_t *tap_strides;
} filters;

static const char *const weight_layouts[] = {"oihw", "hwio", "ohwi", "hwcm"};

static hu_status read_depthwise(hu_context *ctx, const hu_call *call, int rank, filters *bank)
{
    const hu_tensor *w = call->inputs[1];
    const hu_value *groups = &call->attributes[GROUPS];
    *bank = (filters){.groups = w->shape.dims[rank],
                      .per_group = w->shape.dims[rank + 1],
                      .channels = 1,
                      .group_stride = w->strides[rank],
                      .filter_stride = w->strides[rank + 1],
                      .kernel = w->shape.dims,
                      .tap_strides = w->strides};
    if (groups->is_set && groups->numbers[0] != bank->groups)
        return hu_fail(ctx, HU_INVALID,
                       "--groups %" PRId64 " does not fit the hwcm weights %s, which have a group "
                       "for each of their %" PRId64 " channels",
                       groups->numbers[0], hu_shape_text(&w->shape).text, bank->groups);
    return HU_OK;
}

static hu_status read_filters(hu_context *ctx, const hu_call *call, const hu_window *window,
                              int layout, int64_t groups, filters *bank)
{
    const hu_tensor *w = call->inputs[1];
    const int rank = window->rank;
    const int64_t channels = call->inputs[0]->shape.dims[hu_channel_axis(window)];
    if (w->shape.rank != rank + 2)
        return hu_fail(ctx, HU_INVALID, "w has the shape %s, but needs %d axes (%s)",
                       hu_shape_text(&w->shape).text, rank + 2, weight_layouts[layout]);
    if (channels % groups != 0)
        return hu_fail(ctx, HU_INVALID,
                       "%" PRId64 " input channels do not divide into %" PRId64 " groups", channels,
                       groups);
    if (layout == HWCM)
        return read_depthwise(ctx, call, rank, bank);

    const int filter_axis = layout == HWIO ? rank + 1 : 0;
    const int channel_axis = layout == OIHW ? 1 : layout == HWIO ? rank : rank + 1;
    const int first_tap = layout == OIHW ? 2 : layout == HWIO ? 0 : 1;
    const int64_t count = w->shape.dims[filter_axis];
    if (count % groups != 0)
        return hu_fail(ctx, HU_INVALID,
                       "%" PRId64 " output channels do not divide into %" PRId64 " groups", count,
                       groups);
    *bank = (filters){.groups = groups,
                      .per_group = count / groups,
                      .channels = w->shape.dims[channel_axis],
                      .group_stride = count / groups * w->strides[filter_axis],
                      .filter_stride = w->strides[filter_axis],
                      .channel_stride = w->strides[channel_axis],
                      .kernel = w->shape.dims + first_tap,
                      .tap_strides = w->strides + first_tap};
    return HU_OK;
}

static hu_status check_channels(hu_context *ctx, const hu_call *call, const hu_window *window,
                                const filters *bank)
{
    const hu_shape *x = &call->inputs[0]->shape;
    const bool first = window->layout == HU_CHANNELS_FIRST;
    const int64_t channels = x->dims[hu_channel_axis(window)];
    if (channels % bank->groups == 0 && channels / bank->groups == bank->channels)
        return HU_OK;
    const double expected = (double)bank->groups * (double)bank->channels;
    if (window->is_onnx)
        return hu_fail(ctx, HU_INVALID,
                       "x %s has %" PRId64 " channels, but w %s with --group %" PRId64
                       " takes %.0f",
                       hu_shape_text(x).text, channels, hu_shape_text(&call->inputs[1]->shape).text,
                       bank->groups, expected);
    const bool other_layout_fits = (double)x->dims[first ? x->rank - 1 : 1] == expected;
    return hu_fail(ctx, HU_INVALID,
                   "x %s has %" PRId64 " channels as %s, but w %s as %s takes %.0f; %s",
                   hu_shape_text(x).text, channels, first ? "nchw" : "nhwc",
                   hu_shape_text(&call->inputs[1]->shape).text,
                   weight_layouts[call->attributes[WEIGHT_LAYOUT].word], expected,
                   !other_layout_fits ? "check --groups, --layout and --weight-layout"
                   : first            ? "try --layout nhwc"
                                      : "try --layout nchw");
}

static void describe_sum(const hu_call *call, const hu_window *window, const filters *bank,
                         hu_sum *sum)
{
    const hu_tensor *x = call->inputs[0];
    const hu_tensor *bias = call->inputs[2];
    const int64_t channel_stride = x->strides[hu_channel_axis(window)];
    const int64_t bias_stride = bias ? bias->strides[0] : 0;
    *sum = hu_sum_of(x, call->inputs[1], bias);
    hu_sum_add_term_axis(sum, bank->channels, channel_stride, bank->channel_stride);
    hu_sum_add_output_axis(sum, x->shape.dims[0], x->strides[0], 0, 0);
    if (window->layout == HU_CHANNELS_LAST)
        hu_window_add_to_sum(window, x, bank->tap_strides, sum);
    hu_sum_add_output_axis(sum, bank->groups, bank->channels * channel_stride, bank->group_stride,
                           bank->per_group * bias_stride);
    hu_sum_add_output_axis(sum, bank->per_group, 0, bank->filter_stride, bias_stride);
    if (window->layout == HU_CHANNELS_FIRST)
        hu_window_add_to_sum(window, x, bank->tap_strides, sum);
}

/* Needs the window resolved. */
static hu_status complete(hu_context *ctx, const hu_call *call, const filters *bank,
                          hu_meaning *meaning)
{
    const int64_t outputs = bank->groups * bank->per_group;
    HU_TRY(hu_check_channel_bias(ctx, call->inputs[2], outputs));
    meaning->shape =
        hu_window_output_shape(&meaning->window, call->inputs[0]->shape.dims[0], outputs);
    describe_sum(call, &meaning->window, bank, &meaning->sum);
    return HU_OK;
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    HU_TRY(hu_call_float_type(ctx, call, HU_ALL_INPUTS, &meaning->dtype));
    const hu_value *values = call->attributes;
    hu_window *window = &meaning->window;
    *window = (hu_window){.rank = 2, .layout = (hu_layout)values[LAYOUT].word};
    HU_TRY(hu_window_take_input(ctx, window, &call->inputs[0]->shape));

    filters bank;
    const int64_t groups = values[GROUPS].is_set ? values[GROUPS].numbers[0] : 1;
    HU_TRY(read_filters(ctx, call, window, values[WEIGHT_LAYOUT].word, groups, &bank));
    if (bank.groups == 0)
        return hu_fail(ctx, HU_INVALID, "w has no channels");
    HU_TRY(check_channels(ctx, call, window, &bank));
    HU_TRY(hu_window_resolve(ctx, window, bank.kernel, &values[STRIDE], &values[DILATION],
                             &values[PADDING]));
    return complete(ctx, call, &bank, meaning);
}

static hu_status infer_onnx(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    filters bank;
    HU_TRY(hu_call_float_type(ctx, call, HU_ALL_INPUTS, &meaning->dtype));
    HU_TRY(hu_window_of_conv(ctx, call, meaning));
    HU_TRY(
        read_filters(ctx, call, &meaning->window, OIHW, call->attributes[GROUP].numbers[0], &bank));
    HU_TRY(check_channels(ctx, call, &meaning->window, &bank));
    return complete(ctx, call, &bank, meaning);
}

const hu_op hu_op_conv2d = {
    .name = "conv2d",
    .summary = "2-D convolution, with an optional bias",
    .kind = HU_KIND_SUM,
    .inputs = {"x|input", "w|weight", "b|bias"},
    .required_inputs = 2,
    .attributes = attributes,
    .attribute_count = HU_COUNT(attributes),
    .infer = infer,
    .rivals = hu_conv_rivals,
};

const hu_op hu_op_conv = {
    .name = "conv",
    .onnx = "Conv",
    .summary = "convolution along 1 to 3 axes, with ONNX's attributes",
    .kind = HU_KIND_SUM,
    .inputs = {"x|input", "w|weight", "b|bias"},
    .required_inputs = 2,
    .attributes = onnx_attributes,
    .attribute_count = HU_COUNT(onnx_attributes),
    .infer = infer_onnx,
    .rivals = hu_conv_rivals,
};
