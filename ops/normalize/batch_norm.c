/* Batch normalization at inference, where the mean and the variance are given. */
#include "ops/call.h"
#include "ops/normalize/norm.h"
#include "ops/rivals/rivals.h"

enum { SPATIAL = HU_NORM_EPSILON + 1, TRAINING_MODE, IS_TEST, MOMENTUM, ATTRIBUTE_COUNT };
enum { LAST_OPSET_WITH_IS_TEST = 6, SHORT_ROW = 32 };

static const hu_attribute attributes[ATTRIBUTE_COUNT] = {
    HU_EPSILON_ATTRIBUTE,
    [SPATIAL] = {{"spatial", NULL, "one scale, bias, mean and variance for a whole channel"},
                 HU_SWITCH,
                 .defaults = {"true"}},
    [TRAINING_MODE] = {{"training-mode", NULL, "use the batch's own statistics; not supported"},
                       HU_SWITCH,
                       .defaults = {"false"}},
    [IS_TEST] = {{"is-test", NULL, "opset 6's opposite of --training-mode"}, HU_SWITCH},
    [MOMENTUM] = {{"momentum"}, HU_IGNORED},
};

static hu_status check(hu_context *ctx, const hu_call *call)
{
    const hu_value *is_test = &call->attributes[IS_TEST];
    const bool tests =
        is_test->is_set ? is_test->numbers[0] : call->opset > LAST_OPSET_WITH_IS_TEST;
    if (!tests || call->attributes[TRAINING_MODE].numbers[0] || call->output_count > 1)
        return hu_fail(ctx, HU_UNSUPPORTED, "training mode");
    return HU_OK;
}

static hu_status describe(hu_context *ctx, const hu_call *call, hu_norm *norm)
{
    const hu_shape *shape = &norm->x.shape;
    if (shape->rank == 0)
        return hu_fail(ctx, HU_INVALID, "x is a scalar, but needs a batch axis");
    /* The operands span x's axes from 1 up to `end`. A list x has one channel. */
    const bool spatial = call->attributes[SPATIAL].numbers[0];
    const int end = spatial && shape->rank > 1 ? 2 : shape->rank;
    hu_shape wanted = {end > 1 ? end - 1 : 1, {1}};
    for (int axis = 1; axis < end; axis++)
        wanted.dims[axis - 1] = shape->dims[axis];
    for (int i = 0; i < HU_ROW_OPERANDS; i++) {
        const hu_tensor *input = call->inputs[1 + i];
        if (!hu_shape_equal(&input->shape, &wanted))
            return hu_fail(ctx, HU_INVALID, "%s is %s, but for x %s it needs to be %s",
                           hu_op_input_name(call->op, 1 + i).text,
                           hu_shape_text(&input->shape).text, hu_shape_text(shape).text,
                           hu_shape_text(&wanted).text);
        hu_tensor *view = &norm->operands[i];
        *view = (hu_tensor){.dtype = input->dtype, .shape = *shape, .data = input->data};
        for (int axis = 1; axis < end; axis++)
            view->strides[axis] = input->strides[axis - 1];
    }
    /* Any axes along which the operands are constant will do for a row. */
    norm->along = hu_axes_from(end);
    norm->along |= hu_row_length(shape, norm->along) < SHORT_ROW;
    norm->statistics = HU_STATISTICS_GIVEN;
    return HU_OK;
}

/* Scale and bias may have a type of their own, and mean and variance another. */
static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    hu_dtype unused;
    HU_TRY(hu_call_float_type(ctx, call, 1 << 0, &meaning->dtype));
    HU_TRY(hu_call_float_type(ctx, call, 1 << 1 | 1 << 2, &unused));
    HU_TRY(hu_call_float_type(ctx, call, 1 << 3 | 1 << 4, &unused));
    return hu_infer_norm(ctx, call, meaning);
}

static const hu_norm_kind kind = {describe, &hu_norm_routine};

const hu_op hu_op_batch_norm = {
    .name = "batch_norm",
    .onnx = "BatchNormalization",
    .summary = "normalize each channel by a given mean and variance",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"x|input", "scale|weight", "bias|b", "mean|input_mean|running_mean",
               "var|input_var|running_var"},
    .required_inputs = 5,
    .repeats_output = true, /* so that `check` sees those of training mode */
    .attributes = attributes,
    .attribute_count = ATTRIBUTE_COUNT,
    .check = check,
    .infer = infer,
    .rivals = hu_norm_rivals,
    .detail = &kind,
};
