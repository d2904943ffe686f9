/* A fixed sample of a sum's elements, each with its error, its allowance, and what it would be on
 * inputs of less precision. */
#ifndef HU_AUDIT_SAMPLE_H
#define HU_AUDIT_SAMPLE_H

#include "audit/allowance.h"
#include "audit/elements.h"
#include "oracle/base/random.h"

/* The most that the RMS of error / allowance may be. */
#define HU_TENSOR_LIMIT 3.0

/* One way to take inputs to a narrower format. */
typedef struct hu_reading {
    hu_rounding rounding;
    bool rounds_a;
    bool rounds_b;
    bool rounds_bias;
} hu_reading;

enum { HU_READINGS = 18 };

/* The commonest come first. */
hu_reading hu_reading_at(int number);

typedef struct hu_sampled {
    int64_t index;
    hu_facts facts;
    double got;
    double error;          /* got - exact */
    double declared_error; /* the least in size over the readings of the declared precision */
    double allowance;      /* in the declared arithmetic */
    double summing;        /* that without the output's rounding */
    double reach;          /* the most that honest sums are off: a few times that, or their bound */
    double loop_errors[HU_LOOPS];
    double norm; /* the root of the terms' squares, divided */
    /* Until it is complete, of these it has only the shift for the first reading of TF32. */
    bool is_complete;
    double shifts[HU_INPUT_RIVALS][HU_READINGS]; /* how far each reading moves the exact value */
} hu_sampled;

/* Holds only elements where everything is finite. */
typedef struct hu_sample {
    int64_t count;
    hu_sampled *elements;
} hu_sample;

/* One from the i-th of `count` equal stretches, at a place that no layout can line up with. */
static inline int64_t hu_sampled_index(hu_random *random, int64_t i, int64_t count, int64_t total)
{
    const int64_t first = i * total / count;
    return first + (int64_t)hu_random_below(random, (uint64_t)((i + 1) * total / count - first));
}

/* Needs a sum with at least one output. Completes only a few elements. Free the sample even on
 * failure. */
hu_status hu_take_sample(const hu_sum_case *audited, hu_sample *sample);
hu_status hu_complete_sample(const hu_sum_case *audited, const hu_sample *sample);

/* Makes `all` a view of the sample and, after it, of the worst element and the suspects. */
hu_status hu_add_suspects(const hu_sum_case *audited, const hu_element_findings *elements,
                          const hu_sample *sample, hu_sample *all);
void hu_sample_free(hu_context *ctx, hu_sample *sample);

/* What rounding the result to the arithmetic's output adds to an allowance. */
double hu_output_allowance(const hu_bound *bound, const hu_facts *facts);

/* Runs plain loops in another arithmetic: errors[i] is the larger error, for sampled element i, of
 * the two in index order. */
hu_status hu_simulate_sample(const hu_sum_case *audited, const hu_sample *sample,
                             const hu_arithmetic *arithmetic, double *errors);

#endif
