/* The named orders that are worth trying on a sum. */
#ifndef HU_ORACLE_ORDERS_CATALOGUE_H
#define HU_ORACLE_ORDERS_CATALOGUE_H

#include "oracle/orders/named.h"
#include "oracle/sum.h"

/* Start with all zeros, and free `items` even on failure. */
typedef struct hu_catalogue {
    hu_named_order *items;
    size_t count;
    size_t capacity;
} hu_catalogue;

/* Appends them, the commonest first, leaving out words that can change nothing in this sum. Each
 * starts from `base`, which may name an accumulator; otherwise that is `accumulator`. Some may
 * still have the same trees. */
hu_status hu_list_orders(hu_context *ctx, const hu_sum *sum, hu_named_order base,
                         const hu_format *accumulator, hu_catalogue *catalogue);

#endif
