#include "audit/html/by_layer.h"

#include <math.h>

#include "audit/html/markup.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

enum { MOST_RUNNERS = 4, MOST_BARS = 240, MOST_ROWS = 500, ROWS_ON_A_SCREEN = 24 };

/* The worst of some layers of one runner. */
typedef struct cell {
    const hu_layer *layer; /* with the worst verdict, then the most own error; NULL if none */
    bool has_errors;
    double own;
    double inherited;
} cell;

/* One tensor of the model, over all samples. */
typedef struct row {
    const hu_layer *first;
    cell cells[MOST_RUNNERS];
    hu_verdict verdict;
    bool is_flat; /* exact and with nothing inherited, as shapes and constants are */
    bool is_listed;
} row;

typedef struct sheet {
    const hu_model_report *about;
    int runners[MOST_RUNNERS]; /* those shown, the worst first */
    int runner_count;
    row *rows; /* those that are in a dump */
    int64_t row_count;
    int64_t charted; /* those that are not flat */
    int lowest;      /* the charts' decades */
    int highest;
} sheet;

static void merge(cell *into, const cell *other)
{
    if (!other->layer)
        return;
    const hu_verdict verdict = other->layer->result->verdict;
    if (!into->layer || verdict > into->layer->result->verdict ||
        (verdict == into->layer->result->verdict && other->own > into->own))
        into->layer = other->layer;
    into->has_errors |= other->has_errors;
    into->own = fmax(into->own, other->own);
    into->inherited = fmax(into->inherited, other->inherited);
}

static void choose_runners(sheet *all)
{
    const hu_model_report *about = all->about;
    for (int verdict = HU_WRONG; verdict >= HU_EXACT; verdict--)
        for (int r = 0; r < about->labels && all->runner_count < MOST_RUNNERS; r++)
            if ((int)hu_model_verdict(about->findings, about->runners[r].label) == verdict)
                all->runners[all->runner_count++] = r;
}

/* `stride` is the number of layers in a sample. */
static void add_row(sheet *all, const hu_layer *first, size_t stride)
{
    row made = {first, .is_flat = true};
    bool is_dumped = false;
    for (int r = 0; r < all->runner_count; r++) {
        cell *worst = &made.cells[r];
        for (size_t sample = 0; sample < (size_t)all->about->samples; sample++) {
            const hu_layer *layer = first + sample * stride + all->runners[r];
            if (layer->result)
                merge(worst, &(cell){layer, layer->has_errors, layer->errors.own.relative,
                                     layer->errors.inherited.relative});
        }
        if (!worst->layer)
            continue;
        is_dumped = true;
        made.verdict = (hu_verdict)hu_max(made.verdict, worst->layer->result->verdict);
        made.is_flat &= made.verdict == HU_EXACT && worst->inherited == 0;
    }
    all->rows[all->row_count] = made;
    all->row_count += is_dumped;
    all->charted += !made.is_flat;
}

static void find_range(sheet *all)
{
    enum { MOST = 3, FEWEST = 2 };
    int least = -9; /* far below rounding, as under an attention mask, there is nothing to see */
    double low = INFINITY;
    double high = -INFINITY;
    for (int64_t i = 0; i < all->row_count; i++) {
        for (const cell *at = all->rows[i].cells; at < all->rows[i].cells + MOST_RUNNERS; at++) {
            if (at->layer && at->layer->result->dtype == HU_FLOAT64)
                least = -18;
            high = fmax(high, fmax(at->own, at->inherited));
            low = fmin(low,
                       fmin(at->own > 0 ? at->own : low, at->inherited > 0 ? at->inherited : low));
        }
    }
    all->highest = (int)fmin(fmax(ceil(log10(high)), least + FEWEST), MOST);
    all->lowest = (int)fmax(fmin(floor(log10(low) - 0.2), all->highest - FEWEST), least);
}

/* From the top, in percent. */
static double level_of(const sheet *all, double decade)
{
    return 100 * fmin(fmax((all->highest - decade) / (all->highest - all->lowest), 0), 1);
}

static void render_bar(hu_text *page, const sheet *all, const cell *bar, double x, double width)
{
    const hu_graph_node *node = hu_layer_node(all->about->findings, bar->layer);
    const hu_verdict verdict = bar->layer->result->verdict;
    const bool fails = verdict >= HU_IMPRECISE;
    hu_text_printf(page, "<svg x=\"%.2f%%\" width=\"%.2f%%\"><g><title>", x, width);
    hu_html_text(page, node->name, HU_LONGEST_NAME);
    hu_text_printf(page,
                   ": %s, own %s, inherited %s</title><rect class=\"%s\" width=\"100%%\" "
                   "height=\"100%%\"/>",
                   hu_verdict_name(verdict), hu_measure_text(bar->own).text,
                   hu_measure_text(bar->inherited).text, fails ? "band" : "clear");
    if (bar->own > 0) {
        const double y = level_of(all, log10(bar->own));
        hu_text_printf(page,
                       "<rect class=\"%s\" x=\"20%%\" y=\"%.2f%%\" width=\"60%%\" "
                       "height=\"%.2f%%\"/>",
                       fails ? "loud" : "quiet", y, 100 - y);
    }
    if (bar->inherited > 0) {
        const double y = level_of(all, log10(bar->inherited));
        hu_text_printf(page, "<line class=\"ink\" x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>", y,
                       y);
    }
    if (verdict >= HU_UNCHECKED)
        hu_text_printf(page, "<text class=\"below%s\" x=\"50%%\" y=\"-5\">%s</text>",
                       fails ? " loud" : "", fails ? "&#9660;" : "?");
    hu_text_printf(page, "</g></svg>");
}

/* Under the bars: each node's name if they are few, else the first and the last. */
static void render_node_label(hu_text *page, const sheet *all, const row *at, int64_t position)
{
    enum { FEW = 8, SHORT = 10, LONG = 18 };
    const char *name = hu_layer_node(all->about->findings, at->first)->name;
    if (all->charted <= FEW)
        hu_text_printf(page, "<text class=\"below%s\" x=\"%.2f%%\"", position % 2 ? " odd" : "",
                       100 * ((double)position + 0.5) / (double)all->charted);
    else if (position == 0)
        hu_text_printf(page, "<text");
    else if (position == all->charted - 1)
        hu_text_printf(page, "<text text-anchor=\"end\" x=\"100%%\"");
    else
        return;
    hu_text_printf(page, " y=\"100%%\" dy=\"16\">");
    hu_html_text(page, name, all->charted <= FEW ? SHORT : LONG);
    hu_text_printf(page, "</text>");
}

static void render_chart(hu_text *page, const sheet *all, int runner)
{
    hu_text_printf(page, "<figure><h3>");
    hu_html_name(page, all->about->runners[all->runners[runner]].label);
    hu_text_printf(page, "</h3><div class=\"plot layers\"><svg height=\"170\" role=\"img\" "
                         "aria-label=\"Error by layer\">");
    const int step = (int)hu_ceil_div(all->highest - all->lowest, 6);
    for (int decade = all->highest; decade >= all->lowest; decade -= step) {
        const double y = level_of(all, decade);
        hu_text_printf(page,
                       "<line x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>"
                       "<text class=\"beside\" x=\"-8\" y=\"%.2f%%\">1%s%.0d</text>",
                       y, y, y, decade != 0 ? "e" : "", decade);
    }
    const int64_t bars = hu_min(all->charted, MOST_BARS);
    const double width = 100.0 / (double)bars;
    cell bar = {0};
    int64_t position = 0;
    for (const row *at = all->rows; at < all->rows + all->row_count; at++) {
        if (at->is_flat)
            continue;
        merge(&bar, &at->cells[runner]);
        render_node_label(page, all, at, position);
        const int64_t place = position * bars / all->charted;
        if (++position * bars / all->charted == place)
            continue;
        if (bar.layer)
            render_bar(page, all, &bar, (double)place * width, width);
        bar = (cell){0};
    }
    hu_text_printf(page, "</svg></div></figure>\n");
}

static void render_charts(hu_text *page, const sheet *all)
{
    hu_text_printf(page, "<div class=\"charts\">");
    for (int r = 0; r < all->runner_count; r++)
        render_chart(page, all, r);
    hu_text_printf(page,
                   "</div><p class=\"note\"><span class=\"key\"><i class=\"quiet\"></i>own</span> "
                   "<span class=\"key\"><i class=\"ink\"></i>inherited</span> "
                   "<span class=\"key\"><b>&#9660;</b>fails</span> "
                   "RMS errors as shares of the tensor's RMS, in the model's order.");
    if (all->charted > MOST_BARS)
        hu_text_printf(page, " A bar is the worst of up to %s tensors.",
                       hu_count_text(hu_ceil_div(all->charted, MOST_BARS)).text);
    if (all->charted < all->row_count)
        hu_text_printf(page, " Tensors with no error at all are left out: %s.",
                       hu_count_text(all->row_count - all->charted).text);
    hu_text_printf(page, "</p>\n");
}

/* By worst verdict, and the flat ones last. Returns how many. */
static int choose_rows(sheet *all)
{
    int count = 0;
    for (int rank = HU_WRONG; rank >= HU_EXACT - 1; rank--) {
        for (row *at = all->rows; at < all->rows + all->row_count && count < MOST_ROWS; at++) {
            if ((int)at->verdict - at->is_flat == rank) {
                at->is_listed = true;
                count++;
            }
        }
    }
    return count;
}

/* Returns whether it is starred. */
static bool render_cell(hu_text *page, const cell *at)
{
    hu_text_printf(page, "<td>");
    if (at->layer)
        hu_html_verdict(page, at->layer->result->verdict);
    const bool is_stretch = at->layer && at->layer->stretch_nodes > 1;
    hu_text_printf(page, "%s<td class=\"n\">%s<td class=\"n\">%s", is_stretch ? "*" : "",
                   at->has_errors ? hu_measure_text(at->own).text : "&ndash;",
                   at->has_errors ? hu_measure_text(at->inherited).text : "&ndash;");
    return is_stretch;
}

static void render_table(hu_text *page, sheet *all)
{
    const hu_findings *findings = all->about->findings;
    const int listed = choose_rows(all);
    hu_text_printf(page, "<details%s><summary>Table of %s tensor%s",
                   listed <= ROWS_ON_A_SCREEN ? " open" : "", hu_count_text(listed).text,
                   listed == 1 ? "" : "s");
    if (listed < all->row_count)
        hu_text_printf(page, "; %s that are no worse are left out",
                       hu_count_text(all->row_count - listed).text);
    hu_text_printf(page, "</summary><div class=\"scroll\"><table><tr><th>node<th>operator");
    for (int r = 0; r < all->runner_count; r++) {
        hu_text_printf(page, "<th>");
        hu_html_name(page, all->about->runners[all->runners[r]].label);
        hu_text_printf(page, "<th class=\"n\">own<th class=\"n\">inherited");
    }
    bool any_stretch = false;
    for (const row *at = all->rows; at < all->rows + all->row_count; at++) {
        if (!at->is_listed)
            continue;
        hu_text_printf(page, "\n<tr%s><td class=\"name\">",
                       at->verdict >= HU_IMPRECISE ? " class=\"band\"" : "");
        hu_html_name(page, hu_layer_name(findings, at->first));
        hu_text_printf(page, "<td>");
        hu_html_name(page, hu_layer_node(findings, at->first)->type);
        for (int r = 0; r < all->runner_count; r++)
            any_stretch |= render_cell(page, &at->cells[r]);
    }
    hu_text_printf(page, "</table></div>%s</details>\n",
                   any_stretch ? "<p class=\"note\">* Judged together with the nodes before it "
                                 "that the dump leaves out.</p>"
                               : "");
}

static void render_section(hu_text *page, sheet *all)
{
    const hu_model_report *about = all->about;
    hu_text_printf(page, "<section id=\"layers\"><h2>Error by layer");
    if (about->samples > 1)
        hu_text_printf(page, " <small>the worst of %s samples</small>",
                       hu_count_text(about->samples).text);
    hu_text_printf(page, "</h2>");
    if (all->charted > 0) {
        find_range(all);
        render_charts(page, all);
    }
    render_table(page, all);
    if (about->labels > all->runner_count)
        hu_text_printf(page, "<p class=\"note\">Runners that are no worse are left out: %s.</p>",
                       hu_count_text(about->labels - all->runner_count).text);
    hu_text_printf(page, "</section>\n");
}

hu_status hu_html_by_layer(hu_text *page, const hu_model_report *about)
{
    const hu_findings *findings = about->findings;
    if (findings->count == 0)
        return HU_OK;
    const size_t stride = findings->count / (size_t)about->samples;
    sheet all = {about};
    HU_TRY(hu_alloc(page->ctx, stride / (size_t)about->labels, sizeof *all.rows, &all.rows));
    choose_runners(&all);
    for (size_t i = 0; i < stride; i += (size_t)about->labels)
        add_row(&all, &findings->layers[i], stride);
    if (all.row_count > 0)
        render_section(page, &all);
    hu_free(page->ctx, all.rows);
    return HU_OK;
}
