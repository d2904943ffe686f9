/* Scores a reading on a few elements of a result, so that only a likely one is run in full. */
#ifndef HU_AUDIT_CAUSES_CONVENTION_SCREEN_H
#define HU_AUDIT_CAUSES_CONVENTION_SCREEN_H

#include "audit/audit.h"
#include "ops/rivals/offers.h"

enum { HU_MOST_PROBES = 32 };

typedef struct hu_screen {
    hu_context *ctx;
    const hu_evaluated *evaluated;
    const hu_tensor *got;
    int count;
    int64_t probes[HU_MOST_PROBES]; /* positions in `got` */
    double typical;                 /* the mean size of its values there */
} hu_screen;

/* Chooses the probes, most of them among the elements that fail. */
hu_screen hu_screen_for(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *got,
                        const hu_result *result);

void hu_screen_add(hu_screen *screen, int64_t position);

/* `got` as a view with the meaning's shape. False if the variant does not give got's shape. */
bool hu_view_as_computed(const hu_variant *variant, const hu_meaning *meaning, const hu_tensor *got,
                         hu_tensor *view);

/* The mean of the probes' relative errors, each at most 1, for a variant that gives got's shape.
 * It stops as soon as that is sure to be over `limit`. */
hu_status hu_screen_score(const hu_screen *screen, const hu_variant *variant,
                          const hu_meaning *meaning, double limit, double *score);

#endif
