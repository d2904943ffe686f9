#include "ops/families.h"

/* clang-format off */
#define OPERATORS(X)                                                                         \
    X(strided_slice) X(slice) X(split) X(concat) X(pad) X(where) X(transpose) X(reshape)     \
    X(flatten) X(squeeze) X(unsqueeze) X(gather) X(gather_elements) X(gather_nd) X(expand)   \
    X(tile) X(trilu) X(resize) X(upsample) X(depth_to_space) X(space_to_depth) X(identity)   \
    X(dropout) X(shape) X(size) X(constant) X(constant_of_shape) X(range) X(max_pool)        \
    X(global_max_pool) X(reduce_max) X(reduce_min) X(arg_max) X(arg_min)
/* clang-format on */

OPERATORS(HU_DECLARE_OP)

static const hu_op *const operators[] = {OPERATORS(HU_LIST_OP) NULL};

const hu_family hu_move_family = {"Moves and selections", operators};
