/* A subtree of at most `fold` terms is one row. So are small subtrees that are added one after
 * another to a large one, until they come to that many terms: that is what shortens a plain loop.
 */
#include "audit/drawing/outline.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

enum { USUAL_ROWS = 32, NO_MARK = -1 };

typedef struct subtree {
    hu_term_group terms;
    int mark; /* NO_MARK while it is small */
} subtree;

typedef struct folding {
    const hu_drawing *drawing;
    hu_outline *outline;
    int most_marks;
    int64_t fold;
    subtree *sums; /* for each addition */
} folding;

static hu_term_group merged(hu_term_group a, hu_term_group b)
{
    const hu_term_group *first = a.lowest < b.lowest ? &a : &b;
    return (hu_term_group){a.count + b.count,
                           first->lowest,
                           hu_min(first->second, hu_max(a.lowest, b.lowest)),
                           hu_max(a.highest, b.highest),
                           a.has_bias || b.has_bias,
                           a.error + b.error};
}

static double error_at(const folding *work, int64_t node)
{
    return work->drawing->errors && node != HU_ZERO ? fabs(work->drawing->errors[node]) : 0;
}

static subtree subtree_at(const folding *work, int64_t node)
{
    const int64_t terms = work->drawing->tree->terms;
    if (node > terms)
        return work->sums[node - terms - 1];
    const bool is_term = node != HU_ZERO && node < terms;
    return (subtree){{node != HU_ZERO, is_term ? node : INT64_MAX, INT64_MAX, is_term ? node : -1,
                      node == terms, error_at(work, node)},
                     NO_MARK};
}

static int mark_of(folding *work, const subtree *part, int64_t node)
{
    if (part->mark != NO_MARK)
        return part->mark;
    work->outline->marks[work->outline->count] =
        (hu_mark){NO_MARK, NO_MARK, node, part->terms, .rows = 1};
    return work->outline->count++;
}

/* Puts a small subtree into the row that was last added to a large one, if it has room. */
static bool joins_last_row(folding *work, const subtree *large, const subtree *small)
{
    if (large->mark == NO_MARK || small->mark != NO_MARK)
        return false;
    hu_mark *marks = work->outline->marks;
    hu_mark *row = &marks[marks[large->mark].lower];
    if (row->level > 0 || row->terms.count + small->terms.count > work->fold)
        return false;
    row->terms = merged(row->terms, small->terms);
    row->node = HU_ZERO;
    return true;
}

static subtree fold_addition(folding *work, const hu_addition *addition, int64_t node)
{
    hu_mark *marks = work->outline->marks;
    const subtree left = subtree_at(work, addition->left);
    const subtree right = subtree_at(work, addition->right);
    subtree sum = {merged(left.terms, right.terms), NO_MARK};
    sum.terms.error += error_at(work, node);
    if (sum.terms.count <= work->fold)
        return sum;
    if (right.terms.count == 0 || joins_last_row(work, &left, &right)) {
        sum.mark = left.mark;
    } else if (left.terms.count == 0 || joins_last_row(work, &right, &left)) {
        sum.mark = right.mark;
    } else {
        const int upper = mark_of(work, &left, addition->left);
        const int lower = mark_of(work, &right, addition->right);
        const bool swaps = work->fold > 1 && left.mark == NO_MARK && right.mark != NO_MARK;
        sum.mark = work->outline->count++;
        marks[sum.mark] =
            (hu_mark){swaps ? lower : upper, swaps ? upper : lower,
                      .level = 1 + (int)hu_max(marks[upper].level, marks[lower].level),
                      .rows = marks[upper].rows + marks[lower].rows};
    }
    marks[sum.mark].node = node;
    marks[sum.mark].terms.count = sum.terms.count;
    marks[sum.mark].terms.error += error_at(work, node);
    return sum;
}

/* False if that takes too many marks. */
static bool fold_tree(folding *work)
{
    const hu_tree *tree = work->drawing->tree;
    work->outline->count = 0;
    for (size_t i = 0; i < tree->count; i++) {
        work->sums[i] = fold_addition(work, &tree->additions[i], tree->terms + 1 + (int64_t)i);
        if (work->outline->count > work->most_marks)
            return false;
    }
    const int64_t root = tree->count > 0 ? tree->terms + (int64_t)tree->count : HU_ZERO;
    const subtree whole = subtree_at(work, root);
    mark_of(work, &whole, root);
    return true;
}

hu_status hu_outline_of(hu_context *ctx, const hu_drawing *drawing, hu_outline *outline)
{
    const int rows = drawing->most_rows > 0 ? drawing->most_rows : USUAL_ROWS;
    *outline = (hu_outline){0};
    folding work = {drawing, outline, 2 * rows - 1,
                    hu_max(1, hu_ceil_div(drawing->tree->terms, rows))};
    HU_TRY(hu_alloc(ctx, (size_t)work.most_marks + 3, sizeof(hu_mark), &outline->marks));
    HU_TRY(hu_alloc(ctx, drawing->tree->count, sizeof *work.sums, &work.sums));
    while (!fold_tree(&work))
        work.fold += hu_ceil_div(work.fold, 2);
    hu_free(ctx, work.sums);
    outline->is_folded = work.fold > 1;
    for (int i = outline->count - 1; i >= 0; i--) {
        const hu_mark *join = &outline->marks[i];
        if (join->level == 0)
            continue;
        outline->marks[join->upper].first_row = join->first_row;
        outline->marks[join->lower].first_row = join->first_row + outline->marks[join->upper].rows;
    }
    return HU_OK;
}

hu_list_text hu_row_name(const hu_drawing *drawing, const hu_mark *row)
{
    const hu_term_group *group = &row->terms;
    const int64_t count = group->count - group->has_bias;
    const char *bias = group->has_bias ? " and bias" : "";
    hu_list_text name;
    if (count == 0) {
        snprintf(name.text, sizeof name.text, "%s", group->has_bias ? "bias" : "0");
    } else if (count == 1) {
        snprintf(name.text, sizeof name.text, "x%" PRId64 "%s", group->lowest, bias);
    } else if (count == 2) {
        snprintf(name.text, sizeof name.text, "x%" PRId64 ", x%" PRId64 "%s", group->lowest,
                 group->highest, bias);
    } else if (group->highest - group->lowest == count - 1) {
        snprintf(name.text, sizeof name.text, "x%" PRId64 " to x%" PRId64 "%s", group->lowest,
                 group->highest, bias);
    } else {
        snprintf(name.text, sizeof name.text,
                 "x%" PRId64 ", x%" PRId64 ", %sx%" PRId64 " (%" PRId64 " terms)%s", group->lowest,
                 group->second, count > 3 ? "..., " : "", group->highest, count, bias);
    }
    const size_t length = strlen(name.text);
    if (group->count == 1 && drawing->value_of)
        snprintf(
            name.text + length, sizeof name.text - length, " = %.80s",
            drawing->value_of(drawing->subject, count ? group->lowest : drawing->tree->terms).text);
    return name;
}
