/* Claim: the values listed for a set of terms are those of all trees of additions over it, in which
 *   any addition may take the product of one operand that is a term unrounded.
 * Proof: by induction on the set's size. A tree's last addition cuts the set in two, and its value
 *   depends only on the values of the two sides, or on one side's value and the other's factors if
 *   that is a fused term. Every cut is tried, with every value of each side. Addition commutes, so
 *   a cut is taken one way round. The sign of a zero changes no sum but a zero, so zeros are +0.
 * Test: test_every_result_equals_a_brute_force. */
#include "audit/study/outcomes.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "audit/study/adding.h"
#include "audit/study/spread.h"
#include "oracle/base/memory.h"

/* A value of a set of terms, and one way to it: one without an FMA, if there is any. */
typedef struct entry {
    double value;
    int64_t trees;
    unsigned set;
    bool fuses_right;
    size_t left; /* the entries that it is the sum of */
    size_t right;
} entry;

typedef struct search {
    hu_context *ctx;
    const hu_addends *addends;
    entry *entries;
    size_t count;
    size_t capacity;
    size_t starts[(1 << HU_MOST_BRACKETED) + 1]; /* of each set's entries */
    /* Open addressing, from a value to 1 + its entry. Those of earlier sets count as empty. */
    size_t *slots;
    size_t slot_count;
} search;

static size_t *slot_of(const search *work, unsigned set, double value)
{
    const uint64_t bits = hu_double_bits(value);
    for (size_t at = (bits ^ bits >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 32;; at++) {
        size_t *slot = &work->slots[at & (work->slot_count - 1)];
        if (*slot <= work->starts[set] || hu_double_bits(work->entries[*slot - 1].value) == bits)
            return slot;
    }
}

static hu_status make_room(search *work, unsigned set)
{
    if (work->count == work->capacity)
        HU_TRY(
            hu_reserve(work->ctx, work->count + 1, sizeof(entry), &work->entries, &work->capacity));
    if (2 * (work->count - work->starts[set]) < work->slot_count)
        return HU_OK;
    hu_free(work->ctx, work->slots);
    work->slot_count = work->slot_count ? 4 * work->slot_count : 64;
    HU_TRY(hu_alloc_zeroed(work->ctx, work->slot_count, sizeof *work->slots, &work->slots));
    for (size_t i = work->starts[set]; i < work->count; i++)
        *slot_of(work, set, work->entries[i].value) = i + 1;
    return HU_OK;
}

static hu_status note(search *work, entry found)
{
    found.value = isnan(found.value) ? NAN : found.value + 0.0;
    HU_TRY(make_room(work, found.set));
    size_t *slot = slot_of(work, found.set, found.value);
    if (*slot <= work->starts[found.set]) {
        work->entries[work->count++] = found;
        *slot = work->count;
    } else if (work->entries[*slot - 1].trees == 0 && found.trees > 0) {
        work->entries[*slot - 1] = found;
    } else {
        work->entries[*slot - 1].trees += found.trees;
    }
    return HU_OK;
}

static bool is_single(unsigned set)
{
    return (set & (set - 1)) == 0;
}

static hu_status add_sides(search *work, unsigned left, unsigned right)
{
    for (size_t l = work->starts[left]; l < work->starts[left + 1]; l++) {
        for (size_t r = work->starts[right]; r < work->starts[right + 1]; r++) {
            const entry *a = &work->entries[l];
            const entry *b = &work->entries[r];
            HU_TRY(note(work, (entry){hu_study_add(&work->addends->format, a->value, b->value),
                                      a->trees * b->trees, left | right, false, l, r}));
        }
    }
    return HU_OK;
}

static hu_status fuse_sides(search *work, unsigned left, unsigned right)
{
    const hu_addends *addends = work->addends;
    const int term = __builtin_ctz(right);
    if (!addends->b || !is_single(right) || term == addends->count)
        return HU_OK;
    for (size_t l = work->starts[left]; l < work->starts[left + 1]; l++)
        HU_TRY(note(work, (entry){hu_study_fma(&addends->format, addends->a[term], addends->b[term],
                                               work->entries[l].value),
                                  0, left | right, true, l, work->starts[right]}));
    return HU_OK;
}

/* The left side has the lowest term. */
static hu_status list_values(search *work, unsigned set)
{
    const hu_addends *addends = work->addends;
    const int lowest = __builtin_ctz(set);
    const unsigned others = set & (set - 1);
    if (others == 0)
        return note(work, (entry){hu_study_multiply(&addends->format, addends->a[lowest],
                                                    hu_factor_at(addends, lowest)),
                                  1, set});
    /* From the last term alone on, so that the plain loop is found first. */
    const unsigned last = 1U << (31 - __builtin_clz(set));
    HU_TRY(add_sides(work, set ^ last, last));
    for (unsigned right = others; right > 0; right = (right - 1) & others) {
        if (right != last)
            HU_TRY(add_sides(work, set ^ right, right));
        HU_TRY(fuse_sides(work, set ^ right, right));
        HU_TRY(fuse_sides(work, right, set ^ right));
        HU_TRY(hu_check_cancelled(work->ctx));
    }
    return HU_OK;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most HU_MOST_BRACKETED deep */
static char *write_order(const search *work, const entry *sum, bool in_brackets, char *to)
{
    if (is_single(sum->set))
        return stpcpy(to, hu_leaf_name(work->addends, __builtin_ctz(sum->set)).text);
    const entry *left = &work->entries[sum->left];
    const entry *right = &work->entries[sum->right];
    if (sum->fuses_right) {
        to = stpcpy(write_order(work, right, false, stpcpy(to, "fma(")), ", ");
        return stpcpy(write_order(work, left, false, to), ")");
    }
    to = stpcpy(write_order(work, left, true, stpcpy(to, in_brackets ? "(" : "")), " + ");
    return stpcpy(write_order(work, right, true, to), in_brackets ? ")" : "");
}

static int compare_outcomes(const void *first, const void *second)
{
    const hu_outcome *a = first;
    const hu_outcome *b = second;
    const int order = hu_compare_results(a->value, b->value);
    return order                  ? order
           : a->trees != b->trees ? (a->trees < b->trees ? 1 : -1)
                                  : strcmp(a->order, b->order);
}

/* A division can bring several totals to one result. */
static hu_status collect(const search *work, unsigned all, hu_outcomes *outcomes)
{
    assert(work->entries);
    const size_t totals = work->count - work->starts[all];
    HU_TRY(
        hu_reserve(work->ctx, totals, sizeof(hu_outcome), &outcomes->items, &outcomes->capacity));
    hu_outcome *items = outcomes->items;
    for (size_t i = 0; i < totals; i++) {
        const entry *total = &work->entries[work->starts[all] + i];
        items[i] = (hu_outcome){hu_finish(work->addends, total->value), total->trees};
        write_order(work, total, false, items[i].order);
        outcomes->trees += total->trees;
    }
    qsort(items, totals, sizeof *items, compare_outcomes);
    for (size_t i = 0; i < totals; i++) {
        if (i > 0 && hu_compare_results(items[i].value, items[outcomes->count - 1].value) == 0)
            items[outcomes->count - 1].trees += items[i].trees;
        else
            items[outcomes->count++] = items[i];
    }
    return HU_OK;
}

hu_status hu_list_outcomes(hu_context *ctx, const hu_addends *addends, hu_outcomes *outcomes)
{
    const unsigned all = (1U << hu_leaf_count(addends)) - 1;
    search work = {ctx, addends};
    hu_status status = HU_OK;
    for (unsigned set = 1; set <= all && status == HU_OK; set++) {
        status = list_values(&work, set);
        work.starts[set + 1] = work.count;
    }
    if (status == HU_OK)
        status = collect(&work, all, outcomes);
    hu_free(ctx, work.entries);
    hu_free(ctx, work.slots);
    return status;
}
