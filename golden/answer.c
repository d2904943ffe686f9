#include "golden/answer.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <mpfr.h>

#include "oracle/base/memory.h"
#include "oracle/convert.h"

enum { LOW, HIGH };

const char *hu_rule_name(hu_rule rule)
{
    static const char *const names[] = {"bits", "equal", "range"};
    return names[rule];
}

hu_status hu_answers_add(hu_context *ctx, hu_answers *answers, int output, hu_tensor *expected,
                         hu_answer **answer)
{
    HU_TRY(hu_reserve(ctx, answers->count + 1, sizeof *answers->items, &answers->items,
                      &answers->capacity));
    *answer = &answers->items[answers->count++];
    **answer = (hu_answer){.output = output, .expected = hu_tensor_retain(expected)};
    return HU_OK;
}

void hu_answers_free(hu_context *ctx, hu_answers *answers)
{
    for (size_t i = 0; i < answers->count; i++) {
        hu_tensor_free(answers->items[i].expected);
        hu_tensor_free(answers->items[i].limits);
    }
    hu_free(ctx, answers->items);
    *answers = (hu_answers){0};
}

static uint64_t sign_bit(hu_dtype dtype)
{
    return UINT64_C(1) << (8 * hu_dtype_size(dtype) - 1);
}

static bool is_nan(hu_dtype dtype, uint64_t bits)
{
    const hu_format *format = hu_dtype_format(dtype);
    return format && (bits & ~sign_bit(dtype)) > hu_infinity(format, false);
}

/* Ordered as the values are, and the same for both zeros. */
static uint64_t key_of(hu_dtype dtype, uint64_t bits)
{
    const uint64_t sign = sign_bit(dtype);
    if (hu_dtype_format(dtype))
        return bits & sign ? sign - (bits ^ sign) : sign + bits;
    return hu_dtype_is_signed_integer(dtype) ? bits ^ sign : bits;
}

static uint64_t limit_at(const hu_answer *answer, int side, int64_t index)
{
    return answer->limits ? hu_bits_at(answer->limits, side * answer->limits->shape.dims[1] + index)
                          : hu_bits_at(answer->expected, index);
}

static void set_limit(const hu_answer *answer, int side, int64_t index, uint64_t bits)
{
    hu_tensor *limits = answer->limits;
    hu_store_bits(limits->data, hu_dtype_size(limits->dtype), side * limits->shape.dims[1] + index,
                  bits);
}

hu_status hu_answer_open(hu_context *ctx, hu_answer *answer)
{
    const int64_t count = hu_answer_elements(answer);
    answer->rule = HU_RULE_RANGE;
    HU_TRY(
        hu_tensor_new(ctx, answer->expected->dtype, &(hu_shape){2, {2, count}}, &answer->limits));
    for (int64_t i = 0; i < count; i++)
        for (int side = LOW; side <= HIGH; side++)
            set_limit(answer, side, i, hu_bits_at(answer->expected, i));
    return HU_OK;
}

void hu_admit_bits(const hu_answer *answer, int64_t index, uint64_t bits)
{
    const hu_dtype dtype = answer->expected->dtype;
    const uint64_t key = key_of(dtype, bits);
    const bool is_first = is_nan(dtype, limit_at(answer, LOW, index));
    if (is_first || key < key_of(dtype, limit_at(answer, LOW, index)))
        set_limit(answer, LOW, index, bits);
    if (is_first || key > key_of(dtype, limit_at(answer, HIGH, index)))
        set_limit(answer, HIGH, index, bits);
}

void hu_admit_real(const hu_answer *answer, int64_t index, double value)
{
    if (!isnan(value))
        hu_admit_bits(answer, index, hu_encode(hu_dtype_format(answer->expected->dtype), value));
}

double hu_next_value(const hu_format *format, double value, int direction)
{
    if (value == 0)
        return direction * hu_smallest_value(format);
    const bool outward = (value > 0) == (direction > 0);
    if (outward && isinf(value))
        return value;
    const uint64_t bits = hu_encode(format, value);
    return hu_decode(format, outward ? bits + 1 : bits - 1);
}

/* The last value on that side that is not past base + offset, or an infinity if that rounds to one.
 * The subtraction can round, so a value within a hair of the edge stays. */
static double edge(const hu_format *format, double base, double offset, int direction)
{
    const double value = hu_round_to(format, HU_NEAREST_EVEN, base + offset);
    const bool is_past = direction * ((value - base) - offset) > fabs(offset) * 0x1p-50;
    return is_past && isfinite(value) ? hu_next_value(format, value, -direction) : value;
}

void hu_admit_around(const hu_answer *answer, int64_t index, double base, double below,
                     double above)
{
    const hu_format *format = hu_dtype_format(answer->expected->dtype);
    const double low = edge(format, base, below, -1);
    const double high = edge(format, base, above, 1);
    if (low <= high) {
        hu_admit_real(answer, index, low);
        hu_admit_real(answer, index, high);
    }
}

void hu_admit_anything(const hu_answer *answer, int64_t index)
{
    const hu_dtype dtype = answer->expected->dtype;
    const hu_format *format = hu_dtype_format(dtype);
    const uint64_t sign = sign_bit(dtype);
    const uint64_t lowest = hu_dtype_is_signed_integer(dtype) ? sign : 0;
    const uint64_t highest = dtype == HU_BOOL ? 1 : (sign | (sign - 1)) ^ lowest;
    set_limit(answer, LOW, index, format ? hu_infinity(format, true) : lowest);
    set_limit(answer, HIGH, index, format ? hu_infinity(format, false) : highest);
}

void hu_answer_close(hu_answer *answer, hu_rule rule)
{
    for (int64_t i = 0, count = hu_answer_elements(answer); i < count; i++)
        for (int side = LOW; side <= HIGH; side++)
            if (limit_at(answer, side, i) != hu_bits_at(answer->expected, i))
                return;
    hu_tensor_free(answer->limits);
    answer->limits = NULL;
    answer->rule = rule;
}

double hu_answer_width(const hu_answer *answer, int64_t index)
{
    const hu_format *format = hu_dtype_format(answer->expected->dtype);
    const double expected = hu_decode(format, hu_bits_at(answer->expected, index));
    const double low = hu_decode(format, limit_at(answer, LOW, index));
    const double high = hu_decode(format, limit_at(answer, HIGH, index));
    return isfinite(expected) && isfinite(low) && isfinite(high)
               ? fmin(fmax(expected - low, high - expected), DBL_MAX)
               : NAN;
}

double hu_round_limit_up(double limit)
{
    MPFR_DECL_INIT(exact, DBL_MANT_DIG);
    mpfr_set_d(exact, limit, MPFR_RNDN);
    char digits[32];
    mpfr_snprintf(digits, sizeof digits, "%.2RUe", exact);
    return fmin(strtod(digits, NULL), 1.79e308);
}

void hu_answer_limit_rms(hu_answer *answer, const double *shares)
{
    const int64_t count = hu_answer_elements(answer);
    double largest = 0;
    bool is_implied = true;
    for (int64_t i = 0; i < count; i++) {
        const double width = hu_answer_width(answer, i);
        if (!isnan(width)) {
            largest = fmax(largest, fmin(shares[i], width));
            is_implied &= shares[i] >= width;
        }
    }
    double squares = 0;
    double counted = 0;
    for (int64_t i = 0; i < count && largest > 0; i++) {
        const double width = hu_answer_width(answer, i);
        const double share = isnan(width) ? 0 : fmin(shares[i], width) / largest;
        squares += share * share;
        counted += !isnan(width);
    }
    /* The margin covers a consumer's own sum of squares. */
    if (!is_implied && largest > 0)
        answer->rms_limit = hu_round_limit_up(
            nextafter(largest * (sqrt(squares / counted) * (1 + 0x1p-10)), INFINITY));
}

static bool is_within(const hu_answer *answer, int64_t index, uint64_t got)
{
    const hu_dtype dtype = answer->expected->dtype;
    const hu_format *format = hu_dtype_format(dtype);
    const uint64_t expected = hu_bits_at(answer->expected, index);
    if (answer->rule == HU_RULE_BITS)
        return got == expected;
    const uint64_t low = limit_at(answer, LOW, index);
    const uint64_t high = limit_at(answer, HIGH, index);
    if (is_nan(dtype, got))
        return is_nan(dtype, expected) ||
               (low == hu_infinity(format, true) && high == hu_infinity(format, false));
    return !is_nan(dtype, low) && key_of(dtype, low) <= key_of(dtype, got) &&
           key_of(dtype, got) <= key_of(dtype, high);
}

hu_breach hu_answer_judge(const hu_answer *answer, const hu_tensor *got)
{
    const hu_tensor *expected = answer->expected;
    hu_breach breach = {.has_other_shape = !hu_shape_equal(&got->shape, &expected->shape)};
    const int64_t count = breach.has_other_shape ? 0 : hu_answer_elements(answer);
    double squares = 0;
    double counted = 0;
    for (int64_t i = 0; i < count; i++) {
        if (!is_within(answer, i, hu_bits_at(got, i))) {
            breach.first = breach.outside++ == 0 ? i : breach.first;
        } else if (answer->rms_limit > 0 && !isnan(hu_answer_width(answer, i))) {
            const double error = (hu_load_real(got->data, got->dtype, i) -
                                  hu_load_real(expected->data, got->dtype, i)) /
                                 answer->rms_limit;
            squares += error * error;
            counted++;
        }
    }
    breach.rms = counted > 0 ? sqrt(squares / counted) : 0;
    return breach;
}
