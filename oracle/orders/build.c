#include "oracle/orders/build.h"

#include "oracle/base/memory.h"
#include "oracle/base/random.h"
#include "oracle/orders/cores.h"

/* Where block number `block`, which starts at `first`, ends. */
static int64_t end_of_block(const hu_named_order *named, int64_t block, int64_t first,
                            int64_t terms)
{
    const int64_t multiple = named->sizes[HU_PART_MULTIPLE];
    const int64_t size = named->sizes[HU_PART_CUT];
    const int64_t left = terms - first;
    switch (named->words[HU_PART_CUT]) {
    case HU_ORDER_BALANCED:
        if (left > size && left < 2 * size)
            return first +
                   hu_clamp(multiple ? hu_round_up(left / 2, multiple) : left - left / 2, 1, size);
        return first + hu_min(size, left);
    case HU_ORDER_BLOCKED:
        return first + hu_min(size, left);
    case HU_ORDER_SPLIT:
        return (block + 1) * terms / size;
    default:
        return terms;
    }
}

/* The terms are numbered by their step in the walk. */
static void add_blocks(hu_adder *adder, bool has_bias)
{
    hu_tree *tree = adder->tree;
    const hu_named_order *named = adder->order;
    const hu_order_word place = has_bias ? named->words[HU_PART_BIAS] : HU_ORDER_USUAL;
    const int64_t bias = tree->terms;
    adder->seed = place == HU_ORDER_BIAS_FIRST ? bias : HU_ZERO;
    hu_pairing pairing = {tree};
    int64_t total = HU_ZERO;
    int64_t first = 0;
    for (int64_t block = 0; block == 0 || (first < tree->terms && tree->status == HU_OK); block++) {
        const int64_t end = end_of_block(named, block, first, tree->terms);
        int64_t sum = hu_add_block(adder, first, end);
        if (block == 0 && place == HU_ORDER_BIAS_AFTER_BLOCK)
            sum = hu_tree_add(tree, (hu_addition){sum, bias});
        if (named->words[HU_PART_JOIN])
            hu_pair_up(&pairing, sum);
        else
            total = block == 0 ? sum : hu_tree_add(tree, (hu_addition){total, sum});
        first = end;
    }
    if (named->words[HU_PART_JOIN])
        total = hu_paired_total(&pairing);
    if (has_bias && place == HU_ORDER_USUAL)
        hu_tree_add(tree, (hu_addition){total, bias});
    else if (total <= bias)
        hu_tree_add(tree, (hu_addition){HU_ZERO, total}); /* the root must be an addition */
}

static bool agree_on(const hu_named_order *a, const hu_named_order *b, hu_order_part part)
{
    return a->words[part] == b->words[part] && a->sizes[part] == b->sizes[part];
}

static hu_status lay_out_walk(hu_order_builder *builder, const hu_named_order *named)
{
    const int64_t terms = hu_sum_terms(builder->sum);
    if (agree_on(&builder->walked, named, HU_PART_WALK))
        return HU_OK;
    if (!builder->walk)
        HU_TRY(hu_alloc(builder->ctx, (size_t)terms, sizeof *builder->walk, &builder->walk));
    builder->walked = *named;
    int64_t *next = builder->walk;
    if (named->words[HU_PART_WALK] == HU_ORDER_REVERSED || terms <= 1) {
        for (int64_t term = terms - 1; term >= 0; term--)
            *next++ = term;
        return HU_OK;
    }
    const int64_t channels = builder->sum->term_axes[0].extent;
    const int64_t taps = terms / channels;
    const int64_t together = named->sizes[HU_PART_WALK] ? named->sizes[HU_PART_WALK] : channels;
    for (int64_t first = 0; first < channels; first += together)
        for (int64_t tap = 0; tap < taps; tap++)
            for (int64_t channel = first; channel < hu_min(first + together, channels); channel++)
                *next++ = channel * taps + tap;
    return HU_OK;
}

static hu_status follow_walk(hu_order_builder *builder, const hu_named_order *named, hu_tree *tree)
{
    const hu_order_word walk = named->words[HU_PART_WALK];
    if (walk == HU_ORDER_USUAL || walk == HU_ORDER_CHANNELS_FIRST)
        return HU_OK;
    HU_TRY(lay_out_walk(builder, named));
    const uint64_t terms = (uint64_t)tree->terms;
    for (hu_addition *addition = tree->additions;
         addition && addition < tree->additions + tree->count; addition++) {
        if ((uint64_t)addition->left < terms)
            addition->left = builder->walk[addition->left];
        if ((uint64_t)addition->right < terms)
            addition->right = builder->walk[addition->right];
    }
    return HU_OK;
}

/* How many outputs in a row read the same terms of `a`. */
static int64_t outputs_per_row(const hu_sum *sum)
{
    int64_t outputs = 1;
    for (int axis = sum->output_rank - 1; axis >= 0; axis--) {
        const hu_sum_axis *loop = &sum->output_axes[axis];
        bool moves = loop->strides[HU_ROLE_A] != 0;
        for (int w = 0; w < sum->window_count; w++)
            moves |= sum->windows[w].output_axis == axis;
        if (moves && loop->extent > 1)
            break;
        outputs *= hu_max(loop->extent, 1);
    }
    return outputs;
}

/* Rows are taken to follow each other in memory: row i starts i * terms after the first. */
static hu_status build_trees(hu_order_builder *builder, const hu_named_order *named)
{
    const int64_t terms = hu_sum_terms(builder->sum);
    const hu_format *format = builder->order.accumulator;
    const int vector_terms = format->precision > 24 ? 2 : format->precision > 11 ? 4 : 8;
    const bool is_aligned = named->words[HU_PART_ALIGNMENT] == HU_ORDER_ALIGNED;
    builder->order.outputs_per_tree = is_aligned ? outputs_per_row(builder->sum) : 1;
    builder->order.tree_count = is_aligned || named->words[HU_PART_CORE] == HU_ORDER_ONNXRUNTIME
                                    ? vector_terms / hu_gcd(terms, vector_terms)
                                    : 1;
    for (int64_t i = 0; i < builder->order.tree_count; i++) {
        hu_tree *tree = &builder->trees[i];
        *tree = (hu_tree){builder->ctx, terms, tree->additions, .capacity = tree->capacity};
        hu_adder adder = {tree, named, HU_ZERO, vector_terms,
                          (named->sizes[HU_PART_ALIGNMENT] + i * terms) % vector_terms};
        add_blocks(&adder, builder->sum->operands[HU_ROLE_BIAS].data);
        HU_TRY(tree->status);
        HU_TRY(follow_walk(builder, named, tree));
    }
    return HU_OK;
}

static const hu_format *accumulator_of(const hu_named_order *named, const hu_format *usual)
{
    switch (named->words[HU_PART_ACCUMULATOR]) {
    case HU_ORDER_FLOAT64:
        return &hu_float64;
    case HU_ORDER_FLOAT32:
        return &hu_float32;
    case HU_ORDER_FLOAT16:
        return &hu_float16;
    case HU_ORDER_BFLOAT16:
        return &hu_bfloat16;
    default:
        return usual;
    }
}

hu_status hu_build_order(hu_order_builder *builder, const hu_named_order *named)
{
    const hu_order_word product = named->words[HU_PART_PRODUCT];
    builder->order = (hu_order){
        .trees = builder->trees,
        .tree_count = builder->order.tree_count,
        .outputs_per_tree = builder->order.outputs_per_tree,
        .accumulator = accumulator_of(named, builder->accumulator),
        .fused = product == HU_ORDER_FMA,
        .compensation = product == HU_ORDER_KAHAN      ? HU_KAHAN
                        : product == HU_ORDER_NEUMAIER ? HU_NEUMAIER
                                                       : HU_UNCOMPENSATED,
        .final_step = named->words[HU_PART_DIVISION] ? HU_MULTIPLY_BY_RECIPROCAL : HU_DIVIDE};
    for (hu_order_part part = 0; part < HU_ORDER_PARTS; part++)
        builder->has_trees &= part == HU_PART_PRODUCT || part == HU_PART_DIVISION ||
                              agree_on(&builder->built, named, part);
    if (!builder->has_trees)
        HU_TRY(build_trees(builder, named));
    builder->built = *named;
    builder->has_trees = true;
    return HU_OK;
}

static uint64_t mixed(uint64_t value)
{
    return hu_random_next(&(hu_random){value});
}

/* `hashes` has room for each addition. Zero has the hash 0, and so has a sum of zeros. */
static uint64_t hash_tree(const hu_tree *tree, bool fused, uint64_t *hashes)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < tree->count; i++) {
        const int64_t operands[] = {tree->additions[i].left, tree->additions[i].right};
        uint64_t sides[2];
        for (int side = 0; side < 2; side++)
            sides[side] = operands[side] == HU_ZERO ? 0
                          : operands[side] <= tree->terms
                              ? mixed((uint64_t)operands[side])
                              : hashes[operands[side] - tree->terms - 1];
        /* The product that is fused counts apart from the same one rounded. */
        const int taken = operands[1] != HU_ZERO && operands[1] < tree->terms;
        const bool fuses = fused && operands[taken] != HU_ZERO && operands[taken] < tree->terms;
        hash = sides[0] == 0 || sides[1] == 0
                   ? sides[0] + sides[1]
                   : mixed(sides[!taken] + (fuses ? mixed(sides[taken]) : sides[taken]));
        hashes[i] = hash;
    }
    return hash;
}

hu_status hu_tree_fingerprint(const hu_tree *tree, bool fused, uint64_t *fingerprint)
{
    uint64_t *hashes;
    HU_TRY(hu_alloc(tree->ctx, tree->count, sizeof *hashes, &hashes));
    *fingerprint = hash_tree(tree, fused, hashes);
    hu_free(tree->ctx, hashes);
    return HU_OK;
}

hu_status hu_order_fingerprint(const hu_order_builder *builder, uint64_t *fingerprint)
{
    const hu_order *order = &builder->order;
    uint64_t trees[HU_MOST_NAMED_TREES] = {0};
    *fingerprint =
        ((uint64_t)order->accumulator->precision * 2 + order->final_step) * 3 + order->compensation;
    for (int64_t i = 0; i < HU_MOST_NAMED_TREES; i++) {
        if (i < order->tree_count)
            HU_TRY(hu_tree_fingerprint(&order->trees[i], order->fused, &trees[i]));
        *fingerprint = mixed(*fingerprint + trees[i % order->tree_count]);
    }
    return HU_OK;
}

void hu_order_builder_free(hu_order_builder *builder)
{
    for (int i = 0; i < HU_MOST_NAMED_TREES; i++)
        hu_free(builder->ctx, builder->trees[i].additions);
    hu_free(builder->ctx, builder->walk);
}
