#include "audit/study/adding.h"

#include <math.h>

#include "audit/study/bracketing.h"
#include "audit/study/walks.h"
#include "oracle/base/memory.h"
#include "oracle/orders/fit.h"
#include "oracle/replay.h"

static bool is_term(const hu_adding *adding, int64_t node)
{
    return node != HU_ZERO && node < adding->addends->count;
}

int64_t hu_fused_term(const hu_adding *adding, const hu_addition *addition)
{
    if (!adding->order.fused || !adding->addends->b)
        return HU_ZERO;
    return is_term(adding, addition->right)  ? addition->right
           : is_term(adding, addition->left) ? addition->left
                                             : HU_ZERO;
}

static double add_plainly(const hu_adding *adding, const hu_addition *addition)
{
    const hu_study_format *f = &adding->accumulator;
    const double left = hu_flushed(&f->layout, addition, adding->values[addition->left]);
    const double right = hu_flushed(&f->layout, addition, adding->values[addition->right]);
    const int64_t term = hu_fused_term(adding, addition);
    if (term == HU_ZERO)
        return hu_flushed(&f->layout, addition, hu_study_add(f, left, right));
    const double a = hu_flushed(&f->layout, addition, hu_study_round(f, adding->addends->a[term]));
    const double b = hu_flushed(&f->layout, addition, hu_study_round(f, adding->addends->b[term]));
    return hu_flushed(&f->layout, addition,
                      hu_study_fma(f, a, b, term == addition->right ? left : right));
}

static double add_compensated(const hu_adding *adding, const hu_addition *addition, int64_t node)
{
    const hu_study_format *f = &adding->accumulator;
    double *corrections = adding->corrections;
    const double a = adding->values[addition->left];
    const double b = adding->values[addition->right];
    const double carried =
        hu_study_add(f, corrections[addition->left], corrections[addition->right]);
    if (adding->order.compensation == HU_KAHAN) {
        const double corrected = hu_study_add(f, b, carried);
        const double sum = hu_study_add(f, a, corrected);
        corrections[node] = hu_study_add(f, corrected, -hu_study_add(f, sum, -a));
        return sum;
    }
    const double sum = hu_study_add(f, a, b);
    const double lost = fabs(a) >= fabs(b) ? hu_study_add(f, hu_study_add(f, a, -sum), b)
                                           : hu_study_add(f, hu_study_add(f, b, -sum), a);
    corrections[node] = hu_study_add(f, carried, lost);
    return sum;
}

static double finish(const hu_addends *addends, const hu_study_format *f, hu_final_step step,
                     double total)
{
    if (addends->is_scaled) {
        const double alpha = hu_study_round(f, addends->alpha);
        const double bias = hu_study_multiply(f, hu_study_round(f, addends->beta),
                                              hu_study_round(f, addends->late_bias));
        total = hu_study_add(f, hu_study_multiply(f, alpha, total), bias);
    }
    const double divisor = hu_study_round(f, (double)addends->divisor);
    return hu_study_round(&addends->format,
                          step == HU_DIVIDE
                              ? hu_study_divide(f, total, divisor)
                              : hu_study_multiply(f, total, hu_study_divide(f, 1, divisor)));
}

double hu_finish(const hu_addends *addends, double total)
{
    return finish(addends, &addends->format, HU_DIVIDE, total);
}

static hu_status plan(hu_adding *adding, const hu_method *method, bool fused)
{
    const hu_addends *addends = adding->addends;
    const hu_format *format = &addends->format.layout;
    if (method->kind == HU_METHOD_STORED) {
        HU_TRY(hu_check_order_fits(adding->ctx, &addends->layout, method->stored));
        adding->order = *method->stored;
    } else if (method->kind == HU_METHOD_NAMED) {
        hu_order_builder *builder = &adding->builder;
        builder->ctx = adding->ctx;
        builder->sum = &addends->layout;
        builder->accumulator = format;
        const hu_named_order named =
            hu_order_with(method->named, fused ? HU_ORDER_FMA : HU_ORDER_USUAL, 0);
        HU_TRY(hu_build_order(builder, &named));
        adding->order = builder->order;
    } else {
        hu_tree *tree = &adding->own_tree;
        *tree = (hu_tree){adding->ctx, addends->count, tree->additions, .capacity = tree->capacity};
        HU_TRY(method->kind == HU_METHOD_BRACKETED
                   ? hu_read_bracketing(method->bracketing, addends->has_bias, tree)
                   : hu_walk_tree(method, addends, tree));
        adding->order = (hu_order){tree, 1, 1, format, fused || method->is_fused};
    }
    adding->tree = &adding->order.trees[hu_tree_of(&adding->order, addends->output)];
    adding->accumulator = adding->order.accumulator == format
                              ? addends->format
                              : hu_study_format_of(adding->order.accumulator);
    return HU_OK;
}

static hu_status load_terms(hu_adding *adding)
{
    const hu_addends *addends = adding->addends;
    const hu_study_format *f = &adding->accumulator;
    const size_t nodes = (size_t)addends->count + 2 + adding->tree->count;
    const bool compensates = adding->order.compensation != HU_UNCOMPENSATED;
    HU_TRY(hu_reserve(adding->ctx, compensates ? 2 * nodes : nodes, sizeof(double), &adding->room,
                      &adding->room_capacity));
    double *values = adding->values = adding->room + 1;
    adding->corrections = compensates ? values + nodes : NULL;
    if (compensates)
        memset(adding->room + nodes, 0, nodes * sizeof(double));
    values[HU_ZERO] = values[addends->count] = 0;
    for (int64_t i = 0; i < hu_leaf_count(addends); i++) {
        const double a = hu_study_round(f, addends->a[i]);
        values[i] = addends->b ? hu_study_multiply(f, a, hu_study_round(f, addends->b[i])) : a;
    }
    return HU_OK;
}

hu_status hu_add_up(hu_adding *adding, const hu_method *method, bool fused)
{
    HU_TRY(plan(adding, method, fused));
    HU_TRY(load_terms(adding));
    const hu_tree *tree = adding->tree;
    int64_t node = tree->terms;
    for (size_t i = 0; i < tree->count; i++) {
        node++;
        adding->values[node] = adding->corrections
                                   ? add_compensated(adding, &tree->additions[i], node)
                                   : add_plainly(adding, &tree->additions[i]);
    }
    double total = adding->values[node];
    if (adding->corrections && adding->order.compensation == HU_NEUMAIER)
        total = hu_study_add(&adding->accumulator, total, adding->corrections[node]);
    adding->result = finish(adding->addends, &adding->accumulator, adding->order.final_step, total);
    return hu_check_cancelled(adding->ctx);
}

void hu_adding_free(hu_adding *adding)
{
    adding->builder.ctx = adding->ctx;
    hu_order_builder_free(&adding->builder);
    hu_free(adding->ctx, adding->own_tree.additions);
    hu_free(adding->ctx, adding->room);
}
