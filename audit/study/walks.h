/* Plain loops over the terms in a sequence that no name of the catalogue has: sorted or shuffled.
 * The bias is one of the terms. */
#ifndef HU_AUDIT_STUDY_WALKS_H
#define HU_AUDIT_STUDY_WALKS_H

#include "audit/study/addends.h"
#include "audit/study/methods.h"

/* Fills an empty tree. */
hu_status hu_walk_tree(const hu_method *method, const hu_addends *addends, hu_tree *tree);

/* The permutation of "shuffled-`number`". */
void hu_shuffle(uint64_t seed, int64_t number, uint64_t *items, int64_t count);

#endif
