#include "ops/slips.h"

#include <string.h>

static const struct {
    const char *axes; /* for each new axis, the old one or '+' */
    const char *remedy;
} rearrangements[] = {
    {"0312", "if it is NHWC, make it NCHW, as in x.transpose(0, 3, 1, 2)"},
    {"0231", "if it is NCHW, make it NHWC, as in x.transpose(0, 2, 3, 1)"},
    {"+201", "if it is HWC, make it NCHW, as in x.transpose(2, 0, 1)[None]"},
    {"+120", "if it is CHW, make it NHWC, as in x.transpose(1, 2, 0)[None]"},
};

static hu_tensor view_without_axes(const hu_tensor *x)
{
    hu_tensor view = *x;
    view.shape.rank = 0;
    return view;
}

/* A negative `axis` is a new one. */
static void append_axis(hu_tensor *view, const hu_tensor *x, int axis)
{
    view->strides[view->shape.rank] = axis < 0 ? 0 : x->strides[axis];
    view->shape.dims[view->shape.rank++] = axis < 0 ? 1 : x->shape.dims[axis];
}

static bool fits_from(const hu_tensor *x, int first, hu_fits_fn fits, const void *subject)
{
    hu_tensor view = view_without_axes(x);
    for (int axis = first; axis < x->shape.rank; axis++)
        append_axis(&view, x, axis);
    return fits(&view, subject);
}

const char *hu_shape_remedy(const hu_tensor *x, hu_fits_fn fits, const void *subject)
{
    const int rank = x->shape.rank;
    if (rank < HU_MAX_RANK && fits_from(x, -1, fits, subject))
        return "add a batch axis, as in x[None]";
    if (rank > 0 && x->shape.dims[0] == 1 && fits_from(x, 1, fits, subject))
        return "drop the first axis, as in x[0]";
    for (size_t i = 0; i < HU_COUNT(rearrangements); i++) {
        const char *axes = rearrangements[i].axes;
        if (rank != (int)strlen(axes) - (*axes == '+'))
            continue;
        hu_tensor view = view_without_axes(x);
        for (; *axes; axes++)
            append_axis(&view, x, *axes == '+' ? -1 : *axes - '0');
        if (fits(&view, subject))
            return rearrangements[i].remedy;
    }
    return NULL;
}

typedef struct trial {
    hu_context *ctx;
    const hu_node *node;
    hu_tensor **inputs;
    int output;
} trial;

/* Only a batch of images counts: most operators would fit some other arrangement by chance. */
static bool node_takes(hu_tensor *view, const void *subject)
{
    const trial *with = subject;
    hu_tensor *given = with->inputs[0];
    hu_meaning meaning;
    with->inputs[0] = view;
    const bool fits = view->shape.rank == 4 && hu_node_infer(with->ctx, with->node, with->inputs,
                                                             with->output, &meaning) == HU_OK;
    with->inputs[0] = given;
    return fits;
}

void hu_advise_on_shape(hu_context *ctx, const hu_node *node, hu_tensor **inputs, int output)
{
    /* An operator with --layout gives its own advice, and matrices have no channels. */
    if (node->input_count == 0 || !inputs[0] || hu_op_attribute_named(node->op, "layout") >= 0 ||
        hu_op_input_named(node->op, "x") != 0)
        return;
    char cause[HU_ERROR_SIZE];
    memcpy(cause, ctx->error, sizeof cause);
    hu_meaning meaning;
    const char *remedy =
        hu_node_infer(ctx, node, inputs, output, &meaning) == HU_INVALID
            ? hu_shape_remedy(inputs[0], node_takes, &(trial){ctx, node, inputs, output})
            : NULL;
    hu_set_error(ctx, "%s%s%s", cause, remedy ? "; " : "", remedy ? remedy : "");
}
