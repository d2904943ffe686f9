/* The causes that name rival readings. */
#ifndef HU_AUDIT_CAUSES_CONVENTION_TEXT_H
#define HU_AUDIT_CAUSES_CONVENTION_TEXT_H

#include "audit/audit.h"
#include "ops/rivals/offers.h"

enum { HU_MOST_SLIPS = 2 };

/* A reading, and the slips that lead to it. */
typedef struct hu_candidate {
    hu_variant variant;
    hu_slip slips[HU_MOST_SLIPS];
    int slip_count;
    double score;
    bool was_tried;
} hu_candidate;

/* For readings that each explain the whole result. `judged` is its verdict under the first, which
 * passes or has a named lack of precision. */
hu_status hu_name_conventions(hu_context *ctx, const hu_candidate *const *fitting, int count,
                              const hu_result *judged, const hu_declaration *declaration,
                              hu_result *result);

/* For a single slip that explains only the share `explains`, and leaves `left` elements failing. */
hu_status hu_name_partial_convention(hu_context *ctx, const hu_candidate *candidate,
                                     double explains, int64_t left, hu_result *result);

#endif
