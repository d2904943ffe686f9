/* Judges one output of a node, on the inputs that the runner itself gave it. */
#ifndef HU_AUDIT_MODEL_STEP_H
#define HU_AUDIT_MODEL_STEP_H

#include "audit/model/track.h"

/* One output of the node that a track has just run. */
typedef struct hu_step {
    hu_findings *findings;
    hu_track *track;
    const hu_graph_node *node;
    int output;
    hu_layer *layer;
    const char *refusal; /* why the node could not be run on the runner's inputs, or NULL */
} hu_step;

/* Gives the layer its result if the dump has the tensor, and hands that on to its readers. */
hu_status hu_take_step(const hu_step *at);

#endif
