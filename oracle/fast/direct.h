/* Adds up a block of outputs without first loading each one's terms, where the plan allows.
 */
#ifndef HU_ORACLE_FAST_DIRECT_H
#define HU_ORACLE_FAST_DIRECT_H

#include "oracle/fast/block.h"

/* Terms [first, end), in a pass of sums or a survey. */
void hu_add_directly(hu_worker *worker, const hu_block *block, hu_pass pass, int64_t first,
                     int64_t end);

static inline bool hu_has_direct_grain(const hu_plan *plan)
{
    return plan->access != HU_BY_LOADING && plan->splits == 1;
}

/* A number that is at most the grain of any term of the block that was added last. Needs no
 * refinement in between. */
double hu_direct_grain(const hu_worker *worker, const hu_block *block);

#endif
