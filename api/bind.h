/* A job with its inputs read and matched: by name, else by position. */
#ifndef HU_API_BIND_H
#define HU_API_BIND_H

#include "api/slots.h"

typedef struct hu_bound_job {
    const hu_graph *graph; /* the job's model, or `single` */
    hu_graph single;       /* of an operator, whose attributes stay the job's */
    hu_slots slots;
    int first_sample;
    int samples;
    hu_tensor **inputs; /* [sample][slot], NULL where there is none */
    hu_tensor **given;  /* for each value of the graph; see hu_bound_sample */
} hu_bound_job;

/* With `shapes_only`, an input that is not given stands in as the model declares it, with
 * `unknown_length` for each length that is open; 0 makes that an error. */
typedef struct hu_bind_options {
    bool shapes_only;
    int64_t unknown_length;
} hu_bind_options;

/* Release it even on failure. */
hu_status hu_job_bind(hu_job *job, hu_bind_options options, hu_bound_job *bound);
void hu_bound_job_release(hu_bound_job *bound);

/* Sets `given` to the constants and one sample's inputs, counted from the first that was bound. */
void hu_bound_sample(hu_bound_job *bound, int sample);

/* The one node of an operator. */
hu_status hu_bound_meaning(const hu_bound_job *bound, int output, hu_meaning *meaning);

#endif
