/* From one combination of a suite's values to a case. A combination is a JSON object of strings. */
#ifndef HU_GOLDEN_EXPAND_DRAFT_H
#define HU_GOLDEN_EXPAND_DRAFT_H

#include "golden/data/drawing.h"

/* Whether a key of a combination belongs to no operator. */
bool hu_is_case_key(const char *name);

/* What a key is to an operator: an attribute, an input, or both as the opset has it. */
typedef struct hu_key {
    int attribute; /* or HU_NONE */
    int input;
    bool is_constant; /* an input whose value is written as an attribute's is */
    bool is_list;
} hu_key;

hu_status hu_find_key(hu_context *ctx, const hu_op *op, const char *name, hu_key *key);

/* Set the first group, and leave the rest zero. */
typedef struct hu_case_draft {
    hu_context *ctx;
    const json_t *combination;
    uint64_t seed;
    bool shapes_only; /* then the case has its name and entry, but no marks and no elements */

    bool is_misfit; /* it failed though each value is well written: they do not go together */
    hu_node node;
    hu_dtype dtype;
    hu_data_kind data;
    hu_tensor *inputs[HU_MOST_CASE_INPUTS];
    /* How each is written, unless it is a constant or is to be drawn. */
    const char *sources[HU_MOST_CASE_INPUTS];
    bool is_constant[HU_MOST_CASE_INPUTS];
} hu_case_draft;

/* Fills an empty case, which is to be freed even on failure. */
hu_status hu_draft_case(hu_case_draft *draft, hu_golden_case *golden);

/* ---- Its steps ---- */

/* Sets the node and the inputs. Those that are to be drawn are zeros. */
hu_status hu_read_combination(hu_case_draft *draft);

/* Fills an empty graph with the ONNX model of the node, as it is read back from its bytes. */
hu_status hu_model_of_draft(hu_case_draft *draft, hu_graph *graph, hu_tensor_list *inputs);

/* The inputs of a model's one node, from its constants and `inputs`; and the meaning on them. */
hu_status hu_infer_single(const hu_graph *graph, const hu_tensor_list *inputs,
                          hu_tensor *found[HU_MOST_CASE_INPUTS], hu_meaning *meaning);

#endif
