/* What reordering does to one sum: the findings of `halfulp orders`. */
#ifndef HU_AUDIT_STUDY_STUDY_H
#define HU_AUDIT_STUDY_STUDY_H

#include "audit/study/growth.h"
#include "audit/study/options.h"
#include "audit/study/outcomes.h"
#include "audit/study/spread.h"
#include "audit/study/trace.h"

/* The sum in one format. */
typedef struct hu_panel {
    hu_addends addends;
    hu_rational exact;
    double right; /* that, rounded once */
    double condition;
    double bound; /* on the error of any order, if nothing overflows */
    bool can_overflow;
    double results[HU_MOST_METHODS][2]; /* of each method, and of that with FMA */
    size_t different;                   /* among those */
    hu_spread shuffles;
    hu_spread arrivals;   /* none for a very short sum */
    hu_outcomes outcomes; /* none for a long one */
} hu_panel;

/* Set the first group, and leave the rest zero. Do not move it. */
typedef struct hu_study {
    hu_context *ctx;
    const hu_study_options *options;
    uint64_t seed;
    bool wants_figures;
    const hu_method *asked; /* orders to add to the table; the last is the one that is traced */
    size_t asked_count;
    /* The subject is one of these two. */
    const hu_numbers *numbers;
    const hu_sum *sum;
    int64_t output;
    const hu_format *format; /* the sum's own */
    const char *subject;     /* "y[0,3] of conv2d", or NULL for plain numbers */
    const char *remarks;     /* whole lines, or NULL */
    json_t *element;         /* where the sum is, or NULL; it stays the caller's */

    hu_rational given; /* the exact result, before a format stores the numbers */
    hu_methods methods;
    hu_panel panels[HU_MOST_PANELS];
    int panel_count;
    const hu_panel *leading; /* the first in which the order matters: it is traced and drawn */
    const hu_method *traced;
    hu_trace trace;
    hu_growth growth;
} hu_study;

/* Free the study even on failure. */
hu_status hu_run_study(hu_study *study);
void hu_study_free(hu_study *study);

/* Of a sample of the outputs, the first on which the most orders differ. `sampled` is its size. */
hu_status hu_choose_output(hu_context *ctx, const hu_sum *sum, const hu_study_format *format,
                           int64_t *output, int64_t *sampled);

static inline bool hu_has_fused_column(const hu_study *study)
{
    return study->panels->addends.b != NULL;
}

/* Steps from the correctly rounded result: "0", "+3", "-1,024", or "-" for a NaN. */
hu_list_text hu_steps_text(const hu_panel *panel, double value);

/* Its first line is the finding. */
void hu_render_study(const hu_study *study, hu_text *text);
json_t *hu_json_study(const hu_study *study);

/* These need a study that wants a trace or figures. */
void hu_render_trace(const hu_study *study, hu_text *text);
json_t *hu_json_trace(const hu_study *study);

#endif
