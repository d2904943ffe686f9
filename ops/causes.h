/* The causes that an audit can name. They stand here so that an operator can offer its own. */
#ifndef HU_OPS_CAUSES_H
#define HU_OPS_CAUSES_H

typedef enum hu_cause_kind {
    HU_OF_PRECISION,  /* makes a result imprecise */
    HU_OF_CONVENTION, /* another reading of the operator, which is wrong here */
    HU_OF_INFERRED,   /* worked out from the faulty elements themselves */
    HU_OF_PASSING     /* named, though nothing fails by it */
} hu_cause_kind;

/* The three input precisions come first. */
#define HU_EACH_CAUSE(X)                                         \
    X(TF32_INPUTS, "tf32-inputs", PRECISION)                     \
    X(FLOAT16_INPUTS, "float16-inputs", PRECISION)               \
    X(BFLOAT16_INPUTS, "bfloat16-inputs", PRECISION)             \
    X(INTERMEDIATE_OVERFLOW, "intermediate-overflow", PRECISION) \
    X(FAST_CONVOLUTION, "fast-convolution", PRECISION)           \
    X(FLOAT16_ACCUMULATOR, "float16-accumulator", PRECISION)     \
    X(BFLOAT16_ACCUMULATOR, "bfloat16-accumulator", PRECISION)   \
    X(ACCUMULATOR_TRUNCATES, "accumulator-truncates", PRECISION) \
    X(OUTPUT_TRUNCATED, "output-truncated", PRECISION)           \
    X(FLUSH_TO_ZERO, "flush-to-zero", PRECISION)                 \
    X(COUNT_INCLUDE_PAD, "count-include-pad", CONVENTION)        \
    X(DIVISOR_FULL_KERNEL, "divisor-full-kernel", CONVENTION)    \
    X(CEIL_MODE, "ceil-mode", CONVENTION)                        \
    X(SAME_UPPER, "same-upper", CONVENTION)                      \
    X(SAME_LOWER, "same-lower", CONVENTION)                      \
    X(SYMMETRIC_PADDING, "symmetric-padding", CONVENTION)        \
    X(KERNEL_FLIPPED, "kernel-flipped", CONVENTION)              \
    X(LAYOUT, "layout", CONVENTION)                              \
    X(BIAS_MISSING, "bias-missing", CONVENTION)                  \
    X(SLICE_STEP_IGNORED, "slice-step-ignored", CONVENTION)      \
    X(SLICE_CLAMP, "slice-clamp", CONVENTION)                    \
    X(GELU_TANH, "gelu-tanh", CONVENTION)                        \
    X(PADDING_IGNORED, "padding-ignored", CONVENTION)            \
    X(PADS_MISORDERED, "pads-misordered", CONVENTION)            \
    X(PADDED_WITH_ZEROS, "padded-with-zeros", CONVENTION)        \
    X(DILATION_IGNORED, "dilation-ignored", CONVENTION)          \
    X(STRIDE_DEFAULT, "stride-default", CONVENTION)              \
    X(TRANSPOSED_OPERAND, "transposed-operand", CONVENTION)      \
    X(FACTOR_IGNORED, "factor-ignored", CONVENTION)              \
    X(SLICE_REVERSED, "slice-reversed", CONVENTION)              \
    X(SLICE_SHRINK, "slice-shrink", CONVENTION)                  \
    X(KEEPDIMS, "keepdims", CONVENTION)                          \
    X(AXIS, "axis", CONVENTION)                                  \
    X(SOFTMAX_FLATTENED, "softmax-flattened", CONVENTION)        \
    X(UNBIASED_VARIANCE, "unbiased-variance", CONVENTION)        \
    X(EPSILON, "epsilon", CONVENTION)                            \
    X(MODE, "mode", CONVENTION)                                  \
    X(RESHAPED, "reshaped", CONVENTION)                          \
    X(DIVISOR, "divisor", INFERRED)                              \
    X(REGION, "region", INFERRED)                                \
    X(SOURCE, "source", INFERRED)                                \
    X(ORDER, "order", PASSING)                                   \
    X(PADDING_SKIPPED, "padding-skipped", PASSING)               \
    X(ROUNDED_BEFORE_BIAS, "rounded-before-bias", PASSING)       \
    X(WIDER_INTERMEDIATE, "wider-intermediate", PASSING)         \
    X(ONE_PASS_VARIANCE, "one-pass-variance", PASSING)           \
    X(NAN_IGNORED, "nan-ignored", PASSING)                       \
    X(UNSPECIFIED, "unspecified", PASSING)                       \
    X(RECIPROCAL, "reciprocal", PASSING)                         \
    X(CEIL_KEEPS_LAST_WINDOW, "ceil-keeps-last-window", PASSING) \
    X(SAME_CROPS, "same-crops", PASSING)                         \
    X(VALID_FLOORS, "valid-floors", PASSING)                     \
    X(SAME_FALLS_SHORT, "same-falls-short", PASSING)             \
    X(ODD_PAD_SWAPPED, "odd-pad-swapped", PASSING)               \
    X(PRODUCT_SKIPPED, "product-skipped", PASSING)               \
    X(GAPS_MULTIPLIED, "gaps-multiplied", PASSING)               \
    X(NEAR_SOURCE, "near-source", PASSING)                       \
    X(ROUNDED_LENGTH, "rounded-length", PASSING)                 \
    X(SCALE_OF_LENGTHS, "scale-of-lengths", PASSING)

#define HU_CAUSE_ID(id, name, kind) HU_CAUSE_##id,
typedef enum hu_cause_id { HU_EACH_CAUSE(HU_CAUSE_ID) HU_CAUSES } hu_cause_id;

#endif
