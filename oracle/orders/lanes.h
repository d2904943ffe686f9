/* The fast replay: many outputs along one axis follow a tree together, each in its own lane. */
#ifndef HU_ORACLE_ORDERS_LANES_H
#define HU_ORACLE_ORDERS_LANES_H

#include "oracle/order.h"

/* Needs an order that fits the sum and only adds, in float32 or float64. */
hu_status hu_replay_in_lanes(hu_context *ctx, const hu_sum *sum, const hu_order *order,
                             hu_tensor *output);

#endif
