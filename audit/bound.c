#include "audit/bound.h"

#include <math.h>

#include "oracle/growth.h"

static double underflow_of(const hu_arithmetic *arithmetic, const hu_format *format)
{
    return arithmetic->flushes ? hu_smallest_normal(format) : hu_smallest_value(format);
}

static void add_output_rounding(hu_bound *bound, const hu_arithmetic *arithmetic,
                                const hu_format *format)
{
    if (hu_format_holds(format, arithmetic->accumulator))
        return;
    const double roundoff = hu_unit_roundoff(format);
    bound->output_relative += roundoff * (1 + bound->output_relative);
    bound->output_absolute =
        bound->output_absolute * (1 + roundoff) + underflow_of(arithmetic, format) / 2;
    bound->narrowest_largest = fmin(bound->narrowest_largest, hu_largest_value(format));
}

hu_bound hu_bound_for_inputs(const hu_arithmetic *arithmetic, double largest)
{
    const hu_format *inputs = arithmetic->inputs;
    hu_bound bound = {.roundoff = hu_unit_roundoff(arithmetic->accumulator),
                      .underflow = underflow_of(arithmetic, arithmetic->accumulator),
                      .smallest_normal = hu_smallest_normal(arithmetic->accumulator),
                      .largest = hu_largest_value(arithmetic->accumulator),
                      .largest_input = fmax(largest, 1),
                      .narrowest_largest = INFINITY};
    if (inputs) {
        const double step = 2 * hu_unit_roundoff(inputs); /* truncation's, which covers rounding */
        const double tiny = underflow_of(arithmetic, inputs);
        bound.input_relative = step * (2 + step);
        bound.input_absolute = tiny * 2 * (1 + step) * fmax(largest, 1) + tiny * tiny;
        bound.inputs_overflow = largest > hu_largest_value(inputs);
        /* A kernel on 16-bit inputs usually gives 16-bit outputs; TF32 is not a storage type. */
        if (inputs != &hu_tf32 && inputs != arithmetic->output)
            add_output_rounding(&bound, arithmetic, inputs);
    }
    add_output_rounding(&bound, arithmetic, arithmetic->output);
    return bound;
}

hu_bound hu_bound_for(const hu_arithmetic *arithmetic)
{
    return hu_bound_for_inputs(arithmetic, 1);
}

static double scaled(double value, const hu_facts *facts)
{
    return facts->scale ? ldexp(value, facts->scale) : value;
}

/* A division, or the rounding of a reciprocal and a multiplication by it, adds two. Alpha adds one.
 */
static double roundings(const hu_facts *facts)
{
    return facts->terms + (facts->divisor != 1 ? 3 : facts->gain != 0 ? 2 : 1);
}

/* What an underflow can come to. Alpha magnifies that of a product, and one input that of the
 * other times alpha. */
static double underflow_error(const hu_bound *bound, const hu_facts *facts)
{
    return scaled(facts->gain == 0 ? bound->underflow
                                   : bound->underflow * fmax(facts->gain, bound->largest_input),
                  facts);
}

/* At least (1 + u)^roundings - 1, and very little more. */
static double growth(const hu_bound *bound, const hu_facts *facts)
{
    const double x = roundings(facts) * bound->roundoff;
    if (x < 0x1p-10)
        return x + x * x / 2 * (1 + x);
    return fmin(hu_growth(bound->roundoff, (uint64_t)roundings(facts)), 0x1p900);
}

static double input_error(const hu_bound *bound, const hu_facts *facts)
{
    if (bound->input_relative == 0)
        return 0;
    return facts->magnitude * bound->input_relative +
           facts->terms * scaled(bound->input_absolute, facts) *
               (facts->gain == 0 ? 1 : facts->gain) / fabs(facts->divisor);
}

/* Test: in tests/audit/test_bound.py, the worst orders come within a hair of this. */
double hu_element_bound(const hu_bound *bound, const hu_facts *facts, bool rounds_twice)
{
    const double grown = growth(bound, facts);
    const double from_inputs = input_error(bound, facts);
    const double magnitude = facts->magnitude + from_inputs;
    double error = from_inputs + grown * magnitude +
                   roundings(facts) * (1 + grown) * underflow_error(bound, facts);
    if (fabs(facts->divisor) * bound->smallest_normal > 1) /* the reciprocal is subnormal */
        error += magnitude * (1 + grown) * fabs(facts->divisor) * bound->underflow;

    if (bound->output_relative > 0) {
        const double underflow = scaled(bound->output_absolute, facts);
        if (rounds_twice && facts->bias != 0) {
            error +=
                bound->output_relative * (fabs(facts->exact - facts->bias) + error) + underflow;
            error *= 1 + bound->roundoff;
        }
        error += bound->output_relative * (fabs(facts->exact) + error) + underflow;
    }
    /* Covers the errors of the facts, which may be float64 sums, and of the lines above. */
    return error * (1 + 0x1p-24 + facts->terms * 0x1p-51);
}

bool hu_can_overflow(const hu_bound *bound, const hu_facts *facts, double got)
{
    if (bound->inputs_overflow || (isnan(got) && fabs(facts->divisor) > bound->largest))
        return true;
    /* Alpha may come after the sum, or before it. */
    if (facts->gain != 0 &&
        (facts->unscaled_magnitude * (1 + fmin(growth(bound, facts), 1)) > bound->largest ||
         facts->gain * bound->largest_input > bound->largest))
        return true;
    /* An infinity can only come from the terms of its own sign. */
    const double lean = isnan(got) ? fabs(facts->exact) : copysign(1, got) * facts->exact;
    const double one_sign = (facts->magnitude + lean) / 2;
    /* The bound grows exponentially, but rounding at most doubles what a loop adds. */
    if (2 * one_sign * fabs(facts->divisor) <= scaled(bound->largest, facts) &&
        2 * one_sign <= scaled(bound->narrowest_largest, facts))
        return false;
    const double error = fmin(hu_element_bound(bound, facts, true), one_sign);
    const double result =
        fmin(one_sign, fmax(fabs(facts->exact), fabs(facts->exact - facts->bias)));
    return (one_sign + error) * fabs(facts->divisor) > scaled(bound->largest, facts) ||
           result + error > scaled(bound->narrowest_largest, facts);
}
