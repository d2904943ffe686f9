#include "oracle/fast/plan.h"

#include "oracle/base/integers.h"
#include "oracle/piece.h"

/* Block sizes, chosen so that a product's two chunks stay in a 512 KiB cache, and a chunk
 * of the other methods in a 32 KiB one. */
enum {
    PRODUCT_ROWS = 44 * HU_TILE_ROWS,
    PRODUCT_COLUMNS = 14 * HU_ROW_MULTIPLE,
    PRODUCT_TERMS = 128,
    THIN_PRODUCT = 16,   /* rows and terms, so few that a block can be twice as wide */
    MOST_KEPT = 1 << 18, /* values of the row factor */
    FEWEST_SHARING = 6,  /* blocks, for it to be kept */
    ACROSS_COLUMNS = 256,
    ACROSS_CHUNK = 3072,
    COLUMNS_IN_PLACE = 2048,
    ALONG_BLOCK = 1 << 16,
    MOST_TASKS_BY_SPLITTING = 32,
    LEAST_WORK_IN_A_SPLIT = 1 << 19
};

/* An axis of the sum as each operand, and the output, sees it. */
typedef struct axis {
    hu_walk_axis in[HU_WALKED];
} axis;

typedef struct axis_list {
    int count;
    axis axes[HU_MAX_RANK];
} axis_list;

static axis_list list_axes(int rank, const hu_sum_axis *axes, bool are_outputs)
{
    axis_list list = {.count = rank};
    int64_t output_stride = are_outputs;
    for (int i = rank - 1; i >= 0; i--) {
        for (int role = 0; role < HU_WALKED; role++) {
            const int64_t stride = role == HU_OUTPUT ? output_stride : axes[i].strides[role];
            list.axes[i].in[role] = (hu_walk_axis){axes[i].extent, (uint64_t)stride, HU_NO_WINDOW};
        }
        output_stride *= axes[i].extent;
    }
    return list;
}

/* Turns each window into strides of `a`, and keeps track of positions in those that need it. */
static void apply_windows(hu_plan *plan, axis_list *outputs, axis_list *terms)
{
    hu_source *source = &plan->sources[HU_ROLE_A];
    hu_point *origin = &plan->origins[HU_ROLE_A];
    for (int w = 0; w < plan->sum->window_count; w++) {
        const hu_sum_window *window = &plan->sum->windows[w];
        hu_walk_axis *output = &outputs->axes[window->output_axis].in[HU_ROLE_A];
        hu_walk_axis *tap = &terms->axes[window->term_axis].in[HU_ROLE_A];
        output->step = window->step;
        tap->step = window->dilation;
        output->stride = (uint64_t)output->step * (uint64_t)window->stride;
        tap->stride = (uint64_t)tap->step * (uint64_t)window->stride;
        origin->offset -= (uint64_t)window->pad * (uint64_t)window->stride;

        const int64_t reach = (output->extent - 1) * output->step + (tap->extent - 1) * tap->step;
        if (window->pad == 0 && reach < window->length) {
            plan->divisor *= plan->sum->divide_by_taps ? tap->extent : 1;
            continue;
        }
        const int number = source->window_count++;
        output->window = tap->window = number;
        plan->windows[number] = window;
        source->lengths[number] = window->length;
        origin->positions[number] = -window->pad;
    }
}

static bool varies(const axis *which, hu_role role)
{
    return which->in[role].stride != 0 || which->in[role].window != HU_NO_WINDOW;
}

static void add_to_group(hu_plan *plan, hu_group group, const axis *which)
{
    for (int role = 0; role < HU_WALKED; role++)
        hu_walk_append(&plan->walks[role][group], which->in[role]);
    plan->sizes[group] *= which->in[HU_ROLE_A].extent;
}

static void clear_group(hu_plan *plan, hu_group group)
{
    for (int role = 0; role < HU_WALKED; role++)
        plan->walks[role][group] = hu_walk_start();
    plan->sizes[group] = 1;
}

/* The order of the terms is free: go through `leader`'s memory as directly as possible. */
static void group_terms(hu_plan *plan, axis_list terms, hu_role leader)
{
    clear_group(plan, HU_TERMS);
    while (terms.count > 0) {
        int widest = 0;
        for (int i = 1; i < terms.count; i++)
            if (hu_magnitude((int64_t)terms.axes[i].in[leader].stride) >
                hu_magnitude((int64_t)terms.axes[widest].in[leader].stride))
                widest = i;
        add_to_group(plan, HU_TERMS, &terms.axes[widest]);
        terms.axes[widest] = terms.axes[--terms.count];
    }
}

static void group_for_product(hu_plan *plan, const axis_list *outputs, hu_role column_factor)
{
    plan->column_factor = column_factor;
    plan->row_factor = column_factor == HU_ROLE_A ? HU_ROLE_B : HU_ROLE_A;
    for (hu_group group = HU_BATCH; group <= HU_COLUMNS; group++)
        clear_group(plan, group);
    for (const axis *which = outputs->axes; which < outputs->axes + outputs->count; which++) {
        const hu_group group = !varies(which, plan->row_factor) ? HU_COLUMNS
                               : varies(which, column_factor)   ? HU_BATCH
                                                                : HU_ROWS;
        add_to_group(plan, group, which);
    }
}

static void group_as_one_row(hu_plan *plan, const axis_list *outputs)
{
    for (hu_group group = HU_BATCH; group <= HU_COLUMNS; group++)
        clear_group(plan, group);
    for (int i = 0; i < outputs->count; i++)
        add_to_group(plan, HU_COLUMNS, &outputs->axes[i]);
}

static bool terms_are_adjacent(const hu_plan *plan, hu_role role)
{
    const hu_walk_axis *inner = hu_walk_inner(&plan->walks[role][HU_TERMS]);
    return inner->stride == 1 && inner->extent >= HU_ROW_MULTIPLE;
}

/* Groups the outputs for a matrix product, and says whether one pays. */
static bool try_product(hu_plan *plan, const axis_list *outputs)
{
    /* Columns should be adjacent in the output, unless that leaves too few to fill a vector. */
    group_for_product(plan, outputs, HU_ROLE_A);
    if (hu_walk_inner(&plan->walks[HU_OUTPUT][HU_BATCH])->stride == 1)
        return false;
    if (hu_walk_inner(&plan->walks[HU_OUTPUT][HU_ROWS])->stride == 1)
        group_for_product(plan, outputs, HU_ROLE_B);
    if (plan->sizes[HU_COLUMNS] < HU_MAX_LANES && plan->sizes[HU_ROWS] > plan->sizes[HU_COLUMNS])
        group_for_product(plan, outputs, plan->row_factor);

    if (plan->sizes[HU_ROWS] > 1)
        return plan->sizes[HU_COLUMNS] >= 4;
    return plan->sizes[HU_COLUMNS] >= HU_ROW_MULTIPLE &&
           !terms_are_adjacent(plan, plan->column_factor);
}

static void choose_method(hu_plan *plan, const axis_list *outputs, const axis_list *terms)
{
    group_terms(plan, *terms, HU_ROLE_A);
    if (plan->sum->operands[HU_ROLE_B].data && try_product(plan, outputs)) {
        plan->method = HU_PRODUCT;
        group_terms(plan, *terms, plan->row_factor);
        return;
    }
    group_as_one_row(plan, outputs);
    const bool few_outputs = plan->sizes[HU_COLUMNS] < HU_MAX_LANES;
    plan->method = few_outputs || terms_are_adjacent(plan, HU_ROLE_A) ? HU_ALONG : HU_ACROSS;
}

static bool lies_in_place(const hu_plan *plan)
{
    const hu_operand *operands = plan->sum->operands;
    const hu_walk *walk = &plan->walks[HU_ROLE_A][plan->method == HU_ALONG ? HU_TERMS : HU_COLUMNS];
    return operands[HU_ROLE_A].dtype == HU_FLOAT32 && !operands[HU_ROLE_B].data &&
           !plan->sum->is_scaled && plan->sources[HU_ROLE_A].window_count == 0 &&
           plan->sizes[HU_TERMS] > 0 && hu_walk_inner(walk)->stride == 1 &&
           hu_walk_inner(walk)->extent >= HU_ROW_MULTIPLE &&
           (plan->method == HU_ACROSS || walk->rank == 1);
}

static void choose_access(hu_plan *plan, const axis_list *outputs)
{
    if (plan->sizes[HU_ROWS] > 1 || !hu_find_stencil(plan->sum, &plan->stencil)) {
        plan->access = lies_in_place(plan) ? HU_IN_PLACE : HU_BY_LOADING;
        return;
    }
    plan->method = HU_ACROSS;
    plan->access = HU_STENCIL;
    clear_group(plan, HU_BATCH);
    clear_group(plan, HU_COLUMNS);
    for (int i = 0; i < outputs->count; i++)
        add_to_group(plan, i < outputs->count - plan->sum->window_count ? HU_BATCH : HU_COLUMNS,
                     &outputs->axes[i]);
}

/* The size of near-equal pieces of `total`: a multiple of `multiple`, and at most `most`. */
static int64_t even_piece(int64_t total, int64_t most, int64_t multiple)
{
    total = hu_max(total, 1);
    return hu_round_up(hu_ceil_div(total, hu_ceil_div(total, most)), multiple);
}

static void count_blocks(hu_plan *plan)
{
    plan->blocks = plan->sizes[HU_BATCH] * hu_ceil_div(plan->sizes[HU_ROWS], plan->block_rows) *
                   hu_ceil_div(plan->sizes[HU_COLUMNS], plan->block_columns);
}

static void choose_blocks(hu_plan *plan)
{
    const int64_t columns = plan->sizes[HU_COLUMNS];
    const int64_t terms = plan->sizes[HU_TERMS];
    plan->block_rows = 1;
    if (plan->method == HU_PRODUCT) {
        plan->block_rows = hu_min(even_piece(plan->sizes[HU_ROWS], PRODUCT_ROWS, HU_TILE_ROWS),
                                  plan->sizes[HU_ROWS]);
        plan->chunk_terms = even_piece(terms, PRODUCT_TERMS, 1);
        const bool is_thin = plan->block_rows + plan->chunk_terms <= THIN_PRODUCT;
        plan->block_columns =
            even_piece(columns, PRODUCT_COLUMNS * (is_thin ? 2 : 1), HU_ROW_MULTIPLE);
    } else if (plan->access == HU_STENCIL) {
        plan->block_columns = plan->stencil.block_outputs;
        plan->chunk_terms = terms;
    } else if (plan->method == HU_ACROSS && plan->access == HU_IN_PLACE) {
        plan->block_columns = even_piece(columns, COLUMNS_IN_PLACE, HU_ROW_MULTIPLE);
        plan->chunk_terms = hu_min(terms, HU_TERMS_IN_PLACE);
    } else if (plan->method == HU_ACROSS) {
        plan->block_columns = even_piece(columns, ACROSS_COLUMNS, HU_ROW_MULTIPLE);
        plan->chunk_terms = even_piece(terms, ACROSS_CHUNK / plan->block_columns, 1);
    } else {
        const int64_t most = hu_clamp(ALONG_BLOCK / (terms + 1) / HU_STREAMS * HU_STREAMS,
                                      HU_STREAMS, ACROSS_COLUMNS);
        plan->block_columns = hu_min(even_piece(columns, most, HU_STREAMS), columns);
        plan->chunk_terms = even_piece(terms, HU_LONGEST_SPAN, 1);
    }
    count_blocks(plan);

    const int64_t chunks = hu_max(hu_ceil_div(terms, plan->chunk_terms), 1);
    const int64_t chunk_work = (plan->block_rows / 8 + 1) * plan->block_columns * plan->chunk_terms;
    const int64_t worthwhile = chunks / hu_ceil_div(LEAST_WORK_IN_A_SPLIT, chunk_work);
    const int64_t wanted = hu_max(hu_min(worthwhile, MOST_TASKS_BY_SPLITTING / plan->blocks), 1);
    const int64_t chunks_per_split = hu_ceil_div(chunks, wanted);
    plan->splits = hu_ceil_div(chunks, chunks_per_split);
    plan->split_terms = chunks_per_split * plan->chunk_terms;

    /* Claim: no term passes through more than `depth` operations that can round, so the sum is off
     *   by at most about depth * 2^-53 of its terms' magnitudes; the rest covers second-order terms
     *   and the rounding of the bound itself.
     * Needs: depth <= 2^46 + 2^11, which at most 2^48 terms in chunks of at least 4 ensure.
     * Proof: docs/proofs.md, "Tier 1". Test: a_smaller_radius_gives_wrong_bits. */
    const int64_t depth = (plan->chunk_terms - 1) + (chunks_per_split - 1) + (plan->splits - 1) +
                          plan->sum->is_scaled;
    plan->error_per_weight = (double)depth * 0x1p-53 * (1 + 0x1p-5);
}

static void start_plan(const hu_sum *sum, const hu_kernels *kernels, hu_plan *plan,
                       axis_list *outputs, axis_list *terms)
{
    *plan = (hu_plan){.sum = sum, .kernels = kernels, .divisor = sum->divisor};
    for (int role = 0; role < HU_ROLES; role++)
        plan->sources[role].operand = sum->operands[role];
    *outputs = list_axes(sum->output_rank, sum->output_axes, true);
    *terms = list_axes(sum->term_rank, sum->term_axes, false);
    if (sum->piece) {
        plan->origins[HU_OUTPUT].offset = (uint64_t)sum->piece->first;
        for (int i = 0; i < outputs->count; i++)
            outputs->axes[i].in[HU_OUTPUT].stride = (uint64_t)sum->piece->strides[i];
    }
    apply_windows(plan, outputs, terms);
    choose_method(plan, outputs, terms);
}

static bool should_keep_rows(const hu_plan *plan)
{
    if (plan->method != HU_PRODUCT || plan->splits > 1 ||
        plan->sizes[HU_TERMS] > MOST_KEPT / plan->block_rows)
        return false;
    const hu_walk_axis *items = hu_walk_inner(&plan->walks[plan->row_factor][HU_BATCH]);
    const bool items_share = items->stride == 0 && items->window == HU_NO_WINDOW &&
                             plan->block_rows == plan->sizes[HU_ROWS];
    const int64_t across = hu_ceil_div(plan->sizes[HU_COLUMNS], plan->block_columns);
    return across * (items_share ? items->extent : 1) >= FEWEST_SHARING;
}

void hu_plan_sum(const hu_sum *sum, const hu_kernels *kernels, hu_plan *plan)
{
    axis_list outputs;
    axis_list terms;
    start_plan(sum, kernels, plan, &outputs, &terms);
    choose_access(plan, &outputs);
    choose_blocks(plan);
    plan->keeps_rows = should_keep_rows(plan);
}

void hu_plan_in_order(const hu_sum *sum, const hu_kernels *kernels, const hu_format *accumulator,
                      const hu_term_order *order, hu_plan *plan)
{
    axis_list outputs;
    axis_list terms;
    start_plan(sum, kernels, plan, &outputs, &terms);
    plan->accumulator = accumulator;
    plan->order = order;
    clear_group(plan, HU_TERMS);
    for (int i = 0; i < terms.count; i++)
        add_to_group(plan, HU_TERMS, &terms.axes[i]);

    /* A vector holds twice as many floats. */
    enum { MULTIPLE = 2 * HU_ROW_MULTIPLE };
    plan->method = plan->method == HU_PRODUCT ? HU_PRODUCT : HU_ACROSS;
    choose_blocks(plan);
    plan->chunk_terms = hu_clamp(plan->sizes[HU_TERMS], 1, HU_STRETCH);
    const int64_t most = plan->method == HU_PRODUCT
                             ? PRODUCT_COLUMNS
                             : hu_clamp(ACROSS_CHUNK / plan->chunk_terms, MULTIPLE, ACROSS_COLUMNS);
    plan->block_columns = even_piece(plan->sizes[HU_COLUMNS], most, MULTIPLE);
    count_blocks(plan);
    plan->splits = 1;
}
