/* A sweep runs a graph a node at a time, so that several can keep step. A tensor is let go after
 * its last use. */
#ifndef HU_OPS_SWEEP_H
#define HU_OPS_SWEEP_H

#include "ops/mode.h"
#include "ops/schedule.h"

/* Set the first group, and leave the rest zero. The arrays have an entry for each value. */
typedef struct hu_sweep {
    const hu_graph *graph;
    hu_tensor *const
        *given; /* what readers see instead of what is computed; the inputs, at least */
    const hu_need *wanted;
    hu_mode mode;
    /* A node that is missing, or whose inputs do not fit, fails only what depends on it. */
    bool keeps_going;
    /* A sweep in the same mode that has just done the same node, and whose results are taken where
     * the inputs are the same tensors; or NULL. */
    const struct hu_sweep *leader;
    /* NULL, or for each node NULL or the order of its sum, which then stands for the mode. */
    const struct hu_chosen_order *const *orders;
    const hu_format *order_accumulator; /* as hu_fit_order takes it */

    hu_tier_counts counts;
    hu_demand *demands;
    hu_tensor **live;
    int *blamed; /* for a value that could not be computed, the one where that began */
    /* Of the node that was last run: */
    int node;
    hu_tensor **inputs;  /* as hu_node_infer takes them */
    hu_tensor **results; /* NULL for an output that was not computed */
    hu_status refusal;   /* with `keeps_going`, why it failed; the context's error says more */
    bool was_ordered;    /* it has an order, and is a sum of floats */
} hu_sweep;

/* Free the sweep even on failure. */
hu_status hu_sweep_start(hu_sweep *sweep);
void hu_sweep_free(hu_sweep *sweep);

/* Nodes are run in order, each once. A result of which only the shape is needed is all zeros. */
hu_status hu_sweep_node(hu_sweep *sweep, int number);

/* Has later nodes read `tensor`, which it takes over, in place of a result of the last node. */
void hu_sweep_replace(hu_sweep *sweep, int output, hu_tensor *tensor);

/* The meaning of an output of the node that was last run, on its inputs as they were given. */
hu_status hu_sweep_meaning(const hu_sweep *sweep, int output, hu_meaning *meaning);

/* Says that the calling thread is at `done` of a `stage` that spans many nodes, which then stands
 * for their own progress; a NULL stage ends that. */
hu_status hu_sweep_progress(hu_context *ctx, const char *stage, double done);

#endif
