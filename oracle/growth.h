/* What many roundings can come to. It takes no libm, since golden limits hold its bits. */
#ifndef HU_ORACLE_GROWTH_H
#define HU_ORACLE_GROWTH_H

#include <stdint.h>

/* Claim: (1 + u)^count - 1, to a relative 2^-35 while that is below 2^900; else it is huge or Inf.
 * Proof: every step adds positive numbers, with at most 5 roundings for each of 64 bits. Squaring
 *   magnifies the error so far by (2 + 2g) / (2 + g), and those factors multiply to less than
 *   1 + ln(1 + the result). So it errs by less than 320 * 625 * 2^-53.
 * Test: tests/audit/test_bound.py. */
static inline double hu_growth(double u, uint64_t count)
{
    double grown = 0;
    for (int bit = 63 - __builtin_clzll(count | 1); bit >= 0; bit--) {
        grown *= 2 + grown;
        if (count >> bit & 1)
            grown += u * (1 + grown);
    }
    return grown;
}

#endif
