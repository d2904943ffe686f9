/* Tiers 3 and 4: one output at a time, for those that a block's float64 sums leave open. */
#ifndef HU_ORACLE_FAST_REFINE_H
#define HU_ORACLE_FAST_REFINE_H

#include "oracle/accumulator.h"
#include "oracle/fast/worker.h"

/* The correctly rounded bits of one output, from the tier `first` on. Uses the worker's factors and
 * term span, and counts the tier that settled it. */
uint64_t hu_refine(hu_worker *worker, int64_t output, hu_tier first, const hu_format *format);

/* The bits of the output whose terms are in `total`, which then has alpha and the bias too. */
uint64_t hu_round_total(const hu_sum *sum, hu_accumulator *total, double bias, int64_t divisor,
                        const hu_format *format);

#endif
