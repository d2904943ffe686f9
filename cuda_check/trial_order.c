/* Random orders for the self-test. */
#include "cuda_check/trial.h"
#include "io/order_file.h"
#include "oracle/base/memory.h"
#include "oracle/base/random.h"

static int64_t below(hu_random *random, int64_t limit)
{
    return (int64_t)hu_random_below(random, (uint64_t)limit);
}

static int64_t take_any(hu_random *random, int64_t *nodes, int64_t *count)
{
    int64_t *place = &nodes[below(random, *count)];
    const int64_t node = *place;
    *place = nodes[--*count];
    return node;
}

/* From bushy trees to nearly one chain, with a few zeros among the leaves. */
static hu_status grow_tree(hu_random *random, bool has_bias, hu_tree *tree)
{
    const int64_t zeros = 2 + below(random, tree->terms / 4 + 1);
    int64_t count = 0;
    int64_t *nodes;
    HU_TRY(hu_alloc(tree->ctx, (size_t)(tree->terms + 1 + zeros), sizeof *nodes, &nodes));
    for (int64_t leaf = -zeros; leaf < tree->terms + has_bias; leaf++)
        nodes[count++] = hu_max(leaf, HU_ZERO);
    const int64_t chain_length = 1 + below(random, 8) * below(random, 8);
    while (count > 1) {
        const int64_t one =
            below(random, chain_length) > 0 ? nodes[--count] : take_any(random, nodes, &count);
        const int64_t other = take_any(random, nodes, &count);
        nodes[count++] = hu_tree_add(tree, below(random, 2) ? (hu_addition){one, other}
                                                            : (hu_addition){other, one});
    }
    hu_free(tree->ctx, nodes);
    return tree->status;
}

static hu_status draw_rule(hu_random *random, hu_stored_order *stored)
{
    enum { MOST_AXES = 3, MOST_CLASSES = 3, ENTRIES = MOST_CLASSES * MOST_CLASSES * MOST_CLASSES };
    int32_t numbers[ENTRIES];
    const int64_t axes = below(random, MOST_AXES + 1);
    if (axes == 0) {
        stored->order.outputs_per_tree = 1 + below(random, 3);
        return HU_OK;
    }
    for (int64_t axis = 0; axis < axes; axis++) {
        for (int i = 0; i < ENTRIES; i++)
            numbers[i] = (int32_t)below(random, MOST_CLASSES);
        const int64_t stride = 1 + below(random, 5);
        HU_TRY(hu_stored_order_add_axis(stored, stride, 1 + below(random, ENTRIES), numbers));
    }
    for (int i = 0; i < ENTRIES; i++)
        numbers[i] = (int32_t)below(random, stored->order.tree_count);
    return hu_stored_order_set_table(stored, numbers);
}

hu_status hu_trial_order(hu_context *ctx, int number, const hu_sum *sum, hu_stored_order **stored)
{
    enum { SEED = 0x6f72, MOST_TREES = 4 };
    hu_random random = hu_random_stream(SEED, (uint64_t)number);
    HU_TRY(hu_stored_order_new(ctx, hu_sum_terms(sum), stored));
    hu_order *order = &(*stored)->order;
    order->accumulator = below(&random, 4) == 0 ? &hu_float64 : &hu_float32;
    order->fused = below(&random, 2);
    order->final_step = below(&random, 2) ? HU_DIVIDE : HU_MULTIPLY_BY_RECIPROCAL;
    for (int64_t trees = 1 + below(&random, MOST_TREES); trees > 0; trees--) {
        hu_tree *tree;
        HU_TRY(hu_stored_order_new_tree(*stored, &tree));
        HU_TRY(grow_tree(&random, sum->operands[HU_ROLE_BIAS].data, tree));
    }
    return draw_rule(&random, *stored);
}

hu_status hu_through_a_file(const hu_stored_order *stored, hu_stored_order **read)
{
    hu_text json = {.ctx = stored->ctx};
    *read = NULL;
    hu_status status = hu_write_order(stored, NULL, &json);
    if (status == HU_OK)
        status = hu_parse_order_text(stored->ctx, json.data, json.length, read);
    hu_text_free(&json);
    return status;
}
