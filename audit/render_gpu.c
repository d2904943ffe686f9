/* An operator's table has a line for each way that it was computed, and a model's for each node. */
#include "audit/render_gpu.h"

#include <inttypes.h>
#include <stdio.h>

#include "oracle/base/integers.h"

void hu_render_machine(const hu_machine *machine, hu_text *text)
{
    hu_text_append_clean(text, machine->card);
    if (machine->is_gpu)
        hu_text_printf(text, ", compute capability %s\n", machine->capability);
    else
        hu_text_printf(text, ": NOT A GPU, so nothing below is a GPU result\n");
    hu_text_printf(text, "driver ");
    hu_text_append_clean(text, machine->driver);
    hu_text_printf(text, "%sfor CUDA %s", machine->driver[0] ? " " : "", machine->driver_api);
    if (machine->cudnn[0])
        hu_text_printf(text, ", cuDNN %s", machine->cudnn);
    if (machine->cublas[0])
        hu_text_printf(text, ", cuBLAS %s", machine->cublas);
    hu_text_printf(text, "\n");
}

static json_t *string_or_null(hu_context *ctx, const char *string)
{
    return string[0] ? hu_json_string(ctx, string) : json_null();
}

json_t *hu_json_machine(hu_context *ctx, const hu_machine *machine)
{
    return json_pack(
        "{s:o, s:b, s:s, s:o, s:s, s:o, s:o}", "card", hu_json_string(ctx, machine->card), "is_gpu",
        machine->is_gpu, "compute_capability", machine->capability, "driver",
        string_or_null(ctx, machine->driver), "cuda", machine->driver_api, "cudnn",
        string_or_null(ctx, machine->cudnn), "cublas", string_or_null(ctx, machine->cublas));
}

static void render_heading(int width, hu_text *text)
{
    hu_text_printf(text, "%-*s %10s %30s %19s\n", width, "", "correctly",
                   "-------- ULP distance --------", "-- scaled error --");
    hu_text_printf(text, "%-*s %10s %8s %9s %11s %9s %9s  %-11s %-9s %9s\n", width, "variant",
                   "rounded", "median", "p99", "max", "rms", "max", "verdict", "same bits",
                   "time, ms");
}

static void render_row(const hu_result *row, int width, hu_text *text)
{
    const hu_comparison *ulp = &row->comparison;
    hu_text_printf(text, "%-*s %9s%% %8" PRId64 " %9" PRId64 " %11" PRId64, width, row->label,
                   hu_percent_text(row->correctly_rounded, ulp->elements).text, ulp->p50, ulp->p99,
                   ulp->max);
    if (row->is_sum)
        hu_text_printf(text, " %9.3g %9.3g", row->scaled.rms, row->scaled.max);
    else
        hu_text_printf(text, " %9s %9s", "-", "-");
    char verdict[16];
    snprintf(verdict, sizeof verdict, "%s%s", hu_verdict_name(row->verdict),
             row->counted ? "" : "*");
    hu_text_printf(text, "  %-11s %-9s %9.3f\n", verdict, row->runs.changed == 0 ? "yes" : "no",
                   row->runs.milliseconds);
}

static void render_remarks(const hu_result *row, hu_text *text)
{
    if (row->runs.changed > 0)
        hu_text_printf(
            text, "%s: in %d runs, up to %" PRId64 " elements changed, by up to %" PRId64 " ULP.\n",
            row->label, row->runs.count, row->runs.changed, row->runs.spread);
    if (row->verdict <= HU_ROUNDING && !row->required.order)
        return;
    hu_text_printf(text, "%s ", row->label);
    hu_render_finding(row, text);
    hu_text_printf(text, "\n");
}

static bool skipped_alike(const hu_result *a, const hu_result *b)
{
    return a->is_skipped && b->is_skipped && strcmp(a->reason, b->reason) == 0;
}

/* Each reason once, with its rows. */
static void render_skipped(const hu_result *rows, size_t count, hu_text *text)
{
    enum { LINE = 96 };
    for (const hu_result *row = rows; row < rows + count; row++) {
        const hu_result *first = rows;
        while (first < row && !skipped_alike(first, row))
            first++;
        if (!row->is_skipped || first < row)
            continue;
        hu_text_printf(text, "\nSkipped: ");
        hu_text_append_clean(text, row->reason + strlen(HU_SKIPPED));
        size_t column = LINE;
        for (const hu_result *other = row; other < rows + count; other++) {
            if (!skipped_alike(row, other))
                continue;
            const bool wraps = column + strlen(other->label) > LINE;
            hu_text_printf(text, "%s%s", wraps ? "\n  " : " ", other->label);
            column = (wraps ? 2 : column + 1) + strlen(other->label);
        }
        hu_text_printf(text, "\n");
    }
}

static void render_table(const hu_result *rows, size_t count, hu_text *text)
{
    int width = 0;
    bool any_uncounted = false;
    for (const hu_result *row = rows; row < rows + count; row++) {
        if (row->is_skipped)
            continue;
        width = (int)hu_max(hu_max(width, strlen("variant")), (int64_t)strlen(row->label));
        any_uncounted |= !row->counted;
    }
    if (width == 0)
        return;
    hu_text_printf(text, "%s to %s %s\n\n", rows->node, hu_dtype_name(rows->dtype),
                   hu_shape_text(&rows->shape).text);
    render_heading(width, text);
    hu_text remarks = {.ctx = text->ctx};
    for (const hu_result *row = rows; row < rows + count; row++) {
        if (!row->is_skipped) {
            render_row(row, width, text);
            render_remarks(row, &remarks);
        }
    }
    if (any_uncounted)
        hu_text_printf(text, "\n* Meant to be less precise: counts only if --variant names it.\n");
    if (remarks.length > 0)
        hu_text_printf(text, "\n%s", remarks.data);
    if (remarks.status != HU_OK)
        text->status = remarks.status;
    hu_text_free(&remarks);
}

/* How many of the results, from the first on, are of one tensor and sample. */
static size_t count_rows(const hu_result *results, size_t count)
{
    size_t rows = 1;
    while (rows < count && results[rows].tensor == results->tensor &&
           results[rows].sample == results->sample)
        rows++;
    return rows;
}

static const hu_graph_node *node_of(const hu_graph *graph, const hu_result *result)
{
    return &graph->nodes[graph->values[hu_graph_find(graph, result->tensor)].producer];
}

/* Returns whether any of its rows ran. */
static bool render_node(const hu_graph *graph, const hu_result *rows, size_t count, hu_text *text)
{
    enum { NAME_WIDTH = 48, TYPE_WIDTH = 18 };
    size_t ran = 0;
    for (size_t i = 0; i < count; i++)
        ran += !rows[i].is_skipped;
    if (ran == 0)
        return false;
    hu_text_pad(text, rows->node, NAME_WIDTH);
    hu_text_printf(text, " ");
    hu_text_pad(text, node_of(graph, rows)->type, TYPE_WIDTH);
    hu_text_printf(
        text, " %-10s %zu of %zu variants ran\n",
        hu_deciding_result(rows, count) ? hu_verdict_name(hu_overall_verdict(rows, count)) : "-",
        ran, count);
    for (const hu_result *row = rows; row < rows + count; row++) {
        if (row->counted && (row->verdict > HU_ROUNDING || row->required.order)) {
            hu_text_printf(text, "  ");
            render_remarks(row, text);
        }
    }
    return true;
}

static void render_model(const hu_graph *graph, const hu_result *results, size_t count,
                         hu_text *text)
{
    hu_text others = {.ctx = text->ctx};
    hu_text_printf(text, "\n");
    for (size_t first = 0, rows; first < count; first += rows) {
        const hu_result *node = results + first;
        rows = count_rows(node, count - first);
        if (first > 0 && node->sample != node[-1].sample)
            hu_text_printf(text, "\nsample %d\n", node->sample);
        if (render_node(graph, node, rows, text) || node->sample != results->sample)
            continue;
        hu_text_printf(&others, "  ");
        hu_text_append_clean(&others, node->node);
        hu_text_printf(&others, ": ");
        hu_text_append_clean(&others, node->reason + strlen(HU_SKIPPED));
        hu_text_printf(&others, "\n");
    }
    if (others.length > 0)
        hu_text_printf(text, "\nNot checked:\n%s", others.data);
    if (others.status != HU_OK)
        text->status = others.status;
    hu_text_free(&others);
}

hu_status hu_report_gpu(const hu_graph *graph, const hu_machine *machine, const hu_result *results,
                        size_t count, hu_report **report)
{
    hu_context *ctx = graph->ctx;
    const hu_verdict verdict = hu_overall_verdict(results, count);
    hu_text text = {.ctx = ctx};
    hu_text_printf(&text, "%s%s: ", hu_verdict_name(verdict), hu_machine_caveat(machine));
    hu_render_summary(results, count, &text);
    hu_text_printf(&text, "\n\n");
    hu_render_machine(machine, &text);
    if (graph->file)
        render_model(graph, results, count, &text);
    for (size_t first = 0, rows; first < count && !graph->file; first += rows) {
        rows = count_rows(results + first, count - first);
        render_table(results + first, rows, &text);
        render_skipped(results + first, rows, &text);
    }
    return hu_report_new(ctx, verdict, &text,
                         hu_json_merge(json_pack("{s:o}", "device", hu_json_machine(ctx, machine)),
                                       hu_render_json(ctx, results, count)),
                         report);
}
