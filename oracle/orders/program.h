/* A tree as a list of steps, which needs only a short stack of running sums. */
#ifndef HU_ORACLE_ORDERS_PROGRAM_H
#define HU_ORACLE_ORDERS_PROGRAM_H

#include "oracle/order.h"

/* The longer operand of an addition goes first, so each running sum that waits has at least as
 * many steps as all those above it together, and there are fewer than 2^31 steps. */
enum { HU_PROGRAM_DEPTH = 32 };

typedef enum hu_step_kind {
    HU_STEP_START, /* a new running sum, from the leaf; a product is rounded */
    HU_STEP_ADD,   /* the leaf, to the newest running sum; a fused order does not round a product */
    HU_STEP_JOIN   /* the newest running sum, to the one before it */
} hu_step_kind;

typedef struct hu_step {
    int32_t kind;
    int32_t leaf; /* a term, the bias or HU_ZERO, numbered as in the tree */
} hu_step;

/* The steps of tree t are those from starts[t] to before starts[t + 1]. */
typedef struct hu_program {
    hu_step *steps;
    int64_t *starts;
} hu_program;

/* Operands may change sides, which alters no value. Needs trees that use each addition but the last
 * exactly once. Refuses an order that compensates or flushes. Free the program even on failure. */
hu_status hu_compile_order(hu_context *ctx, const hu_order *order, hu_program *program);
void hu_program_free(hu_context *ctx, hu_program *program);

/* Whether it neither compensates nor flushes. */
bool hu_order_only_adds(const hu_order *order);

#endif
