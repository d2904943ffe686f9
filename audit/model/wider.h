/* A runtime may keep float32 between 16-bit nodes and dump rounded copies. A node's real inputs are
 * then known only to half a step. docs/models.md gives the test. */
#ifndef HU_AUDIT_MODEL_WIDER_H
#define HU_AUDIT_MODEL_WIDER_H

#include "audit/audit.h"

/* Lets a failing result pass if that explains it. `is_copy` has an entry for each input. */
hu_status hu_try_wider_inputs(hu_context *ctx, const hu_evaluated *evaluated, const bool *is_copy,
                              const hu_format *declared, const hu_tensor *got, hu_result *result);

/* Whether `got` is the unrounded result `wide`, rounded. Where the node does not round, each
 * element must be just that, or else equal the reference. */
bool hu_follows_wide(const hu_tensor *wide, const hu_tensor *reference, bool rounds,
                     const hu_format *declared, const hu_tensor *got);

/* A float64 tensor that rounds to `copy`: `wide` where that does, or nearly does, and else `copy`.
 */
hu_status hu_confine(hu_context *ctx, const hu_tensor *wide, const hu_tensor *copy,
                     const hu_format *declared, hu_tensor **confined);

void hu_name_wider_intermediate(hu_result *result);

#endif
