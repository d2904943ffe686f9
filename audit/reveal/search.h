/* Finds one group's tree by probing. */
#ifndef HU_AUDIT_REVEAL_SEARCH_H
#define HU_AUDIT_REVEAL_SEARCH_H

#include "audit/reveal/probes.h"
#include "audit/reveal/skeleton.h"

/* Starts and fills the skeleton, with its fused terms. Where the answers fit no tree, it is left
 * with no `nodes`. A tree that fits them is only a guess until it has been replayed. */
hu_status hu_search_tree(hu_prober *prober, uint64_t seed, hu_skeleton *skeleton);

#endif
