#include "ops/work.h"

#include <inttypes.h>

#include "oracle/base/integers.h"

/* Each is a power of two. */
enum { READ_BITS = 36, TERM_BITS = 48, WINDOW_OVERHANG_BITS = 20, NODE_OVERHANG_BITS = 36 };

static bool is_over(int64_t count, int64_t each, int bits)
{
    return each > 0 && count > (INT64_C(1) << bits) / each;
}

/* The most taps of one window that can lie in the input. */
static int64_t inner_taps(const hu_window *window)
{
    int64_t taps = 1;
    for (const hu_window_axis *axis = window->axes; axis < window->axes + window->rank; axis++)
        taps *= hu_min(axis->kernel, hu_ceil_div(axis->length, axis->dilation));
    return taps;
}

hu_status hu_check_work(hu_context *ctx, const hu_meaning *meaning)
{
    const hu_call *call = &meaning->call;
    const int64_t outputs = hu_shape_elements(&meaning->shape);
    if (outputs == 0 || meaning->kind == HU_KIND_MOVE || call->op->reads_only_shapes)
        return HU_OK;
    for (int i = 0; i < call->input_count; i++)
        if (call->inputs[i] && is_over(hu_shape_elements(&call->inputs[i]->shape), 1, READ_BITS))
            return hu_fail(ctx, HU_LIMIT,
                           "%s: the input %s %s is over the limit of 2^%d elements to compute on",
                           call->op->name, hu_op_input_name(call->op, i).text,
                           hu_shape_text(&call->inputs[i]->shape).text, READ_BITS);
    /* A running sum shares its terms between outputs. An integer sum is a routine, with a `sum`. */
    const int64_t terms = meaning->sum.is_running         ? 1
                          : call->op->kind == HU_KIND_SUM ? hu_sum_terms(&meaning->sum)
                                                          : inner_taps(&meaning->window);
    if (is_over(outputs, terms, TERM_BITS))
        return hu_fail(ctx, HU_LIMIT,
                       "%s: %" PRId64 " outputs of %" PRId64
                       " terms each are over the limit of 2^%d terms in one node",
                       call->op->name, outputs, terms, TERM_BITS);
    return HU_OK;
}

hu_status hu_check_overhang(hu_context *ctx, const hu_meaning *meaning)
{
    HU_TRY(hu_shape_check(ctx, &meaning->shape));
    const int64_t outputs = hu_shape_elements(&meaning->shape);
    const int64_t taps = hu_sum_terms(&meaning->sum) - inner_taps(&meaning->window);
    if (!is_over(taps, 1, WINDOW_OVERHANG_BITS) && !is_over(outputs, taps, NODE_OVERHANG_BITS))
        return HU_OK;
    return hu_fail(ctx, HU_LIMIT,
                   "the kernel has %" PRId64 " more taps than fit in x %s, over the limit of 2^%d "
                   "such taps in a window and 2^%d in a node",
                   taps, hu_shape_text(&meaning->call.inputs[0]->shape).text, WINDOW_OVERHANG_BITS,
                   NODE_OVERHANG_BITS);
}
