#include "tests/cuda_check/shim/kernels.h"

#include "tests/cuda_check/shim/intrinsics.h"

#include "cuda_check/kernels/kernels.cu" /* NOLINT(bugprone-suspicious-include) */

/* clang-format off */
#define SUM_KERNELS(X) \
    X(hu_sequential, false) X(hu_fma, false) X(hu_warp_tree, true) X(hu_block_tree, true) \
    X(hu_atomic, false) X(hu_atomic_finish, false) X(hu_exact, false)
/* clang-format on */

#define DEFINE_ENTRY(kernel, may_wait)               \
    static void run_##kernel(const void *argument)   \
    {                                                \
        kernel(*(const hu_sum_arguments *)argument); \
    }
#define LIST_ENTRY(kernel, may_wait) {#kernel, run_##kernel, may_wait, true},

SUM_KERNELS(DEFINE_ENTRY)

static void run_gather(const void *argument)
{
    hu_gather(*(const hu_gather_arguments *)argument);
}

static void run_replay_float32(const void *argument)
{
    hu_replay_float32(*(const hu_replay_arguments *)argument);
}

static void run_replay_float64(const void *argument)
{
    hu_replay_float64(*(const hu_replay_arguments *)argument);
}

const shim_kernel *shim_kernel_named(const char *name)
{
    static const shim_kernel kernels[] = {
        {"hu_gather", run_gather},
        {"hu_replay_float32", run_replay_float32, false, true, true},
        {"hu_replay_float64", run_replay_float64, false, true, true},
        SUM_KERNELS(LIST_ENTRY)};
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++)
        if (strcmp(kernels[i].name, name) == 0)
            return &kernels[i];
    return NULL;
}
