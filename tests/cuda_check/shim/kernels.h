/* The product's kernels, compiled for the host. */
#ifndef HU_TESTS_CUDA_CHECK_SHIM_KERNELS_H
#define HU_TESTS_CUDA_CHECK_SHIM_KERNELS_H

#include <stdbool.h>

typedef struct shim_kernel {
    const char *name;
    void (*run)(const void *argument);
    bool may_wait; /* at a barrier or a shuffle */
    bool is_sum;   /* or else it takes hu_gather_arguments */
    bool replays;  /* its sum is that of hu_replay_arguments */
} shim_kernel;

/* NULL for an unknown name. */
const shim_kernel *shim_kernel_named(const char *name);

#endif
