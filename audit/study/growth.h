/* How each method's error grows with the length of a sum, on stretches of the same terms. */
#ifndef HU_AUDIT_STUDY_GROWTH_H
#define HU_AUDIT_STUDY_GROWTH_H

#include "audit/study/adding.h"

enum { HU_MOST_LENGTHS = 56 };

typedef struct hu_growth {
    int count;
    int64_t lengths[HU_MOST_LENGTHS];
    int64_t stretches[HU_MOST_LENGTHS]; /* of each length, one after another from the first term */
    /* The root mean square over those of error / (sum of the terms' magnitudes). Not finite if a
     * sum overflows. Only for methods that have `any_length`. */
    double errors[HU_MOST_METHODS][HU_MOST_LENGTHS];
} hu_growth;

hu_status hu_measure_growth(hu_context *ctx, const hu_addends *addends, const hu_methods *methods,
                            hu_growth *growth);

#endif
