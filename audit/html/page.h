/* A report as one HTML page that needs no script and fetches nothing. Every part has a limit on its
 * count and its length; docs/html.md adds them up. */
#ifndef HU_AUDIT_HTML_PAGE_H
#define HU_AUDIT_HTML_PAGE_H

#include "audit/html/gallery.h"
#include "audit/model/render.h"

/* Each gives a finished report its page. The second is for results that stand by themselves. */
hu_status hu_add_model_page(const hu_model_report *about, const hu_gallery *gallery,
                            hu_report *report);
hu_status hu_add_page(const hu_graph *graph, const hu_result *results, size_t count,
                      const hu_gallery *gallery, hu_report *report);

extern const char hu_page_style[];

#endif
