/* Whether all elements of a marked result fit a hypothesis. */
#ifndef HU_AUDIT_MATCHING_H
#define HU_AUDIT_MATCHING_H

#include "audit/marking.h"

/* What a result has that a hypothesis could be tested on. */
typedef enum hu_evidence {
    HU_NO_NUMBERS,    /* only Inf and NaN */
    HU_ONLY_ZEROS,    /* and those */
    HU_RIGHT_NUMBERS, /* others too, but none of them is outside */
    HU_WRONG_NUMBERS
} hu_evidence;

hu_evidence hu_marking_evidence(const hu_marking *judged);

/* Whether every element is what the standard gives, truncated to the format. */
bool hu_marking_all_cut(const hu_marking *judged, const hu_standard *standard,
                        const hu_format *format);

typedef enum hu_match {
    HU_NO_MATCH,
    HU_MATCH,
    HU_MATCH_WITH_OUTPUT,
    HU_MATCH_WITH_CUT_OUTPUT
} hu_match;

/* Whether every element is what a manner that rounds inputs gives, perhaps with the output rounded
 * or truncated likewise. */
hu_status hu_marking_match(const hu_marking *judged, const hu_manner *manner, hu_match *match);

#endif
