/* The report on a job's shapes and padding. */
#include <inttypes.h>

#include "api/bind.h"
#include "api/entry.h"
#include "audit/report.h"

static json_t *describe_tensor(const char *name, hu_dtype dtype, const hu_shape *shape,
                               hu_text *text)
{
    hu_text_printf(text, "  %s  %s %s\n", name, hu_dtype_name(dtype), hu_shape_text(shape).text);
    return json_pack("{s:s, s:s, s:o}", "name", name, "dtype", hu_dtype_name(dtype), "shape",
                     hu_json_shape(shape));
}

static json_t *describe_axis(const hu_window *window, int number, hu_text *text)
{
    const hu_window_axis *axis = &window->axes[number];
    const char *name = hu_window_axis_name(window, number);
    hu_text_printf(text, "\n%s %" PRId64 ", kernel %" PRId64 ", stride %" PRId64, name,
                   axis->length, axis->kernel, axis->stride);
    if (axis->dilation > 1)
        hu_text_printf(text, ", dilation %" PRId64, axis->dilation);
    if (window->padding != HU_PAD_GIVEN)
        hu_text_printf(text, ", padding %s", hu_padding_name(window->padding));
    hu_text_printf(text, "\n");
    hu_window_explain(window, number, "  ", text);
    return json_pack("{s:s, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:b}", "axis", name, "length",
                     (json_int_t)axis->length, "kernel", (json_int_t)axis->kernel, "stride",
                     (json_int_t)axis->stride, "dilation", (json_int_t)axis->dilation, "pad_begin",
                     (json_int_t)axis->pad_begin, "pad_end", (json_int_t)axis->pad_end, "outputs",
                     (json_int_t)axis->outputs, "dropped_last_window", axis->dropped_last);
}

static void explain_same_padding(const hu_window *window, hu_text *text)
{
    int64_t padded[HU_MAX_WINDOWS];
    int64_t pads[2 * HU_MAX_WINDOWS];
    int64_t total = 0;
    for (int i = 0; i < window->rank; i++) {
        pads[i] = window->axes[i].pad_begin;
        pads[window->rank + i] = window->axes[i].pad_end;
        padded[i] = pads[i] + window->axes[i].length + pads[window->rank + i];
        total += pads[i] + pads[window->rank + i];
    }
    if (window->padding == HU_PAD_GIVEN || total == 0)
        return;
    const hu_list_text list = hu_integers_text(2 * window->rank, pads);
    hu_text_printf(text,
                   "\nThis is --padding %.*s. Where that is a step of its own, the input grows to ",
                   (int)strlen(list.text) - 2, list.text + 1);
    for (int i = 0; i < window->rank; i++)
        hu_text_printf(text, "%s%" PRId64, i > 0 ? "x" : "", padded[i]);
    hu_text_printf(text, " on the way, which is correct.\n");
}

static hu_status report_shape(const hu_job *job, const hu_bound_job *bound, hu_report **report)
{
    const hu_op *op = job->node.op;
    hu_meaning inferred;
    HU_TRY(hu_bound_meaning(bound, 0, &inferred));
    const hu_meaning *meaning = &inferred;
    hu_text text = {.ctx = job->ctx};
    hu_text_printf(&text, "%s\n", op->name);
    json_t *inputs = json_array();
    for (int i = 0; i < HU_MAX_INPUTS; i++)
        if (bound->inputs[i])
            inputs = hu_json_append(inputs, describe_tensor(hu_op_input_name(op, i).text,
                                                            bound->inputs[i]->dtype,
                                                            &bound->inputs[i]->shape, &text));
    json_t *output = describe_tensor(HU_OUTPUT_NAME, meaning->dtype, &meaning->shape, &text);
    json_t *terms = json_null();
    if (meaning->kind == HU_KIND_SUM) {
        const int64_t count =
            hu_sum_terms(&meaning->sum) + (meaning->sum.operands[HU_ROLE_BIAS].data != NULL);
        hu_text_printf(&text, "  terms in each output: %s%" PRId64 "\n",
                       meaning->sum.is_transposed || meaning->sum.is_running ? "at most " : "",
                       count);
        terms = json_integer(count);
    }
    json_t *axes = json_array();
    for (int i = 0; i < meaning->window.rank; i++)
        axes = hu_json_append(axes, describe_axis(&meaning->window, i, &text));
    explain_same_padding(&meaning->window, &text);
    return hu_report_new(job->ctx, HU_UNCHECKED, &text,
                         json_pack("{s:s, s:o, s:[o], s:o, s:o}", "node", op->name, "inputs",
                                   inputs, "outputs", output, "terms", terms, "window", axes),
                         report);
}

static hu_status shape(hu_job *job, hu_report **report)
{
    if (hu_job_is_model(job))
        return hu_fail(job->ctx, HU_UNSUPPORTED, "this takes an operator");
    hu_bound_job bound;
    hu_status status = hu_job_bind(job, (hu_bind_options){true}, &bound);
    if (status == HU_OK)
        status = report_shape(job, &bound, report);
    hu_bound_job_release(&bound);
    return status;
}

hu_status hu_job_shape(hu_job *job, hu_report **report)
{
    *report = NULL;
    HU_RETURN_GUARDED(shape(job, report));
}
