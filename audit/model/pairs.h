/* How far two results that both pass are from each other, and which is nearer the reference. */
#ifndef HU_AUDIT_MODEL_PAIRS_H
#define HU_AUDIT_MODEL_PAIRS_H

#include <jansson.h>

#include "audit/model/findings.h"
#include "audit/model/track.h"
#include "oracle/base/text.h"

/* With more runners than this, each is compared with the first only. */
enum { HU_MOST_CROSSED = 8 };

/* In one audit. A report goes through every result for each. */
enum { HU_MOST_RUNNERS = 256 };

/* Of two runners on one sample. Layers are given by their place in the findings. */
typedef struct hu_pair {
    size_t layers[2]; /* of one of the graph's outputs */
    bool has_parted;
    size_t parting[2]; /* the first layers up to there whose bits differ */
    hu_comparison comparison;
    double largest;    /* difference, over the elements that are finite in all three */
    double rms[2];     /* of each one's distance from the reference, over the same */
    int64_t nearer[2]; /* the elements on which each is the nearer */
} hu_pair;

/* Call it once every track has run a node, whose layers these are. `pending` starts as zeros at the
 * first node, and has count * HU_MOST_CROSSED entries. */
hu_status hu_compare_runners(hu_findings *findings, const hu_track *tracks, int count,
                             const hu_layer *layers, hu_pair *pending);

void hu_render_pairs(const hu_findings *findings, hu_text *text);
json_t *hu_json_pairs(const hu_findings *findings);

#endif
