/* Tries an operator's rival readings on a result that fails. docs/causes.md, "Conventions". */
#ifndef HU_AUDIT_CAUSES_CONVENTION_H
#define HU_AUDIT_CAUSES_CONVENTION_H

#include "audit/audit.h"

/* Names those that explain the result, which is then wrong, or passes if they are allowed. */
hu_status hu_find_conventions(hu_context *ctx, const hu_evaluated *evaluated, hu_tensor *got,
                              const hu_declaration *declaration, hu_result *result);

#endif
