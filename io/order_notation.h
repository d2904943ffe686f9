/* The two kinds of string in an order file: a tree, as in "(zero+0:8:2)+(zero+1:8:2)+bias", and a
 * list of numbers with repeats, as in "0*56 1*8". */
#ifndef HU_IO_ORDER_NOTATION_H
#define HU_IO_ORDER_NOTATION_H

#include "oracle/base/text.h"
#include "oracle/orders/program.h"

void hu_write_tree_notation(const hu_step *steps, int64_t count, int64_t terms, hu_text *text);

/* Fills an empty tree. Each addition is taken off *budget, which must not run out. */
hu_status hu_read_tree_notation(const char *text, int64_t *budget, hu_tree *tree);

void hu_write_repeats(const int32_t *numbers, int64_t count, hu_text *text);

/* Likewise for each number. The caller frees them, even on failure. */
hu_status hu_read_repeats(hu_context *ctx, const char *text, int64_t *budget, int32_t **numbers,
                          int64_t *count);

#endif
