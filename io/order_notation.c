#include "io/order_notation.h"

#include <inttypes.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parse.h"

enum { SHORTEST_RANGE = 4, MOST_BRACKETS = 1000, NOTHING = HU_ZERO - 1 };

static bool adds_term(const hu_step *step, int64_t terms)
{
    return step->kind == HU_STEP_ADD && step->leaf != HU_ZERO && step->leaf < terms;
}

/* Writes the first step's leaf, with the evenly spaced terms after it. Returns how many it took. */
static int64_t write_leaves(const hu_step *steps, int64_t count, int64_t terms, hu_text *text)
{
    const int64_t first = steps->leaf;
    if (first == HU_ZERO || first == terms) {
        hu_text_printf(text, first == HU_ZERO ? "zero" : "bias");
        return 1;
    }
    const int64_t step = count > 1 ? steps[1].leaf - first : 0;
    int64_t run = 1;
    while (run < count && adds_term(&steps[run], terms) && steps[run].leaf == first + run * step)
        run++;
    hu_text_printf(text, "%" PRId64, first);
    if (run < SHORTEST_RANGE)
        return 1;
    hu_text_printf(text, ":%" PRId64, hu_clamp(first + run * step, -1, terms));
    if (step != 1)
        hu_text_printf(text, ":%" PRId64, step);
    return run;
}

void hu_write_tree_notation(const hu_step *steps, int64_t count, int64_t terms, hu_text *text)
{
    for (int64_t i = 0; i < count;) {
        if (steps[i].kind == HU_STEP_JOIN) {
            hu_text_printf(text, ")");
            i++;
            continue;
        }
        if (i > 0)
            hu_text_printf(text, steps[i].kind == HU_STEP_START ? "+(" : "+");
        i += write_leaves(steps + i, count - i, terms, text);
    }
}

typedef struct tree_reader {
    const char *text;
    const char *next;
    hu_tree *tree;
    int64_t budget;
    bool *used; /* for each term, and the bias */
    int depth;
    int64_t sums[MOST_BRACKETS + 1]; /* within each open bracket, or NOTHING */
} tree_reader;

static hu_status fail_to_find(hu_context *ctx, const char *text, const char *at, const char *wanted)
{
    if (!*at)
        return hu_fail(ctx, HU_INVALID, "ends where %s should follow", wanted);
    return hu_fail(ctx, HU_INVALID, "needs %s at character %td", wanted, at - text + 1);
}

static bool takes(const char **next, const char *token)
{
    hu_skip_spaces(next);
    const bool found = strncmp(*next, token, strlen(token)) == 0;
    *next += found ? strlen(token) : 0;
    hu_skip_spaces(next);
    return found;
}

static hu_status add_node(tree_reader *reader, int64_t node)
{
    int64_t *sum = &reader->sums[reader->depth];
    if (*sum != NOTHING && reader->budget-- <= 0)
        return hu_fail(reader->tree->ctx, HU_LIMIT, "takes the file over its limit of additions");
    *sum = *sum == NOTHING ? node : hu_tree_add(reader->tree, (hu_addition){*sum, node});
    return reader->tree->status;
}

static hu_status add_once(tree_reader *reader, int64_t leaf)
{
    hu_context *ctx = reader->tree->ctx;
    if (reader->used[leaf])
        return leaf == reader->tree->terms
                   ? hu_fail(ctx, HU_INVALID, "adds the bias twice")
                   : hu_fail(ctx, HU_INVALID, "adds term %" PRId64 " twice", leaf);
    reader->used[leaf] = true;
    return add_node(reader, leaf);
}

static hu_status read_terms(tree_reader *reader)
{
    hu_context *ctx = reader->tree->ctx;
    int64_t range[3] = {0, 0, 1};
    int count = 0;
    do {
        const char *start = reader->next;
        if (*start == '+' || !hu_scan_integer(&reader->next, &range[count]) ||
            hu_magnitude(range[count]) > INT32_MAX)
            return fail_to_find(ctx, reader->text, start,
                                count > 0 ? "a number" : "a term's number, bias, zero or '('");
    } while (++count < 3 && takes(&reader->next, ":"));
    const int64_t end = count == 1 ? range[0] + 1 : range[1];
    const int64_t step = range[2];
    if ((end - range[0]) * step <= 0)
        return hu_fail(ctx, HU_INVALID, "has the empty range %" PRId64 ":%" PRId64 ":%" PRId64,
                       range[0], end, step);
    for (int64_t term = range[0]; step > 0 ? term < end : term > end; term += step) {
        if (term < 0 || term >= reader->tree->terms)
            return hu_fail(ctx, HU_INVALID,
                           "adds term %" PRId64 ", but there are %" PRId64 ", numbered from 0",
                           term, reader->tree->terms);
        HU_TRY(add_once(reader, term));
    }
    return HU_OK;
}

/* Leaves, with the brackets that open before them and close after them. */
static hu_status read_operand(tree_reader *reader)
{
    while (takes(&reader->next, "(")) {
        if (reader->depth == MOST_BRACKETS)
            return hu_fail(reader->tree->ctx, HU_LIMIT, "has more than %d brackets open at once",
                           MOST_BRACKETS);
        reader->sums[++reader->depth] = NOTHING;
    }
    HU_TRY(takes(&reader->next, "zero")   ? add_node(reader, HU_ZERO)
           : takes(&reader->next, "bias") ? add_once(reader, reader->tree->terms)
                                          : read_terms(reader));
    while (reader->depth > 0 && takes(&reader->next, ")"))
        HU_TRY(add_node(reader, reader->sums[reader->depth--]));
    return HU_OK;
}

static hu_status read_tree(tree_reader *reader)
{
    do
        HU_TRY(read_operand(reader));
    while (takes(&reader->next, "+"));
    if (*reader->next || reader->depth > 0)
        return fail_to_find(reader->tree->ctx, reader->text, reader->next,
                            reader->depth > 0 ? "'+' or ')'" : "'+'");
    /* The root must be an addition. */
    return reader->tree->count > 0 ? HU_OK : add_node(reader, HU_ZERO);
}

hu_status hu_read_tree_notation(const char *text, int64_t *budget, hu_tree *tree)
{
    tree_reader reader = {text, text, tree, *budget, .sums = {NOTHING}};
    HU_TRY(hu_alloc_zeroed(tree->ctx, (size_t)tree->terms + 1, sizeof *reader.used, &reader.used));
    const hu_status status = read_tree(&reader);
    hu_free(tree->ctx, reader.used);
    *budget = reader.budget;
    return status;
}

void hu_write_repeats(const int32_t *numbers, int64_t count, hu_text *text)
{
    for (int64_t first = 0, run; first < count; first += run) {
        for (run = 1; first + run < count && numbers[first + run] == numbers[first];)
            run++;
        hu_text_printf(text, "%s%" PRId32, first > 0 ? " " : "", numbers[first]);
        if (run > 1)
            hu_text_printf(text, "*%" PRId64, run);
    }
}

/* Only counts them, if `numbers` is NULL. */
static hu_status walk_repeats(hu_context *ctx, const char *text, int64_t budget, int32_t *numbers,
                              int64_t *count)
{
    *count = 0;
    const char *next = text;
    hu_skip_spaces(&next);
    do {
        const char *start = next;
        int64_t number;
        int64_t run = 1;
        if (!hu_scan_integer(&next, &number) || number < 0 || number >= INT32_MAX)
            return fail_to_find(ctx, text, start, "a number from 0 on");
        const bool repeats = takes(&next, "*");
        start = next;
        if (repeats && (!hu_scan_integer(&next, &run) || run < 1))
            return fail_to_find(ctx, text, start, "a count from 1 on");
        if (run > budget - *count)
            return hu_fail(ctx, HU_LIMIT, "takes the rule over its limit of entries");
        for (int64_t i = 0; numbers && i < run; i++)
            numbers[*count + i] = (int32_t)number;
        *count += run;
        hu_skip_spaces(&next);
    } while (*next);
    return HU_OK;
}

hu_status hu_read_repeats(hu_context *ctx, const char *text, int64_t *budget, int32_t **numbers,
                          int64_t *count)
{
    *numbers = NULL;
    HU_TRY(walk_repeats(ctx, text, *budget, NULL, count));
    HU_TRY(hu_alloc(ctx, (size_t)*count, sizeof **numbers, numbers));
    *budget -= *count;
    return walk_repeats(ctx, text, *count, *numbers, count);
}
