/* The report on a GPU run. */
#ifndef HU_AUDIT_RENDER_GPU_H
#define HU_AUDIT_RENDER_GPU_H

#include "audit/report.h"
#include "ops/graph.h"

/* The results of one tensor and sample are adjacent. */
hu_status hu_report_gpu(const hu_graph *graph, const hu_machine *machine, const hu_result *results,
                        size_t count, hu_report **report);

#endif
