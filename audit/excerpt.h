/* A small part of a function's result, as a case of its own. */
#ifndef HU_AUDIT_EXCERPT_H
#define HU_AUDIT_EXCERPT_H

#include "audit/standard.h"

/* It points into itself, so it must not move. */
typedef struct hu_excerpt {
    bool exists;
    hu_function_case audited;
    hu_evaluated evaluated;
    hu_meaning meaning;
    hu_tensor *inputs[HU_MAX_INPUTS];
    hu_tensor *reference;
    hu_tensor *got;
} hu_excerpt;

/* Of a few hundred elements around one, or its plane. There is none where the whole is that small,
 * or where the operator gives other bits on a part of its inputs than on the whole. Free it even on
 * failure. */
hu_status hu_excerpt_around(const hu_function_case *whole, int64_t index, hu_excerpt *excerpt);
void hu_excerpt_free(hu_excerpt *excerpt);

#endif
