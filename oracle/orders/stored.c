#include "oracle/orders/stored.h"

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

hu_status hu_stored_order_new(hu_context *ctx, int64_t terms, hu_stored_order **stored)
{
    HU_TRY(hu_alloc(ctx, 1, sizeof **stored, stored));
    **stored = (hu_stored_order){ctx, terms, {.outputs_per_tree = 1, .accumulator = &hu_float32}};
    return HU_OK;
}

hu_status hu_stored_order_new_tree(hu_stored_order *stored, hu_tree **tree)
{
    hu_order *order = &stored->order;
    if (order->tree_count == HU_MOST_STORED_TREES)
        return hu_fail(stored->ctx, HU_LIMIT, "an order can have at most %d trees",
                       HU_MOST_STORED_TREES);
    HU_TRY(hu_reserve(stored->ctx, (size_t)order->tree_count + 1, sizeof *stored->trees,
                      &stored->trees, &stored->tree_capacity));
    order->trees = stored->trees;
    *tree = &stored->trees[order->tree_count++];
    **tree = (hu_tree){stored->ctx, stored->terms};
    return HU_OK;
}

static hu_status copy_numbers(hu_context *ctx, const int32_t *numbers, int64_t count,
                              int32_t **copy)
{
    HU_TRY(hu_alloc(ctx, (size_t)count, sizeof **copy, copy));
    memcpy(*copy, numbers, (size_t)count * sizeof **copy);
    return HU_OK;
}

hu_status hu_stored_order_add_axis(hu_stored_order *stored, int64_t stride, int64_t extent,
                                   const int32_t *classes)
{
    hu_tree_rule *rule = &stored->rule;
    int64_t class_count = 1;
    for (int64_t i = 0; i < extent; i++)
        class_count = hu_max(class_count, (int64_t)classes[i] + 1);
    if (rule->axis_count == HU_MAX_RANK || extent > HU_MOST_RULE_ENTRIES ||
        hu_rule_entries(rule) * class_count > HU_MOST_RULE_ENTRIES)
        return hu_fail(stored->ctx, HU_LIMIT,
                       "the rule for an order's trees can have at most %d axes and %d entries",
                       HU_MAX_RANK, HU_MOST_RULE_ENTRIES);
    hu_rule_axis *axis = &rule->axes[rule->axis_count];
    *axis = (hu_rule_axis){stride, extent, NULL, (int32_t)class_count};
    HU_TRY(copy_numbers(stored->ctx, classes, extent, &axis->classes));
    rule->axis_count++;
    stored->order.rule = rule;
    return HU_OK;
}

hu_status hu_stored_order_set_table(hu_stored_order *stored, const int32_t *table)
{
    hu_free(stored->ctx, stored->rule.table);
    stored->order.rule = &stored->rule;
    return copy_numbers(stored->ctx, table, hu_rule_entries(&stored->rule), &stored->rule.table);
}

void hu_stored_order_free(hu_stored_order *stored)
{
    if (!stored)
        return;
    hu_context *ctx = stored->ctx;
    for (int64_t i = 0; i < stored->order.tree_count; i++)
        hu_tree_free(&stored->trees[i]);
    for (int i = 0; i < stored->rule.axis_count; i++)
        hu_free(ctx, stored->rule.axes[i].classes);
    hu_free(ctx, stored->rule.table);
    hu_free(ctx, stored->trees);
    hu_free(ctx, stored->name);
    hu_free(ctx, stored->description);
    hu_free(ctx, stored);
}
