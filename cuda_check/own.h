/* Our own kernels, from the host's side. */
#ifndef HU_CUDA_CHECK_OWN_H
#define HU_CUDA_CHECK_OWN_H

#include "cuda_check/kernels/arguments.h"
#include "cuda_check/problem.h"
#include "oracle/order.h"

typedef enum hu_own_kernel {
    HU_KERNEL_SEQUENTIAL,
    HU_KERNEL_FMA,
    HU_KERNEL_WARP_TREE,
    HU_KERNEL_BLOCK_TREE,
    HU_KERNEL_ATOMIC,
    HU_KERNEL_REPLAY, /* of any order */
    HU_KERNEL_EXACT,
    HU_SUM_KERNELS,
    HU_KERNEL_GATHER = HU_SUM_KERNELS /* for moves */
} hu_own_kernel;

const char *hu_own_kernel_name(hu_own_kernel kernel);

/* A problem, described for the kernels. */
typedef struct hu_own_launch {
    const hu_gpu_problem *problem;
    hu_own_kernel kernel;
    unsigned threads; /* in a block, where the kernel leaves that free: a multiple of 32 */
    unsigned most_blocks;
    hu_sum_arguments sum;
    hu_gather_arguments view;
    hu_device_address lines;
    hu_device_address accumulated;

    hu_replay_arguments replay;
    bool replays_in_float64;
    int order_part_count;
    hu_device_address order_parts[HU_KERNEL_RANK + 3]; /* what `replay` points to */
} hu_own_launch;

/* Gives the usual launch shape. Release it even on failure. */
hu_status hu_own_prepare(const hu_gpu_problem *problem, hu_own_launch *launch);
void hu_own_release(hu_own_launch *launch);

/* Refuses an order that the replay kernel cannot follow. */
hu_status hu_own_check_order(hu_context *ctx, const hu_order *order);

/* Gives that kernel its order, which must fit the sum. Once for a launch. */
hu_status hu_own_take_order(hu_own_launch *launch, const hu_order *order);

/* Launches launch->kernel, as that is at the time. */
hu_launcher hu_own_launcher(hu_own_launch *launch);

/* The atomic kernel's parts can arrive in this many orders. */
enum { HU_ARRIVAL_ORDERS = 24 };

/* Replays a kernel's documented order on the CPU, for any kernel but replay, exact and gather.
 * `arrival` picks one of the atomic kernel's. */
hu_status hu_own_replay(hu_context *ctx, const hu_sum *sum, hu_own_kernel kernel, int arrival,
                        hu_tensor *output);

#endif
