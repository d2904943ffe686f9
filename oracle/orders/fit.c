#include "oracle/orders/fit.h"

#include <inttypes.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"
#include "oracle/terms.h"

/* `used` has a cleared flag for each node. */
static bool is_a_tree(const hu_tree *tree, bool *used)
{
    size_t additions_used = 0;
    for (size_t i = 0; i < 2 * tree->count; i++) {
        const hu_addition *addition = &tree->additions[i / 2];
        const int64_t operand = i % 2 ? addition->right : addition->left;
        if (operand == HU_ZERO)
            continue;
        if (operand < 0 || operand > tree->terms + (int64_t)(i / 2) || used[operand])
            return false;
        used[operand] = true;
        additions_used += operand > tree->terms;
    }
    /* With no addition, the last node is the bias, which is zero where there is none. */
    return tree->count == 0 ? tree->terms == 0 : additions_used == tree->count - 1;
}

/* Leaves *used, a flag for each term, to the caller only if some term is left out. */
static hu_status check_tree(hu_context *ctx, const hu_sum *sum, const hu_order *order,
                            const hu_tree *tree, bool **used)
{
    HU_TRY(tree->status);
    if (tree->terms != hu_sum_terms(sum))
        return hu_fail(ctx, HU_INVALID,
                       "the order is for %" PRId64 " terms, but the sum has %" PRId64, tree->terms,
                       hu_sum_terms(sum));
    bool is_plain = !order->fused;
    for (size_t i = 0; i < tree->count; i++)
        is_plain &= !tree->additions[i].flushes;
    if (order->compensation != HU_UNCOMPENSATED && !is_plain)
        return hu_fail(ctx, HU_INVALID, "a compensated order cannot also fuse or flush");
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)tree->terms + 1 + tree->count, sizeof **used, used));
    if (!is_a_tree(tree, *used))
        return hu_fail(ctx, HU_INVALID, "the order does not add each term exactly once");
    const bool has_bias = sum->operands[HU_ROLE_BIAS].data;
    if (tree->count > 0 && (*used)[tree->terms] != has_bias)
        return hu_fail(ctx, HU_INVALID, "%s",
                       has_bias ? "the order has no place for the sum's bias"
                                : "the order adds a bias, but the sum has none");
    if (!memchr(*used, false, (size_t)tree->terms)) {
        hu_free(ctx, *used);
        *used = NULL;
    }
    return HU_OK;
}

typedef struct gap_search {
    const hu_context *ctx;
    const hu_sum *sum;
    const hu_order *order;
    bool **used; /* for each tree */
    int64_t outputs_per_task;
    atomic_int_least64_t first; /* output that lacks a term, or INT64_MAX */
} gap_search;

/* A term that the output has and its tree leaves out, or -1. */
static int64_t missing_term(const gap_search *search, int64_t output)
{
    const bool *used = search->used[hu_tree_of(search->order, output)];
    if (!used)
        return -1;
    const hu_element element = hu_element_at(search->sum, output);
    hu_terms terms = hu_terms_of(search->ctx, search->sum, &element);
    hu_term term;
    for (int64_t number = 0; hu_next_term(&terms, &term); number++)
        if (!used[number] && !term.is_padding)
            return number;
    return -1;
}

static void search_range(void *shared, int worker, int64_t task)
{
    (void)worker;
    gap_search *search = shared;
    const int64_t first = task * search->outputs_per_task;
    const int64_t end = hu_min(first + search->outputs_per_task, hu_sum_outputs(search->sum));
    int_least64_t known = atomic_load(&search->first);
    for (int64_t output = first; output < end && output < known; output++)
        if (missing_term(search, output) >= 0)
            while (output < known && !atomic_compare_exchange_weak(&search->first, &known, output))
                continue;
}

static hu_status check_trees(hu_context *ctx, const hu_sum *sum, const hu_order *order, bool **used)
{
    enum { TERMS_PER_TASK = 1 << 18 };
    bool leaves_out = false;
    for (int64_t t = 0; t < order->tree_count; t++) {
        HU_TRY(check_tree(ctx, sum, order, &order->trees[t], &used[t]));
        leaves_out |= used[t] != NULL;
    }
    if (!leaves_out)
        return HU_OK;
    gap_search search = {ctx,      sum, order, used, hu_outputs_per_task(sum, TERMS_PER_TASK),
                         INT64_MAX};
    const int64_t tasks = hu_ceil_div(hu_sum_outputs(sum), search.outputs_per_task);
    HU_TRY(hu_parallel(ctx, "checking the order", hu_worker_count(ctx, tasks), tasks, search_range,
                       &search));
    const int64_t output = atomic_load(&search.first);
    if (output == INT64_MAX)
        return HU_OK;
    return hu_fail(ctx, HU_INVALID,
                   "tree %" PRId64 " of the order leaves out term %" PRId64
                   ", which is not padding in output %" PRId64,
                   hu_tree_of(order, output), missing_term(&search, output), output);
}

hu_status hu_check_order_fits(hu_context *ctx, const hu_sum *sum, const hu_order *order)
{
    HU_TRY(hu_sum_check_plain(ctx, sum, "the replay of an order"));
    if (order->tree_count < 1 || (!order->rule && order->outputs_per_tree < 1))
        return hu_fail(ctx, HU_INVALID, "the order has no tree for some outputs");
    bool **used;
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)order->tree_count, sizeof(bool *), &used));
    const hu_status status = check_trees(ctx, sum, order, used);
    for (int64_t t = 0; t < order->tree_count; t++)
        hu_free(ctx, used[t]);
    hu_free(ctx, (void *)used);
    return status;
}
