/* The verdict on a function. */
#ifndef HU_AUDIT_FUNCTION_AUDIT_H
#define HU_AUDIT_FUNCTION_AUDIT_H

#include "audit/audit.h"

/* Completes a result that is `exact` so far, and whose comparison with the reference is filled in.
 * `got` is row-major. */
hu_status hu_audit_function(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *got,
                            const hu_declaration *declaration, hu_result *result);

/* The distance that one element is allowed in the tensors' own precision; NaN if it has none. */
hu_status hu_function_limit_at(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *got,
                               int64_t index, double *limit);

#endif
