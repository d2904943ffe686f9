/* Finds the causes of a result that has been judged. */
#ifndef HU_AUDIT_CAUSES_EXPLAIN_H
#define HU_AUDIT_CAUSES_EXPLAIN_H

#include "audit/audit.h"

/* For a result that is not exact. `evaluated` is the reading that it was judged under, and `got` is
 * row-major and aligned; its shape may be wrong. */
hu_status hu_explain(hu_context *ctx, const hu_evaluated *evaluated, hu_tensor *got,
                     const hu_declaration *declaration, hu_result *result);

#endif
