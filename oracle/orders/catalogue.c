#include "oracle/orders/catalogue.h"

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

/* A failure sticks in `status`. */
typedef struct lister {
    hu_context *ctx;
    const hu_sum *sum;
    int64_t terms;
    bool can_fuse;
    bool can_invert;
    hu_catalogue *catalogue;
    hu_status status;
} lister;

static void append(lister *list, hu_named_order order)
{
    hu_catalogue *catalogue = list->catalogue;
    if (list->status == HU_OK)
        list->status = hu_reserve(list->ctx, catalogue->count + 1, sizeof order, &catalogue->items,
                                  &catalogue->capacity);
    if (list->status == HU_OK)
        catalogue->items[catalogue->count++] = order;
}

/* Those that share their trees are neighbours, so that a builder makes the trees once. */
static void offer(lister *list, hu_named_order order)
{
    static const hu_order_word places[] = {HU_ORDER_USUAL, HU_ORDER_BIAS_FIRST,
                                           HU_ORDER_BIAS_AFTER_BLOCK};
    const bool has_bias = list->sum->operands[HU_ROLE_BIAS].data;
    const int place_count = !has_bias ? 1 : order.words[HU_PART_CUT] ? 3 : 2;
    for (int place = 0; place < place_count; place++) {
        for (int fused = 0; fused <= list->can_fuse; fused++) {
            const hu_named_order varied = hu_order_with(hu_order_with(order, places[place], 0),
                                                        fused ? HU_ORDER_FMA : HU_ORDER_USUAL, 0);
            append(list, varied);
            if (list->can_invert)
                append(list, hu_order_with(varied, HU_ORDER_RECIPROCAL, 0));
        }
    }
}

static void offer_blocks(lister *list, hu_named_order order, hu_order_word cut, int64_t size)
{
    /* A last block of one term changes only whether its product is fused. */
    if (size > 1 && size + !list->can_fuse < list->terms && size <= INT32_MAX)
        offer(list, hu_order_with(order, cut, size));
}

/* OpenBLAS halves the last two blocks, and on one thread rounds the half up. */
static void offer_balanced(lister *list, hu_named_order order, int64_t size)
{
    enum { MULTIPLE = 8 };
    const int64_t last_two = size + list->terms % size;
    if (last_two == size)
        return;
    offer_blocks(list, order, HU_ORDER_BALANCED, size);
    if (last_two % (2 * MULTIPLE) != 0)
        offer_blocks(list, hu_order_with(order, HU_ORDER_MULTIPLE, MULTIPLE), HU_ORDER_BALANCED,
                     size);
}

static void offer_libraries(lister *list, hu_named_order base)
{
    for (hu_order_word core = HU_ORDER_NUMPY; core <= HU_ORDER_ONNXRUNTIME; core++)
        if (core != HU_ORDER_PYTORCH_COLUMNS || list->terms > 16)
            offer(list, hu_order_with(base, core, 0));
}

/* As matrix products cut their inner axis to fit a cache, or to share it between threads. */
static void offer_cuts(lister *list, hu_named_order walk)
{
    static const int sizes[] = {128, 256, 192,  512,  384, 320, 448, 240, 96,
                                64,  32,  1024, 2048, 16,  8,   4,   4096};
    static const int parts[] = {2, 3, 4, 8, 16};
    for (size_t i = 0; i < HU_COUNT(sizes); i++)
        offer_blocks(list, walk, HU_ORDER_BLOCKED, sizes[i]);
    for (size_t i = 0; i < HU_COUNT(parts) && 2 * parts[i] <= list->terms; i++) {
        offer_blocks(list, walk, HU_ORDER_SPLIT, parts[i]);
        /* Uneven parts may instead be all of the shorter length, or all of the longer. */
        for (int longer = 0; longer <= 1 && list->terms % parts[i] != 0; longer++)
            offer_blocks(list, walk, HU_ORDER_BLOCKED, list->terms / parts[i] + longer);
    }
    for (int size = 256; size <= 512; size += 64)
        offer_balanced(list, walk, size);
}

/* With each of the usual merges and tails. */
static void offer_lanes(lister *list, hu_named_order base, int lanes, int vectors)
{
    static const hu_order_word merges[] = {HU_ORDER_USUAL, HU_ORDER_MERGE_NEIGHBOURS,
                                           HU_ORDER_MERGE_IN_TURN};
    const int step = lanes * vectors;
    if (step * (vectors > 1 ? 2 : 1) > list->terms)
        return;
    base = hu_order_with(hu_order_with(base, HU_ORDER_LANES, lanes),
                         vectors > 1 ? HU_ORDER_VECTORS : HU_ORDER_USUAL, vectors);
    /* Two vectors and then halving are twice the lanes; one step merged in turn is sequential. */
    const size_t count = lanes == 2 ? 1 : HU_COUNT(merges) - (2 * step > list->terms);
    for (size_t i = vectors == 2; i < count; i++) {
        const hu_named_order merged = hu_order_with(base, merges[i], 0);
        offer(list, merged);
        if (list->terms % step != 0) {
            offer(list, hu_order_with(merged, HU_ORDER_TAIL_LAST, 0));
            offer(list, hu_order_with(merged, HU_ORDER_TAIL_FIRST_LANE, step));
        }
    }
}

static void offer_convolutions(lister *list, hu_named_order base)
{
    const int64_t channels = list->sum->term_axes[0].extent;
    const int64_t taps = list->terms / channels;
    const hu_named_order first = hu_order_with(base, HU_ORDER_CHANNELS_FIRST, 0);
    const hu_named_order last = hu_order_with(base, HU_ORDER_CHANNELS_LAST, 0);
    offer(list, first);
    offer(list, last);
    offer_blocks(list, first, HU_ORDER_BLOCKED, taps);
    offer_blocks(list, last, HU_ORDER_BLOCKED, channels);
    for (int together = 4; together <= 64 && together < channels; together *= 2) {
        const hu_named_order walk = hu_order_with(base, HU_ORDER_CHANNEL_BLOCKS, together);
        offer(list, walk);
        offer_blocks(list, walk, HU_ORDER_BLOCKED, together * taps);
    }
}

/* OpenBLAS's AVX2 kernel keeps two running sums in some of its tiles, and MKL takes a narrow
 * product as dot products on aligned vectors. */
static void offer_blas_kernels(lister *list, hu_named_order base)
{
    enum { BLOCK = 320, STEP = 8 };
    const hu_named_order tile =
        hu_order_with(hu_order_with(base, HU_ORDER_LANES, 2), HU_ORDER_TAIL_FIRST_LANE, STEP);
    if (list->terms % BLOCK == 0)
        offer_blocks(list, tile, HU_ORDER_BLOCKED, BLOCK);
    offer_balanced(list, tile, BLOCK);
    if (list->terms > STEP && list->terms < BLOCK && list->terms % STEP > 1)
        offer(list, tile);
    const hu_named_order dot =
        hu_order_with(hu_order_with(base, HU_ORDER_LANES, 4), HU_ORDER_TAIL_LAST, 0);
    if (list->terms > 4 && list->terms % 4 != 0)
        offer(list, hu_order_with(dot, HU_ORDER_ALIGNED, 0));
}

/* A sum over several axes that takes each row, or each column, by itself. */
static void offer_rows(lister *list, hu_named_order base)
{
    const int64_t row = list->sum->term_axes[list->sum->term_rank - 1].extent;
    offer_blocks(list, base, HU_ORDER_BLOCKED, row);
    offer_blocks(list, hu_order_with(base, HU_ORDER_NUMPY, 0), HU_ORDER_BLOCKED, row);
    offer_blocks(list, hu_order_with(base, HU_ORDER_PYTORCH, 0), HU_ORDER_BLOCKED, row);
    const int64_t column = list->sum->term_axes[0].extent;
    if (column > 1 && column < list->terms) {
        offer(list, hu_order_with(base, HU_ORDER_COLUMNS_FIRST, 0));
        offer_blocks(list, hu_order_with(base, HU_ORDER_COLUMNS_FIRST, 0), HU_ORDER_BLOCKED,
                     column);
    }
}

static void offer_rare_orders(lister *list, hu_named_order base)
{
    enum { NUMPY_BUFFER = 8192 };
    const hu_named_order paired = hu_order_with(base, HU_ORDER_JOIN_PAIRWISE, 0);
    for (int size = 8; size <= 1024 && 3 * size < list->terms; size *= 2)
        offer_blocks(list, paired, HU_ORDER_BLOCKED, size);
    for (int parts = 4; parts <= 16 && 2 * parts <= list->terms; parts *= 2)
        offer_blocks(list, paired, HU_ORDER_SPLIT, parts);
    for (int lanes = 4; lanes <= 16; lanes *= 2)
        for (int vectors = 2; vectors <= 4; vectors *= 2)
            offer_lanes(list, base, lanes, vectors);
    if (list->sum->operands[HU_ROLE_B].data)
        return;
    offer_blocks(list, hu_order_with(base, HU_ORDER_NUMPY, 0), HU_ORDER_BLOCKED, NUMPY_BUFFER);
    for (int offset = 1; offset < 4; offset++)
        offer(list,
              hu_order_with(hu_order_with(base, HU_ORDER_ONNXRUNTIME, 0), HU_ORDER_OFFSET, offset));
}

static bool rounds_products(const hu_sum *sum, const hu_format *accumulator)
{
    if (!sum->operands[HU_ROLE_B].data)
        return false;
    const hu_format *a = hu_dtype_format(sum->operands[HU_ROLE_A].dtype);
    const hu_format *b = hu_dtype_format(sum->operands[HU_ROLE_B].dtype);
    return a->precision + b->precision > accumulator->precision;
}

hu_status hu_list_orders(hu_context *ctx, const hu_sum *sum, hu_named_order base,
                         const hu_format *accumulator, hu_catalogue *catalogue)
{
    const int64_t terms = hu_sum_terms(sum);
    const uint64_t divisor = hu_magnitude(sum->divisor);
    lister list = {.ctx = ctx,
                   .sum = sum,
                   .terms = terms,
                   .can_fuse = rounds_products(sum, base.words[HU_PART_ACCUMULATOR] ? &hu_float64
                                                                                    : accumulator),
                   .can_invert = sum->divide_by_taps || (divisor & (divisor - 1)) != 0,
                   .catalogue = catalogue};
    const bool has_products = sum->operands[HU_ROLE_B].data;
    const bool has_channels = has_products && terms > 1 && sum->term_axes[0].extent > 1 &&
                              sum->term_axes[0].extent < terms;
    if (has_channels)
        offer_convolutions(&list, base);
    offer(&list, base);
    if (terms <= 1)
        return list.status;
    if (!has_products)
        offer_libraries(&list, base);
    offer(&list, hu_order_with(base, HU_ORDER_REVERSED, 0));
    offer(&list, hu_order_with(base, HU_ORDER_PAIRWISE, 0));
    offer(&list, hu_order_with(base, HU_ORDER_HALVES, 0));
    offer_cuts(&list, base);
    if (has_channels)
        offer_cuts(&list, hu_order_with(base, HU_ORDER_CHANNELS_LAST, 0));
    else if (sum->term_rank > 1 && !has_products)
        offer_rows(&list, base);
    for (int lanes = 2; lanes <= 16; lanes *= 2)
        offer_lanes(&list, base, lanes, 1);
    /* A GPU's threads, of which some may get no term. */
    for (int lanes = 4; lanes <= HU_MOST_ORDER_LANES && lanes < 2 * terms; lanes *= 2)
        if (lanes > 64 || lanes > terms)
            offer(&list, hu_order_with(base, HU_ORDER_LANES, lanes));
        else if (lanes > 16)
            offer_lanes(&list, base, lanes, 1);
    if (has_products) {
        offer_blas_kernels(&list, base);
        offer_libraries(&list, base);
    }
    offer_rare_orders(&list, base);
    return list.status;
}
