/* Launches our kernels, and offers them as rows. */
#include <stdio.h>

#include "cuda_check/own.h"
#include "cuda_check/table.h"
#include "oracle/base/integers.h"

static const struct {
    const char *row;
    const char *function;
} kernels[] = {
    [HU_KERNEL_SEQUENTIAL] = {"sequential", "hu_sequential"},
    [HU_KERNEL_FMA] = {"fma", "hu_fma"},
    [HU_KERNEL_WARP_TREE] = {"warp-tree", "hu_warp_tree"},
    [HU_KERNEL_BLOCK_TREE] = {"block-tree", "hu_block_tree"},
    [HU_KERNEL_ATOMIC] = {"atomic", "hu_atomic"},
    [HU_KERNEL_REPLAY] = {HU_REPLAY_ROW, "hu_replay_float32"},
    [HU_KERNEL_EXACT] = {"exact", "hu_exact"},
    [HU_KERNEL_GATHER] = {"gather", "hu_gather"},
};

const char *hu_own_kernel_name(hu_own_kernel kernel)
{
    return kernels[kernel].row;
}

/* The kernels loop over whatever the blocks do not cover at once. */
static unsigned blocks_for(const hu_own_launch *launch, int64_t outputs, unsigned per_block)
{
    return (unsigned)hu_clamp(hu_ceil_div(outputs, per_block), 1, launch->most_blocks);
}

static hu_status launch_kernel(void *state, hu_device_address output)
{
    hu_own_launch *launch = state;
    hu_device *device = launch->problem->device;
    const char *function = kernels[launch->kernel].function;
    const int64_t outputs = hu_shape_elements(&launch->problem->meaning.shape);
    const unsigned threads = launch->threads;
    const unsigned blocks = blocks_for(launch, outputs, threads);
    hu_sum_arguments *sum = &launch->sum;
    launch->view.output = sum->output = hu_device_pointer(output);

    switch (launch->kernel) {
    case HU_KERNEL_GATHER:
        return hu_device_launch(device, function, blocks, threads, &launch->view);
    case HU_KERNEL_WARP_TREE:
        return hu_device_launch(
            device, function, blocks_for(launch, outputs, threads / HU_WARP_THREADS), threads, sum);
    case HU_KERNEL_BLOCK_TREE:
        return hu_device_launch(device, function, blocks_for(launch, outputs, 1), HU_TREE_THREADS,
                                sum);
    case HU_KERNEL_REPLAY:
        launch->replay.sum = *sum;
        return hu_device_launch(device, launch->replays_in_float64 ? "hu_replay_float64" : function,
                                blocks, threads, &launch->replay);
    case HU_KERNEL_ATOMIC:
        HU_TRY(hu_device_fill(device, output, (size_t)outputs * sizeof(float), 0));
        HU_TRY(hu_device_launch(device, function, blocks * HU_ATOMIC_PARTS, threads, sum));
        return hu_device_launch(device, "hu_atomic_finish", blocks, threads, sum);
    default:
        return hu_device_launch(device, function, blocks, threads, sum);
    }
}

hu_launcher hu_own_launcher(hu_own_launch *launch)
{
    return (hu_launcher){launch_kernel, launch};
}

hu_status hu_own_rows(hu_table *table, const hu_gpu_problem *problem)
{
    const bool is_sum = problem->node->op->kind == HU_KIND_SUM;
    const hu_own_kernel last = is_sum ? HU_KERNEL_EXACT : HU_KERNEL_GATHER;
    hu_own_launch launch = {0};
    hu_status status = HU_OK;
    for (hu_own_kernel kernel = is_sum ? 0 : last; kernel <= last && status == HU_OK; kernel++) {
        const bool replays = kernel == HU_KERNEL_REPLAY;
        if ((replays && !problem->chosen) || !hu_table_wants(table, kernels[kernel].row))
            continue;
        if (!launch.problem)
            status = hu_own_prepare(problem, &launch);
        if (replays && status == HU_OK)
            status = hu_own_take_order(&launch, problem->fitted.order);
        launch.kernel = kernel;
        hu_row row = {.must_be_exact = kernel == last,
                      .must_replay = replays,
                      .launcher = hu_own_launcher(&launch)};
        if (kernel == HU_KERNEL_ATOMIC)
            row.known_fault = "note that a float atomicAdd flushes subnormals to zero";
        snprintf(row.name, sizeof row.name, "%s", kernels[kernel].row);
        if (status == HU_OK)
            status = hu_table_run(table, &row);
    }
    if (launch.problem)
        hu_own_release(&launch);
    return status;
}
