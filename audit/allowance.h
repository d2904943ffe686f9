/* The allowance of the tensor test: how far off honest arithmetic typically leaves one element.
 * docs/verdicts.md defines it. */
#ifndef HU_AUDIT_ALLOWANCE_H
#define HU_AUDIT_ALLOWANCE_H

#include "audit/case.h"
#include "oracle/fast/gather.h"

/* The plain loops that are run. Past HU_MOST_SORTED_TERMS the sorted two are left out. */
typedef enum hu_loop { HU_BIAS_FIRST, HU_BIAS_LAST, HU_ASCENDING, HU_DESCENDING, HU_LOOPS } hu_loop;

enum { HU_MOST_SORTED_TERMS = 1 << 21 };

typedef struct hu_allowance {
    double allowance;             /* before any rounding to the output */
    double loop_errors[HU_LOOPS]; /* signed; 0 for a loop that overflowed or was left out */
} hu_allowance;

/* The arithmetic to simulate. */
typedef struct hu_simulation {
    const hu_format *inputs; /* or NULL */
    hu_rounding input_rounding;
    const hu_format *accumulator;
} hu_simulation;

/* How many doubles of scratch hu_allowance_of needs. */
size_t hu_allowance_scratch(const hu_sum *sum);

/* Of the gatherer's output. Needs finite, unscaled facts. The loop errors are those of dividing
 * last. */
hu_allowance hu_allowance_of(hu_gatherer *gatherer, const hu_facts *facts,
                             const hu_simulation *simulation, double *scratch);

#endif
