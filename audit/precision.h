/* The tensor test, and the questions about lower precision that a sample can answer. */
#ifndef HU_AUDIT_PRECISION_H
#define HU_AUDIT_PRECISION_H

#include "audit/sample.h"

double hu_tensor_score(const hu_sample *sample);

/* Whether every sampled result is a value of the format. */
bool hu_results_fit(const hu_sample *sample, const hu_format *format);

/* Whether the results show that format, or else the terms would not mostly underflow in it. */
bool hu_could_come_from(const hu_sample *sample, const hu_format *accumulator);

/* How well inputs of a lower precision account for the errors, in their best reading. */
typedef struct hu_hypothesis {
    int reading;
    bool rounds_output; /* every sampled result is a value of that format, so allow for that too */
    double score;
    double explains;
    bool fits;     /* enough to be named, if the result fails */
    bool convicts; /* enough to fail a result that passes otherwise */
} hu_hypothesis;

/* False if the elements that are complete already show that no hypothesis convicts. */
bool hu_could_be_convicted(const hu_sample *sample);

/* Needs a complete sample, as does hu_within_16_bits. */
hu_hypothesis hu_try_hypothesis(const hu_sum_case *audited, const hu_sample *sample,
                                hu_rival rival);

/* Whether the sample shows no way to tell these inputs from their TF32 roundings. */
bool hu_tf32_would_pass(const hu_sum_case *audited, const hu_sample *sample);

/* Whether the errors are such as 16-bit arithmetic of some kind gives. */
hu_status hu_within_16_bits(const hu_sum_case *audited, const hu_sample *sample,
                            const hu_element_findings *elements, bool *within);

#endif
