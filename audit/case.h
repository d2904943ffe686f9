/* A sum under audit, and the exact facts about one of its elements. */
#ifndef HU_AUDIT_CASE_H
#define HU_AUDIT_CASE_H

#include <math.h>

#include "audit/bound.h"
#include "oracle/sum.h"

typedef struct hu_sum_case {
    hu_context *ctx;
    const hu_sum *sum;
    hu_tensor *const *inputs; /* that the sum reads; NULL for one that is absent */
    int input_count;
    const hu_tensor *reference; /* both are row-major, and of one type and shape */
    const hu_tensor *got;
    hu_arithmetic declared;
    uint8_t *failing; /* as in hu_result */
} hu_sum_case;

static inline double hu_case_got(const hu_sum_case *audited, int64_t index)
{
    return hu_load_real(audited->got->data, audited->got->dtype, index);
}

static inline double hu_case_reference(const hu_sum_case *audited, int64_t index)
{
    return hu_load_real(audited->reference->data, audited->reference->dtype, index);
}

/* The most that alpha or beta magnifies an error, which is at least 1; but 0 without them. */
static inline double hu_sum_gain(const hu_sum *sum)
{
    return sum->is_scaled ? fmaxf(1, fmaxf(fabsf(sum->alpha), fabsf(sum->beta))) : 0;
}

/* Float64 sums are good enough to judge float32 arithmetic by, but not float64's own. */
bool hu_float64_suffices(const hu_sum_case *audited);

/* An element and the result that is judged. */
typedef struct hu_examined {
    hu_facts facts; /* of the finite terms */
    double special; /* the result, if a term or the divisor makes it Inf or NaN; else 0 */
    double error;   /* got - exact, scaled as the facts are; not finite where got is not */
} hu_examined;

/* Goes through the element's terms in exact arithmetic. */
hu_examined hu_examine(const hu_sum_case *audited, int64_t index, bool skip_padding);

typedef void (*hu_examined_fn)(void *shared, int worker, int64_t index, const hu_examined *element);

/* Examines every element of a running sum, in linear time; in float64 where that suffices. */
hu_status hu_examine_running(const hu_sum_case *audited, hu_examined_fn visit, void *shared);

/* Whether a tap of a transposed sum that has no term in this element is Inf or NaN. */
bool hu_has_special_gap(const hu_sum_case *audited, int64_t index);

/* The largest finite magnitude in a tensor of floats, and among the inputs, all of which it reads.
 */
double hu_largest_finite(const hu_tensor *tensor);
double hu_largest_input(const hu_sum_case *audited);

#endif
