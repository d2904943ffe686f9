/* A function whose outputs were cut off, or whose subnormals became zero. */
#ifndef HU_AUDIT_CAUSES_PRECISION_FUNCTION_H
#define HU_AUDIT_CAUSES_PRECISION_FUNCTION_H

#include "audit/marking.h"

/* With fewer elements that fail, a cause is tentative. */
enum { HU_TELLING_FAILURES = 8 };

#define HU_ONLY_LOST_VALUES "Only zeros, Inf or NaN show it, and other faults give those too"

/* Adds at most one cause to a result that has none. `screen` is an excerpt, or NULL. */
hu_status hu_find_lost_outputs(const hu_marking *judged, const hu_marking *screen,
                               hu_result *result);

#endif
