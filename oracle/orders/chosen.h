/* An order that a user asks for, by its name or as a file. */
#ifndef HU_ORACLE_ORDERS_CHOSEN_H
#define HU_ORACLE_ORDERS_CHOSEN_H

#include "oracle/orders/build.h"
#include "oracle/orders/stored.h"

typedef struct hu_chosen_order {
    char *label;             /* for reports: the name or the path */
    bool is_exact;           /* no order at all, but the correctly rounded value; or else */
    hu_stored_order *stored; /* this, or if it is NULL */
    hu_named_order named;
} hu_chosen_order;

void hu_chosen_order_free(hu_context *ctx, hu_chosen_order *chosen);

/* Do not move it. */
typedef struct hu_fitted_order {
    const hu_order *order;
    hu_order_builder builder;
} hu_fitted_order;

/* The order for one sum, whose output has this shape. It must not be `is_exact`, and has still to
 * pass hu_check_order_fits. A name without a type takes `accumulator`, or if that is NULL float32,
 * but float64 for float64 operands. Free it even on failure. */
hu_status hu_fit_order(hu_context *ctx, const hu_chosen_order *chosen, const hu_sum *sum,
                       const hu_shape *shape, const hu_format *accumulator,
                       hu_fitted_order *fitted);
void hu_fitted_order_free(hu_fitted_order *fitted);

#endif
