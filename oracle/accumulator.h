/* A fixed-point accumulator long enough to add any products of doubles without error. */
#ifndef HU_ORACLE_ACCUMULATOR_H
#define HU_ORACLE_ACCUMULATOR_H

#include "oracle/format.h"

/* Limb i weighs 2^(32 i - 2308). 2^63 products below 2^2048, times a float32, reach limb 142. */
enum { HU_ACCUMULATOR_LIMBS = 147 };

/* The lowest bit is a product's, with room for a float32 factor. */
enum { HU_LIMB_BITS = 32, HU_LOWEST_LIMB_EXPONENT = -2148 - 5 * HU_LIMB_BITS };

/* An addition changes a limb by less than 2^41, so twice this many cannot overflow it. */
enum { HU_ADDITIONS_BETWEEN_CARRIES = 1 << 20 };

typedef struct hu_accumulator {
    int64_t limbs[HU_ACCUMULATOR_LIMBS]; /* signed, with their carries not yet passed on */
    int lowest;                          /* limbs outside [lowest, highest] are zero */
    int highest;
    int32_t uncarried; /* additions since the carries were last passed on */
    double special;    /* the sum of the products that are not finite, else 0 */
} hu_accumulator;

void hu_accumulator_clear(hu_accumulator *accumulator);

/* The same for one that is in use, and quicker. */
void hu_accumulator_reset(hu_accumulator *accumulator);

/* Adds a * b exactly. */
void hu_accumulate(hu_accumulator *accumulator, double a, double b);

/* Adds a[i * a_step] * b[i * b_step] for each i below `count`, which is at most
 * HU_ADDITIONS_BETWEEN_CARRIES. A NULL `b` stands for ones. */
void hu_accumulate_products(hu_accumulator *accumulator, const double *a, int64_t a_step,
                            const double *b, int64_t b_step, int64_t count);

/* Multiplies the total exactly; at most once between clearings. */
void hu_accumulator_multiply(hu_accumulator *accumulator, float factor);

/* The bits of total / divisor, rounded once to nearest even. An exact zero is +0, and a divisor of
 * 0 gives NaN. The total is left as it is. */
uint64_t hu_accumulator_round(const hu_accumulator *accumulator, int64_t divisor,
                              const hu_format *format);

/* total / divisor * 2^scale, rounded once to a double. */
double hu_accumulator_value(const hu_accumulator *accumulator, int64_t divisor, int scale);

#endif
