/* An order that owns its trees: what an order file holds (io/order_file.h). */
#ifndef HU_ORACLE_ORDERS_STORED_H
#define HU_ORACLE_ORDERS_STORED_H

#include "oracle/order.h"

enum { HU_MOST_STORED_TREES = 4096, HU_MOST_RULE_ENTRIES = 1 << 27 };

typedef struct hu_stored_order {
    hu_context *ctx;
    int64_t terms;
    /* Set its `accumulator`, `fused` and `final_step`; the functions below keep the rest. */
    hu_order order;
    /* Where the rule holds for one shape only: the last axes of the output. A rank of 0 is any. */
    int rank;
    int64_t shape[HU_MAX_RANK];
    /* For people, from hu_copy_string, or NULL. */
    char *name; /* in the catalogue, where it has one */
    char *description;

    hu_tree *trees;
    size_t tree_capacity;
    hu_tree_rule rule;
} hu_stored_order;

/* With no tree yet: in float32, not fused, and dividing. */
hu_status hu_stored_order_new(hu_context *ctx, int64_t terms, hu_stored_order **stored);

/* A new empty tree to fill with hu_tree_add. The pointer holds until the next is made. */
hu_status hu_stored_order_new_tree(hu_stored_order *stored, hu_tree **tree);

/* Adds an axis to the rule, inside those so far, and copies its `extent` classes. With no rule the
 * outputs take the trees in turn; with one axis and no table, a class is a tree's number. An axis
 * has as many classes as its largest plus 1. */
hu_status hu_stored_order_add_axis(hu_stored_order *stored, int64_t stride, int64_t extent,
                                   const int32_t *classes);

/* After the last axis: copies a tree's number for each combination of classes. */
hu_status hu_stored_order_set_table(hu_stored_order *stored, const int32_t *table);

void hu_stored_order_free(hu_stored_order *stored);

#endif
