/* What `orders` is about: a list of numbers, or one element of a summing node. */
#ifndef HU_API_STUDY_SUBJECT_H
#define HU_API_STUDY_SUBJECT_H

#include "api/bind.h"
#include "audit/study/study.h"
#include "ops/sweep.h"

/* Start with all zeros, and do not move it. */
typedef struct hu_study_subject {
    hu_text name;
    hu_text remarks;
    json_t *element;
    hu_numbers numbers;
    hu_tensor *tensor; /* of numbers that came as one */
    hu_meaning meaning;
    bool is_bound;
    hu_bound_job bound;
    hu_need *wanted;
    hu_sweep sweep;
} hu_study_subject;

/* Each sets the study's subject, which points into this one. Free it even on failure. A list
 * whose first file holds a model becomes a job of that model. */
hu_status hu_study_numbers(hu_job *job, hu_study_subject *subject, hu_study *study);
hu_status hu_study_element(hu_job *job, hu_study_subject *subject, hu_study *study);

#endif
