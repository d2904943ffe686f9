#include "oracle/orders/program.h"

#include "oracle/base/memory.h"

/* Where the steps that make an addition lie. */
typedef struct span {
    int32_t first;
    int32_t length;
} span;

bool hu_order_only_adds(const hu_order *order)
{
    for (const hu_tree *tree = order->trees; tree < order->trees + order->tree_count; tree++)
        for (size_t i = 0; i < tree->count; i++)
            if (tree->additions[i].flushes)
                return false;
    return order->compensation == HU_UNCOMPENSATED;
}

static int32_t length_of(const hu_tree *tree, const span *spans, int64_t node)
{
    return node <= tree->terms ? 1 : spans[node - tree->terms - 1].length;
}

/* The term that would be fused comes second; otherwise the shorter operand does. */
static hu_addition arranged(const hu_tree *tree, const span *spans, size_t index)
{
    const hu_addition given = tree->additions[index];
    const bool left_is_term = given.left != HU_ZERO && given.left < tree->terms;
    const bool right_is_term = given.right != HU_ZERO && given.right < tree->terms;
    const bool swaps = (left_is_term && !right_is_term) ||
                       length_of(tree, spans, given.left) < length_of(tree, spans, given.right);
    return swaps ? (hu_addition){given.right, given.left} : given;
}

/* Returns how many steps it wrote. */
static int32_t compile_tree(const hu_tree *tree, span *spans, hu_step *steps)
{
    const int64_t terms = tree->terms;
    if (tree->count == 0) {
        *steps = (hu_step){HU_STEP_START, (int32_t)terms};
        return 1;
    }
    for (size_t i = 0; i < tree->count; i++) {
        const hu_addition addition = arranged(tree, spans, i);
        spans[i] = (span){0, length_of(tree, spans, addition.left) +
                                 length_of(tree, spans, addition.right) + (addition.right > terms)};
    }
    for (size_t i = tree->count; i-- > 0;) {
        const hu_addition addition = arranged(tree, spans, i);
        const int32_t first = spans[i].first;
        hu_step *last = &steps[first + spans[i].length - 1];
        if (addition.left <= terms)
            steps[first] = (hu_step){HU_STEP_START, (int32_t)addition.left};
        else
            spans[addition.left - terms - 1].first = first;
        if (addition.right <= terms) {
            *last = (hu_step){HU_STEP_ADD, (int32_t)addition.right};
        } else {
            spans[addition.right - terms - 1].first = first + length_of(tree, spans, addition.left);
            *last = (hu_step){HU_STEP_JOIN, HU_ZERO};
        }
    }
    return spans[tree->count - 1].length;
}

hu_status hu_compile_order(hu_context *ctx, const hu_order *order, hu_program *program)
{
    enum { MOST_ADDITIONS = (1 << 30) - 1 };
    *program = (hu_program){0};
    if (!hu_order_only_adds(order))
        return hu_fail(ctx, HU_UNSUPPORTED,
                       "an order that compensates or flushes is more than a tree of additions");
    size_t room = 0;
    size_t longest = 0;
    for (const hu_tree *tree = order->trees; tree < order->trees + order->tree_count; tree++) {
        if (tree->count > MOST_ADDITIONS || tree->terms > MOST_ADDITIONS)
            return hu_fail(ctx, HU_LIMIT, "an order must have fewer than 2^30 additions");
        room += 2 * tree->count + 1;
        longest = tree->count > longest ? tree->count : longest;
    }
    HU_TRY(hu_alloc(ctx, room, sizeof *program->steps, &program->steps));
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)order->tree_count + 1, sizeof *program->starts,
                           &program->starts));
    span *spans;
    HU_TRY(hu_alloc(ctx, longest, sizeof *spans, &spans));
    int64_t *start = program->starts;
    for (int64_t t = 0; t < order->tree_count; t++)
        start[t + 1] = start[t] + compile_tree(&order->trees[t], spans, program->steps + start[t]);
    hu_free(ctx, spans);
    return HU_OK;
}

void hu_program_free(hu_context *ctx, hu_program *program)
{
    hu_free(ctx, program->steps);
    hu_free(ctx, program->starts);
}
