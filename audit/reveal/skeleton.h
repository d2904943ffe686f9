/* A tree as probes see it: without additions of zero, and with no meaning in left and right. */
#ifndef HU_AUDIT_REVEAL_SKELETON_H
#define HU_AUDIT_REVEAL_SKELETON_H

#include "oracle/order.h"

typedef struct hu_branch {
    /* Of a leaf, HU_ZERO. A lone leaf is on the right; of two, the bias is on the left; otherwise
     * the lowest term is. */
    int64_t left;
    int64_t right;
    int64_t size; /* in leaves; 0 for a leaf that is not in the tree */
    int64_t lowest;
    int64_t highest;
    bool is_fused; /* a leaf whose product is not rounded before it is added */
} hu_branch;

/* Nodes are numbered as in a hu_tree, each after its operands. */
typedef struct hu_skeleton {
    hu_context *ctx;
    int64_t terms;
    hu_branch *nodes;
    int64_t count;
    int64_t root;  /* HU_ZERO if there are no leaves */
    bool has_zero; /* a +0 takes part, so that the sum is never -0 */
} hu_skeleton;

static inline bool hu_is_leaf(const hu_skeleton *skeleton, int64_t node)
{
    return node <= skeleton->terms;
}

/* With no leaves yet. Free it even on failure. */
hu_status hu_skeleton_start(hu_context *ctx, int64_t terms, hu_skeleton *skeleton);
void hu_skeleton_free(hu_skeleton *skeleton);

/* The node that adds two others, which becomes the root. With HU_ZERO, it is the other itself. */
int64_t hu_skeleton_join(hu_skeleton *skeleton, int64_t a, int64_t b);

/* Starts one from a valid tree, perhaps leaving out the bias. */
hu_status hu_skeleton_of(const hu_tree *tree, bool fused, bool with_bias, hu_skeleton *skeleton);

int64_t hu_fused_terms(const hu_skeleton *skeleton);

/* Fills an empty tree, for an order that is `fused` or not. */
hu_status hu_skeleton_to_tree(const hu_skeleton *skeleton, bool fused, hu_tree *tree);

#endif
