/* A runtime may keep float32 between 16-bit nodes and dump rounded copies. A node's real inputs are
 * then known only to half a step. docs/models.md gives the test. */
#ifndef HU_AUDIT_MODEL_WIDER_H
#define HU_AUDIT_MODEL_WIDER_H

#include "audit/audit.h"

/* Lets a failing result pass if that explains it. `is_copy` has an entry for each input. */
hu_status hu_try_wider_inputs(hu_context *ctx, const hu_evaluated *evaluated, const bool *is_copy,
                              const hu_format *declared, const hu_tensor *got, hu_result *result);

void hu_name_wider_intermediate(hu_result *result);

#endif
