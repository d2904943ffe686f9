/* Claim: the bits of hu_replay_by_definition, for any number of lanes or threads.
 * Proof: no lane reads another, and each makes the tree's operations on the tree's operands in the
 *   accumulator's own type. Only operands' sides change, and a running sum starts as -0 + x, which
 *   is x for every x.
 * Test: the_fast_replay_equals_the_definition. */
#include "oracle/orders/lanes.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"
#include "oracle/fast/kernels.h"
#include "oracle/orders/program.h"
#include "oracle/terms.h"

enum { MOST_LANES = 256, FEWEST_LANES = 16, TERMS_PER_TASK = 1 << 19 };

/* A value for each lane, in the accumulator's type. */
typedef union row {
    float narrow[MOST_LANES];
    double wide[MOST_LANES];
} row;

typedef struct scratch {
    row a;
    row b;
    row sums[HU_PROGRAM_DEPTH];
} scratch;

typedef struct lanes_job {
    const hu_context *ctx;
    const hu_sum *sum;
    const hu_order *order;
    hu_tensor *output;
    bool is_wide;
    hu_program program;
    int axis_number;  /* of the output axis that the lanes lie along; -1 if there is none */
    hu_sum_axis axis; /* that one */
    int64_t spacing;  /* of its outputs */
    int64_t width;    /* of a batch, in lanes */
    int64_t batches;
    int64_t batches_per_task;
    scratch *scratches;
} lanes_job;

/* Outputs of one line along the axis that take the same tree. */
typedef struct batch {
    const lanes_job *job;
    scratch *room;
    int64_t first_of_line;
    hu_element element; /* that one */
    int count;
    int64_t along[MOST_LANES]; /* rising */
} batch;

/* The lane at `along` reads offset + p * stride, for p = position + along * step; or padding,
 * unless p is in [0, length). */
typedef struct source {
    const hu_operand *operand;
    int64_t offset;
    int64_t stride;
    int64_t position;
    int64_t step;
    int64_t length;
} source;

static const void *fill(const batch *lanes, double value, row *to)
{
    const int count = lanes->count;
    if (lanes->job->is_wide) {
        for (int i = 0; i < count; i++)
            to->wide[i] = value;
    } else {
        for (int i = 0; i < count; i++)
            to->narrow[i] = (float)value;
    }
    return to;
}

static const void *gather(const batch *lanes, const source *from, row *to)
{
    for (int i = 0; i < lanes->count; i++) {
        const int64_t position = from->position + lanes->along[i] * from->step;
        const double value = position < 0 || position >= from->length
                                 ? 0
                                 : hu_load_real(from->operand->data, from->operand->dtype,
                                                from->offset + position * from->stride);
        if (lanes->job->is_wide)
            to->wide[i] = value;
        else
            to->narrow[i] = (float)value;
    }
    return to;
}

/* The lanes' values: in `to`, unless the operand holds them side by side. */
static const void *fetch(const batch *lanes, const source *from, row *to)
{
    const hu_operand *operand = from->operand;
    const int count = lanes->count;
    const int64_t *along = lanes->along;
    const int64_t position = from->position + along[0] * from->step;
    if (!operand->data || from->length == 0)
        return fill(lanes, 0, to);
    if (position < 0 || from->position + along[count - 1] * from->step >= from->length)
        return gather(lanes, from, to);
    const int64_t first = from->offset + position * from->stride;
    if (from->stride == 0 || count == 1)
        return fill(lanes, hu_load_real(operand->data, operand->dtype, first), to);
    const int64_t stride = from->step * from->stride;
    const bool is_wide = lanes->job->is_wide;
    if (operand->dtype != (is_wide ? HU_FLOAT64 : HU_FLOAT32))
        return gather(lanes, from, to);
    if (stride == 1 && along[count - 1] - along[0] == count - 1)
        return (const char *)operand->data + first * (is_wide ? 8 : 4);
    if (is_wide)
        return gather(lanes, from, to);
    const hu_loose_float *values = (const hu_loose_float *)operand->data + first;
    for (int i = 0; i < count; i++)
        to->narrow[i] = values[(along[i] - along[0]) * stride];
    return to;
}

static source source_of(const batch *lanes, hu_role role)
{
    const lanes_job *job = lanes->job;
    return (source){&job->sum->operands[role], lanes->element.offsets[role],
                    job->axis.strides[role], .step = 1, .length = job->axis.extent};
}

/* Moves both factors from term 0 to this one. */
static void locate(const batch *lanes, uint32_t term, source *a, source *b)
{
    const hu_sum *sum = lanes->job->sum;
    int64_t index[HU_MAX_RANK];
    for (int axis = sum->term_rank - 1; axis >= 0; axis--) {
        const hu_sum_axis *loop = &sum->term_axes[axis];
        const uint32_t rest = axis == 0 ? 0 : term / (uint32_t)loop->extent;
        index[axis] = term - rest * (uint32_t)loop->extent;
        term = rest;
        a->offset += index[axis] * loop->strides[HU_ROLE_A];
        b->offset += index[axis] * loop->strides[HU_ROLE_B];
    }
    bool is_padding = false;
    for (int w = 0; w < sum->window_count; w++) {
        const hu_sum_window *window = &sum->windows[w];
        const int64_t position =
            lanes->element.positions[w] + index[window->term_axis] * window->dilation;
        if (window->output_axis == lanes->job->axis_number)
            *a = (source){a->operand, a->offset,    window->stride,
                          position,   window->step, window->length};
        else if (position >= 0 && position < window->length)
            a->offset += position * window->stride;
        else
            is_padding = true;
    }
    a->length = is_padding ? 0 : a->length;
}

static void add_leaf(const batch *lanes, int32_t leaf, bool fuses, row *sums)
{
    const lanes_job *job = lanes->job;
    const bool is_term = leaf != HU_ZERO && leaf < lanes->element.terms;
    source a = source_of(lanes, is_term ? HU_ROLE_A : HU_ROLE_BIAS);
    source b = source_of(lanes, HU_ROLE_B);
    if (is_term)
        locate(lanes, (uint32_t)leaf, &a, &b);
    row *room = &lanes->room->a;
    job->ctx->kernels->add_lanes(
        job->is_wide, fuses, leaf == HU_ZERO ? fill(lanes, 0, room) : fetch(lanes, &a, room),
        is_term && b.operand->data ? fetch(lanes, &b, &lanes->room->b) : NULL, lanes->count, sums);
}

static void store_totals(const batch *lanes, const row *totals)
{
    const lanes_job *job = lanes->job;
    const hu_tensor *output = job->output;
    const float nan = hu_float_from_bits((uint32_t)hu_canonical_nan(&hu_float32));
    const bool divides = job->sum->divisor != 1 || job->sum->divide_by_taps;
    for (int i = 0; i < lanes->count; i++) {
        const int64_t index = lanes->first_of_line + lanes->along[i] * job->spacing;
        double value = job->is_wide ? totals->wide[i] : totals->narrow[i];
        if (divides)
            value =
                hu_take_final_step(job->order, value,
                                   job->sum->divide_by_taps ? hu_element_at(job->sum, index).divisor
                                                            : job->sum->divisor);
        if (output->dtype == HU_FLOAT32)
            ((float *)output->data)[index] = isnan(value) ? nan : (float)value;
        else
            hu_store_real(output->data, output->dtype, index, value);
    }
}

static void follow_tree(const batch *lanes, int64_t tree)
{
    const lanes_job *job = lanes->job;
    row *sums = lanes->room->sums;
    int newest = -1;
    for (int64_t i = job->program.starts[tree]; i < job->program.starts[tree + 1]; i++) {
        const hu_step step = job->program.steps[i];
        if (hu_cancel_requested(job->ctx))
            return;
        if (step.kind == HU_STEP_START)
            fill(lanes, -0.0, &sums[++newest]);
        if (step.kind == HU_STEP_JOIN) {
            newest--;
            job->ctx->kernels->add_lanes(job->is_wide, false, &sums[newest + 1], NULL, lanes->count,
                                         &sums[newest]);
        } else {
            add_leaf(lanes, step.leaf, step.kind == HU_STEP_ADD && job->order->fused,
                     &sums[newest]);
        }
    }
    store_totals(lanes, sums);
}

static void replay_batch(const lanes_job *job, scratch *room, int64_t number)
{
    enum { DONE = -1 };
    const int64_t per_line = hu_ceil_div(job->axis.extent, job->width);
    const int64_t line = number / per_line;
    const int64_t first = number % per_line * job->width;
    const int64_t count = hu_min(job->width, job->axis.extent - first);
    batch lanes = {job, room,
                   line / job->spacing * job->spacing * job->axis.extent + line % job->spacing};
    lanes.element = hu_element_at(job->sum, lanes.first_of_line);
    int64_t trees[MOST_LANES];
    for (int64_t i = 0; i < count; i++)
        trees[i] = job->order->tree_count == 1
                       ? 0
                       : hu_tree_of(job->order, lanes.first_of_line + (first + i) * job->spacing);
    for (int64_t leader = 0; leader < count; leader++) {
        const int64_t tree = trees[leader];
        if (tree == DONE)
            continue;
        int taken = 0;
        for (int64_t i = leader; i < count; i++) {
            if (trees[i] == tree) {
                lanes.along[taken++] = first + i;
                trees[i] = DONE;
            }
        }
        lanes.count = taken;
        follow_tree(&lanes, tree);
    }
}

static void replay_batches(void *shared, int worker, int64_t task)
{
    const lanes_job *job = shared;
    const int64_t first = task * job->batches_per_task;
    for (int64_t i = first; i < hu_min(first + job->batches_per_task, job->batches); i++)
        replay_batch(job, &job->scratches[worker], i);
}

/* Roughly, in cycles for one term of one output. */
static double cost_of_lanes_along(const hu_sum *sum, int axis)
{
    const double step_cost = 80;
    const double gather_cost = 3;
    const hu_sum_axis *loop = &sum->output_axes[axis];
    bool gathers_a = (uint64_t)loop->strides[HU_ROLE_A] > 1;
    for (const hu_sum_window *w = sum->windows; w < sum->windows + sum->window_count; w++)
        gathers_a |= w->output_axis == axis && (w->step > 1 || w->stride != 1);
    return step_cost / (double)hu_min(loop->extent, MOST_LANES) +
           gather_cost * (gathers_a + ((uint64_t)loop->strides[HU_ROLE_B] > 1));
}

static void plan(lanes_job *job)
{
    const hu_sum *sum = job->sum;
    job->axis_number = sum->output_rank - 1;
    for (int axis = sum->output_rank - 2; axis >= 0; axis--)
        if (cost_of_lanes_along(sum, axis) < cost_of_lanes_along(sum, job->axis_number))
            job->axis_number = axis;
    job->axis = job->axis_number < 0 ? (hu_sum_axis){1} : sum->output_axes[job->axis_number];
    job->spacing = 1;
    for (int axis = job->axis_number + 1; axis < sum->output_rank; axis++)
        job->spacing *= sum->output_axes[axis].extent;
    const int64_t outputs = hu_sum_outputs(sum);
    job->width =
        hu_min(hu_clamp(outputs / job->ctx->threads, FEWEST_LANES, MOST_LANES), job->axis.extent);
    job->batches = outputs / job->axis.extent * hu_ceil_div(job->axis.extent, job->width);
    job->batches_per_task = hu_ceil_div(hu_outputs_per_task(sum, TERMS_PER_TASK), job->width);
}

hu_status hu_replay_in_lanes(hu_context *ctx, const hu_sum *sum, const hu_order *order,
                             hu_tensor *output)
{
    if (hu_sum_outputs(sum) == 0)
        return HU_OK;
    HU_TRY(hu_choose_kernels(ctx));
    lanes_job job = {ctx, sum, order, output, order->accumulator == &hu_float64};
    plan(&job);
    const int64_t tasks = hu_ceil_div(job.batches, job.batches_per_task);
    const int workers = hu_worker_count(ctx, tasks);
    hu_status status = hu_compile_order(ctx, order, &job.program);
    if (status == HU_OK)
        status = hu_alloc(ctx, (size_t)workers, sizeof *job.scratches, &job.scratches);
    if (status == HU_OK)
        status = hu_parallel(ctx, "replaying", workers, tasks, replay_batches, &job);
    hu_free(ctx, job.scratches);
    hu_program_free(ctx, &job.program);
    return status;
}
