/* The reports on a black box, and on one tree of an order. */
#ifndef HU_AUDIT_REVEAL_RENDER_H
#define HU_AUDIT_REVEAL_RENDER_H

#include "audit/report.h"
#include "audit/reveal/box.h"
#include "audit/reveal/finding.h"

/* Its JSON has the member "revealed", and is an order file if there is an order. That gets its name
 * and description here. */
hu_status hu_report_finding(const hu_box *box, const char *operator_name, hu_finding *finding,
                            hu_report **report);

/* The text and the page are drawings, and the JSON has the outline. */
hu_status hu_report_tree(const hu_stored_order *stored, int64_t tree, int most_rows,
                         hu_report **report);

#endif
