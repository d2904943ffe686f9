/* What ONNX allows of a node at each opset, which is less than halfulp evaluates; and what ONNX
 * Runtime loads, which is less again. */
#ifndef HU_GOLDEN_EXPAND_RULES_H
#define HU_GOLDEN_EXPAND_RULES_H

#include "golden/data/drawing.h"
#include "io/onnx/case.h"

enum { HU_OLDEST_CASE_OPSET = 11 };

/* Whether something that is a flag too is an input at this opset, and not an attribute. */
bool hu_onnx_has_input(const hu_op *op, int input, int opset);

hu_status hu_check_onnx_operator(hu_context *ctx, const hu_op *op, int opset);
hu_status hu_check_onnx_node(hu_context *ctx, const hu_node *node, const hu_meaning *meaning);

/* Whether ONNX's shape inference may give other lengths than its specification does. */
bool hu_onnx_misinfers(const hu_meaning *meaning);

/* Why the CPU provider of ONNX Runtime 1.24 cannot load the node; empty if it can. */
hu_list_text hu_onnxruntime_refusal(const hu_meaning *meaning, hu_dtype dtype);

/* Sets of types, for the tables. */
enum {
    HU_F16 = 1 << HU_FLOAT16,
    HU_BF16 = 1 << HU_BFLOAT16,
    HU_F32 = 1 << HU_FLOAT32,
    HU_F64 = 1 << HU_FLOAT64,
    HU_I8 = 1 << HU_INT8,
    HU_I16 = 1 << HU_INT16,
    HU_I32 = 1 << HU_INT32,
    HU_I64 = 1 << HU_INT64,
    HU_U8 = 1 << HU_UINT8,
    HU_U16 = 1 << HU_UINT16,
    HU_U32 = 1 << HU_UINT32,
    HU_U64 = 1 << HU_UINT64,
    HU_B = 1 << HU_BOOL,
    HU_IEEE = HU_F16 | HU_F32 | HU_F64,
    HU_SIGNED = HU_I8 | HU_I16 | HU_I32 | HU_I64,
    HU_UNSIGNED = HU_U8 | HU_U16 | HU_U32 | HU_U64,
    HU_WHOLE = HU_SIGNED | HU_UNSIGNED,
    HU_WIDE = HU_I32 | HU_I64 | HU_U32 | HU_U64
};

#endif
