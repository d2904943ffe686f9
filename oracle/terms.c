#include "oracle/terms.h"

static double value_at(const hu_operand *operand, int64_t offset)
{
    return hu_load_real(operand->data, operand->dtype, offset);
}

hu_element hu_element_at(const hu_sum *sum, int64_t output)
{
    hu_element element = {.terms = hu_sum_terms(sum), .divisor = sum->divisor};
    int64_t index[HU_MAX_RANK] = {0};
    for (int axis = sum->output_rank - 1; axis >= 0; axis--) {
        index[axis] = output % sum->output_axes[axis].extent;
        output /= sum->output_axes[axis].extent;
        for (int role = 0; role < HU_ROLES; role++)
            element.offsets[role] += index[axis] * sum->output_axes[axis].strides[role];
    }
    for (int w = 0; w < sum->window_count; w++) {
        const hu_sum_window *window = &sum->windows[w];
        const int64_t along = index[window->output_axis];
        element.positions[w] =
            sum->is_transposed ? along + window->pad : along * window->step - window->pad;
        if (sum->divide_by_taps)
            element.divisor *= hu_counted_taps(sum, window, element.positions[w]);
    }
    if (sum->is_running) {
        const int64_t along = index[sum->running.output_axis];
        element.terms =
            (sum->running.reverse ? element.terms - along : along + 1) - sum->running.exclusive;
    }
    if (sum->operands[HU_ROLE_BIAS].data)
        element.bias = value_at(&sum->operands[HU_ROLE_BIAS], element.offsets[HU_ROLE_BIAS]);
    return element;
}

hu_terms hu_terms_of(const hu_context *ctx, const hu_sum *sum, const hu_element *element)
{
    return (hu_terms){.ctx = ctx, .sum = sum, .at = *element, .remaining = element->terms};
}

static void advance(hu_terms *terms)
{
    for (int axis = terms->sum->term_rank - 1; axis >= 0; axis--) {
        const hu_sum_axis *loop = &terms->sum->term_axes[axis];
        const bool wraps = terms->index[axis] + 1 == loop->extent;
        const int64_t move = wraps ? -terms->index[axis] : 1;
        terms->index[axis] += move;
        terms->at.offsets[HU_ROLE_A] += move * loop->strides[HU_ROLE_A];
        terms->at.offsets[HU_ROLE_B] += move * loop->strides[HU_ROLE_B];
        if (!wraps)
            return;
    }
}

/* Negative between the positions of a transposed window. */
static int64_t position_in(const hu_terms *terms, int w)
{
    const hu_sum_window *window = &terms->sum->windows[w];
    const int64_t tap = terms->index[window->term_axis] * window->dilation;
    if (!terms->sum->is_transposed)
        return terms->at.positions[w] + tap;
    const int64_t spread = terms->at.positions[w] - tap;
    return spread % window->step == 0 ? spread / window->step : -1;
}

bool hu_next_place(hu_terms *terms, hu_term *term)
{
    if (terms->remaining == 0 || hu_cancel_requested(terms->ctx))
        return false;
    const hu_sum *sum = terms->sum;
    int64_t offset = terms->at.offsets[HU_ROLE_A];
    term->is_padding = false;
    for (int w = 0; w < sum->window_count; w++) {
        const hu_sum_window *window = &sum->windows[w];
        const int64_t position = position_in(terms, w);
        if (position < 0 || position >= window->length)
            term->is_padding = true;
        else
            offset += position * window->stride;
    }
    const hu_operand *b = &sum->operands[HU_ROLE_B];
    term->a = term->is_padding ? 0.0 : value_at(&sum->operands[HU_ROLE_A], offset);
    term->b = b->data ? value_at(b, terms->at.offsets[HU_ROLE_B]) : 1.0;
    advance(terms);
    terms->remaining--;
    return true;
}

bool hu_next_term(hu_terms *terms, hu_term *term)
{
    while (hu_next_place(terms, term))
        if (!term->is_padding || !terms->sum->is_transposed)
            return true;
    return false;
}

int64_t hu_running_rows(const hu_sum *sum)
{
    return hu_sum_outputs(sum) / hu_sum_terms(sum);
}

hu_running_row hu_running_row_at(const hu_sum *sum, int64_t row)
{
    const int64_t length = hu_sum_terms(sum);
    int64_t stride = 1;
    for (int axis = sum->running.output_axis + 1; axis < sum->output_rank; axis++)
        stride *= sum->output_axes[axis].extent;
    const int64_t lowest = row / stride * stride * length + row % stride;
    const int64_t offset = hu_element_at(sum, lowest).offsets[HU_ROLE_A];
    return sum->running.reverse ? (hu_running_row){lowest + (length - 1) * stride, -stride, offset}
                                : (hu_running_row){lowest, stride, offset};
}
