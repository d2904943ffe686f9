/* Average pooling. */
#include "ops/call.h"
#include "ops/rivals/rivals.h"
#include "ops/work.h"

enum { KERNEL, STRIDE, PADDING, DILATION, CEIL_MODE, COUNT_INCLUDE_PAD, DIVISOR_OVERRIDE, LAYOUT };

enum { ONNX_COUNT_INCLUDE_PAD = HU_POOL_ATTRIBUTE_COUNT };

#define COUNT_INCLUDE_PAD_ATTRIBUTE                                                 \
    {                                                                               \
        {"count-include-pad", NULL, "count the padding in the divisor"}, HU_SWITCH, \
            .defaults = {"true", "false", "false"},                                 \
    }

static const hu_attribute onnx_attributes[] = {
    HU_POOL_ATTRIBUTES,
    [ONNX_COUNT_INCLUDE_PAD] = COUNT_INCLUDE_PAD_ATTRIBUTE,
};

static const hu_attribute attributes[] = {
    [KERNEL] = {{"kernel", "K[,K]", "size of the window (required)"}, HU_NUMBERS, 1, INT64_MAX},
    [STRIDE] = {{"stride", "S[,S]|kernel", "distance between windows"},
                HU_NUMBERS,
                1,
                INT64_MAX,
                "kernel",
                {"kernel", [HU_LIKE_ONNX] = "1"}},
    [PADDING] = HU_PADDING_ATTRIBUTE,
    [DILATION] = HU_DILATION_ATTRIBUTE,
    [CEIL_MODE] = {{"ceil-mode", NULL, "keep a last window that overhangs"},
                   HU_SWITCH,
                   .defaults = {"false"}},
    [COUNT_INCLUDE_PAD] = COUNT_INCLUDE_PAD_ATTRIBUTE,
    [DIVISOR_OVERRIDE] = {{"divisor-override", "N", "divide every window by this instead"},
                          HU_NUMBER,
                          -HU_MAX_ELEMENTS,
                          HU_MAX_ELEMENTS},
    [LAYOUT] = HU_LAYOUT_ATTRIBUTE,
};

static void describe_sum(const hu_tensor *x, const hu_window *window, bool counts_padding,
                         hu_sum *sum)
{
    const int channels = hu_channel_axis(window);
    *sum = hu_sum_of(x, NULL, NULL);
    hu_sum_add_output_axis(sum, x->shape.dims[0], x->strides[0], 0, 0);
    if (window->layout == HU_CHANNELS_LAST)
        hu_window_add_to_sum(window, x, NULL, sum);
    hu_sum_add_output_axis(sum, x->shape.dims[channels], x->strides[channels], 0, 0);
    if (window->layout == HU_CHANNELS_FIRST)
        hu_window_add_to_sum(window, x, NULL, sum);

    sum->divide_by_taps = true;
    /* The declared padding may count; what a ceil-mode window overhangs beyond it never does. */
    for (int i = 0; i < window->rank && counts_padding; i++) {
        sum->windows[i].counted_begin -= sum->windows[i].pad;
        sum->windows[i].counted_end += window->axes[i].pad_end;
    }
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    HU_TRY(hu_call_float_type(ctx, call, HU_ALL_INPUTS, &meaning->dtype));
    const hu_value *values = call->attributes;
    const hu_shape *x = &call->inputs[0]->shape;
    if (!values[KERNEL].is_set)
        return hu_fail(ctx, HU_INVALID, "--kernel is missing");
    if (values[DIVISOR_OVERRIDE].is_set && values[DIVISOR_OVERRIDE].numbers[0] == 0)
        return hu_fail(ctx, HU_INVALID, "--divisor-override cannot be 0");

    hu_window *window = &meaning->window;
    *window = (hu_window){.rank = 2,
                          .layout = (hu_layout)values[LAYOUT].word,
                          .ceil_mode = values[CEIL_MODE].numbers[0]};
    int64_t kernel[HU_MAX_WINDOWS];
    const hu_value *stride = &values[values[STRIDE].word == HU_NO_WORD ? STRIDE : KERNEL];
    HU_TRY(hu_window_take_input(ctx, window, x));
    HU_TRY(hu_window_numbers(ctx, window, "kernel", &values[KERNEL], kernel));
    HU_TRY(hu_window_resolve(ctx, window, kernel, stride, &values[DILATION], &values[PADDING]));
    hu_window_read_last(call, window);
    meaning->shape = hu_window_output_shape(window, x->dims[0], x->dims[hu_channel_axis(window)]);
    describe_sum(call->inputs[0], window, values[COUNT_INCLUDE_PAD].numbers[0], &meaning->sum);
    if (values[DIVISOR_OVERRIDE].is_set) {
        meaning->sum.divide_by_taps = false;
        meaning->sum.divisor = values[DIVISOR_OVERRIDE].numbers[0];
    }
    return hu_check_overhang(ctx, meaning);
}

static hu_status infer_onnx(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    HU_TRY(hu_call_float_type(ctx, call, HU_ALL_INPUTS, &meaning->dtype));
    HU_TRY(hu_window_of_pool(ctx, call, meaning));
    describe_sum(call->inputs[0], &meaning->window,
                 call->attributes[ONNX_COUNT_INCLUDE_PAD].numbers[0], &meaning->sum);
    return hu_check_overhang(ctx, meaning);
}

const hu_op hu_op_avg_pool2d = {
    .name = "avg_pool2d",
    .summary = "2-D average pooling",
    .kind = HU_KIND_SUM,
    .inputs = {"x|input"},
    .required_inputs = 1,
    .attributes = attributes,
    .attribute_count = HU_COUNT(attributes),
    .infer = infer,
    .rivals = hu_avg_pool_rivals,
};

const hu_op hu_op_avg_pool = {
    .name = "avg_pool",
    .onnx = "AveragePool",
    .summary = "average pooling along 1 to 3 axes, with ONNX's attributes",
    .kind = HU_KIND_SUM,
    .inputs = {"x|input"},
    .required_inputs = 1,
    .attributes = onnx_attributes,
    .attribute_count = HU_COUNT(onnx_attributes),
    .infer = infer_onnx,
    .rivals = hu_avg_pool_rivals,
};
