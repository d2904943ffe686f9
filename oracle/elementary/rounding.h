/* One rounding, to nearest even, from MPFR's numbers into a format. */
#ifndef HU_ORACLE_ELEMENTARY_ROUNDING_H
#define HU_ORACLE_ELEMENTARY_ROUNDING_H

#include <stdint.h>

#include <mpfr.h>

#include "oracle/format.h"

/* The bits of the real number that an MPFR function rounded to `value`, given that function's
 * return value: positive if `value` is too large, 0 if it is exact. Unless it is exact, `value`
 * must have more precision than the format, or as much and be rounded to nearest. */
uint64_t hu_round_mpfr(const hu_format *format, mpfr_srcptr value, int ternary);

/* Whether every number from `low` to `high` rounds to the same *bits; the ends may have any
 * precision. With `is_open` the ends themselves are left out, so an end may lie on a tie or on
 * zero: that is the sticky bit of a term too small to compute. A NaN is alike only to a NaN. */
bool hu_round_enclosure(const hu_format *format, mpfr_srcptr low, mpfr_srcptr high, bool is_open,
                        uint64_t *bits);

#endif
