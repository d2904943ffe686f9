#include "ops/families.h"

#define OPERATORS(X)

OPERATORS(HU_DECLARE_OP)

static const hu_op *const operators[] = {OPERATORS(HU_LIST_OP) NULL};

const hu_family hu_elementwise_family = {"Elementwise", operators};
