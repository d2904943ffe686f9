/* Turns a tree's number for every output into a rule that is short where they are regular. */
#ifndef HU_AUDIT_REVEAL_RULE_H
#define HU_AUDIT_REVEAL_RULE_H

#include "oracle/orders/stored.h"

/* `trees` is row-major, and is overwritten. Unless the trees just repeat, the order is then tied to
 * the shape. */
hu_status hu_find_rule(hu_stored_order *stored, const hu_shape *shape, uint8_t *trees);

#endif
