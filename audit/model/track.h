/* One runner's way through the graph, a node at a time. */
#ifndef HU_AUDIT_MODEL_TRACK_H
#define HU_AUDIT_MODEL_TRACK_H

#include "audit/model/stretch.h"
#include "ops/sweep.h"

/* The arrays have an entry for each value. */
typedef struct hu_track {
    const hu_graph *graph;
    const hu_runner *runner;
    /* The reference: from the graph's inputs, and from the dump only where halfulp cannot go. */
    hu_sweep global;
    hu_tensor **global_given;
    hu_need *global_wanted;
    bool is_self_made; /* so far it has taken nothing from the dump */
    /* The local reference: each node on the tensors that the runner gave it. */
    hu_sweep local;
    hu_tensor **local_given; /* retained */
    hu_need *local_wanted;
    /* Where nodes read 16-bit copies: what a runtime that never rounds them would hold, kept to
     * what rounds to the dump's tensors. Otherwise it has no graph. */
    hu_sweep wide;

    bool
        *is_known; /* the runner's own tensor is in the dump, or follows from it with no rounding */
    bool *is_copy; /* see hu_stretches */
    double *level; /* the largest relative error in the dump up to here */
    hu_probe *probes;
    int *visits; /* for each node, and a stack as long, to count the nodes of a stretch */
} hu_track;

/* `given` has the inputs and the constants. The first track leads the others, so that their
 * references are computed once. Free a track even on failure. */
hu_status hu_track_start(hu_track *track, const hu_graph *graph, hu_tensor *const *given,
                         const hu_runner *runner, const hu_track *first, bool wants_all);
void hu_track_free(hu_track *track);

/* Puts the dump's tensor for an output of the node that was last run into `local_given`, in the
 * type of `like`, or as the graph declares it if that is NULL. */
hu_status hu_track_take(hu_track *track, int value, const hu_tensor *like);

/* The wide sweep's result for an output of the last node, or NULL. */
const hu_tensor *hu_track_wide_result(const hu_track *track, int output);

/* Hands on an output that has been judged, to the nodes that read it. */
hu_status hu_track_hand_on(hu_track *track, int output, hu_verdict verdict);

/* Whether every input of the node is known. */
bool hu_track_knows_inputs(const hu_track *track, const hu_graph_node *node);

/* Records what follows for an output from the node's inputs. `meaning` is NULL if it was not run.
 */
void hu_track_inherit(hu_track *track, const hu_graph_node *node, int value,
                      const hu_meaning *meaning);

/* Counts the nodes between the layer and the tensors that are in the dump. */
void hu_track_measure_stretch(hu_track *track, hu_layer *layer);

#endif
