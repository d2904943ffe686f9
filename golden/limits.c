/* Goes through a case's graph, and tells which outputs come of one rounding and which of many. */
#include "golden/limits.h"

#include <math.h>

#include "ops/sweep.h"
#include "oracle/base/memory.h"
#include "oracle/convert.h"

static void make_finite(const void *shared, int64_t first, int64_t count, double *values)
{
    (void)first;
    const double largest = hu_largest_value(shared);
    for (int64_t i = 0; i < count; i++)
        values[i] = isnan(values[i]) ? 0 : fmax(fmin(values[i], largest), -largest);
}

static hu_status limit_rounding(hu_context *ctx, const hu_evaluated *evaluated, hu_answer *answer)
{
    const hu_dtype dtype = answer->expected->dtype;
    hu_tensor *bases;
    HU_TRY(
        hu_tensor_map(ctx, answer->expected, dtype, make_finite, hu_dtype_format(dtype), &bases));
    const hu_status status = evaluated->meaning->kind == HU_KIND_SUM
                                 ? hu_limit_sum(ctx, evaluated, bases, answer)
                                 : hu_limit_function(ctx, evaluated, bases, answer);
    hu_tensor_free(bases);
    return status;
}

hu_status hu_limit_node(hu_context *ctx, const hu_node *node, const hu_meaning *meaning,
                        hu_answer *answer)
{
    const hu_evaluated evaluated = {node, meaning, answer->expected};
    const hu_routine *routine = meaning->kind == HU_KIND_SUM ? NULL : meaning->routine;
    const bool rounds = hu_dtype_format(meaning->dtype) && hu_meaning_rounds(meaning);
    const bool admits = routine && routine->admits;
    const hu_rule strictest = meaning->kind == HU_KIND_MOVE ? HU_RULE_BITS : HU_RULE_EQUAL;
    answer->rule = strictest;
    answer->proven = !(rounds && routine && routine->limit);
    if (hu_answer_elements(answer) == 0 || !(rounds || admits))
        return HU_OK;
    HU_TRY(hu_answer_open(ctx, answer));
    if (rounds)
        HU_TRY(limit_rounding(ctx, &evaluated, answer));
    if (admits)
        HU_TRY(hu_admit_liberties(ctx, &evaluated, answer));
    hu_answer_close(answer, strictest);
    return HU_OK;
}

typedef struct walk {
    const hu_golden_case *golden;
    hu_sweep sweep;
    bool *is_inexact;   /* for each value: honest runtimes may differ on it */
    hu_answers answers; /* as they are found */
    hu_answers open;    /* of outputs whose nodes have inexact inputs */
} walk;

static hu_status add_reading(walk *all, int position, const hu_call *call, hu_liberty reading)
{
    hu_context *ctx = all->golden->graph.ctx;
    hu_node node = all->golden->graph.nodes[all->sweep.node].node;
    node.reading = reading;
    hu_meaning meaning;
    hu_status status = hu_node_infer(ctx, &node, call->inputs, call->output, &meaning);
    if (status != HU_OK)
        return status == HU_INVALID ? HU_OK : status;
    hu_tensor *expected;
    HU_TRY(hu_evaluate_dense(ctx, &meaning, &expected, &(hu_tier_counts){{0}}));
    hu_answer *answer;
    status = hu_answers_add(ctx, &all->answers, position, expected, &answer);
    hu_tensor_free(expected);
    HU_TRY(status);
    answer->reading = reading;
    return hu_limit_node(ctx, &node, &meaning, answer);
}

/* For the graph's output at `position`, which the last node made. */
static hu_status answer_output(walk *all, int position, const hu_meaning *meaning, bool is_open)
{
    hu_context *ctx = all->golden->graph.ctx;
    hu_answer *answer;
    HU_TRY(hu_answers_add(ctx, is_open ? &all->open : &all->answers, position,
                          all->golden->outputs.items[position].tensor, &answer));
    if (is_open)
        return hu_answer_open(ctx, answer);
    HU_TRY(hu_limit_node(ctx, &all->golden->graph.nodes[all->sweep.node].node, meaning, answer));
    for (hu_liberty reading = 0; reading < HU_LIBERTIES; reading++)
        if (meaning->other_readings >> reading & 1)
            HU_TRY(add_reading(all, position, &meaning->call, reading));
    return HU_OK;
}

/* Of a result on exact inputs. One that rounds may be fused with the next, or kept wider. */
static hu_status may_differ(walk *all, const hu_meaning *meaning, hu_tensor *result, bool *differs)
{
    hu_context *ctx = all->golden->graph.ctx;
    *differs = hu_meaning_rounds(meaning) || meaning->other_readings;
    if (*differs || !meaning->routine || !meaning->routine->admits)
        return HU_OK;
    hu_answer answer = {0};
    HU_TRY(hu_tensor_dense(ctx, result, &answer.expected));
    const hu_status status =
        hu_limit_node(ctx, &all->golden->graph.nodes[all->sweep.node].node, meaning, &answer);
    *differs = answer.rule == HU_RULE_RANGE;
    hu_tensor_free(answer.expected);
    hu_tensor_free(answer.limits);
    return status;
}

static hu_status visit_node(walk *all, int number)
{
    const hu_graph *graph = &all->golden->graph;
    const hu_graph_node *node = &graph->nodes[number];
    HU_TRY(hu_sweep_node(&all->sweep, number));
    bool is_open = false;
    for (int i = 0; i < node->inputs.count; i++)
        is_open |= node->inputs.items[i] != HU_NONE && all->is_inexact[node->inputs.items[i]];
    for (int i = 0; i < node->outputs.count; i++) {
        const int value = node->outputs.items[i];
        if (value == HU_NONE || all->sweep.demands[value].computed != HU_NEED_ELEMENTS)
            continue;
        is_open &= !node->node.op->reads_only_shapes;
        hu_meaning meaning;
        HU_TRY(hu_sweep_meaning(&all->sweep, i, &meaning));
        const hu_demand *demand = &all->sweep.demands[value];
        all->is_inexact[value] = is_open && !demand->is_decisive;
        if (!is_open && !demand->is_decisive && demand->read == HU_NEED_ELEMENTS)
            HU_TRY(may_differ(all, &meaning, all->sweep.results[i], &all->is_inexact[value]));
        for (int k = 0; k < graph->outputs.count && all->sweep.wanted[value]; k++)
            if (graph->outputs.items[k] == value)
                HU_TRY(answer_output(all, k, &meaning, is_open));
    }
    return HU_OK;
}

static hu_status move_answers(hu_context *ctx, hu_answers *from, int position, hu_answers *to)
{
    for (hu_answer *found = from->items; found && found < from->items + from->count; found++) {
        if (found->output != position)
            continue;
        hu_answer *moved;
        HU_TRY(hu_answers_add(ctx, to, position, found->expected, &moved));
        *moved = *found;
        found->limits = NULL;
    }
    return HU_OK;
}

static hu_status find_answers(walk *all, hu_tensor **given, hu_need *wanted, hu_answers *answers)
{
    const hu_graph *graph = &all->golden->graph;
    HU_TRY(hu_golden_case_given(all->golden, given));
    for (int k = 0; k < graph->outputs.count; k++)
        wanted[graph->outputs.items[k]] = HU_NEED_ELEMENTS;
    all->sweep = (hu_sweep){graph, given, wanted};
    HU_TRY(hu_sweep_start(&all->sweep));
    for (int n = 0; n < graph->node_count; n++)
        HU_TRY(visit_node(all, n));
    if (all->open.count > 0)
        HU_TRY(hu_limit_stretches(graph, given, &all->open));
    for (int k = 0; k < graph->outputs.count; k++) {
        const size_t before = answers->count;
        HU_TRY(move_answers(graph->ctx, &all->answers, k, answers));
        HU_TRY(move_answers(graph->ctx, &all->open, k, answers));
        if (answers->count > before)
            continue;
        hu_answer *copy; /* of an input or a constant */
        HU_TRY(hu_answers_add(graph->ctx, answers, k, all->golden->outputs.items[k].tensor, &copy));
        copy->proven = true;
    }
    return HU_OK;
}

hu_status hu_golden_answers(const hu_golden_case *golden, hu_answers *answers)
{
    hu_context *ctx = golden->graph.ctx;
    const size_t count = (size_t)golden->graph.value_count;
    walk all = {golden, .sweep = {&golden->graph}};
    hu_tensor **given;
    hu_need *wanted = NULL;
    HU_TRY(hu_alloc_zeroed(ctx, count, sizeof(hu_tensor *), &given));
    hu_status status = hu_alloc_zeroed(ctx, count, sizeof *wanted, &wanted);
    if (status == HU_OK)
        status = hu_alloc_zeroed(ctx, count, sizeof *all.is_inexact, &all.is_inexact);
    if (status == HU_OK)
        status = find_answers(&all, given, wanted, answers);
    hu_sweep_free(&all.sweep);
    hu_answers_free(ctx, &all.answers);
    hu_answers_free(ctx, &all.open);
    hu_free(ctx, all.is_inexact);
    hu_free(ctx, wanted);
    hu_free(ctx, (void *)given);
    return status;
}
