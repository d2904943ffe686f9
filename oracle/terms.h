/* The terms of one output element, one at a time and in their logical order: the definition of
 * what a hu_sum means. */
#ifndef HU_ORACLE_TERMS_H
#define HU_ORACLE_TERMS_H

#include "oracle/sum.h"

/* Where an output element's first term lies, and what else goes into it. */
typedef struct hu_element {
    int64_t offsets[HU_ROLES];
    int64_t positions[HU_MAX_WINDOWS];
    double bias;   /* without beta; 0 where there is none */
    int64_t terms; /* places that hu_next_place goes through */
    int64_t divisor;
} hu_element;

hu_element hu_element_at(const hu_sum *sum, int64_t output);

typedef struct hu_term {
    double a; /* without alpha */
    double b;
    bool is_padding;
} hu_term;

typedef struct hu_terms {
    const hu_context *ctx;
    const hu_sum *sum;
    hu_element at;
    int64_t remaining;
    int64_t index[HU_MAX_RANK];
} hu_terms;

hu_terms hu_terms_of(const hu_context *ctx, const hu_sum *sum, const hu_element *element);

/* False after the last term, or once cancellation is requested. The bias is not listed. */
bool hu_next_term(hu_terms *terms, hu_term *term);

/* The same, but a tap of a transposed sum that has no term is listed too, as padding. */
bool hu_next_place(hu_terms *terms, hu_term *term);

/* The outputs of a running sum that share their terms. Step k of the row is the output
 * first + k * stride. */
typedef struct hu_running_row {
    int64_t first;
    int64_t stride;
    int64_t offset; /* of term 0, in `a` */
} hu_running_row;

/* Each needs a running sum with outputs. */
int64_t hu_running_rows(const hu_sum *sum);
hu_running_row hu_running_row_at(const hu_sum *sum, int64_t row);

/* The term that output `step` has and the output before it lacks; 0 if there is none. */
static inline double hu_running_term(const hu_sum *sum, const hu_running_row *row, int64_t step)
{
    const hu_operand *a = &sum->operands[HU_ROLE_A];
    const int64_t term = step - sum->running.exclusive;
    return term < 0 ? 0
                    : hu_load_real(a->data, a->dtype,
                                   row->offset + term * sum->term_axes[0].strides[HU_ROLE_A]);
}

#endif
