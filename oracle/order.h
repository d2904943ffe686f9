/* An order of summation as data: enough to repeat a kernel's result bit for bit. */
#ifndef HU_ORACLE_ORDER_H
#define HU_ORACLE_ORDER_H

#include "oracle/sum.h"

/* A tree's nodes are numbered: with n terms, 0 to n - 1 are the terms in their logical order, n is
 * the bias, and each addition takes the next number. HU_ZERO is the +0 that a sum starts from. */
enum { HU_ZERO = -1 };

enum { HU_REPLAY_WIDTH = 8 }; /* outputs that can follow a tree together */

typedef struct hu_addition {
    int64_t left;
    int64_t right;
    bool flushes; /* subnormal operands and results become zeros of their sign */
} hu_addition;

/* The last addition is the root. A failure while building sticks in `status`. */
typedef struct hu_tree {
    hu_context *ctx;
    int64_t terms;
    hu_addition *additions;
    size_t count;
    size_t capacity;
    hu_status status;
} hu_tree;

typedef enum hu_compensation { HU_UNCOMPENSATED, HU_KAHAN, HU_NEUMAIER } hu_compensation;
typedef enum hu_final_step { HU_DIVIDE, HU_MULTIPLY_BY_RECIPROCAL } hu_final_step;

/* Output i, numbered as it is stored, has the class classes[i / stride % extent] on this axis. */
typedef struct hu_rule_axis {
    int64_t stride;
    int64_t extent;
    int32_t *classes;
    int32_t class_count; /* they lie below this */
} hu_rule_axis;

/* Which output takes which tree: `table` is indexed row-major by its class on each axis. */
typedef struct hu_tree_rule {
    int axis_count;
    hu_rule_axis axes[HU_MAX_RANK];
    int32_t *table; /* NULL where the index is itself the tree's number */
} hu_tree_rule;

typedef struct hu_order {
    /* Without a `rule`, output i is summed by trees[i / outputs_per_tree % tree_count]. */
    const hu_tree *trees;
    int64_t tree_count;
    int64_t outputs_per_tree;
    /* The inputs, each product and sum, the divisor and the final step are rounded to this. */
    const hu_format *accumulator;
    /* An addition takes a term's product unrounded: its right operand's, if both are terms. A term
     * that is added to HU_ZERO first is thus rounded by itself. */
    bool fused;
    /* Each partial sum carries a correction. Not with `fused` or with flushing. */
    hu_compensation compensation;
    hu_final_step final_step;
    const hu_tree_rule *rule;
} hu_order;

/* How many combinations of classes the axes have. */
int64_t hu_rule_entries(const hu_tree_rule *rule);

/* The number of the tree that an output takes. */
int64_t hu_tree_of(const hu_order *order, int64_t output);

/* Each of these returns the node that holds its result. */
int64_t hu_tree_add(hu_tree *tree, hu_addition addition);

/* Adds the terms first, first + step, ... below `end` to zero, one at a time. */
int64_t hu_tree_chain(hu_tree *tree, int64_t first, int64_t step, int64_t end);

/* The same, to the node `sum`. */
int64_t hu_tree_extend(hu_tree *tree, int64_t sum, int64_t first, int64_t step, int64_t end);

/* Adds the upper half of `nodes` onto the lower half until one is left, and overwrites them.
 * `count` is a power of two. */
int64_t hu_tree_halve(hu_tree *tree, int64_t *nodes, int count);

void hu_tree_free(hu_tree *tree);

/* Divides a total, or multiplies it, as the order does. */
double hu_take_final_step(const hu_order *order, double total, int64_t whole_divisor);

/* Fills a row-major tensor of a float type with what the order gives, rounded to that type. Refuses
 * an order that does not fit the sum (oracle/orders/fit.h). */
hu_status hu_replay(hu_context *ctx, const hu_sum *sum, const hu_order *order, hu_tensor *output);

/* The same bits, an addition of one output at a time, which is what the MPFR engine uses. */
hu_status hu_replay_by_definition(hu_context *ctx, const hu_sum *sum, const hu_order *order,
                                  hu_tensor *output);

#endif
