/* Matches the names in users' files to a graph's. */
#ifndef HU_API_NAMES_H
#define HU_API_NAMES_H

#include "api/job.h"

/* Refuses a --map that names no tensor of the graph. */
hu_status hu_check_maps(const hu_job *job, const hu_graph *graph);

/* The value that --map pairs with the name, else the one that has it; or HU_NONE. */
int hu_value_named(const hu_job *job, const hu_graph *graph, const char *name);

/* A graph's values, in chains by the letters and digits of their names. */
typedef struct hu_near_names {
    const hu_graph *graph;
    int *links; /* the first value of each of `value_count` + 1 chains, then each value's next */
} hu_near_names;

/* Free `links`, with hu_free. */
hu_status hu_near_names_new(const hu_graph *graph, hu_near_names *near);

/* The only value whose name is the same but for punctuation, which file names lose; or HU_NONE. */
int hu_value_nearly_named(const hu_near_names *near, const char *name);

/* Refuses more names without a middle than can be looked for in the graph's in good time. */
hu_status hu_check_cut_names(const hu_graph *graph, const hu_tensor_list *tensors);

/* N, for a name that is "arr_N" or `stem`, "_" and N; else HU_NONE. */
int hu_position_in_name(const char *name, const char *stem);

#endif
