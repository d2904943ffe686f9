/* Tensors whose axes one side has in another order. A layout is a letter for each axis. */
#include <stdio.h>

#include "ops/rivals/offers.h"
#include "oracle/base/parse.h"

enum { X, W };

typedef struct layout {
    char letters[HU_MAX_WINDOWS + 3];
} layout;

/* From the letters for two spatial axes. */
static layout layout_of(const char *letters, int spatial_axes)
{
    const char *spatial = strstr(letters, "hw");
    layout made;
    snprintf(made.letters, sizeof made.letters, "%.*s%s%s", (int)(spatial - letters), letters,
             &"dhw"[HU_MAX_WINDOWS - spatial_axes], spatial + 2);
    return made;
}

/* The order that takes a tensor from one layout to another. */
static void find_order(const layout *from, const layout *to, int *order)
{
    for (int i = 0; to->letters[i]; i++)
        order[i] = (int)(strchr(from->letters, to->letters[i]) - from->letters);
}

hu_tensor hu_permuted_view(const hu_tensor *tensor, const int *order)
{
    hu_tensor view = {.dtype = tensor->dtype, .shape = {tensor->shape.rank}, .data = tensor->data};
    for (int i = 0; i < view.shape.rank; i++) {
        view.shape.dims[i] = tensor->shape.dims[order[i]];
        view.strides[i] = tensor->strides[order[i]];
    }
    return view;
}

bool hu_order_moves_elements(const hu_shape *shape, const int *order)
{
    int last = -1;
    for (int i = 0; i < shape->rank; i++) {
        if (shape->dims[order[i]] == 1)
            continue;
        if (order[i] < last)
            return true;
        last = order[i];
    }
    return false;
}

/* The input's shape is taken to be in `other`. */
static void draft_other_axes(hu_offers *offers, int input, const layout *own, const layout *other)
{
    int order[HU_MAX_RANK] = {0};
    find_order(other, own, order);
    const hu_tensor view = hu_permuted_view(offers->base->inputs[input], order);
    hu_draft_view(offers, input, &view);
}

/* Each axis keeps its length, but the elements are taken to be stored in `other`. */
static void draft_misread(hu_offers *offers, int input, const layout *own, const layout *other)
{
    hu_tensor *given = offers->base->inputs[input];
    int order[HU_MAX_RANK] = {0};
    find_order(own, other, order);
    offers->is_void |= !hu_order_moves_elements(&given->shape, order);
    if (offers->is_void)
        return;
    hu_tensor *dense;
    hu_draft_tensor(offers, input, hu_tensor_dense(offers->ctx, given, &dense), &dense);
    hu_tensor stored = hu_permuted_view(offers->draft.inputs[input], order);
    hu_row_major_strides(&stored.shape, stored.strides);
    find_order(other, own, order);
    const hu_tensor view = hu_permuted_view(&stored, order);
    hu_draft_view(offers, input, &view);
}

/* The opposite: the elements were put into `other`, and are read as if they had not been. */
static void offer_converted(hu_offers *offers, int input, const layout *own, const layout *other)
{
    const hu_tensor *given = offers->base->inputs[input];
    int order[HU_MAX_RANK] = {0};
    find_order(own, other, order);
    if (!hu_order_moves_elements(&given->shape, order) ||
        !hu_draft(offers, HU_CAUSE_LAYOUT, HU_LAST_RESORT))
        return;
    hu_tensor view = hu_permuted_view(given, order);
    hu_tensor *copy;
    hu_draft_tensor(offers, input, hu_tensor_copy(offers->ctx, &view, &copy), &copy);
    view.shape = given->shape;
    view.data = offers->draft.inputs[input]->data;
    hu_row_major_strides(&view.shape, view.strides);
    hu_draft_view(offers, input, &view);
    hu_draft_remedy(offers, "Hand it over as %s", own->letters);
    hu_offer(offers, NULL, "%s was transposed to %s, but then read as %s",
             input == X ? "the input" : "the kernel", other->letters, own->letters);
}

static void draft_arrangement(hu_offers *offers, hu_arrangement arrangement, const int *order)
{
    offers->draft.arrangement = arrangement;
    memcpy(offers->draft.order, order, sizeof offers->draft.order);
    offers->slip.is_beyond_attributes = true;
}

void hu_offer_input_layouts(hu_offers *offers)
{
    static const char *const who[] = {"PyTorch and ONNX have the channels first",
                                      "TensorFlow has the channels last by default"};
    const hu_window *window = &offers->meaning->window;
    const bool to_last = window->layout == HU_CHANNELS_FIRST;
    const layout own = layout_of(to_last ? "nchw" : "nhwc", window->rank);
    const layout other = layout_of(to_last ? "nhwc" : "nchw", window->rank);
    int order[HU_MAX_RANK] = {0};
    find_order(&own, &other, order);
    if (hu_draft(offers, HU_CAUSE_LAYOUT, HU_ON_INPUT)) {
        if (window->is_onnx) {
            draft_other_axes(offers, X, &own, &other);
            draft_arrangement(offers, HU_PERMUTED, order);
        } else {
            hu_draft_word(offers, "layout", to_last);
        }
        hu_offer(offers, who[to_last], "the input %s was taken to be %s, not %s",
                 hu_shape_text(&offers->base->inputs[X]->shape).text, other.letters, own.letters);
    }
    for (int both = 0; both < 2 && hu_draft(offers, HU_CAUSE_LAYOUT, HU_ON_INPUT); both++) {
        draft_misread(offers, X, &own, &other);
        if (both)
            draft_arrangement(offers, HU_RELABELLED, order);
        hu_draft_remedy(offers, "Transpose the input to %s before handing it over%s", other.letters,
                        both ? ", and the result back" : "");
        hu_offer(offers, who[to_last], "the input's elements were read%s in %s order, not %s",
                 both ? ", and the output's written," : "", other.letters, own.letters);
    }
    offer_converted(offers, X, &own, &other);
}

void hu_offer_weight_layouts(hu_offers *offers)
{
    static const struct {
        const char *letters;
        const char *who;
    } known[] = {
        {"oihw", "That is how PyTorch and ONNX store a convolution's"},
        {"hwio", "That is how TensorFlow stores a convolution's"},
        {"ohwi", "That is how TensorFlow Lite stores them"},
        {"iohw", "That is how PyTorch and ONNX store a transposed convolution's"},
        {"hwoi", "That is how TensorFlow stores a transposed convolution's"},
    };
    const hu_window *window = &offers->meaning->window;
    const hu_op *op = offers->base->node.op;
    const int number = hu_op_attribute_named(op, "weight-layout");
    hu_list_text name = {"oihw"};
    if (window->is_transposed)
        name = (hu_list_text){"iohw"};
    else if (number >= 0)
        name =
            hu_word_text(&op->attributes[number], hu_offered_value(offers, "weight-layout")->word);
    /* TensorFlow's depthwise weights have other axes than these. */
    if (strcmp(name.text, "hwcm") == 0)
        return;
    const layout own = layout_of(name.text, window->rank);
    for (size_t i = 0; i < HU_COUNT(known); i++) {
        const layout other = layout_of(known[i].letters, window->rank);
        const hu_topic topic = i < 2 ? HU_ON_WEIGHTS : HU_ALONE;
        if (strcmp(own.letters, other.letters) == 0 || !hu_draft(offers, HU_CAUSE_LAYOUT, topic))
            continue;
        int word;
        if (number >= 0 && hu_find_choice(other.letters, op->attributes[number].words, &word))
            hu_draft_word(offers, "weight-layout", word);
        else
            draft_other_axes(offers, W, &own, &other);
        hu_offer(offers, known[i].who, "the weights %s were taken to be %s, not %s",
                 hu_shape_text(&offers->base->inputs[W]->shape).text, other.letters, own.letters);
        if (hu_draft(offers, HU_CAUSE_LAYOUT, topic)) {
            draft_misread(offers, W, &own, &other);
            hu_draft_remedy(offers, "Transpose them to %s before handing them over", other.letters);
            hu_offer(offers, known[i].who, "the weights' elements were read in %s order, not %s",
                     other.letters, own.letters);
        }
        if (i < 2)
            offer_converted(offers, W, &own, &other);
    }
}

void hu_offer_output_order(hu_offers *offers, const int *order, const char *what)
{
    const hu_shape *shape = &offers->meaning->shape;
    if (offers->base->arrangement != HU_AS_COMPUTED)
        return;
    int64_t back[HU_MAX_RANK] = {0};
    int64_t lengths[HU_MAX_RANK] = {0};
    for (int i = 0; i < shape->rank; i++) {
        back[order[i]] = i;
        lengths[i] = shape->dims[order[i]];
    }
    if (hu_draft(offers, HU_CAUSE_LAYOUT, HU_ON_OUTPUT)) {
        draft_arrangement(offers, HU_PERMUTED, order);
        hu_draft_remedy(offers, "Transpose the result by %s",
                        hu_integers_text(shape->rank, back).text);
        hu_offer(offers, NULL, "the output is stored with %s", what);
    }
    if (hu_order_moves_elements(shape, order) && hu_draft(offers, HU_CAUSE_LAYOUT, HU_ON_OUTPUT)) {
        draft_arrangement(offers, HU_RELABELLED, order);
        hu_draft_remedy(offers, "Reshape the result to %s, and transpose that by %s",
                        hu_integers_text(shape->rank, lengths).text,
                        hu_integers_text(shape->rank, back).text);
        hu_offer(offers, NULL, "the output is stored with %s, though its shape does not say so",
                 what);
    }
}

void hu_offer_output_layouts(hu_offers *offers)
{
    const hu_window *window = &offers->meaning->window;
    const int rank = offers->meaning->shape.rank;
    int order[HU_MAX_RANK] = {1, 0};
    if (rank == 2)
        hu_offer_output_order(offers, order, "its rows and columns swapped");
    if (rank > 2 && rank <= HU_MAX_WINDOWS + 2) {
        const layout first = layout_of("nchw", rank - 2);
        const layout last = layout_of("nhwc", rank - 2);
        find_order(&first, &last, order);
        if (window->rank == 0 || window->layout == HU_CHANNELS_FIRST)
            hu_offer_output_order(offers, order,
                                  rank == 3 && window->rank == 0 ? "its last two axes swapped"
                                                                 : "the channels last");
        find_order(&last, &first, order);
        if (window->rank == 0 ? rank > 3 : window->layout == HU_CHANNELS_LAST)
            hu_offer_output_order(offers, order, "the channels first");
    }
    if (hu_draft(offers, HU_CAUSE_RESHAPED, HU_LAST_RESORT)) {
        draft_arrangement(offers, HU_RESHAPED, order);
        hu_draft_remedy(offers, "Reshape the result to %s",
                        hu_shape_text(&offers->meaning->shape).text);
        hu_offer(offers, NULL, "the output was reshaped, with its elements in the right order");
    }
}
