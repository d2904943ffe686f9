/* Resizing by nearest neighbour. Interpolation is refused. */
#include <math.h>

#include "ops/moves/inputs.h"
#include "ops/moves/lookup.h"
#include "ops/moves/rows.h"
#include "ops/moves/sampling.h"
#include "ops/rivals/rivals.h"

/* Before this opset the scales are the second input, and nothing says which neighbour is taken. */
enum { FULL_OPSET = 11 };
enum { ROI_INPUT = 1, SCALES_INPUT, SIZES_INPUT };
enum { MODE, SCALES, SIZES, AXES, POLICY, TRANSFORM, NEAREST, EXTRAPOLATION };
enum { HEIGHT_SCALE = SCALES + 1, WIDTH_SCALE };
enum { STRETCH, NOT_LARGER, NOT_SMALLER };

#define MODE_AND_SCALES                                                          \
    [MODE] = {{"mode", "nearest", "the others, which interpolate, are refused"}, \
              HU_WORD,                                                           \
              .words = "nearest|linear|cubic|bilinear",                          \
              .defaults = {"nearest"}},                                          \
    [SCALES] = {{"scales", "X[,X...]", "the factor for each axis"}, HU_TENSOR}

static const hu_attribute resize_attributes[] = {
    MODE_AND_SCALES,
    [SIZES] = {{"sizes", "N[,N...]", "the length of each axis, in place of --scales"},
               HU_ANY_NUMBERS},
    [AXES] = {{"axes", "A[,A...]", "the axes that those are for; all unless given"},
              HU_ANY_NUMBERS},
    [POLICY] = {{"keep-aspect-ratio-policy", "stretch|not_larger|not_smaller",
                 "whether --sizes are met, or only bound one common scale"},
                HU_WORD,
                .words = "stretch|not_larger|not_smaller",
                .defaults = {"stretch"}},
    [TRANSFORM] = {{"coordinate-transformation-mode", "MODE",
                    "where an output lies in the input, by ONNX's names"},
                   HU_WORD,
                   .words = HU_TRANSFORM_NAMES,
                   .defaults = {"asymmetric", "half_pixel", "half_pixel"}},
    [NEAREST] = {{"nearest-mode", HU_NEAREST_NAMES, "which neighbour is taken"},
                 HU_WORD,
                 .words = HU_NEAREST_NAMES,
                 .defaults = {"floor", "round_prefer_floor", "round_prefer_ceil"}},
    [EXTRAPOLATION] = {{"extrapolation-value", "X", "what lies outside a cropped input"},
                       HU_REAL,
                       .defaults = {"0"}},
    {{"antialias"}, HU_IGNORED},
    {{"cubic-coeff-a"}, HU_IGNORED},
    {{"exclude-outside"}, HU_IGNORED},
};

static const hu_attribute upsample_attributes[] = {
    MODE_AND_SCALES,
    [HEIGHT_SCALE] = {{"height-scale", "X", "in place of --scales, for [N,C,H,W]"}, HU_REAL},
    [WIDTH_SCALE] = {{"width-scale", "X", "with --height-scale"}, HU_REAL},
};

static hu_status check(hu_context *ctx, const hu_call *call)
{
    const int mode = call->attributes[MODE].word;
    if (mode != 0)
        return hu_fail(ctx, HU_UNSUPPORTED, "mode %s", mode == 2 ? "cubic" : "linear");
    return HU_OK;
}

static bool is_upsample(const hu_call *call)
{
    return call->op->attributes == upsample_attributes;
}

static bool is_early(const hu_call *call)
{
    return is_upsample(call) || call->opset < FULL_OPSET;
}

/* An empty input stands for none. */
static const hu_tensor *given_input(const hu_call *call, int input)
{
    const hu_tensor *tensor = call->inputs[input];
    return tensor && hu_shape_elements(&tensor->shape) > 0 ? tensor : NULL;
}

/* What is asked for, on the axes that are named. */
typedef struct request {
    int count;
    int axes[HU_MAX_RANK];
    hu_value sizes; /* not set if there are scales */
    double scales[HU_MAX_RANK];
    double roi[2 * HU_MAX_RANK];
} request;

static hu_status read_reals(hu_context *ctx, const char *name, const hu_tensor *list, int count,
                            double *values)
{
    if (!list || list->shape.rank != 1 || list->shape.dims[0] != count)
        return hu_fail(ctx, HU_INVALID, "%s is %s, but needs to be a list of %d numbers", name,
                       list ? hu_shape_text(&list->shape).text : "missing", count);
    for (int i = 0; i < count; i++) {
        const int64_t offset = i * list->strides[0];
        values[i] = hu_dtype_format(list->dtype)
                        ? hu_load_real(list->data, list->dtype, offset)
                        : (double)hu_load_integer(list->data, list->dtype, offset);
        if (!isfinite(values[i]))
            return hu_fail(ctx, HU_INVALID, "%s[%d] is not finite", name, i);
    }
    return HU_OK;
}

static hu_status read_scales_or_sizes(hu_context *ctx, const hu_call *call, request *asked)
{
    const hu_value *values = call->attributes;
    const hu_tensor *scales = given_input(call, is_early(call) ? 1 : SCALES_INPUT);
    const bool by_sides = is_upsample(call) && values[HEIGHT_SCALE].is_set;
    if (!is_upsample(call))
        HU_TRY(hu_call_numbers(ctx, call, SIZES, given_input(call, SIZES_INPUT) ? SIZES_INPUT : -1,
                               &asked->sizes));
    if ((scales != NULL) + values[SCALES].is_set + asked->sizes.is_set + by_sides != 1)
        return hu_fail(ctx, HU_INVALID, "give either the scales or the sizes, once");
    if (asked->sizes.is_set && asked->sizes.count != asked->count)
        return hu_fail(ctx, HU_INVALID, "sizes has %d numbers, but is for %d axes",
                       asked->sizes.count, asked->count);
    if (asked->sizes.is_set)
        return HU_OK;
    if (!by_sides)
        return read_reals(ctx, "scales", scales ? scales : values[SCALES].tensor, asked->count,
                          asked->scales);
    double sides[] = {1, 1, values[HEIGHT_SCALE].real, values[WIDTH_SCALE].real};
    const hu_tensor list = hu_dense_view(HU_FLOAT64, &(hu_shape){1, {HU_COUNT(sides)}}, sides);
    return read_reals(ctx, "scales", &list, asked->count, asked->scales);
}

static hu_status read_request(hu_context *ctx, const hu_call *call, request *asked)
{
    const hu_value all = {0};
    asked->sizes = all;
    HU_TRY(hu_distinct_axes(ctx, "--axes", &call->inputs[0]->shape,
                            is_early(call) ? &all : &call->attributes[AXES], asked->axes,
                            &asked->count));
    HU_TRY(read_scales_or_sizes(ctx, call, asked));
    for (int i = 0; i < asked->count; i++) {
        const int64_t length = call->inputs[0]->shape.dims[asked->axes[i]];
        const int64_t size = asked->sizes.numbers[i];
        if (!asked->sizes.is_set && asked->scales[i] <= 0)
            return hu_fail(ctx, HU_INVALID, "scales[%d] is %g, but needs to be above 0", i,
                           asked->scales[i]);
        if (size < 0 || size > HU_MAX_ELEMENTS || (length == 0 && size > 0))
            return hu_fail(ctx, HU_INVALID,
                           "an axis of length %" PRId64 " cannot be resized to %" PRId64, length,
                           size);
        asked->roi[i] = 0;
        asked->roi[asked->count + i] = 1;
    }
    if (is_early(call) || call->attributes[TRANSFORM].word != HU_TF_CROP)
        return HU_OK;
    return read_reals(ctx, "roi", given_input(call, ROI_INPUT), 2 * asked->count, asked->roi);
}

/* The entry of the sizes whose scale all axes take, or -1 if each has its own. */
static int binding_entry(const hu_call *call, const request *asked)
{
    const int64_t *lengths = call->inputs[0]->shape.dims;
    const int policy = asked->sizes.is_set ? call->attributes[POLICY].word : STRETCH;
    int best = -1;
    for (int i = 0; i < asked->count && policy != STRETCH; i++) {
        if (lengths[asked->axes[i]] == 0)
            continue;
        best = best < 0 ? i : best;
        const hu_uint128 own =
            (hu_uint128)asked->sizes.numbers[i] * (hu_uint128)lengths[asked->axes[best]];
        const hu_uint128 other =
            (hu_uint128)asked->sizes.numbers[best] * (hu_uint128)lengths[asked->axes[i]];
        if (policy == NOT_LARGER ? own < other : own > other)
            best = i;
    }
    return best;
}

/* All but the number of outputs. */
static hu_sampling sampling_of(const hu_call *call, const request *asked, int entry)
{
    const int64_t *lengths = call->inputs[0]->shape.dims;
    hu_sampling axis = {.inputs = lengths[asked->axes[entry]],
                        .denominator = 1,
                        .from = asked->roi[entry],
                        .to = asked->roi[asked->count + entry]};
    if (asked->sizes.is_set) {
        const int binding = binding_entry(call, asked);
        const int by = binding < 0 ? entry : binding;
        axis.numerator = (double)asked->sizes.numbers[by];
        axis.denominator = (double)hu_max(lengths[asked->axes[by]], 1);
    } else {
        axis.numerator = asked->scales[entry];
    }
    axis.transform =
        is_early(call) ? HU_ASYMMETRIC : (hu_transform)call->attributes[TRANSFORM].word;
    axis.nearest = !is_early(call)      ? (hu_nearest)call->attributes[NEAREST].word
                   : axis.numerator < 1 ? HU_CEIL
                                        : HU_FLOOR;
    return axis;
}

static hu_sampling settled_sampling(const hu_meaning *meaning, const request *asked, int entry)
{
    hu_sampling axis = sampling_of(&meaning->call, asked, entry);
    axis.outputs = meaning->shape.dims[asked->axes[entry]];
    if (meaning->call.reading == HU_LIBERTY_SCALE_OF_LENGTHS) {
        axis.numerator = (double)axis.outputs;
        axis.denominator = (double)axis.inputs;
    }
    return axis;
}

static hu_status plan(hu_context *ctx, const hu_meaning *meaning, hu_lookup *lookup)
{
    request asked;
    HU_TRY(read_request(ctx, &meaning->call, &asked));
    for (int i = 0; i < asked.count; i++) {
        const hu_sampling sampling = settled_sampling(meaning, &asked, i);
        const int axis = asked.axes[i];
        if (sampling.transform == HU_TF_CROP)
            HU_TRY(hu_fill_value(ctx, &meaning->call, EXTRAPOLATION, &lookup->fill));
        HU_TRY(hu_lookup_add_table(ctx, lookup, axis, sampling.outputs));
        int64_t *table = lookup->tables[axis];
        HU_TRY(hu_list_sources(ctx, &sampling, table));
        for (int64_t k = 0; k < sampling.outputs; k++)
            table[k] = table[k] < 0 ? HU_FILLED : table[k] * lookup->source.strides[axis];
    }
    return HU_OK;
}

static hu_status evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts)
{
    (void)counts;
    return hu_look_up(ctx, meaning, plan, output);
}

static bool holds(const hu_tensor *box, uint64_t bits)
{
    int64_t at[HU_MAX_RANK] = {0};
    for (bool more = hu_shape_elements(&box->shape) > 0; more;
         more = hu_step_coordinates(box->shape.rank, box->shape.dims, at))
        if (hu_load_bits(box->data, hu_dtype_size(box->dtype), hu_offset_at(box, at)) == bits)
            return true;
    return false;
}

/* It needs no context, since `infer` has accepted the call. */
static hu_liberty admits(const hu_meaning *meaning, int64_t index, uint64_t got)
{
    const hu_call *call = &meaning->call;
    request asked;
    if (read_request(NULL, call, &asked) != HU_OK)
        return HU_NO_LIBERTY;
    int64_t first[HU_MAX_RANK];
    hu_unravel(&meaning->shape, index, first);
    hu_tensor box = *call->inputs[0];
    for (int axis = 0; axis < box.shape.rank; axis++)
        box.shape.dims[axis] = 1;
    hu_liberty liberty = HU_LIBERTY_NEAR_SOURCE;
    for (int i = 0; i < asked.count; i++) {
        const int axis = asked.axes[i];
        hu_sampling sampling = settled_sampling(meaning, &asked, i);
        hu_near_sources near = hu_near_sources_of(&sampling, first[axis]);
        if (is_early(call) && sampling.nearest == HU_CEIL) {
            sampling.nearest = HU_FLOOR;
            near.low = hu_near_sources_of(&sampling, first[axis]).low;
            liberty = HU_LIBERTY_UNSPECIFIED;
        }
        uint64_t fill;
        if (near.may_be_outside && hu_fill_value(NULL, call, EXTRAPOLATION, &fill) == HU_OK &&
            got == fill)
            return liberty;
        first[axis] = near.low;
        box.shape.dims[axis] = near.high - near.low + 1;
    }
    box.data = hu_element_at(&box, hu_offset_at(&box, first));
    return holds(&box, got) ? liberty : HU_NO_LIBERTY;
}

/* The length of one axis, with the other readings that bear on it. */
static int64_t infer_length(const request *asked, const hu_sampling *axis, hu_meaning *meaning)
{
    const hu_call *call = &meaning->call;
    const bool rounds = asked->sizes.is_set;
    const int64_t exact = hu_scaled_length(axis, rounds ? 0.5 : 0);
    if (exact > HU_MAX_ELEMENTS || (rounds && binding_entry(call, asked) < 0))
        return exact;
    if ((double)exact * axis->denominator != (double)axis->inputs * axis->numerator)
        meaning->other_readings |= 1U << HU_LIBERTY_SCALE_OF_LENGTHS;
    const float product = (float)axis->inputs * ((float)axis->numerator / (float)axis->denominator);
    if (!isfinite(product))
        return exact;
    return hu_offer_length(meaning, exact, (int64_t)(rounds ? roundf(product) : product));
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {evaluate, .admits = admits};
    request asked;
    HU_TRY(read_request(ctx, call, &asked));
    meaning->shape = call->inputs[0]->shape;
    meaning->routine = &routine;
    for (int i = 0; i < asked.count; i++) {
        const hu_sampling axis = sampling_of(call, &asked, i);
        uint64_t fill;
        if (axis.transform == HU_TF_CROP)
            HU_TRY(hu_fill_value(ctx, call, EXTRAPOLATION, &fill));
        if (!asked.sizes.is_set && axis.to - axis.from != 1)
            return hu_fail(ctx, HU_UNSUPPORTED,
                           "cropping by scales, for which ONNX's text and its reference give "
                           "different shapes; give the sizes");
        meaning->shape.dims[asked.axes[i]] = infer_length(&asked, &axis, meaning);
    }
    return HU_OK;
}

const hu_op hu_op_resize = {
    .name = "resize",
    .onnx = "Resize",
    .first_opset = 10,
    .summary = "resize by nearest neighbour",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input", "roi", "scales", "sizes"},
    .required_inputs = 1,
    .decisive_inputs = 1 << ROI_INPUT | 1 << SCALES_INPUT | 1 << SIZES_INPUT,
    .attributes = resize_attributes,
    .attribute_count = HU_COUNT(resize_attributes),
    .check = check,
    .infer = infer,
    .rivals = hu_mode_rivals,
};

const hu_op hu_op_upsample = {
    .name = "upsample",
    .onnx = "Upsample",
    .summary = "resize, as ONNX had it before opset 10",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input", "scales"},
    .required_inputs = 1,
    .decisive_inputs = 1 << 1,
    .attributes = upsample_attributes,
    .attribute_count = HU_COUNT(upsample_attributes),
    .check = check,
    .infer = infer,
};
