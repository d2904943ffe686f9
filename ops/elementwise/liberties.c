/* The elements of an elementwise operator that may differ from the reference. */
#include <math.h>

#include "ops/elementwise/traversal.h"
#include "oracle/elementary/discrete.h"

typedef struct element {
    const hu_meaning *meaning;
    int64_t index;
} element;

static double real_operand(const element *at, int operand)
{
    hu_feed feed;
    hu_feed_of(at->meaning, operand, &feed);
    return hu_feed_real(&feed, at->index);
}

static uint64_t word_operand(const element *at, int operand)
{
    hu_feed feed;
    hu_feed_of(at->meaning, operand, &feed);
    return hu_feed_word(&feed, at->index);
}

static bool gives(const element *at, double value, double got)
{
    const double stored = hu_round_to(hu_dtype_format(at->meaning->dtype), HU_NEAREST_EVEN, value);
    return stored == got || (isnan(stored) && isnan(got));
}

/* In the result's format or a usual wide one, if that holds both operands. An Inf or NaN that only
 * the reciprocal brings about has overflowed on the way, and fails. */
static bool is_by_reciprocal(const element *at, double got)
{
    if (!isfinite(got))
        return false;
    const hu_format *const formats[] = {&hu_float32, &hu_float64,
                                        hu_dtype_format(at->meaning->dtype)};
    hu_tensor *const *inputs = at->meaning->call.inputs;
    const double a = real_operand(at, 0);
    const double b = real_operand(at, 1);
    for (size_t i = 0; i < HU_COUNT(formats); i++) {
        const hu_format *format = formats[i];
        if (!hu_format_holds(format, hu_dtype_format(inputs[0]->dtype)) ||
            !hu_format_holds(format, hu_dtype_format(inputs[1]->dtype)))
            continue;
        const double reciprocal = hu_round_to(format, HU_NEAREST_EVEN, 1 / b);
        if (gives(at, hu_round_to(format, HU_NEAREST_EVEN, a * reciprocal), got))
            return true;
    }
    return false;
}

/* Which other operand takes a NaN's place depends on the order of the comparisons. */
static bool passes_over_nan(const element *at, double got)
{
    bool has_nan = false;
    bool is_operand = false;
    for (int i = 0; i < hu_operand_count(&at->meaning->call); i++) {
        const double value = real_operand(at, i);
        has_nan |= isnan(value);
        is_operand |= gives(at, value, got);
    }
    return has_nan && is_operand;
}

/* ONNX puts a bound that is left out at the largest number; PyTorch has none. */
static bool is_unbounded_infinity(const element *at, double got)
{
    const hu_call *call = &at->meaning->call;
    const int side = got > 0 ? 2 : 1;
    return isinf(got) && got == real_operand(at, 0) && !call->inputs[side] &&
           !call->attributes[side - 1].is_set && (got > 0 || real_operand(at, 2) > got);
}

static hu_liberty admit_if(bool condition, hu_liberty liberty)
{
    return condition ? liberty : HU_NO_LIBERTY;
}

static hu_liberty admit_real(const element *at, double got)
{
    switch (hu_formula_of(&at->meaning->call)) {
    case HU_DIV:
        return admit_if(is_by_reciprocal(at, got), HU_LIBERTY_RECIPROCAL);
    case HU_CLIP:
        if (is_unbounded_infinity(at, got))
            return HU_LIBERTY_UNSPECIFIED;
        return admit_if(passes_over_nan(at, got), HU_LIBERTY_NAN_IGNORED);
    case HU_MIN:
    case HU_MAX:
        return admit_if(passes_over_nan(at, got), HU_LIBERTY_NAN_IGNORED);
    case HU_RELU:
        return admit_if(got == 0 && isnan(real_operand(at, 0)), HU_LIBERTY_NAN_IGNORED);
    case HU_HARD_SIGMOID:
        return admit_if((got == 0 || got == 1) && isnan(real_operand(at, 0)),
                        HU_LIBERTY_NAN_IGNORED);
    case HU_ERF:
        return admit_if(fabs(got) == 1 && isnan(real_operand(at, 0)), HU_LIBERTY_NAN_IGNORED);
    case HU_SIGN:
        return admit_if(got == 0 && isnan(real_operand(at, 0)), HU_LIBERTY_UNSPECIFIED);
    case HU_HARD_SWISH:
    case HU_GELU:
    case HU_GELU_TANH:
        return admit_if(got == 0 && real_operand(at, 0) == -INFINITY, HU_LIBERTY_UNSPECIFIED);
    default:
        return HU_NO_LIBERTY;
    }
}

/* Libraries take an integer power in floating point, so one that does not fit may be anything. */
static bool power_fits(const element *at)
{
    const hu_dtype dtype = at->meaning->call.inputs[1]->dtype;
    const uint64_t word = word_operand(at, 1);
    double exponent;
    if (hu_dtype_format(dtype))
        exponent = real_operand(at, 1);
    else
        hu_integers_as_doubles(&word, dtype, false, 1, &exponent);
    uint64_t unused;
    return hu_truncated_power(word_operand(at, 0), at->meaning->dtype, exponent, &unused);
}

/* As ONNX Runtime and NumPy do for a float exponent: 8 to the double nearest 1/3 is then 2, not 1.
 */
static bool is_power_through_float64(const element *at, uint64_t got)
{
    const hu_dtype dtype = at->meaning->dtype;
    if (!hu_dtype_format(at->meaning->call.inputs[1]->dtype))
        return false;
    const uint64_t word = word_operand(at, 0);
    double base;
    hu_integers_as_doubles(&word, dtype, false, 1, &base);
    MPFR_DECL_INIT(x, 53);
    MPFR_DECL_INIT(y, 53);
    mpfr_set_d(x, base, MPFR_RNDN);
    mpfr_set_d(y, real_operand(at, 1), MPFR_RNDN);
    mpfr_pow(x, x, y, MPFR_RNDN);
    const uint64_t wanted = hu_truncate(mpfr_get_d(x, MPFR_RNDN), dtype);
    return (wanted ^ got) << (64 - 8 * hu_dtype_size(dtype)) == 0;
}

static bool integer_is_unspecified(const element *at, uint64_t got)
{
    const hu_dtype dtype = at->meaning->dtype;
    switch (hu_formula_of(&at->meaning->call)) {
    case HU_COPY:
        return dtype != HU_BOOL && hu_dtype_format(at->meaning->call.inputs[0]->dtype) &&
               !hu_truncation_fits(real_operand(at, 0), dtype);
    case HU_DIV:
    case HU_MOD:
    case HU_FMOD:
        return word_operand(at, 1) == 0;
    case HU_POW:
        return !power_fits(at) || is_power_through_float64(at, got);
    case HU_SHIFT_LEFT:
    case HU_SHIFT_RIGHT:
        return word_operand(at, 1) >= 8 * hu_dtype_size(dtype);
    default:
        return false;
    }
}

hu_liberty hu_elementwise_admits(const hu_meaning *meaning, int64_t index, uint64_t got)
{
    const element at = {meaning, index};
    const hu_format *format = hu_dtype_format(meaning->dtype);
    return format ? admit_real(&at, hu_decode(format, got))
                  : admit_if(integer_is_unspecified(&at, got), HU_LIBERTY_UNSPECIFIED);
}
