/* The results of many orders, counted. */
#ifndef HU_AUDIT_STUDY_SPREAD_H
#define HU_AUDIT_STUDY_SPREAD_H

#include "audit/study/addends.h"

enum { HU_MOST_SHUFFLES = 100000, HU_ARRIVING_PARTS = 4 };

typedef struct hu_tally {
    double value;
    int64_t count;
    int64_t first; /* the order that gave it first, counted from 1 */
} hu_tally;

/* Ascending, with NaN last. Start with all zeros, and free `results` even on failure. */
typedef struct hu_spread {
    int64_t orders;
    hu_tally *results;
    size_t count;
} hu_spread;

/* Plain loops over "shuffled-1" to "shuffled-`orders`"; 0 stands for as many as are quick. */
hu_status hu_spread_of_shuffles(hu_context *ctx, const hu_addends *addends, uint64_t seed,
                                int64_t orders, hu_spread *spread);

/* The parts of "split-4", added in each order in which they could arrive, and then the bias. */
hu_status hu_spread_of_arrivals(hu_context *ctx, const hu_addends *addends, hu_spread *spread);

/* For sorting: zeros are equal, and so are NaNs, which come last. */
int hu_compare_results(double a, double b);

#endif
