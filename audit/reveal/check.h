/* The last word on an order: fresh random inputs, in which every element is drawn by itself. */
#ifndef HU_AUDIT_REVEAL_CHECK_H
#define HU_AUDIT_REVEAL_CHECK_H

#include "audit/reveal/groups.h"
#include "oracle/order.h"

enum { HU_MOST_RIVALS = 6 };

/* Orders with the same trees and other arithmetic, checked on the same calls. */
typedef struct hu_check {
    hu_order orders[HU_MOST_RIVALS];
    int64_t matched[HU_MOST_RIVALS];
    int count;
    int64_t checked;
    int64_t missed; /* an output that the first order got wrong, if there is one */
} hu_check;

/* Compares every output, or of a large result an even sample. That takes in each group's first and
 * last, unless `groups` is NULL. */
hu_status hu_check_orders(hu_box *box, const hu_groups *groups, uint64_t seed, hu_check *check);

#endif
