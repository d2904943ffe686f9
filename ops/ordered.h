/* A sum in an order that the user chose. */
#ifndef HU_OPS_ORDERED_H
#define HU_OPS_ORDERED_H

#include "ops/graph.h"
#include "oracle/orders/chosen.h"

/* Needs a sum of floats. `accumulator` is as in hu_fit_order. An error names the order. */
hu_status hu_evaluate_in_order(hu_context *ctx, const hu_meaning *meaning,
                               const hu_chosen_order *chosen, const hu_format *accumulator,
                               hu_tensor **output);

/* Returns the status of that call, and in a model adds how to give a node another order. */
hu_status hu_fail_with_order_hint(const hu_graph *graph, hu_status status);

#endif
