#include "ops/families.h"

#define OPERATORS(X) \
    X(softmax)       \
    X(log_softmax)   \
    X(layer_norm) X(rms_norm) X(instance_norm) X(group_norm) X(batch_norm) X(reduce_l2)

OPERATORS(HU_DECLARE_OP)

static const hu_op *const operators[] = {OPERATORS(HU_LIST_OP) NULL};

const hu_family hu_normalize_family = {"Normalizations", operators};
