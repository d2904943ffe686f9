/* The registry's parts: each folder of ops/ lists its operators in its list.c. */
#ifndef HU_OPS_FAMILIES_H
#define HU_OPS_FAMILIES_H

#include "ops/op.h"

typedef struct hu_family {
    const char *title;
    const hu_op *const *operators; /* ends in NULL */
} hu_family;

extern const hu_family hu_sum_family, hu_normalize_family, hu_elementwise_family, hu_move_family;

/* NULL past the last. */
const hu_family *hu_family_at(size_t index);

/* For a list.c whose OPERATORS(X) gives X each name that follows hu_op_. */
#define HU_DECLARE_OP(name) extern const hu_op hu_op_##name;
#define HU_LIST_OP(name) &hu_op_##name,

#endif
