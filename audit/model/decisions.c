/* Integers and booleans that are decided on rounded floats, such as an ArgMax after a stretch. An
 * element may be what rounding can make it, or anything between. After a search it may instead be
 * anything, if it can be three things or more. */
#include <inttypes.h>
#include <math.h>

#include "audit/model/shake.h"
#include "audit/model/stretch.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/convert.h"

/* Two values change places in one shake of four, so 48 miss that once in a million. */
enum { SHAKES = 48 };

static bool is_undecided(const hu_probe *probe)
{
    return probe->layer && !hu_dtype_format(probe->reference->dtype) &&
           probe->layer->result->verdict == HU_WRONG;
}

typedef struct element {
    bool is_unexplained;
    bool has_rival;
    uint64_t rival; /* what a shake made of it, other than the reference */
    double lowest;
    double highest;
} element;

/* Only a few of many equal maxima ever win a shake. */
static bool has_search(const hu_stretches *all)
{
    for (int value = 0; value < all->graph->value_count; value++)
        if (all->probes[value].is_searched)
            return true;
    return false;
}

/* Takes in one shake's result; the reference itself explains what equals it. */
static hu_status take_outcome(const hu_stretches *all, int value, hu_tensor *outcome, void *user)
{
    element *elements = ((element *const *)user)[value];
    const int64_t total = hu_shape_elements(&outcome->shape);
    const size_t size = hu_dtype_size(outcome->dtype);
    const bool is_unordered = has_search(all);
    for (int64_t first = 0; first < total; first += HU_CHUNK) {
        const int64_t count = hu_min(HU_CHUNK, total - first);
        uint64_t got[HU_CHUNK], right[HU_CHUNK], shaken[HU_CHUNK];
        double got_real[HU_CHUNK], shaken_real[HU_CHUNK];
        hu_tensor_read(all->given[value], first, count, got);
        hu_tensor_read(all->probes[value].reference, first, count, right);
        hu_tensor_read(outcome, first, count, shaken);
        hu_tensor_read_reals(all->given[value], first, count, got_real);
        hu_tensor_read_reals(outcome, first, count, shaken_real);
        for (int64_t i = 0; i < count; i++) {
            element *at = &elements[first + i];
            const uint64_t bits = hu_load_bits(shaken, size, i);
            const bool is_flipped = bits != hu_load_bits(right, size, i);
            at->lowest = fmin(at->lowest, shaken_real[i]);
            at->highest = fmax(at->highest, shaken_real[i]);
            const bool is_between = at->lowest < got_real[i] && got_real[i] < at->highest;
            const bool is_third = is_flipped && at->has_rival && bits != at->rival;
            if (bits == hu_load_bits(got, size, i) || (is_unordered ? is_third : is_between))
                at->is_unexplained = false;
            at->has_rival |= is_flipped;
            at->rival = is_flipped ? bits : at->rival;
        }
    }
    return HU_OK;
}

static hu_status shake_once(const hu_stretches *all, hu_verdict verdict, int shake,
                            hu_tensor **given, element **elements)
{
    hu_context *ctx = all->graph->ctx;
    const int count = all->graph->value_count;
    hu_status status = HU_OK;
    for (int value = 0; value < count; value++) {
        const hu_probe *probe = &all->probes[value];
        const hu_stray *noise = verdict == HU_ROUNDING ? &probe->wider : &probe->sloppy;
        const double amount = noise->rms[HU_OPEN_ELEMENTS] * HU_STRETCH_LIMIT;
        hu_tensor *copy = all->given[value];
        given[value] = NULL;
        if (status != HU_OK)
            continue;
        if (probe->is_deciding_copy)
            status = hu_shake(ctx, copy, hu_copy_format(copy->dtype, all->declaration->precision),
                              0, shake, value, &given[value]);
        else if (probe->feeds_decision && probe->truth && amount > 0)
            status = hu_shake(ctx, probe->truth, NULL, amount, shake, value, &given[value]);
        else if (copy)
            given[value] = hu_tensor_retain(copy);
    }
    if (status == HU_OK)
        status = hu_sweep_probes(all, given, (hu_mode){.is_unrounded = true}, is_undecided,
                                 take_outcome, (void *)elements);
    for (int value = 0; value < count; value++)
        hu_tensor_free(given[value]);
    return status;
}

static void decide(hu_result *result, const element *elements, hu_verdict verdict)
{
    const int64_t total = result->comparison.elements;
    const int64_t different = total - result->comparison.equal;
    int64_t left = 0;
    for (int64_t i = 0; i < total; i++)
        left += elements[i].is_unexplained;
    if (verdict == HU_ROUNDING)
        result->outside_bound = left;
    result->has_unnamed_fault = result->outside_bound > 0;
    hu_result_decide(result, left > 0 ? HU_WRONG : verdict, false,
                     "differs on %" PRId64 " of %" PRId64 " elements, %s", different, total,
                     left > 0                 ? "which rounding on the way does not explain"
                     : verdict == HU_ROUNDING ? "where rounding on the way can decide"
                                              : "where 16-bit rounding on the way could decide");
}

static hu_status judge(const hu_stretches *all, hu_verdict verdict, hu_tensor **given,
                       element **elements)
{
    const int count = all->graph->value_count;
    bool any = false;
    for (int value = 0; value < count; value++) {
        if (!is_undecided(&all->probes[value]))
            continue;
        any = true;
        hu_tensor *reference = all->probes[value].reference;
        const int64_t total = hu_shape_elements(&reference->shape);
        HU_TRY(hu_alloc(all->graph->ctx, (size_t)total, sizeof(element), &elements[value]));
        for (int64_t i = 0; i < total; i++)
            elements[value][i] = (element){true, .lowest = INFINITY, .highest = -INFINITY};
        HU_TRY(take_outcome(all, value, reference, (void *)elements));
    }
    for (int shake = 0; shake < SHAKES && any; shake++)
        HU_TRY(shake_once(all, verdict, HU_SHAKE_AT_RANDOM + shake, given, elements));
    for (int value = 0; value < count; value++)
        if (elements[value])
            decide(all->probes[value].layer->result, elements[value], verdict);
    return HU_OK;
}

hu_status hu_judge_decisions(const hu_stretches *stretches, hu_verdict verdict)
{
    hu_context *ctx = stretches->graph->ctx;
    const size_t count = (size_t)stretches->graph->value_count;
    hu_tensor **given;
    element **elements;
    HU_TRY(hu_alloc(ctx, count, sizeof(hu_tensor *), &given));
    hu_status status = hu_alloc_zeroed(ctx, count, sizeof(element *), &elements);
    if (status == HU_OK)
        status = judge(stretches, verdict, given, elements);
    for (size_t value = 0; value < count && elements; value++)
        hu_free(ctx, elements[value]);
    hu_free(ctx, (void *)elements);
    hu_free(ctx, (void *)given);
    return status;
}
