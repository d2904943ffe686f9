/* An operator with its attributes: what it means on some inputs, and its correctly rounded value.
 */
#ifndef HU_OPS_NODE_H
#define HU_OPS_NODE_H

#include "ops/op.h"

#define HU_OUTPUT_NAME "y"

/* Start with {.op = op}. */
typedef struct hu_node {
    const hu_op *op;
    hu_value attributes[HU_MAX_ATTRIBUTES]; /* those that were given */
    hu_dialect dialect;
    int opset;        /* 0 for the newest */
    int input_count;  /* 0 for as many as the descriptor names */
    int output_count; /* 0 for one */
    bool has_out_dtype;
    bool out_dtype_is_optional; /* a result that cannot have it is no error */
    hu_dtype out_dtype;
    hu_liberty reading;
} hu_node;

void hu_node_free(hu_context *ctx, hu_node *node);

/* The value given, else the default, else one that is not set. It owns nothing. */
hu_status hu_node_attribute(hu_context *ctx, const hu_node *node, int attribute, hu_value *value);

/* What can be told without inputs: HU_UNSUPPORTED for a use that halfulp lacks, and HU_INVALID for
 * too many inputs or outputs. An error does not name the operator. */
hu_status hu_node_check(hu_context *ctx, const hu_node *node);

/* The meaning of one output. `inputs` has at least HU_MAX_INPUTS entries, NULL where there is none,
 * and must outlive the meaning. An error names the operator. */
hu_status hu_node_infer(hu_context *ctx, const hu_node *node, hu_tensor *const *inputs, int output,
                        hu_meaning *meaning);

/* The correctly rounded output. That of a move may be a strided view, which holds on to its input.
 */
hu_status hu_evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor **output,
                      hu_tier_counts *counts);

/* The same, row-major and in memory of its own. */
hu_status hu_evaluate_dense(hu_context *ctx, const hu_meaning *meaning, hu_tensor **output,
                            hu_tier_counts *counts);

/* Like hu_evaluate, in working precision. */
hu_status hu_imitate(hu_context *ctx, const hu_meaning *meaning, const hu_working *working,
                     hu_tensor **output);

/* Whether the output can differ from the exact value. */
bool hu_meaning_rounds(const hu_meaning *meaning);

#endif
