/* Formulas whose value in doubles is exact, or rounds to a narrower format as the exact one does.
 */
#ifndef HU_ORACLE_ELEMENTARY_KERNELS_ARITHMETIC_H
#define HU_ORACLE_ELEMENTARY_KERNELS_ARITHMETIC_H

#include "oracle/elementary/kernels/level.h"

SPECIALISED doubles positive_part(doubles x)
{
    return (doubles)((masks)x & ~(masks)(x <= 0.0));
}

SPECIALISED doubles sign_of(doubles x)
{
    return choose((masks)(magnitude(x) > 0.0), with_sign_of(splat(1.0), x), magnitude(x));
}

SPECIALISED doubles floor_of(doubles x)
{
    const doubles nearest = nearest_integer(x);
    return choose((masks)(nearest > x), nearest - 1.0, nearest);
}

/* Where neither is less, the union of their bits is their value, or -0, or a NaN. */
SPECIALISED doubles minimum(doubles x, doubles y)
{
    return (doubles)((masks)choose((masks)(x < y), x, y) | (masks)choose((masks)(y < x), y, x));
}

SPECIALISED doubles maximum(doubles x, doubles y)
{
    return -minimum(-x, -y);
}

SPECIALISED doubles fmod_of(doubles x, doubles y)
{
    for (int lane = 0; lane < HU_LANES; lane++)
        x[lane] = fmod(x[lane], y[lane]);
    return x;
}

SPECIALISED doubles sqrt_of(doubles x)
{
#ifdef HU_INTRINSIC
    return HU_INTRINSIC(sqrt_pd)(x);
#else
    for (int lane = 0; lane < HU_LANES; lane++)
        x[lane] = sqrt(x[lane]);
    return x;
#endif
}

/* Claim: this is x + y if that is a double, else the neighbour of it whose last bit is set. Either
 *   rounds to 51 bits or fewer as x + y does.
 * Proof: ties of such formats are doubles whose last bit is clear. Where `lost` is NaN, the sum or
 *   an operand is at the end of the doubles' range, and the sum is exact or beyond any such format.
 * Test: fast_equals_mpfr_on_hard_cases. */
SPECIALISED doubles add_to_odd(doubles x, doubles y)
{
    const doubles sum = x + y;
    const doubles lost = lost_in_sum(x, y);
    const patterns inexact = (patterns)(magnitude(lost) > 0.0) >> 63;
    const patterns too_large = ((patterns)sum ^ (patterns)lost) >> 63 & inexact;
    return (doubles)(((patterns)sum - too_large) | inexact);
}

/* Both need operands that float32 holds, so that their products are exact. */
SPECIALISED doubles hard_sigmoid_of(doubles x, doubles slope, doubles offset)
{
    return at_most(positive_part(add_to_odd(x * slope, offset)), 1.0);
}

/* Proof that the division keeps the side of every tie: docs/elementwise.md, "Without a test". */
SPECIALISED doubles hard_swish_of(doubles x)
{
    const doubles curved = with_sign_of(add_to_odd(x * x, 3.0 * x) / 6.0, x);
    return choose((masks)(x >= 3.0), x, choose((masks)(x <= -3.0), x * 0.0, curved));
}

#endif
