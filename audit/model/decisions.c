/* Integers and booleans that are decided on rounded floats, such as an ArgMax after a stretch. An
 * element that rounding can flip may be anything; any other must equal the reference. */
#include <inttypes.h>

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

/* Each undecided layer has a flag for each element, which is set while it differs unexplained. */
static hu_status flag_differences(hu_context *ctx, const hu_tensor *a, const hu_tensor *b,
                                  bool **flags)
{
    const int64_t elements = hu_shape_elements(&a->shape);
    const size_t size = hu_dtype_size(a->dtype);
    HU_TRY(hu_alloc(ctx, (size_t)elements, sizeof **flags, flags));
    for (int64_t first = 0; first < elements; first += HU_CHUNK) {
        const int64_t count = hu_min(HU_CHUNK, elements - first);
        uint64_t left[HU_CHUNK], right[HU_CHUNK];
        hu_tensor_read(a, first, count, left);
        hu_tensor_read(b, first, count, right);
        for (int64_t i = 0; i < count; i++)
            (*flags)[first + i] = hu_load_bits(left, size, i) != hu_load_bits(right, size, i);
    }
    return HU_OK;
}

static hu_status excuse_flips(const hu_stretches *all, int value, hu_tensor *shaken, void *user)
{
    bool *const *unexplained = user;
    bool *flipped;
    HU_TRY(flag_differences(all->graph->ctx, all->probes[value].reference, shaken, &flipped));
    for (int64_t i = 0; i < hu_shape_elements(&shaken->shape); i++)
        unexplained[value][i] &= !flipped[i];
    hu_free(all->graph->ctx, flipped);
    return HU_OK;
}

static hu_status shake_once(const hu_stretches *all, hu_verdict verdict, int shake,
                            hu_tensor **given, bool **unexplained)
{
    const int count = all->graph->value_count;
    hu_status status = HU_OK;
    for (int value = 0; value < count; value++) {
        const hu_probe *probe = &all->probes[value];
        const hu_stray *noise = verdict == HU_ROUNDING ? &probe->wider : &probe->sloppy;
        const double amount = noise->rms[HU_OPEN_ELEMENTS] * HU_STRETCH_LIMIT;
        given[value] = all->given[value] ? hu_tensor_retain(all->given[value]) : NULL;
        if (probe->feeds_decision && probe->truth && amount > 0 && status == HU_OK)
            status = hu_shake(all->graph->ctx, probe->truth, amount, shake, value, &given[value]);
    }
    if (status == HU_OK)
        status = hu_sweep_probes(all, given, (hu_mode){.is_unrounded = true}, is_undecided,
                                 excuse_flips, (void *)unexplained);
    for (int value = 0; value < count; value++)
        hu_tensor_free(given[value]);
    return status;
}

static void decide(hu_result *result, const bool *unexplained, hu_verdict verdict)
{
    const int64_t elements = result->comparison.elements;
    const int64_t different = elements - result->comparison.equal;
    int64_t left = 0;
    for (int64_t i = 0; i < elements; i++)
        left += unexplained[i];
    if (verdict == HU_ROUNDING)
        result->outside_bound = left;
    result->has_unnamed_fault = result->outside_bound > 0;
    hu_result_decide(result, left > 0 ? HU_WRONG : verdict, false,
                     "differs on %" PRId64 " of %" PRId64 " elements, %s", different, elements,
                     left > 0                 ? "which rounding on the way does not explain"
                     : verdict == HU_ROUNDING ? "where rounding on the way can decide"
                                              : "where 16-bit rounding on the way could decide");
}

static hu_status judge(const hu_stretches *all, hu_verdict verdict, hu_tensor **given,
                       bool **unexplained)
{
    const int count = all->graph->value_count;
    bool any = false;
    for (int value = 0; value < count; value++) {
        if (!is_undecided(&all->probes[value]))
            continue;
        any = true;
        HU_TRY(flag_differences(all->graph->ctx, all->probes[value].reference, all->given[value],
                                &unexplained[value]));
    }
    for (int shake = 0; shake < SHAKES && any; shake++)
        HU_TRY(shake_once(all, verdict, HU_SHAKE_AT_RANDOM + shake, given, unexplained));
    for (int value = 0; value < count; value++)
        if (unexplained[value])
            decide(all->probes[value].layer->result, unexplained[value], verdict);
    return HU_OK;
}

hu_status hu_judge_decisions(const hu_stretches *stretches, hu_verdict verdict)
{
    hu_context *ctx = stretches->graph->ctx;
    const size_t count = (size_t)stretches->graph->value_count;
    hu_tensor **given;
    bool **unexplained;
    HU_TRY(hu_alloc(ctx, count, sizeof(hu_tensor *), &given));
    hu_status status = hu_alloc_zeroed(ctx, count, sizeof *unexplained, &unexplained);
    if (status == HU_OK)
        status = judge(stretches, verdict, given, unexplained);
    for (size_t value = 0; value < count && unexplained; value++)
        hu_free(ctx, unexplained[value]);
    hu_free(ctx, (void *)unexplained);
    hu_free(ctx, (void *)given);
    return status;
}
