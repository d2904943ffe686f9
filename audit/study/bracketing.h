/* An order written out, as in "(x0 + x2) + x1". "fma(x1, S)" adds x1's product to S unrounded. */
#ifndef HU_AUDIT_STUDY_BRACKETING_H
#define HU_AUDIT_STUDY_BRACKETING_H

#include "oracle/order.h"

bool hu_is_bracketing(const char *text);

/* Fills an empty tree, for an order that is fused if the text has an fma. */
hu_status hu_read_bracketing(const char *text, bool has_bias, hu_tree *tree);

#endif
