#include "ops/families.h"

#define OPERATORS(X) X(conv2d) X(avg_pool2d) X(reduce_mean) X(reduce_sum) X(matmul)

OPERATORS(HU_DECLARE_OP)

static const hu_op *const operators[] = {OPERATORS(HU_LIST_OP) NULL};

const hu_family hu_sum_family = {"Sums", operators};
