#include "audit/causes/convention_screen.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/terms.h"

enum { FEWEST_PROBES = 4, FIRST_PROBES = 16, ELEMENTS_PER_PROBE = 32 };

void hu_screen_add(hu_screen *screen, int64_t position)
{
    for (int i = 0; i < screen->count; i++)
        if (screen->probes[i] == position)
            return;
    if (position >= 0 && screen->count < HU_MOST_PROBES)
        screen->probes[screen->count++] = position;
}

hu_screen hu_screen_for(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *got,
                        const hu_result *result)
{
    hu_screen screen = {ctx, evaluated, got};
    const int64_t elements = hu_shape_elements(&got->shape);
    if (elements == 0)
        return screen;
    const uint8_t *failing = hu_result_was_compared(result) ? result->failing : NULL;
    /* Among many that fail, the worst may well have a fault of its own. */
    if (result->outside_bound < FIRST_PROBES)
        hu_screen_add(&screen, result->worst.index);
    hu_screen_add(&screen, elements - 1);
    /* Multiples of the golden ratio keep in step with no axis. */
    const int64_t wanted = hu_clamp(elements / ELEMENTS_PER_PROBE, FEWEST_PROBES, FIRST_PROBES);
    for (int i = 0; i < wanted - 1; i++) {
        const int64_t start = (int64_t)(fmod(i * 0.6180339887498949, 1) * (double)elements);
        const uint8_t *next =
            failing && i % 4 != 0 ? memchr(failing + start, 1, (size_t)(elements - start)) : NULL;
        hu_screen_add(&screen, next ? next - failing : start);
    }
    for (int i = 0; i < screen.count && hu_dtype_format(got->dtype); i++) {
        const double value = hu_load_real(got->data, got->dtype, screen.probes[i]);
        screen.typical += isfinite(value) ? fabs(value) / screen.count : 0;
    }
    return screen;
}

bool hu_view_as_computed(const hu_variant *variant, const hu_meaning *meaning, const hu_tensor *got,
                         hu_tensor *view)
{
    *view = (hu_tensor){.dtype = got->dtype, .shape = meaning->shape, .data = got->data};
    hu_row_major_strides(&view->shape, view->strides);
    if (variant->arrangement == HU_RESHAPED)
        return hu_shape_elements(&got->shape) == hu_shape_elements(&view->shape) &&
               !hu_shape_equal(&got->shape, &view->shape);
    if (variant->arrangement == HU_AS_COMPUTED)
        return hu_shape_equal(&got->shape, &view->shape);
    hu_tensor stored = hu_permuted_view(view, variant->order);
    hu_row_major_strides(&stored.shape, stored.strides);
    for (int i = 0; i < stored.shape.rank; i++)
        view->strides[variant->order[i]] = stored.strides[i];
    return hu_shape_equal(&got->shape,
                          variant->arrangement == HU_PERMUTED ? &stored.shape : &view->shape);
}

/* The coordinates in the variant's output of a position in `got`. */
static void locate(const hu_variant *variant, const hu_shape *shape, int64_t position, int64_t *at)
{
    const bool is_permuted =
        variant->arrangement == HU_PERMUTED || variant->arrangement == HU_RELABELLED;
    for (int i = shape->rank - 1; i >= 0; i--) {
        const int axis = is_permuted ? variant->order[i] : i;
        at[axis] = position % shape->dims[axis];
        position /= shape->dims[axis];
    }
}

static double relative_error(double got, double value, double size)
{
    if (!isfinite(got) || !isfinite(value))
        return isfinite(got) || isfinite(value);
    return got == value ? 0 : fmin(1, fabs(got - value) / (fabs(got) + size));
}

static double error_of_sum(const hu_screen *screen, const hu_meaning *meaning, const int64_t *at,
                           int64_t position)
{
    const hu_sum *sum = &meaning->sum;
    int64_t output = 0;
    for (int axis = 0; axis < meaning->shape.rank; axis++)
        output = output * meaning->shape.dims[axis] + at[axis];
    const hu_element element = hu_element_at(sum, output);
    hu_terms terms = hu_terms_of(screen->ctx, sum, &element);
    double total = 0;
    double magnitude = 0;
    for (hu_term term; hu_next_term(&terms, &term);) {
        total += term.a * term.b;
        magnitude += fabs(term.a * term.b);
    }
    const double bias = hu_sum_beta(sum) * element.bias;
    const double divisor = (double)element.divisor;
    return relative_error(hu_load_real(screen->got->data, screen->got->dtype, position),
                          (hu_sum_alpha(sum) * total + bias) / divisor,
                          (fabs(hu_sum_alpha(sum)) * magnitude + fabs(bias)) / fabs(divisor));
}

/* `values` may have a length of 1 where `at` is further on. */
static double error_in(const hu_screen *screen, const hu_tensor *values, const int64_t *at,
                       int64_t position)
{
    const hu_tensor *got = screen->got;
    int64_t offset = 0;
    for (int axis = 0; axis < values->shape.rank; axis++)
        offset += values->shape.dims[axis] > 1 ? at[axis] * values->strides[axis] : 0;
    const size_t size = hu_dtype_size(got->dtype);
    if (!hu_dtype_format(got->dtype))
        return hu_load_bits(got->data, size, position) != hu_load_bits(values->data, size, offset);
    const double value = hu_load_real(values->data, values->dtype, offset);
    return relative_error(hu_load_real(got->data, got->dtype, position), value,
                          fabs(value) + screen->typical);
}

/* Evaluates only the part of a function's output that has `at`'s index on each independent axis. */
static hu_status evaluate_part(const hu_screen *screen, const hu_variant *variant,
                               const hu_meaning *meaning, const int64_t *at, hu_tensor **part)
{
    hu_tensor view = *variant->inputs[0];
    for (int axis = 0; axis < view.shape.rank; axis++) {
        if (!(variant->independent >> axis & 1))
            continue;
        view.data =
            (char *)view.data + at[axis] * view.strides[axis] * (int64_t)hu_dtype_size(view.dtype);
        view.shape.dims[axis] = 1;
    }
    hu_tensor *inputs[HU_MAX_INPUTS];
    memcpy(inputs, variant->inputs, sizeof inputs);
    HU_TRY(hu_tensor_share(screen->ctx, &view, variant->inputs[0], &inputs[0]));
    hu_meaning small;
    hu_tier_counts unused = {{0}};
    hu_status status =
        hu_node_infer(screen->ctx, &variant->node, inputs, meaning->call.output, &small);
    if (status == HU_OK)
        status = hu_evaluate(screen->ctx, &small, part, &unused);
    hu_tensor_free(inputs[0]);
    return status;
}

static bool has_many_parts(const hu_variant *variant, const hu_shape *shape)
{
    int64_t parts = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        parts *= variant->independent >> axis & 1 ? shape->dims[axis] : 1;
    return parts > FIRST_PROBES / 2;
}

/* `whole` is the variant's output, or NULL if elements are worked out as they are needed. */
static hu_status add_errors(const hu_screen *screen, const hu_variant *variant,
                            const hu_meaning *meaning, const hu_tensor *whole, double limit,
                            double *score)
{
    for (int i = 0; i < screen->count && *score <= limit; i++) {
        const int64_t position = screen->probes[i];
        int64_t at[HU_MAX_RANK] = {0};
        locate(variant, &meaning->shape, position, at);
        if (meaning->kind == HU_KIND_SUM) {
            *score += error_of_sum(screen, meaning, at, position) / screen->count;
            continue;
        }
        hu_tensor *part = NULL;
        if (!whole)
            HU_TRY(evaluate_part(screen, variant, meaning, at, &part));
        *score += error_in(screen, whole ? whole : part, at, position) / screen->count;
        hu_tensor_free(part);
    }
    return HU_OK;
}

hu_status hu_screen_score(const hu_screen *screen, const hu_variant *variant,
                          const hu_meaning *meaning, double limit, double *score)
{
    *score = 0;
    if (!variant->is_recomputed)
        return add_errors(screen, variant, meaning, screen->evaluated->reference, limit, score);
    if (meaning->kind == HU_KIND_SUM || has_many_parts(variant, &meaning->shape))
        return add_errors(screen, variant, meaning, NULL, limit, score);
    hu_tensor *whole;
    hu_tier_counts unused = {{0}};
    HU_TRY(hu_evaluate(screen->ctx, meaning, &whole, &unused));
    const hu_status status = add_errors(screen, variant, meaning, whole, limit, score);
    hu_tensor_free(whole);
    return status;
}
