/* The normalizations over each channel, or each group of channels, of one item in a batch. */
#include <inttypes.h>

#include "ops/call.h"
#include "ops/normalize/norm.h"
#include "ops/rivals/rivals.h"

enum { GROUPS = HU_NORM_EPSILON + 1, STASH_TYPE, ATTRIBUTE_COUNT };
enum { FIRST_OPSET_WITH_CHANNEL_SCALES = 21 };

/* An instance normalization has only the first. */
static const hu_attribute attributes[ATTRIBUTE_COUNT] = {
    HU_EPSILON_ATTRIBUTE,
    [GROUPS] = {{"num-groups", "G", "how many groups the channels form"}, HU_NUMBER, 1, INT64_MAX},
    [STASH_TYPE] = HU_STASH_TYPE_ATTRIBUTE(HU_STASH_TYPE_HELP),
};

static hu_status check_channels(hu_context *ctx, const hu_shape *shape)
{
    if (shape->rank < 2)
        return hu_fail(ctx, HU_INVALID, "x %s needs a batch axis and a channel axis",
                       hu_shape_text(shape).text);
    return HU_OK;
}

/* Spreads the scale and the bias, which are lists, over x's axes from 1 to `last`. */
static hu_status spread_lists(hu_context *ctx, const hu_call *call, int last, const char *what,
                              hu_norm *norm)
{
    const hu_shape *shape = &norm->x.shape;
    const int64_t inner = last == 2 ? shape->dims[2] : 1;
    const int64_t count = shape->dims[1] * inner;
    for (int i = HU_NORM_SCALE; i <= HU_NORM_BIAS; i++) {
        const hu_tensor *list = call->inputs[1 + i];
        if (!list)
            continue;
        if (list->shape.rank != 1 || list->shape.dims[0] != count)
            return hu_fail(ctx, HU_INVALID,
                           "%s is %s, but needs to be [%" PRId64 "]: one value for each %s",
                           hu_op_input_name(call->op, 1 + i).text, hu_shape_text(&list->shape).text,
                           count, what);
        hu_tensor *view = &norm->operands[i];
        *view = (hu_tensor){.dtype = list->dtype, .shape = *shape, .data = list->data};
        view->strides[last] = list->strides[0];
        view->strides[1] = list->strides[0] * inner;
    }
    norm->along = hu_axes_from(2);
    norm->statistics = HU_STATISTICS_OF_ROW;
    return HU_OK;
}

static hu_status describe_instance(hu_context *ctx, const hu_call *call, hu_norm *norm)
{
    HU_TRY(check_channels(ctx, &norm->x.shape));
    return spread_lists(ctx, call, 1, "channel", norm);
}

/* Views x as [batch, group, channel of the group, ...]. */
static hu_status describe_group(hu_context *ctx, const hu_call *call, hu_norm *norm)
{
    hu_tensor *x = &norm->x;
    HU_TRY(check_channels(ctx, &x->shape));
    if (!call->attributes[GROUPS].is_set)
        return hu_fail(ctx, HU_INVALID, "--num-groups is missing");
    const int64_t groups = call->attributes[GROUPS].numbers[0];
    const int64_t channels = x->shape.dims[1];
    if (channels % groups != 0)
        return hu_fail(ctx, HU_INVALID,
                       "%" PRId64 " channels do not divide into %" PRId64 " groups", channels,
                       groups);
    if (x->shape.rank == HU_MAX_RANK)
        return hu_fail(ctx, HU_LIMIT, "x has %d axes, over the limit of %d", HU_MAX_RANK,
                       HU_MAX_RANK - 1);
    for (int axis = x->shape.rank++; axis > 1; axis--) {
        x->shape.dims[axis] = x->shape.dims[axis - 1];
        x->strides[axis] = x->strides[axis - 1];
    }
    x->shape.dims[1] = groups;
    x->shape.dims[2] = channels / groups;
    x->strides[1] *= channels / groups;
    if (call->opset < FIRST_OPSET_WITH_CHANNEL_SCALES)
        return spread_lists(ctx, call, 1, "group", norm);
    HU_TRY(hu_read_stash_type(ctx, &call->attributes[STASH_TYPE], norm));
    return spread_lists(ctx, call, 2, "channel", norm);
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    HU_TRY(hu_call_float_type(ctx, call, HU_ALL_INPUTS, &meaning->dtype));
    return hu_infer_norm(ctx, call, meaning);
}

static const hu_norm_kind instance_kind = {describe_instance, &hu_centring_routine};
static const hu_norm_kind group_kind = {describe_group, &hu_centring_routine};

const hu_op hu_op_instance_norm = {
    .name = "instance_norm",
    .onnx = "InstanceNormalization",
    .summary = "normalize each channel of each item",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"x|input", "scale|weight", "bias|b"},
    .required_inputs = 1,
    .attributes = attributes,
    .attribute_count = HU_NORM_EPSILON + 1,
    .infer = infer,
    .rivals = hu_norm_rivals,
    .detail = &instance_kind,
};

const hu_op hu_op_group_norm = {
    .name = "group_norm",
    .onnx = "GroupNormalization",
    .first_opset = 18,
    .summary = "normalize each group of channels of each item",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"x|input", "scale|weight", "bias|b"},
    .required_inputs = 1,
    .attributes = attributes,
    .attribute_count = ATTRIBUTE_COUNT,
    .infer = infer,
    .rivals = hu_norm_rivals,
    .detail = &group_kind,
};
