/* Plain loops in an arithmetic of choice, run on single elements to see whether they give a result.
 */
#ifndef HU_AUDIT_CAUSES_PRECISION_LOOP_H
#define HU_AUDIT_CAUSES_PRECISION_LOOP_H

#include "audit/causes/precision_clues.h"

enum { HU_MOST_LOOP_LANES = 32 };

/* The terms are taken in index order. With neither `block` nor `lanes` there is one partial sum. */
typedef struct hu_loop_form {
    const hu_format *inputs; /* or NULL */
    hu_reading reading;
    const hu_format *products; /* NULL where they are fused */
    hu_rounding product_rounding;
    const hu_format *partial; /* these two are NULL where the sums are wide */
    const hu_format *total;   /* of the partial sums */
    hu_rounding rounding;
    int block; /* the terms in each partial sum */
    int lanes; /* or so many partial sums take a term in turn */
    bool bias_first;
    bool flushes_inputs;
    bool flushes_products;
    bool flushes_sums;
} hu_loop_form;

typedef struct hu_loop_runner {
    hu_gatherer gatherer;
    hu_plan plan;
    const hu_clues *clues;
    hu_picks picks;
    int64_t gathered;
    int64_t budget; /* terms, which keeps a search within a few times the sample's own cost */
} hu_loop_runner;

/* Free it even on failure, and do not move it. */
hu_status hu_runner_start(const hu_clues *clues, hu_loop_runner *runner);
void hu_runner_free(hu_loop_runner *runner);

/* Makes the gatherer hold the element's terms. */
hu_gatherer *hu_runner_gather(hu_loop_runner *runner, const hu_sampled *element);

/* What the loop gives, before any rounding to the output. */
double hu_loop_value(hu_loop_runner *runner, const hu_loop_form *form, const hu_sampled *element);

typedef struct hu_loop_match {
    int tried;
    int missed;
    int telling; /* elements that it gives and `honest` does not */
    double bits; /* of evidence, against a coincidence */
} hu_loop_match;

/* Whether the loop gives nearly all the picked elements, among them some that `honest` does not. */
bool hu_loop_matches(hu_loop_runner *runner, const hu_loop_form *form, const hu_loop_form *honest,
                     hu_loop_match *match);

static inline bool hu_match_convicts(const hu_loop_match *match)
{
    return match->bits >= HU_CONVICTING_BITS && match->telling >= 12;
}

#endif
