/* The causes that name the liberties a result has taken. */
#ifndef HU_AUDIT_LIBERTIES_H
#define HU_AUDIT_LIBERTIES_H

#include "audit/result.h"
#include "ops/liberty.h"

hu_cause_id hu_cause_of_liberty(hu_liberty liberty);

/* taken[liberty] counts the elements that took it. */
void hu_name_liberties(const int64_t taken[HU_LIBERTIES], hu_result *result);

/* For a result in which every element that differs has taken a liberty. */
void hu_decide_by_liberties(hu_result *result);

/* For a result that was judged under another reading of the operator. */
void hu_name_reading(hu_liberty reading, hu_result *result);

#endif
