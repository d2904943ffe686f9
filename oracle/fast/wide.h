/* Tiers 3 and 4 for a block: a tile at a time where many outputs are open, else one by one. */
#ifndef HU_ORACLE_FAST_WIDE_H
#define HU_ORACLE_FAST_WIDE_H

#include "oracle/fast/block.h"

/* Stores the outputs that the worker's results leave open, or with `all` every one, and counts the
 * tiers that settled them. Changes the worker's spans. */
void hu_settle_open(hu_worker *worker, const hu_block *block, bool all, hu_tensor *output);

#endif
