#include "audit/reveal/skeleton.h"

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

hu_status hu_skeleton_start(hu_context *ctx, int64_t terms, hu_skeleton *skeleton)
{
    *skeleton = (hu_skeleton){ctx, terms, .count = terms + 1, .root = HU_ZERO};
    HU_TRY(hu_alloc(ctx, 2 * (size_t)terms + 1, sizeof(hu_branch), &skeleton->nodes));
    for (int64_t leaf = 0; leaf <= terms; leaf++)
        skeleton->nodes[leaf] = (hu_branch){HU_ZERO, HU_ZERO, 0, leaf, leaf};
    return HU_OK;
}

void hu_skeleton_free(hu_skeleton *skeleton)
{
    if (skeleton->ctx)
        hu_free(skeleton->ctx, skeleton->nodes);
    *skeleton = (hu_skeleton){0};
}

static bool goes_left(const hu_skeleton *skeleton, int64_t a, int64_t b)
{
    if (hu_is_leaf(skeleton, a) != hu_is_leaf(skeleton, b))
        return hu_is_leaf(skeleton, b);
    return a == skeleton->terms ||
           (b != skeleton->terms && skeleton->nodes[a].lowest < skeleton->nodes[b].lowest);
}

int64_t hu_skeleton_join(hu_skeleton *skeleton, int64_t a, int64_t b)
{
    hu_branch *nodes = skeleton->nodes;
    if (a != HU_ZERO && hu_is_leaf(skeleton, a))
        nodes[a].size = 1;
    if (b != HU_ZERO && hu_is_leaf(skeleton, b))
        nodes[b].size = 1;
    if (a == HU_ZERO || b == HU_ZERO)
        return skeleton->root = a == HU_ZERO ? b : a;
    const bool keeps = goes_left(skeleton, a, b);
    nodes[skeleton->count] = (hu_branch){
        keeps ? a : b, keeps ? b : a, nodes[a].size + nodes[b].size,
        hu_min(nodes[a].lowest, nodes[b].lowest), hu_max(nodes[a].highest, nodes[b].highest)};
    return skeleton->root = skeleton->count++;
}

hu_status hu_skeleton_of(const hu_tree *tree, bool fused, bool with_bias, hu_skeleton *skeleton)
{
    const int64_t terms = tree->terms;
    HU_TRY(hu_skeleton_start(tree->ctx, terms, skeleton));
    int64_t *made;
    HU_TRY(hu_alloc(tree->ctx, tree->count, sizeof *made, &made));
    for (size_t i = 0; i < tree->count; i++) {
        const int64_t operands[] = {tree->additions[i].left, tree->additions[i].right};
        int64_t sides[2];
        for (int side = 0; side < 2; side++)
            sides[side] = operands[side] > terms                  ? made[operands[side] - terms - 1]
                          : operands[side] == terms && !with_bias ? HU_ZERO
                                                                  : operands[side];
        const int taken = operands[1] != HU_ZERO && operands[1] < terms;
        if (operands[taken] != HU_ZERO && operands[taken] < terms)
            skeleton->nodes[operands[taken]].is_fused = fused && sides[!taken] != HU_ZERO;
        made[i] = hu_skeleton_join(skeleton, sides[0], sides[1]);
    }
    hu_free(tree->ctx, made);
    return HU_OK;
}

int64_t hu_fused_terms(const hu_skeleton *skeleton)
{
    int64_t count = 0;
    for (int64_t term = 0; term < skeleton->terms; term++)
        count += skeleton->nodes[term].is_fused;
    return count;
}

/* Lists the additions so that, read backwards, each left operand is finished before the right one
 * is begun. `stack` and `list` have room for every node. */
static int64_t list_additions(const hu_skeleton *skeleton, int64_t *stack, int64_t *list)
{
    int64_t count = 0;
    int64_t waiting = 0;
    stack[waiting++] = skeleton->root;
    while (waiting > 0) {
        const int64_t node = stack[--waiting];
        if (hu_is_leaf(skeleton, node))
            continue;
        list[count++] = node;
        stack[waiting++] = skeleton->nodes[node].left;
        stack[waiting++] = skeleton->nodes[node].right;
    }
    return count;
}

/* A fused order takes the right term's product unrounded, unless that is added to zero first. */
static int64_t emit(const hu_skeleton *skeleton, const hu_branch *branch, bool fused,
                    const int64_t *made, hu_tree *tree)
{
    const bool swaps = skeleton->nodes[branch->left].is_fused;
    int64_t sides[] = {swaps ? branch->right : branch->left, swaps ? branch->left : branch->right};
    const bool rounds_both = fused && !skeleton->nodes[sides[1]].is_fused;
    for (int side = 0; side < 2; side++) {
        if (!hu_is_leaf(skeleton, sides[side]))
            sides[side] = made[sides[side]];
        else if ((rounds_both && sides[side] < skeleton->terms) ||
                 (skeleton->has_zero && tree->count == 0))
            sides[side] = hu_tree_add(tree, (hu_addition){HU_ZERO, sides[side]});
    }
    return hu_tree_add(tree, (hu_addition){sides[0], sides[1]});
}

hu_status hu_skeleton_to_tree(const hu_skeleton *skeleton, bool fused, hu_tree *tree)
{
    int64_t *made;
    HU_TRY(hu_alloc(skeleton->ctx, 2 * (size_t)skeleton->count, sizeof *made, &made));
    int64_t *list = made + skeleton->count;
    for (int64_t i = list_additions(skeleton, made, list) - 1; i >= 0; i--)
        made[list[i]] = emit(skeleton, &skeleton->nodes[list[i]], fused, made, tree);
    if (hu_is_leaf(skeleton, skeleton->root))
        hu_tree_add(tree, (hu_addition){HU_ZERO, skeleton->root});
    hu_free(skeleton->ctx, made);
    return tree->status;
}
