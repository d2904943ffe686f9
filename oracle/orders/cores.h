/* The ways of adding up one block of consecutive terms. */
#ifndef HU_ORACLE_ORDERS_CORES_H
#define HU_ORACLE_ORDERS_CORES_H

#include "oracle/order.h"
#include "oracle/orders/named.h"

typedef struct hu_adder {
    hu_tree *tree;
    const hu_named_order *order;
    int64_t seed;      /* the node that the next running sum starts from; then HU_ZERO */
    int vector_terms;  /* how many fill 16 bytes */
    int64_t alignment; /* how many lie between a 16-byte boundary and term 0 */
} hu_adder;

/* Adds the terms from `first` to before `end` as the order's core does, and returns their node. */
int64_t hu_add_block(hu_adder *adder, int64_t first, int64_t end);

/* Adds nodes in pairs as they come, then pairs of pairs. Start with {tree}. */
typedef struct hu_pairing {
    hu_tree *tree;
    uint64_t count;
    int64_t waiting[64]; /* a sum of 2^i nodes, for each bit i of the count */
} hu_pairing;

void hu_pair_up(hu_pairing *pairing, int64_t node);
int64_t hu_paired_total(const hu_pairing *pairing);

#endif
