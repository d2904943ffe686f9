#include "oracle/elementary/imitation.h"

#include <math.h>

#include "oracle/working.h"

static double by_libm(hu_formula formula, double x, double y)
{
    switch (formula) {
    case HU_POW:
        return pow(x, y);
    case HU_EXP:
        return exp(x);
    case HU_LOG:
        return log(x);
    case HU_ERF:
        return erf(x);
    case HU_TANH:
        return tanh(x);
    case HU_SIGMOID:
        return 1 / (1 + exp(-x));
    case HU_SIN:
        return sin(x);
    case HU_COS:
        return cos(x);
    case HU_GELU:
        return 0.5 * x * erfc(-x * M_SQRT1_2);
    default:
        return x / (1 + exp(-M_SQRT2 * M_2_SQRTPI * x * (1 + 0.044715 * x * x)));
    }
}

/* The formula with one rounding. Our approximations are too coarse to stand for float64. */
static void take_step(const hu_kernels *kernels, hu_formula formula, const hu_format *format,
                      hu_formula_block *block)
{
    const bool is_approximated = formula >= HU_POW;
    const bool has_kernel = !is_approximated || format != &hu_float64;
    double *values = block->values;
    if (has_kernel)
        kernels->elementary->formulas[formula](block);
    for (int64_t i = 0; is_approximated && i < block->count; i++)
        if (!has_kernel || isnan(values[i]))
            values[i] = by_libm(formula, block->operands[0][i], block->operands[1][i]);
    for (int64_t i = 0, count = block->count; i < count; i++)
        values[i] = hu_fit(format, values[i]);
}

/* Sigmoid and Gelu as libraries write them, through 1 + tanh or 1 + erf, which cancels. */
static void go_through_one_plus(const hu_kernels *kernels, hu_formula formula,
                                const hu_format *format, hu_formula_block *block)
{
    const int64_t count = block->count;
    double *argument = block->operands[0];
    double *factor = block->operands[1];
    const double scale = hu_fit(format, formula == HU_SIGMOID ? 0.5
                                        : formula == HU_GELU  ? M_SQRT1_2
                                                              : M_SQRT1_2 * M_2_SQRTPI);
    for (int64_t i = 0; i < count; i++) {
        double x = argument[i];
        factor[i] = formula == HU_SIGMOID ? 0.5 : 0.5 * x;
        if (formula == HU_GELU_TANH)
            x = hu_fit(format, x + hu_fit(format, 0.044715 * hu_fit(format, x * x * x)));
        argument[i] = hu_fit(format, scale * x);
    }
    take_step(kernels, formula == HU_GELU ? HU_ERF : HU_TANH, format, block);
    for (int64_t i = 0; i < count; i++)
        block->values[i] = hu_fit(format, factor[i] * hu_fit(format, 1 + block->values[i]));
}

static double keep_between_zero_and(double top, double x)
{
    return x < 0 ? 0 : x > top ? top : x;
}

static void imitate_hard_swish(const hu_working *working, hu_formula_block *block)
{
    const hu_format *format = working->accumulator;
    const double sixth = hu_fit(format, 1.0 / 6);
    for (int64_t i = 0; i < block->count; i++) {
        const double x = block->operands[0][i];
        const double value =
            working->takes_shortcuts
                ? x * keep_between_zero_and(1, hu_fit(format, hu_fit(format, x * sixth) + 0.5))
                : hu_fit(format, x * keep_between_zero_and(6, hu_fit(format, x + 3))) / 6;
        block->values[i] = hu_fit(format, value);
    }
}

void hu_imitate_formula(const hu_kernels *kernels, hu_formula formula, const hu_working *working,
                        hu_formula_block *block)
{
    const hu_format *format = working->accumulator;
    const bool is_gelu = formula == HU_GELU || formula == HU_GELU_TANH;
    const double *x = block->operands[0];
    const double *y = block->operands[1];
    if (formula == HU_HARD_SWISH) {
        imitate_hard_swish(working, block);
    } else if (formula == HU_HARD_SIGMOID) {
        for (int64_t i = 0; i < block->count; i++)
            block->values[i] = keep_between_zero_and(
                1, hu_fit(format, hu_fit(format, x[i] * y[i]) + block->operands[2][i]));
    } else if (formula == HU_DIV && working->takes_shortcuts) {
        for (int64_t i = 0; i < block->count; i++)
            block->values[i] = hu_fit(format, x[i] * hu_fit(format, 1 / y[i]));
    } else if (formula == HU_CUBE) {
        for (int64_t i = 0; i < block->count; i++)
            block->values[i] = hu_fit(format, hu_fit(format, x[i] * x[i]) * x[i]);
    } else if (working->takes_shortcuts ? is_gelu || formula == HU_SIGMOID
                                        : is_gelu && format != &hu_float64) {
        go_through_one_plus(kernels, formula, format, block);
    } else {
        take_step(kernels, formula, format, block);
    }
}
