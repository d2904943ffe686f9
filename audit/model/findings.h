/* What the audit of a graph finds: the model behind its reports. */
#ifndef HU_AUDIT_MODEL_FINDINGS_H
#define HU_AUDIT_MODEL_FINDINGS_H

#include "audit/html/gallery.h"
#include "audit/model/errors.h"
#include "ops/graph.h"

/* One label's tensors on one sample. */
typedef struct hu_runner {
    char *label;
    const char *source; /* for errors */
    int sample;
    hu_declaration declaration;
    const hu_named_tensor **dumped; /* for each value, or NULL */
    hu_tensor_list unmatched;       /* what the graph has no place for */
} hu_runner;

/* One output of one node, in one runner's dump or left out of it. */
typedef struct hu_layer {
    const hu_runner *runner;
    int value;
    hu_result *result; /* NULL if it is left out */
    bool has_errors;
    hu_errors errors;
    double arriving; /* the largest relative error in the dump on the way here */
    /* The nodes that are judged together, since the dump has none of the tensors between them. */
    int stretch_nodes;
    int stretch_start;
    double stretch_score; /* RMS error / the yardstick, or NaN where the test was not that */
} hu_layer;

/* The values of a tensor that float16 cannot hold. */
typedef struct hu_misfit {
    int64_t overflows;
    bool is_tiny; /* not zero, and all below the normal range */
    double largest;
} hu_misfit;

/* The first node that failed on inputs that are known, with its tensors. */
typedef struct hu_exhibit {
    hu_verdict verdict; /* HU_EXACT while there is none */
    int node;
    const hu_runner *runner;
    hu_tensor **tensors; /* the inputs, then the right outputs, then those that were got */
    size_t count;
} hu_exhibit;

/* Start with {.graph = graph}. Layers are in the order of samples, then nodes, then runners. */
typedef struct hu_findings {
    const hu_graph *graph;
    hu_layer *layers;
    size_t count;
    size_t capacity;
    hu_misfit *misfits;    /* for each value, if a runner declares float16 */
    struct hu_pair *pairs; /* see pairs.h */
    size_t pair_count;
    size_t pair_capacity;
    struct hu_focus *focus;                      /* the caller's, or NULL */
    const struct hu_chosen_order *const *orders; /* that are required, as a sweep takes them */
    bool wants_exhibit;
    hu_exhibit exhibit;
    hu_gallery gallery; /* of the layers that fail, and the outputs */
} hu_findings;

void hu_findings_free(hu_findings *findings);
void hu_exhibit_free(hu_context *ctx, hu_exhibit *exhibit);

/* The first layer with the worst verdict, among those of a label or, for NULL, among all. NULL if
 * none is in a dump. */
const hu_layer *hu_deciding_layer(const hu_findings *findings, const char *label);

/* The layer, likewise, where the relative error grows most; NULL if there is none anywhere. */
const hu_layer *hu_growing_layer(const hu_findings *findings, const char *label);

static inline const hu_graph_node *hu_layer_node(const hu_findings *findings, const hu_layer *layer)
{
    return &findings->graph->nodes[findings->graph->values[layer->value].producer];
}

/* For a layer that the dump leaves out: nothing was computed for it. */
hu_result hu_absent_result(const hu_findings *findings, const hu_layer *layer);

/* Its node's name, or the tensor's where the node has several outputs. */
const char *hu_layer_name(const hu_findings *findings, const hu_layer *layer);

/* Offers a layer that has its verdict to the gallery, if it fails or is one of the last.
 * `from_inputs` is the reference from the model's inputs, or NULL. */
hu_status hu_portray_layer(hu_findings *findings, const hu_layer *layer,
                           const hu_evaluated *evaluated, hu_tensor *got, hu_tensor *from_inputs);

#endif
