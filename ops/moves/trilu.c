/* The upper or lower triangle of each matrix. */
#include "ops/moves/inputs.h"
#include "ops/moves/rows.h"
#include "ops/rivals/rivals.h"

enum { UPPER, DIAGONAL };

static const hu_attribute attributes[] = {
    [UPPER] = {{"upper", NULL, "keep what is above the diagonal, and not what is below"},
               HU_SWITCH,
               .defaults = {"true"}},
    [DIAGONAL] = {{"k", "K", "the last diagonal kept: 0 is the main one, 1 the one above it"},
                  HU_ANY_NUMBER},
};

typedef struct triangle {
    const hu_tensor *x;
    hu_tensor *output;
    bool upper;
    int64_t diagonal;
} triangle;

static void cut_run(void *shared, const hu_run *run)
{
    const triangle *job = shared;
    const int last = job->x->shape.rank - 1;
    const int64_t stride = job->x->strides[last];
    const size_t size = hu_dtype_size(job->x->dtype);
    const int64_t crossing = run->at[last - 1] + job->diagonal - run->at[last];
    const int64_t begin = job->upper ? hu_clamp(crossing, 0, run->count) : 0;
    const int64_t end = job->upper ? run->count : hu_clamp(crossing + 1, 0, run->count);
    memset(hu_element_at(job->output, run->position), 0, (size_t)run->count * size);
    if (begin < end)
        hu_copy_run(size, hu_element_at(job->x, hu_offset_at(job->x, run->at) + begin * stride),
                    stride, end - begin, hu_element_at(job->output, run->position + begin));
}

static hu_status evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts)
{
    (void)counts;
    const hu_call *call = &meaning->call;
    hu_value k;
    HU_TRY(hu_call_numbers(ctx, call, DIAGONAL, 1, &k));
    triangle job = {call->inputs[0], output, call->attributes[UPPER].numbers[0],
                    hu_clamp(k.numbers[0], -HU_MAX_ELEMENTS, HU_MAX_ELEMENTS)};
    return hu_each_run(ctx, &output->shape, 1, cut_run, &job);
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {evaluate};
    HU_TRY(hu_check_single(ctx, call, 1));
    HU_TRY(hu_check_integers(ctx, call, 1));
    meaning->shape = call->inputs[0]->shape;
    if (meaning->shape.rank < 2)
        return hu_fail(ctx, HU_INVALID, "x is %s, but needs at least two axes",
                       hu_shape_text(&meaning->shape).text);
    meaning->routine = &routine;
    return HU_OK;
}

const hu_op hu_op_trilu = {
    .name = "trilu",
    .onnx = "Trilu",
    .first_opset = 14,
    .summary = "upper or lower triangle",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data", "k"},
    .required_inputs = 1,
    .attributes = attributes,
    .attribute_count = HU_COUNT(attributes),
    .infer = infer,
    .rivals = hu_mode_rivals,
};
