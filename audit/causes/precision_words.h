/* The words for precision causes that more than one finder names. */
#ifndef HU_AUDIT_CAUSES_PRECISION_WORDS_H
#define HU_AUDIT_CAUSES_PRECISION_WORDS_H

#include "audit/result.h"

#define HU_TOO_FEW_OUTPUTS "Too few outputs show it to rule out another cause"

/* Adds a last sentence to the newest cause, and makes it tentative. */
void hu_doubt_cause(hu_result *result, const char *why);

/* Has each cause that shares its group say so. */
void hu_mention_alternatives(hu_result *result);

void hu_name_truncated_output(const hu_format *format, hu_result *result);

/* `what` is "inputs", "results" or the like. */
void hu_name_flushing(const char *what, hu_result *result);

/* `step` is what the replayed loop truncates, or NULL if only the errors' signs show it. */
void hu_name_truncation(double explains, const char *step, hu_result *result);

#endif
