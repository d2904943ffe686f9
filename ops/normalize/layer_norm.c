/* The normalizations over the last axes. */
#include "ops/call.h"
#include "ops/normalize/norm.h"
#include "ops/rivals/rivals.h"

enum { AXIS = HU_NORM_EPSILON + 1, STASH_TYPE, ATTRIBUTE_COUNT };

#define AXIS_ATTRIBUTE                                                             \
    [AXIS] = {{"axis", "A", "the first axis to normalize, negative from the end"}, \
              HU_NUMBER,                                                           \
              INT64_MIN,                                                           \
              INT64_MAX,                                                           \
              .defaults = {"-1"}}

static const hu_attribute layer_attributes[ATTRIBUTE_COUNT] = {
    HU_EPSILON_ATTRIBUTE,
    AXIS_ATTRIBUTE,
    [STASH_TYPE] = HU_STASH_TYPE_ATTRIBUTE(HU_STASH_TYPE_HELP "; the type of mean and inv_std_dev"),
};

static const hu_attribute rms_attributes[ATTRIBUTE_COUNT] = {
    HU_EPSILON_ATTRIBUTE,
    AXIS_ATTRIBUTE,
    [STASH_TYPE] = HU_STASH_TYPE_ATTRIBUTE(HU_STASH_TYPE_HELP),
};

static hu_status describe_layer(hu_context *ctx, const hu_call *call, hu_norm *norm)
{
    const hu_shape *shape = &norm->x.shape;
    int axis;
    HU_TRY(hu_call_axis(ctx, "--axis", shape, call->attributes[AXIS].numbers[0], &axis));
    norm->along = hu_axes_from(axis);
    norm->statistics = HU_STATISTICS_OF_ROW;
    for (int i = HU_NORM_SCALE; i <= HU_NORM_BIAS; i++) {
        const hu_tensor *input = call->inputs[1 + i];
        if (input && !hu_broadcast_view(input, shape, &norm->operands[i]))
            return hu_fail(ctx, HU_INVALID, "%s %s does not broadcast to x %s",
                           hu_op_input_name(call->op, 1 + i).text,
                           hu_shape_text(&input->shape).text, hu_shape_text(shape).text);
    }
    return hu_read_stash_type(ctx, &call->attributes[STASH_TYPE], norm);
}

static hu_status describe_rms(hu_context *ctx, const hu_call *call, hu_norm *norm)
{
    HU_TRY(describe_layer(ctx, call, norm));
    norm->statistics = HU_STATISTICS_ABOUT_ZERO;
    return HU_OK;
}

static hu_status infer_layer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const hu_value *stash_type = &call->attributes[STASH_TYPE];
    HU_TRY(hu_call_float_type(ctx, call, HU_ALL_INPUTS, &meaning->dtype));
    if (call->output != HU_NORM_Y && stash_type->is_set && !call->has_out_dtype)
        meaning->dtype = (hu_dtype)stash_type->numbers[0];
    return hu_infer_norm(ctx, call, meaning);
}

/* The scale may have a type of its own, and y then has that. */
static hu_status infer_rms(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    HU_TRY(hu_call_float_type(ctx, call, 1 << 0, &meaning->dtype));
    HU_TRY(hu_call_float_type(ctx, call, 1 << 1, &meaning->dtype));
    return hu_infer_norm(ctx, call, meaning);
}

static const hu_norm_kind layer_kind = {describe_layer, &hu_centring_routine};
static const hu_norm_kind rms_kind = {describe_rms, &hu_norm_routine};

const hu_op hu_op_layer_norm = {
    .name = "layer_norm",
    .onnx = "LayerNormalization",
    .first_opset = 17,
    .summary = "normalize by the mean and variance over the last axes",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"x|input", "scale|weight", "bias|b"},
    .required_inputs = 1,
    .more_outputs = {"mean", "inv_std_dev"},
    .attributes = layer_attributes,
    .attribute_count = ATTRIBUTE_COUNT,
    .infer = infer_layer,
    .rivals = hu_norm_rivals,
    .detail = &layer_kind,
};

const hu_op hu_op_rms_norm = {
    .name = "rms_norm",
    .onnx = "RMSNormalization",
    .first_opset = 23,
    .summary = "normalize by the root mean square over the last axes",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"x|input", "scale|weight"},
    .required_inputs = 1,
    .attributes = rms_attributes,
    .attribute_count = ATTRIBUTE_COUNT,
    .infer = infer_rms,
    .rivals = hu_norm_rivals,
    .detail = &rms_kind,
};
