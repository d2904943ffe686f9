/* The fast engine for formulas: which kernel serves, and whether its value decides the rounding. */
#include <math.h>

#include "oracle/elementary/formula.h"

static const double errors[HU_REAL_FORMULAS] = {
    [HU_CUBE] = 0x1p-53, [HU_POW] = 0x1p-42,  [HU_EXP] = HU_EXP_ERROR,  [HU_LOG] = 0x1p-50,
    [HU_ERF] = 0x1p-44,  [HU_TANH] = 0x1p-48, [HU_SIGMOID] = 0x1p-50,   [HU_SIN] = 0x1p-45,
    [HU_COS] = 0x1p-45,  [HU_GELU] = 0x1p-45, [HU_GELU_TANH] = 0x1p-43,
};

/* Claim: with an error of 0, rounding the kernel's value gives the correctly rounded result.
 * Proof: docs/elementwise.md, "Without a test". Test: fast_equals_mpfr_on_hard_cases. */
hu_shortcut hu_find_shortcut(const hu_kernels *kernels, hu_formula formula,
                             const hu_format *operands, const hu_format *result)
{
    hu_shortcut shortcut = {.kernel = kernels->elementary->formulas[formula],
                            .error = errors[formula],
                            .is_power = formula == HU_POW || formula == HU_CUBE};
    const bool is_one_operation = formula <= HU_PRELU;
    if (hu_formula_is_exact(formula) || (is_one_operation && result == &hu_float64))
        return shortcut;
    if (formula == HU_ADD || formula == HU_SUB)
        shortcut.to_odd = !hu_format_holds(result, operands);
    else if (is_one_operation && operands == &hu_float64)
        shortcut.error = 0x1p-53;
    else if (operands == &hu_float64 || result == &hu_float64)
        shortcut.kernel = NULL;
    return shortcut;
}

hu_formula hu_power_formula(double exponent)
{
    if (exponent == 2)
        return HU_SQUARE;
    if (exponent == 3)
        return HU_CUBE;
    return exponent == -1 ? HU_RECIPROCAL : HU_POW;
}

/* A whole power of a short number often lies on a tie, where no interval can settle it. Here no
 * product rounds, unless it is far outside float32's range. */
static bool power_exactly(double x, double y, double *value)
{
    const int bits = 53 - __builtin_ctzll(hu_double_bits(x) | UINT64_C(1) << 52);
    if (!(y >= 1 && bits * y <= 53) || y != floor(y))
        return false;
    *value = x;
    for (int i = 1; i < (int)y; i++)
        *value *= x;
    return true;
}

int64_t hu_take_shortcut(const hu_kernels *kernels, const hu_shortcut *shortcut,
                         hu_formula_block *block, hu_dtype dtype, void *output, int64_t *open)
{
    block->to_odd = shortcut->to_odd;
    shortcut->kernel(block);
    if (shortcut->error == 0) {
        hu_store_doubles(kernels, block->values, block->count, dtype, output);
        return 0;
    }
    const int64_t opened =
        hu_settle_near(kernels, block->values, shortcut->error, block->count, dtype, output, open);
    if (!shortcut->is_power)
        return opened;
    int64_t left = 0;
    for (int64_t i = 0; i < opened; i++) {
        double value;
        if (power_exactly(block->operands[0][open[i]], block->operands[1][open[i]], &value))
            hu_store_real(output, dtype, open[i], value);
        else
            open[left++] = open[i];
    }
    return left;
}
