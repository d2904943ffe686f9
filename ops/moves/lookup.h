/* Moves in which each axis of the output chooses its source on its own, from a table. */
#ifndef HU_OPS_MOVES_LOOKUP_H
#define HU_OPS_MOVES_LOOKUP_H

#include "ops/op.h"

#define HU_FILLED INT64_MIN /* in a table: there is no source, and the fill is taken */

/* Output (i, j, ...) is the element at offset tables[0][i] + tables[1][j] + ... of the source. */
typedef struct hu_lookup {
    hu_tensor source;             /* with the output's shape; its strides serve where no table is */
    int64_t *tables[HU_MAX_RANK]; /* from hu_alloc, or NULL */
    uint64_t fill;
} hu_lookup;

/* Gives an axis a table of this length, for the caller to fill. */
hu_status hu_lookup_add_table(hu_context *ctx, hu_lookup *lookup, int axis, int64_t length);

/* Has `plan` set up a lookup from a view of the first input, and then fills the output by it. */
typedef hu_status (*hu_lookup_plan)(hu_context *ctx, const hu_meaning *meaning, hu_lookup *lookup);
hu_status hu_look_up(hu_context *ctx, const hu_meaning *meaning, hu_lookup_plan plan,
                     hu_tensor *output);

#endif
