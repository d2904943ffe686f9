#include "audit/html/page.h"

#include <math.h>

#include "audit/html/by_layer.h"
#include "audit/html/figures.h"
#include "audit/html/markup.h"
#include "audit/model/pairs.h"
#include "oracle/base/memory.h"

enum { MOST_FAILING_LAYERS = 4, MOST_LISTED = 40, LONGEST_TEXT = 200000, LONGEST_PAIRS = 50000 };

/* The results that a page is about, in the order of the text report. */
typedef struct subject {
    const char *name;
    const hu_model_report *model; /* NULL if they stand by themselves */
    const hu_findings *findings;  /* NULL for a GPU's results */
    const hu_result **results;
    size_t count;
    bool names_nodes;
    bool names_tensors;
    bool names_samples;
} subject;

/* The text report's first line is the verdict, ": " and the sentence. */
static void render_head(hu_text *page, const subject *about, const hu_report *report)
{
    const char *text = hu_text_string(&report->text);
    const char *verdict = hu_verdict_name(report->verdict);
    hu_html_open(page);
    hu_text_printf(page, "%s: ", verdict);
    hu_html_text(page, about->name, HU_LONGEST_NAME);
    hu_text_printf(page,
                   "</title>\n<style>%s</style></head>\n<body><main><header><p>halfulp &middot; ",
                   hu_page_style);
    hu_html_name(page, about->name);
    hu_text_printf(page, "</p><h1 class=\"verdict %s\">%s%s</h1><p class=\"lead\">", verdict,
                   verdict, report->verdict <= HU_ROUNDING ? " <small>passes</small>" : "");
    const char *after = text + strlen(verdict);
    const char *sentence = after + strspn(after, ": ");
    hu_text line = {.ctx = page->ctx};
    hu_text_printf(&line, "%.*s", (int)strcspn(sentence, "\n"), sentence);
    hu_html_sentence(page, &line);
    hu_text_printf(page, "</p></header>\n");
}

static void render_whose(hu_text *page, const subject *about, const hu_result *result)
{
    if (about->names_nodes) {
        hu_html_name(page, result->node);
        hu_text_printf(page, " <small>in</small> ");
    }
    hu_html_name(page, result->label);
    if (about->names_tensors) {
        hu_text_printf(page, " <small>tensor</small> ");
        hu_html_name(page, result->tensor);
    }
    if (about->names_samples)
        hu_text_printf(page, " <small>sample</small> %d", result->sample);
}

static void render_cause(hu_text *page, const hu_result *result, const hu_cause *cause)
{
    hu_text_printf(page, "<div class=\"cause%s\"><b>%s</b> <small>", cause->fails ? " fails" : "",
                   hu_cause_name(cause->id));
    if (!hu_cause_is_certain(result, cause))
        hu_text_printf(page, cause->is_tentative ? "not certain" : "one of several that fit");
    else if (cause->fails && cause->explains == 1)
        hu_text_printf(page, "explains all that fails");
    else if (cause->fails && cause->explains > 0)
        hu_text_printf(page, "explains %.3g%% of what fails", fmin(100 * cause->explains, 99.9));
    hu_text_printf(page, "</small><p>");
    hu_html_text(page, cause->text, HU_SENTENCE_SIZE);
    hu_text_printf(page, ".</p></div>\n");
}

static void render_causes(hu_text *page, const hu_result *result)
{
    const hu_cause *leading = hu_leading_cause(result);
    if (leading)
        render_cause(page, result, leading);
    for (int i = 0; i < result->cause_count; i++)
        if (&result->causes[i] != leading)
            render_cause(page, result, &result->causes[i]);
}

static void start_fact(hu_text *page, const char *name)
{
    hu_text_printf(page, "<div><dt>%s</dt><dd>", name);
}

static void render_facts(hu_text *page, const hu_result *result)
{
    const hu_comparison *comparison = &result->comparison;
    hu_text_printf(page, "<dl>");
    start_fact(page, result->precision ? "Correctly rounded" : "Identical");
    hu_text_printf(page, "%s%% <small>of %s</small></dd></div>",
                   hu_percent_text(result->correctly_rounded, comparison->elements).text,
                   hu_count_text(comparison->elements).text);
    if (result->outside_bound > 0 || result->is_sum || result->has_limit) {
        start_fact(page, "Outside the bound");
        hu_text_printf(page, "%s</dd></div>", hu_count_text(result->outside_bound).text);
    }
    if (comparison->nan_mismatches > 0) {
        start_fact(page, "NaN mismatches");
        hu_text_printf(page, "%s</dd></div>", hu_count_text(comparison->nan_mismatches).text);
    }
    start_fact(page, "ULP distance");
    hu_text_printf(page, "%s <small>median, up to %s</small></dd></div>",
                   hu_count_text(comparison->p50).text, hu_count_text(comparison->max).text);
    if (result->has_bits) {
        start_fact(page, "Effective bits");
        hu_text_printf(page, "%.1f</dd></div>", result->effective_bits);
        start_fact(page, "Bias (-1: all toward zero)");
        hu_text_printf(page, "%+.2f</dd></div>", result->bias);
    }
    hu_text_printf(page, "</dl>\n");
}

static void render_portrait(hu_text *page, const subject *about, const hu_portrait *portrait,
                            bool repeats_lead)
{
    const hu_result *result = &portrait->result;
    hu_text_printf(page, "<section class=\"result\"><h2>");
    hu_html_verdict(page, result->verdict);
    hu_text_printf(page, " ");
    render_whose(page, about, result);
    hu_text_printf(page, " <small>%s %s</small></h2>", hu_dtype_name(result->dtype),
                   hu_shape_text(&result->got_shape).text);
    if (!repeats_lead) {
        hu_text_printf(page, "<p>It ");
        hu_html_text(page, result->reason, HU_SENTENCE_SIZE);
        hu_text_printf(page, ".</p>\n");
    }
    render_causes(page, result);
    if (portrait->has_elements)
        render_facts(page, result);
    if (portrait->listed_count > 0) {
        if (portrait->shows_inherited)
            hu_text_printf(page, "<p class=\"note\">That is on the node's own inputs. Below is the "
                                 "whole error since the model's inputs.</p>");
        hu_text_printf(page, "<div class=\"figures\">");
        hu_html_histogram(page, portrait);
        hu_html_map(page, portrait);
        hu_html_worst_elements(page, portrait);
        hu_text_printf(page, "</div>");
    }
    hu_text_printf(page, "</section>\n");
}

/* A model that fails shows only layers that fail. */
static int count_shown(const subject *about, const hu_gallery *gallery)
{
    int failing = 0;
    while (failing < gallery->count && failing < MOST_FAILING_LAYERS &&
           gallery->items[failing].portrait->result.verdict >= HU_IMPRECISE)
        failing++;
    return about->model && failing > 0 ? failing : gallery->count;
}

static bool is_shown(const hu_result *result, const hu_gallery *gallery, int shown)
{
    for (int i = 0; i < shown; i++) {
        const hu_result *other = &gallery->items[i].portrait->result;
        if (other->label == result->label && other->tensor == result->tensor &&
            other->sample == result->sample)
            return true;
    }
    return false;
}

/* Those that have no portrait; of a model, only those that do not pass. */
static void render_others(hu_text *page, const subject *about, const hu_gallery *gallery, int shown)
{
    int64_t count = 0;
    for (int verdict = HU_WRONG; verdict >= (about->model ? HU_UNCHECKED : HU_EXACT); verdict--) {
        for (size_t i = 0; i < about->count; i++) {
            const hu_result *result = about->results[i];
            if ((int)result->verdict != verdict || is_shown(result, gallery, shown) ||
                count++ >= MOST_LISTED)
                continue;
            if (count == 1)
                hu_text_printf(page, "<section id=\"others\"><h2>Results without a map</h2><ul>");
            hu_text_printf(page, "<li>");
            hu_html_verdict(page, result->verdict);
            hu_text_printf(page, " <b>");
            render_whose(page, about, result);
            hu_text_printf(page, "</b> ");
            hu_text finding = {.ctx = page->ctx};
            hu_render_finding(result, &finding);
            hu_html_sentence(page, &finding);
            hu_text_printf(page, "\n");
        }
    }
    if (count > MOST_LISTED)
        hu_text_printf(page, "<li class=\"note\">%s more are left out; --json has them all.",
                       hu_count_text(count - MOST_LISTED).text);
    if (count > 0)
        hu_text_printf(page, "</ul></section>\n");
}

static void render_runners(hu_text *page, const hu_model_report *model)
{
    hu_text_printf(page, "<section id=\"runners\"><h2>Runners</h2><ul>");
    for (int r = 0; r < model->labels && r < MOST_LISTED; r++) {
        const char *label = model->runners[r].label;
        hu_text summary = {.ctx = page->ctx};
        hu_render_model_summary(model, label, &summary);
        hu_text_printf(page, "<li>");
        hu_html_verdict(page, hu_model_verdict(model->findings, label));
        hu_text_printf(page, " <b>");
        hu_html_name(page, label);
        hu_text_printf(page, "</b>: ");
        hu_html_sentence(page, &summary);
    }
    if (model->labels > MOST_LISTED)
        hu_text_printf(page, "<li class=\"note\">%s more are left out; --json has them all.",
                       hu_count_text(model->labels - MOST_LISTED).text);
    hu_text_printf(page, "</ul></section>\n");
}

static void render_lines(hu_text *page, const char *lines, size_t most)
{
    hu_text_printf(page, "<pre>");
    const int64_t left_out = hu_html_lines(page, lines, most);
    hu_text_printf(page, "</pre>");
    if (left_out > 0)
        hu_text_printf(page, "<p class=\"note\">%s more lines are left out.</p>",
                       hu_count_text(left_out).text);
}

static void render_pairs(hu_text *page, const hu_findings *findings)
{
    hu_text pairs = {.ctx = page->ctx};
    hu_render_pairs(findings, &pairs);
    if (pairs.length > 0) {
        hu_text_printf(page, "<section id=\"pairs\"><h2>Against each other</h2>");
        render_lines(page, pairs.data, LONGEST_PAIRS);
        hu_text_printf(page, "</section>\n");
    }
    if (page->status == HU_OK)
        page->status = pairs.status;
    hu_text_free(&pairs);
}

static void render_foot(hu_text *page, const hu_report *report)
{
    hu_text_printf(page, "<footer><details><summary>The report as text</summary>");
    render_lines(page, hu_text_string(&report->text), LONGEST_TEXT);
    hu_text_printf(page, "</details></footer></main></body></html>\n");
}

static hu_status render_page(subject *about, const hu_gallery *gallery, hu_report *report)
{
    for (size_t i = 0; i < about->count; i++) {
        const hu_result *result = about->results[i];
        about->names_nodes |= about->model || strcmp(result->node, about->name) != 0;
        about->names_tensors |= i > 0 && result->node == about->results[i - 1]->node &&
                                strcmp(result->tensor, about->results[i - 1]->tensor) != 0;
        about->names_samples |= result->sample > 0;
    }
    hu_text *page = &report->html;
    render_head(page, about, report);
    const int shown = count_shown(about, gallery);
    /* The result that the first sentence is about comes straight after it. */
    const hu_portrait *first = gallery->items->portrait;
    const bool leads = shown > 0 && first->result.verdict == report->verdict &&
                       (!about->model || report->verdict >= HU_IMPRECISE);
    if (leads)
        render_portrait(page, about, first,
                        strcspn(hu_text_string(&report->text), "\n") <= HU_LONGEST_SENTENCE);
    if (about->model && about->model->labels > 1)
        render_runners(page, about->model);
    if (about->model)
        HU_TRY(hu_html_by_layer(page, about->model));
    for (int i = leads; i < shown; i++)
        render_portrait(page, about, gallery->items[i].portrait, false);
    render_others(page, about, gallery, shown);
    if (about->findings)
        render_pairs(page, about->findings);
    render_foot(page, report);
    return page->status;
}

static const char *name_of(const hu_graph *graph)
{
    return graph->file ? graph->path : graph->nodes->name;
}

hu_status hu_add_model_page(const hu_model_report *about, const hu_gallery *gallery,
                            hu_report *report)
{
    const hu_findings *findings = about->findings;
    const hu_graph *graph = findings->graph;
    subject all = {name_of(graph), graph->file ? about : NULL, findings};
    HU_TRY(hu_alloc(graph->ctx, findings->count, sizeof(hu_result *), &all.results));
    for (size_t i = 0; i < findings->count; i++)
        if (findings->layers[i].result)
            all.results[all.count++] = findings->layers[i].result;
    const hu_status status = render_page(&all, gallery, report);
    hu_free(graph->ctx, (void *)all.results);
    return status;
}

hu_status hu_add_page(const hu_graph *graph, const hu_result *results, size_t count,
                      const hu_gallery *gallery, hu_report *report)
{
    subject all = {name_of(graph), .count = count};
    HU_TRY(hu_alloc(gallery->ctx, count, sizeof(hu_result *), &all.results));
    for (size_t i = 0; i < count; i++)
        all.results[i] = &results[i];
    const hu_status status = render_page(&all, gallery, report);
    hu_free(gallery->ctx, (void *)all.results);
    return status;
}
