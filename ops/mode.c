#include "ops/mode.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/random.h"
#include "oracle/convert.h"

static bool is_float(const hu_tensor *tensor)
{
    return tensor && hu_dtype_format(tensor->dtype);
}

/* Drops the low bits of each significand, at any exponent. */
static void shorten(const void *shared, int64_t first, int64_t count, double *values)
{
    (void)first;
    const hu_mode *mode = shared;
    const int dropped = hu_float64.precision - mode->precision->precision;
    const uint64_t unit = UINT64_C(1) << dropped;
    const double smallest = hu_smallest_normal(mode->precision);
    for (int64_t i = 0; i < count; i++) {
        uint64_t bits = hu_double_bits(values[i]);
        if (mode->rounding != HU_TOWARD_ZERO)
            bits += unit / 2 - 1 + (bits >> dropped & 1);
        const double shortened = hu_double_from_bits(bits & -unit);
        if ((fabs(values[i]) < smallest && values[i] != 0) || mode->overflows)
            values[i] = hu_round_to(mode->precision, mode->rounding, values[i]);
        else if (fabs(shortened) < 0x1p128 && !isnan(values[i]))
            values[i] = shortened;
    }
}

typedef struct nudging {
    uint64_t seed;
    const hu_format *format;
} nudging;

/* Equal values move alike, as they would in a library. One whose lower half is all zeros is taken
 * to be exact, and stays. */
static void nudge(const void *shared, int64_t first, int64_t count, double *values)
{
    (void)first;
    const nudging *how = shared;
    const uint64_t lower_half =
        (UINT64_C(1) << (hu_float64.precision - how->format->precision / 2)) - 1;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t bits = hu_double_bits(values[i]);
        if (!(fabs(values[i]) < hu_largest_value(how->format)) || !(bits & lower_half))
            continue;
        hu_random random = hu_random_stream(how->seed, bits);
        values[i] +=
            ((double)hu_random_below(&random, 3) - 1) * hu_spacing_at(how->format, values[i]);
    }
}

static bool is_shortened(const hu_mode *mode, const hu_op *op, const hu_tensor *tensor)
{
    return mode->precision && !hu_format_holds(mode->precision, hu_dtype_format(tensor->dtype)) &&
           (op->kind == HU_KIND_SUM ||
            (op->kind == HU_KIND_FUNCTION && mode->precision != &hu_tf32));
}

/* A sum takes operands of mixed types as they are, which spares a float64 copy of every weight. */
static bool widens_inputs(const hu_node *node, hu_tensor *const *inputs, int count,
                          const hu_mode *mode)
{
    if (node->op->kind == HU_KIND_SUM || node->op->reads_only_shapes)
        return false;
    bool any_wide = false;
    for (int i = 0; i < count; i++)
        any_wide |= inputs[i] && inputs[i]->dtype == HU_FLOAT64;
    return mode->is_unrounded && any_wide;
}

static hu_status prepare_inputs(hu_context *ctx, const hu_node *node, hu_tensor *const *inputs,
                                int count, const hu_mode *mode, hu_tensor **prepared)
{
    const bool widens = widens_inputs(node, inputs, count, mode);
    for (int i = 0; i < count; i++) {
        hu_tensor *input = inputs[i];
        const bool may_change =
            is_float(input) && !(node->op->decisive_inputs >> hu_min(i, 31) & 1);
        if (may_change && widens && input->dtype != HU_FLOAT64)
            HU_TRY(hu_tensor_map(ctx, input, HU_FLOAT64, NULL, NULL, &prepared[i]));
        else if (may_change && is_shortened(mode, node->op, input))
            HU_TRY(hu_tensor_map(ctx, input, input->dtype, shorten, mode, &prepared[i]));
        else if (input)
            prepared[i] = hu_tensor_retain(input);
    }
    return HU_OK;
}

static hu_status replace(hu_context *ctx, hu_chunk_fn change, const void *shared,
                         hu_tensor **tensor)
{
    hu_tensor *old = *tensor;
    *tensor = NULL;
    const hu_status status = hu_tensor_map(ctx, old, old->dtype, change, shared, tensor);
    hu_tensor_free(old);
    return status;
}

static hu_status compute(hu_context *ctx, const hu_meaning *meaning, const hu_mode *mode,
                         hu_tensor **result, hu_tier_counts *counts)
{
    hu_working working = mode->working;
    if (mode->is_unrounded || (working.accumulator && meaning->dtype == HU_FLOAT64))
        working.accumulator = &hu_float64;
    HU_TRY(working.accumulator ? hu_imitate(ctx, meaning, &working, result)
                               : hu_evaluate(ctx, meaning, result, counts));
    if (!hu_meaning_rounds(meaning))
        return HU_OK;
    if (mode->nudge && hu_dtype_size(meaning->dtype) > 2)
        HU_TRY(
            replace(ctx, nudge, &(nudging){mode->nudge, hu_dtype_format(meaning->dtype)}, result));
    if (mode->precision != &hu_tf32 && is_shortened(mode, meaning->call.op, *result))
        HU_TRY(replace(ctx, shorten, mode, result));
    return HU_OK;
}

hu_status hu_compute_in_mode(hu_context *ctx, const hu_node *node, hu_tensor *const *inputs,
                             int output, const hu_mode *mode, bool shape_only, hu_tensor **result,
                             hu_tier_counts *counts)
{
    hu_node changed = *node;
    if (mode->is_unrounded) {
        changed.has_out_dtype = changed.out_dtype_is_optional = node->op->kind != HU_KIND_MOVE;
        changed.out_dtype = HU_FLOAT64;
    }
    const int count = (int)hu_max(node->input_count, HU_MAX_INPUTS);
    hu_tensor **prepared;
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)count, sizeof(hu_tensor *), &prepared));
    hu_meaning meaning;
    hu_status status = prepare_inputs(ctx, node, inputs, count, mode, prepared);
    if (status == HU_OK)
        status = hu_node_infer(ctx, &changed, prepared, output, &meaning);
    if (status == HU_OK)
        status = shape_only ? hu_tensor_zeros(ctx, meaning.dtype, &meaning.shape, result)
                            : compute(ctx, &meaning, mode, result, counts);
    for (int i = 0; i < count; i++)
        hu_tensor_free(prepared[i]);
    hu_free(ctx, (void *)prepared);
    return status;
}
