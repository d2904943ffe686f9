/* Follows a tree of additions for several outputs at once. */
#include "oracle/fast/kernels/simd.h"
#include "oracle/order.h"

typedef float row __attribute__((vector_size(HU_REPLAY_WIDTH * sizeof(float))));

SPECIALISED void follow(const hu_tree *tree, bool fused, const row *a, const row *b, row *nodes)
{
    const hu_addition *additions = tree->additions;
    const int64_t terms = tree->terms;
    const int64_t count = (int64_t)tree->count;
    row sum = nodes[terms];
    for (int64_t i = 0; i < count; i++) {
        const int64_t left = additions[i].left;
        const int64_t right = additions[i].right;
        const bool swaps = (uint64_t)left < (uint64_t)terms && (uint64_t)right >= (uint64_t)terms;
        const int64_t last = swaps ? left : right;
        /* A running sum stays in its register. */
        if (left != terms + i)
            sum = nodes[swaps ? right : left];
        if (fused && (uint64_t)last < (uint64_t)terms) {
            row result;
            for (int lane = 0; lane < HU_REPLAY_WIDTH; lane++)
                result[lane] = __builtin_fmaf(a[last][lane], b[last][lane], sum[lane]);
            sum = result;
        } else {
            sum += nodes[last];
        }
        nodes[terms + 1 + i] = sum;
    }
}

void AT_LEVEL(hu_follow_tree)(const hu_tree *tree, bool fused, const float *a, const float *b,
                              float *nodes)
{
    if (fused)
        follow(tree, true, (const row *)a, (const row *)b, (row *)nodes);
    else
        follow(tree, false, (const row *)a, (const row *)b, (row *)nodes);
}

static void add_narrow(bool fused, const hu_loose_float *a, const hu_loose_float *b, int count,
                       float *restrict sums)
{
    if (!b) {
        for (int i = 0; i < count; i++)
            sums[i] += a[i];
    } else if (fused) {
        for (int i = 0; i < count; i++)
            sums[i] = __builtin_fmaf(a[i], b[i], sums[i]);
    } else {
        for (int i = 0; i < count; i++)
            sums[i] += a[i] * b[i];
    }
}

static void add_wide(bool fused, const hu_loose_double *a, const hu_loose_double *b, int count,
                     double *restrict sums)
{
    if (!b) {
        for (int i = 0; i < count; i++)
            sums[i] += a[i];
    } else if (fused) {
        for (int i = 0; i < count; i++)
            sums[i] = __builtin_fma(a[i], b[i], sums[i]);
    } else {
        for (int i = 0; i < count; i++)
            sums[i] += a[i] * b[i];
    }
}

void AT_LEVEL(hu_add_lanes)(bool is_wide, bool fused, const void *a, const void *b, int count,
                            void *sums)
{
    if (is_wide)
        add_wide(fused, a, b, count, sums);
    else
        add_narrow(fused, a, b, count, sums);
}
