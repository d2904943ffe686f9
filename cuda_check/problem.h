/* One node, set up for the GPU: its inputs there, its reference here, and room for an output. */
#ifndef HU_CUDA_CHECK_PROBLEM_H
#define HU_CUDA_CHECK_PROBLEM_H

#include "cuda_check/device.h"
#include "ops/ordered.h"

/* The inputs are row-major, and float32 if the node is a sum. */
typedef struct hu_gpu_problem {
    hu_device *device; /* NULL until it is uploaded */
    const hu_node *node;
    hu_tensor *inputs[HU_MAX_INPUTS];
    hu_meaning meaning;
    hu_tensor *reference;
    hu_device_address on_device[HU_MAX_INPUTS]; /* copies of the inputs, not to be written */
    hu_device_address output;
    /* Where an order was asked for: */
    const hu_chosen_order *chosen;
    hu_fitted_order fitted;
    hu_tensor *replayed; /* on the CPU */
} hu_gpu_problem;

/* Checks that the GPU can take the node, without touching one. Free the problem even on failure. */
hu_status hu_problem_new(hu_context *ctx, const hu_node *node, hu_tensor *const *inputs, int output,
                         hu_gpu_problem *problem);

/* Checks likewise that it can replay the order. The problem must not move after this. */
hu_status hu_problem_take_order(hu_context *ctx, const hu_chosen_order *chosen,
                                hu_gpu_problem *problem);

/* Copies the inputs over, and computes the reference and the replay. */
hu_status hu_problem_upload(hu_gpu_problem *problem, hu_device *device);
void hu_problem_free(hu_gpu_problem *problem);

/* One way to compute the node. */
typedef struct hu_launcher {
    /* Queues the work that fills `output`, which has room for the node's output and holds poison.
     */
    hu_status (*launch)(void *state, hu_device_address output);
    void *state;
    /* For work that writes the output's axes in another order: for each axis of the node's output,
     * its stride in `output`. NULL means row-major. */
    const int64_t *output_strides;
} hu_launcher;

/* Poisons the output, launches, waits, and brings the output back row-major. The poison is NaN for
 * an even `run` and a huge number for an odd one, so that two runs expose any element that is not
 * written. *refused says whether a failure came from the launcher itself. */
hu_status hu_problem_run(const hu_gpu_problem *problem, const hu_launcher *launcher, int run,
                         hu_tensor **output, double *milliseconds, bool *refused);

#endif
