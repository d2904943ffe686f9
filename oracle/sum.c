#include "oracle/sum.h"

#include "oracle/base/integers.h"

const char *hu_tier_name(hu_tier tier)
{
    static const char *const names[HU_TIERS] = {"interval", "exact_sum", "compensated",
                                                "accumulator", "mpfr"};
    return names[tier];
}

static hu_operand operand_of(const hu_tensor *tensor)
{
    return tensor ? (hu_operand){tensor->data, tensor->dtype} : (hu_operand){0};
}

void hu_operand_move(hu_operand *operand, int64_t elements)
{
    if (operand->data)
        operand->data =
            (const char *)operand->data + elements * (int64_t)hu_dtype_size(operand->dtype);
}

hu_sum hu_sum_of(const hu_tensor *a, const hu_tensor *b, const hu_tensor *bias)
{
    return (hu_sum){.operands = {operand_of(a), operand_of(b), operand_of(bias)}, .divisor = 1};
}

void hu_sum_add_output_axis(hu_sum *sum, int64_t extent, int64_t a, int64_t b, int64_t bias)
{
    sum->output_axes[sum->output_rank++] = (hu_sum_axis){extent, {a, b, bias}};
}

void hu_sum_add_term_axis(hu_sum *sum, int64_t extent, int64_t a, int64_t b)
{
    sum->term_axes[sum->term_rank++] = (hu_sum_axis){extent, {a, b}};
}

static int64_t product_of_extents(int rank, const hu_sum_axis *axes)
{
    int64_t product = 1;
    for (int i = 0; i < rank; i++)
        product *= axes[i].extent;
    return product;
}

int64_t hu_sum_outputs(const hu_sum *sum)
{
    return product_of_extents(sum->output_rank, sum->output_axes);
}

int64_t hu_sum_terms(const hu_sum *sum)
{
    return product_of_extents(sum->term_rank, sum->term_axes);
}

hu_status hu_sum_check_plain(hu_context *ctx, const hu_sum *sum, const char *who)
{
    if (hu_sum_is_plain(sum))
        return HU_OK;
    return hu_fail(ctx, HU_UNSUPPORTED, "%s cannot take %s", who,
                   sum->is_scaled       ? "an alpha or beta other than 1"
                   : sum->is_transposed ? "a transposed convolution"
                                        : "a running sum");
}

int hu_sum_operands_of_type(const hu_sum *sum, hu_dtype dtype)
{
    int count = 0;
    for (int role = 0; role < HU_ROLES; role++)
        count += sum->operands[role].data && sum->operands[role].dtype == dtype;
    return count;
}

int64_t hu_counted_taps(const hu_sum *sum, const hu_sum_window *window, int64_t start)
{
    const int64_t taps = sum->term_axes[window->term_axis].extent;
    if (start >= window->counted_begin &&
        start + (taps - 1) * window->dilation < window->counted_end)
        return taps;
    const int64_t first = hu_ceil_div(window->counted_begin - start, window->dilation);
    const int64_t end = hu_ceil_div(window->counted_end - start, window->dilation);
    return hu_clamp(end, 0, taps) - hu_clamp(first, 0, taps);
}

int64_t hu_outputs_per_task(const hu_sum *sum, int64_t term_budget)
{
    enum { COST_OF_AN_OUTPUT = 16 };
    return hu_ceil_div(term_budget, hu_sum_terms(sum) + COST_OF_AN_OUTPUT);
}
