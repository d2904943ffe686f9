#include "oracle/orders/chosen.h"

#include "oracle/base/memory.h"

void hu_chosen_order_free(hu_context *ctx, hu_chosen_order *chosen)
{
    hu_free(ctx, chosen->label);
    hu_stored_order_free(chosen->stored);
}

static hu_shape without_ones(int rank, const int64_t *lengths)
{
    hu_shape shape = {0};
    for (int i = 0; i < rank; i++)
        if (lengths[i] != 1)
            shape.dims[shape.rank++] = lengths[i];
    return shape;
}

static bool has_shape_for(const hu_stored_order *stored, const hu_shape *shape)
{
    const int leading = shape->rank - stored->rank;
    if (leading >= 0 &&
        memcmp(shape->dims + leading, stored->shape, (size_t)stored->rank * sizeof(int64_t)) == 0)
        return true;
    const hu_shape ours = without_ones(stored->rank, stored->shape);
    const hu_shape theirs = without_ones(shape->rank, shape->dims);
    return hu_shape_equal(&ours, &theirs);
}

static hu_status check_stored(hu_context *ctx, const hu_stored_order *stored, const hu_sum *sum,
                              const hu_shape *shape)
{
    for (const hu_operand *operand = sum->operands; operand < sum->operands + HU_ROLES; operand++)
        if (operand->data &&
            !hu_format_holds(stored->order.accumulator, hu_dtype_format(operand->dtype)))
            return hu_fail(ctx, HU_INVALID, "the order adds in %s, which cannot hold %s inputs",
                           stored->order.accumulator->name, hu_dtype_name(operand->dtype));
    if (stored->terms == hu_sum_terms(sum) && !has_shape_for(stored, shape))
        return hu_fail(ctx, HU_INVALID,
                       "the order is for an output whose shape ends in %s, but this one is %s",
                       hu_integers_text(stored->rank, stored->shape).text,
                       hu_shape_text(shape).text);
    return HU_OK;
}

hu_status hu_fit_order(hu_context *ctx, const hu_chosen_order *chosen, const hu_sum *sum,
                       const hu_shape *shape, const hu_format *accumulator, hu_fitted_order *fitted)
{
    if (!accumulator)
        accumulator = hu_sum_operands_of_type(sum, HU_FLOAT64) > 0 ? &hu_float64 : &hu_float32;
    *fitted = (hu_fitted_order){.builder = {ctx, sum, accumulator}};
    fitted->order = chosen->stored ? &chosen->stored->order : &fitted->builder.order;
    HU_TRY(hu_sum_check_plain(ctx, sum, "the replay of an order"));
    return chosen->stored ? check_stored(ctx, chosen->stored, sum, shape)
                          : hu_build_order(&fitted->builder, &chosen->named);
}

void hu_fitted_order_free(hu_fitted_order *fitted)
{
    hu_order_builder_free(&fitted->builder);
}
