#include "ops/window.h"

#include <inttypes.h>

#include "ops/op.h"
#include "oracle/base/integers.h"

int hu_channel_axis(const hu_window *window)
{
    return window->layout == HU_CHANNELS_FIRST ? 1 : window->rank + 1;
}

int hu_first_spatial_axis(const hu_window *window)
{
    return window->layout == HU_CHANNELS_FIRST ? 2 : 1;
}

const char *hu_window_axis_name(const hu_window *window, int axis)
{
    static const char *const names[HU_MAX_WINDOWS] = {"depth", "height", "width"};
    return names[HU_MAX_WINDOWS - window->rank + axis];
}

const char *hu_padding_name(hu_padding padding)
{
    static const char *const names[] = {"valid", "same", "same_lower", "explicit"};
    return names[padding];
}

hu_status hu_window_take_input(hu_context *ctx, hu_window *window, const hu_shape *input)
{
    if (input->rank != window->rank + 2) {
        const char *spatial = &"D,H,W"[2 * (HU_MAX_WINDOWS - window->rank)];
        const bool first = window->layout == HU_CHANNELS_FIRST;
        return hu_fail(ctx, HU_INVALID, "x has the shape %s, but needs the %d axes [N,%s%s%s]%s",
                       hu_shape_text(input).text, window->rank + 2, first ? "C," : "", spatial,
                       first ? "" : ",C",
                       input->rank == window->rank + 1 ? "; add a batch axis, as in x[None]"
                       : input->rank == window->rank + 3 && input->dims[0] == 1
                           ? "; drop the first axis, as in x[0]"
                           : "");
    }
    for (int i = 0; i < window->rank; i++)
        window->axes[i].length = input->dims[hu_first_spatial_axis(window) + i];
    return HU_OK;
}

static hu_status check_steps(hu_context *ctx, const char *flag, const hu_value *value)
{
    for (int i = 0; i < value->count; i++)
        if (value->numbers[i] > HU_LARGEST_STEP)
            return hu_fail(ctx, HU_LIMIT, "--%s %" PRId64 " is over the limit of %" PRId64, flag,
                           value->numbers[i], HU_LARGEST_STEP);
    return HU_OK;
}

hu_status hu_window_numbers(hu_context *ctx, const hu_window *window, const char *flag,
                            const hu_value *value, int64_t *numbers)
{
    if (value->count != 1 && value->count != window->rank)
        return hu_fail(ctx, HU_INVALID, "--%s takes 1 or %d numbers, not %d", flag, window->rank,
                       value->count);
    for (int i = 0; i < window->rank; i++)
        numbers[i] = value->numbers[i % value->count];
    return check_steps(ctx, flag, value);
}

static hu_status take_pads(hu_context *ctx, hu_window *window, const char *flag,
                           const hu_value *padding)
{
    const int rank = window->rank;
    const bool given = window->padding == HU_PAD_GIVEN;
    if (given && padding->count != 1 && padding->count != rank && padding->count != 2 * rank)
        return hu_fail(ctx, HU_INVALID, "--%s takes 1, %d or %d numbers, not %d", flag, rank,
                       2 * rank, padding->count);
    for (int i = 0; i < rank; i++) {
        window->axes[i].pad_begin = given ? padding->numbers[i % padding->count] : 0;
        window->axes[i].pad_end = given ? padding->numbers[(rank + i) % padding->count] : 0;
    }
    return check_steps(ctx, flag, padding);
}

static bool is_same(hu_padding padding)
{
    return padding == HU_PAD_SAME || padding == HU_PAD_SAME_LOWER;
}

static int64_t padded_length(const hu_window_axis *axis)
{
    return axis->pad_begin + axis->length + axis->pad_end;
}

/* How much of the padded input the windows cover. */
static int64_t covered_length(const hu_window_axis *axis)
{
    return (axis->outputs - 1) * axis->stride + axis->span;
}

int64_t hu_window_overhang(const hu_window_axis *axis)
{
    return covered_length(axis) - padded_length(axis);
}

static void resolve_same(hu_window_axis *axis, hu_padding padding)
{
    axis->outputs = hu_ceil_div(axis->length, axis->stride);
    const int64_t total = hu_max(0, covered_length(axis) - axis->length);
    axis->pad_begin = padding == HU_PAD_SAME ? total / 2 : total - total / 2;
    axis->pad_end = total - axis->pad_begin;
}

static void resolve_padded(hu_window_axis *axis, bool ceil_mode)
{
    const int64_t room = padded_length(axis) - axis->span;
    const int64_t steps =
        ceil_mode ? hu_ceil_div(room, axis->stride) : hu_floor_div(room, axis->stride);
    axis->dropped_last = ceil_mode && steps * axis->stride >= axis->length + axis->pad_begin;
    axis->outputs = steps + 1 - axis->dropped_last;
}

static hu_status take_kernel(hu_context *ctx, hu_window *window, const int64_t *kernel,
                             const int64_t *strides, const int64_t *dilations)
{
    hu_shape taps = {.rank = window->rank};
    for (int i = 0; i < window->rank; i++) {
        hu_window_axis *axis = &window->axes[i];
        const char *name = hu_window_axis_name(window, i);
        taps.dims[i] = axis->kernel = kernel[i];
        axis->stride = strides[i];
        axis->dilation = dilations[i];
        if (axis->kernel < 1)
            return hu_fail(ctx, HU_INVALID, "the kernel's %s is 0", name);
        if (axis->kernel - 1 >= HU_MAX_ELEMENTS / axis->dilation)
            return hu_fail(ctx, HU_LIMIT, "the dilated kernel's %s is over the limit of 2^48",
                           name);
        axis->span = axis->dilation * (axis->kernel - 1) + 1;
    }
    const hu_status status = hu_shape_check(ctx, &taps);
    return status == HU_OK ? HU_OK : hu_fail_within(ctx, status, "the kernel");
}

static hu_status count_outputs(hu_context *ctx, hu_window *window)
{
    for (int i = 0; i < window->rank; i++) {
        hu_window_axis *axis = &window->axes[i];
        if (is_same(window->padding)) {
            resolve_same(axis, window->padding);
            continue;
        }
        resolve_padded(axis, window->ceil_mode);
        if (axis->outputs < 1)
            return hu_fail(ctx, HU_INVALID,
                           "the kernel spans %" PRId64
                           " along the %s, but the input has only %" PRId64
                           " there, padding included%s",
                           axis->span, hu_window_axis_name(window, i), padded_length(axis),
                           window->is_onnx                       ? ""
                           : window->layout == HU_CHANNELS_FIRST ? " (is --layout nchw right?)"
                                                                 : " (is --layout nhwc right?)");
    }
    return HU_OK;
}

hu_status hu_window_resolve(hu_context *ctx, hu_window *window, const int64_t *kernel,
                            const hu_value *stride, const hu_value *dilation,
                            const hu_value *padding)
{
    int64_t strides[HU_MAX_WINDOWS] = {0};
    int64_t dilations[HU_MAX_WINDOWS] = {0};
    window->padding = padding->word == HU_NO_WORD ? HU_PAD_GIVEN : (hu_padding)padding->word;
    HU_TRY(hu_window_numbers(ctx, window, "stride", stride, strides));
    HU_TRY(hu_window_numbers(ctx, window, "dilation", dilation, dilations));
    HU_TRY(take_pads(ctx, window, "padding", padding));
    HU_TRY(take_kernel(ctx, window, kernel, strides, dilations));
    return count_outputs(ctx, window);
}

static hu_status take_onnx_input(hu_context *ctx, hu_window *window, const hu_shape *x)
{
    if (x->rank < 3 || x->rank > 2 + HU_MAX_WINDOWS)
        return hu_fail(ctx, x->rank < 3 ? HU_INVALID : HU_UNSUPPORTED,
                       "x has the shape %s, but needs the axes N and C, and one to three more",
                       hu_shape_text(x).text);
    *window = (hu_window){.rank = x->rank - 2, .is_onnx = true};
    return hu_window_take_input(ctx, window, x);
}

/* Everything but the number of outputs, and the pads of the SAME modes. */
static hu_status take_onnx_attributes(hu_context *ctx, hu_window *window, const hu_value *values,
                                      const int64_t *kernel)
{
    const hu_value *pads = &values[HU_WINDOW_PADS];
    const bool strides_by_kernel = values[HU_WINDOW_STRIDES].word != HU_NO_WORD;
    int64_t strides[HU_MAX_WINDOWS] = {0};
    int64_t dilations[HU_MAX_WINDOWS] = {0};
    window->padding = (hu_padding)values[HU_WINDOW_AUTO_PAD].word;
    for (int i = 0; i < pads->count && window->padding != HU_PAD_GIVEN; i++)
        if (pads->numbers[i] != 0)
            return hu_fail(ctx, HU_INVALID, "--pads and --auto-pad cannot both be given");
    HU_TRY(hu_window_numbers(ctx, window, "strides",
                             &values[strides_by_kernel ? HU_WINDOW_KERNEL : HU_WINDOW_STRIDES],
                             strides));
    HU_TRY(hu_window_numbers(ctx, window, "dilations", &values[HU_WINDOW_DILATIONS], dilations));
    HU_TRY(take_pads(ctx, window, "pads", pads));
    return take_kernel(ctx, window, kernel, strides, dilations);
}

bool hu_offer_reading(hu_meaning *meaning, hu_liberty reading)
{
    meaning->other_readings |= 1U << reading;
    return meaning->call.reading == reading;
}

/* Where SAME windows leave some of the input over, ONNX Runtime starts them about half of that in.
 * It halves one less for SAME_LOWER, and one less again in a convolution. */
static void offer_cropping(hu_meaning *meaning, bool is_conv)
{
    hu_window *window = &meaning->window;
    for (int i = 0; i < window->rank && is_same(window->padding); i++) {
        hu_window_axis *axis = &window->axes[i];
        const int64_t left_over = axis->length - covered_length(axis);
        const int64_t crop = (left_over - is_conv - (window->padding == HU_PAD_SAME_LOWER)) / 2;
        if (crop > 0 && axis->outputs > 0 && hu_offer_reading(meaning, HU_LIBERTY_CROPS_SAME))
            axis->pad_begin = -crop;
    }
}

void hu_window_read_last(const hu_call *call, hu_window *window)
{
    for (int i = 0; i < window->rank && call->reading == HU_LIBERTY_KEEPS_LAST_WINDOW; i++) {
        window->axes[i].outputs += window->axes[i].dropped_last;
        window->axes[i].dropped_last = false;
    }
}

/* ONNX's text keeps the last window before opset 22. It also has VALID round down in ceil mode,
 * which ONNX's own shape inference does not. */
static void offer_other_ceilings(const hu_call *call, hu_meaning *meaning)
{
    hu_window *window = &meaning->window;
    for (int i = 0; i < window->rank && window->ceil_mode; i++) {
        hu_window_axis *axis = &window->axes[i];
        if (window->padding == HU_PAD_GIVEN && axis->dropped_last && call->opset < 22)
            hu_offer_reading(meaning, HU_LIBERTY_KEEPS_LAST_WINDOW);
        if (window->padding == HU_PAD_VALID && hu_window_overhang(axis) > 0 &&
            hu_offer_reading(meaning, HU_LIBERTY_VALID_FLOORS))
            axis->outputs--;
    }
}

hu_status hu_window_of_pool(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const hu_value *values = call->attributes;
    const hu_shape *x = &call->inputs[0]->shape;
    hu_window *window = &meaning->window;
    int64_t kernel[HU_MAX_WINDOWS] = {0};
    if (!values[HU_WINDOW_KERNEL].is_set)
        return hu_fail(ctx, HU_INVALID, "--kernel-shape is missing");
    HU_TRY(take_onnx_input(ctx, window, x));
    HU_TRY(hu_window_numbers(ctx, window, "kernel-shape", &values[HU_WINDOW_KERNEL], kernel));
    HU_TRY(take_onnx_attributes(ctx, window, values, kernel));
    window->ceil_mode = values[HU_WINDOW_CEIL_MODE].numbers[0];
    HU_TRY(count_outputs(ctx, window));
    offer_cropping(meaning, false);
    offer_other_ceilings(call, meaning);
    hu_window_read_last(call, window);
    meaning->shape = hu_window_output_shape(window, x->dims[0], x->dims[1]);
    return HU_OK;
}

hu_status hu_window_take_weights(hu_context *ctx, const hu_call *call, hu_window *window)
{
    const hu_value *stated = &call->attributes[HU_WINDOW_KERNEL];
    const hu_shape *w = &call->inputs[1]->shape;
    HU_TRY(take_onnx_input(ctx, window, &call->inputs[0]->shape));
    if (w->rank != window->rank + 2)
        return hu_fail(ctx, HU_INVALID, "w has the shape %s, but needs %d axes, as x has",
                       hu_shape_text(w).text, window->rank + 2);
    if (stated->is_set) {
        int64_t kernel[HU_MAX_WINDOWS] = {0};
        HU_TRY(hu_window_numbers(ctx, window, "kernel-shape", stated, kernel));
        if (memcmp(kernel, w->dims + 2, (size_t)window->rank * sizeof *kernel) != 0)
            return hu_fail(ctx, HU_INVALID, "--kernel-shape is not that of w %s",
                           hu_shape_text(w).text);
    }
    return take_onnx_attributes(ctx, window, call->attributes, w->dims + 2);
}

hu_status hu_window_of_conv(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    HU_TRY(hu_window_take_weights(ctx, call, &meaning->window));
    HU_TRY(count_outputs(ctx, &meaning->window));
    offer_cropping(meaning, true);
    return HU_OK;
}

hu_shape hu_window_output_shape(const hu_window *window, int64_t batch, int64_t channels)
{
    hu_shape shape = {.rank = window->rank + 2, .dims = {batch}};
    shape.dims[hu_channel_axis(window)] = channels;
    for (int i = 0; i < window->rank; i++)
        shape.dims[hu_first_spatial_axis(window) + i] = window->axes[i].outputs;
    return shape;
}

hu_status hu_check_channel_bias(hu_context *ctx, const hu_tensor *bias, int64_t channels)
{
    if (bias && (bias->shape.rank != 1 || bias->shape.dims[0] != channels))
        return hu_fail(ctx, HU_INVALID,
                       "b has the shape %s, but needs [%" PRId64 "], one for each output channel",
                       hu_shape_text(&bias->shape).text, channels);
    return HU_OK;
}

void hu_window_add_to_sum(const hu_window *window, const hu_tensor *input,
                          const int64_t *tap_strides, hu_sum *sum)
{
    for (int i = 0; i < window->rank; i++) {
        const hu_window_axis *axis = &window->axes[i];
        const int64_t stride = input->strides[hu_first_spatial_axis(window) + i];
        /* A sum has no negative pad: a cropped input starts later. */
        const int64_t crop = hu_max(0, -axis->pad_begin);
        if (hu_shape_elements(&input->shape) > 0)
            hu_operand_move(&sum->operands[HU_ROLE_A], crop * stride);
        sum->windows[sum->window_count++] = (hu_sum_window){.output_axis = sum->output_rank,
                                                            .term_axis = sum->term_rank,
                                                            .step = axis->stride,
                                                            .dilation = axis->dilation,
                                                            .pad = axis->pad_begin + crop,
                                                            .length = axis->length - crop,
                                                            .stride = stride,
                                                            .counted_end = axis->length - crop};
        hu_sum_add_output_axis(sum, axis->outputs, 0, 0, 0);
        hu_sum_add_term_axis(sum, axis->kernel, 0, tap_strides ? tap_strides[i] : 0);
    }
}

static void explain_same(const hu_window *window, const hu_window_axis *axis, const char *indent,
                         hu_text *text)
{
    hu_text_printf(text, "%soutputs = ceil(%" PRId64 " / %" PRId64 ") = %" PRId64 "\n", indent,
                   axis->length, axis->stride, axis->outputs);
    hu_text_printf(text,
                   "%spadding = max(0, (%" PRId64 " - 1) * %" PRId64 " + %" PRId64 " - %" PRId64
                   ") = %" PRId64 ": %" PRId64 " before, %" PRId64 " after",
                   indent, axis->outputs, axis->stride, axis->span, axis->length,
                   axis->pad_begin + axis->pad_end, axis->pad_begin, axis->pad_end);
    if (axis->pad_begin != axis->pad_end)
        hu_text_printf(text, " (%s puts the odd one %s)", hu_padding_name(window->padding),
                       window->padding == HU_PAD_SAME ? "after" : "before");
    hu_text_printf(text, "\n");
}

static void explain_padded(const hu_window *window, const hu_window_axis *axis, const char *indent,
                           hu_text *text)
{
    const int64_t outputs = axis->outputs + axis->dropped_last;
    hu_text_printf(text,
                   "%soutputs = %s((%" PRId64 " - %" PRId64 ") / %" PRId64 ") + 1 = %" PRId64 "\n",
                   indent, window->ceil_mode ? "ceil" : "floor", padded_length(axis), axis->span,
                   axis->stride, outputs);
    if (axis->dropped_last)
        hu_text_printf(text,
                       "%sthe last window would start beyond the input and is dropped, leaving "
                       "%" PRId64 "\n",
                       indent, axis->outputs);
}

static void explain_transposed(const hu_window_axis *axis, const char *indent, hu_text *text)
{
    const int64_t full = axis->pad_begin + axis->outputs + axis->pad_end;
    hu_text_printf(text,
                   "%sfull    = (%" PRId64 " - 1) * %" PRId64 " + %" PRId64 " + %" PRId64
                   " = %" PRId64 "\n",
                   indent, axis->length, axis->stride, axis->span, axis->output_padding, full);
    hu_text_printf(text, "%soutputs = %" PRId64 " - %" PRId64 " %c %" PRIu64 " = %" PRId64 "\n",
                   indent, full, axis->pad_begin, axis->pad_end < 0 ? '+' : '-',
                   hu_magnitude(axis->pad_end), axis->outputs);
}

void hu_window_explain(const hu_window *window, int axis, const char *indent, hu_text *text)
{
    const hu_window_axis *along = &window->axes[axis];
    const int64_t padded = padded_length(along);
    if (along->dilation > 1)
        hu_text_printf(text, "%sspan    = %" PRId64 " * (%" PRId64 " - 1) + 1 = %" PRId64 "\n",
                       indent, along->dilation, along->kernel, along->span);
    if (window->is_transposed) {
        explain_transposed(along, indent, text);
        return;
    }
    if (is_same(window->padding))
        explain_same(window, along, indent, text);
    if (padded != along->length)
        hu_text_printf(text, "%spadded  = %" PRId64 " + %" PRId64 " + %" PRId64 " = %" PRId64 "\n",
                       indent, along->pad_begin, along->length, along->pad_end, padded);
    if (!is_same(window->padding))
        explain_padded(window, along, indent, text);

    const int64_t overhang = hu_window_overhang(along);
    const int64_t unread = -overhang - along->pad_end;
    if (overhang > 0)
        hu_text_printf(text,
                       "%sthe last window overhangs by %" PRId64 ", which no divisor counts\n",
                       indent, overhang);
    else if (unread > 0)
        hu_text_printf(text, "%sno window reaches the last %" PRId64 " of the input\n", indent,
                       hu_min(unread, along->length));
}
