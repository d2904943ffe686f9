/* Operators that pass their input on. */
#include "ops/moves/inputs.h"

static hu_status infer_identity(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    (void)ctx;
    hu_give_view(meaning, call->inputs[0]);
    return HU_OK;
}

enum { RATIO_INPUT = 1, TRAINING_INPUT };
enum { IS_TEST, RATIO, SEED };

static const hu_attribute attributes[] = {
    [IS_TEST] = {{"is-test", NULL, "not training, which only opset 6 needs to be told"},
                 HU_SWITCH,
                 .defaults = {"false"}},
    [RATIO] = {{"ratio"}, HU_IGNORED},
    [SEED] = {{"seed"}, HU_IGNORED},
};

static hu_status check_dropout(hu_context *ctx, const hu_call *call)
{
    if (call->opset < 7 && !call->attributes[IS_TEST].numbers[0])
        return hu_fail(ctx, HU_UNSUPPORTED, "training mode");
    return HU_OK;
}

static bool is_zero(const hu_tensor *single)
{
    return hu_dtype_format(single->dtype) ? hu_load_real(single->data, single->dtype, 0) == 0
                                          : hu_load_integer(single->data, single->dtype, 0) == 0;
}

static hu_status keep_all(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts)
{
    (void)meaning;
    (void)counts;
    const hu_format *format = hu_dtype_format(output->dtype);
    uint64_t one;
    hu_store_bits(&one, hu_dtype_size(output->dtype), 0, format ? hu_encode(format, 1) : 1);
    const hu_tensor ones = {.dtype = output->dtype, .shape = output->shape, .data = &one};
    return hu_copy_view(ctx, &ones, output);
}

/* Only from opset 12 is it said what the mask holds at inference. */
static hu_liberty admits_mask(const hu_meaning *meaning, int64_t index, uint64_t got)
{
    (void)index;
    (void)got;
    return meaning->call.opset < 12 ? HU_LIBERTY_UNSPECIFIED : HU_NO_LIBERTY;
}

static hu_status infer_dropout(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine mask = {keep_all, .admits = admits_mask};
    HU_TRY(hu_check_single(ctx, call, RATIO_INPUT));
    HU_TRY(hu_check_single(ctx, call, TRAINING_INPUT));
    const hu_tensor *ratio = call->inputs[RATIO_INPUT];
    const hu_tensor *training = call->inputs[TRAINING_INPUT];
    if (training && !is_zero(training) && !(ratio && is_zero(ratio)))
        return hu_fail(ctx, HU_UNSUPPORTED, "training mode drops elements at random");
    if (call->output == 0)
        return infer_identity(ctx, call, meaning);
    meaning->shape = call->inputs[0]->shape;
    if (call->opset >= 10)
        meaning->dtype = HU_BOOL;
    meaning->routine = &mask;
    return HU_OK;
}

const hu_op hu_op_identity = {
    .name = "identity",
    .onnx = "Identity",
    .summary = "the input itself",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data"},
    .required_inputs = 1,
    .infer = infer_identity,
};

const hu_op hu_op_dropout = {
    .name = "dropout",
    .onnx = "Dropout",
    .summary = "the input itself, as at inference",
    .kind = HU_KIND_MOVE,
    .inputs = {"x|input|data", "ratio", "training_mode"},
    .required_inputs = 1,
    .decisive_inputs = 1 << RATIO_INPUT | 1 << TRAINING_INPUT,
    .more_outputs = {"mask"},
    .attributes = attributes,
    .attribute_count = HU_COUNT(attributes),
    .check = check_dropout,
    .infer = infer_dropout,
};
