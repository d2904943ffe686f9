#include "audit/study/trace.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/convert.h"

/* A sum of up to WHOLE steps is shown whole. */
enum { WHOLE = 20, USUALLY_SHOWN = 8 };

static const hu_addition *addition_at(const hu_trace *trace, int64_t node)
{
    const hu_tree *tree = trace->adding.tree;
    return node > tree->terms ? &tree->additions[node - tree->terms - 1] : NULL;
}

double hu_correction_at(const hu_trace *trace, int64_t node)
{
    return trace->adding.corrections ? trace->adding.corrections[node] : 0;
}

bool hu_takes_product(const hu_trace *trace, int64_t node, int64_t operand)
{
    return operand == node || (operand != HU_ZERO &&
                               operand == hu_fused_term(&trace->adding, addition_at(trace, node)));
}

static int64_t name_of(const hu_trace *trace, int64_t node)
{
    return node == HU_ZERO ? 0 : trace->names[node];
}

int hu_step_operands(const hu_trace *trace, int64_t node, int64_t *operands)
{
    const hu_addition *addition = addition_at(trace, node);
    int count = 0;
    if (!addition)
        operands[count++] = node;
    if (addition && name_of(trace, addition->left) != 0)
        operands[count++] = addition->left;
    if (addition && name_of(trace, addition->right) != 0)
        operands[count++] = addition->right;
    return count;
}

void hu_operand_value(const hu_trace *trace, int64_t node, int64_t operand, hu_rational *value)
{
    const hu_addends *addends = trace->adding.addends;
    if (hu_takes_product(trace, node, operand))
        hu_rational_set_product(value, addends->a[operand], hu_factor_at(addends, operand));
    else
        hu_rational_set_product(value, trace->adding.values[operand], 1);
}

hu_list_text hu_operand_name(const hu_trace *trace, int64_t node, int64_t operand)
{
    const int64_t name =
        hu_takes_product(trace, node, operand) ? -1 - operand : trace->names[operand];
    if (name < 0)
        return hu_leaf_name(trace->adding.addends, -1 - name);
    hu_list_text text;
    snprintf(text.text, sizeof text.text, "s%" PRId64, name);
    return text;
}

static void accumulate_error(const hu_trace *trace, int64_t node, hu_accumulator *total)
{
    const hu_adding *adding = &trace->adding;
    hu_accumulate(total, adding->values[node], 1);
    hu_accumulate(total, hu_correction_at(trace, node), 1);
    int64_t operands[2];
    for (int i = hu_step_operands(trace, node, operands) - 1; i >= 0; i--) {
        const int64_t operand = operands[i];
        if (hu_takes_product(trace, node, operand)) {
            hu_accumulate(total, -adding->addends->a[operand],
                          hu_factor_at(adding->addends, operand));
        } else {
            hu_accumulate(total, adding->values[operand], -1);
            hu_accumulate(total, hu_correction_at(trace, operand), -1);
        }
    }
}

static void add_step(hu_trace *trace, int64_t node)
{
    hu_accumulator error;
    hu_accumulator_clear(&error);
    accumulate_error(trace, node, &error);
    trace->errors[node] = hu_accumulator_value(&error, 1, 0);
    /* A product's error can be too small for a double. */
    trace->inexact_steps += trace->errors[node] != 0 || hu_accumulator_value(&error, 1, 1200) != 0;
    trace->step_nodes[trace->steps++] = node;
    trace->names[node] = trace->steps;
}

/* A term is a step if it is a product, or if the accumulator does not hold it. */
static void take_term(hu_trace *trace, int64_t node, int64_t term)
{
    const hu_addends *addends = trace->adding.addends;
    if (term == HU_ZERO || term >= hu_leaf_count(addends))
        return;
    trace->names[term] = -1 - term;
    if (!hu_takes_product(trace, node, term) &&
        ((addends->b && term < addends->count) ||
         !hu_same_real(trace->adding.values[term], addends->a[term])))
        add_step(trace, term);
}

static hu_status number_steps(hu_trace *trace)
{
    const hu_tree *tree = trace->adding.tree;
    const double *values = trace->adding.values;
    for (int64_t node = tree->terms + 1; node <= tree->terms + (int64_t)tree->count; node++) {
        take_term(trace, node, addition_at(trace, node)->left);
        take_term(trace, node, addition_at(trace, node)->right);
        int64_t operands[2];
        const int count = hu_step_operands(trace, node, operands);
        if (count == 1 && !hu_takes_product(trace, node, operands[0]) &&
            hu_same_real(values[node], values[operands[0]]) &&
            (!isfinite(values[node]) ||
             hu_same_real(hu_correction_at(trace, node), hu_correction_at(trace, operands[0]))))
            trace->names[node] = trace->names[operands[0]];
        else if (count > 0)
            add_step(trace, node);
        HU_TRY(hu_check_cancelled(trace->adding.ctx));
    }
    return HU_OK;
}

/* After an overflow no error is a number; the first such step has all the blame. */
static double cost_of(double error)
{
    return isfinite(error) ? fabs(error) : INFINITY;
}

static double step_cost(const hu_trace *trace, int64_t step)
{
    return cost_of(trace->errors[trace->step_nodes[step - 1]]);
}

/* The costliest steps, the earlier first among equals, as many as there is room for. */
static int rank_steps(const hu_trace *trace, int64_t *ranked, int room)
{
    int count = 0;
    for (int64_t step = 1; step <= trace->steps; step++) {
        const double cost = step_cost(trace, step);
        if (cost == 0 || (count == room && cost <= step_cost(trace, ranked[room - 1])))
            continue;
        int place = count < room ? count++ : room - 1;
        for (; place > 0 && step_cost(trace, ranked[place - 1]) < cost; place--)
            ranked[place] = ranked[place - 1];
        ranked[place] = step;
    }
    return count;
}

/* The few costliest, the last, and the rest from the start. */
static void choose_steps(hu_trace *trace, int64_t shown, bool *is_shown)
{
    enum { MOST_RANKED = 4 };
    int64_t left = shown > 0 ? shown : trace->steps <= WHOLE ? WHOLE : USUALLY_SHOWN;
    int64_t ranked[MOST_RANKED];
    const int count = rank_steps(trace, ranked, (int)hu_clamp(left / 2, 1, MOST_RANKED));
    trace->costliest = count > 0 ? ranked[0] : 0;
    for (int i = 0; i < count; i++, left--)
        is_shown[ranked[i]] = true;
    for (int64_t i = 0; i < trace->steps && left > 0; i++) {
        const int64_t step = i > 0 ? i : trace->steps;
        left -= !is_shown[step];
        is_shown[step] = true;
    }
}

static void gather_passages(hu_trace *trace, const bool *is_shown)
{
    for (int64_t step = 1; step <= trace->steps;) {
        hu_passage *passage = &trace->passages[trace->count++];
        *passage =
            (hu_passage){step, .node = is_shown[step] ? trace->step_nodes[step - 1] : HU_ZERO};
        hu_accumulator error;
        hu_accumulator_clear(&error);
        do
            accumulate_error(trace, trace->step_nodes[step++ - 1], &error);
        while (step <= trace->steps && !is_shown[step] && passage->node == HU_ZERO);
        passage->last = step - 1;
        hu_rational_init(&passage->error);
        hu_rational_set_total(&passage->error, &error);
        hu_rational_add(&trace->sum_of_errors, 1, &passage->error);
    }
}

static void follow_ending(hu_trace *trace)
{
    const hu_adding *adding = &trace->adding;
    const hu_addends *addends = adding->addends;
    const int64_t root = adding->tree->terms + (int64_t)adding->tree->count;
    trace->has_ending = adding->corrections || addends->is_scaled || addends->divisor != 1 ||
                        strcmp(adding->accumulator.name, addends->format.name) != 0;
    hu_rational_set_product(&trace->ending_exact, adding->values[root], 1);
    hu_rational_add_product(&trace->ending_exact, hu_correction_at(trace, root), 1);
    hu_finish_exactly(addends, &trace->ending_exact);
    hu_rational_add(&trace->total_error, 1, &trace->sum_of_errors);
    hu_rational_scale(&trace->total_error, addends->alpha, addends->divisor);
    if (!trace->has_ending)
        return;
    hu_rational_set_product(&trace->ending_error, adding->result, 1);
    hu_rational_add(&trace->ending_error, -1, &trace->ending_exact);
    hu_rational_add(&trace->total_error, 1, &trace->ending_error);
    const double most = trace->costliest > 0 ? step_cost(trace, trace->costliest) : 0;
    if (cost_of(hu_rational_value(&trace->ending_error)) >
        most * fabs(addends->alpha / (double)addends->divisor))
        trace->costliest = trace->steps + 1;
}

hu_status hu_make_trace(hu_context *ctx, const hu_addends *addends, const hu_method *method,
                        int64_t shown, hu_trace *trace)
{
    trace->adding = (hu_adding){ctx, addends};
    hu_rational_init(&trace->sum_of_errors);
    hu_rational_init(&trace->ending_exact);
    hu_rational_init(&trace->ending_error);
    hu_rational_init(&trace->total_error);
    HU_TRY(hu_add_up(&trace->adding, method, false));
    const size_t nodes = (size_t)addends->count + 1 + trace->adding.tree->count;
    HU_TRY(hu_alloc_zeroed(ctx, nodes, sizeof *trace->errors, &trace->errors));
    HU_TRY(hu_alloc_zeroed(ctx, nodes, sizeof *trace->names, &trace->names));
    HU_TRY(hu_alloc(ctx, nodes, sizeof *trace->step_nodes, &trace->step_nodes));
    HU_TRY(
        hu_alloc(ctx, 2 * (size_t)hu_max(shown, WHOLE) + 1, sizeof(hu_passage), &trace->passages));
    HU_TRY(number_steps(trace));
    bool *is_shown;
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)trace->steps + 1, sizeof *is_shown, &is_shown));
    choose_steps(trace, shown, is_shown);
    gather_passages(trace, is_shown);
    hu_free(ctx, is_shown);
    follow_ending(trace);
    return HU_OK;
}

void hu_trace_free(hu_trace *trace)
{
    hu_context *ctx = trace->adding.ctx;
    if (!ctx)
        return;
    for (size_t i = 0; i < trace->count; i++)
        hu_rational_clear(&trace->passages[i].error);
    hu_rational_clear(&trace->sum_of_errors);
    hu_rational_clear(&trace->ending_exact);
    hu_rational_clear(&trace->ending_error);
    hu_rational_clear(&trace->total_error);
    hu_free(ctx, trace->passages);
    hu_free(ctx, trace->step_nodes);
    hu_free(ctx, trace->names);
    hu_free(ctx, trace->errors);
    hu_adding_free(&trace->adding);
}
