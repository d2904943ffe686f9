/* Slicing, written ONNX's way. */
#include "ops/index.h"
#include "ops/moves/inputs.h"
#include "ops/rivals/rivals.h"

/* Each is also the input after it in number. */
enum { STARTS, ENDS, AXES, STEPS, LISTS };

static const hu_attribute attributes[] = {
    [STARTS] = {{"starts", "I[,I...]", "where each axis starts"}, HU_ANY_NUMBERS},
    [ENDS] = {{"ends", "I[,I...]", "where each axis stops"}, HU_ANY_NUMBERS},
    [AXES] = {{"axes", "A[,A...]", "the axes to cut: the first ones unless given"}, HU_ANY_NUMBERS},
    [STEPS] = {{"steps", "S[,S...]", "each axis's step: 1 unless given"}, HU_ANY_NUMBERS},
};

static hu_status read_lists(hu_context *ctx, const hu_call *call, hu_value lists[LISTS])
{
    for (int list = 0; list < LISTS; list++) {
        HU_TRY((list <= ENDS ? hu_needed_numbers : hu_call_numbers)(ctx, call, list, list + 1,
                                                                    &lists[list]));
        if (!lists[list].is_set) {
            lists[list] = lists[STARTS];
            for (int i = 0; i < lists[list].count; i++)
                lists[list].numbers[i] = list == AXES ? i : 1;
        }
        if (lists[list].count != lists[STARTS].count)
            return hu_fail(ctx, HU_INVALID, "starts has %d entries, but %s has %d",
                           lists[STARTS].count, attributes[list].option.name, lists[list].count);
    }
    return HU_OK;
}

hu_status hu_index_of_slice(hu_context *ctx, const hu_call *call, hu_index *index)
{
    const hu_tensor *x = call->inputs[0];
    hu_value lists[LISTS];
    int axes[HU_MAX_RANK];
    int count;
    HU_TRY(read_lists(ctx, call, lists));
    HU_TRY(hu_distinct_axes(ctx, "--axes", &x->shape, &lists[AXES], axes, &count));
    index->count = x->shape.rank;
    for (int axis = 0; axis < index->count; axis++)
        index->entries[axis] = (hu_index_entry){.kind = HU_RANGE, .step = 1};
    for (int i = 0; i < count; i++)
        index->entries[axes[i]] = (hu_index_entry){.kind = HU_RANGE,
                                                   .has_begin = true,
                                                   .has_end = true,
                                                   .clamps_like_onnx = true,
                                                   .begin = lists[STARTS].numbers[i],
                                                   .end = lists[ENDS].numbers[i],
                                                   .step = lists[STEPS].numbers[i]};
    return HU_OK;
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    hu_index index;
    HU_TRY(hu_index_of_slice(ctx, call, &index));
    HU_TRY(hu_index_apply(ctx, &index, call->inputs[0], &meaning->view));
    meaning->shape = meaning->view.shape;
    return HU_OK;
}

const hu_op hu_op_slice = {
    .name = "slice",
    .onnx = "Slice",
    .summary = "slice, with ONNX's clamping",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data", "starts", "ends", "axes", "steps"},
    .required_inputs = 1,
    .decisive_inputs = 1 << 1 | 1 << 2 | 1 << 3 | 1 << 4,
    .attributes = attributes,
    .attribute_count = HU_COUNT(attributes),
    .infer = infer,
    .rivals = hu_slice_rivals,
};
