/* Names the order of additions that gives a result's bits. */
#ifndef HU_AUDIT_CAUSES_ORDER_H
#define HU_AUDIT_CAUSES_ORDER_H

#include <jansson.h>

#include "audit/audit.h"

/* For a sum that has been compared. Fills in result->order, and adds the cause if it finds one. */
hu_status hu_explain_order(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *got,
                           const hu_declaration *declaration, hu_result *result);

/* The keys that the cause `order` has beyond those of any other. */
json_t *hu_json_order(const hu_order_match *match);

#endif
