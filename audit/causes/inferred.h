/* Faults that no catalogue lists, worked out from the faulty elements themselves. docs/causes.md,
 * "Inferred faults", gives the rules. */
#ifndef HU_AUDIT_CAUSES_INFERRED_H
#define HU_AUDIT_CAUSES_INFERRED_H

#include "audit/audit.h"
#include "oracle/base/text.h"

/* A failing result, with its list of failing elements. */
typedef struct hu_suspect {
    hu_context *ctx;
    const hu_evaluated *evaluated;
    hu_tensor *got; /* row-major and aligned; its shape may be wrong */
    const hu_declaration *declaration;
    hu_result *result;
} hu_suspect;

hu_status hu_infer_faults(const hu_suspect *suspect);

/* ---- Shared with the finders ---- */

/* What `explains` is at most, unless the whole result passes. */
#define HU_NOT_ALL 0.99

hu_status hu_infer_divisors(const hu_suspect *suspect);
hu_status hu_infer_missing_terms(const hu_suspect *suspect);
hu_status hu_infer_source(const hu_suspect *suspect);

/* Picks up to `most` of the failing elements, or of all where none fails alone, and gives how many.
 */
int hu_pick_failing(const hu_suspect *suspect, int most, int64_t *indices);

/* Judges the result as that of another sum. `trial` is zero, but perhaps for `failing`. */
hu_status hu_try_sum(const hu_suspect *suspect, const hu_sum *sum, hu_result *trial);

/* The weight of the last bit of finite x that is set; 0 for 0. Round numbers agree by chance. */
double hu_last_bit(double x);

/* Takes over `text`, even on failure. A cause that explains all makes the result wrong. */
hu_status hu_name_inferred(const hu_suspect *suspect, hu_cause_id id, double explains,
                           bool is_tentative, hu_text *text);

#endif
