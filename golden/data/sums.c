/* The kinds of data for a sum, whose inputs are x, its weights and its bias. */
#include <math.h>

#include "golden/data/drawing.h"
#include "oracle/terms.h"

/* Some numbers: the largest size or the sum of the sizes, and a power of two that divides each. */
typedef struct extent {
    double size;
    double grain;
} extent;

static extent extent_of_tensor(const hu_tensor *tensor)
{
    extent all = {0, INFINITY};
    for (int64_t i = 0, count = hu_length(tensor); i < count; i++) {
        const double value = hu_real_at(tensor, i);
        if (!isfinite(value))
            return (extent){INFINITY, 0};
        all = (extent){fmax(all.size, fabs(value)), fmin(all.grain, hu_grain(value))};
    }
    return all;
}

/* Needs finite operands. */
static extent extent_of_products(const hu_context *ctx, const hu_sum *sum, const hu_element *at)
{
    extent all = {0, INFINITY};
    hu_terms terms = hu_terms_of(ctx, sum, at);
    for (hu_term term; hu_next_term(&terms, &term);)
        all = (extent){all.size + fabs(term.a * term.b),
                       fmin(all.grain, hu_grain(term.a) * hu_grain(term.b))};
    return all;
}

/* Of everything that is added, whether alpha and beta have been applied yet or not. */
static extent extent_with_bias(const hu_sum *sum, extent products, extent bias)
{
    const double alpha = hu_sum_alpha(sum);
    const double beta = hu_sum_beta(sum);
    return (extent){
        products.size * fmax(1, fabs(alpha)) + bias.size * fmax(1, fabs(beta)),
        fmin(products.grain * fmin(1, hu_grain(alpha)), bias.grain * fmin(1, hu_grain(beta)))};
}

static extent extent_of_output(const hu_context *ctx, const hu_sum *sum, const hu_element *at)
{
    return extent_with_bias(sum, extent_of_products(ctx, sum, at),
                            (extent){fabs(at->bias), hu_grain(at->bias)});
}

/* Claim: each term, and each sum of some of the terms, is a normal number of the format or 0.
 * Needs: `terms` as extent_with_bias gives it.
 * Proof: such a sum is a whole number of grains, and no larger than the sum of the sizes, which is
 *   below 2^precision grains. So it has at most `precision` bits, and lies in the normal range.
 *   `size` was added up in float64, where by the same argument nothing is rounded before it reaches
 *   2^53 grains; rounding is monotonic, so from there on it stays at least that large.
 * Test: test_order_free_sums_are_exact_in_any_order. */
static bool is_exact_in(const hu_format *format, extent terms)
{
    return terms.size == 0 ||
           (terms.size < ldexp(terms.grain, format->precision) &&
            terms.size <= hu_largest_value(format) && terms.grain >= hu_smallest_normal(format));
}

/* Of the weights or the bias, which a reduction does not have. */
static const hu_tensor *operand(const hu_meaning *meaning, hu_role role)
{
    return meaning->sum.operands[role].data ? meaning->call.inputs[role] : NULL;
}

static bool has_finite_operands(const hu_meaning *meaning)
{
    return isfinite(extent_of_tensor(operand(meaning, HU_ROLE_B)).size) &&
           isfinite(extent_of_tensor(operand(meaning, HU_ROLE_BIAS)).size) &&
           isfinite(hu_sum_alpha(&meaning->sum)) && isfinite(hu_sum_beta(&meaning->sum));
}

/* Bounds from the whole tensors settle most cases, without a look at any output. */
static bool is_order_free(const hu_drawing *drawing)
{
    const hu_meaning *meaning = drawing->meaning;
    const hu_sum *sum = &meaning->sum;
    const hu_format *format = hu_dtype_format(meaning->dtype);
    const hu_tensor *weights = operand(meaning, HU_ROLE_B);
    const extent a = extent_of_tensor(drawing->drawn[0]);
    const extent b = weights ? extent_of_tensor(weights) : (extent){1, 1};
    const extent products = {a.size * b.size * (double)hu_sum_terms(sum), a.grain * b.grain};
    const extent bias = extent_of_tensor(operand(meaning, HU_ROLE_BIAS));
    if (is_exact_in(format, extent_with_bias(sum, products, bias)))
        return true;
    for (int64_t output = 0; output < hu_sum_outputs(sum); output++) {
        const hu_element at = hu_element_at(sum, output);
        if (!is_exact_in(format, extent_of_output(drawing->ctx, sum, &at)) ||
            hu_cancel_requested(drawing->ctx))
            return false;
    }
    return true;
}

static void fill_signed(hu_drawing *drawing, hu_tensor *tensor, int64_t largest)
{
    hu_fill_distinct(drawing, tensor, 1, largest);
    for (int64_t i = 0, count = hu_length(tensor); i < count; i++)
        hu_put(tensor, i, hu_draw_sign(drawing, hu_real_at(tensor, i)));
}

/* Whole numbers, as different from each other as the type allows, so that taking a wrong one shows.
 * x is positive, so that no mean is 0 whatever its divisor. Each has at most 8 bits, which every
 * input precision holds. Only a sum that is too long even for ones gets zeros. */
static bool draw_order_free(hu_drawing *drawing)
{
    hu_tensor *x = drawing->drawn[0];
    int64_t largest = 255;
    int64_t heaviest = drawing->drawn[1] ? 63 : 1;
    for (int64_t sparsity = 1; sparsity <= hu_max(1, hu_sum_terms(&drawing->meaning->sum));) {
        hu_fill_distinct(drawing, x, 1, largest);
        for (int64_t i = 0; sparsity > 1 && i < hu_length(x); i++)
            hu_put(x, i, hu_draw_between(drawing, 1, sparsity) == 1);
        fill_signed(drawing, drawing->drawn[1], heaviest);
        fill_signed(drawing, drawing->drawn[2], largest);
        if (is_order_free(drawing))
            return hu_length(x) == 0 || extent_of_tensor(x).size > 0;
        if (largest == 1 && heaviest == 1)
            sparsity *= 2;
        else if (largest > heaviest)
            largest = largest * 2 / 3;
        else
            heaviest = heaviest * 2 / 3;
    }
    return false;
}

/* Small enough that the sums are mostly subnormal too. */
static void draw_subnormal(hu_drawing *drawing)
{
    const int precision = hu_dtype_format(drawing->meaning->dtype)->precision;
    int bits = precision - 2;
    for (int64_t terms = hu_sum_terms(&drawing->meaning->sum); terms > 1 && bits > 5; terms /= 4)
        bits--;
    hu_fill_subnormal(drawing, drawing->drawn[0], bits - 1, bits);
    hu_fill_subnormal(drawing, drawing->drawn[2], bits - 1, bits);
}

/* Three in four are positive. */
static void fill_sizes(hu_drawing *drawing, hu_tensor *tensor, int low, int high, bool are_powers)
{
    for (int64_t i = 0, count = hu_length(tensor); i < count; i++) {
        const double size = are_powers ? ldexp(1, (int)hu_draw_between(drawing, low, high))
                                       : hu_draw_size(drawing, low, high);
        hu_put(tensor, i, hu_draw_between(drawing, 0, 3) ? size : -size);
    }
}

/* Scales x and the bias until the sizes of some output's terms, after the division, nearly add up
 * to the largest number. So no result overflows, and no partial sum but that of a mean. */
static void draw_near_overflow(hu_drawing *drawing)
{
    const hu_sum *sum = &drawing->meaning->sum;
    for (int input = 0; input < HU_ROLES; input++)
        fill_sizes(drawing, drawing->drawn[input], 0, 0, false);
    double most = extent_of_tensor(drawing->drawn[0]).size;
    for (int64_t output = 0; output < hu_sum_outputs(sum); output++) {
        const hu_element at = hu_element_at(sum, output);
        if (at.divisor != 0 && !hu_cancel_requested(drawing->ctx))
            most = fmax(most,
                        extent_of_output(drawing->ctx, sum, &at).size / fabs((double)at.divisor));
    }
    const double scale = 0.9375 * hu_largest_value(hu_dtype_format(drawing->meaning->dtype)) / most;
    for (int input = 0; input < HU_ROLES; input += HU_ROLE_BIAS)
        for (int64_t i = 0, count = hu_length(drawing->drawn[input]); i < count; i++)
            hu_put(drawing->drawn[input], i, scale * hu_real_at(drawing->drawn[input], i));
}

hu_status hu_draw_for_sum(hu_drawing *drawing, hu_data_kind kind, bool *found)
{
    *found = has_finite_operands(drawing->meaning);
    if (!*found)
        return HU_OK;
    switch (kind) {
    case HU_DATA_ORDER_FREE:
        *found = draw_order_free(drawing);
        return HU_OK;
    case HU_DATA_SUBNORMAL:
        draw_subnormal(drawing);
        return HU_OK;
    case HU_DATA_NEAR_OVERFLOW:
        draw_near_overflow(drawing);
        return HU_OK;
    case HU_DATA_TIES:
        /* With weights that are powers of two, an element of x can make up any short remainder. */
        fill_sizes(drawing, drawing->drawn[0], 1, 2, false);
        fill_sizes(drawing, drawing->drawn[1], -1, 1, true);
        fill_sizes(drawing, drawing->drawn[2], 1, 2, false);
        return hu_steer_sums(drawing, true, found);
    default:
        fill_sizes(drawing, drawing->drawn[0], -4, 4, false);
        fill_sizes(drawing, drawing->drawn[1], -1, 0, false);
        return hu_steer_sums(drawing, false, found);
    }
}
