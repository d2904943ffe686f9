#include "ops/ordered.h"

#include <stdio.h>

#include "ops/work.h"

hu_status hu_evaluate_in_order(hu_context *ctx, const hu_meaning *meaning,
                               const hu_chosen_order *chosen, const hu_format *accumulator,
                               hu_tensor **output)
{
    hu_tier_counts unused = {{0}};
    if (chosen->is_exact || hu_shape_elements(&meaning->shape) == 0)
        return hu_evaluate(ctx, meaning, output, &unused);
    *output = NULL;
    HU_TRY(hu_check_work(ctx, meaning));
    hu_fitted_order fitted;
    hu_status status =
        hu_fit_order(ctx, chosen, &meaning->sum, &meaning->shape, accumulator, &fitted);
    if (status == HU_OK)
        status = hu_tensor_new(ctx, meaning->dtype, &meaning->shape, output);
    if (status == HU_OK)
        status = hu_replay(ctx, &meaning->sum, fitted.order, *output);
    hu_fitted_order_free(&fitted);
    if (status == HU_OK)
        return HU_OK;
    hu_tensor_free(*output);
    *output = NULL;
    return status == HU_CANCELLED ? status
                                  : hu_fail_within(ctx, status, "--order %s", chosen->label);
}

hu_status hu_fail_with_order_hint(const hu_graph *graph, hu_status status)
{
    if (!graph->file || (status != HU_INVALID && status != HU_UNSUPPORTED))
        return status;
    char message[HU_ERROR_SIZE];
    snprintf(message, sizeof message, "%s", hu_context_error(graph->ctx));
    return hu_fail(graph->ctx, status,
                   "%s; --order NODE=ORDER is for some nodes only, and NODE=any exempts them",
                   message);
}
