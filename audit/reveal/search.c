/* The probe is FPRev's (Xie, Gao, Wang and Xue, USENIX ATC 2025). Among ones, +M at a pivot and -M
 * at another leaf swallow every one that joins them before they cancel. So the result counts the
 * ones outside the smallest subtree that holds both, and sorting the other leaves by it gives the
 * subtrees that hang from the pivot's path. Each of those is a smaller problem.
 *
 * A random pivot keeps the rounds logarithmic for any shape, and all problems share each round.
 * Where the format cannot count a whole problem, only a random few of its leaves are ones. The
 * leaves with the same count then hang from a stretch of the path, and make a problem together with
 * the pivot, which stands in for everything below that stretch. */
#include "audit/reveal/search.h"

#include <math.h>
#include <stdlib.h>

#include "oracle/base/memory.h"

enum { MOST_ROUNDS = 400 };

typedef struct item {
    int64_t leaf;
    int64_t node; /* that it stands for: itself, or a subtree that holds it */
    int64_t outside;
    bool is_one;
} item;

/* To find the tree that joins some items, whose root has already been given a number. */
typedef struct problem {
    int64_t first;
    int64_t count;
    int64_t root;
} problem;

typedef struct search_round {
    item *items;
    int64_t item_count;
    problem *problems;
    int64_t problem_count;
} search_round;

typedef struct search {
    hu_prober *prober;
    int64_t bias;
    hu_random random;
    search_round now;
    search_round next;
    hu_probe *probes;
    int64_t *ones;     /* beside the items */
    hu_addition *sums; /* for each node after the leaves, in no useful order */
    int64_t node_count;
} search;

static int64_t new_node(search *state)
{
    return state->node_count++;
}

static void define(search *state, int64_t node, int64_t a, int64_t b)
{
    state->sums[node - state->bias - 1] = (hu_addition){a, b};
}

/* `extra` may be NULL. There are at least two items in all. */
static void pose(search *state, const item *items, int64_t count, const item *extra, int64_t root)
{
    search_round *next = &state->next;
    item *copy = next->items + next->item_count;
    memcpy(copy, items, (size_t)count * sizeof *items);
    if (extra)
        copy[count++] = *extra;
    if (count == 2) {
        define(state, root, copy[0].node, copy[1].node);
        return;
    }
    next->problems[next->problem_count++] = (problem){next->item_count, count, root};
    next->item_count += count;
}

static bool can_count_all(const search *state, const problem *posed)
{
    return posed->count - 2 <= state->prober->most_ones;
}

static void swap(item *a, item *b)
{
    const item moved = *a;
    *a = *b;
    *b = moved;
}

/* Moves the pivot to the front, and returns how many probes there are. One call has one bias, so
 * that is never a one, and never -M. */
static int64_t write_probes(search *state, const problem *posed, hu_probe *probes)
{
    item *items = state->now.items + posed->first;
    const bool counts_all = can_count_all(state, posed);
    for (int64_t i = posed->count - 1; i > 0; i--)
        swap(&items[i], &items[hu_random_below(&state->random, (uint64_t)i + 1)]);
    for (int64_t i = 1; i < posed->count && counts_all; i++)
        if (items[i].leaf == state->bias)
            swap(&items[0], &items[i]);
    int64_t *ones = state->ones + posed->first;
    int64_t one_count = 0;
    for (int64_t i = 1; i < posed->count; i++) {
        items[i].is_one =
            items[i].leaf != state->bias && (counts_all || one_count < state->prober->most_ones);
        if (items[i].is_one)
            ones[one_count++] = items[i].leaf;
    }
    for (int64_t i = 1; i < posed->count; i++) {
        const double huge =
            items[i].leaf == state->bias ? -state->prober->huge : state->prober->huge;
        probes[i - 1] =
            (hu_probe){2, {items[0].leaf, items[i].leaf}, {huge, -huge}, ones, one_count};
    }
    return posed->count - 1;
}

static int nearest_first(const void *left, const void *right)
{
    const item *a = left;
    const item *b = right;
    return a->outside != b->outside ? (a->outside < b->outside ? 1 : -1)
                                    : (a->leaf > b->leaf) - (a->leaf < b->leaf);
}

/* False if the answers fit no tree. */
static bool split(search *state, const problem *posed, const hu_probe *probes)
{
    item *items = state->now.items + posed->first;
    int64_t ones_left = probes->one_count;
    for (int64_t i = 1; i < posed->count; i++) {
        const double outside = round(probes[i - 1].answer / state->prober->one);
        if (!(outside >= 0 && outside <= (double)ones_left))
            return false;
        items[i].outside = (int64_t)outside;
    }
    qsort(items + 1, (size_t)posed->count - 1, sizeof *items, nearest_first);
    item below = items[0];
    for (int64_t first = 1, end = 1; first < posed->count; first = end) {
        for (; end < posed->count && items[end].outside == items[first].outside; end++)
            ones_left -= items[end].is_one;
        if (items[first].outside != ones_left)
            return false;
        const int64_t joined = end == posed->count ? posed->root : new_node(state);
        if (end - first == 1 || !can_count_all(state, posed)) {
            pose(state, items + first, end - first, &below, joined);
        } else {
            const int64_t subtree = new_node(state);
            define(state, joined, below.node, subtree);
            pose(state, items + first, end - first, NULL, subtree);
        }
        below.node = joined;
    }
    return true;
}

static hu_status play_round(search *state, bool *fits)
{
    const search_round finished = state->now;
    state->now = state->next;
    state->next = (search_round){.items = finished.items, .problems = finished.problems};
    const problem *const end = state->now.problems + state->now.problem_count;
    int64_t count = 0;
    for (const problem *posed = state->now.problems; posed < end; posed++)
        count += write_probes(state, posed, state->probes + count);
    HU_TRY(hu_ask(state->prober, state->probes, count));
    const hu_probe *probes = state->probes;
    for (const problem *posed = state->now.problems; posed < end && *fits; posed++) {
        *fits = split(state, posed, probes);
        probes += posed->count - 1;
    }
    return HU_OK;
}

/* Joins the nodes from the deepest up. */
static hu_status assemble(const search *state, hu_skeleton *skeleton)
{
    const int64_t root = state->bias + 1;
    int64_t *queue;
    HU_TRY(hu_alloc(skeleton->ctx, 2 * (size_t)state->node_count, sizeof *queue, &queue));
    int64_t *made = queue + state->node_count;
    int64_t count = 0;
    queue[count++] = root;
    for (int64_t i = 0; i < count; i++) {
        if (queue[i] < root)
            continue;
        queue[count++] = state->sums[queue[i] - root].left;
        queue[count++] = state->sums[queue[i] - root].right;
    }
    while (count-- > 0) {
        const int64_t node = queue[count];
        made[node] = node < root ? node
                                 : hu_skeleton_join(skeleton, made[state->sums[node - root].left],
                                                    made[state->sums[node - root].right]);
    }
    hu_free(skeleton->ctx, queue);
    return HU_OK;
}

/* A problem of k items accounts for k - 1 additions, and k is at least 3. */
static hu_status find_shape(search *state, hu_skeleton *skeleton, bool *fits)
{
    hu_context *ctx = skeleton->ctx;
    const hu_prober *prober = state->prober;
    const size_t leaves = (size_t)prober->leaf_count;
    HU_TRY(hu_alloc(ctx, 2 * leaves, sizeof(item), &state->now.items));
    HU_TRY(hu_alloc(ctx, 2 * leaves, sizeof(item), &state->next.items));
    HU_TRY(hu_alloc(ctx, leaves, sizeof(problem), &state->now.problems));
    HU_TRY(hu_alloc(ctx, leaves, sizeof(problem), &state->next.problems));
    HU_TRY(hu_alloc(ctx, 2 * leaves, sizeof *state->ones, &state->ones));
    HU_TRY(hu_alloc(ctx, leaves, sizeof *state->sums, &state->sums));
    for (size_t i = 0; i < leaves; i++)
        state->now.items[i] = (item){prober->leaves[i], prober->leaves[i]};
    pose(state, state->now.items, prober->leaf_count, NULL, new_node(state));
    for (int rounds = 0; state->next.problem_count > 0 && *fits; rounds++) {
        HU_TRY(play_round(state, fits));
        *fits &= rounds < MOST_ROUNDS;
    }
    return *fits ? assemble(state, skeleton) : HU_OK;
}

/* With c = 1 + ulp, c * c is rounded down. So c * c - c * c is positive if only the first product
 * is fused, and negative if only the second is. */
static hu_status find_fused_terms(search *state, hu_skeleton *skeleton)
{
    hu_prober *prober = state->prober;
    const double ulp = 2 * hu_unit_roundoff(prober->box->format);
    const double c = 1 + ulp;
    int64_t count = 0;
    for (int64_t node = skeleton->terms + 1; node < skeleton->count; node++) {
        const int64_t term = skeleton->nodes[node].right;
        const int64_t other = skeleton->nodes[skeleton->nodes[node].left].lowest;
        if (term < skeleton->terms)
            state->probes[count++] =
                (hu_probe){2, {term, other}, {c, other == state->bias ? -1 - 2 * ulp : -c}};
    }
    prober->factor = c;
    const hu_status status = hu_ask(prober, state->probes, count);
    prober->factor = 1;
    const hu_probe *probe = state->probes;
    for (int64_t node = skeleton->terms + 1; node < skeleton->count; node++) {
        const hu_branch *branch = &skeleton->nodes[node];
        if (branch->right >= skeleton->terms)
            continue;
        skeleton->nodes[branch->right].is_fused = probe->answer > 0;
        if (branch->left < skeleton->terms)
            skeleton->nodes[branch->left].is_fused = probe->answer < 0;
        probe++;
    }
    return status;
}

static hu_status find_zero(hu_prober *prober, hu_skeleton *skeleton)
{
    hu_probe probe = {0};
    prober->background = -0.0;
    const hu_status status = hu_ask(prober, &probe, 1);
    prober->background = 0;
    skeleton->has_zero = (signbit(probe.answer) != 0) == (prober->divisor < 0);
    return status;
}

static hu_status find_all(search *state, hu_skeleton *skeleton, bool *fits)
{
    hu_prober *prober = state->prober;
    HU_TRY(hu_skeleton_start(prober->box->ctx, state->bias, skeleton));
    HU_TRY(hu_alloc(skeleton->ctx, (size_t)prober->leaf_count, sizeof(hu_probe), &state->probes));
    if (prober->leaf_count == 1)
        hu_skeleton_join(skeleton, prober->leaves[0], HU_ZERO);
    if (prober->leaf_count <= 1)
        return HU_OK;
    HU_TRY(find_shape(state, skeleton, fits));
    if (*fits && hu_box_has(prober->box, HU_ROLE_B))
        HU_TRY(find_fused_terms(state, skeleton));
    return *fits ? find_zero(prober, skeleton) : HU_OK;
}

hu_status hu_search_tree(hu_prober *prober, uint64_t seed, hu_skeleton *skeleton)
{
    hu_context *ctx = prober->box->ctx;
    search state = {prober, prober->box->terms, {seed}, .node_count = prober->box->terms + 1};
    bool fits = true;
    const hu_status status = find_all(&state, skeleton, &fits);
    if (status != HU_OK || !fits)
        hu_skeleton_free(skeleton);
    hu_free(ctx, state.now.items);
    hu_free(ctx, state.next.items);
    hu_free(ctx, state.now.problems);
    hu_free(ctx, state.next.problems);
    hu_free(ctx, state.probes);
    hu_free(ctx, state.ones);
    hu_free(ctx, state.sums);
    return status;
}
