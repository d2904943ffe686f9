#include "ops/families.h"

/* clang-format off */
#define OPERATORS(X)                                                                 \
    X(conv2d) X(conv) X(conv_transpose) X(avg_pool2d) X(avg_pool) X(global_avg_pool) \
    X(reduce_mean) X(reduce_sum) X(cumsum) X(matmul) X(gemm)
/* clang-format on */

OPERATORS(HU_DECLARE_OP)

static const hu_op *const operators[] = {OPERATORS(HU_LIST_OP) NULL};

const hu_family hu_sum_family = {"Sums", operators};
