/* Test: test_suites_take_what_onnx_does, which asks onnx.checker about every type and opset. */
#include "golden/expand/rules.h"

#include "oracle/base/parse.h"

#define MOVES                                                                                   \
    "Cast|Equal|Slice|Split|Concat|Transpose|Reshape|Flatten|Squeeze|Unsqueeze|Gather|"         \
    "GatherElements|GatherND|Expand|Tile|Resize|DepthToSpace|SpaceToDepth|Identity|Shape|Size|" \
    "Constant|CastLike|Trilu"
#define REDUCTIONS "ReduceMean|ReduceL2|ReduceMax|ReduceMin"

enum { NEVER = 1000 };

/* The types of an operator's principal input: some from the start, and more from three opsets. */
static const struct {
    const char *operators;
    unsigned types;
    struct {
        int opset;
        unsigned types;
    } later[3];
} typings[] = {
    {"Conv|ConvTranspose|AveragePool|GlobalAveragePool|GlobalMaxPool|InstanceNormalization|Round|"
     "Sin|Cos|HardSigmoid|HardSwish",
     HU_IEEE,
     {{22, HU_BF16}}},
    {"Softmax|LogSoftmax|Sum|Floor|Ceil|Reciprocal|Sqrt|Exp|Log|Tanh|Sigmoid|Erf|Gelu|IsNaN|"
     "Dropout|LayerNormalization|RMSNormalization|GroupNormalization",
     HU_IEEE,
     {{13, HU_BF16}}},
    {"ReduceMean|ReduceSum|ReduceL2|MatMul|Gemm", HU_IEEE | HU_WIDE, {{13, HU_BF16}}},
    {"CumSum", HU_F32 | HU_F64 | HU_WIDE, {{14, HU_F16 | HU_BF16}}},
    {"BatchNormalization", HU_IEEE, {{14, HU_BF16}}},
    {"Add|Sub|Mul|Div", HU_IEEE | HU_WIDE, {{13, HU_BF16}, {14, HU_WHOLE}}},
    {"Mod|Abs|Sign|Less|Greater|ArgMax|ArgMin", HU_IEEE | HU_WHOLE, {{13, HU_BF16}}},
    {"LessOrEqual|GreaterOrEqual", HU_IEEE | HU_WHOLE, {{16, HU_BF16}}},
    {"Pow", HU_IEEE, {{12, HU_I32 | HU_I64}, {13, HU_BF16}}},
    {"Min|Max|Clip", HU_IEEE, {{12, HU_WHOLE}, {13, HU_BF16}}},
    {"Neg", HU_IEEE | HU_SIGNED, {{13, HU_BF16}}},
    {"Relu", HU_IEEE, {{13, HU_BF16}, {14, HU_SIGNED}}},
    {"LeakyRelu", HU_IEEE, {{16, HU_BF16}}},
    {"PRelu", HU_IEEE | HU_WIDE, {{16, HU_BF16}}},
    {"IsInf", HU_F32 | HU_F64, {{20, HU_F16 | HU_BF16}}},
    {"And|Or|Xor|Not", HU_B},
    {"BitwiseAnd|BitwiseOr|BitwiseXor|BitwiseNot", HU_WHOLE},
    {"BitShift", HU_UNSIGNED},
    {MOVES "|Upsample", HU_IEEE | HU_WHOLE | HU_B, {{13, HU_BF16}}},
    {"Pad", HU_IEEE | HU_WHOLE, {{13, HU_BF16 | HU_B}}},
    {"Where", HU_IEEE | HU_WHOLE | HU_B, {{16, HU_BF16}}},
    {"ConstantOfShape", HU_IEEE | HU_WHOLE | HU_B, {{20, HU_BF16}}},
    {"Range", HU_F32 | HU_F64 | HU_I16 | HU_I32 | HU_I64},
    {"MaxPool", HU_IEEE, {{12, HU_I8 | HU_U8}, {22, HU_BF16}}},
    {"ReduceMax|ReduceMin", HU_IEEE | HU_WIDE, {{12, HU_I8 | HU_U8}, {13, HU_BF16}, {20, HU_B}}},
};

typedef struct arrival {
    const char *operators;
    const char *names;
    int opset;
} arrival;

/* Those that are not listed are there from the oldest opset of a suite. */
static const arrival attribute_arrivals[] = {
    {"AveragePool", "dilations", 19},
    {"ReduceSum", "noop-with-empty-axes", 13},
    {REDUCTIONS, "noop-with-empty-axes", 18},
    {"ArgMax|ArgMin", "select-last-index", 12},
    {"BatchNormalization", "training-mode", 14},
    {"Split", "num-outputs", 18},
    {"Reshape", "allowzero", 14},
    {"GatherND", "batch-dims", 12},
    {"Resize", "axes|keep-aspect-ratio-policy", 18},
    {"Shape", "start|end", 15},
    {"Constant", "value-int|value-ints|value-float|value-floats", 12},
    {"Add|Sub|Mul|Div|Pow|PRelu|Equal|Less|Greater|And|Or|Xor|Gemm", "axis|broadcast", NEVER},
    {"BatchNormalization|Dropout|Upsample", "spatial|is-test|height-scale|width-scale", NEVER},
};

static const arrival input_arrivals[] = {
    {"ReduceSum|Squeeze|Unsqueeze", "axes", 13},
    {REDUCTIONS "|Pad", "axes", 18},
    {"Split", "split", 13},
    {"Dropout", "ratio|training_mode", 12},
};

static int arrival_of(const arrival *list, size_t count, const hu_op *op, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (hu_op_is(op, list[i].operators) && hu_is_among(name, list[i].names))
            return list[i].opset;
    return 0;
}

static int arrival_of_input(const hu_op *op, int input)
{
    return arrival_of(input_arrivals, HU_COUNT(input_arrivals), op,
                      hu_op_input_name(op, input).text);
}

bool hu_onnx_has_input(const hu_op *op, int input, int opset)
{
    return hu_op_is(op, "Pad") || opset >= arrival_of_input(op, input);
}

static hu_status check_arrived(hu_context *ctx, const hu_op *op, int opset, const char *what,
                               int first)
{
    if (first == NEVER)
        return hu_fail(ctx, HU_INVALID, "ONNX's %s has no %s at opset %d", op->onnx, what, opset);
    return opset < first ? hu_fail(ctx, HU_INVALID, "ONNX's %s has %s from opset %d, not at %d",
                                   op->onnx, what, first, opset)
                         : HU_OK;
}

hu_status hu_check_onnx_operator(hu_context *ctx, const hu_op *op, int opset)
{
    /* Its first form is withdrawn. */
    const int first = hu_op_is(op, "GroupNormalization") ? 21 : op->first_opset;
    return opset < first ? hu_fail(ctx, HU_INVALID, "ONNX has %s from opset %d, not at %d",
                                   op->onnx, first, opset)
                         : HU_OK;
}

static int arrival_of_type(const hu_op *op, hu_dtype dtype)
{
    for (size_t i = 0; i < HU_COUNT(typings); i++) {
        if (!hu_op_is(op, typings[i].operators))
            continue;
        if (typings[i].types >> dtype & 1)
            return 0;
        for (size_t step = 0; step < HU_COUNT(typings[i].later); step++)
            if (typings[i].later[step].types >> dtype & 1)
                return typings[i].later[step].opset;
    }
    return NEVER;
}

/* halfulp lets more be left out. */
static int required_inputs(const hu_op *op, int opset)
{
    if (hu_op_is(op, "InstanceNormalization|GroupNormalization") ||
        (hu_op_is(op, "Resize") && opset < 13))
        return 3;
    return hu_op_is(op, "LayerNormalization|RMSNormalization|CumSum") ? 2 : 0;
}

static hu_status check_types(hu_context *ctx, const hu_meaning *meaning)
{
    const hu_call *call = &meaning->call;
    const hu_op *op = call->op;
    const hu_dtype dtype = hu_op_is(op, "Constant|ConstantOfShape")
                               ? meaning->dtype
                               : call->inputs[hu_principal_input(op)]->dtype;
    HU_TRY(check_arrived(ctx, op, call->opset, hu_dtype_name(dtype), arrival_of_type(op, dtype)));
    if (hu_op_is(op, "Cast"))
        return check_arrived(ctx, op, call->opset, hu_dtype_name(meaning->dtype),
                             arrival_of_type(op, meaning->dtype));
    if (!hu_op_is(op, "Pow") || !call->inputs[1])
        return HU_OK;
    const hu_dtype exponent = call->inputs[1]->dtype;
    if (exponent == HU_BFLOAT16)
        return check_arrived(ctx, op, call->opset, "an exponent of bfloat16", 15);
    if (exponent != dtype)
        return check_arrived(ctx, op, call->opset, "an exponent of another type", 12);
    return HU_OK;
}

hu_status hu_check_onnx_node(hu_context *ctx, const hu_node *node, const hu_meaning *meaning)
{
    const hu_call *call = &meaning->call;
    const hu_op *op = node->op;
    for (int i = 0; i < op->attribute_count; i++)
        if (node->attributes[i].is_set)
            HU_TRY(check_arrived(ctx, op, call->opset, hu_onnx_name(&op->attributes[i]).text,
                                 arrival_of(attribute_arrivals, HU_COUNT(attribute_arrivals), op,
                                            op->attributes[i].option.name)));
    for (int i = 0; i < hu_op_input_count(op); i++) {
        const hu_list_text name = hu_op_input_name(op, i);
        if (call->inputs[i])
            HU_TRY(check_arrived(ctx, op, call->opset, name.text, arrival_of_input(op, i)));
        else if (i < required_inputs(op, call->opset))
            return hu_fail(ctx, HU_INVALID, "ONNX's %s needs %s at opset %d", op->onnx, name.text,
                           call->opset);
    }
    const int mode = hu_op_attribute_named(op, "mode");
    if (hu_op_is(op, "Pad") &&
        strcmp(hu_onnx_word(&op->attributes[mode], call->attributes[mode].word).text, "wrap") == 0)
        HU_TRY(check_arrived(ctx, op, call->opset, "the mode wrap", 19));
    return check_types(ctx, meaning);
}

bool hu_onnx_misinfers(const hu_meaning *meaning)
{
    return meaning->window.ceil_mode && meaning->window.padding != HU_PAD_GIVEN;
}
