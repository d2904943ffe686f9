/* The element of a graph's tensor that --at asks for. */
#ifndef HU_AUDIT_MODEL_FOCUS_H
#define HU_AUDIT_MODEL_FOCUS_H

#include "audit/element.h"
#include "ops/graph.h"

struct hu_findings;
struct hu_track;

typedef struct hu_focus {
    const hu_graph *graph;
    int value; /* HU_NONE where no tensor is named */
    int rank;
    int64_t index[HU_MAX_RANK]; /* negative from the end */
    bool has_looked;
    hu_verdict verdict; /* of the tensor that is shown */
    hu_closeup closeup;
} hu_focus;

/* Reads "[TENSOR:]I,J,...", and refuses an index that the shapes rule out, before any work. `given`
 * has the inputs and the constants. Clear the closeup even on failure. */
hu_status hu_focus_start(hu_focus *focus, const hu_graph *graph, const char *request,
                         hu_tensor *const *given);

/* Only reads it, into a focus that has its graph. */
hu_status hu_focus_read(hu_focus *focus, const char *request);

/* The row-major position of the element. An error says why the tensor has none. */
hu_status hu_focus_locate(const hu_focus *focus, int value, const hu_shape *shape,
                          int64_t *position);

/* Shows the element of the reference alone. */
hu_status hu_focus_on_reference(hu_focus *focus, hu_tensor *const *given, int sample);

/* After one sample's audit, whose layers are those from `first` on. It takes the place of an
 * earlier sample's element only if its tensor fails, and has a worse verdict. */
hu_status hu_focus_on_tracks(hu_focus *focus, const struct hu_findings *findings, size_t first,
                             const struct hu_track *tracks, int count);

#endif
