/* Whether an order can sum a sum. */
#ifndef HU_ORACLE_ORDERS_FIT_H
#define HU_ORACLE_ORDERS_FIT_H

#include "oracle/order.h"

/* Each tree must take each of the sum's terms, and its bias, exactly once; but it may leave out
 * terms that are padding in every output that takes it. */
hu_status hu_check_order_fits(hu_context *ctx, const hu_sum *sum, const hu_order *order);

#endif
