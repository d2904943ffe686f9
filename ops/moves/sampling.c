#include "ops/moves/sampling.h"

#include <gmp.h>
#include <math.h>

#include "oracle/base/integers.h"

enum { CANCEL_PERIOD = 1 << 16 };

/* Every transformation, from numbers that doubles hold exactly: output i lies at
 * origin + span * (from + (to - from) * (i + shift) / steps). */
typedef struct line {
    double origin;
    double span;
    double from;
    double to;
    double shift;
    double steps;
} line;

static line line_of(const hu_sampling *axis)
{
    const double last = (double)(axis->inputs - 1);
    const double steps = (double)(axis->outputs - 1);
    const double span = axis->denominator;
    const line at_zero = {.to = 1, .steps = 1};
    const line half_pixel = {-0.5, span, 0, 1, 0.5, axis->numerator};
    switch (axis->transform) {
    case HU_HALF_PIXEL:
        return half_pixel;
    case HU_HALF_PIXEL_SYMMETRIC:
        return (line){last / 2, span, 0, 1, -steps / 2, axis->numerator};
    case HU_PYTORCH_HALF_PIXEL:
        return steps > 0 ? half_pixel : at_zero;
    case HU_ALIGN_CORNERS:
        return steps > 0 ? (line){0, last, 0, 1, 0, steps} : at_zero;
    case HU_ASYMMETRIC:
        return (line){0, span, 0, 1, 0, axis->numerator};
    case HU_TF_HALF_PIXEL:
        return (line){0, span, 0, 1, 0.5, axis->numerator};
    default:
        return (line){0, last, axis->from, axis->to, steps > 0 ? 0 : 0.5, steps > 0 ? steps : 1};
    }
}

/* Each way of choosing is the floor or the ceiling of the place plus this. */
static double bias_of(hu_nearest nearest)
{
    return nearest == HU_PREFER_FLOOR ? -0.5 : nearest == HU_PREFER_CEIL ? 0.5 : 0;
}

static bool takes_ceiling(hu_nearest nearest)
{
    return nearest == HU_PREFER_FLOOR || nearest == HU_CEIL;
}

/* total = total `operation` operand. */
static void apply(mpq_ptr total, void (*operation)(mpq_ptr, mpq_srcptr, mpq_srcptr), double operand)
{
    mpq_t exact;
    mpq_init(exact);
    mpq_set_d(exact, operand);
    operation(total, total, exact);
    mpq_clear(exact);
}

static int64_t whole_part(mpz_ptr scratch, mpq_srcptr value, bool upward)
{
    (upward ? mpz_cdiv_q : mpz_fdiv_q)(scratch, mpq_numref(value), mpq_denref(value));
    if (mpz_fits_slong_p(scratch))
        return mpz_get_si(scratch);
    return mpz_sgn(scratch) < 0 ? INT64_MIN : INT64_MAX;
}

int64_t hu_scaled_length(const hu_sampling *axis, double addend)
{
    mpq_t length;
    mpq_init(length);
    mpq_set_d(length, (double)axis->inputs);
    apply(length, mpq_mul, axis->numerator);
    apply(length, mpq_div, axis->denominator);
    apply(length, mpq_add, addend);
    const int64_t whole = whole_part(mpq_numref(length), length, false);
    mpq_clear(length);
    return whole;
}

hu_status hu_list_sources(hu_context *ctx, const hu_sampling *axis, int64_t *sources)
{
    const line map = line_of(axis);
    mpq_t step;
    mpq_t place;
    mpq_t bias;
    mpq_t biased;
    mpz_t scratch;
    mpq_inits(step, place, bias, biased, NULL);
    mpz_init(scratch);
    mpq_set_d(bias, bias_of(axis->nearest));
    mpq_set_d(step, map.to);
    apply(step, mpq_sub, map.from);
    apply(step, mpq_div, map.steps);
    mpq_set(place, step);
    apply(place, mpq_mul, map.shift);
    apply(place, mpq_add, map.from);
    apply(place, mpq_mul, map.span);
    apply(place, mpq_add, map.origin);
    apply(step, mpq_mul, map.span);
    for (int64_t i = 0; i < axis->outputs; i++) {
        if (i % CANCEL_PERIOD == 0 && hu_cancel_requested(ctx))
            break;
        mpq_add(biased, place, bias);
        sources[i] = hu_clamp(whole_part(scratch, biased, takes_ceiling(axis->nearest)), 0,
                              axis->inputs - 1);
        if (axis->transform == HU_TF_CROP &&
            (mpq_sgn(place) < 0 || whole_part(scratch, place, true) >= axis->inputs))
            sources[i] = -1;
        mpq_add(place, place, step);
    }
    mpq_clears(step, place, bias, biased, NULL);
    mpz_clear(scratch);
    return hu_check_cancelled(ctx);
}

/* Whether float32 gets the place exactly, however the formula is arranged: each step scales a small
 * number of halves by a power of two. Only the modes that align corners multiply by a length; the
 * others have just the scale. */
static bool is_exact_in_float32(const hu_sampling *axis, const line *map, double reach)
{
    int exponent;
    const bool is_centred =
        (double)axis->outputs * axis->denominator == (double)axis->inputs * axis->numerator;
    const bool uses_lengths = axis->transform == HU_ALIGN_CORNERS || axis->transform == HU_TF_CROP;
    const double common = uses_lengths ? 1 : fmin(map->span, map->steps);
    return map->from == 0 && map->to == 1 &&
           frexp(map->span, &exponent) == frexp(map->steps, &exponent) &&
           fmax(reach * map->span, map->steps) < 0x1p22 * common &&
           (is_centred || axis->transform != HU_HALF_PIXEL_SYMMETRIC);
}

static int64_t source_at(const hu_sampling *axis, double place)
{
    const double biased = place + bias_of(axis->nearest);
    const double whole = takes_ceiling(axis->nearest) ? ceil(biased) : floor(biased);
    return (int64_t)fmin(fmax(whole, 0), (double)(axis->inputs - 1));
}

/* The slack is policy: eight roundings at the size of the formula's largest terms. */
hu_near_sources hu_near_sources_of(const hu_sampling *axis, int64_t output)
{
    const line map = line_of(axis);
    const double place = map.origin + map.span * map.from +
                         map.span * (map.to - map.from) * ((double)output + map.shift) / map.steps;
    const double reach = (double)output + fabs(map.shift);
    const double size =
        fabs(map.origin) +
        map.span * (fabs(map.from) + (fabs(map.to) + fabs(map.from)) * reach / map.steps);
    const double slack = is_exact_in_float32(axis, &map, reach) ? 0 : 8 * 0x1p-24 * (size + 2);
    const double last = (double)(axis->inputs - 1);
    hu_near_sources near = {source_at(axis, place - slack), source_at(axis, place + slack)};
    if (axis->transform == HU_TF_CROP) {
        near.may_be_outside = place - slack < 0 || place + slack > last;
        if (place + slack < 0 || place - slack > last)
            near.high = near.low - 1;
    }
    return near;
}
