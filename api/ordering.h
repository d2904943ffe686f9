/* What the uses of --order ask of each node. */
#ifndef HU_API_ORDERING_H
#define HU_API_ORDERING_H

#include "api/job.h"
#include "audit/report.h"
#include "oracle/orders/chosen.h"

/* Start with all zeros. */
typedef struct hu_ordering {
    hu_chosen_order *chosen; /* for each use */
    size_t count;
    const hu_chosen_order **of_node; /* NULL without --order, and for a node that has no order */
} hu_ordering;

/* A name, a path, or the text of an order file. Free it even on failure. */
hu_status hu_read_chosen_order(hu_context *ctx, const char *text, hu_chosen_order *chosen);

/* Free it even on failure. */
hu_status hu_job_ordering(const hu_job *job, const hu_graph *graph, hu_ordering *ordering);
void hu_ordering_free(hu_context *ctx, hu_ordering *ordering);

/* What an evaluation says of the nodes that it summed in an order: lines of text, and JSON fields.
 */
json_t *hu_report_ordering(const hu_ordering *ordering, const hu_graph *graph,
                           const hu_indices *nodes, hu_text *text);

#endif
