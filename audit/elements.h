/* The test of each element of a sum against its bound. */
#ifndef HU_AUDIT_ELEMENTS_H
#define HU_AUDIT_ELEMENTS_H

#include "audit/case.h"
#include "oracle/fast/compare_kernels.h"

/* Arithmetics of less precision, which might explain a failure. */
typedef enum hu_rival {
    HU_RIVAL_TF32,
    HU_RIVAL_FLOAT16,
    HU_RIVAL_BFLOAT16,
    HU_INPUT_RIVALS, /* those above round the inputs, and accumulate in float32 */
    HU_RIVAL_FLOAT16_ACCUMULATOR = HU_INPUT_RIVALS,
    HU_RIVAL_BFLOAT16_ACCUMULATOR,
    HU_RIVALS
} hu_rival;

hu_arithmetic hu_rival_arithmetic(hu_rival rival, const hu_format *output);

enum { HU_SUSPECTS = 16 };

/* An element that is outside a bound. */
typedef struct hu_outlier {
    hu_facts facts;
    double size; /* of its error */
} hu_outlier;

typedef struct hu_element_findings {
    int64_t outside;               /* of the declared bound, with the next two */
    int64_t overflowed;            /* Inf or NaN, where a partial sum can overflow */
    int64_t unexplained_specials;  /* any other mismatch of Inf or NaN */
    int64_t float16_overflows;     /* those of the last that a pass through float16 can give */
    int64_t float16_sum_overflows; /* of both kinds, those that only float16 sums can give */
    int64_t padding_skipped;       /* these three pass */
    int64_t gaps_multiplied;
    int64_t rounded_before_bias;
    bool breaks[HU_RIVALS];         /* some finite element is outside that arithmetic's bound too */
    hu_outlier breaches[HU_RIVALS]; /* one such */

    /* Some finite elements outside the bound, each as its index + 1; or 0. */
    int64_t suspects[HU_SUSPECTS];
    int64_t worst; /* the element that uses most of its bound, or -1 */
    double worst_share;
    double worst_bound;

    double moments[HU_MOMENTS];
} hu_element_findings;

/* Needs a sum with at least one output. */
hu_status hu_test_elements(const hu_sum_case *audited, hu_element_findings *findings);

#endif
