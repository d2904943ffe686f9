/* Cutting a tensor into parts along an axis. */
#include "ops/moves/inputs.h"

enum { AXIS, SPLIT, NUM_OUTPUTS };

static const hu_attribute attributes[] = {
    [AXIS] = {{"axis", "A", "the axis to cut"}, HU_ANY_NUMBER, .defaults = {"0"}},
    [SPLIT] = {{"split", "N[,N...]", "the length of each part"}, HU_TENSOR},
    [NUM_OUTPUTS] = {{"num-outputs", "N", "this many equal parts, of which the last may be short"},
                     HU_NUMBER,
                     1,
                     INT32_MAX},
};

typedef struct part {
    int64_t first;
    int64_t length;
} part;

static hu_status check_count(hu_context *ctx, const hu_call *call, int64_t parts)
{
    /* An operator on its own may be asked for its first output only. */
    if (parts < call->output_count || (parts > call->output_count && call->output_count > 1))
        return hu_fail(ctx, HU_INVALID, "there are %" PRId64 " parts for %d outputs", parts,
                       call->output_count);
    return HU_OK;
}

static hu_status find_given_part(hu_context *ctx, const hu_call *call, const hu_tensor *split,
                                 int64_t total, part *found)
{
    if (hu_dtype_format(split->dtype) || split->dtype == HU_BOOL || split->shape.rank > 1)
        return hu_fail(ctx, HU_INVALID, "split is %s %s, but needs to be a list of integers",
                       hu_dtype_name(split->dtype), hu_shape_text(&split->shape).text);
    const int64_t parts = hu_shape_elements(&split->shape);
    HU_TRY(check_count(ctx, call, parts));
    if (parts > INT32_MAX)
        return hu_fail(ctx, HU_LIMIT, "split has %" PRId64 " parts, over the limit", parts);
    int64_t first = 0;
    for (int64_t i = 0; i < parts; i++) {
        const int64_t length = hu_load_integer(split->data, split->dtype, i * split->strides[0]);
        if (length < 0 || length > total - first)
            return hu_fail(ctx, HU_INVALID,
                           "part %" PRId64 " has length %" PRId64 ", where %" PRId64
                           " of the axis's %" PRId64 " are left",
                           i, length, total - first, total);
        if (i == call->output)
            *found = (part){first, length};
        first += length;
    }
    if (first != total)
        return hu_fail(ctx, HU_INVALID,
                       "the parts add up to %" PRId64 ", but the axis has length %" PRId64, first,
                       total);
    return HU_OK;
}

static hu_status find_equal_part(hu_context *ctx, const hu_call *call, int64_t total, part *found)
{
    const hu_value *wanted = &call->attributes[NUM_OUTPUTS];
    const int64_t parts = wanted->is_set ? wanted->numbers[0] : call->output_count;
    HU_TRY(check_count(ctx, call, parts));
    const int64_t length = hu_ceil_div(total, parts);
    if (call->opset < 18 ? total % parts != 0 : length * (parts - 1) > total)
        return hu_fail(ctx, HU_INVALID,
                       "an axis of length %" PRId64 " does not divide into %" PRId64 " equal parts",
                       total, parts);
    found->first = call->output * length;
    found->length = hu_min(length, total - found->first);
    return HU_OK;
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const hu_value *values = call->attributes;
    hu_tensor view = *call->inputs[0];
    int axis;
    HU_TRY(hu_call_axis(ctx, "--axis", &view.shape, values[AXIS].numbers[0], &axis));
    if ((call->inputs[1] != NULL) + values[SPLIT].is_set + values[NUM_OUTPUTS].is_set > 1)
        return hu_fail(ctx, HU_INVALID,
                       "give only one of the input split, --split and --num-outputs");
    const hu_tensor *split = call->inputs[1] ? call->inputs[1] : values[SPLIT].tensor;
    const int64_t total = view.shape.dims[axis];
    part found = {0};
    HU_TRY(split ? find_given_part(ctx, call, split, total, &found)
                 : find_equal_part(ctx, call, total, &found));
    view.shape.dims[axis] = found.length;
    if (view.data && hu_shape_elements(&view.shape) > 0)
        view.data = hu_element_at(&view, found.first * view.strides[axis]);
    hu_give_view(meaning, &view);
    return HU_OK;
}

const hu_op hu_op_split = {
    .name = "split",
    .onnx = "Split",
    .summary = "cut into parts along an axis",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data", "split"},
    .required_inputs = 1,
    .decisive_inputs = 1 << 1,
    .repeats_output = true,
    .attributes = attributes,
    .attribute_count = HU_COUNT(attributes),
    .infer = infer,
};
