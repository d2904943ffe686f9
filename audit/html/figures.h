/* A portrait as figures of a page. Each needs a portrait that has elements. */
#ifndef HU_AUDIT_HTML_FIGURES_H
#define HU_AUDIT_HTML_FIGURES_H

#include "audit/html/portrait.h"
#include "oracle/base/text.h"

void hu_html_histogram(hu_text *page, const hu_portrait *portrait);
void hu_html_map(hu_text *page, const hu_portrait *portrait);
void hu_html_worst_elements(hu_text *page, const hu_portrait *portrait);

#endif
