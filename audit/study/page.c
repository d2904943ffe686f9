/* A study as one page that needs no script and fetches nothing. */
#include <assert.h>

#include "audit/html/markup.h"
#include "audit/html/page.h"
#include "audit/study/figures.h"

enum { LONGEST_TEXT = 150000 };

const hu_figure *hu_figure_at(size_t index)
{
    static const hu_figure *const figures[] = {&hu_tree_figure, &hu_histogram_figure,
                                               &hu_growth_figure};
    return index < HU_COUNT(figures) ? figures[index] : NULL;
}

static void render_head(const hu_study *study, const char *report, hu_text *page)
{
    hu_html_open(page);
    hu_text_printf(page, "orders: ");
    hu_html_text(page, study->subject ? study->subject : "numbers", HU_LONGEST_NAME);
    hu_text_printf(
        page,
        "</title>\n<style>%sfigure>svg{display:block;max-width:100%%;height:auto;margin:0 auto "
        "10px}"
        ".lead::first-letter{text-transform:none}h1{text-transform:none}"
        "pre{overflow-wrap:normal;line-height:1.35}</style></head>\n"
        "<body><main><header><p>halfulp &middot; orders</p><h1>What the order does</h1>"
        "<p class=\"lead\">",
        hu_page_style);
    hu_text line = {page->ctx};
    assert(report);
    hu_text_printf(&line, "%.*s", (int)strcspn(report, "\n"), report);
    hu_html_sentence(page, &line);
    hu_text_printf(page, "</p></header>\n");
}

static void render_lines(hu_text *page, const char *heading, const char *lines)
{
    hu_text_printf(page, "<section><h2>%s</h2><pre>", heading);
    const int64_t left_out = hu_html_lines(page, lines + strspn(lines, "\n"), LONGEST_TEXT);
    if (left_out > 0)
        hu_text_printf(page, "(and %s more lines)", hu_count_text(left_out).text);
    hu_text_printf(page, "</pre></section>\n");
}

static hu_status render_body(const hu_study *study, const char *report, const char *trace,
                             hu_text *page)
{
    render_head(study, report, page);
    render_lines(page, "The orders", report + strcspn(report, "\n"));
    for (size_t i = 0; hu_figure_at(i); i++) {
        hu_text_printf(page, "<section id=\"%s\"><figure>", hu_figure_at(i)->name);
        HU_TRY(hu_figure_at(i)->svg(study, page));
        hu_text_printf(page, "<figcaption>%s</figcaption></figure></section>\n",
                       hu_figure_at(i)->caption);
    }
    render_lines(page, "Step by step", trace);
    hu_text_printf(page, "</main></body></html>\n");
    return page->status;
}

hu_status hu_render_study_page(const hu_study *study, hu_text *page)
{
    hu_text report = {study->ctx};
    hu_text trace = {study->ctx};
    hu_render_study(study, &report);
    hu_render_trace(study, &trace);
    hu_status status = report.status != HU_OK ? report.status : trace.status;
    if (status == HU_OK)
        status = render_body(study, report.data, trace.data, page);
    hu_text_free(&report);
    hu_text_free(&trace);
    return status;
}
