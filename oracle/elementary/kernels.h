/* The inner loops of the elementary functions. kernels/ is compiled once for each CPU level, and
 * each level's hu_kernels points to its table. exp.h says what the array kernels do. */
#ifndef HU_ORACLE_ELEMENTARY_KERNELS_H
#define HU_ORACLE_ELEMENTARY_KERNELS_H

#include "oracle/fast/kernels.h"

/* The operands are x, y and z. */
typedef enum hu_formula {
    /* Exact: */
    HU_COPY,
    HU_NEG,
    HU_ABS,
    HU_SIGN,
    HU_FLOOR,
    HU_CEIL,
    HU_ROUND,
    HU_RELU,
    HU_MIN,
    HU_MAX,
    HU_CLIP, /* min(max(x, y), z) */
    HU_FMOD,
    /* One operation of IEEE 754: */
    HU_ADD,
    HU_SUB,
    HU_MUL,
    HU_DIV,
    HU_RECIPROCAL,
    HU_SQRT,
    HU_SQUARE,
    HU_PRELU, /* x y where x < 0, else x */
    /* Piecewise polynomials: */
    HU_HARD_SIGMOID, /* x y + z, kept between 0 and 1 */
    HU_HARD_SWISH,
    /* Approximated: */
    HU_CUBE,
    HU_POW,
    HU_EXP,
    HU_LOG,
    HU_ERF,
    HU_TANH,
    HU_SIGMOID,
    HU_SIN,
    HU_COS,
    HU_GELU,
    HU_GELU_TANH,
    /* The rest never give a float; see discrete.h. */
    HU_REAL_FORMULAS,
    HU_MOD = HU_REAL_FORMULAS, /* with the sign of y */
    HU_EQUAL,
    HU_LESS,
    HU_LESS_OR_EQUAL,
    HU_GREATER,
    HU_GREATER_OR_EQUAL,
    HU_IS_NAN,
    HU_IS_INF, /* -infinity if y is not 0, +infinity if z is not */
    HU_AND,
    HU_OR,
    HU_XOR,
    HU_NOT,
    HU_SHIFT_LEFT,
    HU_SHIFT_RIGHT
} hu_formula;

enum { HU_MAX_OPERANDS = 3, HU_BLOCK_LENGTH = 512 };

/* Start with all zeros: kernels work on whole vectors, and so past `count`. */
typedef struct hu_formula_block {
    _Alignas(8 * HU_MAX_LANES) double operands[HU_MAX_OPERANDS][HU_BLOCK_LENGTH];
    double values[HU_BLOCK_LENGTH];
    int64_t count;
    bool to_odd; /* how HU_ADD and HU_SUB round */
} hu_formula_block;

/* Fills in the values. An approximation gives NaN where it has none. */
typedef void hu_formula_kernel(hu_formula_block *block);

typedef void hu_array_kernel(const double *x, int64_t count, double *y);
typedef void hu_widen_kernel(const void *data, hu_dtype dtype, int64_t stride, int64_t count,
                             double *values);
typedef void hu_narrow_kernel(const double *values, int64_t count, hu_dtype dtype, void *output);

/* The ends are low[i] * (1 - widening) and high[i] * (1 + widening). */
typedef int64_t hu_interval_kernel(const double *low, const double *high, double widening,
                                   int64_t count, hu_dtype dtype, void *output, int64_t *open);

typedef struct hu_elementary_kernels {
    hu_array_kernel *exp;
    hu_array_kernel *log1p;
    hu_widen_kernel *load;
    hu_narrow_kernel *store;
    hu_interval_kernel *settle;
    hu_formula_kernel *formulas[HU_REAL_FORMULAS];
    /* For a sum of many terms: the first two operands, which start as a term and -0, take in the
     * third. Their sum stays the exact total, or becomes NaN. */
    hu_formula_kernel *add_to_pair;
} hu_elementary_kernels;

#endif
