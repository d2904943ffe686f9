#include "audit/study/bracketing.h"

#include <inttypes.h>

#include "oracle/base/memory.h"
#include "oracle/base/parse.h"

enum { DEEPEST = 200 };

typedef struct parser {
    const char *at;
    hu_tree *tree;
    bool has_bias;
    bool is_fused;
    bool *used;
} parser;

bool hu_is_bracketing(const char *text)
{
    return text[strspn(text, "x0123456789+(), fmabis")] == '\0' && strpbrk(text, "+(") &&
           strchr(text, 'x');
}

static bool takes(parser *p, const char *word)
{
    hu_skip_spaces(&p->at);
    if (strncmp(p->at, word, strlen(word)) != 0)
        return false;
    p->at += strlen(word);
    return true;
}

static hu_status fail_expecting(const parser *p, const char *what)
{
    return *p->at ? hu_fail(p->tree->ctx, HU_INVALID, "%s is expected before '%.20s'", what, p->at)
                  : hu_fail(p->tree->ctx, HU_INVALID, "%s is missing at the end", what);
}

static hu_status read_leaf(parser *p, int64_t *leaf)
{
    const int64_t terms = p->tree->terms;
    const char *name = p->at + strspn(p->at, " ");
    *leaf = terms;
    const bool is_bias = takes(p, "bias");
    if (!is_bias && (!takes(p, "x") || *p->at == '+' || !hu_scan_integer(&p->at, leaf)))
        return fail_expecting(p, "a term such as x0");
    if (is_bias ? !p->has_bias : *leaf >= terms)
        return hu_fail(p->tree->ctx, HU_INVALID,
                       "there is no %.*s; the sum has %" PRId64 " terms, counted from x0",
                       (int)(p->at - name), name, terms);
    if (p->used[*leaf])
        return hu_fail(p->tree->ctx, HU_INVALID, "%.*s is added twice", (int)(p->at - name), name);
    p->used[*leaf] = true;
    return HU_OK;
}

static hu_status read_sum(parser *p, int depth, int64_t *node);

/* NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST deep */
static hu_status read_operand(parser *p, int depth, int64_t *node)
{
    int64_t term = HU_ZERO;
    if (takes(p, "fma(")) {
        HU_TRY(read_leaf(p, &term));
        if (!takes(p, ","))
            return fail_expecting(p, "a comma");
    } else if (!takes(p, "(")) {
        HU_TRY(read_leaf(p, node));
        if (p->is_fused) /* which rounds the product by itself */
            *node = hu_tree_add(p->tree, (hu_addition){HU_ZERO, *node});
        return HU_OK;
    }
    if (depth == DEEPEST)
        return hu_fail(p->tree->ctx, HU_INVALID, "brackets may be at most %d deep", DEEPEST);
    HU_TRY(read_sum(p, depth + 1, node));
    if (term != HU_ZERO)
        *node = hu_tree_add(p->tree, (hu_addition){*node, term});
    return takes(p, ")") ? HU_OK : fail_expecting(p, "a closing bracket");
}

/* NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST deep */
static hu_status read_sum(parser *p, int depth, int64_t *node)
{
    HU_TRY(read_operand(p, depth, node));
    for (int64_t next; takes(p, "+"); *node = hu_tree_add(p->tree, (hu_addition){*node, next}))
        HU_TRY(read_operand(p, depth, &next));
    return HU_OK;
}

static hu_status read_whole(parser *p)
{
    int64_t root;
    HU_TRY(read_sum(p, 0, &root));
    if (*p->at)
        return fail_expecting(p, "a plus");
    for (int64_t term = 0; term < p->tree->terms; term++)
        if (!p->used[term])
            return hu_fail(p->tree->ctx, HU_INVALID, "x%" PRId64 " is left out", term);
    if (p->has_bias && !p->used[p->tree->terms])
        return hu_fail(p->tree->ctx, HU_INVALID, "the bias is left out");
    hu_tree_add(p->tree, (hu_addition){HU_ZERO, root});
    return p->tree->status;
}

hu_status hu_read_bracketing(const char *text, bool has_bias, hu_tree *tree)
{
    parser p = {text, tree, has_bias, strstr(text, "fma")};
    HU_TRY(hu_alloc_zeroed(tree->ctx, (size_t)tree->terms + 1, sizeof *p.used, &p.used));
    const hu_status status = read_whole(&p);
    hu_free(tree->ctx, p.used);
    return status;
}
