/* Finds where an output hangs on a point that the specification leaves open. */
#ifndef HU_GOLDEN_OPEN_POINTS_H
#define HU_GOLDEN_OPEN_POINTS_H

#include "golden/case.h"

/* A hu_output_visitor. `is_open` has a bool for each cause, and those that apply are set. */
void hu_note_open_points(void *is_open, const hu_meaning *meaning, const hu_tensor *output);

#endif
