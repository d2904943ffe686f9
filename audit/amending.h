/* Further chances for the elements of a function that are outside their limits. */
#ifndef HU_AUDIT_AMENDING_H
#define HU_AUDIT_AMENDING_H

#include "audit/marking.h"

/* Gives the elements outside another chance, in a manner that has an arithmetic, and takes those
 * that it helps off *outside. */
hu_status hu_marking_amend(hu_marking *judged, const hu_manner *manner, int64_t *outside);

/* Marks the elements outside that are Inf or NaN where a plain implementation's are too, with or
 * without its shortcuts, and counts again. */
hu_status hu_marking_find_overflows(hu_marking *judged);

/* The same for those that are what an overflowed variance leaves of their row, or NaN there. */
hu_status hu_marking_find_saturated(hu_marking *judged);

/* If a one-pass variance can have magnified every element that is outside, marks them so, and
 * counts again. */
hu_status hu_marking_find_lost_variances(hu_marking *judged);

#endif
