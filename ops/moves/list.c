#include "ops/families.h"

#define OPERATORS(X) X(strided_slice)

OPERATORS(HU_DECLARE_OP)

static const hu_op *const operators[] = {OPERATORS(HU_LIST_OP) NULL};

const hu_family hu_move_family = {"Moves and selections", operators};
