/* Every result that any order and bracketing of a few terms can give. */
#ifndef HU_AUDIT_STUDY_OUTCOMES_H
#define HU_AUDIT_STUDY_OUTCOMES_H

#include "audit/study/addends.h"

enum { HU_MOST_BRACKETED = 10 }; /* terms, with the bias */

typedef struct hu_outcome {
    double value;
    int64_t trees;   /* that give it with every product rounded; 0 if it takes an FMA */
    char order[128]; /* one that gives it, as audit/study/bracketing.h reads it */
} hu_outcome;

/* Ascending, with NaN last. Start with all zeros, and free `items` even on failure. */
typedef struct hu_outcomes {
    hu_outcome *items;
    size_t count;
    size_t capacity;
    int64_t trees; /* in all; a + b and b + a are one */
} hu_outcomes;

/* Needs from 1 to HU_MOST_BRACKETED terms. */
hu_status hu_list_outcomes(hu_context *ctx, const hu_addends *addends, hu_outcomes *outcomes);

#endif
