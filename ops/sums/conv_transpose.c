/* Transposed convolution: each input element adds itself, times the kernel, to the output. */
#include <inttypes.h>

#include "ops/call.h"
#include "ops/rivals/rivals.h"
#include "oracle/base/integers.h"

enum { GROUP = HU_CONV_ATTRIBUTE_COUNT, OUTPUT_PADDING, OUTPUT_SHAPE };

static const hu_attribute attributes[] = {
    HU_CONV_ATTRIBUTES,
    [GROUP] = HU_GROUP_ATTRIBUTE,
    [OUTPUT_PADDING] = {{"output-padding", "P[,P...]", "further outputs at the end of each axis"},
                        HU_NUMBERS,
                        0,
                        INT64_MAX,
                        .defaults = {"0"}},
    [OUTPUT_SHAPE] = {{"output-shape", "N[,N...]", "the output's lengths, in place of --pads"},
                      HU_NUMBERS,
                      0,
                      INT64_MAX},
};

/* The outputs before the pads are taken off. */
static int64_t full_length(const hu_window_axis *axis)
{
    return (axis->length - 1) * axis->stride + axis->span + axis->output_padding;
}

/* Pads the axis down to `outputs`. Any that it lacks come at the end. */
static void fit(const hu_call *call, hu_meaning *meaning, hu_window_axis *axis, int64_t outputs)
{
    const int64_t total = full_length(axis) - outputs;
    bool odd_one_after = meaning->window.padding == HU_PAD_SAME;
    /* Before opset 11 the formula for an output shape has it the other way round. */
    if (call->opset < 11 && call->attributes[OUTPUT_SHAPE].is_set && total % 2 == 1 &&
        hu_offer_reading(meaning, HU_LIBERTY_SWAPS_ODD_PAD))
        odd_one_after = !odd_one_after;
    axis->pad_begin = hu_max(0, (total + !odd_one_after) / 2);
    axis->pad_end = total - axis->pad_begin;
}

static hu_status resolve_axis(hu_context *ctx, const hu_call *call, hu_meaning *meaning, int number,
                              int64_t wanted)
{
    hu_window *window = &meaning->window;
    hu_window_axis *axis = &window->axes[number];
    const char *name = hu_window_axis_name(window, number);
    if (axis->output_padding >= hu_max(axis->stride, axis->dilation))
        return hu_fail(ctx, HU_INVALID,
                       "--output-padding is %" PRId64
                       " along the %s, but must be less than the stride or the dilation",
                       axis->output_padding, name);
    if (axis->length > HU_MAX_ELEMENTS / axis->stride)
        return hu_fail(ctx, HU_LIMIT, "the %s times the stride is over the limit of 2^48", name);
    if (call->attributes[OUTPUT_SHAPE].is_set) {
        fit(call, meaning, axis, wanted);
    } else if (window->padding == HU_PAD_SAME || window->padding == HU_PAD_SAME_LOWER) {
        const int64_t same = axis->length * axis->stride;
        const bool stops =
            full_length(axis) < same && hu_offer_reading(meaning, HU_LIBERTY_SAME_FALLS_SHORT);
        fit(call, meaning, axis, stops ? hu_max(full_length(axis), 0) : same);
    }
    axis->outputs = full_length(axis) - axis->pad_begin - axis->pad_end;
    if (axis->outputs < (axis->length > 0))
        return hu_fail(ctx, HU_INVALID,
                       "the padding leaves nothing of the output's %s, which is %" PRId64
                       " without it",
                       name, full_length(axis));
    return HU_OK;
}

static hu_status resolve(hu_context *ctx, const hu_call *call, int64_t channels,
                         hu_meaning *meaning)
{
    hu_window *window = &meaning->window;
    hu_value shape = call->attributes[OUTPUT_SHAPE];
    int64_t paddings[HU_MAX_WINDOWS] = {0};
    int64_t wanted[HU_MAX_WINDOWS] = {0};
    HU_TRY(hu_window_numbers(ctx, window, "output-padding", &call->attributes[OUTPUT_PADDING],
                             paddings));
    /* Older exporters give N and C too. */
    if (shape.count == window->rank + 2 && shape.numbers[1] == channels)
        memcpy(wanted, shape.numbers + 2, (size_t)window->rank * sizeof *wanted);
    else if (shape.is_set)
        HU_TRY(hu_window_numbers(ctx, window, "output-shape", &shape, wanted));
    for (int i = 0; i < window->rank; i++) {
        window->axes[i].output_padding = paddings[i];
        HU_TRY(resolve_axis(ctx, call, meaning, i, wanted[i]));
    }
    window->is_transposed = true;
    window->padding = HU_PAD_GIVEN;
    return HU_OK;
}

/* The weights are [input channel][filter of its group][taps...]. */
static void describe_sum(const hu_call *call, const hu_window *window, int64_t groups, hu_sum *sum)
{
    const hu_tensor *x = call->inputs[0];
    const hu_tensor *w = call->inputs[1];
    const hu_tensor *bias = call->inputs[2];
    const int64_t channels = x->shape.dims[1] / groups;
    const int64_t filters = w->shape.dims[1];
    const int64_t bias_stride = bias ? bias->strides[0] : 0;
    *sum = hu_sum_of(x, w, bias);
    sum->is_transposed = true;
    hu_sum_add_term_axis(sum, channels, x->strides[1], w->strides[0]);
    hu_sum_add_output_axis(sum, x->shape.dims[0], x->strides[0], 0, 0);
    hu_sum_add_output_axis(sum, groups, channels * x->strides[1], channels * w->strides[0],
                           filters * bias_stride);
    hu_sum_add_output_axis(sum, filters, 0, w->strides[1], bias_stride);
    hu_window_add_to_sum(window, x, w->strides + 2, sum);
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const hu_shape *x = &call->inputs[0]->shape;
    const hu_shape *w = &call->inputs[1]->shape;
    const int64_t groups = call->attributes[GROUP].numbers[0];
    HU_TRY(hu_call_float_type(ctx, call, HU_ALL_INPUTS, &meaning->dtype));
    HU_TRY(hu_window_take_weights(ctx, call, &meaning->window));
    if (x->dims[1] != w->dims[0])
        return hu_fail(ctx, HU_INVALID,
                       "x %s has %" PRId64
                       " channels, but w %s, whose first axis they are, has %" PRId64,
                       hu_shape_text(x).text, x->dims[1], hu_shape_text(w).text, w->dims[0]);
    if (x->dims[1] % groups != 0 || groups > hu_max(x->dims[1], 1))
        return hu_fail(ctx, HU_INVALID,
                       "%" PRId64 " input channels do not divide into %" PRId64 " groups",
                       x->dims[1], groups);
    const int64_t channels = groups * w->dims[1];
    HU_TRY(hu_check_channel_bias(ctx, call->inputs[2], channels));
    HU_TRY(resolve(ctx, call, channels, meaning));
    meaning->shape = hu_window_output_shape(&meaning->window, x->dims[0], channels);
    describe_sum(call, &meaning->window, groups, &meaning->sum);
    return HU_OK;
}

const hu_op hu_op_conv_transpose = {
    .name = "conv_transpose",
    .onnx = "ConvTranspose",
    .summary = "transposed convolution along 1 to 3 axes, with ONNX's attributes",
    .kind = HU_KIND_SUM,
    .inputs = {"x|input", "w|weight", "b|bias"},
    .required_inputs = 2,
    .attributes = attributes,
    .attribute_count = HU_COUNT(attributes),
    .infer = infer,
    .rivals = hu_conv_rivals,
};
