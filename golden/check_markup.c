/* A check as an HTML page, and as JUnit's XML. */
#include <inttypes.h>

#include "audit/html/markup.h"
#include "audit/html/page.h"
#include "golden/check.h"

enum { MOST_LISTED = 500 }; /* of each status */

static void render_head(const hu_check *check, hu_text *page)
{
    const hu_verdict verdict = hu_check_verdict(check);
    const char *name = hu_verdict_name(verdict);
    hu_text_printf(page,
                   "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
                   "<meta http-equiv=\"Content-Security-Policy\" "
                   "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">"
                   "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">"
                   "<link rel=\"icon\" href=\"data:,\"><title>%s: golden check</title>\n"
                   "<style>%spre{white-space:pre-wrap;user-select:all}</style></head>\n"
                   "<body><main><header><p>halfulp &middot; golden check</p>"
                   "<h1 class=\"verdict %s\">%s%s</h1><p class=\"lead\">",
                   name, hu_page_style, name, name,
                   verdict <= HU_ROUNDING ? " <small>passes</small>" : "");
    hu_render_check_summary(check, page);
    hu_text_printf(page, "</p></header>\n");
}

static void render_row(const char *name, const hu_case_counts *counts, hu_text *page)
{
    hu_text_printf(page, "\n<tr%s><td>",
                   counts->statuses[HU_CASE_FAILED] > 0 ? " class=\"band\"" : "");
    hu_html_name(page, name);
    for (hu_verdict verdict = HU_EXACT; verdict <= HU_WRONG; verdict++) {
        const int64_t count = counts->verdicts[verdict];
        hu_text_printf(page, "<td class=\"n %s\">%s", hu_verdict_name(verdict),
                       count > 0 ? hu_count_text(count).text : "");
    }
}

static void render_operators(const hu_check *check, hu_text *page)
{
    hu_text_printf(page, "<section id=\"operators\"><h2>By operator</h2><div class=\"scroll\">"
                         "<table><tr><th>operator");
    for (hu_verdict verdict = HU_EXACT; verdict <= HU_WRONG; verdict++)
        hu_text_printf(page, "<th class=\"n\">%s", hu_verdict_name(verdict));
    hu_render_operator_rows(check, render_row, page);
    hu_text_printf(page, "</table></div></section>\n");
}

static void render_case(const hu_checked_case *checked, hu_text *page)
{
    hu_text_printf(page, "<li>");
    hu_html_verdict(page, checked->verdict);
    hu_text_printf(page, " <b>");
    hu_html_name(page, hu_checked_text(checked, "name"));
    hu_text_printf(page, "</b><p>");
    hu_html_text(page, hu_text_string(&checked->reason), HU_LONGEST_SENTENCE);
    hu_text_printf(page, "</p>");
    if (checked->command.length > 0) {
        hu_text_printf(page, "<pre>");
        hu_html_text(page, checked->command.data, SIZE_MAX);
        hu_text_printf(page, "</pre>");
    }
    hu_text_printf(page, "\n");
}

static void render_status(const hu_check *check, hu_case_status status, hu_text *page)
{
    static const char *const titles[HU_CASE_STATUSES] = {
        [HU_CASE_FAILED] = "Failures",
        [HU_CASE_MISSING] = "Cases with no result",
        [HU_CASE_UNREADABLE] = "Results that could not be read",
        [HU_CASE_OPEN] = "Differences where the specification is open",
        [HU_CASE_EXPECTED_FAILURE] = "Expected failures",
        [HU_CASE_UNEXPECTED_PASS] = "Unexpected passes"};
    int64_t count = 0;
    for (size_t i = 0; i < check->count; i++) {
        if (check->cases[i].status != status || ++count > MOST_LISTED)
            continue;
        if (count == 1)
            hu_text_printf(page, "<section id=\"%s\"><h2>%s</h2><ul>", hu_case_status_name(status),
                           titles[status]);
        render_case(&check->cases[i], page);
    }
    if (count > MOST_LISTED)
        hu_text_printf(page, "<li class=\"note\">%s more are left out; --json has them all.",
                       hu_count_text(count - MOST_LISTED).text);
    if (count > 0)
        hu_text_printf(page, "</ul></section>\n");
}

void hu_render_check_page(const hu_check *check, hu_text *page)
{
    render_head(check, page);
    render_operators(check, page);
    for (hu_case_status status = HU_CASE_FAILED; status < HU_CASE_STATUSES; status++)
        render_status(check, status, page);
    const size_t stale = json_array_size(check->stale);
    if (stale > 0)
        hu_text_printf(page,
                       "<section id=\"stale\"><h2>Expected to fail, but no case matches</h2><ul>");
    for (size_t i = 0; i < stale && i < MOST_LISTED; i++) {
        hu_text_printf(page, "<li>");
        hu_html_name(page, json_string_value(json_array_get(check->stale, i)));
    }
    hu_text_printf(page, "%s</main></body></html>\n", stale > 0 ? "</ul></section>\n" : "");
}

/* XML also forbids U+FFFE and U+FFFF, which become U+FFFD. */
static void xml_text(hu_text *xml, const char *string)
{
    const size_t start = xml->length;
    hu_html_text(xml, string, SIZE_MAX);
    for (size_t i = start; i + 2 < xml->length; i++)
        if (memcmp(xml->data + i, "\xef\xbf", 2) == 0 && (unsigned char)xml->data[i + 2] >= 0xbe)
            xml->data[i + 2] = '\xbd';
}

static const char *junit_element(hu_case_status status)
{
    return status == HU_CASE_FAILED       ? "failure"
           : status <= HU_CASE_UNREADABLE ? "error"
                                          : "skipped";
}

static void render_test_case(const hu_checked_case *checked, hu_text *xml)
{
    hu_text_printf(xml, "    <testcase classname=\"");
    xml_text(xml, hu_checked_text(checked, "operator"));
    hu_text_printf(xml, "\" name=\"");
    xml_text(xml, hu_checked_text(checked, "name"));
    hu_text_printf(xml, "\">");
    if (checked->status == HU_CASE_UNEXPECTED_PASS) {
        hu_text_printf(xml, "<system-out>passed, though it is expected to fail</system-out>");
    } else if (checked->status != HU_CASE_PASSED) {
        hu_text_printf(xml, "<%s message=\"%s: ", junit_element(checked->status),
                       hu_checked_word(checked));
        xml_text(xml, hu_text_string(&checked->reason));
        hu_text_printf(xml, "\">");
        xml_text(xml, hu_text_string(&checked->command));
        hu_text_printf(xml, "</%s>", junit_element(checked->status));
    }
    hu_text_printf(xml, "</testcase>\n");
}

void hu_render_junit(const hu_check *check, hu_text *xml)
{
    const hu_case_counts counts = hu_count_cases(check, NULL);
    const int64_t *of = counts.statuses;
    const bool is_incomplete = hu_check_is_incomplete(check);
    hu_text_printf(xml,
                   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                   "  <testsuite name=\"halfulp golden\" tests=\"%" PRId64 "\" failures=\"%" PRId64
                   "\" errors=\"%" PRId64 "\" skipped=\"%" PRId64 "\">\n",
                   counts.cases + is_incomplete, of[HU_CASE_FAILED],
                   of[HU_CASE_MISSING] + of[HU_CASE_UNREADABLE] + is_incomplete,
                   of[HU_CASE_OPEN] + of[HU_CASE_EXPECTED_FAILURE]);
    for (size_t i = 0; i < check->count; i++)
        render_test_case(&check->cases[i], xml);
    if (is_incomplete) {
        hu_text_printf(xml, "    <testcase classname=\"suite\" name=\"is_complete\">"
                            "<error message=\"unchecked: ");
        hu_render_check_summary(check, xml);
        hu_text_printf(xml, "\"/></testcase>\n");
    }
    const size_t stale = json_array_size(check->stale);
    for (size_t i = 0; i < stale; i++) {
        hu_text_printf(xml, "%sstale: ", i == 0 ? "    <system-out>" : "\n");
        xml_text(xml, json_string_value(json_array_get(check->stale, i)));
    }
    hu_text_printf(xml, "%s  </testsuite>\n</testsuites>\n", stale > 0 ? "</system-out>\n" : "");
}
