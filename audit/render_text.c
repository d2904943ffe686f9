/* An audit's results for a person: the verdict and one sentence, then each result in a few lines.
 */
#include <inttypes.h>
#include <math.h>

#include "audit/precision.h"
#include "audit/report.h"
#include "audit/required.h"

static void render_cause_names(const hu_result *result, hu_text *text)
{
    for (int i = 0; i < result->cause_count; i++) {
        const hu_cause *cause = &result->causes[i];
        const bool is_alternative = i > 0 && cause->group && cause->group == cause[-1].group;
        hu_text_printf(text, "%s%s%s",
                       i == 0           ? " ("
                       : is_alternative ? " or "
                                        : ", ",
                       hu_cause_name(cause->id), i + 1 == result->cause_count ? ")" : "");
    }
}

const hu_cause *hu_leading_cause(const hu_result *result)
{
    const hu_cause *leading = NULL;
    const hu_cause *order = NULL;
    for (const hu_cause *cause = result->causes; cause < result->causes + result->cause_count;
         cause++) {
        if (cause->fails && (!leading || cause->explains > leading->explains))
            leading = cause;
        if (cause->id == HU_CAUSE_ORDER && !order)
            order = cause;
    }
    return leading ? leading : order;
}

static void render_first_sentence(const hu_cause *cause, hu_text *text)
{
    const char *stop = strstr(cause->text, ". ");
    hu_text_printf(text, "%.*s", (int)(stop ? stop - cause->text : HU_SENTENCE_SIZE), cause->text);
}

void hu_render_finding(const hu_result *result, hu_text *text)
{
    const hu_cause *cause = hu_leading_cause(result);
    const bool explains_all = cause && cause->fails && cause->explains == 1;
    if (!explains_all || result->verdict < HU_IMPRECISE || !hu_result_was_compared(result))
        hu_text_append_clean(text, result->reason);
    else if (result->outside_bound > 0)
        hu_text_printf(text, "fails on %" PRId64 " of %" PRId64 " elements", result->outside_bound,
                       result->comparison.elements);
    else
        hu_text_printf(text, "is further off than rounding would be");
    if (cause) {
        hu_text_printf(text, explains_all ? ": " : "; ");
        render_first_sentence(cause, text);
    }
    render_cause_names(result, text);
    hu_text_printf(text, ".");
}

static void render_sentence(const hu_result *result, hu_text *text)
{
    hu_text_printf(text, "the ");
    hu_text_append_clean(text, result->node);
    hu_text_printf(text, " result ");
    hu_text_quote(text, result->label);
    hu_text_printf(text, " ");
    hu_render_finding(result, text);
}

void hu_render_summary(const hu_result *results, size_t count, hu_text *text)
{
    const hu_result *deciding = hu_deciding_result(results, count);
    if (deciding)
        render_sentence(deciding, text);
    else
        hu_text_printf(text, "nothing was judged.");
}

static void start_line(const char *name, hu_text *text)
{
    hu_text_printf(text, "  %-19s", name);
}

static void render_distances(const hu_result *result, hu_text *text)
{
    const hu_comparison *comparison = &result->comparison;
    start_line(result->precision ? "correctly rounded" : "identical", text);
    hu_text_printf(text, "%" PRId64 " of %" PRId64 " (%s%%)\n", result->correctly_rounded,
                   comparison->elements,
                   hu_percent_text(result->correctly_rounded, comparison->elements).text);
    if (result->has_bits) {
        start_line("effective bits", text);
        hu_text_printf(text, "%.1f, with a bias of %+.2f\n", result->effective_bits, result->bias);
    }
    if (result->correctly_rounded == comparison->elements)
        return;
    start_line("ULP distance", text);
    hu_text_printf(text, "median %" PRId64 ", p99 %" PRId64 ", max %" PRId64 "\n", comparison->p50,
                   comparison->p99, comparison->max);
    if (comparison->nan_mismatches > 0) {
        start_line("NaN mismatches", text);
        hu_text_printf(text, "%" PRId64 "\n", comparison->nan_mismatches);
    }
    if (result->has_limit) {
        start_line("outside the limit", text);
        hu_text_printf(text, "%" PRId64 "; the largest error is %.3g times the %s limit\n",
                       result->outside_bound, result->limit_used,
                       result->dtype == HU_FLOAT64 ? "float64" : "float32");
    }
    if (!result->is_sum)
        return;
    start_line("scaled error", text);
    hu_text_printf(text, "rms %.3g, max %.3g, mean %+.2g\n", result->scaled.rms, result->scaled.max,
                   result->scaled.mean);
    start_line("outside the bound", text);
    hu_text_printf(text, "%" PRId64 "\n", result->outside_bound);
    start_line("tensor test", text);
    hu_text_printf(text, "%.3g on %" PRId64 " elements; the limit is %g\n", result->tensor_score,
                   result->sampled, HU_TENSOR_LIMIT);
}

static void render_worst(const hu_result *result, hu_text *text)
{
    const hu_worst *worst = &result->worst;
    start_line("worst element", text);
    hu_text_printf(text, "%s is %s, and should be %s",
                   hu_index_text(&result->shape, worst->index).text,
                   hu_value_text(result->dtype, worst->got).text,
                   hu_value_text(result->dtype, worst->reference).text);
    if (!isnan(worst->bound))
        hu_text_printf(text, " to within %.2g", worst->bound);
    hu_text_printf(text, "\n");
}

static void render_causes(const hu_result *result, hu_text *text)
{
    for (int i = 0; i < result->cause_count; i++) {
        start_line("cause", text);
        hu_text_printf(text, "%s: %s\n", hu_cause_name(result->causes[i].id),
                       result->causes[i].text);
    }
    if (result->verdict >= HU_IMPRECISE && !hu_leading_cause(result)) {
        start_line("cause", text);
        hu_text_printf(text, "none was found\n");
    }
}

void hu_render_result(const hu_result *result, bool names_tensor, bool was_summarised,
                      hu_text *text)
{
    hu_text_printf(text, "\n");
    hu_text_append_clean(text, result->label);
    if (names_tensor) {
        hu_text_printf(text, ", tensor ");
        hu_text_quote(text, result->tensor);
    }
    if (result->sample > 0)
        hu_text_printf(text, ", sample %d", result->sample);
    hu_text_printf(text, ": %s", hu_verdict_name(result->verdict));
    if (!result->is_absent)
        hu_text_printf(
            text, ", %s %s", hu_dtype_name(result->dtype),
            hu_shape_text(result->is_skipped ? &result->shape : &result->got_shape).text);
    hu_text_printf(text, "\n");
    if (!was_summarised) {
        hu_text_printf(text, "  It ");
        hu_text_append_clean(text, result->reason);
        hu_text_printf(text, ".\n");
    }
    if (result->required.was_compared) {
        start_line("required order", text);
        hu_render_required(result, text);
        hu_text_printf(text, "\n");
    }
    render_causes(result, text);
    if (!hu_result_was_compared(result) || result->comparison.elements == 0)
        return;
    render_distances(result, text);
    if (result->worst.index >= 0)
        render_worst(result, text);
    if (result->tf32_would_pass) {
        start_line("note", text);
        hu_text_printf(text, "on this data, TF32 inputs would have passed too\n");
    }
}

void hu_render_text(const hu_result *results, size_t count, hu_text *text)
{
    hu_text_printf(text, "%s: ", hu_verdict_name(hu_overall_verdict(results, count)));
    hu_render_summary(results, count, text);
    hu_text_printf(text, "\n");
    const hu_result *deciding = hu_deciding_result(results, count);
    bool several_tensors = false;
    for (size_t i = 0; i < count; i++)
        several_tensors |= strcmp(results[i].tensor, results->tensor) != 0;
    for (size_t i = 0; i < count; i++)
        hu_render_result(&results[i], several_tensors, &results[i] == deciding, text);
}
