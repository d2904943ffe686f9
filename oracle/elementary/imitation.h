/* Formulas in working precision; see oracle/working.h. */
#ifndef HU_ORACLE_ELEMENTARY_IMITATION_H
#define HU_ORACLE_ELEMENTARY_IMITATION_H

#include "oracle/elementary/kernels.h"
#include "oracle/working.h"

/* Fills in the block's values, and spoils its operands. */
void hu_imitate_formula(const hu_kernels *kernels, hu_formula formula, const hu_working *working,
                        hu_formula_block *block);

#endif
