/* The loops around the vector functions. */
#include "oracle/elementary/kernels/arithmetic.h"
#include "oracle/elementary/kernels/transcendental.h"

SPECIALISED void map_array(doubles (*function)(doubles), const double *x, int64_t count, double *y)
{
    int64_t i = 0;
    for (; i + HU_LANES <= count; i += HU_LANES)
        store(y + i, function(load(x + i)));
    if (i < count) {
        const doubles last = function(load_some(x + i, count - i));
        memcpy(y + i, &last, (size_t)(count - i) * sizeof *y);
    }
}

SPECIALISED doubles log1p_of(doubles x)
{
    return choose((masks)(x < 0.41), log_of_ratio(x / (2.0 + x)), log_of(1.0 + x));
}

static void exp_array(const double *x, int64_t count, double *y)
{
    map_array(exp_of, x, count, y);
}

static void log1p_array(const double *x, int64_t count, double *y)
{
    map_array(log1p_of, x, count, y);
}

#define FORMULAS(X)                                   \
    X(HU_COPY, x)                                     \
    X(HU_NEG, -x)                                     \
    X(HU_ABS, magnitude(x))                           \
    X(HU_SIGN, sign_of(x))                            \
    X(HU_FLOOR, floor_of(x))                          \
    X(HU_CEIL, -floor_of(-x))                         \
    X(HU_ROUND, nearest_integer(x))                   \
    X(HU_RELU, positive_part(x))                      \
    X(HU_MIN, minimum(x, y))                          \
    X(HU_MAX, maximum(x, y))                          \
    X(HU_CLIP, minimum(maximum(x, y), z))             \
    X(HU_FMOD, fmod_of(x, y))                         \
    X(HU_ADD, to_odd ? add_to_odd(x, y) : x + y)      \
    X(HU_SUB, to_odd ? add_to_odd(x, -y) : x - y)     \
    X(HU_MUL, (x * y))                                \
    X(HU_DIV, x / y)                                  \
    X(HU_RECIPROCAL, 1.0 / x)                         \
    X(HU_SQRT, sqrt_of(x))                            \
    X(HU_SQUARE, (x * x))                             \
    X(HU_PRELU, choose((masks)(x < 0.0), (x * y), x)) \
    X(HU_HARD_SIGMOID, hard_sigmoid_of(x, y, z))      \
    X(HU_HARD_SWISH, hard_swish_of(x))                \
    X(HU_CUBE, (x * x * x))                           \
    X(HU_POW, pow_of(x, y))                           \
    X(HU_EXP, exp_of(x))                              \
    X(HU_LOG, log_of(x))                              \
    X(HU_ERF, erf_of(x))                              \
    X(HU_TANH, tanh_of(x))                            \
    X(HU_SIGMOID, 1.0 / (1.0 + exp_of(-x)))           \
    X(HU_SIN, sin_of(x, 0.0))                         \
    X(HU_COS, sin_of(x, 0.5))                         \
    X(HU_GELU, gelu_of(x))                            \
    X(HU_GELU_TANH, gelu_tanh_of(x))

#define DEFINE_KERNEL(formula, expression)                  \
    static void kernel_##formula(hu_formula_block *block)   \
    {                                                       \
        const int64_t count = block->count;                 \
        const bool to_odd = block->to_odd;                  \
        for (int64_t i = 0; i < count; i += HU_LANES) {     \
            const doubles x = load(block->operands[0] + i); \
            const doubles y = load(block->operands[1] + i); \
            const doubles z = load(block->operands[2] + i); \
            (void)y, (void)z, (void)to_odd;                 \
            store(block->values + i, expression);           \
        }                                                   \
    }
#define LIST_KERNEL(formula, expression) [formula] = kernel_##formula,

FORMULAS(DEFINE_KERNEL)

static void add_to_pair(hu_formula_block *block)
{
    for (int64_t i = 0, count = block->count; i < count; i += HU_LANES) {
        const doubles high = load(block->operands[0] + i);
        const doubles low = load(block->operands[1] + i);
        const doubles term = load(block->operands[2] + i);
        const doubles lost = lost_in_sum(high, term);
        /* A zero is kept negative, so that adding it leaves the sign of a zero `high` alone. */
        const doubles rest = choose((masks)(low == -lost), splat(-0.0), low + lost);
        store(block->operands[0] + i, high + term);
        store(block->operands[1] + i, unless((masks)(lost_in_sum(low, lost) != 0.0), rest));
    }
}

const hu_elementary_kernels AT_LEVEL(hu_elementary) = {
    .exp = exp_array,
    .log1p = log1p_array,
    .load = AT_LEVEL(hu_widen_array),
    .store = AT_LEVEL(hu_narrow_array),
    .settle = AT_LEVEL(hu_settle_array),
    .formulas = {FORMULAS(LIST_KERNEL)},
    .add_to_pair = add_to_pair,
};
