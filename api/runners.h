/* A job's results to judge, read and matched to the graph's tensors. */
#ifndef HU_API_RUNNERS_H
#define HU_API_RUNNERS_H

#include "api/bind.h"
#include "audit/model/findings.h"

/* Start with all zeros. */
typedef struct hu_runners {
    hu_dump *dumps; /* one for each --got */
    size_t dump_count;
    hu_runner *items; /* [sample][label] */
    int labels;
    int samples;
} hu_runners;

/* Free them even on failure. */
hu_status hu_read_runners(const hu_job *job, hu_bound_job *bound, hu_runners *runners);
void hu_runners_free(hu_context *ctx, hu_runners *runners);

#endif
