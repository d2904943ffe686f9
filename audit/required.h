/* Holds a result to the bits of an order. */
#ifndef HU_AUDIT_REQUIRED_H
#define HU_AUDIT_REQUIRED_H

#include "audit/audit.h"
#include "audit/report.h"

struct hu_chosen_order;

/* Fills in result->required. `wanted` is what the order gives: row-major, like `got` in type and
 * shape. Unless `counts_signs`, zeros of either sign are equal. NaNs always are. */
hu_status hu_compare_with_order(hu_context *ctx, const char *order, const hu_tensor *wanted,
                                hu_tensor *got, bool counts_signs, hu_result *result);

/* After that, and after the usual audit: the result passes if and only if no element differs. */
void hu_decide_by_order(hu_result *result);

/* The replay and both steps, for a sum of floats. */
hu_status hu_require_order(hu_context *ctx, const hu_evaluated *evaluated,
                           const struct hu_chosen_order *chosen, hu_tensor *got,
                           const hu_declaration *declaration, hu_result *result);

/* The first needs a result that was compared with an order, and the second one that has an order.
 */
void hu_render_required(const hu_result *result, hu_text *text);
json_t *hu_json_required(hu_context *ctx, const hu_result *result);

#endif
