#include "audit/reveal/box.h"

#include <inttypes.h>

#include "oracle/base/integers.h"

static hu_status make_inputs(hu_box *box, const hu_node *node, hu_tensor *const *like, int64_t rows)
{
    box->dtype = like[0]->dtype;
    box->format = hu_dtype_format(box->dtype);
    for (int i = 0; i < HU_MAX_INPUTS && like[i]; i++) {
        if (!box->format || like[i]->dtype != box->dtype)
            return hu_fail(box->ctx, HU_INVALID,
                           "%s is %s, but revealing an order needs inputs of one float type",
                           hu_op_input_name(node->op, i).text, hu_dtype_name(like[i]->dtype));
        hu_shape shape = like[i]->shape;
        if (i == 0 && rows > 0)
            shape.dims[0] = rows;
        HU_TRY(hu_tensor_new(box->ctx, box->dtype, &shape, &box->inputs[i]));
        memset(box->inputs[i]->data, 0, hu_tensor_bytes(box->inputs[i]));
        box->input_count++;
    }
    return HU_OK;
}

hu_status hu_box_open(hu_box *box, const hu_node *node, hu_tensor *const *like, int64_t rows)
{
    hu_context *ctx = box->ctx;
    if (node->op->kind != HU_KIND_SUM)
        return hu_fail(ctx, HU_INVALID, "%s is not a sum, so it has no order to reveal",
                       node->op->name);
    HU_TRY(make_inputs(box, node, like, rows));
    hu_meaning meaning;
    HU_TRY(hu_node_infer(ctx, node, box->inputs, 0, &meaning));
    HU_TRY(hu_sum_check_plain(ctx, &meaning.sum, "revealing an order"));
    box->sum = meaning.sum;
    box->shape = meaning.shape;
    box->outputs = hu_sum_outputs(&box->sum);
    box->terms = hu_sum_terms(&box->sum);
    box->result_dtype = box->dtype;
    if (box->outputs == 0 || box->terms == 0 || hu_shape_elements(&like[0]->shape) == 0)
        return hu_fail(ctx, HU_INVALID, "with these shapes, %s has nothing to add up",
                       node->op->name);
    if (box->terms > HU_MOST_REVEALED_TERMS)
        return hu_fail(ctx, HU_LIMIT,
                       "a sum of %" PRId64 " terms is over the limit of %d for revealing its order",
                       box->terms, HU_MOST_REVEALED_TERMS);
    return HU_OK;
}

void hu_box_close(hu_box *box)
{
    for (int i = 0; i < box->input_count; i++)
        hu_tensor_free(box->inputs[i]);
    hu_tensor_free(box->result);
}

static hu_shape squeezed(const hu_shape *shape)
{
    hu_shape kept = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] != 1)
            kept.dims[kept.rank++] = shape->dims[axis];
    return kept;
}

hu_status hu_box_call(hu_box *box)
{
    hu_context *ctx = box->ctx;
    HU_TRY(hu_check_cancelled(ctx));
    hu_tensor_free(box->result);
    box->result = NULL;
    box->calls++;
    if (box->kernel(box->user, (const hu_tensor *const *)box->inputs, (size_t)box->input_count,
                    &box->result) != 0)
        return hu_fail(ctx, HU_CANCELLED, "the function failed");
    if (!box->result)
        return hu_fail(ctx, HU_INVALID, "the function returned no tensor");
    if (!hu_dtype_format(box->result->dtype))
        return hu_fail(ctx, HU_INVALID, "the function returned %s, not a float type",
                       hu_dtype_name(box->result->dtype));
    const hu_shape got = squeezed(&box->result->shape);
    const hu_shape wanted = squeezed(&box->shape);
    if (!hu_shape_equal(&got, &wanted))
        return hu_fail(ctx, HU_INVALID, "given %s, the function returned the shape %s, not %s",
                       hu_shape_text(&box->inputs[0]->shape).text,
                       hu_shape_text(&box->result->shape).text, hu_shape_text(&box->shape).text);
    return HU_OK;
}

double hu_box_result(const hu_box *box, int64_t output)
{
    uint64_t element;
    hu_tensor_read(box->result, output, 1, &element);
    return hu_load_real(&element, box->result->dtype, 0);
}

/* Repeats the first `filled` bytes until there are `total`. */
static void repeat(char *data, size_t filled, size_t total)
{
    for (; filled < total; filled *= 2)
        memcpy(data + filled, data, filled < total - filled ? filled : total - filled);
}

void hu_box_fill(hu_box *box, hu_role role, double value)
{
    if (!hu_box_has(box, role))
        return;
    hu_tensor *operand = box->inputs[role];
    hu_store_real(operand->data, box->dtype, 0, value);
    repeat(operand->data, hu_dtype_size(box->dtype), hu_tensor_bytes(operand));
}

/* Step i of a loop over an operand adds i / dilation % period * weight to the slot. */
typedef struct loop {
    int64_t extent;
    int64_t stride;
    int64_t weight;
    int64_t dilation;
    int64_t period;
} loop;

static int64_t weight_of(const hu_sum *sum, int term_axis)
{
    int64_t weight = 1;
    for (int axis = term_axis + 1; axis < sum->term_rank; axis++)
        weight *= sum->term_axes[axis].extent;
    return weight;
}

/* An image is constant if the weights can tell the taps apart, and otherwise repeats with the
 * kernel's size. */
static loop loop_over_window(const hu_box *box, const hu_sum_window *window)
{
    return (loop){window->length, window->stride,
                  hu_box_has(box, HU_ROLE_B) ? 0 : weight_of(&box->sum, window->term_axis),
                  window->dilation, box->sum.term_axes[window->term_axis].extent};
}

/* Keeps the largest stride first. */
static void insert_loop(loop *loops, int *count, loop added)
{
    if (added.extent == 1 || added.stride == 0)
        return;
    int at = (*count)++;
    for (; at > 0 && loops[at - 1].stride < added.stride; at--)
        loops[at] = loops[at - 1];
    loops[at] = added;
}

/* The operand is row-major, so the loops inside one cover just its stride. */
/* NOLINTNEXTLINE(misc-no-recursion): one level for each loop */
static void spread(char *data, hu_dtype dtype, const loop *loops, int count, const double *values)
{
    if (count == 0) {
        hu_store_real(data, dtype, 0, *values);
        return;
    }
    const size_t step = (size_t)loops->stride * hu_dtype_size(dtype);
    for (int64_t i = 0; i < (loops->weight == 0 ? 1 : loops->extent); i++)
        spread(data + (size_t)i * step, dtype, loops + 1, count - 1,
               values + i / loops->dilation % loops->period * loops->weight);
    if (loops->weight == 0)
        repeat(data, step, (size_t)loops->extent * step);
}

void hu_box_spread(hu_box *box, hu_role role, const double *values)
{
    if (!hu_box_has(box, role))
        return;
    const hu_sum *sum = &box->sum;
    loop loops[2 * HU_MAX_RANK + HU_MAX_WINDOWS];
    int count = 0;
    for (const hu_sum_axis *axis = sum->output_axes; axis < sum->output_axes + sum->output_rank;
         axis++)
        insert_loop(loops, &count, (loop){axis->extent, axis->strides[role], 0, 1, 1});
    for (int i = 0; i < sum->term_rank; i++) {
        const hu_sum_axis *axis = &sum->term_axes[i];
        insert_loop(loops, &count,
                    (loop){axis->extent, axis->strides[role], weight_of(sum, i), 1, axis->extent});
    }
    for (int w = 0; w < sum->window_count && role == HU_ROLE_A; w++)
        insert_loop(loops, &count, loop_over_window(box, &sum->windows[w]));
    spread(box->inputs[role]->data, box->dtype, loops, count, values);
}

int64_t hu_box_origin(const hu_box *box, const hu_element *element, hu_role role)
{
    int64_t origin = element->offsets[role];
    for (int w = 0; w < box->sum.window_count && role == HU_ROLE_A; w++)
        origin += element->positions[w] * box->sum.windows[w].stride;
    return origin;
}

hu_term_place hu_box_place(const hu_box *box, const hu_element *element, int64_t term)
{
    const hu_sum *sum = &box->sum;
    hu_term_place place = {.slot = term};
    int64_t index[HU_MAX_RANK] = {0};
    for (int axis = sum->term_rank - 1; axis >= 0; axis--) {
        index[axis] = term % sum->term_axes[axis].extent;
        term /= sum->term_axes[axis].extent;
        for (hu_role role = HU_ROLE_A; role <= HU_ROLE_B; role++)
            place.offsets[role] += index[axis] * sum->term_axes[axis].strides[role];
    }
    for (int w = 0; w < sum->window_count; w++) {
        const hu_sum_window *window = &sum->windows[w];
        const int64_t tap = index[window->term_axis];
        const int64_t position = element->positions[w] + tap * window->dilation;
        const loop along = loop_over_window(box, window);
        place.offsets[HU_ROLE_A] += tap * window->dilation * window->stride;
        place.is_padding |= position < 0 || position >= window->length;
        place.slot += hu_max(position, 0) / along.dilation % along.period * along.weight -
                      tap * weight_of(sum, window->term_axis);
    }
    return place;
}
