/* Matches the tensors of a dump to a graph's. */
#ifndef HU_API_MATCH_H
#define HU_API_MATCH_H

#include "api/bind.h"
#include "audit/model/findings.h"

/* Fills in the runner's `dumped` and `unmatched`, for the sample that `bound` is set to. */
hu_status hu_match_dump(const hu_job *job, const hu_bound_job *bound, const hu_argument *got,
                        const hu_tensor_list *tensors, hu_runner *runner);

#endif
