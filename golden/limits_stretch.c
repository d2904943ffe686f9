/* The limits of an output that several roundings lead to. No theorem gives useful ones, so they are
 * multiples of what plain evaluations stray by, as in the audit of a stretch. The audit's own
 * evaluations take functions from libm; these take the correctly rounded ones, and move them. */
#include <math.h>

#include "audit/model/stretch.h"
#include "golden/limits.h"
#include "ops/sweep.h"
#include "oracle/base/memory.h"
#include "oracle/base/random.h"
#include "oracle/convert.h"

enum { RUNS = 4, RUNS_FOR_FEW = 20, FEW_ELEMENTS = 64 };

/* The share of its limit that a function is moved by. */
#define TYPICAL_SHARE 0.25

typedef struct simulation {
    const hu_graph *graph;
    hu_tensor *const *given;
    const hu_answers *open;
    hu_need *wanted;
    hu_stray *strays; /* for each answer */
    uint64_t seed;
} simulation;

typedef struct moving {
    const hu_answer *answer;
    uint64_t seed;
} moving;

/* By up to a step, or a share of the limit. Equal values move alike, as they would in a library. */
static void move_chunk(const void *shared, int64_t first, int64_t count, double *values)
{
    const moving *how = shared;
    const hu_format *format = hu_dtype_format(how->answer->expected->dtype);
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(values[i]))
            continue;
        hu_random random = hu_random_stream(how->seed, hu_double_bits(values[i]));
        const double share = (double)(hu_random_next(&random) >> 11) * 0x1p-52 - 1;
        values[i] += share * fmax(values[i] != 0 ? hu_spacing_at(format, values[i]) : 0,
                                  TYPICAL_SHARE * hu_answer_width(how->answer, first + i));
    }
}

static hu_status move_result(const simulation *all, hu_sweep *sweep, int output, hu_tensor **moved)
{
    hu_context *ctx = all->graph->ctx;
    const hu_graph_node *node = &all->graph->nodes[sweep->node];
    hu_meaning meaning;
    HU_TRY(hu_sweep_meaning(sweep, output, &meaning));
    if (!hu_dtype_format(meaning.dtype) || !hu_meaning_rounds(&meaning) ||
        sweep->demands[node->outputs.items[output]].is_decisive)
        return HU_OK;
    hu_answer answer = {0};
    HU_TRY(hu_tensor_dense(ctx, sweep->results[output], &answer.expected));
    hu_status status = meaning.kind != HU_KIND_SUM && meaning.routine->limit
                           ? hu_limit_node(ctx, &node->node, &meaning, &answer)
                           : HU_OK;
    const moving how = {&answer, all->seed << 32 | (uint64_t)sweep->node};
    if (status == HU_OK)
        status = hu_tensor_map(ctx, answer.expected, meaning.dtype, move_chunk, &how, moved);
    hu_tensor_free(answer.expected);
    hu_tensor_free(answer.limits);
    return status;
}

static void measure(const hu_answer *answer, const hu_tensor *result, hu_stray *stray)
{
    const hu_tensor *expected = answer->expected;
    if (!hu_dtype_format(expected->dtype) || !hu_shape_equal(&expected->shape, &result->shape))
        return;
    hu_stray_widen(stray, hu_stray_from(expected, false, result));
    for (int64_t first = 0, count = hu_answer_elements(answer); first < count; first += HU_CHUNK) {
        double values[HU_CHUNK];
        const int64_t length = hu_min(HU_CHUNK, count - first);
        hu_tensor_read_reals(result, first, length, values);
        for (int64_t i = 0; i < length; i++)
            if (!isfinite(values[i]))
                hu_admit_anything(answer, first + i);
    }
}

static hu_status run_node(const simulation *all, hu_sweep *sweep, int number)
{
    const hu_graph *graph = all->graph;
    const hu_graph_node *node = &graph->nodes[number];
    sweep->mode = (hu_mode){.working = {hu_node_sums(node) ? &hu_float32 : NULL, all->seed}};
    HU_TRY(hu_sweep_node(sweep, number));
    if (sweep->refusal == HU_LIMIT)
        return hu_fail_within(graph->ctx, HU_LIMIT, "node '%s'", node->name);
    for (int i = 0; i < node->outputs.count; i++) {
        const int value = node->outputs.items[i];
        if (!sweep->results[i] || sweep->demands[value].computed != HU_NEED_ELEMENTS)
            continue;
        hu_tensor *moved = NULL;
        HU_TRY(move_result(all, sweep, i, &moved));
        for (size_t k = 0; k < all->open->count; k++)
            if (graph->outputs.items[all->open->items[k].output] == value)
                measure(&all->open->items[k], moved ? moved : sweep->results[i], &all->strays[k]);
        if (moved)
            hu_sweep_replace(sweep, i, moved);
    }
    return HU_OK;
}

static hu_status run_once(const simulation *all)
{
    hu_sweep sweep = {all->graph, all->given, all->wanted, .keeps_going = true};
    hu_status status = hu_sweep_start(&sweep);
    for (int n = 0; n < all->graph->node_count && status == HU_OK; n++)
        status = run_node(all, &sweep, n);
    hu_sweep_free(&sweep);
    return status;
}

/* Integers, Inf and NaN hang on decisions that a rounding may turn. */
static void conclude(hu_answer *answer, const hu_stray *stray)
{
    const hu_tensor *expected = answer->expected;
    const hu_format *format = hu_dtype_format(expected->dtype);
    double rms = 0;
    double reach = 0;
    if (format) {
        const hu_stray size = hu_stray_from(expected, false, NULL);
        const double u = hu_unit_roundoff(format);
        const double flushed = hu_smallest_normal(format == &hu_float64 ? format : &hu_float32);
        rms = fmax(stray->rms[HU_OPEN_ELEMENTS], u * size.rms[HU_OPEN_ELEMENTS] + flushed);
        reach = fmax(stray->max[HU_OPEN_ELEMENTS], u * size.max[HU_OPEN_ELEMENTS] + flushed) *
                HU_STRETCH_LIMIT * HU_STRETCH_LIMIT;
    }
    for (int64_t i = 0, count = hu_answer_elements(answer); i < count; i++) {
        const double value = format ? hu_load_real(expected->data, expected->dtype, i) : NAN;
        if (isfinite(value))
            hu_admit_around(answer, i, value, -reach, reach);
        else
            hu_admit_anything(answer, i);
    }
    answer->rms_limit = hu_round_limit_up(HU_STRETCH_LIMIT * rms);
}

static hu_status simulate(simulation *all)
{
    const hu_graph *graph = all->graph;
    HU_TRY(
        hu_alloc_zeroed(graph->ctx, (size_t)graph->value_count, sizeof *all->wanted, &all->wanted));
    HU_TRY(hu_alloc_zeroed(graph->ctx, all->open->count, sizeof *all->strays, &all->strays));
    uint64_t runs = 0;
    for (size_t k = 0; k < all->open->count; k++) {
        const hu_answer *answer = &all->open->items[k];
        if (!hu_dtype_format(answer->expected->dtype))
            continue;
        all->wanted[graph->outputs.items[answer->output]] = HU_NEED_ELEMENTS;
        runs = runs == RUNS_FOR_FEW || hu_answer_elements(answer) <= FEW_ELEMENTS ? RUNS_FOR_FEW
                                                                                  : RUNS;
    }
    for (all->seed = 0; all->seed < runs; all->seed++)
        HU_TRY(run_once(all));
    for (size_t k = 0; k < all->open->count; k++)
        conclude(&all->open->items[k], &all->strays[k]);
    return HU_OK;
}

hu_status hu_limit_stretches(const hu_graph *graph, hu_tensor *const *given, const hu_answers *open)
{
    simulation all = {graph, given, open};
    const hu_status status = simulate(&all);
    hu_free(graph->ctx, all.wanted);
    hu_free(graph->ctx, all.strays);
    return status;
}
