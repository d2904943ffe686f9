/* Formulas whose result is an integer or a bool. Both engines use these, since nothing rounds. An
 * integer is a 64-bit word, sign-extended if its type is signed; results wrap when they are stored.
 */
#ifndef HU_ORACLE_ELEMENTARY_DISCRETE_H
#define HU_ORACLE_ELEMENTARY_DISCRETE_H

#include "oracle/elementary/kernels.h"

/* x = formula(x, y, z), for `count` integers of the type `dtype`. Division by zero gives 0. An
 * exponent has a type of its own. */
void hu_integer_formula(hu_formula formula, hu_dtype dtype, hu_dtype exponent_dtype, int64_t count,
                        uint64_t *x, const uint64_t *y, const uint64_t *z);

/* A comparison, a test or a cast of the block's operands. */
void hu_discrete_formula(hu_formula formula, const hu_formula_block *block, hu_dtype dtype,
                         uint64_t *results);

/* The smallest value of an integer type, or the largest. */
uint64_t hu_integer_end(hu_dtype dtype, bool largest);

/* Whether `value` truncates to one of an integer type. If not, a cast saturates, and NaN gives 0.
 */
bool hu_truncation_fits(double value, hu_dtype dtype);
uint64_t hu_truncate(double value, hu_dtype dtype);

/* base^exponent, cast to the base's type as a real number is. Returns whether it fits. */
bool hu_truncated_power(uint64_t base, hu_dtype dtype, double exponent, uint64_t *result);

/* Rounded to nearest, or to odd: that rounds to a narrower format as the integer itself does. */
void hu_integers_as_doubles(const uint64_t *words, hu_dtype dtype, bool to_odd, int64_t count,
                            double *values);

#endif
