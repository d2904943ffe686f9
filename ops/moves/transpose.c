/* Permutations of axes, and of blocks between channels and space. */
#include "ops/moves/inputs.h"
#include "ops/rivals/rivals.h"

static hu_tensor permuted(const hu_tensor *x, const int *order)
{
    hu_tensor view = *x;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        view.shape.dims[axis] = x->shape.dims[order[axis]];
        view.strides[axis] = x->strides[order[axis]];
    }
    return view;
}

static const hu_attribute transpose_attributes[] = {
    {{"perm", "A[,A...]", "the input's axis for each of the output's; reversed if not given"},
     HU_ANY_NUMBERS},
};

static hu_status infer_transpose(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    const hu_tensor *x = call->inputs[0];
    const hu_value *perm = &call->attributes[0];
    int order[HU_MAX_RANK];
    int count;
    HU_TRY(hu_distinct_axes(ctx, "--perm", &x->shape, perm, order, &count));
    if (count != x->shape.rank)
        return hu_fail(ctx, HU_INVALID, "--perm names %d axes, but x %s has %d", count,
                       hu_shape_text(&x->shape).text, x->shape.rank);
    for (int axis = 0; axis < count && !perm->is_set; axis++)
        order[axis] = count - 1 - axis;
    const hu_tensor view = permuted(x, order);
    hu_give_view(meaning, &view);
    return HU_OK;
}

enum { BLOCKSIZE, MODE };
enum { DCR, CRD };

/* space_to_depth has only the first. */
static const hu_attribute block_attributes[] = {
    [BLOCKSIZE] = {{"blocksize", "N", "the side of a block (required)"}, HU_NUMBER, 1, 1 << 24},
    [MODE] = {{"mode", "DCR|CRD", "whether a channel's block is spread out, or consecutive"},
              HU_WORD,
              .words = "DCR|CRD",
              .defaults = {"CRD", "DCR", "DCR"}},
};

static hu_status check_blocks(hu_context *ctx, const hu_call *call)
{
    if (!call->attributes[BLOCKSIZE].is_set)
        return hu_fail(ctx, HU_INVALID, "--blocksize is missing");
    if (call->inputs[0]->shape.rank != 4)
        return hu_fail(ctx, HU_INVALID, "x is %s, but needs to be [N,C,H,W]",
                       hu_shape_text(&call->inputs[0]->shape).text);
    return HU_OK;
}

static hu_status spread_blocks(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                               hu_tier_counts *counts)
{
    (void)counts;
    const hu_tensor *x = meaning->call.inputs[0];
    const int64_t *n = x->shape.dims;
    const int64_t *s = x->strides;
    const int64_t side = meaning->call.attributes[BLOCKSIZE].numbers[0];
    const int64_t channels = meaning->shape.dims[1];
    const bool consecutive = meaning->call.attributes[MODE].word == CRD;
    const int64_t channel = consecutive ? side * side * s[1] : s[1];
    const int64_t column = consecutive ? s[1] : channels * s[1];
    const hu_tensor view = {.dtype = x->dtype,
                            .shape = {6, {n[0], channels, n[2], side, n[3], side}},
                            .strides = {s[0], channel, s[2], side * column, s[3], column},
                            .data = x->data};
    return hu_copy_flat(ctx, &view, output->data);
}

static hu_status infer_depth_to_space(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {spread_blocks};
    HU_TRY(check_blocks(ctx, call));
    const int64_t *n = call->inputs[0]->shape.dims;
    const int64_t side = call->attributes[BLOCKSIZE].numbers[0];
    if (n[1] % (side * side) != 0)
        return hu_fail(ctx, HU_INVALID,
                       "%" PRId64 " channels do not divide into blocks of %" PRId64 "x%" PRId64,
                       n[1], side, side);
    meaning->shape = (hu_shape){
        4, {n[0], n[1] / (side * side), hu_times_length(n[2], side), hu_times_length(n[3], side)}};
    meaning->routine = &routine;
    return HU_OK;
}

static hu_status collect_blocks(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                                hu_tier_counts *counts)
{
    (void)counts;
    const hu_tensor *x = meaning->call.inputs[0];
    const int64_t *n = x->shape.dims;
    const int64_t *s = x->strides;
    const int64_t side = meaning->call.attributes[BLOCKSIZE].numbers[0];
    const hu_tensor view = {.dtype = x->dtype,
                            .shape = {6, {n[0], side, side, n[1], n[2] / side, n[3] / side}},
                            .strides = {s[0], s[2], s[3], s[1], side * s[2], side * s[3]},
                            .data = x->data};
    return hu_copy_flat(ctx, &view, output->data);
}

static hu_status infer_space_to_depth(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {collect_blocks};
    HU_TRY(check_blocks(ctx, call));
    const int64_t *n = call->inputs[0]->shape.dims;
    const int64_t side = call->attributes[BLOCKSIZE].numbers[0];
    if (n[2] % side != 0 || n[3] % side != 0)
        return hu_fail(ctx, HU_INVALID,
                       "%" PRId64 "x%" PRId64 " does not divide into blocks of %" PRId64
                       "x%" PRId64,
                       n[2], n[3], side, side);
    meaning->shape =
        (hu_shape){4, {n[0], hu_times_length(n[1], side * side), n[2] / side, n[3] / side}};
    meaning->routine = &routine;
    return HU_OK;
}

const hu_op hu_op_transpose = {
    .name = "transpose",
    .onnx = "Transpose",
    .summary = "permute the axes",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data"},
    .required_inputs = 1,
    .attributes = transpose_attributes,
    .attribute_count = HU_COUNT(transpose_attributes),
    .infer = infer_transpose,
};

const hu_op hu_op_depth_to_space = {
    .name = "depth_to_space",
    .onnx = "DepthToSpace",
    .summary = "spread channels into blocks of pixels",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data"},
    .required_inputs = 1,
    .attributes = block_attributes,
    .attribute_count = HU_COUNT(block_attributes),
    .infer = infer_depth_to_space,
    .rivals = hu_mode_rivals,
};

const hu_op hu_op_space_to_depth = {
    .name = "space_to_depth",
    .onnx = "SpaceToDepth",
    .summary = "collect blocks of pixels into channels",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data"},
    .required_inputs = 1,
    .attributes = block_attributes,
    .attribute_count = 1,
    .infer = infer_space_to_depth,
};
