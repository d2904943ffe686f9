#include "golden/open_points.h"

#include <math.h>

#include "audit/liberties.h"
#include "golden/data/drawing.h"
#include "oracle/convert.h"
#include "oracle/terms.h"

static bool has_special(const hu_tensor *tensor)
{
    double values[HU_CHUNK];
    const int64_t count = tensor && hu_dtype_format(tensor->dtype) ? hu_length(tensor) : 0;
    for (int64_t first = 0; first < count; first += HU_CHUNK) {
        const int64_t length = hu_min(HU_CHUNK, count - first);
        hu_tensor_read_reals(tensor, first, length, values);
        for (int64_t i = 0; i < length; i++)
            if (!isfinite(values[i]))
                return true;
    }
    return false;
}

/* A mean of nothing, and an Inf or NaN weight that meets a zero which is not really there. */
static void note_sum(bool *is_open, const hu_meaning *meaning, const hu_context *ctx)
{
    const hu_sum *sum = &meaning->sum;
    const bool has_special_weight = sum->window_count > 0 && has_special(meaning->call.inputs[1]);
    const bool may_be_empty = sum->divide_by_taps || sum->divisor == 0;
    for (int64_t i = 0; (has_special_weight || may_be_empty) && i < hu_sum_outputs(sum); i++) {
        if (hu_cancel_requested(ctx))
            return;
        const hu_element at = hu_element_at(sum, i);
        is_open[HU_CAUSE_UNSPECIFIED] |= at.divisor == 0;
        hu_terms terms = hu_terms_of(ctx, sum, &at);
        for (hu_term term; has_special_weight && hu_next_place(&terms, &term);)
            if (term.is_padding && !isfinite(term.b))
                is_open[sum->is_transposed ? HU_CAUSE_GAPS_MULTIPLIED : HU_CAUSE_PADDING_SKIPPED] =
                    true;
    }
}

static uint64_t bits_at(const hu_tensor *tensor, int64_t index)
{
    uint64_t element = 0;
    hu_tensor_read(tensor, index, 1, &element);
    return hu_load_bits(&element, hu_dtype_size(tensor->dtype), 0);
}

static void try_result(bool *is_open, const hu_meaning *meaning, int64_t index, uint64_t right,
                       uint64_t other)
{
    const hu_format *format = hu_dtype_format(meaning->dtype);
    if (other == right || (format && (isnan(hu_decode(format, other)) ||
                                      hu_decode(format, other) == hu_decode(format, right))))
        return;
    const hu_liberty liberty = meaning->routine->admits(meaning, index, other);
    if (liberty != HU_NO_LIBERTY && liberty != HU_LIBERTY_RECIPROCAL)
        is_open[hu_cause_of_liberty(liberty)] = true;
}

/* An operator says only whether it admits some other result, so the likely ones are tried: a few
 * numbers, and then each element of the inputs, or each position, as long as the budget lasts. */
static void note_elements(bool *is_open, const hu_meaning *meaning, const hu_tensor *output)
{
    static const double usual[] = {0, 1, INFINITY, -INFINITY};
    const hu_call *call = &meaning->call;
    const hu_format *format = hu_dtype_format(meaning->dtype);
    const bool resizes = hu_op_is(call->op, "Resize|Upsample");
    const bool selects = hu_op_is(call->op, HU_SELECTIONS "|Min|Max|Clip");
    bool is_suspect = !format || resizes;
    for (int i = 0; i < call->input_count && !is_suspect; i++)
        is_suspect = has_special(call->inputs[i]);
    int64_t budget = 1 << 22;
    for (int64_t index = 0; is_suspect && index < hu_length(output); index++) {
        const uint64_t right = bits_at(output, index);
        for (uint64_t i = 0; i < HU_COUNT(usual); i++)
            try_result(is_open, meaning, index, right,
                       format ? hu_encode(format, usual[i]) : i % 2);
        if (!resizes && !(selects && (!format || isnan(hu_decode(format, right)))))
            continue;
        /* Each try goes through all the candidates again, and could only show the same. */
        if (format && hu_op_is(call->op, HU_SELECTIONS) && is_open[HU_CAUSE_NAN_IGNORED])
            continue;
        for (int input = 0; input < (resizes ? 1 : call->input_count); input++) {
            const hu_tensor *x = call->inputs[input];
            for (int64_t i = 0; i < hu_length(x) && budget > 0; i++, budget--) {
                if (hu_cancel_requested(output->ctx))
                    return;
                try_result(is_open, meaning, index, right,
                           x->dtype == meaning->dtype ? bits_at(x, i) : (uint64_t)i);
            }
        }
    }
}

void hu_note_open_points(void *is_open, const hu_meaning *meaning, const hu_tensor *output)
{
    for (hu_liberty reading = HU_NO_LIBERTY + 1; reading < HU_LIBERTIES; reading++)
        if (meaning->other_readings >> reading & 1)
            ((bool *)is_open)[hu_cause_of_liberty(reading)] = true;
    /* Not only where ONNX Runtime crops: half of such a total is a whole element. */
    const hu_window *window = &meaning->window;
    const bool is_same = window->padding == HU_PAD_SAME || window->padding == HU_PAD_SAME_LOWER;
    for (int i = 0; i < window->rank && is_same && !window->is_transposed; i++)
        if (window->axes[i].outputs > 0 && hu_window_overhang(&window->axes[i]) <= -2)
            ((bool *)is_open)[HU_CAUSE_SAME_CROPS] = true;
    if (meaning->kind == HU_KIND_SUM)
        note_sum(is_open, meaning, output->ctx);
    else if (meaning->routine && meaning->routine->admits)
        note_elements(is_open, meaning, output);
}
