#include "audit/reveal/words.h"

#include <inttypes.h>

#include "audit/reveal/skeleton.h"
#include "oracle/base/memory.h"
#include "oracle/base/random.h"

enum { MOST_LINES = 9, LISTED_TERMS = 6, LISTED_SIZES = 4 };

/* What is known of the subtree at a node. */
typedef struct traits {
    uint64_t pattern; /* the same for subtrees that differ only by where they start */
    int64_t step;     /* the greatest common divisor of the distances between its terms */
    int64_t depth;
    bool is_run; /* it takes one term at a time */
    bool rises;  /* a run that takes them in index order */
    bool falls;
} traits;

typedef struct writer {
    const hu_skeleton *skeleton;
    const hu_branch *nodes;
    traits *traits;
    int64_t *room; /* for the parts of each line */
    hu_text text;
    int lines;
} writer;

/* The subtrees that one line speaks of, in the order in which they are joined. */
typedef struct parts {
    int64_t *nodes;
    int64_t count;
    bool is_balanced;
} parts;

static void find_traits(writer *out)
{
    for (int64_t node = 0; node < out->skeleton->count; node++) {
        out->traits[node] = (traits){.is_run = true, .rises = true, .falls = true};
        if (hu_is_leaf(out->skeleton, node))
            continue;
        const hu_branch *left = &out->nodes[out->nodes[node].left];
        const hu_branch *right = &out->nodes[out->nodes[node].right];
        const traits *a = &out->traits[out->nodes[node].left];
        const traits *b = &out->traits[out->nodes[node].right];
        const int64_t offset = right->lowest - left->lowest;
        hu_random pattern = hu_random_stream(a->pattern + (uint64_t)offset, b->pattern);
        const bool is_run = a->is_run && right->size == 1;
        out->traits[node] =
            (traits){hu_random_next(&pattern),
                     hu_gcd(a->step, hu_gcd(b->step, (int64_t)hu_magnitude(offset))),
                     1 + hu_max(a->depth, b->depth),
                     is_run,
                     is_run && a->rises && right->lowest > left->highest,
                     is_run && a->falls && (left->size == 1 || right->lowest < left->lowest)};
    }
}

/* The distance between a subtree's terms, or 0 if they are not evenly spaced. */
static int64_t spacing_of(const writer *out, int64_t node)
{
    const hu_branch *branch = &out->nodes[node];
    const int64_t step = out->traits[node].step;
    return branch->highest - branch->lowest == step * (branch->size - 1) ? step : 0;
}

static const char *ordinal_ending(int64_t number)
{
    static const char *const endings[] = {"th", "st", "nd", "rd"};
    return number % 10 > 3 || number % 100 / 10 == 1 ? "th" : endings[number % 10];
}

static void write_spacing(writer *out, const char *subject, int64_t spacing)
{
    if (spacing > 1)
        hu_text_printf(&out->text, ", %staking every %" PRId64 "%s term", subject, spacing,
                       ordinal_ending(spacing));
}

/* Lists the first few of the `count` terms that were added last, one at a time. */
static void write_terms(writer *out, int64_t node, int64_t count)
{
    int64_t terms[LISTED_TERMS] = {0};
    for (int64_t place = count - 1; place >= 0; place--) {
        if (place < LISTED_TERMS)
            terms[place] = hu_is_leaf(out->skeleton, node) ? node : out->nodes[node].right;
        node = out->nodes[node].left;
    }
    for (int64_t i = 0; i < hu_min(count, LISTED_TERMS); i++)
        hu_text_printf(&out->text, "%s%" PRId64, i > 0 ? ", " : "", terms[i]);
    hu_text_printf(&out->text, "%s", count > LISTED_TERMS ? ", ..." : "");
}

static void write_run(writer *out, int64_t node)
{
    const traits *run = &out->traits[node];
    const int64_t size = out->nodes[node].size;
    hu_text_printf(&out->text, "one running sum of %" PRId64 " term%s", size, size > 1 ? "s" : "");
    if (run->rises || run->falls) {
        write_spacing(out, "", spacing_of(out, node));
        hu_text_printf(&out->text, "%s",
                       size < 3     ? ""
                       : run->rises ? ", in index order"
                                    : ", from the last to the first");
        return;
    }
    hu_text_printf(&out->text, ", in the order ");
    write_terms(out, node, size);
}

static bool interleaves(const writer *out, int64_t node)
{
    const hu_branch *left = &out->nodes[out->nodes[node].left];
    const hu_branch *right = &out->nodes[out->nodes[node].right];
    return left->highest > right->lowest && right->highest > left->lowest;
}

/* Whether a node splits about evenly, and as the whole does: in blocks, or interleaved. */
static bool splits_like(const writer *out, int64_t node, int64_t whole)
{
    if (hu_is_leaf(out->skeleton, node) || interleaves(out, node) != interleaves(out, whole))
        return false;
    const int64_t left = out->nodes[out->nodes[node].left].size;
    const int64_t right = out->nodes[out->nodes[node].right].size;
    return left + right == 2 || 2 * hu_min(left, right) > hu_max(left, right);
}

/* Follows the larger operand down for as long as it is clearly larger than what joins it. If that
 * gives two parts, halves them all for as long as they allow. */
static parts split(const writer *out, int64_t whole, int64_t *room)
{
    parts found = {room};
    int64_t rest = whole;
    for (int64_t largest = 0; 2 * out->nodes[rest].size > 3 * largest;) {
        const hu_branch *branch = &out->nodes[rest];
        if (rest != whole && hu_is_leaf(out->skeleton, branch->right))
            break;
        const bool goes_right =
            2 * out->nodes[branch->right].size > 3 * out->nodes[branch->left].size;
        room[found.count] = goes_right ? branch->left : branch->right;
        largest = hu_max(largest, out->nodes[room[found.count++]].size);
        rest = goes_right ? branch->right : branch->left;
    }
    room[found.count++] = rest;
    for (int64_t i = 0; i < found.count / 2; i++) {
        const int64_t moved = room[i];
        room[i] = room[found.count - 1 - i];
        room[found.count - 1 - i] = moved;
    }
    while (found.count == 2 || found.is_balanced) {
        for (int64_t i = 0; i < found.count; i++)
            if (!splits_like(out, room[i], whole))
                return found;
        for (int64_t i = found.count - 1; i >= 0; i--) {
            room[2 * i + 1] = out->nodes[room[i]].right;
            room[2 * i] = out->nodes[room[i]].left;
        }
        found.count *= 2;
        found.is_balanced = true;
    }
    return found;
}

static int64_t reversed_bits(int64_t index, int64_t count)
{
    int64_t reversed = 0;
    for (; count > 1; count /= 2, index /= 2)
        reversed = 2 * reversed + index % 2;
    return reversed;
}

static const char *joining_of(const writer *out, const parts *all)
{
    bool rises = true;
    bool halves = all->is_balanced;
    for (int64_t i = 1; i < all->count; i++) {
        rises &= out->nodes[all->nodes[i - 1]].lowest < out->nodes[all->nodes[i]].lowest;
        halves = halves && out->nodes[all->nodes[reversed_bits(i - 1, all->count)]].lowest <
                               out->nodes[all->nodes[reversed_bits(i, all->count)]].lowest;
    }
    if (!all->is_balanced)
        return all->count == 2 ? "added together"
               : rises         ? "added in turn"
                               : "added in turn, not in index order";
    return rises    ? "merged as a balanced tree, neighbours first"
           : halves ? "merged as a balanced tree, the upper half onto the lower"
                    : "merged as a balanced tree";
}

static void write_sizes(writer *out, const parts *all, int64_t least, int64_t most)
{
    bool has_middle = false;
    for (const int64_t *part = all->nodes; part < all->nodes + all->count; part++)
        has_middle |= out->nodes[*part].size > least && out->nodes[*part].size < most;
    if (least == most)
        hu_text_printf(&out->text, "%" PRId64 " ", least);
    else if (all->count > LISTED_SIZES)
        hu_text_printf(&out->text, "%" PRId64 " %s %" PRId64 " ", least, has_middle ? "to" : "or",
                       most);
    else
        for (int64_t i = 0; i < all->count; i++)
            hu_text_printf(&out->text, "%" PRId64 "%s", out->nodes[all->nodes[i]].size,
                           i + 2 < all->count    ? ", "
                           : i + 2 == all->count ? " and "
                                                 : " ");
}

/* Returns whether that has said all about the parts. */
static bool write_parts(writer *out, const parts *all)
{
    int64_t least = INT64_MAX;
    int64_t most = 0;
    int64_t spacing = -1;
    bool are_runs = true;
    for (const int64_t *part = all->nodes; part < all->nodes + all->count; part++) {
        least = hu_min(least, out->nodes[*part].size);
        most = hu_max(most, out->nodes[*part].size);
        are_runs &= out->traits[*part].rises;
        if (out->nodes[*part].size > 1)
            spacing = spacing < 0 || spacing == spacing_of(out, *part) ? spacing_of(out, *part) : 0;
    }
    hu_text_printf(&out->text, "%" PRId64 " ", all->count);
    if (most > 1) {
        hu_text_printf(&out->text, "%s of ",
                       are_runs       ? "running sums"
                       : spacing == 1 ? "blocks"
                                      : "partial sums");
        write_sizes(out, all, least, most);
    }
    hu_text_printf(&out->text, "%sterms", spacing == 1 && are_runs ? "consecutive " : "");
    write_spacing(out, "each ", spacing);
    hu_text_printf(&out->text, ", %s", joining_of(out, all));
    return are_runs;
}

static void write_node(writer *out, int64_t node, int depth);

/* A line for each pattern among the parts. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_LINES */
static void write_patterns(writer *out, parts *all, int depth)
{
    for (int64_t i = 0; i < all->count && out->lines <= MOST_LINES; i++) {
        const int64_t first = all->nodes[i];
        if (first == HU_ZERO)
            continue;
        int64_t alike = 0;
        for (int64_t j = i; j < all->count; j++) {
            if (all->nodes[j] != HU_ZERO &&
                out->traits[all->nodes[j]].pattern == out->traits[first].pattern) {
                all->nodes[j] = HU_ZERO;
                alike++;
            }
        }
        hu_text_printf(&out->text, "\n%*s", 2 * depth, "");
        if (alike == all->count)
            hu_text_printf(&out->text, "each: ");
        else if (alike == 1)
            hu_text_printf(&out->text, "the one from term %" PRId64 ": ", out->nodes[first].lowest);
        else
            hu_text_printf(&out->text, "%" PRId64 " of them: ", alike);
        write_node(out, first, depth);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_LINES */
static void write_node(writer *out, int64_t node, int depth)
{
    if (++out->lines > MOST_LINES)
        return;
    if (out->traits[node].is_run) {
        write_run(out, node);
        return;
    }
    int64_t merged = node;
    while (hu_is_leaf(out->skeleton, out->nodes[merged].right))
        merged = out->nodes[merged].left;
    const int64_t tail = out->nodes[node].size - out->nodes[merged].size;
    parts all = split(out, merged, out->room + depth * out->skeleton->terms);
    const bool is_all_said = write_parts(out, &all);
    if (tail > LISTED_TERMS)
        hu_text_printf(&out->text, "; then %" PRId64 " more terms in turn: ", tail);
    else if (tail > 0)
        hu_text_printf(&out->text, "; then %s ", tail > 1 ? "in turn terms" : "term");
    write_terms(out, node, tail);
    if (!is_all_said)
        write_patterns(out, &all, depth + 1);
}

static hu_status outline(writer *out, hu_text *text)
{
    const hu_skeleton *skeleton = out->skeleton;
    if (skeleton->root == HU_ZERO) {
        hu_text_printf(text, "no terms");
        return HU_OK;
    }
    out->nodes = skeleton->nodes;
    HU_TRY(hu_alloc(skeleton->ctx, (size_t)skeleton->count, sizeof(traits), &out->traits));
    HU_TRY(hu_alloc(skeleton->ctx, MOST_LINES * (size_t)skeleton->terms, sizeof *out->room,
                    &out->room));
    find_traits(out);
    write_node(out, skeleton->root, 0);
    if (out->lines <= MOST_LINES)
        hu_text_printf(text, "%s", hu_text_string(&out->text));
    else
        hu_text_printf(text, "%" PRId64 " terms in an irregular tree, %" PRId64 " additions deep",
                       out->nodes[skeleton->root].size, out->traits[skeleton->root].depth);
    return out->text.status;
}

hu_status hu_outline_tree(const hu_tree *tree, hu_text *text)
{
    hu_skeleton skeleton;
    writer out = {&skeleton, .text = {tree->ctx}};
    hu_status status = hu_skeleton_of(tree, false, false, &skeleton);
    if (status == HU_OK)
        status = outline(&out, text);
    hu_text_free(&out.text);
    hu_free(tree->ctx, out.traits);
    hu_free(tree->ctx, out.room);
    hu_skeleton_free(&skeleton);
    return status;
}

hu_status hu_describe_bias(const hu_tree *tree, hu_text *text)
{
    hu_skeleton skeleton;
    const hu_status status = hu_skeleton_of(tree, false, true, &skeleton);
    for (int64_t node = tree->terms + 1; node < skeleton.count && status == HU_OK; node++) {
        const hu_branch *branch = &skeleton.nodes[node];
        if (branch->left != tree->terms && branch->right != tree->terms)
            continue;
        if (node == skeleton.root)
            hu_text_printf(text, "added last");
        else if (branch->size == 2)
            hu_text_printf(text, "first: it starts the running sum that takes term %" PRId64,
                           branch->lowest);
        else
            hu_text_printf(text, "added to the partial sum of %" PRId64 " terms from term %" PRId64,
                           branch->size - 1, branch->lowest);
    }
    hu_skeleton_free(&skeleton);
    return status;
}

hu_status hu_describe_products(const hu_tree *tree, bool fused, hu_text *text)
{
    hu_skeleton skeleton;
    const hu_status status = hu_skeleton_of(tree, fused, true, &skeleton);
    /* An addition can fuse one product, if it has any. */
    int64_t possible = 0;
    for (int64_t node = tree->terms + 1; node < skeleton.count && status == HU_OK; node++)
        possible += skeleton.nodes[node].right < tree->terms;
    const int64_t count = status == HU_OK ? hu_fused_terms(&skeleton) : 0;
    if (count == 0)
        hu_text_printf(text, "rounded before they are added (no FMA)");
    else if (count == possible)
        hu_text_printf(text, "fused into their additions (FMA)");
    else
        hu_text_printf(text,
                       "fused (FMA) in %" PRId64 " of the %" PRId64 " additions that take one",
                       count, possible);
    hu_skeleton_free(&skeleton);
    return status;
}
