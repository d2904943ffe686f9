#include "oracle/orders/cores.h"

#include "oracle/base/integers.h"

static int64_t add(hu_tree *tree, int64_t left, int64_t right)
{
    return hu_tree_add(tree, (hu_addition){left, right});
}

static int64_t take_seed(hu_adder *adder)
{
    const int64_t seed = adder->seed;
    adder->seed = HU_ZERO;
    return seed;
}

static int64_t running_sum(hu_adder *adder, int64_t first, int64_t step, int64_t end)
{
    return hu_tree_extend(adder->tree, take_seed(adder), first, step, end);
}

static int64_t lone_term(hu_adder *adder, int64_t term)
{
    return adder->seed == HU_ZERO ? term : add(adder->tree, take_seed(adder), term);
}

void hu_pair_up(hu_pairing *pairing, int64_t node)
{
    int level = 0;
    for (; pairing->count >> level & 1; level++)
        node = add(pairing->tree, pairing->waiting[level], node);
    pairing->waiting[level] = node;
    pairing->count++;
}

int64_t hu_paired_total(const hu_pairing *pairing)
{
    int64_t total = HU_ZERO;
    for (int level = 0; pairing->count >> level != 0; level++)
        if (pairing->count >> level & 1)
            total = total == HU_ZERO ? pairing->waiting[level]
                                     : add(pairing->tree, pairing->waiting[level], total);
    return total;
}

static int64_t add_pairwise(hu_adder *adder, int64_t first, int64_t end)
{
    hu_pairing pairing = {adder->tree};
    for (int64_t term = first; term < end; term++)
        hu_pair_up(&pairing, lone_term(adder, term));
    return hu_paired_total(&pairing);
}

static int64_t merge_lanes(hu_tree *tree, hu_order_word merge, int64_t *sums, int count)
{
    if (merge == HU_ORDER_USUAL)
        return hu_tree_halve(tree, sums, count);
    if (merge == HU_ORDER_MERGE_IN_TURN) {
        for (int lane = 1; lane < count; lane++)
            sums[0] = add(tree, sums[0], sums[lane]);
        return sums[0];
    }
    for (int gap = 1; gap < count; gap *= 2)
        for (int lane = 0; lane < count; lane += 2 * gap)
            sums[lane] = add(tree, sums[lane], sums[lane + gap]);
    return sums[0];
}

/* Where the whole steps end. */
static int64_t end_of_steps(int64_t first, int64_t step, int64_t end)
{
    return end - (end - first) % step;
}

static int64_t first_aligned(const hu_adder *adder, int64_t first)
{
    return hu_round_up(adder->alignment + first, adder->vector_terms) - adder->alignment;
}

static int64_t add_by_lanes(hu_adder *adder, int64_t first, int64_t end)
{
    const hu_named_order *order = adder->order;
    if (order->words[HU_PART_ALIGNMENT]) {
        const int64_t aligned = hu_min(first_aligned(adder, first), end);
        adder->seed = running_sum(adder, first, 1, aligned);
        first = aligned;
    }
    const hu_order_word tail = order->words[HU_PART_TAIL];
    const int lanes = order->sizes[HU_PART_CORE];
    const int64_t step = lanes * hu_max(order->sizes[HU_PART_VECTORS], 1);
    const int64_t body = end_of_steps(
        first, tail == HU_ORDER_TAIL_LAST ? step : hu_max(order->sizes[HU_PART_TAIL], 1), end);
    int64_t sums[HU_MOST_ORDER_LANES];
    sums[0] = running_sum(adder, first, step, body);
    if (tail == HU_ORDER_TAIL_FIRST_LANE)
        sums[0] = hu_tree_extend(adder->tree, sums[0], body, 1, end);
    for (int64_t i = 1; i < step; i++) {
        const int64_t sum = running_sum(adder, first + i, step, body);
        sums[i % lanes] = i < lanes ? sum : add(adder->tree, sums[i % lanes], sum);
    }
    const int64_t total = merge_lanes(adder->tree, order->words[HU_PART_MERGE], sums, lanes);
    return tail == HU_ORDER_TAIL_LAST ? hu_tree_extend(adder->tree, total, body, 1, end) : total;
}

enum { NUMPY_LANES = 8, NUMPY_BLOCK = 128 };

static int64_t add_numpy_block(hu_adder *adder, int64_t first, int64_t end)
{
    if (end - first < NUMPY_LANES)
        return running_sum(adder, first, 1, end);
    const int64_t body = end_of_steps(first, NUMPY_LANES, end);
    int64_t sums[NUMPY_LANES];
    for (int lane = 0; lane < NUMPY_LANES; lane++)
        sums[lane] = running_sum(adder, first + lane, NUMPY_LANES, body);
    const int64_t total = merge_lanes(adder->tree, HU_ORDER_MERGE_NEIGHBOURS, sums, NUMPY_LANES);
    return hu_tree_extend(adder->tree, total, body, 1, end);
}

/* NumPy stops at its blocks, and gives each first half a multiple of its lanes. */
static int64_t add_by_halves(hu_adder *adder, bool as_numpy, int64_t first, int64_t end)
{
    struct {
        int64_t end;
        int64_t left; /* HU_ZERO until the first half is done */
    } open[64];
    int depth = 0;
    for (;;) {
        while (end - first > (as_numpy ? NUMPY_BLOCK : 1)) {
            open[depth].end = end;
            open[depth++].left = HU_ZERO;
            end = end_of_steps(first, as_numpy ? NUMPY_LANES : 1, first + (end - first) / 2);
        }
        int64_t sum = as_numpy ? add_numpy_block(adder, first, end) : lone_term(adder, first);
        while (depth > 0 && open[depth - 1].end == end)
            sum = add(adder->tree, open[--depth].left, sum);
        if (depth == 0)
            return sum;
        open[depth - 1].left = sum;
        first = end;
        end = open[depth - 1].end;
    }
}

/* PyTorch's cascade of four running sums. Each goes into the next after a run of 16 additions, or
 * of more where four levels would not hold `count` terms otherwise. */
static int64_t cascade(hu_adder *adder, int64_t first, int64_t step, int64_t count)
{
    enum { LEVELS = 4, LEAST_RUN_BITS = 4 };
    int count_bits = 0;
    while (INT64_C(1) << count_bits < count)
        count_bits++;
    const int64_t run = INT64_C(1) << hu_max(LEAST_RUN_BITS, count_bits / LEVELS);
    int64_t sums[LEVELS] = {HU_ZERO, HU_ZERO, HU_ZERO, HU_ZERO};
    for (int64_t runs = 1; runs * run <= count; runs++) {
        sums[0] =
            running_sum(adder, first + (runs - 1) * run * step, step, first + runs * run * step);
        for (int64_t level = 1, full = 1; level < LEVELS && runs % full == 0;
             level++, full *= run) {
            sums[level] = add(adder->tree, sums[level], sums[level - 1]);
            sums[level - 1] = HU_ZERO;
        }
    }
    sums[0] = running_sum(adder, first + count / run * run * step, step, first + count * step);
    for (int level = 1; level < LEVELS; level++)
        if (sums[level] != HU_ZERO)
            sums[0] = add(adder->tree, sums[0], sums[level]);
    return sums[0];
}

/* Four cascades take the terms in turn, and the first also takes those left over. */
static int64_t add_by_cascades(hu_adder *adder, int64_t first, int64_t step, int64_t count)
{
    enum { WAYS = 4 };
    int64_t total = cascade(adder, first, WAYS * step, count / WAYS);
    total = hu_tree_extend(adder->tree, total, first + count / WAYS * WAYS * step, step,
                           first + count * step);
    for (int way = 1; way < WAYS && count >= WAYS; way++)
        total =
            add(adder->tree, total, cascade(adder, first + way * step, WAYS * step, count / WAYS));
    return total;
}

static int64_t add_as_pytorch(hu_adder *adder, int64_t first, int64_t end)
{
    const int lanes = 2 * adder->vector_terms;
    if (end - first < lanes)
        return add_by_cascades(adder, first, 1, end - first);
    int64_t total = running_sum(adder, end_of_steps(first, lanes, end), 1, end);
    for (int lane = 0; lane < lanes; lane++)
        total = add(adder->tree, total,
                    add_by_cascades(adder, first + lane, lanes, (end - first) / lanes));
    return total;
}

/* Eigen's reduction, which ONNX Runtime calls. */
static int64_t add_as_onnxruntime(hu_adder *adder, int64_t first, int64_t end)
{
    enum { MOST_LANES = 8 };
    const int lanes = adder->vector_terms;
    const int64_t aligned = first_aligned(adder, first);
    if (end - aligned < lanes)
        return running_sum(adder, first, 1, end);
    const int64_t pairs_end = end_of_steps(aligned, 2 * lanes, end);
    const int64_t body = end_of_steps(aligned, lanes, end);
    int64_t sums[MOST_LANES] = {0};
    for (int lane = 0; lane < lanes; lane++) {
        const int64_t even = running_sum(adder, aligned + lane, 2 * lanes, pairs_end);
        const int64_t odd = running_sum(adder, aligned + lanes + lane, 2 * lanes, pairs_end);
        sums[lane] =
            hu_tree_extend(adder->tree, add(adder->tree, even, odd), pairs_end + lane, lanes, body);
    }
    const int64_t total = hu_tree_halve(adder->tree, sums, lanes);
    return hu_tree_extend(adder->tree, hu_tree_extend(adder->tree, total, first, 1, aligned), body,
                          1, end);
}

int64_t hu_add_block(hu_adder *adder, int64_t first, int64_t end)
{
    if (first == end)
        return take_seed(adder);
    switch (adder->order->words[HU_PART_CORE]) {
    case HU_ORDER_PAIRWISE:
        return add_pairwise(adder, first, end);
    case HU_ORDER_HALVES:
        return add_by_halves(adder, false, first, end);
    case HU_ORDER_LANES:
        return add_by_lanes(adder, first, end);
    case HU_ORDER_NUMPY:
        return add_by_halves(adder, true, first, end);
    case HU_ORDER_PYTORCH:
        return add_as_pytorch(adder, first, end);
    case HU_ORDER_PYTORCH_STRIDED:
        return add_by_cascades(adder, first, 1, end - first);
    case HU_ORDER_PYTORCH_COLUMNS:
        return cascade(adder, first, 1, end - first);
    case HU_ORDER_ONNXRUNTIME:
        return add_as_onnxruntime(adder, first, end);
    default:
        return running_sum(adder, first, 1, end);
    }
}
