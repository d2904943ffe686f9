/* Replays a catalogue of orders on some elements of a result, and keeps those that match best. */
#ifndef HU_AUDIT_CAUSES_ORDER_SEARCH_H
#define HU_AUDIT_CAUSES_ORDER_SEARCH_H

#include "audit/case.h"
#include "audit/causes/order_match.h"
#include "oracle/orders/catalogue.h"

typedef struct hu_order_search {
    const hu_sum_case *audited;
    const hu_catalogue *catalogue;
    int64_t *elements; /* the telling ones first */
    int64_t count;
    bool needs_all; /* one miss rules an order out */
} hu_order_search;

/* Whether the element is not the correctly rounded value. */
bool hu_is_telling(const hu_sum_case *audited, int64_t index);

/* Its work is bounded, so a long sum gets fewer of the orders or of the elements. */
hu_status hu_search_orders(const hu_order_search *search, hu_order_match *match);

/* Leaves, of the elements that were compared, those that the first order misses. */
hu_status hu_keep_missed(hu_order_search *search, const hu_order_match *match);

#endif
