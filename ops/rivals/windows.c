/* Other geometries of a sliding window, and the rivals of the operators that have one. */
#include <inttypes.h>
#include <stdio.h>

#include "ops/rivals/offers.h"
#include "ops/rivals/rivals.h"
#include "oracle/base/integers.h"
#include "oracle/strided.h"

enum { X, W, BIAS };
enum { PADS = 2 * HU_MAX_WINDOWS };

static void read_pads(const hu_window *window, int64_t *pads)
{
    for (int i = 0; i < window->rank; i++) {
        pads[i] = window->axes[i].pad_begin;
        pads[window->rank + i] = window->axes[i].pad_end;
    }
}

static bool has_pads(const hu_window *window, const int64_t *pads)
{
    int64_t own[PADS] = {0};
    read_pads(window, own);
    return memcmp(own, pads, 2 * (size_t)window->rank * sizeof *own) == 0;
}

/* "0 before and 1 after", or "[1,0] before and [1,1] after". */
static hu_list_text pads_text(int rank, const int64_t *pads)
{
    bool alike = true;
    for (int i = 0; i < rank; i++)
        alike &= pads[i] == pads[0] && pads[rank + i] == pads[rank];
    hu_list_text text;
    if (alike)
        snprintf(text.text, sizeof text.text, "%" PRId64 " before and %" PRId64 " after", pads[0],
                 pads[rank]);
    else
        snprintf(text.text, sizeof text.text, "%.70s before and %.70s after",
                 hu_integers_text(rank, pads).text, hu_integers_text(rank, pads + rank).text);
    return text;
}

void hu_draft_pads(hu_offers *offers, const int64_t *pads)
{
    const hu_window *window = &offers->meaning->window;
    hu_draft_numbers(offers, window->is_onnx ? "pads" : "padding", 2 * window->rank, pads);
    if (window->is_onnx && hu_offered_value(offers, "auto-pad")->word != HU_PAD_GIVEN)
        hu_draft_word(offers, "auto-pad", HU_PAD_GIVEN);
}

static void offer_drafted_pads(hu_offers *offers, const int64_t *pads, const char *who)
{
    const hu_window *window = &offers->meaning->window;
    int64_t own[PADS] = {0};
    read_pads(window, own);
    if (!has_pads(window, pads))
        hu_offer(offers, who, "the padding was %s, not %s", pads_text(window->rank, pads).text,
                 pads_text(window->rank, own).text);
}

static void offer_pads(hu_offers *offers, hu_cause_id cause, hu_topic topic, const int64_t *pads,
                       const char *who)
{
    if (!hu_draft(offers, cause, topic))
        return;
    hu_draft_pads(offers, pads);
    offer_drafted_pads(offers, pads, who);
}

/* Negative where the windows leave some of the input over. */
static int64_t same_total(const hu_offers *offers, const hu_window_axis *axis)
{
    const bool is_transposed = offers->meaning->window.is_transposed;
    if (is_transposed && hu_offered_value(offers, "output-shape")->is_set)
        return axis->pad_begin + axis->pad_end;
    if (is_transposed)
        return axis->span + axis->output_padding - axis->stride;
    return (hu_ceil_div(axis->length, axis->stride) - 1) * axis->stride + axis->span - axis->length;
}

static void find_same_pads(const hu_offers *offers, hu_padding padding, int64_t *pads)
{
    const hu_window *window = &offers->meaning->window;
    for (int i = 0; i < window->rank; i++) {
        const int64_t total = hu_max(0, same_total(offers, &window->axes[i]));
        pads[i] = padding == HU_PAD_SAME ? total / 2 : total - total / 2;
        pads[window->rank + i] = total - pads[i];
    }
}

static void offer_same(hu_offers *offers, hu_cause_id cause, hu_padding padding, const char *who)
{
    const hu_window *window = &offers->meaning->window;
    if (!hu_draft(offers, cause, HU_ON_PADDING))
        return;
    int64_t pads[PADS] = {0};
    if (window->is_onnx && hu_offered_value(offers, "auto-pad")->word == HU_PAD_GIVEN &&
        !has_pads(window, pads))
        hu_draft_numbers(offers, "pads", 2 * window->rank, pads);
    hu_draft_word(offers, window->is_onnx ? "auto-pad" : "padding", (int)padding);
    find_same_pads(offers, padding, pads);
    offer_drafted_pads(offers, pads, who);
}

static void offer_symmetric_pads(hu_offers *offers)
{
    const hu_window *window = &offers->meaning->window;
    const int rank = window->rank;
    int64_t ways[4][PADS] = {{0}};
    for (int i = 0; i < 2 * rank; i++) {
        const hu_window_axis *axis = &window->axes[i % rank];
        ways[0][i] = axis->span / 2;
        ways[1][i] = (axis->span - 1) / 2;
        ways[2][i] = axis->pad_begin;
        ways[3][i] = axis->pad_end;
    }
    for (int way = 0; way < 4; way++) {
        bool is_new = memcmp(ways[way], (int64_t[PADS]){0}, sizeof *ways) != 0;
        for (int earlier = 0; earlier < way; earlier++)
            is_new &= memcmp(ways[way], ways[earlier], sizeof *ways) != 0;
        if (is_new)
            offer_pads(offers, HU_CAUSE_SYMMETRIC_PADDING, HU_ON_PADDING, ways[way],
                       way < 2 ? "Half the kernel on both sides is the usual wrong port of SAME"
                               : "PyTorch's convolutions and pools take one pad for both sides");
    }
}

static void offer_misordered_pads(hu_offers *offers)
{
    const hu_window *window = &offers->meaning->window;
    const int rank = window->rank;
    int64_t own[PADS] = {0};
    int64_t ways[3][PADS] = {{0}};
    read_pads(window, own);
    for (int i = 0; i < 2 * rank; i++) {
        ways[0][i] = own[2 * (i % rank) + i / rank];
        ways[1][i] = own[2 * (rank - 1 - i % rank) + i / rank];
        ways[2][i] = own[(i + rank) % (2 * rank)];
    }
    static const char *const who[] = {
        "That is the list read as a pair for each axis, as tf.pad takes it",
        "That is the list read in pairs from the last axis, as PyTorch's pad takes it",
        "That is the pads before and after, swapped"};
    for (int way = 0; way < 3 && window->padding == HU_PAD_GIVEN; way++)
        offer_pads(offers, HU_CAUSE_PADS_MISORDERED, HU_ALONE, ways[way], who[way]);
}

/* A negative total that is halved like any other moves the first window into the input. */
static void offer_unclamped_same(hu_offers *offers, int rounds_up)
{
    const hu_window *window = &offers->meaning->window;
    if ((window->padding != HU_PAD_SAME && window->padding != HU_PAD_SAME_LOWER) ||
        hu_shape_elements(&offers->base->inputs[X]->shape) == 0 ||
        !hu_draft(offers, HU_CAUSE_SAME_CROPS, HU_ALONE))
        return;
    hu_tensor view = *offers->base->inputs[X];
    int64_t pads[PADS] = {0};
    int64_t starts[HU_MAX_WINDOWS] = {0};
    int64_t most = 0;
    for (int i = 0; i < window->rank; i++) {
        const int axis = hu_first_spatial_axis(window) + i;
        starts[i] = hu_max(0, (rounds_up - same_total(offers, &window->axes[i])) / 2);
        most = hu_max(most, starts[i]);
        view.data = hu_element_at(&view, starts[i] * view.strides[axis]);
        view.shape.dims[axis] -= starts[i];
    }
    if (most == 0)
        return;
    find_same_pads(offers, window->padding, pads);
    hu_draft_pads(offers, pads);
    hu_draft_view(offers, X, &view);
    hu_offer(offers, "The stride is longer than the kernel, so the total must be clamped at 0",
             "the SAME padding came to less than nothing, and the first window started at %s of "
             "the input",
             hu_integers_text(window->rank, starts).text);
}

static void offer_ignored_dilation(hu_offers *offers)
{
    const hu_window *window = &offers->meaning->window;
    int64_t dilations[HU_MAX_WINDOWS] = {0};
    bool matters = false;
    for (int i = 0; i < window->rank; i++) {
        dilations[i] = window->axes[i].dilation;
        matters |= window->axes[i].span != window->axes[i].kernel;
    }
    if (!matters || !hu_draft(offers, HU_CAUSE_DILATION_IGNORED, HU_ALONE))
        return;
    hu_draft_numbers(offers, window->is_onnx ? "dilations" : "dilation", window->rank,
                     (const int64_t[]){1, 1, 1});
    hu_offer(offers, NULL, "the kernel's taps were next to each other, not %s apart",
             hu_integers_text(window->rank, dilations).text);
}

static void offer_undilated_same(hu_offers *offers)
{
    const hu_window *window = &offers->meaning->window;
    int64_t pads[PADS] = {0};
    bool matters = false;
    for (int i = 0; i < window->rank; i++) {
        const hu_window_axis *axis = &window->axes[i];
        const int64_t total = hu_max(0, same_total(offers, axis) - axis->span + axis->kernel);
        pads[i] = window->padding == HU_PAD_SAME ? total / 2 : total - total / 2;
        pads[window->rank + i] = total - pads[i];
        matters |= axis->span != axis->kernel;
    }
    if (matters && !window->is_transposed &&
        (window->padding == HU_PAD_SAME || window->padding == HU_PAD_SAME_LOWER))
        offer_pads(offers, HU_CAUSE_DILATION_IGNORED, HU_ALONE, pads,
                   "That is SAME for the kernel without its dilation, as in ONNX Runtime's pools");
}

static void offer_geometries(hu_offers *offers)
{
    offer_same(offers, HU_CAUSE_SAME_UPPER, HU_PAD_SAME,
               "That is TensorFlow's SAME, PyTorch's 'same' and ONNX's SAME_UPPER");
    offer_same(offers, HU_CAUSE_SAME_LOWER, HU_PAD_SAME_LOWER, "That is ONNX's SAME_LOWER");
    offer_symmetric_pads(offers);
    offer_pads(offers, HU_CAUSE_PADDING_IGNORED, HU_ALONE, (const int64_t[PADS]){0}, NULL);
    offer_misordered_pads(offers);
    offer_unclamped_same(offers, 0);
    offer_unclamped_same(offers, 1);
    offer_ignored_dilation(offers);
    offer_undilated_same(offers);
    hu_offer_input_layouts(offers);
}

static void offer_other_ceiling(hu_offers *offers)
{
    const hu_window *window = &offers->meaning->window;
    bool matters = false;
    bool dropped = false;
    for (int i = 0; i < window->rank; i++) {
        const hu_window_axis *axis = &window->axes[i];
        matters |=
            (axis->pad_begin + axis->length + axis->pad_end - axis->span) % axis->stride != 0;
        dropped |= axis->dropped_last;
    }
    if (matters && hu_draft(offers, HU_CAUSE_CEIL_MODE, HU_ON_CEILING)) {
        hu_draft_number(offers, "ceil-mode", !window->ceil_mode);
        if (window->ceil_mode)
            hu_offer(offers, "That is the default of PyTorch and ONNX, and all that TensorFlow has",
                     "the number of windows was rounded down, which drops the one that overhangs");
        else
            hu_offer(offers, "That is ceil_mode in PyTorch and ONNX, and Caffe's default",
                     "the number of windows was rounded up, which adds one that overhangs");
    }
    if (dropped && hu_draft(offers, HU_CAUSE_CEIL_KEEPS_LAST_WINDOW, HU_ON_LAST_WINDOW)) {
        offers->draft.node.reading = HU_LIBERTY_KEEPS_LAST_WINDOW;
        offers->draft.is_recomputed = offers->slip.is_beyond_attributes = true;
        offers->slip.is_liberty =
            offers->meaning->other_readings >> HU_LIBERTY_KEEPS_LAST_WINDOW & 1;
        hu_offer(offers,
                 "TensorRT and TVM up to 0.22 keep it, as ONNX's text did before opset 22; "
                 "PyTorch and ONNX Runtime drop it",
                 "ceil mode kept a last window that starts beyond the input");
    }
}

static void offer_default_stride(hu_offers *offers)
{
    const hu_window *window = &offers->meaning->window;
    int64_t kernel[HU_MAX_WINDOWS] = {0};
    bool is_one = true;
    bool is_kernel = true;
    for (int i = 0; i < window->rank; i++) {
        kernel[i] = window->axes[i].kernel;
        is_one &= window->axes[i].stride == 1;
        is_kernel &= window->axes[i].stride == kernel[i];
    }
    if (is_one == is_kernel || !hu_draft(offers, HU_CAUSE_STRIDE_DEFAULT, HU_ALONE))
        return;
    hu_draft_numbers(offers, window->is_onnx ? "strides" : "stride", window->rank,
                     is_one ? kernel : (const int64_t[]){1, 1, 1});
    hu_offer(offers, "A pool's stride defaults to the kernel in PyTorch, and to 1 in ONNX",
             is_one ? "the stride was the kernel's size, %s, not 1"
                    : "the stride was 1, not the kernel's size, %s",
             hu_integers_text(window->rank, kernel).text);
}

void hu_avg_pool_rivals(hu_offers *offers)
{
    hu_offer_other_divisors(offers);
    offer_other_ceiling(offers);
    offer_default_stride(offers);
    offer_geometries(offers);
}

static void offer_zeros_as_padding(hu_offers *offers, bool in_overhang)
{
    const hu_window *window = &offers->meaning->window;
    const hu_tensor *x = offers->base->inputs[X];
    const int64_t none[PADS] = {0};
    hu_shape shape = x->shape;
    bool is_new = false;
    bool is_modest = hu_shape_elements(&shape) > 0;
    for (int i = 0; i < window->rank; i++) {
        const hu_window_axis *axis = &window->axes[i];
        const int64_t overhang = in_overhang ? hu_max(0, hu_window_overhang(axis)) : 0;
        is_new |= (in_overhang ? overhang : axis->pad_begin + axis->pad_end) > 0;
        /* In ceil mode, a dropped window would come back once the padding is input. */
        is_new |= in_overhang && axis->dropped_last;
        shape.dims[2 + i] += axis->pad_begin + axis->pad_end + overhang;
        is_modest &= axis->pad_begin >= 0 && shape.dims[2 + i] <= 2 * axis->length + 8;
    }
    if (!is_modest || !is_new || offers->meaning->call.output != 0 ||
        !hu_draft(offers, HU_CAUSE_PADDED_WITH_ZEROS, HU_ALONE))
        return;
    hu_tensor *padded;
    hu_draft_tensor(offers, X, hu_tensor_new(offers->ctx, x->dtype, &shape, &padded), &padded);
    if (offers->status != HU_OK)
        return;
    memset(padded->data, 0, hu_tensor_bytes(padded));
    hu_tensor inner = *padded;
    inner.shape = x->shape;
    for (int i = 0; i < window->rank; i++)
        inner.data = hu_element_at(&inner, window->axes[i].pad_begin * inner.strides[2 + i]);
    hu_copy_box(x, &inner);
    hu_draft_pads(offers, none);
    if (in_overhang)
        hu_draft_number(offers, "ceil-mode", false);
    hu_offer(offers,
             in_overhang ? NULL
                         : "That happens where the padding is made a Pad of its own, with zeros",
             "%s took part in the maximum, as 0",
             in_overhang ? "every place outside the input" : "the padding");
}

void hu_max_pool_rivals(hu_offers *offers)
{
    /* An index tells its batch item and channel. */
    offers->independent = offers->meaning->call.output == 0 ? 1 << 0 | 1 << 1 : 0;
    offer_other_ceiling(offers);
    offer_default_stride(offers);
    offer_zeros_as_padding(offers, false);
    offer_zeros_as_padding(offers, true);
    offer_geometries(offers);
}

static void offer_flipped_kernel(hu_offers *offers)
{
    const hu_meaning *meaning = offers->meaning;
    const hu_window *window = &meaning->window;
    if (hu_shape_elements(&offers->base->inputs[W]->shape) == 0 ||
        !hu_draft(offers, HU_CAUSE_KERNEL_FLIPPED, HU_ON_ARITHMETIC))
        return;
    int first_tap = 2;
    if (!window->is_onnx) {
        const hu_op *op = meaning->call.op;
        const hu_list_text layout =
            hu_word_text(&op->attributes[hu_op_attribute_named(op, "weight-layout")],
                         hu_offered_value(offers, "weight-layout")->word);
        first_tap = (int)strcspn(layout.text, "h");
    }
    hu_tensor view = *offers->base->inputs[W];
    int64_t taps = 1;
    for (int axis = first_tap; axis < first_tap + window->rank; axis++) {
        taps *= view.shape.dims[axis];
        view.data = hu_element_at(&view, (view.shape.dims[axis] - 1) * view.strides[axis]);
        view.strides[axis] = -view.strides[axis];
    }
    if (taps == 1)
        return;
    hu_draft_view(offers, W, &view);
    hu_draft_remedy(offers, "Reverse w along its spatial axes on one side");
    hu_offer(offers,
             window->is_transposed
                 ? "That happens where it is run as a plain convolution of the same weights"
                 : "SciPy's convolve and Theano flip it; PyTorch, TensorFlow and ONNX do not",
             "the kernel was flipped, so that its last tap came first");
}

void hu_conv_rivals(hu_offers *offers)
{
    hu_offer_missing_bias(offers, BIAS);
    offer_flipped_kernel(offers);
    offer_geometries(offers);
    hu_offer_weight_layouts(offers);
}
