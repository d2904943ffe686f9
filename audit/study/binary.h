/* Numbers lined up in binary, as on a blackboard, with a bar after the last bit that is kept. */
#ifndef HU_AUDIT_STUDY_BINARY_H
#define HU_AUDIT_STUDY_BINARY_H

#include "audit/study/rational.h"
#include "oracle/base/text.h"

enum { HU_MOST_BINARY_ROWS = 8 };

typedef struct hu_binary_row {
    char name[24];
    hu_rational value;  /* whose denominator is a power of two */
    const char *remark; /* or NULL */
} hu_binary_row;

/* The bar is where `format` rounds the row `exact`. */
void hu_render_binary(const hu_binary_row *rows, int count, int exact, const hu_format *format,
                      hu_text *text);

#endif
