/* The MPFR engine for formulas. */
#include <math.h>
#include <stdlib.h>

#include "oracle/elementary/formula.h"

/* Each sets y, and returns the sign of its error as MPFR's own functions do. */
typedef int unary_fn(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t mode);
typedef int binary_fn(mpfr_ptr y, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t mode);

/* Sets y strictly below the value (MPFR_RNDD) or above it (MPFR_RNDU), for a finite x != 0. */
typedef void bound_fn(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t side);

/* MPFR's own minimum and maximum pass over a NaN. */
static int minimum(mpfr_ptr y, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t mode)
{
    return mpfr_unordered_p(a, b) ? mpfr_add(y, a, b, mode) : mpfr_min(y, a, b, mode);
}

static int maximum(mpfr_ptr y, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t mode)
{
    return mpfr_unordered_p(a, b) ? mpfr_add(y, a, b, mode) : mpfr_max(y, a, b, mode);
}

/* Exact. */
static void keep_between_zero_and(mpfr_ptr y, double top)
{
    MPFR_DECL_INIT(end, 53);
    mpfr_set_zero(end, 1);
    maximum(y, y, end, MPFR_RNDN);
    mpfr_set_d(end, top, MPFR_RNDN);
    minimum(y, y, end, MPFR_RNDN);
}

static int sign(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t mode)
{
    return mpfr_nan_p(x) ? mpfr_set(y, x, mode) : mpfr_set_si(y, mpfr_sgn(x), mode);
}

static int relu(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t mode)
{
    const int ternary = mpfr_set(y, x, mode);
    keep_between_zero_and(y, INFINITY);
    return ternary;
}

static int prelu(mpfr_ptr y, mpfr_srcptr x, mpfr_srcptr slope, mpfr_rnd_t mode)
{
    return mpfr_sgn(x) < 0 ? mpfr_mul(y, x, slope, mode) : mpfr_set(y, x, mode);
}

static int reciprocal(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t mode)
{
    return mpfr_ui_div(y, 1, x, mode);
}

static int hard_sigmoid(mpfr_ptr y, mpfr_srcptr x, mpfr_srcptr slope, mpfr_srcptr offset)
{
    const int ternary = mpfr_fma(y, slope, x, offset, MPFR_RNDN);
    const bool is_inside = mpfr_sgn(y) > 0 && mpfr_cmp_ui(y, 1) <= 0;
    keep_between_zero_and(y, 1);
    return is_inside ? ternary : 0;
}

/* x max(0, min(1, x / 6 + 1/2)) = x max(0, min(6, x + 3)) / 6, where only the division rounds. */
static void six_hard_swishes(mpfr_ptr exact, mpfr_srcptr x)
{
    mpfr_add_ui(exact, x, 3, MPFR_RNDN);
    keep_between_zero_and(exact, 6);
    mpfr_mul(exact, exact, x, MPFR_RNDN);
}

static int hard_swish(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t mode)
{
    MPFR_DECL_INIT(exact, HU_EXACT_BITS);
    six_hard_swishes(exact, x);
    return mpfr_div_ui(y, exact, 6, mode);
}

static mpfr_rnd_t opposite(mpfr_rnd_t side)
{
    return side == MPFR_RNDD ? MPFR_RNDU : MPFR_RNDD;
}

/* The side on which a factor must lie for its product with x to lie on `side`. */
static mpfr_rnd_t side_of_factor(mpfr_srcptr x, mpfr_rnd_t side)
{
    return mpfr_signbit(x) ? opposite(side) : side;
}

/* 1 / (1 + exp(-x)) */
static void bound_sigmoid(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t side)
{
    mpfr_neg(y, x, opposite(side));
    mpfr_exp(y, y, opposite(side));
    mpfr_add_ui(y, y, 1, opposite(side));
    mpfr_ui_div(y, 1, y, side);
}

/* x (1 + erf(x / sqrt(2))) / 2 = x erfc(-x / sqrt(2)) / 2 */
static void bound_gelu(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t side)
{
    const mpfr_rnd_t inner = side_of_factor(x, side);
    mpfr_sqrt_ui(y, 2, opposite(side));
    mpfr_div(y, x, y, inner);
    mpfr_neg(y, y, MPFR_RNDN);
    mpfr_erfc(y, y, inner);
    mpfr_div_2ui(y, y, 1, inner);
    mpfr_mul(y, x, y, side);
}

/* x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2 = x sigmoid(x sqrt(8 / pi) (1 + 0.044715 x^2))
 */
static void bound_gelu_tanh(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t side)
{
    const mpfr_rnd_t inner = side_of_factor(x, side);
    mpfr_t root;
    mpfr_init2(root, mpfr_get_prec(y));
    mpfr_const_pi(root, opposite(side));
    mpfr_ui_div(root, 8, root, side);
    mpfr_sqrt(root, root, side);
    mpfr_sqr(y, x, side);
    mpfr_mul_ui(y, y, 44715, side);
    mpfr_div_ui(y, y, 1000000, side);
    mpfr_add_ui(y, y, 1, side);
    mpfr_mul(y, root, y, side);
    mpfr_mul(y, x, y, inner);
    bound_sigmoid(y, y, inner);
    mpfr_mul(y, x, y, side);
    mpfr_clear(root);
}

/* Raises the precision until the rounding is certain. The bounds are strict, since each has a step
 * with an irrational result. So a value a hair from x / 2, x or 0 is settled at once, even where
 * that is a tie. At a zero, an infinity or a NaN the steps are exact, and give the special case. */
static bool enclose(bound_fn *bound, mpfr_srcptr x, const hu_format *format, uint64_t *bits)
{
    bool is_certain = false;
    for (mpfr_prec_t precision = format->precision + 39;
         !is_certain && precision <= HU_MOST_ENCLOSING_BITS; precision *= 2) {
        mpfr_t low;
        mpfr_t high;
        mpfr_inits2(precision, low, high, (mpfr_ptr)0);
        bound(low, x, MPFR_RNDD);
        bound(high, x, MPFR_RNDU);
        is_certain = hu_round_enclosure(format, low, high, mpfr_regular_p(x), bits);
        mpfr_clears(low, high, (mpfr_ptr)0);
    }
    return is_certain;
}

static const struct {
    unary_fn *unary;
    binary_fn *binary;
    bound_fn *bound;
} definitions[HU_REAL_FORMULAS] = {
    [HU_COPY] = {mpfr_set},
    [HU_NEG] = {mpfr_neg},
    [HU_ABS] = {mpfr_abs},
    [HU_SIGN] = {sign},
    [HU_FLOOR] = {mpfr_rint_floor},
    [HU_CEIL] = {mpfr_rint_ceil},
    [HU_ROUND] = {mpfr_rint_roundeven},
    [HU_RELU] = {relu},
    [HU_MIN] = {.binary = minimum},
    [HU_MAX] = {.binary = maximum},
    [HU_FMOD] = {.binary = mpfr_fmod},
    [HU_ADD] = {.binary = mpfr_add},
    [HU_SUB] = {.binary = mpfr_sub},
    [HU_MUL] = {.binary = mpfr_mul},
    [HU_DIV] = {.binary = mpfr_div},
    [HU_RECIPROCAL] = {reciprocal},
    [HU_SQRT] = {mpfr_sqrt},
    [HU_SQUARE] = {mpfr_sqr},
    [HU_PRELU] = {.binary = prelu},
    [HU_HARD_SWISH] = {hard_swish},
    [HU_CUBE] = {.binary = mpfr_pow},
    [HU_POW] = {.binary = mpfr_pow},
    [HU_EXP] = {mpfr_exp},
    [HU_LOG] = {mpfr_log},
    [HU_ERF] = {mpfr_erf},
    [HU_TANH] = {mpfr_tanh},
    [HU_SIGMOID] = {.bound = bound_sigmoid},
    [HU_SIN] = {mpfr_sin},
    [HU_COS] = {mpfr_cos},
    [HU_GELU] = {.bound = bound_gelu},
    [HU_GELU_TANH] = {.bound = bound_gelu_tanh},
};

/* For a formula that has no bounds. */
static int apply(hu_formula formula, const mpfr_srcptr operands[HU_MAX_OPERANDS], mpfr_ptr y)
{
    if (formula == HU_CLIP) {
        maximum(y, operands[0], operands[1], MPFR_RNDN);
        minimum(y, y, operands[2], MPFR_RNDN);
        return 0;
    }
    if (formula == HU_HARD_SIGMOID)
        return hard_sigmoid(y, operands[0], operands[1], operands[2]);
    return definitions[formula].binary
               ? definitions[formula].binary(y, operands[0], operands[1], MPFR_RNDN)
               : definitions[formula].unary(y, operands[0], MPFR_RNDN);
}

bool hu_define(hu_formula formula, const mpfr_srcptr operands[HU_MAX_OPERANDS],
               const hu_format *format, uint64_t *bits)
{
    if (definitions[formula].bound)
        return enclose(definitions[formula].bound, operands[0], format, bits);
    MPFR_DECL_INIT(y, 64);
    const int ternary = apply(formula, operands, y);
    *bits = hu_round_mpfr(format, y, ternary);
    return true;
}

/* A fraction such as 1/5 has to be known as one: no interval around it has a certain last digit. */
static bool set_fraction(hu_formula formula, const mpfr_srcptr operands[HU_MAX_OPERANDS],
                         hu_exact_value *value)
{
    MPFR_DECL_INIT(exact, HU_EXACT_BITS);
    MPFR_DECL_INIT(small, 64);
    mpfr_set_ui(small, formula == HU_HARD_SWISH ? 6 : 1, MPFR_RNDN);
    if (formula == HU_DIV) {
        hu_exact_set_quotient(value, operands[0], operands[1]);
    } else if (formula == HU_RECIPROCAL) {
        hu_exact_set_quotient(value, small, operands[0]);
    } else if (formula == HU_HARD_SWISH) {
        six_hard_swishes(exact, operands[0]);
        hu_exact_set_quotient(value, exact, small);
    } else if (formula == HU_POW && mpfr_signbit(operands[1])) {
        mpfr_neg(exact, operands[1], MPFR_RNDN);
        if (mpfr_pow(exact, operands[0], exact, MPFR_RNDN) != 0 || !mpfr_regular_p(exact) ||
            labs(mpfr_get_exp(exact)) > HU_EXACT_BITS)
            return false;
        hu_exact_set_quotient(value, small, exact);
    } else {
        return false;
    }
    return true;
}

static void approximate(hu_formula formula, const mpfr_srcptr operands[HU_MAX_OPERANDS], mpfr_ptr y)
{
    if (definitions[formula].bound)
        definitions[formula].bound(y, operands[0], MPFR_RNDD);
    else
        apply(formula, operands, y);
}

/* By differences. An operand that cannot move, as the exponent of a negative base, adds nothing. */
static double condition_of(hu_formula formula, const mpfr_srcptr operands[HU_MAX_OPERANDS],
                           int variables)
{
    enum { NUDGE_BITS = 128 };
    MPFR_DECL_INIT(y, 1280);
    MPFR_DECL_INIT(moved, 1280);
    MPFR_DECL_INIT(nudged, HU_EXACT_BITS);
    approximate(formula, operands, y);
    double condition = NAN;
    for (int i = 0; i < variables; i++) {
        mpfr_srcptr others[HU_MAX_OPERANDS] = {operands[0], operands[1], operands[2]};
        others[i] = nudged;
        mpfr_div_2ui(nudged, operands[i], NUDGE_BITS, MPFR_RNDN);
        mpfr_add(nudged, nudged, operands[i], MPFR_RNDN);
        approximate(formula, others, moved);
        mpfr_sub(moved, moved, y, MPFR_RNDN);
        mpfr_div(moved, moved, y, MPFR_RNDN);
        mpfr_mul_2ui(moved, moved, NUDGE_BITS, MPFR_RNDN);
        if (!mpfr_nan_p(moved))
            condition = (isnan(condition) ? 0 : condition) + fabs(mpfr_get_d(moved, MPFR_RNDN));
    }
    return condition;
}

void hu_define_exactly(hu_formula formula, const mpfr_srcptr operands[HU_MAX_OPERANDS],
                       int variables, hu_exact_value *value)
{
    mpfr_t y, high;
    mpfr_inits2(value->precision, y, high, (mpfr_ptr)0);
    if (definitions[formula].bound) {
        definitions[formula].bound(y, operands[0], MPFR_RNDD);
        definitions[formula].bound(high, operands[0], MPFR_RNDU);
        hu_exact_set_between(value, y, high);
    } else if (!set_fraction(formula, operands, value)) {
        const int ternary = apply(formula, operands, y);
        hu_exact_set_rounded(value, y, ternary);
    }
    mpfr_clears(y, high, (mpfr_ptr)0);
    const bool is_in_range = !value->is_huge && (mpq_equal(value->low, value->high) ||
                                                 mpq_sgn(value->low) == mpq_sgn(value->high));
    if (is_in_range && !hu_formula_is_exact(formula))
        value->condition = condition_of(formula, operands, variables);
}

void hu_fold_exactly(hu_formula formula, mpfr_ptr total, mpfr_srcptr next)
{
    definitions[formula].binary(total, total, next, MPFR_RNDN);
}
