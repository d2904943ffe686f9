/* The report on a graph's audit. docs/reports.md lists the JSON's keys. */
#ifndef HU_AUDIT_MODEL_RENDER_H
#define HU_AUDIT_MODEL_RENDER_H

#include "audit/model/findings.h"
#include "audit/report.h"

typedef struct hu_model_report {
    const hu_findings *findings;
    const hu_runner *runners; /* by sample; each sample has the same labels in the same order */
    int labels;
    int samples;
    const char *extracted; /* the folder that the exhibit was written to, or NULL */
} hu_model_report;

hu_status hu_report_model(const hu_model_report *about, hu_report **report);

/* One sentence on a label or, for NULL, on all. */
void hu_render_model_summary(const hu_model_report *about, const char *label, hu_text *text);
void hu_render_model_text(const hu_model_report *about, hu_text *text);

hu_verdict hu_model_verdict(const hu_findings *findings, const char *label);

/* How many of a label's layers are in its dump, or not, over all samples. */
int64_t hu_count_layers(const hu_findings *findings, const char *label, bool in_dump);

#endif
