/* A tree in words, from its own structure. */
#ifndef HU_AUDIT_REVEAL_WORDS_H
#define HU_AUDIT_REVEAL_WORDS_H

#include "oracle/base/text.h"
#include "oracle/order.h"

/* Appends an outline of how the terms are added, from the whole down to the running sums, with a
 * newline between its lines. The bias is left out. */
hu_status hu_outline_tree(const hu_tree *tree, hu_text *text);

/* Each appends a clause, and the first nothing if the tree has no bias. */
hu_status hu_describe_bias(const hu_tree *tree, hu_text *text);
hu_status hu_describe_products(const hu_tree *tree, bool fused, hu_text *text);

#endif
