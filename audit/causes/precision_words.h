/* The words for precision causes that more than one finder names. */
#ifndef HU_AUDIT_CAUSES_PRECISION_WORDS_H
#define HU_AUDIT_CAUSES_PRECISION_WORDS_H

#include "audit/result.h"

#define HU_TOO_FEW_OUTPUTS "Too few outputs show it to rule out another cause"

static inline hu_cause *hu_newest_cause(hu_result *result)
{
    return &result->causes[result->cause_count - 1];
}

/* Makes it tentative, and says why in a last sentence, unless it is already. */
void hu_doubt_cause(hu_cause *cause, const char *why);

/* The same, and makes it a resemblance. */
void hu_call_resemblance(hu_cause *cause, const char *why);

/* Removes the resemblances, if another cause accounts for all that fails. */
void hu_drop_resemblances(hu_result *result);

/* Has each cause that shares its group say so. */
void hu_mention_alternatives(hu_result *result);

/* Adds the causes of `from` to those of `to`. */
void hu_copy_causes(const hu_result *from, hu_result *to);

void hu_name_truncated_output(const hu_format *format, hu_result *result);

/* `what` is "inputs", "results" or the like. */
void hu_name_flushing(const char *what, hu_result *result);

/* `step` is what the replayed loop truncates, or NULL if only the errors' signs show it. */
void hu_name_truncation(double explains, const char *step, hu_result *result);

#endif
