/* A sum operator as data. Every output element is
 *
 *     round((alpha * (sum of a * b over the terms) + beta * bias) / divisor)
 *
 * where the place of each a, b and bias is linear in the element's and the term's indices. Both
 * engines and the audit work from this description, and know no operator. */
#ifndef HU_ORACLE_SUM_H
#define HU_ORACLE_SUM_H

#include "oracle/tensor.h"

enum { HU_MAX_WINDOWS = 3 };

typedef enum hu_role { HU_ROLE_A, HU_ROLE_B, HU_ROLE_BIAS, HU_ROLES } hu_role;

typedef struct hu_operand {
    const void *data; /* NULL where absent: every b is then 1, and there is no bias */
    hu_dtype dtype;
} hu_operand;

/* Moves its start by some elements, unless it has no data. */
void hu_operand_move(hu_operand *operand, int64_t elements);

/* One loop, over outputs or over terms. */
typedef struct hu_sum_axis {
    int64_t extent;
    int64_t strides[HU_ROLES]; /* elements moved in each operand by one step */
} hu_sum_axis;

/* An axis of `a` that an output axis and a term axis move along together; their own strides in `a`
 * are zero. Output o and tap k read position o * step + k * dilation - pad. A position outside
 * [0, length) is padding: a zero that takes part.
 *
 * In a transposed sum it is the other way round: position p and tap k go to the output
 * p * step + k * dilation - pad. Where no p in [0, length) does, that tap has no term. */
typedef struct hu_sum_window {
    int output_axis;
    int term_axis;
    int64_t step;
    int64_t dilation;
    int64_t pad;
    int64_t length;
    int64_t stride; /* in `a` */
    int64_t counted_begin;
    int64_t counted_end;
} hu_sum_window;

/* A running sum has one term axis, as long as `output_axis`, along which `a` does not move. Its
 * outputs there take the first 1, 2, ... of the terms. */
typedef struct hu_running {
    int output_axis;
    bool exclusive; /* they take 0, 1, ... */
    bool reverse;   /* counted from the last output */
} hu_running;

typedef struct hu_sum {
    hu_operand operands[HU_ROLES];
    int output_rank; /* outputs are numbered row-major over these axes, as they are stored */
    int term_rank;   /* terms are numbered row-major over these, whatever the layout */
    int window_count;
    hu_sum_axis output_axes[HU_MAX_RANK];
    hu_sum_axis term_axes[HU_MAX_RANK];
    hu_sum_window windows[HU_MAX_WINDOWS];
    /* At most 2^48 in size, and 0 only where there are no terms. With `divide_by_taps` it is
     * multiplied, for each window, by the taps that lie in [counted_begin, counted_end), a range
     * that covers [0, length); such a sum has neither b nor bias. */
    int64_t divisor;
    bool divide_by_taps;

    /* A plain sum is none of these three. A sum is at most one, and then has a divisor of 1. */
    bool is_scaled; /* otherwise alpha and beta are 1, whatever the fields say */
    float alpha;
    float beta;
    bool is_transposed; /* its windows are, and their output axes are the last */
    bool is_running;    /* it has neither b, bias nor windows */
    hu_running running;

    const struct hu_piece *piece; /* that this is the sum of (oracle/piece.h), or NULL */
} hu_sum;

/* How many outputs each method settled: the fast engine's four tiers in order, then MPFR. */
typedef enum hu_tier {
    HU_TIER_INTERVAL,
    HU_TIER_EXACT_SUM,
    HU_TIER_COMPENSATED,
    HU_TIER_ACCUMULATOR,
    HU_TIER_MPFR,
    HU_TIERS
} hu_tier;

typedef struct hu_tier_counts {
    int64_t elements[HU_TIERS];
} hu_tier_counts;

const char *hu_tier_name(hu_tier tier);

/* A sum with no axes yet and a divisor of 1; `b` and `bias` may be NULL. */
hu_sum hu_sum_of(const hu_tensor *a, const hu_tensor *b, const hu_tensor *bias);

/* Each adds an axis inside those so far, given its strides. */
void hu_sum_add_output_axis(hu_sum *sum, int64_t extent, int64_t a, int64_t b, int64_t bias);
void hu_sum_add_term_axis(hu_sum *sum, int64_t extent, int64_t a, int64_t b);

int64_t hu_sum_outputs(const hu_sum *sum);
int64_t hu_sum_terms(const hu_sum *sum); /* the most for one output, without the bias */

static inline double hu_sum_alpha(const hu_sum *sum)
{
    return sum->is_scaled ? sum->alpha : 1;
}

static inline double hu_sum_beta(const hu_sum *sum)
{
    return sum->is_scaled ? sum->beta : 1;
}

static inline bool hu_sum_is_plain(const hu_sum *sum)
{
    return !sum->is_scaled && !sum->is_transposed && !sum->is_running;
}

/* HU_UNSUPPORTED unless the sum is plain, saying that `who` cannot take it, and why. */
hu_status hu_sum_check_plain(hu_context *ctx, const hu_sum *sum, const char *who);

/* How many of the operands that are present have this type. */
int hu_sum_operands_of_type(const hu_sum *sum, hu_dtype dtype);

/* The taps that count toward the divisor, of a window whose first tap is at `start`. */
int64_t hu_counted_taps(const hu_sum *sum, const hu_sum_window *window, int64_t start);

/* How many outputs make a task that is worth handing to a thread, at `term_budget` terms a task. */
int64_t hu_outputs_per_task(const hu_sum *sum, int64_t term_budget);

#endif
