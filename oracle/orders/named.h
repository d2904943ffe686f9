/* Orders that have a name, such as "blocked-256+fma+bias-first". A name is words joined by '+', at
 * most one for each part of an order. docs/orders.md lists them. */
#ifndef HU_ORACLE_ORDERS_NAMED_H
#define HU_ORACLE_ORDERS_NAMED_H

#include "oracle/base/text.h"

typedef enum hu_order_part {
    HU_PART_WALK, /* the sequence in which the terms are taken */
    HU_PART_CUT,  /* of that sequence into blocks */
    HU_PART_MULTIPLE,
    HU_PART_JOIN, /* of the blocks' sums */
    HU_PART_CORE, /* how one block is added up */
    HU_PART_VECTORS,
    HU_PART_MERGE,
    HU_PART_TAIL,
    HU_PART_ALIGNMENT,
    HU_PART_PRODUCT,
    HU_PART_BIAS,
    HU_PART_DIVISION,
    HU_PART_ACCUMULATOR,
    HU_ORDER_PARTS
} hu_order_part;

typedef enum hu_order_word {
    HU_ORDER_USUAL, /* no word: the part is as in a plain loop */
    HU_ORDER_REVERSED,
    HU_ORDER_CHANNELS_FIRST,
    HU_ORDER_CHANNELS_LAST,
    HU_ORDER_CHANNEL_BLOCKS,
    HU_ORDER_COLUMNS_FIRST,
    HU_ORDER_BLOCKED,
    HU_ORDER_BALANCED,
    HU_ORDER_SPLIT,
    HU_ORDER_MULTIPLE,
    HU_ORDER_JOIN_PAIRWISE,
    HU_ORDER_PAIRWISE,
    HU_ORDER_HALVES,
    HU_ORDER_LANES,
    HU_ORDER_NUMPY,
    HU_ORDER_PYTORCH,
    HU_ORDER_PYTORCH_STRIDED,
    HU_ORDER_PYTORCH_COLUMNS,
    HU_ORDER_ONNXRUNTIME,
    HU_ORDER_VECTORS,
    HU_ORDER_MERGE_NEIGHBOURS,
    HU_ORDER_MERGE_IN_TURN,
    HU_ORDER_TAIL_LAST,
    HU_ORDER_TAIL_FIRST_LANE,
    HU_ORDER_ALIGNED,
    HU_ORDER_OFFSET,
    HU_ORDER_FMA,
    HU_ORDER_KAHAN,
    HU_ORDER_NEUMAIER,
    HU_ORDER_BIAS_FIRST,
    HU_ORDER_BIAS_AFTER_BLOCK,
    HU_ORDER_RECIPROCAL,
    HU_ORDER_FLOAT64,
    HU_ORDER_FLOAT32,
    HU_ORDER_FLOAT16,
    HU_ORDER_BFLOAT16,
    HU_ORDER_WORDS
} hu_order_word;

enum { HU_MOST_ORDER_LANES = 1024 };

/* All zeros are the order "sequential". */
typedef struct hu_named_order {
    uint8_t words[HU_ORDER_PARTS];
    int32_t sizes[HU_ORDER_PARTS]; /* 0 where the word has none */
} hu_named_order;

/* The order with this word in place of the one that it had for that part. */
hu_named_order hu_order_with(hu_named_order order, hu_order_word word, int64_t size);

typedef struct hu_order_name {
    char text[32 * HU_ORDER_PARTS];
} hu_order_name;

hu_order_name hu_name_of_order(const hu_named_order *order);
hu_status hu_parse_order(hu_context *ctx, const char *name, hu_named_order *order);

/* Appends lower-case clauses, with no full stop. */
void hu_describe_order(const hu_named_order *order, hu_text *text);

#endif
