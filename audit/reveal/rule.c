#include "audit/reveal/rule.h"

#include "oracle/base/memory.h"

enum { LONGEST_PERIOD = 64, FEWEST_PERIODS = 4 };

/* 0 if there is none. */
static int64_t period_of(const uint8_t *trees, int64_t count)
{
    for (int64_t period = 1; period <= LONGEST_PERIOD && period * FEWEST_PERIODS <= count; period++)
        if (memcmp(trees, trees + period, (size_t)(count - period)) == 0)
            return period;
    return 0;
}

/* The table, seen as [outer][extent][inner]. */
typedef struct slices {
    uint8_t *table;
    int64_t outer;
    int64_t extent;
    int64_t inner;
} slices;

static uint8_t *row_of(const slices *cut, int64_t outer, int64_t slice)
{
    return cut->table + (outer * cut->extent + slice) * cut->inner;
}

static bool are_equal(const slices *cut, int64_t a, int64_t b)
{
    for (int64_t outer = 0; outer < cut->outer; outer++)
        if (memcmp(row_of(cut, outer, a), row_of(cut, outer, b), (size_t)cut->inner) != 0)
            return false;
    return true;
}

/* Gives equal slices one class, keeps only the first of each, and returns how many those are. */
static int32_t merge_slices(const hu_context *ctx, const slices *cut, int32_t *classes,
                            int64_t *firsts)
{
    int32_t count = 0;
    for (int64_t slice = 0; slice < cut->extent; slice++) {
        int32_t found = 0;
        while (found < count && !hu_cancel_requested(ctx) && !are_equal(cut, firsts[found], slice))
            found++;
        if (found == count)
            firsts[count++] = slice;
        classes[slice] = found;
    }
    uint8_t *kept = cut->table;
    for (int64_t outer = 0; outer < cut->outer; outer++)
        for (int32_t i = 0; i < count; i++, kept += cut->inner)
            memmove(kept, row_of(cut, outer, firsts[i]), (size_t)cut->inner);
    return count;
}

static hu_status add_axis(hu_stored_order *stored, slices *cut)
{
    int32_t *classes = NULL;
    int64_t *firsts = NULL;
    hu_status status = hu_alloc(stored->ctx, (size_t)cut->extent, sizeof *classes, &classes);
    if (status == HU_OK)
        status = hu_alloc(stored->ctx, (size_t)cut->extent, sizeof *firsts, &firsts);
    if (status == HU_OK) {
        const int32_t count = merge_slices(stored->ctx, cut, classes, firsts);
        cut->outer *= count;
        if (count > 1)
            status = hu_stored_order_add_axis(stored, cut->inner, cut->extent, classes);
    }
    hu_free(stored->ctx, classes);
    hu_free(stored->ctx, firsts);
    return status == HU_OK ? hu_check_cancelled(stored->ctx) : status;
}

hu_status hu_find_rule(hu_stored_order *stored, const hu_shape *shape, uint8_t *trees)
{
    const int64_t outputs = hu_shape_elements(shape);
    const int64_t period = period_of(trees, outputs);
    slices cut = {trees, 1, 1, outputs};
    for (int axis = 0; axis < shape->rank && period == 0; axis++) {
        cut.extent = shape->dims[axis];
        cut.inner /= cut.extent;
        HU_TRY(add_axis(stored, &cut));
        stored->shape[stored->rank++] = cut.extent;
    }
    const int64_t count = period > 0 ? period : cut.outer;
    int32_t *numbers;
    HU_TRY(hu_alloc(stored->ctx, (size_t)count, sizeof *numbers, &numbers));
    for (int64_t i = 0; i < count; i++)
        numbers[i] = trees[i];
    const hu_status status = period > 0 ? hu_stored_order_add_axis(stored, 1, period, numbers)
                                        : hu_stored_order_set_table(stored, numbers);
    hu_free(stored->ctx, numbers);
    return status;
}
