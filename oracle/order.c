/* Building the trees of an order. */
#include "oracle/order.h"

#include "oracle/base/memory.h"

static bool has_room(hu_tree *tree)
{
    if (tree->status == HU_OK && tree->count == tree->capacity)
        tree->status = hu_reserve(tree->ctx, tree->count + 1, sizeof *tree->additions,
                                  &tree->additions, &tree->capacity);
    return tree->status == HU_OK;
}

int64_t hu_tree_add(hu_tree *tree, hu_addition addition)
{
    if (!has_room(tree))
        return HU_ZERO;
    tree->additions[tree->count++] = addition;
    return tree->terms + (int64_t)tree->count;
}

int64_t hu_tree_chain(hu_tree *tree, int64_t first, int64_t step, int64_t end)
{
    return hu_tree_extend(tree, HU_ZERO, first, step, end);
}

int64_t hu_tree_extend(hu_tree *tree, int64_t sum, int64_t first, int64_t step, int64_t end)
{
    for (int64_t term = first; term < end && has_room(tree);) {
        hu_addition *next = tree->additions + tree->count;
        const hu_addition *const full = tree->additions + tree->capacity;
        for (int64_t node = tree->terms + (int64_t)tree->count; term < end && next < full;
             term += step) {
            *next++ = (hu_addition){sum, term};
            sum = ++node;
        }
        tree->count = (size_t)(next - tree->additions);
    }
    return sum;
}

int64_t hu_tree_halve(hu_tree *tree, int64_t *nodes, int count)
{
    for (int half = count / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++)
            nodes[i] = hu_tree_add(tree, (hu_addition){nodes[i], nodes[i + half]});
    return nodes[0];
}

void hu_tree_free(hu_tree *tree)
{
    hu_free(tree->ctx, tree->additions);
}

int64_t hu_tree_of(const hu_order *order, int64_t output)
{
    const hu_tree_rule *rule = order->rule;
    if (!rule)
        return output / order->outputs_per_tree % order->tree_count;
    int64_t index = 0;
    for (const hu_rule_axis *axis = rule->axes; axis < rule->axes + rule->axis_count; axis++)
        index = index * axis->class_count + axis->classes[output / axis->stride % axis->extent];
    return rule->table ? rule->table[index] : index;
}

int64_t hu_rule_entries(const hu_tree_rule *rule)
{
    int64_t entries = 1;
    for (int i = 0; i < rule->axis_count; i++)
        entries *= rule->axes[i].class_count;
    return entries;
}
