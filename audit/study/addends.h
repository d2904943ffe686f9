/* One sum, with its numbers as a format stores them. */
#ifndef HU_AUDIT_STUDY_ADDENDS_H
#define HU_AUDIT_STUDY_ADDENDS_H

#include "audit/study/arithmetic.h"
#include "io/numbers/numbers.h"

/* The result is (alpha * (sum of a * b, and the bias) + beta * late_bias) / divisor. */
typedef struct hu_addends {
    hu_study_format format;
    int64_t count;
    double *a; /* then the bias, or 0 */
    double *b; /* then 1; NULL where there are no products */
    bool has_bias;
    bool is_scaled;
    double alpha;
    double beta;
    double late_bias;
    int64_t divisor;
    int64_t changed; /* how many numbers the format does not hold */
    /* The axes of the terms and the place among the outputs, for orders that depend on them. */
    hu_sum layout;
    int64_t output;
} hu_addends;

/* Free the addends even on failure. */
hu_status hu_addends_of_sum(hu_context *ctx, const hu_sum *sum, int64_t output,
                            const hu_study_format *format, hu_addends *addends);
hu_status hu_addends_of_numbers(hu_context *ctx, const hu_numbers *numbers,
                                const hu_study_format *format, hu_addends *addends);
void hu_addends_free(hu_context *ctx, hu_addends *addends);

/* A view of some terms, with no bias, factor or divisor. */
hu_addends hu_addends_part(const hu_addends *addends, int64_t first, int64_t count);

static inline int64_t hu_leaf_count(const hu_addends *addends)
{
    return addends->count + addends->has_bias;
}

static inline double hu_factor_at(const hu_addends *addends, int64_t leaf)
{
    return addends->b ? addends->b[leaf] : 1;
}

/* Of the terms and the bias. */
void hu_add_leaves(const hu_addends *addends, bool as_magnitudes, hu_accumulator *total);

/* Turns their sum into the result. */
void hu_finish_exactly(const hu_addends *addends, hu_rational *total);

/* "x3", "bias". */
hu_list_text hu_leaf_name(const hu_addends *addends, int64_t leaf);

#endif
