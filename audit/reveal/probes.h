/* Puts questions to one group of outputs, as many in a call as it has lanes: outputs that share no
 * element of one operand. The other operand is constant. */
#ifndef HU_AUDIT_REVEAL_PROBES_H
#define HU_AUDIT_REVEAL_PROBES_H

#include "audit/reveal/groups.h"

/* A sum of zeros, but for these. A leaf is a term's number, or the box's `terms` for the bias. */
typedef struct hu_probe {
    int count;
    int64_t leaves[3];
    double values[3];
    const int64_t *ones; /* terms that are the prober's `one`, unless listed above */
    int64_t one_count;
    double answer; /* the result, times the divisor */
    bool is_answered;
} hu_probe;

typedef struct hu_lane {
    int64_t output;
    int64_t origin;
    hu_probe *probe; /* that it holds */
} hu_lane;

typedef struct hu_prober {
    hu_box *box;
    int64_t divisor;
    int64_t *leaves; /* the terms that are not padding, then the bias if there is one */
    int64_t leaf_count;
    int64_t term_count;
    /* Adding `most_ones` times `one` to `huge` changes nothing, and so many can be counted in a
     * result. */
    double huge;
    double one;
    int64_t most_ones;
    double factor;     /* the value of the other operand: 1 at first */
    double background; /* of the terms that a probe does not list: +0 at first */

    hu_role role;
    hu_term_place *places;
    hu_lane *lanes;
    int64_t lane_count;
} hu_prober;

/* Free it even on failure. */
hu_status hu_prober_start(hu_prober *prober, const hu_groups *groups, int group);
void hu_prober_free(hu_prober *prober);

hu_status hu_ask(hu_prober *prober, hu_probe *probes, int64_t count);

#endif
