/* The alternatives that a value of a suite stands for. */
#ifndef HU_GOLDEN_EXPAND_BRACES_H
#define HU_GOLDEN_EXPAND_BRACES_H

#include "golden/case.h"

/* Of one value, and of a whole suite. */
enum { HU_MOST_COMBINATIONS = 200000 };

/* A new array of strings, with null for what is left out. An array of numbers is one alternative
 * if `is_list`. `variables` is an object of strings, for {name}; or NULL. */
hu_status hu_alternatives(hu_context *ctx, const json_t *value, bool is_list,
                          const json_t *variables, json_t **alternatives);

#endif
