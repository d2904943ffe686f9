/* Exact numbers, and their digits. */
#ifndef HU_AUDIT_STUDY_RATIONAL_H
#define HU_AUDIT_STUDY_RATIONAL_H

#include <jansson.h>

#include "oracle/accumulator.h"
#include "oracle/exact.h"

typedef struct hu_rational {
    mpq_t value;
    double special; /* the number, if it is Inf or NaN; else 0 */
} hu_rational;

/* As zero. */
void hu_rational_init(hu_rational *x);
void hu_rational_clear(hu_rational *x);

void hu_rational_set_total(hu_rational *x, const hu_accumulator *total);
void hu_rational_set_product(hu_rational *x, double a, double b);

/* Adds a * b, or a multiple of another. */
void hu_rational_add_product(hu_rational *x, double a, double b);
void hu_rational_add(hu_rational *x, int sign, const hu_rational *other);

/* Multiplies by factor / divisor. */
void hu_rational_scale(hu_rational *x, double factor, int64_t divisor);

/* The exact sum of `spellings`, as io/numbers/ gives them. */
hu_status hu_rational_add_spellings(hu_context *ctx, hu_rational *x, const char *spellings);

double hu_rational_value(const hu_rational *x);

const char *hu_special_text(double value);

/* In decimal; after `digits` digits it is cut off with dots. */
hu_list_text hu_rational_text(const hu_rational *x, int digits);

/* {"decimal", "fraction"}; the second is null for Inf and NaN. */
json_t *hu_json_rational(hu_context *ctx, const hu_rational *x);

#endif
