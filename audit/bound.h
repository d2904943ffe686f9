/* The any-order bound: how far an element of a sum can be off in a given arithmetic, whatever the
 * order of its additions. Proof: docs/verdicts.md, "The element bound". */
#ifndef HU_AUDIT_BOUND_H
#define HU_AUDIT_BOUND_H

#include "oracle/format.h"

/* How a result is taken to have been computed. */
typedef struct hu_arithmetic {
    const hu_format *inputs; /* they may be rounded or truncated to this first; or NULL */
    const hu_format *accumulator;
    const hu_format *output;
    bool flushes; /* subnormals may become zero */
} hu_arithmetic;

/* One output. `exact`, `magnitude` and `bias` are already divided by the divisor, and multiplied
 * by 2^scale, which keeps float64 sums in range and is otherwise 0. */
typedef struct hu_facts {
    double exact;
    double magnitude; /* of all the terms, the bias included */
    double bias;
    double terms; /* that are not zero, the bias included */
    double divisor;
    int scale;
    /* Of a sum with an alpha and a beta, which the facts above include; else 0: */
    double gain; /* hu_sum_gain */
    double
        unscaled_magnitude; /* of the products, before alpha and 2^scale; only overflow needs it */
} hu_facts;

/* An arithmetic's constants. */
typedef struct hu_bound {
    double roundoff;
    double underflow;
    double smallest_normal;
    double largest;
    double largest_input;  /* or 1, if that is more */
    double input_relative; /* what rounding the inputs does to a term */
    double input_absolute;
    double output_relative; /* what rounding the accumulator to the output does */
    double output_absolute;
    double narrowest_largest; /* of the formats that the result passes through */
    bool inputs_overflow;
} hu_bound;

/* The constants for inputs of at most 1 in size. */
hu_bound hu_bound_for(const hu_arithmetic *arithmetic);

/* The same for finite inputs of any size up to `largest`, which matters only if they are rounded or
 * scaled.
 */
hu_bound hu_bound_for_inputs(const hu_arithmetic *arithmetic, double largest);

/* The most that the element can be off, if nothing overflows. With `rounds_twice`, the sum may be
 * rounded to the output's precision before the bias is added as well as after. */
double hu_element_bound(const hu_bound *bound, const hu_facts *facts, bool rounds_twice);

/* Whether the element's finite terms can overflow on the way to `got`, which is Inf or NaN. */
bool hu_can_overflow(const hu_bound *bound, const hu_facts *facts, double got);

#endif
