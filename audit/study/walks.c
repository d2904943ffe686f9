#include "audit/study/walks.h"

#include <math.h>

#include "oracle/base/memory.h"
#include "oracle/base/random.h"

void hu_shuffle(uint64_t seed, int64_t number, uint64_t *items, int64_t count)
{
    /* Generated inputs take the streams from 0 up. */
    hu_random random = hu_random_stream(seed, ~(uint64_t)number);
    for (int64_t i = 1; i < count; i++) {
        const uint64_t other = hu_random_below(&random, (uint64_t)i + 1);
        const uint64_t item = items[i];
        items[i] = items[other];
        items[other] = item;
    }
}

typedef struct keyed {
    uint64_t key;
    uint64_t leaf;
} keyed;

/* A stable radix sort, which returns the array that has the result. */
static keyed *sort_by_key(keyed *items, keyed *spare, size_t count)
{
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++)
        varying |= items[i].key ^ items[0].key;
    for (int shift = 0; shift < 64; shift += 8) {
        if ((uint8_t)(varying >> shift) == 0)
            continue;
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++)
            starts[1 + (uint8_t)(items[i].key >> shift)]++;
        for (int digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[(uint8_t)(items[i].key >> shift)]++] = items[i];
        keyed *const sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}

/* By the rounded products; equal ones stay in their order. */
static hu_status sort_leaves(hu_context *ctx, const hu_addends *addends, bool largest_first,
                             uint64_t *leaves)
{
    const size_t count = (size_t)hu_leaf_count(addends);
    keyed *items;
    HU_TRY(hu_alloc(ctx, count, 2 * sizeof *items, &items));
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = hu_double_bits(fabs(
            hu_study_multiply(&addends->format, addends->a[i], hu_factor_at(addends, (int64_t)i))));
        items[i] = (keyed){largest_first ? ~key : key, i};
    }
    const keyed *sorted = sort_by_key(items, items + count, count);
    for (size_t i = 0; i < count; i++)
        leaves[i] = sorted[i].leaf;
    hu_free(ctx, items);
    return HU_OK;
}

hu_status hu_walk_tree(const hu_method *method, const hu_addends *addends, hu_tree *tree)
{
    const int64_t count = hu_leaf_count(addends);
    uint64_t *leaves;
    HU_TRY(hu_alloc(tree->ctx, (size_t)count, sizeof *leaves, &leaves));
    for (int64_t i = 0; i < count; i++)
        leaves[i] = (uint64_t)i;
    if (method->kind == HU_METHOD_SHUFFLED)
        hu_shuffle(method->seed, method->shuffle, leaves, count);
    else
        tree->status =
            sort_leaves(tree->ctx, addends, method->kind == HU_METHOD_LARGEST_FIRST, leaves);
    int64_t sum = HU_ZERO;
    for (int64_t i = 0; i < count; i++)
        sum = hu_tree_add(tree, (hu_addition){sum, (int64_t)leaves[i]});
    hu_free(tree->ctx, leaves);
    return tree->status;
}
