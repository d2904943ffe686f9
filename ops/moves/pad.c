/* Padding, and cropping by negative pads. Cropping comes first. */
#include "ops/moves/inputs.h"
#include "ops/moves/lookup.h"
#include "ops/rivals/offers.h"
#include "ops/rivals/rivals.h"

enum { PADS_INPUT = 1, VALUE_INPUT, AXES_INPUT };
enum { PADS, MODE, VALUE, AXES };
typedef enum pad_mode { CONSTANT, REFLECT, EDGE, WRAP } pad_mode;

static const hu_attribute attributes[] = {
    [PADS] = {{"pads", "P[,P...]", "before each axis, then after each; a negative one crops"},
              HU_ANY_NUMBERS},
    [MODE] = {{"mode", "constant|reflect|edge|wrap", "what the padding holds"},
              HU_WORD,
              .words = "constant|reflect|edge|wrap",
              .defaults = {"constant"}},
    [VALUE] = {{"value", "X", "the constant: 0 unless given"}, HU_REAL},
    [AXES] = {{"axes", "A[,A...]", "the axes that the pads are for; all unless given"},
              HU_ANY_NUMBERS},
};

typedef struct margins {
    int64_t before[HU_MAX_RANK];
    int64_t after[HU_MAX_RANK];
} margins;

static hu_status read_margins(hu_context *ctx, const hu_call *call, margins *found)
{
    hu_value pads;
    hu_value given;
    int axes[HU_MAX_RANK];
    int count;
    HU_TRY(hu_needed_numbers(ctx, call, PADS, PADS_INPUT, &pads));
    HU_TRY(hu_call_numbers(ctx, call, AXES, AXES_INPUT, &given));
    HU_TRY(hu_distinct_axes(ctx, "--axes", &call->inputs[0]->shape, &given, axes, &count));
    if (pads.count != 2 * count)
        return hu_fail(ctx, HU_INVALID, "pads has %d numbers, but %d axes need %d", pads.count,
                       count, 2 * count);
    *found = (margins){{0}};
    for (int i = 0; i < pads.count; i++) {
        if (hu_magnitude(pads.numbers[i]) > HU_MAX_ELEMENTS)
            return hu_fail(ctx, HU_LIMIT, "the pad %" PRId64 " is over the limit of 2^48",
                           pads.numbers[i]);
        (i < count ? found->before : found->after)[axes[i % count]] = pads.numbers[i];
    }
    return HU_OK;
}

/* What cropping leaves of an axis; it may be negative. */
static int64_t kept_length(const hu_shape *x, const margins *pads, int axis)
{
    return x->dims[axis] + hu_min(pads->before[axis], 0) + hu_min(pads->after[axis], 0);
}

/* Which of `length` elements stands at `place`, or -1 for the constant. */
static int64_t source_of(pad_mode mode, int64_t place, int64_t length)
{
    if (place >= 0 && place < length)
        return place;
    if (mode == CONSTANT)
        return -1;
    if (mode == EDGE || length == 1)
        return hu_clamp(place, 0, length - 1);
    const int64_t period = mode == WRAP ? length : 2 * (length - 1);
    const int64_t phase = place - hu_floor_div(place, period) * period;
    return phase < length ? phase : period - phase;
}

static hu_status plan(hu_context *ctx, const hu_meaning *meaning, hu_lookup *lookup)
{
    const hu_call *call = &meaning->call;
    const hu_tensor *x = call->inputs[0];
    const hu_tensor *value = call->inputs[VALUE_INPUT];
    margins pads;
    HU_TRY(read_margins(ctx, call, &pads));
    if (value)
        lookup->fill = hu_load_bits(value->data, hu_dtype_size(value->dtype), 0);
    else
        HU_TRY(hu_fill_value(ctx, call, VALUE, &lookup->fill));
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (pads.before[axis] == 0 && pads.after[axis] == 0)
            continue;
        HU_TRY(hu_lookup_add_table(ctx, lookup, axis, meaning->shape.dims[axis]));
        const int64_t kept = kept_length(&x->shape, &pads, axis);
        const int64_t added = hu_max(pads.before[axis], 0);
        const int64_t cropped = added - pads.before[axis];
        for (int64_t i = 0; i < meaning->shape.dims[axis]; i++) {
            const int64_t source =
                source_of((pad_mode)call->attributes[MODE].word, i - added, kept);
            lookup->tables[axis][i] =
                source < 0 ? HU_FILLED : (cropped + source) * x->strides[axis];
        }
    }
    return HU_OK;
}

static hu_status evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts)
{
    (void)counts;
    return hu_look_up(ctx, meaning, plan, output);
}

static hu_status check_value(hu_context *ctx, const hu_call *call)
{
    uint64_t bits;
    if (!call->inputs[VALUE_INPUT])
        return hu_fill_value(ctx, call, VALUE, &bits);
    if (call->attributes[VALUE].is_set)
        return hu_fail(ctx, HU_INVALID, "the constant is given both as an input and as --value");
    HU_TRY(hu_check_same_type(ctx, call, 0, VALUE_INPUT));
    return hu_check_single(ctx, call, VALUE_INPUT);
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {evaluate};
    const hu_tensor *x = call->inputs[0];
    margins pads;
    HU_TRY(read_margins(ctx, call, &pads));
    HU_TRY(check_value(ctx, call));
    hu_tensor view = *x;
    int64_t cropped[HU_MAX_RANK];
    for (int axis = 0; axis < x->shape.rank; axis++) {
        const int64_t length = x->shape.dims[axis] + pads.before[axis] + pads.after[axis];
        if (length < 0)
            return hu_fail(ctx, HU_INVALID, "the pads crop more than axis %d of x %s has", axis,
                           hu_shape_text(&x->shape).text);
        const int64_t kept = kept_length(&x->shape, &pads, axis);
        if (call->attributes[MODE].word != CONSTANT && kept <= 0 && length > 0)
            return hu_fail(ctx, HU_INVALID, "axis %d of x %s has no element left to pad with", axis,
                           hu_shape_text(&x->shape).text);
        if (length > kept)
            meaning->routine = &routine;
        view.shape.dims[axis] = length;
        cropped[axis] = -pads.before[axis];
    }
    meaning->shape = view.shape;
    if (meaning->routine)
        return HU_OK;
    if (view.data && hu_shape_elements(&view.shape) > 0)
        view.data = hu_element_at(x, hu_offset_at(x, cropped));
    hu_give_view(meaning, &view);
    return HU_OK;
}

static void rivals(hu_offers *offers)
{
    const hu_call *call = &offers->meaning->call;
    margins pads;
    if (read_margins(offers->ctx, call, &pads) != HU_OK)
        return;
    for (int axis = 0; axis < call->inputs[0]->shape.rank; axis++)
        offers->independent |= (unsigned)(pads.before[axis] == 0 && pads.after[axis] == 0) << axis;
    hu_mode_rivals(offers);
}

const hu_op hu_op_pad = {
    .name = "pad",
    .onnx = "Pad",
    .summary = "pad or crop each axis",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data", "pads", "constant_value", "axes"},
    .required_inputs = 1,
    .decisive_inputs = 1 << PADS_INPUT | 1 << AXES_INPUT,
    .attributes = attributes,
    .attribute_count = HU_COUNT(attributes),
    .infer = infer,
    .rivals = rivals,
};
