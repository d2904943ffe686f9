#include "audit/model/stretch.h"

#include <inttypes.h>
#include <math.h>

#include "audit/model/shake.h"
#include "audit/model/wider.h"
#include "ops/sweep.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

/* For the largest error, which strays more than the RMS. It keeps one bad element of many from
 * drowning. */
#define ELEMENT_LIMIT (HU_STRETCH_LIMIT * HU_STRETCH_LIMIT)

static hu_status sweep_nodes(const hu_stretches *all, hu_sweep *sweep, hu_probe_visit visit,
                             void *user)
{
    const hu_graph *graph = all->graph;
    HU_TRY(hu_sweep_start(sweep));
    for (int n = 0; n < graph->node_count; n++) {
        HU_TRY(hu_sweep_progress(graph->ctx, "simulating rounding", (double)n / graph->node_count));
        HU_TRY(hu_sweep_node(sweep, n));
        /* An evaluation that is left out could fail an honest result. */
        if (sweep->refusal == HU_LIMIT)
            return hu_fail_within(graph->ctx, HU_LIMIT, "node '%s'", graph->nodes[n].name);
        const hu_indices *outputs = &graph->nodes[n].outputs;
        for (int i = 0; i < outputs->count; i++) {
            const int value = outputs->items[i];
            if (!sweep->results[i] || !sweep->wanted[value])
                continue;
            const hu_probe *probe = &all->probes[value];
            const hu_tensor *like = probe->reference ? probe->reference : probe->truth;
            if (!like || hu_shape_equal(&like->shape, &sweep->results[i]->shape))
                HU_TRY(visit(all, value, sweep->results[i], user));
        }
    }
    return HU_OK;
}

hu_status hu_sweep_probes(const hu_stretches *stretches, hu_tensor *const *given, hu_mode mode,
                          hu_probe_test test, hu_probe_visit visit, void *user)
{
    const hu_graph *graph = stretches->graph;
    hu_need *wanted;
    HU_TRY(hu_alloc(graph->ctx, (size_t)graph->value_count, sizeof *wanted, &wanted));
    bool any = false;
    for (int value = 0; value < graph->value_count; value++) {
        wanted[value] = test(&stretches->probes[value]) ? HU_NEED_ELEMENTS : HU_NEED_NOTHING;
        any |= wanted[value];
    }
    hu_sweep sweep = {graph, given, wanted, mode, .keeps_going = true};
    const hu_status status = any ? sweep_nodes(stretches, &sweep, visit, user) : HU_OK;
    hu_sweep_free(&sweep);
    hu_free(graph->ctx, wanted);
    return status;
}

static bool is_float_layer(const hu_probe *probe)
{
    return probe->layer && hu_dtype_format(probe->reference->dtype);
}

static bool needs_truth(const hu_probe *probe)
{
    return is_float_layer(probe) || probe->feeds_decision;
}

static bool has_truth(const hu_probe *probe)
{
    return probe->truth;
}

static bool passes(const hu_probe *probe, const hu_stray *yardstick)
{
    return probe->specials == 0 && hu_rms_ratio(&probe->error, yardstick) <= HU_STRETCH_LIMIT &&
           hu_max_ratio(&probe->error, yardstick) <= ELEMENT_LIMIT;
}

static bool is_open(const hu_probe *probe)
{
    return probe->truth && (probe->feeds_decision || !passes(probe, &probe->honest));
}

/* A yardstick only grows, so a layer that passes with ease needs no further evaluation. */
static bool is_near_limit(const hu_probe *probe)
{
    enum { EASY_SCORE = 3 };
    return is_open(probe) ||
           (probe->truth && hu_rms_ratio(&probe->error, &probe->honest) > EASY_SCORE);
}

/* A few evaluations can by luck all be good on a few elements, or all keep clear of a NaN. */
static bool depends_on_luck(const hu_probe *probe)
{
    enum { FEW_ELEMENTS = 64 };
    return is_near_limit(probe) && (hu_shape_elements(&probe->truth->shape) <= FEW_ELEMENTS ||
                                    probe->has_mask || probe->specials_left > 0);
}

static bool passes_as_wider(const hu_probe *probe)
{
    return probe->follows_wide || passes(probe, &probe->wider);
}

static bool fails(const hu_probe *probe)
{
    return is_open(probe) && (probe->feeds_decision || !passes_as_wider(probe));
}

static hu_status take_truth(const hu_stretches *all, int value, hu_tensor *truth, void *user)
{
    (void)user;
    hu_probe *probe = &all->probes[value];
    probe->truth = hu_tensor_retain(truth);
    probe->has_mask = hu_has_mask(truth);
    const hu_format *format =
        probe->layer ? hu_copy_format(probe->reference->dtype, all->declaration->precision) : NULL;
    /* Results below float32's normal range may be flushed to zero. */
    const double flushed = hu_smallest_normal(format == &hu_float64 ? format : &hu_float32);
    probe->honest = hu_stray_from(truth, probe->has_mask, NULL);
    for (int c = 0; c < HU_ELEMENT_CLASSES; c++) {
        const double roundoff = format ? hu_unit_roundoff(format) : 0;
        probe->honest.rms[c] = probe->honest.rms[c] * roundoff + flushed;
        probe->honest.max[c] = probe->honest.max[c] * roundoff + flushed;
    }
    if (!probe->layer)
        return HU_OK;
    hu_stray_widen(&probe->honest, hu_stray_from(truth, probe->has_mask, probe->reference));
    probe->error = hu_stray_from(truth, probe->has_mask, all->given[value]);
    probe->specials =
        hu_special_mismatches(all->given[value], truth, probe->reference, NULL, format);
    probe->specials_left = probe->specials;
    return HU_OK;
}

static hu_status witness_specials(const hu_stretches *all, int value, hu_tensor *tensor, void *user)
{
    (void)user;
    hu_probe *probe = &all->probes[value];
    if (probe->specials_left == 0)
        return HU_OK;
    const hu_tensor *got = all->given[value];
    const hu_format *format = hu_copy_format(got->dtype, all->declaration->precision);
    const int64_t left = hu_special_mismatches(got, probe->truth, probe->reference, tensor, format);
    probe->specials_left = hu_min(probe->specials_left, left);
    return HU_OK;
}

static hu_status widen_honest(const hu_stretches *all, int value, hu_tensor *tensor, void *user)
{
    hu_probe *probe = &all->probes[value];
    hu_stray_widen(&probe->honest, hu_stray_from(probe->truth, probe->has_mask, tensor));
    return witness_specials(all, value, tensor, user);
}

static hu_status widen_wider(const hu_stretches *all, int value, hu_tensor *tensor, void *user)
{
    (void)user;
    hu_probe *probe = &all->probes[value];
    hu_stray_widen(&probe->wider, hu_stray_from(probe->truth, probe->has_mask, tensor));
    return HU_OK;
}

/* In index order; then three shuffles, one of them with the libraries' shortcuts. All of those
 * round an elementwise function alike, so the rest are nudged. */
static hu_status simulate_honestly(const hu_stretches *all)
{
    enum { PLAIN = 4, FOR_ALL = 6, FOR_SOME = 20 };
    const hu_declaration *declared = all->declaration;
    const hu_format *accumulator = declared->accumulator ? declared->accumulator : &hu_float32;
    for (uint64_t seed = 0; seed < FOR_SOME; seed++) {
        const bool is_hasty = seed >= PLAIN && seed % 2;
        const hu_mode mode = {
            .working = {accumulator, seed, .takes_shortcuts = seed == 1 || is_hasty,
                        .loses_variance = is_hasty},
            .nudge = seed < PLAIN ? 0 : seed,
            .precision = declared->precision,
            .rounding =
                declared->precision == &hu_tf32 && seed == 2 ? HU_TOWARD_ZERO : HU_NEAREST_EVEN};
        HU_TRY(hu_sweep_probes(all, all->given, mode,
                               seed < FOR_ALL ? is_near_limit : depends_on_luck, widen_honest,
                               NULL));
    }
    return HU_OK;
}

static hu_status simulate_wider_inputs(const hu_stretches *all)
{
    hu_context *ctx = all->graph->ctx;
    const int count = all->graph->value_count;
    bool any_open = false;
    bool any_copy = false;
    for (int value = 0; value < count; value++) {
        any_open |= is_open(&all->probes[value]);
        any_copy |= all->is_copy[value] && all->given[value];
        all->probes[value].wider = all->probes[value].honest;
    }
    if (!any_open || !any_copy)
        return HU_OK;
    hu_tensor **given;
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)count, sizeof(hu_tensor *), &given));
    hu_status status = HU_OK;
    for (int value = 0; value < count && status == HU_OK; value++) {
        if (all->given[value] && all->is_copy[value])
            status = hu_shake(ctx, all->given[value],
                              hu_copy_format(all->given[value]->dtype, all->declaration->precision),
                              0, HU_SHAKE_AT_RANDOM, value, &given[value]);
        else if (all->given[value])
            given[value] = hu_tensor_retain(all->given[value]);
    }
    if (status == HU_OK)
        status = hu_sweep_probes(all, given, (hu_mode){.is_unrounded = true}, is_open, widen_wider,
                                 NULL);
    for (int value = 0; value < count; value++)
        hu_tensor_free(given[value]);
    hu_free(ctx, (void *)given);
    return status;
}

typedef struct hypothesis {
    hu_cause_id cause;
    hu_mode mode;
} hypothesis;

/* A cause is named only if the result follows that evaluation, and not for being as far off. */
static hu_status try_hypothesis(const hu_stretches *all, int value, hu_tensor *tensor, void *user)
{
    enum { SHRINKS = 8, FEWEST_ELEMENTS = 16 };
    const hypothesis *tried = user;
    hu_probe *probe = &all->probes[value];
    hu_stray_widen(&probe->sloppy, hu_stray_from(probe->truth, probe->has_mask, tensor));
    if (!probe->layer || probe->specials > 0 ||
        hu_result_has_cause(probe->layer->result, tried->cause) ||
        hu_shape_elements(&tensor->shape) < FEWEST_ELEMENTS)
        return HU_OK;
    const hu_stray left = hu_stray_from(tensor, probe->has_mask, all->given[value]);
    const char *format = tried->mode.precision->name;
    if (left.rms[HU_OPEN_ELEMENTS] * SHRINKS < probe->error.rms[HU_OPEN_ELEMENTS])
        hu_result_add_cause(probe->layer->result, tried->cause, 1,
                            "it follows the reference with operands %s to %s; if that is intended, "
                            "pass --precision %s",
                            tried->mode.rounding == HU_TOWARD_ZERO ? "truncated" : "rounded",
                            format, format);
    return HU_OK;
}

static bool has_open_specials(const hu_probe *probe)
{
    return probe->specials_left > 0;
}

static hu_status simulate_sloppily(const hu_stretches *all)
{
    static const hypothesis hypotheses[] = {
        {HU_CAUSE_TF32_INPUTS, {.precision = &hu_tf32}},
        {HU_CAUSE_TF32_INPUTS, {.precision = &hu_tf32, .rounding = HU_TOWARD_ZERO}},
        {HU_CAUSE_FLOAT16_INPUTS, {.precision = &hu_float16}},
        {HU_CAUSE_BFLOAT16_INPUTS, {.precision = &hu_bfloat16}},
    };
    for (size_t i = 0; i < HU_COUNT(hypotheses); i++)
        HU_TRY(hu_sweep_probes(all, all->given, hypotheses[i].mode, fails, try_hypothesis,
                               (void *)&hypotheses[i]));
    if (all->declaration->precision != &hu_float16)
        return HU_OK;
    const hu_mode in_range = {.precision = &hu_float16, .overflows = true};
    return hu_sweep_probes(all, all->given, in_range, has_open_specials, witness_specials, NULL);
}

static void decide_on_specials(const hu_probe *probe, hu_result *result)
{
    result->outside_bound = probe->specials;
    /* Where exactly a value is lost depends on the library's formulas. */
    const double explained = 1 - (double)probe->specials_left / (double)probe->specials;
    const bool is_overflow = explained >= 0.5;
    if (is_overflow)
        hu_result_add_cause(
            result, HU_CAUSE_INTERMEDIATE_OVERFLOW, explained,
            "a plain evaluation in the declared precision gives Inf or NaN there too");
    result->has_unnamed_fault =
        probe->specials_left > 0 || hu_rms_ratio(&probe->error, &probe->wider) > HU_STRETCH_LIMIT;
    hu_result_decide(result, is_overflow ? HU_IMPRECISE : HU_WRONG, false,
                     "disagrees with the reference about Inf or NaN on %" PRId64 " of %" PRId64
                     " elements",
                     probe->specials, result->comparison.elements);
}

static void decide(const hu_probe *probe)
{
    enum { SLOPPY_LIMIT = 3 };
    hu_result *result = probe->layer->result;
    if (!has_truth(probe)) {
        hu_result_decide(result, HU_UNCHECKED, false, "could not be evaluated without rounding");
        return;
    }
    const double score = hu_rms_ratio(&probe->error, &probe->honest);
    probe->layer->stretch_score = score;
    if (passes(probe, &probe->honest)) {
        hu_result_decide(result, HU_ROUNDING, false,
                         "has an RMS error %.2g times that of plain evaluations, where %g is the "
                         "limit",
                         score, HU_STRETCH_LIMIT);
    } else if (passes_as_wider(probe)) {
        hu_name_wider_intermediate(result);
    } else if (probe->specials > 0) {
        decide_on_specials(probe, result);
    } else {
        const bool is_named = result->cause_count > 0;
        const bool could_be = hu_rms_ratio(&probe->error, &probe->sloppy) <= SLOPPY_LIMIT &&
                              hu_max_ratio(&probe->error, &probe->sloppy) <= HU_STRETCH_LIMIT;
        result->has_unnamed_fault = !is_named;
        const bool by_rms = score > HU_STRETCH_LIMIT;
        hu_result_decide(result, is_named || could_be ? HU_IMPRECISE : HU_WRONG, false,
                         "has %s error %.3g times that of plain evaluations, where %g is the "
                         "limit%s",
                         by_rms ? "an RMS" : "a largest",
                         by_rms ? score : hu_max_ratio(&probe->error, &probe->honest),
                         by_rms ? HU_STRETCH_LIMIT : ELEMENT_LIMIT,
                         is_named   ? ", and less precision explains it"
                         : could_be ? "; 16-bit arithmetic could be that far off"
                                    : ", and less precision does not explain it");
    }
}

/* Without a layer that waits on them, the floats behind decisions are of no interest. */
static void drop_idle_probes(const hu_stretches *all)
{
    bool any_waits = false;
    for (int value = 0; value < all->graph->value_count; value++) {
        const hu_probe *probe = &all->probes[value];
        any_waits |=
            probe->layer && !is_float_layer(probe) && probe->layer->result->verdict == HU_WRONG;
    }
    for (int value = 0; value < all->graph->value_count && !any_waits; value++) {
        hu_probe *probe = &all->probes[value];
        if (probe->feeds_decision) {
            hu_tensor_free(probe->truth);
            *probe = (hu_probe){0};
        }
    }
}

hu_status hu_judge_stretches(const hu_stretches *stretches)
{
    drop_idle_probes(stretches);
    HU_TRY(hu_sweep_probes(stretches, stretches->given, (hu_mode){.is_unrounded = true},
                           needs_truth, take_truth, NULL));
    HU_TRY(simulate_honestly(stretches));
    HU_TRY(simulate_wider_inputs(stretches));
    HU_TRY(hu_judge_decisions(stretches, HU_ROUNDING));
    drop_idle_probes(stretches);
    HU_TRY(simulate_sloppily(stretches));
    HU_TRY(hu_judge_decisions(stretches, HU_IMPRECISE));
    for (int value = 0; value < stretches->graph->value_count; value++) {
        const hu_probe *probe = &stretches->probes[value];
        if (is_float_layer(probe)) {
            decide(probe);
            hu_admit_allowed_causes(stretches->declaration, probe->layer->result);
        }
    }
    return HU_OK;
}
