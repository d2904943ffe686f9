/* The elementwise operators. They differ only in data, so they share this file. */
#include "ops/elementwise/elementwise.h"
#include "ops/families.h"
#include "ops/rivals/rivals.h"

#define AXIS                                                                                       \
    {                                                                                              \
        {"axis", "A", "line the second input up with the first from this axis, not from the end"}, \
            HU_NUMBER, -HU_MAX_RANK, HU_MAX_RANK                                                   \
    }

static const hu_attribute of_opset_6[] = {
    [HU_ALIGN_AXIS] = AXIS,
    [HU_ALIGN_BROADCAST] = {{"broadcast", NULL, "as at opset 6: only the second input broadcasts"},
                            HU_SWITCH,
                            .defaults = {"false"}},
};
static const hu_attribute of_prelu[] = {[HU_ALIGN_AXIS] = AXIS};
static const hu_attribute of_leaky_relu[] = {
    {{"alpha", "A", "the slope below zero"}, HU_REAL, .defaults = {"0.01"}},
};
static const hu_attribute of_hard_sigmoid[] = {
    {{"alpha", "A", "the slope"}, HU_REAL, .defaults = {"0.16666667", [HU_LIKE_ONNX] = "0.2"}},
    {{"beta", "B", "the value at zero"}, HU_REAL, .defaults = {"0.5"}},
};
static const hu_attribute of_gelu[] = {
    {{"approximate", "none|tanh", "use the formula with erf, or that with tanh"},
     HU_WORD,
     .words = "none|tanh",
     .defaults = {"none"}},
};
static const hu_attribute of_clip[] = {
    {{"min", "LOW", "the lower bound, if it is no input"}, HU_REAL},
    {{"max", "HIGH", "the upper bound, if it is no input"}, HU_REAL},
};
static const hu_attribute of_mod[] = {
    {{"fmod", NULL, "take the sign of a, not of b; floats need it"},
     HU_SWITCH,
     .defaults = {"false"}},
};
static const hu_attribute of_is_inf[] = {
    {{"detect-negative", NULL, "count -Inf"}, HU_SWITCH, .defaults = {"true"}},
    {{"detect-positive", NULL, "count +Inf"}, HU_SWITCH, .defaults = {"true"}},
};
static const hu_attribute of_bit_shift[] = {
    {{"direction", "left|right", "which way the bits move"}, HU_WORD, .words = "left|right"},
};
/* The last two concern only float8 types. */
static const hu_attribute of_cast[] = {
    {{"to", "TYPE", "the output's type"}, HU_TYPE},
    {{"saturate"}, HU_IGNORED},
    {{"round-mode"}, HU_IGNORED},
};

#define OP(own, onnx_name, opset, text, ...)                                           \
    &(const hu_op)                                                                     \
    {                                                                                  \
        .name = (own), .onnx = (onnx_name), .first_opset = (opset), .summary = (text), \
        .kind = HU_KIND_FUNCTION, __VA_ARGS__                                          \
    }
#define IS(...)                                                      \
    .infer = hu_infer_elementwise, .detail = &(const hu_elementwise) \
    {                                                                \
        __VA_ARGS__                                                  \
    }
#define WITH(table) .attributes = (table), .attribute_count = (int)HU_COUNT(table)

#define UNARY .inputs = {"x|input"}, .required_inputs = 1
#define BINARY .inputs = {"a|x|input", "b|y|other"}, .required_inputs = 2
#define VARIADIC .inputs = {"x|input|data"}, .required_inputs = 1, .repeats_input = true
#define OLD_BINARY(formula, types) BINARY, WITH(of_opset_6), IS(formula, types, .aligns = true)

static const hu_elementwise cast = {HU_COPY, .operands = 1};

// clang-format off
static const hu_op *const operators[] = {
    OP("add", "Add", 0, "a + b", OLD_BINARY(HU_ADD, HU_NUMERIC)),
    OP("sub", "Sub", 0, "a - b", OLD_BINARY(HU_SUB, HU_NUMERIC)),
    OP("mul", "Mul", 0, "a * b", OLD_BINARY(HU_MUL, HU_NUMERIC)),
    OP("div", "Div", 0, "a / b, truncated for integers", OLD_BINARY(HU_DIV, HU_NUMERIC)),
    OP("mod", "Mod", 10, "the remainder of a / b",
       BINARY, WITH(of_mod), IS(HU_MOD, HU_NUMERIC, .variant = HU_FMOD)),
    OP("pow", "Pow", 0, "a to the power b", OLD_BINARY(HU_POW, HU_NUMERIC)),
    OP("sum", "Sum", 0, "the sum of any number of inputs", VARIADIC, IS(HU_ADD, HU_FLOATS)),
    OP("min", "Min", 0, "the least of any number of inputs", VARIADIC, IS(HU_MIN, HU_NUMERIC)),
    OP("max", "Max", 0, "the greatest of any number of inputs", VARIADIC, IS(HU_MAX, HU_NUMERIC)),
    OP("clip", "Clip", 0, "x kept between two bounds",
       .inputs = {"x|input", "min", "max"}, .required_inputs = 1,
       WITH(of_clip), IS(HU_CLIP, HU_NUMERIC, .operands = 3)),
    OP("neg", "Neg", 0, "-x", UNARY, IS(HU_NEG, HU_NUMERIC)),
    OP("abs", "Abs", 0, "|x|", UNARY, IS(HU_ABS, HU_NUMERIC)),
    OP("sign", "Sign", 9, "-1, 0 or 1", UNARY, IS(HU_SIGN, HU_NUMERIC)),
    OP("floor", "Floor", 0, "round down to an integer", UNARY, IS(HU_FLOOR, HU_FLOATS)),
    OP("ceil", "Ceil", 0, "round up to an integer", UNARY, IS(HU_CEIL, HU_FLOATS)),
    OP("round", "Round", 11, "round to an integer, ties to even", UNARY, IS(HU_ROUND, HU_FLOATS)),
    OP("reciprocal", "Reciprocal", 0, "1 / x", UNARY, IS(HU_RECIPROCAL, HU_FLOATS)),
    OP("sqrt", "Sqrt", 0, "square root", UNARY, IS(HU_SQRT, HU_FLOATS)),
    OP("exp", "Exp", 0, "exponential", UNARY, IS(HU_EXP, HU_FLOATS)),
    OP("log", "Log", 0, "natural logarithm", UNARY, IS(HU_LOG, HU_FLOATS)),
    OP("sin", "Sin", 7, "sine", UNARY, IS(HU_SIN, HU_FLOATS)),
    OP("cos", "Cos", 7, "cosine", UNARY, IS(HU_COS, HU_FLOATS)),
    OP("erf", "Erf", 9, "error function", UNARY, IS(HU_ERF, HU_FLOATS)),
    OP("tanh", "Tanh", 0, "hyperbolic tangent", UNARY, IS(HU_TANH, HU_FLOATS)),
    OP("sigmoid", "Sigmoid", 0, "1 / (1 + exp(-x))", UNARY, IS(HU_SIGMOID, HU_FLOATS)),
    OP("gelu", "Gelu", 20, "x (1 + erf(x / sqrt(2))) / 2, or the form with tanh",
       UNARY, WITH(of_gelu), IS(HU_GELU, HU_FLOATS, .variant = HU_GELU_TANH),
       .rivals = hu_gelu_rivals),
    OP("relu", "Relu", 0, "max(x, 0)", UNARY, IS(HU_RELU, HU_NUMERIC)),
    OP("leaky_relu", "LeakyRelu", 0, "x, times alpha where it is negative",
       UNARY, WITH(of_leaky_relu), IS(HU_PRELU, HU_FLOATS, .operands = 2)),
    OP("prelu", "PRelu", 0, "x, times a slope where it is negative",
       .inputs = {"x|input", "slope|weight"}, .required_inputs = 2,
       WITH(of_prelu), IS(HU_PRELU, HU_NUMERIC, .aligns = true)),
    OP("hard_sigmoid", "HardSigmoid", 0, "alpha x + beta, kept between 0 and 1",
       UNARY, WITH(of_hard_sigmoid), IS(HU_HARD_SIGMOID, HU_FLOATS, .operands = 3)),
    OP("hard_swish", "HardSwish", 14, "x max(0, min(1, x / 6 + 1 / 2))",
       UNARY, IS(HU_HARD_SWISH, HU_FLOATS)),
    OP("cast", "Cast", 0, "x in another type",
       UNARY, WITH(of_cast), .infer = hu_infer_cast, .detail = &cast),
    OP("cast_like", "CastLike", 15, "x in the type of another tensor",
       .inputs = {"x|input", "target_type"}, .required_inputs = 2,
       .attributes = of_cast + 1, .attribute_count = 2, .infer = hu_infer_cast, .detail = &cast),
    OP("equal", "Equal", 0, "a == b", OLD_BINARY(HU_EQUAL, HU_NUMERIC | HU_BOOLS)),
    OP("less", "Less", 0, "a < b", OLD_BINARY(HU_LESS, HU_NUMERIC)),
    OP("less_or_equal", "LessOrEqual", 12, "a <= b", BINARY, IS(HU_LESS_OR_EQUAL, HU_NUMERIC)),
    OP("greater", "Greater", 0, "a > b", OLD_BINARY(HU_GREATER, HU_NUMERIC)),
    OP("greater_or_equal", "GreaterOrEqual", 12, "a >= b",
       BINARY, IS(HU_GREATER_OR_EQUAL, HU_NUMERIC)),
    OP("is_nan", "IsNaN", 9, "whether x is NaN", UNARY, IS(HU_IS_NAN, HU_FLOATS)),
    OP("is_inf", "IsInf", 10, "whether x is infinite",
       UNARY, WITH(of_is_inf), IS(HU_IS_INF, HU_FLOATS, .operands = 3)),
    OP("and", "And", 0, "logical and", OLD_BINARY(HU_AND, HU_BOOLS)),
    OP("or", "Or", 0, "logical or", OLD_BINARY(HU_OR, HU_BOOLS)),
    OP("xor", "Xor", 0, "logical exclusive or", OLD_BINARY(HU_XOR, HU_BOOLS)),
    OP("not", "Not", 0, "logical not", UNARY, IS(HU_NOT, HU_BOOLS)),
    OP("bitwise_and", "BitwiseAnd", 18, "a & b", BINARY, IS(HU_AND, HU_INTEGERS)),
    OP("bitwise_or", "BitwiseOr", 18, "a | b", BINARY, IS(HU_OR, HU_INTEGERS)),
    OP("bitwise_xor", "BitwiseXor", 18, "a ^ b", BINARY, IS(HU_XOR, HU_INTEGERS)),
    OP("bitwise_not", "BitwiseNot", 18, "~x", UNARY, IS(HU_NOT, HU_INTEGERS)),
    OP("bit_shift", "BitShift", 11, "a << b or a >> b",
       BINARY, WITH(of_bit_shift), IS(HU_SHIFT_LEFT, HU_UNSIGNED, .variant = HU_SHIFT_RIGHT)),
    NULL,
};
// clang-format on

const hu_family hu_elementwise_family = {"Elementwise", operators};
