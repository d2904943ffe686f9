/* What the draws gave to one group of outputs and got back, as a sum with an output for each draw.
 * It is what a guess at the group's order has to reproduce. */
#ifndef HU_AUDIT_REVEAL_EVIDENCE_H
#define HU_AUDIT_REVEAL_EVIDENCE_H

#include "audit/reveal/groups.h"
#include "audit/reveal/skeleton.h"

/* Start with {groups}, after the last draw. */
typedef struct hu_evidence {
    const hu_groups *groups;
    hu_sum sum;
    double *values[HU_ROLES]; /* a row for each draw; 0 in `a` for padding */
    const double *results;
    hu_tensor *computed; /* the last replay */
} hu_evidence;

/* In place of the group before. */
hu_status hu_evidence_load(hu_evidence *evidence, int group);
void hu_evidence_free(hu_evidence *evidence);

/* Whether the tree has every term of the group that is not padding. */
bool hu_evidence_is_covered(const hu_evidence *evidence, const hu_skeleton *skeleton);

/* Replays a tree with the accumulator, compensation and final step of `arithmetic`, and counts the
 * draws that it gets right. */
hu_status hu_evidence_replay(hu_evidence *evidence, const hu_skeleton *skeleton,
                             hu_order arithmetic, int *matches);

#endif
