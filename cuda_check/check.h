/* What the folder offers: the tables of a graph's nodes, and the self-test. */
#ifndef HU_CUDA_CHECK_CHECK_H
#define HU_CUDA_CHECK_CHECK_H

#include "audit/html/gallery.h"
#include "ops/graph.h"

enum { HU_USUAL_RUNS = 5, HU_MOST_RUNS = 1000 };

typedef struct hu_gpu_options {
    /* Comma-separated row names, or shell patterns or first words of them; NULL means every row. */
    const char *variants;
    const char *save_folder; /* or NULL */
    int runs;                /* of each row: at least 2 */
    hu_gallery *gallery;     /* that each row is offered to */
    bool wants_page;
    const struct hu_chosen_order *const *orders; /* to replay, as a sweep takes them */
} hu_gpu_options;

typedef struct hu_gpu_check hu_gpu_check;

/* Refuses a graph that halfulp cannot evaluate. Free the check even on failure. */
hu_status hu_gpu_check_new(const hu_graph *graph, const hu_gpu_options *options,
                           hu_gpu_check **check);
void hu_gpu_check_free(hu_gpu_check *check);

/* `given` has the sample's inputs and the constants, for each value. The first call opens the GPU.
 */
hu_status hu_gpu_check_sample(hu_gpu_check *check, hu_tensor *const *given, int sample);
hu_status hu_gpu_check_report(hu_gpu_check *check, hu_report **report);

hu_status hu_gpu_run_self_test(hu_context *ctx, hu_report **report);

#endif
