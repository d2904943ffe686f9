/* Exponentials and logarithms of arrays of doubles, with proven bounds (docs/elementwise.md), and
 * the test that turns such approximations into correctly rounded results.
 *
 * `kernels` is ctx->kernels, after hu_choose_kernels. Arrays need no alignment and no spare room,
 * and `y` may be `x`. The last bits of an approximation depend on the CPU level. */
#ifndef HU_ORACLE_ELEMENTARY_EXP_H
#define HU_ORACLE_ELEMENTARY_EXP_H

#include "oracle/elementary/kernels.h"

/* Each bounds |computed - exact| / |exact|. */
#define HU_EXP_ERROR 0x1p-51
#define HU_LOG1P_ERROR 0x1p-49

/* The bound holds for -708 <= x <= 709, and e^0 is 1 exactly. Below, the result is +0 and the exact
 * value is under 2^-1021; above, it is infinity and the exact value is over 2^1022. NaN stays. */
static inline void hu_exp_doubles(const hu_kernels *kernels, const double *x, int64_t count,
                                  double *y)
{
    kernels->elementary->exp(x, count, y);
}

/* log(1 + x). The bound holds for x = 0 and for x >= 2^-1020; between them the error is at most
 * 2^-1070. Needs x >= 0, or NaN. */
static inline void hu_log1p_doubles(const hu_kernels *kernels, const double *x, int64_t count,
                                    double *y)
{
    kernels->elementary->log1p(x, count, y);
}

/* Stores as element i of `output`, an array of float32 or a narrower type, what both low[i] and
 * high[i] round to; either may be the larger. Where they differ, if only in a zero's sign, or one
 * is NaN, the element is left open: it holds anything, and i is listed in `open`, which has room
 * for `count`. Returns how many are open. */
static inline int64_t hu_settle_intervals(const hu_kernels *kernels, const double *low,
                                          const double *high, int64_t count, hu_dtype dtype,
                                          void *output, int64_t *open)
{
    return kernels->elementary->settle(low, high, 0, count, dtype, output, open);
}

/* The same for the interval of numbers v with |values[i] - v| <= error * |v|, where error <= 2^-30.
 * A zero or an infinity stands for itself. */
static inline int64_t hu_settle_near(const hu_kernels *kernels, const double *values, double error,
                                     int64_t count, hu_dtype dtype, void *output, int64_t *open)
{
    return kernels->elementary->settle(values, values, error + 0x1p-51, count, dtype, output, open);
}

/* `count` elements of a float type, `stride` elements apart, as doubles. */
static inline void hu_load_doubles(const hu_kernels *kernels, const void *data, hu_dtype dtype,
                                   int64_t stride, int64_t count, double *values)
{
    kernels->elementary->load(data, dtype, stride, count, values);
}

/* Rounds each to nearest even in any float type. Every NaN becomes the canonical one. */
static inline void hu_store_doubles(const hu_kernels *kernels, const double *values, int64_t count,
                                    hu_dtype dtype, void *output)
{
    kernels->elementary->store(values, count, dtype, output);
}

#endif
