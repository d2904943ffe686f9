/* A choice between two tensors, element by element. */
#include "ops/moves/inputs.h"
#include "ops/moves/rows.h"

enum { CONDITION, IF_TRUE, IF_FALSE, OPERANDS };
enum { PIECE = 512 };

typedef struct where_job {
    hu_tensor views[OPERANDS];
    hu_tensor *output;
} where_job;

/* Both are loaded before the choice, so that the loop needs no branch and vectorises. */
HU_SPECIALISED void choose(size_t size, const void *const *pieces, int64_t count, void *restrict to)
{
    const uint8_t *condition = pieces[CONDITION];
    const void *if_true = pieces[IF_TRUE];
    const void *if_false = pieces[IF_FALSE];
    for (int64_t i = 0; i < count; i++) {
        const uint64_t mask = -(uint64_t)(condition[i] != 0);
        hu_store_bits(to, size, i,
                      (hu_load_bits(if_true, size, i) & mask) |
                          (hu_load_bits(if_false, size, i) & ~mask));
    }
}

static void choose_run(void *shared, const hu_run *run)
{
    const where_job *job = shared;
    uint64_t gathered[OPERANDS][PIECE];
    for (int64_t done = 0; done < run->count; done += PIECE) {
        const int64_t count = hu_min(PIECE, run->count - done);
        const void *pieces[OPERANDS];
        for (int i = 0; i < OPERANDS; i++) {
            const hu_tensor *view = &job->views[i];
            const int64_t stride = view->strides[view->shape.rank - 1];
            pieces[i] = hu_element_at(view, hu_offset_at(view, run->at) + done * stride);
            if (stride != 1 && (stride != 0 || done == 0))
                hu_copy_run(hu_dtype_size(view->dtype), pieces[i], stride, count, gathered[i]);
            if (stride != 1)
                pieces[i] = gathered[i];
        }
        const size_t size = hu_dtype_size(job->output->dtype);
        HU_WITH_SIZE(size, choose, pieces, count, hu_element_at(job->output, run->position + done));
    }
}

static hu_status evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts)
{
    (void)counts;
    where_job job = {.output = output};
    for (int i = 0; i < OPERANDS; i++)
        hu_broadcast_view(meaning->call.inputs[i], &output->shape, &job.views[i]);
    hu_merge_view_axes(job.views, OPERANDS);
    return hu_each_run(ctx, &job.views[0].shape, 1, choose_run, &job);
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {evaluate};
    if (call->inputs[CONDITION]->dtype != HU_BOOL)
        return hu_fail(ctx, HU_INVALID, "condition is %s, but needs to be bool",
                       hu_dtype_name(call->inputs[CONDITION]->dtype));
    HU_TRY(hu_check_same_type(ctx, call, IF_TRUE, IF_FALSE));
    meaning->dtype = call->inputs[IF_TRUE]->dtype;
    meaning->routine = &routine;
    return hu_call_broadcast(ctx, call, HU_ALL_INPUTS, &meaning->shape);
}

const hu_op hu_op_where = {
    .name = "where",
    .onnx = "Where",
    .first_opset = 9,
    .summary = "one of two tensors, by a condition",
    .kind = HU_KIND_MOVE,
    .inputs = {"condition", "a|x|input", "b|other"},
    .required_inputs = 3,
    .infer = infer,
};
