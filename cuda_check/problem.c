#include "cuda_check/problem.h"

#include "cuda_check/own.h"
#include "oracle/orders/fit.h"

static hu_status fail_no_kernel(hu_context *ctx, const hu_op *op)
{
    return hu_fail(ctx, HU_UNSUPPORTED, "there is no GPU kernel for %s", op->name);
}

static hu_status check_meaning(hu_context *ctx, const hu_gpu_problem *problem)
{
    const hu_op *op = problem->node->op;
    const hu_meaning *meaning = &problem->meaning;
    if (op->kind == HU_KIND_MOVE)
        return !meaning->routine && !meaning->holder ? HU_OK : fail_no_kernel(ctx, op);
    for (int i = 0; i < HU_MAX_INPUTS; i++)
        if (problem->inputs[i] && problem->inputs[i]->dtype != HU_FLOAT32 &&
            !(op->decisive_inputs >> i & 1))
            return hu_fail(ctx, HU_UNSUPPORTED, "the GPU runs %s in float32, but %s is %s",
                           op->name, hu_op_input_name(op, i).text,
                           hu_dtype_name(problem->inputs[i]->dtype));
    if (problem->meaning.dtype != HU_FLOAT32)
        return hu_fail(ctx, HU_UNSUPPORTED, "the GPU runs %s in float32, but --out-dtype is %s",
                       op->name, hu_dtype_name(problem->meaning.dtype));
    return hu_sum_check_plain(ctx, &problem->meaning.sum, "our GPU kernels");
}

hu_status hu_problem_new(hu_context *ctx, const hu_node *node, hu_tensor *const *inputs, int output,
                         hu_gpu_problem *problem)
{
    *problem = (hu_gpu_problem){.node = node};
    if (node->op->kind == HU_KIND_FUNCTION || node->input_count > HU_MAX_INPUTS)
        return fail_no_kernel(ctx, node->op);
    for (int i = 0; i < HU_MAX_INPUTS; i++)
        if (inputs[i])
            HU_TRY(hu_tensor_dense(ctx, inputs[i], &problem->inputs[i]));
    HU_TRY(hu_node_infer(ctx, node, problem->inputs, output, &problem->meaning));
    return check_meaning(ctx, problem);
}

static hu_status fit_order(hu_context *ctx, hu_gpu_problem *problem)
{
    const hu_meaning *meaning = &problem->meaning;
    if (problem->chosen->is_exact)
        return hu_fail(ctx, HU_INVALID, "is no order to replay; --variant exact runs that kernel");
    HU_TRY(
        hu_fit_order(ctx, problem->chosen, &meaning->sum, &meaning->shape, NULL, &problem->fitted));
    HU_TRY(hu_check_order_fits(ctx, &meaning->sum, problem->fitted.order));
    return hu_own_check_order(ctx, problem->fitted.order);
}

hu_status hu_problem_take_order(hu_context *ctx, const hu_chosen_order *chosen,
                                hu_gpu_problem *problem)
{
    problem->chosen = chosen;
    const hu_status status = fit_order(ctx, problem);
    return status == HU_OK || status == HU_CANCELLED
               ? status
               : hu_fail_within(ctx, status, "--order %s", chosen->label);
}

hu_status hu_problem_upload(hu_gpu_problem *problem, hu_device *device)
{
    const hu_meaning *meaning = &problem->meaning;
    problem->device = device;
    for (int i = 0; i < HU_MAX_INPUTS; i++)
        if (problem->inputs[i])
            HU_TRY(hu_device_upload_tensor(device, problem->inputs[i], &problem->on_device[i]));
    const size_t bytes = (size_t)hu_shape_elements(&meaning->shape) * hu_dtype_size(meaning->dtype);
    HU_TRY(hu_device_alloc(device, bytes, &problem->output));
    if (problem->chosen) {
        HU_TRY(hu_tensor_new(device->ctx, meaning->dtype, &meaning->shape, &problem->replayed));
        HU_TRY(hu_replay(device->ctx, &meaning->sum, problem->fitted.order, problem->replayed));
    }
    hu_tier_counts counts = {{0}};
    return hu_evaluate_dense(device->ctx, meaning, &problem->reference, &counts);
}

void hu_problem_free(hu_gpu_problem *problem)
{
    for (int i = 0; i < HU_MAX_INPUTS; i++) {
        hu_device_free(problem->device, problem->on_device[i]);
        hu_tensor_free(problem->inputs[i]);
    }
    hu_device_free(problem->device, problem->output);
    hu_tensor_free(problem->reference);
    hu_tensor_free(problem->replayed);
    hu_fitted_order_free(&problem->fitted);
}

static hu_status fetch(const hu_gpu_problem *problem, const int64_t *strides, hu_tensor **output)
{
    hu_context *ctx = problem->device->ctx;
    const hu_shape *shape = &problem->meaning.shape;
    hu_tensor *stored;
    HU_TRY(hu_tensor_new(ctx, problem->meaning.dtype, shape, &stored));
    if (strides)
        memcpy(stored->strides, strides, (size_t)shape->rank * sizeof *strides);
    hu_status status =
        hu_device_download(problem->device, problem->output, hu_tensor_bytes(stored), stored->data);
    if (status == HU_OK)
        status = hu_tensor_dense(ctx, stored, output);
    hu_tensor_free(stored);
    return status;
}

hu_status hu_problem_run(const hu_gpu_problem *problem, const hu_launcher *launcher, int run,
                         hu_tensor **output, double *milliseconds, bool *refused)
{
    hu_device *device = problem->device;
    *output = NULL;
    *refused = false;
    HU_TRY(hu_check_cancelled(device->ctx));
    HU_TRY(hu_device_fill(device, problem->output, hu_tensor_bytes(problem->reference),
                          run % 2 == 0 ? 0xff : 0x7e));
    HU_TRY(hu_device_start_clock(device));
    const hu_status status = launcher->launch(launcher->state, problem->output);
    *refused = status != HU_OK;
    HU_TRY(status);
    HU_TRY(hu_device_stop_clock(device, milliseconds));
    return fetch(problem, launcher->output_strides, output);
}
