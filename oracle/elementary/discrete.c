#include "oracle/elementary/discrete.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/elementary/rounding.h"

static bool is_less(uint64_t a, uint64_t b, bool is_signed)
{
    return is_signed ? (int64_t)a < (int64_t)b : a < b;
}

static uint64_t lesser(uint64_t a, uint64_t b, bool is_signed)
{
    return is_less(a, b, is_signed) ? a : b;
}

static uint64_t greater(uint64_t a, uint64_t b, bool is_signed)
{
    return is_less(a, b, is_signed) ? b : a;
}

static uint64_t size_of(uint64_t a, bool is_signed)
{
    return is_less(a, 0, is_signed) ? -a : a;
}

static uint64_t divide(hu_formula formula, uint64_t a, uint64_t b, bool is_signed)
{
    if (b == 0)
        return 0;
    const bool signs_differ = is_less(a ^ b, 0, is_signed);
    const uint64_t size = size_of(a, is_signed) / size_of(b, is_signed);
    const uint64_t quotient = signs_differ ? -size : size;
    if (formula == HU_DIV)
        return quotient;
    const uint64_t rest = a - quotient * b;
    return formula == HU_MOD && rest != 0 && signs_differ ? rest + b : rest;
}

static uint64_t power(uint64_t base, bool is_signed, uint64_t exponent, bool has_signed_exponent)
{
    /* A negative power truncates to 0, unless the base is 1 or -1; then only its parity counts. */
    if (is_less(exponent, 0, has_signed_exponent) && size_of(base, is_signed) != 1)
        return 0;
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1)
            result *= base;
    return result;
}

#define EACH(value)                         \
    do {                                    \
        for (int64_t i = 0; i < count; i++) \
            x[i] = (uint64_t)(value);       \
        return;                             \
    } while (0)

static void bitwise_formula(hu_formula formula, hu_dtype dtype, int64_t count, uint64_t *x,
                            const uint64_t *y)
{
    switch (formula) {
    case HU_AND:
        EACH(x[i] & y[i]);
    case HU_OR:
        EACH(x[i] | y[i]);
    case HU_XOR:
        EACH(x[i] ^ y[i]);
    case HU_NOT:
        EACH(dtype == HU_BOOL ? !x[i] : ~x[i]);
    case HU_SHIFT_LEFT:
        EACH(y[i] < 64 ? x[i] << y[i] : 0);
    case HU_SHIFT_RIGHT:
        EACH(y[i] < 64 ? x[i] >> y[i] : 0);
    default: /* HU_COPY */
        return;
    }
}

void hu_integer_formula(hu_formula formula, hu_dtype dtype, hu_dtype exponent_dtype, int64_t count,
                        uint64_t *x, const uint64_t *y, const uint64_t *z)
{
    const bool is_signed = hu_dtype_is_signed_integer(dtype);
    switch (formula) {
    case HU_NEG:
        EACH(-x[i]);
    case HU_ABS:
        EACH(size_of(x[i], is_signed));
    case HU_SIGN:
        EACH(is_less(x[i], 0, is_signed) ? -1 : x[i] != 0);
    case HU_RELU:
        EACH(greater(x[i], 0, is_signed));
    case HU_PRELU:
        EACH(is_less(x[i], 0, is_signed) ? x[i] * y[i] : x[i]);
    case HU_MIN:
        EACH(lesser(x[i], y[i], is_signed));
    case HU_MAX:
        EACH(greater(x[i], y[i], is_signed));
    case HU_CLIP:
        EACH(lesser(greater(x[i], y[i], is_signed), z[i], is_signed));
    case HU_ADD:
        EACH(x[i] + y[i]);
    case HU_SUB:
        EACH(x[i] - y[i]);
    case HU_MUL:
        EACH(x[i] * y[i]);
    case HU_DIV:
    case HU_MOD:
    case HU_FMOD:
        EACH(divide(formula, x[i], y[i], is_signed));
    case HU_POW:
        EACH(power(x[i], is_signed, y[i], hu_dtype_is_signed_integer(exponent_dtype)));
    case HU_EQUAL:
        EACH(x[i] == y[i]);
    case HU_LESS:
        EACH(is_less(x[i], y[i], is_signed));
    case HU_LESS_OR_EQUAL:
        EACH(!is_less(y[i], x[i], is_signed));
    case HU_GREATER:
        EACH(is_less(y[i], x[i], is_signed));
    case HU_GREATER_OR_EQUAL:
        EACH(!is_less(x[i], y[i], is_signed));
    default:
        bitwise_formula(formula, dtype, count, x, y);
    }
}

uint64_t hu_integer_end(hu_dtype dtype, bool largest)
{
    const bool is_signed = hu_dtype_is_signed_integer(dtype);
    const uint64_t top = UINT64_MAX >> (64 - 8 * hu_dtype_size(dtype) + is_signed);
    if (largest)
        return top;
    return is_signed ? ~top : 0;
}

/* Real numbers strictly between `below` and `beyond` truncate to a value of the type. */
typedef struct range {
    double below;
    double beyond;
    uint64_t ends[2];
} range;

static range range_of(hu_dtype dtype)
{
    const uint64_t top = hu_integer_end(dtype, true);
    const uint64_t half_of_beyond = top / 2 + 1;
    const double bottom = (double)(int64_t)hu_integer_end(dtype, false);
    /* There is no double between -2^63 and this one. */
    const double below = bottom == -0x1p63 ? -0x1.0000000000001p63 : bottom - 1;
    return (range){below, 2 * (double)half_of_beyond, {hu_integer_end(dtype, false), top}};
}

bool hu_truncation_fits(double value, hu_dtype dtype)
{
    const range type = range_of(dtype);
    return value > type.below && value < type.beyond;
}

static inline uint64_t truncate_into(range type, double value)
{
    if (value > type.below && value < type.beyond)
        return value < 0x1p63 ? (uint64_t)(int64_t)value : (uint64_t)value;
    return isnan(value) ? 0 : type.ends[value > 0];
}

uint64_t hu_truncate(double value, hu_dtype dtype)
{
    return truncate_into(range_of(dtype), value);
}

void hu_discrete_formula(hu_formula formula, const hu_formula_block *block, hu_dtype dtype,
                         uint64_t *results)
{
    const int64_t count = block->count;
    const double *a = block->operands[0];
    const double *b = block->operands[1];
    const range type = range_of(dtype);
    uint64_t *x = results;
    switch (formula) {
    case HU_EQUAL:
        EACH(a[i] == b[i]);
    case HU_LESS:
        EACH(a[i] < b[i]);
    case HU_LESS_OR_EQUAL:
        EACH(a[i] <= b[i]);
    case HU_GREATER:
        EACH(a[i] > b[i]);
    case HU_GREATER_OR_EQUAL:
        EACH(a[i] >= b[i]);
    case HU_IS_NAN:
        EACH(isnan(a[i]) != 0);
    case HU_IS_INF:
        EACH(isinf(a[i]) && block->operands[a[i] < 0 ? 1 : 2][i] != 0);
    default:
        EACH(dtype == HU_BOOL ? a[i] != 0 : truncate_into(type, a[i]));
    }
}

bool hu_truncated_power(uint64_t base, hu_dtype dtype, double exponent, uint64_t *result)
{
    MPFR_DECL_INIT(x, 64);
    MPFR_DECL_INIT(y, 53);
    const bool is_signed = hu_dtype_is_signed_integer(dtype);
    mpfr_set_uj(x, size_of(base, is_signed), MPFR_RNDN);
    mpfr_setsign(x, x, is_less(base, 0, is_signed), MPFR_RNDN);
    mpfr_set_d(y, exponent, MPFR_RNDN);
    /* Rounding toward zero passes no integer of 64 bits, and no power of two. */
    mpfr_pow(x, x, y, MPFR_RNDZ);
    const double rough = mpfr_get_d(x, MPFR_RNDZ);
    const bool fits = hu_truncation_fits(rough, dtype);
    if (!fits)
        *result = hu_truncate(rough, dtype);
    else
        *result = is_signed ? (uint64_t)mpfr_get_sj(x, MPFR_RNDZ) : mpfr_get_uj(x, MPFR_RNDZ);
    return fits;
}

void hu_integers_as_doubles(const uint64_t *words, hu_dtype dtype, bool to_odd, int64_t count,
                            double *values)
{
    const bool is_signed = hu_dtype_is_signed_integer(dtype);
    for (int64_t i = 0; i < count; i++) {
        uint64_t word = words[i];
        /* At least 43 bits are left, the last of which stands for all that go. */
        if (to_odd && size_of(word, is_signed) >> 53)
            word = (word | ((word & 0x7ff) + 0x7ff)) & ~UINT64_C(0x7ff);
        values[i] = is_signed ? (double)(int64_t)word : (double)word;
    }
}
