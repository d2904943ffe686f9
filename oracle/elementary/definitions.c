/* The MPFR engine for formulas. */
#include <math.h>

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
static int hard_swish(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t mode)
{
    MPFR_DECL_INIT(exact, HU_EXACT_BITS);
    mpfr_add_ui(exact, x, 3, mode);
    keep_between_zero_and(exact, 6);
    mpfr_mul(exact, exact, x, mode);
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

bool hu_define(hu_formula formula, const mpfr_srcptr operands[HU_MAX_OPERANDS],
               const hu_format *format, uint64_t *bits)
{
    if (definitions[formula].bound)
        return enclose(definitions[formula].bound, operands[0], format, bits);
    MPFR_DECL_INIT(y, 64);
    int ternary = 0;
    if (formula == HU_CLIP) {
        maximum(y, operands[0], operands[1], MPFR_RNDN);
        minimum(y, y, operands[2], MPFR_RNDN);
    } else if (formula == HU_HARD_SIGMOID) {
        ternary = hard_sigmoid(y, operands[0], operands[1], operands[2]);
    } else if (definitions[formula].binary) {
        ternary = definitions[formula].binary(y, operands[0], operands[1], MPFR_RNDN);
    } else {
        ternary = definitions[formula].unary(y, operands[0], MPFR_RNDN);
    }
    *bits = hu_round_mpfr(format, y, ternary);
    return true;
}

void hu_fold_exactly(hu_formula formula, mpfr_ptr total, mpfr_srcptr next)
{
    definitions[formula].binary(total, total, next, MPFR_RNDN);
}
