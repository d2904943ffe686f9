/* A graph: named values, and the nodes that make them. An operator on the command line is a graph
 * of one node. */
#ifndef HU_OPS_GRAPH_H
#define HU_OPS_GRAPH_H

#include "ops/node.h"
#include "oracle/base/names.h"

enum { HU_NONE = -1, HU_UNKNOWN_LENGTH = -1 };
enum { HU_MOST_NODES = 1 << 20, HU_MOST_NODE_OUTPUTS = 1 << 16 };

/* What a model declares of a value. */
typedef struct hu_type {
    bool has_dtype;
    bool has_shape;
    hu_dtype dtype;
    hu_shape shape;             /* HU_UNKNOWN_LENGTH where a length is symbolic or not given */
    char *symbols[HU_MAX_RANK]; /* the names of such lengths, or NULL */
} hu_type;

/* Bytes of the model's file. */
typedef struct hu_excerpt {
    const unsigned char *data;
    size_t size;
} hu_excerpt;

typedef struct hu_graph_value {
    char *name;
    hu_type declared;
    hu_tensor *constant; /* an initializer, which for an input is only its default; or NULL */
    char *missing;       /* what halfulp lacks to hold it, as in "the type string"; or NULL */
    int producer;        /* a node, or HU_NONE */
    bool is_input;       /* whether it is among the graph's `inputs` */
    bool is_output;
    bool is_read; /* by some node */
} hu_graph_value;

typedef struct hu_indices {
    int *items;
    int count;
    size_t capacity;
} hu_indices;

typedef struct hu_graph_node {
    char *name; /* never empty: one that has none is called as in "Conv_3", by its position */
    char *type; /* "Conv", or "com.microsoft.FusedConv" for another domain */
    /* What halfulp lacks to run it, as in "LSTM" or "Resize with mode linear"; or NULL. Where it is
     * set, `node` is not to be used. */
    char *missing;
    hu_node node;
    hu_indices inputs; /* values, or HU_NONE for one that is left out */
    hu_indices outputs;
    hu_excerpt encoded; /* its NodeProto */
} hu_graph_node;

static inline bool hu_node_sums(const hu_graph_node *node)
{
    return !node->missing && node->node.op->kind == HU_KIND_SUM;
}

/* Start with {.ctx = ctx}. Everything in it is its own, and comes from hu_alloc. */
typedef struct hu_graph {
    hu_context *ctx;
    hu_graph_value *values;
    int value_count;
    size_t value_capacity;
    hu_names names; /* to values */
    hu_graph_node *nodes;
    int node_count;
    size_t node_capacity;
    hu_indices inputs;
    hu_indices outputs;
    /* Of a model; `file` is NULL for an operator. */
    hu_tensor *file; /* the bytes of the ModelProto; none if it was built in memory */
    char *path;
    int opset;
} hu_graph;

void hu_graph_free(hu_graph *graph);

/* The value of that name, or HU_NONE. */
int hu_graph_find(const hu_graph *graph, const char *name);

/* The value of the name's first `length` bytes, which is added if it is new. */
hu_status hu_graph_intern(hu_graph *graph, const char *name, size_t length, int *value);

/* Adds a node of all zeros. The pointer holds until the next is added. */
hu_status hu_graph_add_node(hu_graph *graph, hu_graph_node **node);

/* Refuses too many nodes, or makes room for so many in all. */
hu_status hu_graph_reserve_nodes(hu_graph *graph, size_t count);

/* Each adds a value to the graph's inputs or outputs, unless it is there. */
hu_status hu_graph_add_input(hu_graph *graph, int value);
hu_status hu_graph_add_output(hu_graph *graph, int value);

hu_status hu_indices_add(hu_context *ctx, hu_indices *indices, int index);

/* Ends the building: sets producers, and the nodes' input and output counts, and puts each node
 * after those that it reads, keeping their order if that is so already. Refuses a cycle, a value
 * that is made twice, and one that is read but never made. */
hu_status hu_graph_finish(hu_graph *graph);

/* Makes an empty graph that of one node, with a value for each input that is not NULL. The node is
 * copied as it is, so clear the copy before freeing the graph. */
hu_status hu_graph_of_node(const hu_node *node, hu_tensor *const *inputs, hu_graph *graph);

/* Has the nodes that make the graph's outputs round them to `dtype`. */
hu_status hu_graph_round_outputs_to(hu_graph *graph, hu_dtype dtype);

#endif
