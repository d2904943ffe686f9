/* Hands an order to the replay kernel. */
#include "cuda_check/own.h"
#include "oracle/orders/program.h"

_Static_assert((int)HU_KERNEL_START == HU_STEP_START && (int)HU_KERNEL_ADD == HU_STEP_ADD &&
                   (int)HU_KERNEL_JOIN == HU_STEP_JOIN &&
                   (int)HU_KERNEL_DEPTH == HU_PROGRAM_DEPTH &&
                   sizeof(hu_kernel_step) == sizeof(hu_step),
               "the kernel takes a program as it is");

/* `pointer` is the address of a pointer of any type, which stays NULL for NULL data. */
static hu_status upload(hu_own_launch *launch, const void *data, int64_t count, size_t size,
                        void *pointer)
{
    if (!data)
        return HU_OK;
    hu_device_address *address = &launch->order_parts[launch->order_part_count++];
    HU_TRY(hu_device_upload(launch->problem->device, data, (size_t)count * size, address));
    const void *on_device = hu_device_pointer(*address);
    memcpy(pointer, (const void *)&on_device, sizeof on_device);
    return HU_OK;
}

static hu_status upload_rule(hu_own_launch *launch, const hu_order *order)
{
    hu_replay_arguments *arguments = &launch->replay;
    const hu_tree_rule *rule = order->rule;
    if (!rule) {
        arguments->axis_count = order->tree_count > 1;
        arguments->axes[0] = (hu_kernel_rule_axis){order->outputs_per_tree, order->tree_count};
        return HU_OK;
    }
    arguments->axis_count = rule->axis_count;
    for (int i = 0; i < rule->axis_count; i++) {
        const hu_rule_axis *axis = &rule->axes[i];
        arguments->axes[i] = (hu_kernel_rule_axis){axis->stride, axis->extent, axis->class_count};
        HU_TRY(upload(launch, axis->classes, axis->extent, sizeof *axis->classes,
                      (void *)&arguments->axes[i].classes));
    }
    return upload(launch, rule->table, hu_rule_entries(rule), sizeof *rule->table,
                  (void *)&arguments->table);
}

hu_status hu_own_check_order(hu_context *ctx, const hu_order *order)
{
    if (!hu_order_only_adds(order))
        return hu_fail(ctx, HU_UNSUPPORTED, "the GPU cannot replay a compensated sum");
    if (order->accumulator != &hu_float32 && order->accumulator != &hu_float64)
        return hu_fail(ctx, HU_UNSUPPORTED, "the GPU replays in float32 or float64, not in %s",
                       order->accumulator->name);
    return HU_OK;
}

hu_status hu_own_take_order(hu_own_launch *launch, const hu_order *order)
{
    hu_context *ctx = launch->problem->device->ctx;
    HU_TRY(hu_own_check_order(ctx, order));
    launch->replays_in_float64 = order->accumulator == &hu_float64;
    launch->replay = (hu_replay_arguments){
        .fused = order->fused, .multiplies = order->final_step == HU_MULTIPLY_BY_RECIPROCAL};
    hu_program program;
    hu_status status = hu_compile_order(ctx, order, &program);
    if (status == HU_OK)
        status = upload(launch, program.steps, program.starts[order->tree_count],
                        sizeof *program.steps, (void *)&launch->replay.steps);
    if (status == HU_OK)
        status = upload(launch, program.starts, order->tree_count + 1, sizeof *program.starts,
                        (void *)&launch->replay.starts);
    hu_program_free(ctx, &program);
    return status == HU_OK ? upload_rule(launch, order) : status;
}
