/* What ONNX Runtime 1.24.2 was found to refuse on a CPU, as it loads a model.
 * Test: assert_loads_or_is_marked, on every case of `core` and of `full`. */
#include "golden/expand/rules.h"

enum { NEWEST_OPSET = 25, NARROW = HU_I16 | HU_U16, LONG_UNSIGNED = HU_U32 | HU_U64 };

/* The types for which it has no kernel; but at the opsets from `first` to `last` it does without.
 */
static const struct {
    const char *operators;
    unsigned types;
    int first;
    int last;
} gaps[] = {
    {"ArgMax|ArgMin", NARROW | LONG_UNSIGNED},
    {"AveragePool|Conv|ConvTranspose|Cos|Erf|Gelu|GlobalAveragePool|GlobalMaxPool|"
     "InstanceNormalization",
     HU_F64},
    {"BitShift", HU_U16},
    {"Clip|Max|Min|Pad", NARROW},
    {"Clip", HU_F64, 12, NEWEST_OPSET},
    {"CumSum|ReduceMax|ReduceMean|ReduceMin|ReduceSum|PRelu", LONG_UNSIGNED},
    {"DepthToSpace", HU_B | (HU_WHOLE & ~HU_U8)},
    {"SpaceToDepth", HU_B | HU_WHOLE},
    {"Gemm", HU_WHOLE},
    {"HardSigmoid|HardSwish", HU_F64, 18, 18},
    {"LeakyRelu|PRelu", HU_F64 | HU_I32 | HU_I64, 16, 18},
    {"Relu", HU_I16},
    {"Relu", HU_I64, 18, 18},
    {"Resize|Upsample", HU_B | HU_F64 | HU_I64 | NARROW | LONG_UNSIGNED},
    {"Trilu", HU_WHOLE & ~HU_I64},
    {"Where", HU_B | HU_I8 | NARROW | LONG_UNSIGNED},
};

static bool lacks_type(const hu_op *op, int opset, hu_dtype dtype)
{
    if (dtype == HU_BFLOAT16)
        return !hu_op_is(op, "Cast|CastLike|Concat|Constant|ConstantOfShape|Flatten|Gather|"
                             "GatherElements|GatherND|Identity|IsInf|Reshape|Shape|Sign|Slice|"
                             "Split|Squeeze|Transpose|Unsqueeze") &&
               !(hu_op_is(op, "IsNaN") && opset >= 20);
    for (size_t i = 0; i < HU_COUNT(gaps); i++)
        if ((gaps[i].types >> dtype & 1) && hu_op_is(op, gaps[i].operators) &&
            (opset < gaps[i].first || opset > gaps[i].last))
            return true;
    return false;
}

static bool pads_a_whole_kernel(const hu_window *window)
{
    for (int i = 0; i < window->rank && window->padding == HU_PAD_GIVEN; i++)
        if (hu_max(window->axes[i].pad_begin, window->axes[i].pad_end) >= window->axes[i].kernel)
            return true;
    return false;
}

hu_list_text hu_onnxruntime_refusal(const hu_meaning *meaning, hu_dtype dtype)
{
    const hu_call *call = &meaning->call;
    /* Where it has no kernel it expands the function, which for this form needs no Erf. */
    const bool is_expanded =
        hu_op_is(call->op, "Gelu") && dtype == HU_FLOAT64 && call->attributes[0].word > 0;
    hu_list_text reason = {""};
    if (call->opset > NEWEST_OPSET)
        snprintf(reason.text, sizeof reason.text, "its newest opset is %d", NEWEST_OPSET);
    else if (!is_expanded && lacks_type(call->op, call->opset, dtype))
        snprintf(reason.text, sizeof reason.text, "it has no %s for %s at opset %d", call->op->onnx,
                 hu_dtype_name(dtype), call->opset);
    else if (hu_op_is(call->op, "AveragePool|MaxPool") && pads_a_whole_kernel(&meaning->window))
        snprintf(reason.text, sizeof reason.text, "it wants each pad smaller than the kernel");
    return reason;
}
