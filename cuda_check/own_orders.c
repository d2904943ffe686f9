/* The order of each of our kernels, as data. */
#include "cuda_check/own.h"

#include "oracle/orders/cores.h"

static int64_t add_by_lanes(hu_tree *tree, int lanes)
{
    const hu_named_order order = hu_order_with((hu_named_order){{0}}, HU_ORDER_LANES, lanes);
    return hu_add_block(&(hu_adder){tree, &order, HU_ZERO}, 0, tree->terms);
}

/* Consecutive parts, added to zero as they arrive. A float atomicAdd on global memory flushes. */
static int64_t add_by_arrival(hu_tree *tree, int arrival)
{
    _Static_assert(HU_ARRIVAL_ORDERS == 24 && HU_ATOMIC_PARTS == 4, "one for each permutation");
    int64_t waiting[HU_ATOMIC_PARTS];
    for (int part = 0; part < HU_ATOMIC_PARTS; part++)
        waiting[part] = hu_tree_chain(tree, part * tree->terms / HU_ATOMIC_PARTS, 1,
                                      (part + 1) * tree->terms / HU_ATOMIC_PARTS);
    int64_t total = HU_ZERO;
    for (int left = HU_ATOMIC_PARTS; left > 0; arrival /= left--) {
        total = hu_tree_add(tree, (hu_addition){total, waiting[arrival % left], .flushes = true});
        waiting[arrival % left] = waiting[left - 1];
    }
    return total;
}

static int64_t add_terms(hu_tree *tree, hu_own_kernel kernel, int arrival)
{
    switch (kernel) {
    case HU_KERNEL_WARP_TREE:
        return add_by_lanes(tree, HU_WARP_THREADS);
    case HU_KERNEL_BLOCK_TREE:
        return add_by_lanes(tree, HU_TREE_THREADS);
    case HU_KERNEL_ATOMIC:
        return add_by_arrival(tree, arrival);
    default:
        return hu_tree_chain(tree, 0, 1, tree->terms);
    }
}

hu_status hu_own_replay(hu_context *ctx, const hu_sum *sum, hu_own_kernel kernel, int arrival,
                        hu_tensor *output)
{
    hu_tree tree = {.ctx = ctx, .terms = hu_sum_terms(sum)};
    const int64_t total = add_terms(&tree, kernel, arrival);
    if (sum->operands[HU_ROLE_BIAS].data)
        hu_tree_add(&tree, (hu_addition){total, tree.terms});
    const hu_order order = {.trees = &tree,
                            .tree_count = 1,
                            .outputs_per_tree = 1,
                            .accumulator = &hu_float32,
                            .fused = kernel != HU_KERNEL_SEQUENTIAL,
                            .final_step = HU_DIVIDE};
    const hu_status status = hu_replay(ctx, sum, &order, output);
    hu_tree_free(&tree);
    return status;
}
