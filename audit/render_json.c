/* An audit's results as JSON. docs/reports.md lists the keys. */
#include <math.h>

#include "audit/causes/order.h"
#include "audit/report.h"
#include "audit/required.h"

static json_t *render_causes(const hu_result *result)
{
    json_t *causes = json_array();
    for (const hu_cause *cause = result->causes; cause < result->causes + result->cause_count;
         cause++) {
        json_t *entry = json_pack("{s:s, s:b, s:o, s:s}", "id", hu_cause_name(cause->id), "certain",
                                  hu_cause_is_certain(result, cause), "explains",
                                  hu_json_measure(cause->explains), "text", cause->text);
        if (cause->id == HU_CAUSE_ORDER)
            entry = hu_json_merge(entry, hu_json_order(&result->order));
        causes = hu_json_append(causes, entry);
    }
    return causes;
}

static json_t *render_worst(const hu_result *result)
{
    const hu_worst *worst = &result->worst;
    if (worst->index < 0)
        return json_null();
    return json_pack("{s:o, s:o, s:o, s:o}", "index", hu_json_index(&result->shape, worst->index),
                     "got", hu_json_value(result->dtype, worst->got), "reference",
                     hu_json_value(result->dtype, worst->reference), "bound",
                     isnan(worst->bound) ? json_null() : hu_json_measure(worst->bound));
}

static json_t *render_sum(const hu_result *result)
{
    return json_pack("{s:s, s:s, s:{s:o, s:o, s:o}, s:{s:o, s:I}, s:b}", "precision",
                     result->precision, "accumulator", result->accumulator, "scaled_error", "max",
                     hu_json_measure(result->scaled.max), "rms",
                     hu_json_measure(result->scaled.rms), "mean",
                     hu_json_measure(result->scaled.mean), "tensor_test", "score",
                     hu_json_measure(result->tensor_score), "sampled", (json_int_t)result->sampled,
                     "tf32_would_pass", result->tf32_would_pass);
}

static json_t *render_function(const hu_result *result)
{
    return json_pack("{s:s?, s:o}", "precision", result->precision, "limit_used",
                     result->has_limit ? hu_json_measure(result->limit_used) : json_null());
}

static json_t *render_bits(const hu_result *result)
{
    if (!result->has_bits)
        return json_pack("{s:n, s:n}", "effective_bits", "bias");
    return json_pack("{s:o, s:o}", "effective_bits", hu_json_measure(result->effective_bits),
                     "bias", hu_json_measure(result->bias));
}

static json_t *render_runs(const hu_result *result)
{
    const hu_runs *runs = &result->runs;
    return json_pack("{s:b, s:{s:i, s:b, s:I, s:I, s:o}}", "less_precise", result->is_less_precise,
                     "runs", "count", runs->count, "same_bits", runs->changed == 0, "changed",
                     (json_int_t)runs->changed, "ulp_spread", (json_int_t)runs->spread,
                     "milliseconds", hu_json_measure(runs->milliseconds));
}

json_t *hu_json_result(hu_context *ctx, const hu_result *result)
{
    json_t *object = json_pack("{s:o, s:i, s:o, s:o}", "label", hu_json_string(ctx, result->label),
                               "sample", result->sample, "node", hu_json_string(ctx, result->node),
                               "tensor", hu_json_string(ctx, result->tensor));
    object = hu_json_merge(object, json_pack("{s:s, s:b, s:b, s:o}", "verdict",
                                             hu_verdict_name(result->verdict), "proven",
                                             result->proven, "counted", result->counted, "reason",
                                             hu_json_string(ctx, result->reason)));
    object = hu_json_merge(
        object, json_pack("{s:s, s:o, s:o}", "dtype", hu_dtype_name(result->dtype), "shape",
                          hu_json_shape(&result->shape), "got_shape",
                          result->is_skipped ? json_null() : hu_json_shape(&result->got_shape)));
    object = hu_json_merge(object,
                           json_pack("{s:I, s:I, s:I, s:I}", "elements",
                                     (json_int_t)result->comparison.elements, "correctly_rounded",
                                     (json_int_t)result->correctly_rounded, "outside_bound",
                                     (json_int_t)result->outside_bound, "nan_mismatches",
                                     (json_int_t)result->comparison.nan_mismatches));
    json_t *ulp = hu_result_was_compared(result)
                      ? hu_json_ulp(&result->comparison)
                      : json_pack("{s:n, s:n, s:n}", "max", "p50", "p99");
    object =
        hu_json_merge(object, json_pack("{s:o, s:o, s:o}", "ulp", ulp, "worst",
                                        render_worst(result), "causes", render_causes(result)));
    if (result->is_sum || result->is_function)
        object = hu_json_merge(object, render_bits(result));
    if (result->is_absent)
        object = hu_json_merge(object, json_pack("{s:n, s:n}", "dtype", "shape"));
    if (result->required.order)
        object = hu_json_merge(object,
                               json_pack("{s:o}", "required_order", hu_json_required(ctx, result)));
    if (result->runs.count > 0)
        object = hu_json_merge(object, render_runs(result));
    if (result->is_function)
        return hu_json_merge(object, render_function(result));
    return result->is_sum ? hu_json_merge(object, render_sum(result)) : object;
}

json_t *hu_render_json(hu_context *ctx, const hu_result *results, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = hu_json_append(list, hu_json_result(ctx, &results[i]));
    hu_text summary = {.ctx = ctx};
    hu_render_summary(results, count, &summary);
    json_t *sentence = summary.status == HU_OK ? json_string(hu_text_string(&summary)) : NULL;
    hu_text_free(&summary);
    return json_pack("{s:s, s:o, s:o}", "verdict",
                     hu_verdict_name(hu_overall_verdict(results, count)), "summary", sentence,
                     "results", list);
}
