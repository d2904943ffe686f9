/* What the search for a result's order finds. */
#ifndef HU_AUDIT_CAUSES_ORDER_MATCH_H
#define HU_AUDIT_CAUSES_ORDER_MATCH_H

#include "oracle/orders/named.h"

enum {
    HU_LISTED_ORDERS = 6,
    HU_CONVINCING = 20 /* matches on so many telling elements are no accident */
};

/* An element is telling if it is not correctly rounded. */
typedef struct hu_order_match {
    int fitting;  /* the names that match most elements; 0 if none is worth naming */
    int distinct; /* the different orders among them: two names may mean one at this length */
    hu_named_order orders[HU_LISTED_ORDERS]; /* the first of them, the different ones first */
    int64_t compared;
    int64_t matched;
    int64_t telling; /* of those compared */
    int64_t telling_matched;
} hu_order_match;

static inline bool hu_order_is_certain(const hu_order_match *match)
{
    return match->distinct == 1 && match->matched == match->compared &&
           match->telling >= HU_CONVINCING;
}

#endif
