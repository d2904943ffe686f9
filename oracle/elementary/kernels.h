/* The inner loops of the elementary functions. kernels/ is compiled once for each CPU level, and
 * each level's hu_kernels points to its table. exp.h says what the entries do. */
#ifndef HU_ORACLE_ELEMENTARY_KERNELS_H
#define HU_ORACLE_ELEMENTARY_KERNELS_H

#include "oracle/fast/kernels.h"

typedef void hu_array_kernel(const double *x, int64_t count, double *y);
typedef void hu_widen_kernel(const void *data, hu_dtype dtype, int64_t stride, int64_t count,
                             double *values);
typedef void hu_narrow_kernel(const double *values, int64_t count, hu_dtype dtype, void *output);

/* The ends are low[i] * (1 - widening) and high[i] * (1 + widening). */
typedef int64_t hu_interval_kernel(const double *low, const double *high, double widening,
                                   int64_t count, hu_dtype dtype, void *output, int64_t *open);

typedef struct hu_elementary_kernels {
    hu_array_kernel *exp;
    hu_array_kernel *log;
    hu_array_kernel *log1p;
    hu_widen_kernel *load;
    hu_narrow_kernel *store;
    hu_interval_kernel *settle;
} hu_elementary_kernels;

#endif
