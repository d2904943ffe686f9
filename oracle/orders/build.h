/* Turns a named order into the trees that replay it on one sum. */
#ifndef HU_ORACLE_ORDERS_BUILD_H
#define HU_ORACLE_ORDERS_BUILD_H

#include "oracle/order.h"
#include "oracle/orders/named.h"

enum { HU_MOST_NAMED_TREES = 8 }; /* one for each alignment of a row */

/* Start with {ctx, sum, accumulator}, and do not move it. It keeps its memory from one order to
 * the next, and its trees too where they are the same. */
typedef struct hu_order_builder {
    hu_context *ctx;
    const hu_sum *sum;
    const hu_format *accumulator; /* unless the name has one */
    hu_order order;               /* the last that was built */

    bool has_trees;
    hu_named_order built;
    hu_tree trees[HU_MOST_NAMED_TREES];
    hu_named_order walked;
    int64_t *walk; /* the term at each step of that order's walk */
} hu_order_builder;

/* The first term axis counts as the channels, and the others as the taps. */
hu_status hu_build_order(hu_order_builder *builder, const hu_named_order *named);

/* A hash of the order that was built. Orders that differ only by additions of zero, or by which
 * operand is on the left, have the same. */
hu_status hu_order_fingerprint(const hu_order_builder *builder, uint64_t *fingerprint);
hu_status hu_tree_fingerprint(const hu_tree *tree, bool fused, uint64_t *fingerprint);

void hu_order_builder_free(hu_order_builder *builder);

#endif
