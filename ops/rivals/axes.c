/* The rivals of the operators that work along some axes. */
#include <inttypes.h>

#include "ops/call.h"
#include "ops/rivals/offers.h"
#include "ops/rivals/rivals.h"

enum { FIRST_OPSET_WITH_ONE_SOFTMAX_AXIS = 13 };

static void offer_other_keepdims(hu_offers *offers)
{
    const bool keeps = hu_offered_value(offers, "keepdims")->numbers[0];
    if (!hu_draft(offers, HU_CAUSE_KEEPDIMS, HU_ALONE))
        return;
    hu_draft_number(offers, "keepdims", !keeps);
    hu_offer(offers, "By default ONNX keeps them, and NumPy, PyTorch and TensorFlow drop them",
             keeps ? "the reduced axes were dropped" : "the reduced axes were kept, with length 1");
}

/* The axes may be the second input, and the remedy then has to say so. */
static void draft_reduced_axes(hu_offers *offers, int count, const int64_t *axes)
{
    hu_draft_numbers(offers, "axes", count, axes);
    if (!offers->base->inputs[1])
        return;
    hu_draft_view(offers, 1, NULL);
    hu_draft_remedy(offers, "If that is intended, the input axes should be %s",
                    hu_integers_text(count, axes).text);
}

void hu_reduction_rivals(hu_offers *offers)
{
    const hu_call *call = &offers->meaning->call;
    const int rank = call->inputs[0]->shape.rank;
    offer_other_keepdims(offers);
    hu_value axes;
    if (hu_call_numbers(offers->ctx, call, HU_REDUCE_AXES, 1, &axes) != HU_OK || axes.count == 0)
        return;
    int64_t own[HU_MAX_NUMBERS] = {0};
    int64_t moved[HU_MAX_NUMBERS] = {0};
    for (int i = 0; i < axes.count; i++)
        own[i] = (axes.numbers[i] + rank) % rank;
    for (int shift = 1; shift < rank && axes.count < rank; shift++) {
        if (!hu_draft(offers, HU_CAUSE_AXIS, HU_ALONE))
            return;
        for (int i = 0; i < axes.count; i++)
            moved[i] = (own[i] + shift) % rank;
        draft_reduced_axes(offers, axes.count, moved);
        hu_offer(offers, NULL, "the axes %s were reduced, not %s",
                 hu_integers_text(axes.count, moved).text, hu_integers_text(axes.count, own).text);
    }
}

void hu_search_rivals(hu_offers *offers)
{
    const int rank = offers->base->inputs[0]->shape.rank;
    offer_other_keepdims(offers);
    for (int axis = 0; axis < rank; axis++) {
        const int64_t own = (hu_offered_value(offers, "axis")->numbers[0] + rank) % rank;
        if (axis == own || !hu_draft(offers, HU_CAUSE_AXIS, HU_ALONE))
            continue;
        hu_draft_number(offers, "axis", axis);
        hu_offer(offers, NULL, "axis %d was searched, not axis %" PRId64, axis, own);
    }
}

static void draft_softmax(hu_offers *offers, int axis, bool flattens)
{
    const bool flattened = offers->meaning->call.opset < FIRST_OPSET_WITH_ONE_SOFTMAX_AXIS;
    hu_draft_number(offers, "axis", axis);
    offers->draft.independent = flattens ? ~(~0U << axis) : ~(1U << axis);
    if (flattens == flattened)
        return;
    offers->draft.node.opset = FIRST_OPSET_WITH_ONE_SOFTMAX_AXIS - flattens;
    offers->slip.is_beyond_attributes = true;
    if (offers->base->node.opset)
        hu_draft_remedy(offers, "The model would mean that with axis=%d %s opset 13", axis,
                        flattens ? "before" : "from");
}

void hu_softmax_rivals(hu_offers *offers)
{
    static const char *const who =
        "Before opset 13, ONNX takes all the axes from `axis` on, which is 1 by default; since, it "
        "takes that axis alone, the last by default";
    const int rank = offers->base->inputs[0]->shape.rank;
    const hu_value *given = hu_offered_value(offers, "axis");
    const bool flattens = offers->meaning->call.opset < FIRST_OPSET_WITH_ONE_SOFTMAX_AXIS;
    const int own = (int)(((given->is_set ? given->numbers[0] : flattens ? 1 : -1) + rank) % rank);
    const bool is_one = !flattens || own == rank - 1;
    for (int axis = 0; axis < rank; axis++) {
        const bool is_opset_slip = !is_one && (axis == own || (!given->is_set && axis == rank - 1));
        if ((axis != own || !is_one) &&
            hu_draft(offers, is_opset_slip ? HU_CAUSE_SOFTMAX_FLATTENED : HU_CAUSE_AXIS,
                     HU_ALONE)) {
            draft_softmax(offers, axis, flattens && axis == rank - 1);
            hu_offer(offers, is_opset_slip ? who : NULL,
                     is_one
                         ? "the softmax ran along axis %d, not axis %d"
                         : "the softmax ran along axis %d alone, not over all the axes from %d on",
                     axis, own);
        }
        if (is_one && axis < rank - 1 && (axis == own || axis == 1) &&
            hu_draft(offers, HU_CAUSE_SOFTMAX_FLATTENED, HU_ALONE)) {
            draft_softmax(offers, axis, true);
            hu_offer(offers, who,
                     "the softmax ran over all the axes from %d on together, not along axis %d",
                     axis, own);
        }
    }
}
