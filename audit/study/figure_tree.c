/* The traced order's tree, coloured by error. */
#include <inttypes.h>
#include <stdio.h>

#include "audit/drawing/tree.h"
#include "audit/study/figures.h"

enum { TEXT_ROWS = 16, SVG_ROWS = 40 };

/* A product that may be fused is never stored, so it is shown as its factors. */
static hu_list_text value_of(const void *subject, int64_t node)
{
    const hu_adding *adding = subject;
    const hu_addends *addends = adding->addends;
    const hu_study_format *f = &adding->accumulator;
    if (!adding->order.fused || !addends->b || node == HU_ZERO || node >= addends->count)
        return hu_study_text(f, adding->values[node]);
    hu_list_text factors;
    snprintf(factors.text, sizeof factors.text, "%.60s * %.60s",
             hu_study_text(f, hu_study_round(f, addends->a[node])).text,
             hu_study_text(f, hu_study_round(f, addends->b[node])).text);
    return factors;
}

static hu_drawing drawing_of(const hu_study *study, int rows, const char *title)
{
    const hu_trace *trace = &study->trace;
    return (hu_drawing){trace->adding.tree, rows, title, value_of, &trace->adding, trace->errors};
}

hu_status hu_render_traced_tree(const hu_study *study, hu_text *text)
{
    const hu_drawing drawing = drawing_of(study, TEXT_ROWS, NULL);
    HU_TRY(hu_draw_tree_text(&drawing, text));
    if (hu_leaf_count(&study->leading->addends) > TEXT_ROWS)
        hu_text_printf(text, "  (Folded: the terms of a row may be added one at a time.)\n");
    return text->status;
}

static hu_status draw(const hu_study *study, hu_text *svg)
{
    hu_text title = {study->ctx};
    hu_text_printf(&title, "The additions of %.60s, in %s", study->traced->name,
                   study->trace.adding.accumulator.name);
    const hu_drawing drawing = drawing_of(study, SVG_ROWS, title.data);
    const hu_status status = title.status == HU_OK ? hu_draw_tree_svg(&drawing, svg) : title.status;
    hu_text_free(&title);
    return status;
}

/* Every step, where the picture folds them. */
static hu_status list(const hu_study *study, hu_text *csv)
{
    const hu_trace *trace = &study->trace;
    hu_text_printf(csv, "step,left,right,result,error\n");
    for (int64_t step = 1; step <= trace->steps && !hu_cancel_requested(study->ctx); step++) {
        const int64_t node = trace->step_nodes[step - 1];
        int64_t operands[2];
        const int count = hu_step_operands(trace, node, operands);
        hu_text_printf(csv, "s%" PRId64 ",%s,%s,%.17g,%.17g\n", step,
                       hu_operand_name(trace, node, operands[0]).text,
                       count > 1 ? hu_operand_name(trace, node, operands[1]).text : "",
                       trace->adding.values[node], trace->errors[node]);
    }
    HU_TRY(csv->status);
    return hu_check_cancelled(study->ctx);
}

const hu_figure hu_tree_figure = {
    "tree",
    "The terms are at the left, and each dot is an addition. The darker a dot, the more it lost. "
    "In "
    "a long sum, a dot stands for all the steps of its row. Choose the order with --order.",
    draw, list};
