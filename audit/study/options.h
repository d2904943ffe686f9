/* What a user can ask of a study. */
#ifndef HU_AUDIT_STUDY_OPTIONS_H
#define HU_AUDIT_STUDY_OPTIONS_H

#include "audit/study/arithmetic.h"
#include "io/numbers/numbers.h"

enum { HU_MOST_PANELS = 4 };

/* All zeros are the defaults. */
typedef struct hu_study_options {
    hu_study_format formats[HU_MOST_PANELS];
    int format_count;
    int64_t shuffles;
    bool wants_trace;
    int64_t steps;
    hu_column_options column;
} hu_study_options;

#endif
