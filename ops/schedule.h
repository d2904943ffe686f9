/* What a sweep of a graph has to compute, and when it can let go of it. */
#ifndef HU_OPS_SCHEDULE_H
#define HU_OPS_SCHEDULE_H

#include "ops/graph.h"

typedef enum hu_need { HU_NEED_NOTHING, HU_NEED_SHAPE, HU_NEED_ELEMENTS } hu_need;

/* Of one value. */
typedef struct hu_demand {
    hu_need read;     /* by the nodes that run */
    hu_need computed; /* by its own node */
    bool is_data;     /* it depends on the elements of the graph's inputs */
    bool is_decisive; /* it is no data, and its elements decide a shape */
    int last_reader;  /* or HU_NONE */
} hu_demand;

/* Each array has an entry for each value. A value is computed as far as it is `wanted`, and as far
 * as it is read unless it is `given`. */
void hu_schedule(const hu_graph *graph, hu_tensor *const *given, const hu_need *wanted,
                 hu_demand *demands);

/* Fails with one list of all that halfulp lacks to compute the wanted values, if there is any. */
hu_status hu_check_supported(const hu_graph *graph, const hu_need *wanted);

#endif
