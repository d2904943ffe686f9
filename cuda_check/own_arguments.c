/* Describes a problem in the form that our kernels take. */
#include "cuda_check/own.h"
#include "oracle/base/memory.h"

_Static_assert((int)HU_KERNEL_RANK == HU_MAX_RANK && (int)HU_KERNEL_WINDOWS == HU_MAX_WINDOWS,
               "the kernels take whatever the oracle does");

enum { USUAL_THREADS = 256, MOST_BLOCKS = 1 << 20 };

typedef struct term_axes {
    int rank;
    hu_kernel_axis axes[HU_MAX_RANK];
} term_axes;

static hu_kernel_axis kernel_axis(const hu_sum_axis *axis)
{
    return (hu_kernel_axis){
        .extent = axis->extent,
        .step = {.a = (uint64_t)axis->strides[HU_ROLE_A], .b = (uint64_t)axis->strides[HU_ROLE_B]},
        .bias_stride = axis->strides[HU_ROLE_BIAS]};
}

static void slide(hu_place *place, const hu_sum_window *window, int slot, int64_t positions)
{
    place->a += (uint64_t)positions * (uint64_t)window->stride;
    place->positions[slot] = positions;
}

/* The slots are rotated so that the last window with several taps is the inner one. */
static void describe_windows(const hu_sum *sum, hu_sum_arguments *arguments, term_axes *terms)
{
    int inner = 0;
    for (int w = 0; w < sum->window_count; w++)
        inner = sum->term_axes[sum->windows[w].term_axis].extent > 1 ? w : inner;
    for (int slot = 0; slot < HU_KERNEL_WINDOWS; slot++)
        arguments->windows[slot] = (hu_kernel_window){1, 1, 1, 0, 1};
    for (int w = 0; w < sum->window_count; w++) {
        const hu_sum_window *window = &sum->windows[w];
        const int slot = (w + HU_INNER_WINDOW - inner) % HU_KERNEL_WINDOWS;
        hu_kernel_axis *taps = &terms->axes[window->term_axis];
        arguments->windows[slot] =
            (hu_kernel_window){window->length, taps->extent, window->dilation,
                               window->counted_begin, window->counted_end};
        slide(&arguments->origin, window, slot, -window->pad);
        slide(&arguments->output_axes[window->output_axis].step, window, slot, window->step);
        slide(&taps->step, window, slot, window->dilation);
    }
}

static bool continues(const hu_kernel_axis *outer, const hu_kernel_axis *inner)
{
    bool same = outer->step.a == inner->step.a * (uint64_t)inner->extent &&
                outer->step.b == inner->step.b * (uint64_t)inner->extent;
    for (int w = 0; w < HU_KERNEL_WINDOWS; w++)
        same &= outer->step.positions[w] == 0 && inner->step.positions[w] == 0;
    return same;
}

/* Takes as long a line as it can off the end of the axes, without changing the terms' order. */
static hu_kernel_axis take_line(term_axes *terms)
{
    hu_kernel_axis line = {.extent = 1};
    for (; terms->rank > 0; terms->rank--) {
        const hu_kernel_axis *last = &terms->axes[terms->rank - 1];
        if (line.extent == 1)
            line = last->extent == 1 ? line : *last;
        else if (last->extent == 1 || continues(last, &line))
            line.extent *= last->extent;
        else
            break;
    }
    return line;
}

static hu_place start_of_line(const term_axes *outer, int64_t line)
{
    hu_place place = {0};
    hu_shape extents = {.rank = outer->rank};
    int64_t coordinates[HU_MAX_RANK];
    for (int i = 0; i < outer->rank; i++)
        extents.dims[i] = outer->axes[i].extent;
    hu_unravel(&extents, line, coordinates);
    for (int i = 0; i < outer->rank; i++) {
        const hu_kernel_axis *axis = &outer->axes[i];
        const int64_t steps = coordinates[i];
        place.a += (uint64_t)steps * axis->step.a;
        place.b += (uint64_t)steps * axis->step.b;
        for (int w = 0; w < HU_KERNEL_WINDOWS; w++)
            place.positions[w] += steps * axis->step.positions[w];
    }
    return place;
}

static hu_status upload_lines(hu_own_launch *launch, term_axes *terms)
{
    hu_device *device = launch->problem->device;
    hu_sum_arguments *arguments = &launch->sum;
    const hu_kernel_axis line = arguments->terms > 0 ? take_line(terms) : (hu_kernel_axis){1};
    arguments->line_length = (uint32_t)line.extent;
    arguments->term_step = line.step;

    const uint32_t count = arguments->terms / arguments->line_length;
    hu_place *starts;
    HU_TRY(hu_alloc(device->ctx, count, sizeof *starts, &starts));
    for (uint32_t i = 0; i < count; i++)
        starts[i] = start_of_line(terms, i);
    const hu_status status =
        hu_device_upload(device, starts, count * sizeof *starts, &launch->lines);
    hu_free(device->ctx, starts);
    arguments->lines = hu_device_pointer(launch->lines);
    return status;
}

/* Where the device has the input that `data` points into; NULL for NULL. */
static const void *on_device(const hu_gpu_problem *problem, int input, const void *data)
{
    if (!data)
        return NULL;
    const ptrdiff_t offset = (const char *)data - (const char *)problem->inputs[input]->data;
    return hu_device_pointer(problem->on_device[input] + (hu_device_address)offset);
}

static hu_status describe_sum(hu_own_launch *launch)
{
    const hu_gpu_problem *problem = launch->problem;
    const hu_sum *sum = &problem->meaning.sum;
    HU_TRY(hu_sum_check_plain(problem->device->ctx, sum, "our GPU kernels"));
    if (hu_sum_terms(sum) > HU_MOST_KERNEL_TERMS)
        return hu_fail(problem->device->ctx, HU_LIMIT,
                       "our GPU kernels take at most 2^30 terms for one output");
    const unsigned long long none = 0;
    HU_TRY(hu_device_upload(problem->device, &none, sizeof none, &launch->accumulated));

    /* Every operator's inputs are in the order of their roles. */
    hu_sum_arguments *arguments = &launch->sum;
    *arguments = (hu_sum_arguments){
        .a = on_device(problem, HU_ROLE_A, sum->operands[HU_ROLE_A].data),
        .b = on_device(problem, HU_ROLE_B, sum->operands[HU_ROLE_B].data),
        .bias = on_device(problem, HU_ROLE_BIAS, sum->operands[HU_ROLE_BIAS].data),
        .accumulated = hu_device_pointer(launch->accumulated),
        .outputs = hu_sum_outputs(sum),
        .divisor = sum->divisor,
        .divide_by_taps = sum->divide_by_taps,
        .output_rank = sum->output_rank,
        .terms = (uint32_t)hu_sum_terms(sum)};
    for (int i = 0; i < sum->output_rank; i++)
        arguments->output_axes[i] = kernel_axis(&sum->output_axes[i]);
    term_axes terms = {.rank = sum->term_rank};
    for (int i = 0; i < sum->term_rank; i++)
        terms.axes[i] = kernel_axis(&sum->term_axes[i]);
    describe_windows(sum, arguments, &terms);
    return upload_lines(launch, &terms);
}

static void describe_move(hu_own_launch *launch)
{
    const hu_tensor *view = &launch->problem->meaning.view;
    launch->kernel = HU_KERNEL_GATHER;
    launch->view = (hu_gather_arguments){.input = on_device(launch->problem, 0, view->data),
                                         .outputs = hu_shape_elements(&view->shape),
                                         .element_size = (int32_t)hu_dtype_size(view->dtype),
                                         .rank = view->shape.rank};
    memcpy(launch->view.extents, view->shape.dims, sizeof view->shape.dims);
    memcpy(launch->view.strides, view->strides, sizeof view->strides);
}

hu_status hu_own_prepare(const hu_gpu_problem *problem, hu_own_launch *launch)
{
    *launch = (hu_own_launch){problem, .threads = USUAL_THREADS, .most_blocks = MOST_BLOCKS};
    if (problem->node->op->kind == HU_KIND_SUM)
        return describe_sum(launch);
    describe_move(launch);
    return HU_OK;
}

void hu_own_release(hu_own_launch *launch)
{
    hu_device_free(launch->problem->device, launch->lines);
    hu_device_free(launch->problem->device, launch->accumulated);
    for (int i = 0; i < launch->order_part_count; i++)
        hu_device_free(launch->problem->device, launch->order_parts[i]);
}
