/* One case of a golden suite, in memory: an ONNX model, its inputs, and the correctly rounded
 * outputs. An operator is a model of one node, so there is only this one kind. */
#ifndef HU_GOLDEN_CASE_H
#define HU_GOLDEN_CASE_H

#include "golden/json.h"
#include "ops/graph.h"

/* In the order of the enums. */
#define HU_DATA_KINDS "ordinary|images|cancelling|ties|subnormal|near-overflow|inf-nan|order-free"
#define HU_GOLDEN_FORMATS "onnx|npy|raw|c"

typedef enum hu_data_kind {
    HU_DATA_ORDINARY,
    HU_DATA_IMAGES,
    HU_DATA_CANCELLING,
    HU_DATA_TIES,
    HU_DATA_SUBNORMAL,
    HU_DATA_NEAR_OVERFLOW,
    HU_DATA_INF_NAN,
    HU_DATA_ORDER_FREE, /* of a sum: each term and each partial sum is exact in the case's type */
    HU_DATA_GIVEN       /* the user's own, or written out in the suite */
} hu_data_kind;

typedef enum hu_golden_format {
    HU_GOLDEN_ONNX,
    HU_GOLDEN_NPY,
    HU_GOLDEN_RAW,
    HU_GOLDEN_C
} hu_golden_format;

/* For use inside a printf call. */
hu_list_text hu_data_kind_name(hu_data_kind kind);
hu_list_text hu_golden_format_name(hu_golden_format format);

/* Start with {.graph = {.ctx = ctx}}. Everything in it is its own. */
typedef struct hu_golden_case {
    char *name;     /* of its folder: a C identifier that starts with "test_" */
    hu_graph graph; /* whose `file` has the bytes of model.onnx */
    /* Row-major, named and ordered as in the graph. An input with a default may be left out. */
    hu_tensor_list inputs;
    hu_tensor_list outputs;
    hu_data_kind data;
    json_t *entry; /* in the manifest: what the case is, and its marks */
} hu_golden_case;

void hu_golden_case_free(hu_golden_case *golden);

/* Fills an array with an entry for each value of the graph: the inputs, the constants, and NULL for
 * the rest. It takes no references. */
hu_status hu_golden_case_given(const hu_golden_case *golden, hu_tensor **given);

/* Appends the correctly rounded outputs, by the context's engine. */
hu_status hu_golden_case_evaluate(const hu_golden_case *golden, hu_tensor_list *outputs);

/* The same, showing `visit` each output of each node that is computed. */
typedef void (*hu_output_visitor)(void *user, const hu_meaning *meaning, const hu_tensor *output);
hu_status hu_golden_case_visit(const hu_golden_case *golden, hu_output_visitor visit, void *user,
                               hu_tensor_list *outputs);

/* Files in memory are a hu_tensor_list: each is a uint8 tensor, named by its path. */
hu_status hu_golden_add_file(hu_context *ctx, hu_tensor_list *files, const char *path,
                             const void *data, size_t size);

#endif
