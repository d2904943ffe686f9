/* Running sums along one axis. */
#include "ops/rivals/rivals.h"
#include "ops/sums/integers.h"

enum { AXIS, EXCLUSIVE, REVERSE };

static const hu_attribute attributes[] = {
    [AXIS] = {{"axis", "A", "axis to add along, negative from the end (required)"},
              HU_NUMBER,
              INT64_MIN,
              INT64_MAX},
    [EXCLUSIVE] = {{"exclusive", NULL, "leave each element out of its own sum"},
                   HU_SWITCH,
                   .defaults = {"false"}},
    [REVERSE] = {{"reverse", NULL, "add from the end of the axis"},
                 HU_SWITCH,
                 .defaults = {"false"}},
};

static void describe_sum(const hu_tensor *x, hu_running running, hu_sum *sum)
{
    const int64_t length = x->shape.dims[running.output_axis];
    const int64_t stride = x->strides[running.output_axis];
    *sum = hu_sum_of(x, NULL, NULL);
    sum->is_running = true;
    sum->running = running;
    for (int axis = 0; axis < x->shape.rank; axis++)
        hu_sum_add_output_axis(sum, x->shape.dims[axis],
                               axis == running.output_axis ? 0 : x->strides[axis], 0, 0);
    hu_sum_add_term_axis(sum, length, running.reverse ? -stride : stride, 0);
    if (running.reverse && hu_shape_elements(&x->shape) > 0)
        hu_operand_move(&sum->operands[HU_ROLE_A], (length - 1) * stride);
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const hu_tensor *x = call->inputs[0];
    hu_running running = {.exclusive = call->attributes[EXCLUSIVE].numbers[0],
                          .reverse = call->attributes[REVERSE].numbers[0]};
    hu_value axis;
    HU_TRY(hu_take_sum_type(ctx, call, 1, meaning));
    HU_TRY(hu_call_numbers(ctx, call, AXIS, 1, &axis));
    if (!axis.is_set)
        return hu_fail(ctx, HU_INVALID, "--axis is missing");
    if (axis.count != 1)
        return hu_fail(ctx, HU_INVALID, "axis has %d numbers, but needs one", axis.count);
    HU_TRY(hu_call_axis(ctx, call->inputs[1] ? "axis" : "--axis", &x->shape, axis.numbers[0],
                        &running.output_axis));
    meaning->shape = x->shape;
    describe_sum(x, running, &meaning->sum);
    return HU_OK;
}

const hu_op hu_op_cumsum = {
    .name = "cumsum",
    .onnx = "CumSum",
    .first_opset = 11,
    .summary = "running sums along an axis",
    .kind = HU_KIND_SUM,
    .inputs = {"x|input", "axis"},
    .required_inputs = 1,
    .decisive_inputs = 1 << 1,
    .attributes = attributes,
    .attribute_count = HU_COUNT(attributes),
    .infer = infer,
    .rivals = hu_mode_rivals,
};
