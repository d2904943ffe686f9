/* The same elements in the same order, under another shape. */
#include "ops/moves/inputs.h"

/* False if no strides can say it: each new axis must lie within one run of evenly spaced elements.
 */
static bool restride(const hu_tensor *x, hu_tensor *view)
{
    hu_tensor runs = *x;
    hu_merge_view_axes(&runs, 1);
    int run = runs.shape.rank - 1;
    int64_t used = 1;
    for (int axis = view->shape.rank - 1; axis >= 0; axis--) {
        if (used == runs.shape.dims[run] && run > 0) {
            run--;
            used = 1;
        }
        view->strides[axis] = used * runs.strides[run];
        used *= view->shape.dims[axis];
        if (runs.shape.dims[run] % used != 0)
            return false;
    }
    return true;
}

static hu_status evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts)
{
    (void)counts;
    return hu_copy_flat(ctx, meaning->call.inputs[0], output->data);
}

/* `shape` has as many elements as the input. */
static hu_status give_shape(hu_context *ctx, hu_meaning *meaning, const hu_shape *shape)
{
    static const hu_routine routine = {evaluate};
    HU_TRY(hu_shape_check(ctx, shape));
    const hu_tensor *x = meaning->call.inputs[0];
    hu_tensor view = hu_dense_view(x->dtype, shape, x->data);
    meaning->shape = *shape;
    if (hu_tensor_is_dense(x) || restride(x, &view))
        hu_give_view(meaning, &view);
    else
        meaning->routine = &routine;
    return HU_OK;
}

enum { SHAPE, ALLOWZERO };

static const hu_attribute reshape_attributes[] = {
    [SHAPE] = {{"shape", "N[,N...]", "the new shape, in which -1 takes what is left"},
               HU_ANY_NUMBERS},
    [ALLOWZERO] = {{"allowzero", NULL, "a 0 is a length of 0, and not the input's length"},
                   HU_SWITCH,
                   .defaults = {"true", [HU_LIKE_ONNX] = "false"}},
};

static hu_status infer_reshape(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const hu_shape *x = &call->inputs[0]->shape;
    hu_shape given;
    HU_TRY(hu_needed_shape(ctx, call, SHAPE, 1, &given));
    hu_shape shape = given;
    int open = -1;
    for (int axis = 0; axis < shape.rank; axis++) {
        if (given.dims[axis] < -1 || (given.dims[axis] == -1 && open >= 0))
            return hu_fail(ctx, HU_INVALID, "the shape %s may have one -1, and no other negative",
                           hu_shape_text(&given).text);
        if (given.dims[axis] == -1) {
            open = axis;
            shape.dims[axis] = 1;
        } else if (given.dims[axis] == 0 && !call->attributes[ALLOWZERO].numbers[0]) {
            if (axis >= x->rank)
                return hu_fail(ctx, HU_INVALID, "the shape %s copies axis %d, which x %s lacks",
                               hu_shape_text(&given).text, axis, hu_shape_text(x).text);
            shape.dims[axis] = x->dims[axis];
        }
    }
    HU_TRY(hu_shape_check(ctx, &shape));
    const int64_t known = hu_shape_elements(&shape);
    if (open >= 0 && known == 0)
        return hu_fail(ctx, HU_INVALID, "the -1 in %s could be anything, beside a length of 0",
                       hu_shape_text(&given).text);
    if (open >= 0)
        shape.dims[open] = hu_shape_elements(x) / known;
    if (hu_shape_elements(&shape) != hu_shape_elements(x))
        return hu_fail(ctx, HU_INVALID, "the %" PRId64 " elements of x %s do not make the shape %s",
                       hu_shape_elements(x), hu_shape_text(x).text, hu_shape_text(&given).text);
    return give_shape(ctx, meaning, &shape);
}

static const hu_attribute flatten_attributes[] = {
    {{"axis", "A", "the first axis that goes into the columns"}, HU_ANY_NUMBER, .defaults = {"1"}},
};

static hu_status infer_flatten(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const hu_shape *x = &call->inputs[0]->shape;
    int first = x->rank;
    if (call->attributes[0].numbers[0] != x->rank)
        HU_TRY(hu_call_axis(ctx, "--axis", x, call->attributes[0].numbers[0], &first));
    hu_shape shape = {2, {1, 1}};
    for (int axis = 0; axis < x->rank; axis++)
        shape.dims[axis >= first] *= x->dims[axis];
    return give_shape(ctx, meaning, &shape);
}

static const hu_attribute squeeze_attributes[] = {
    {{"axes", "A[,A...]", "axes to drop; all of length 1 if none is given"}, HU_ANY_NUMBERS},
};

static hu_status infer_squeeze(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const hu_shape *x = &call->inputs[0]->shape;
    hu_value given;
    int axes[HU_MAX_RANK];
    int count;
    HU_TRY(hu_call_numbers(ctx, call, 0, 1, &given));
    HU_TRY(hu_distinct_axes(ctx, "--axes", x, &given, axes, &count));
    bool dropped[HU_MAX_RANK] = {0};
    for (int i = 0; i < count; i++) {
        dropped[axes[i]] = x->dims[axes[i]] == 1;
        if (given.is_set && !dropped[axes[i]])
            return hu_fail(ctx, HU_INVALID, "axis %d of x %s does not have length 1", axes[i],
                           hu_shape_text(x).text);
    }
    hu_shape shape = {0};
    for (int axis = 0; axis < x->rank; axis++)
        if (!dropped[axis])
            shape.dims[shape.rank++] = x->dims[axis];
    return give_shape(ctx, meaning, &shape);
}

static const hu_attribute unsqueeze_attributes[] = {
    {{"axes", "A[,A...]", "where the new axes are in the result"}, HU_ANY_NUMBERS},
};

static hu_status infer_unsqueeze(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const hu_shape *x = &call->inputs[0]->shape;
    hu_value given;
    HU_TRY(hu_needed_numbers(ctx, call, 0, 1, &given));
    hu_shape shape = {x->rank + given.count};
    HU_TRY(hu_check_result_rank(ctx, shape.rank));
    for (int i = 0; i < given.count; i++) {
        const int64_t number = given.numbers[i];
        if (number < -shape.rank || number >= shape.rank)
            return hu_fail(ctx, HU_INVALID, "--axes: a result of %d axes has no axis %" PRId64,
                           shape.rank, number);
        const int64_t axis = number < 0 ? number + shape.rank : number;
        if (shape.dims[axis]++ > 0)
            return hu_fail(ctx, HU_INVALID, "--axes names axis %" PRId64 " twice", axis);
    }
    for (int axis = 0, next = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] == 0)
            shape.dims[axis] = x->dims[next++];
    return give_shape(ctx, meaning, &shape);
}

const hu_op hu_op_reshape = {
    .name = "reshape",
    .onnx = "Reshape",
    .summary = "the same elements under another shape",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data", "shape"},
    .required_inputs = 1,
    .decisive_inputs = 1 << 1,
    .attributes = reshape_attributes,
    .attribute_count = HU_COUNT(reshape_attributes),
    .infer = infer_reshape,
};

const hu_op hu_op_flatten = {
    .name = "flatten",
    .onnx = "Flatten",
    .summary = "the same elements as a matrix",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data"},
    .required_inputs = 1,
    .attributes = flatten_attributes,
    .attribute_count = HU_COUNT(flatten_attributes),
    .infer = infer_flatten,
};

const hu_op hu_op_squeeze = {
    .name = "squeeze",
    .onnx = "Squeeze",
    .summary = "drop axes of length 1",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data", "axes"},
    .required_inputs = 1,
    .decisive_inputs = 1 << 1,
    .attributes = squeeze_attributes,
    .attribute_count = HU_COUNT(squeeze_attributes),
    .infer = infer_squeeze,
};

const hu_op hu_op_unsqueeze = {
    .name = "unsqueeze",
    .onnx = "Unsqueeze",
    .summary = "add axes of length 1",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data", "axes"},
    .required_inputs = 1,
    .decisive_inputs = 1 << 1,
    .attributes = unsqueeze_attributes,
    .attribute_count = HU_COUNT(unsqueeze_attributes),
    .infer = infer_unsqueeze,
};
