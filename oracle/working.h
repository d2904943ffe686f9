/* Working precision: what a plain implementation would compute, roundings and all. The audit of a
 * stretch of a graph learns from it how far honest arithmetic strays. Nothing here is exact, and
 * nothing here may reach a reference. */
#ifndef HU_ORACLE_WORKING_H
#define HU_ORACLE_WORKING_H

#include "oracle/sum.h"

typedef struct hu_working {
    /* Every step is rounded to this: float64, float32, or a 16-bit format. With float64 the result
     * stands for the unrounded one, so formulas must not cancel more than the operator does. */
    const hu_format *accumulator;
    /* 0 adds terms in index order; any other value in an order shuffled by it. */
    uint64_t seed;
    /* Use the formulas that libraries use for speed: E[x^2] - mean^2 for a variance, a folded scale
     * and shift, (1 + tanh(x / 2)) / 2 for a sigmoid, a reciprocal for a division. */
    bool takes_shortcuts;
    bool loses_variance; /* one that those make negative is not clamped, and may give NaN */
} hu_working;

enum { HU_STRETCH = 128 };

/* A seeded order of terms. They are cut into stretches of HU_STRETCH, of which the last may be
 * short. Stretch (first + i * step) % stretches comes i-th, its terms as `within` lists them. */
typedef struct hu_term_order {
    int64_t stretches;
    int64_t first;
    int64_t step;
    uint8_t within[HU_STRETCH];
    uint8_t within_short[HU_STRETCH];
    bool bias_is_last; /* for an odd seed */
} hu_term_order;

void hu_working_order(uint64_t seed, int64_t terms, hu_term_order *order);

/* One step, rounded to the working format. */
static inline double hu_fit(const hu_format *format, double x)
{
    if (format == &hu_float32)
        return (float)x;
    return format == &hu_float64 ? x : hu_round_to(format, HU_NEAREST_EVEN, x);
}

/* Adds each output's terms one at a time, and fills a row-major tensor of a float type. The result
 * does not depend on the number of threads, the CPU level or the strides. */
hu_status hu_imitate_sum(hu_context *ctx, const hu_sum *sum, const hu_working *working,
                         hu_tensor *output);

#endif
