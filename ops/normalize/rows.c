#include "ops/normalize/rows.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"
#include "oracle/elementary/exp.h"
#include "oracle/strided.h"

enum {
    ELEMENTS_PER_TASK = 1 << 15,
    ROW_OVERHEAD = 32,     /* what a row costs apart from its elements, in elements */
    MOST_SCRATCH = 1 << 25 /* doubles, beyond which no further worker is started */
};

/* The tensors of a job, with the operands between these two. */
enum { X, OUTPUT = HU_ROW_OPERANDS + 1, TENSORS };

typedef struct layout {
    hu_tensor across; /* the first element of each row */
    hu_tensor along;  /* the first row */
    int64_t length; /* 1 for an operand that is constant along a row, 0 for one that is left out */
    int64_t place;  /* in a worker's scratch */
} layout;

typedef struct run {
    const hu_context *ctx;
    const hu_row_job *job;
    layout layouts[TENSORS];
    int64_t first_row;
    int64_t end_row;
    int64_t skipped; /* elements of the output that come before its data */
    bool is_for_limits;
    int64_t rows_per_task;
    int64_t staging; /* the place of an output's row that has to be scattered; else 0 */
    int64_t scratch_size;
    double *scratch;
    atomic_int_fast64_t counts[HU_TIERS];
    atomic_bool is_undecided;
} run;

int64_t hu_row_length(const hu_shape *shape, unsigned along)
{
    int64_t length = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        length *= along >> axis & 1 ? shape->dims[axis] : 1;
    return length;
}

static hu_tensor keep_axes(const hu_tensor *tensor, unsigned which)
{
    hu_tensor view = {.dtype = tensor->dtype, .shape = tensor->shape, .data = tensor->data};
    for (int axis = 0; axis < view.shape.rank; axis++) {
        view.strides[axis] = tensor->strides[axis];
        if (!(which >> axis & 1))
            view.shape.dims[axis] = 1;
    }
    hu_merge_view_axes(&view, 1);
    return view;
}

static bool has_only_stride(const hu_tensor *view, int64_t stride)
{
    return view->shape.rank == 1 && view->strides[0] == stride;
}

static int64_t offset_of(const hu_tensor *view, int64_t flat)
{
    return view->shape.rank == 1 ? flat * view->strides[0] : hu_offset_of(view, flat);
}

static void gather(const hu_kernels *kernels, const layout *from, int64_t offset, double *values)
{
    const hu_tensor *along = &from->along;
    if (from->length == 1) {
        const double value = hu_load_real(along->data, along->dtype, offset);
        for (int copy = 0; copy < HU_MAX_LANES; copy++)
            values[copy] = value;
        return;
    }
    const int last = along->shape.rank - 1;
    for (int64_t done = 0; done < from->length; done += along->shape.dims[last])
        hu_load_doubles(kernels, hu_element_at(along, offset + offset_of(along, done)),
                        along->dtype, along->strides[last], along->shape.dims[last], values + done);
}

static void scatter(const void *bits, const layout *to, int64_t offset)
{
    const hu_tensor *along = &to->along;
    const size_t size = hu_dtype_size(along->dtype);
    const int64_t count = along->shape.dims[along->shape.rank - 1];
    const int64_t stride = along->strides[along->shape.rank - 1];
    for (int64_t done = 0; done < to->length; done += count) {
        void *start = hu_element_at(along, offset + offset_of(along, done));
        for (int64_t i = 0; i < count; i++)
            hu_store_bits(start, size, i * stride, hu_load_bits(bits, size, done + i));
    }
}

static void keep_finite(const double *limits, int64_t count, double *restrict kept)
{
    for (int64_t i = 0; i < count; i++)
        kept[i] = limits[i] < INFINITY ? limits[i] : 0;
}

static void run_task(void *shared, int worker, int64_t task)
{
    run *r = shared;
    const hu_kernels *kernels = r->ctx->kernels;
    const layout *output = &r->layouts[OUTPUT];
    double *scratch = r->scratch + worker * r->scratch_size;
    hu_row row = {.job = r->job,
                  .ctx = r->ctx,
                  .length = r->layouts[X].length,
                  .x = scratch + r->layouts[X].place,
                  .results = scratch + output->place,
                  .dtype = output->along.dtype};
    for (int i = X + 1; i < OUTPUT; i++)
        row.operands[i - 1] = (hu_line){scratch + r->layouts[i].place, r->layouts[i].length != 1};

    int64_t held[OUTPUT] = {0};
    const int64_t first = r->first_row + task * r->rows_per_task;
    const int64_t end = hu_min(first + r->rows_per_task, r->end_row);
    for (row.index = first; row.index < end; row.index++) {
        for (int i = X; i < OUTPUT; i++) {
            const layout *input = &r->layouts[i];
            if (input->length == 0)
                continue;
            const int64_t offset = offset_of(&input->across, row.index);
            if (row.index == first || offset != held[i])
                gather(kernels, input, offset, scratch + input->place);
            held[i] = offset;
        }
        const int64_t offset = offset_of(&output->across, row.index) - r->skipped;
        row.bits =
            r->staging ? (char *)(scratch + r->staging) : hu_element_at(&output->along, offset);
        r->job->run(&row);
        if (r->is_for_limits)
            keep_finite(row.results, output->length, row.bits);
        else if (!r->job->settles)
            hu_store_doubles(kernels, row.results, output->length, row.dtype, row.bits);
        if (r->staging)
            scatter(row.bits, output, offset);
    }
    for (int tier = 0; tier < HU_TIERS; tier++)
        atomic_fetch_add(&r->counts[tier], row.counts.elements[tier]);
    if (row.is_undecided)
        r->is_undecided = true;
}

static void lay_out(run *r, int position, const hu_tensor *tensor)
{
    const unsigned along = r->job->along;
    layout *to = &r->layouts[position];
    *to = (layout){.across = keep_axes(tensor, ~along),
                   .along = keep_axes(tensor, along),
                   .length = hu_row_length(&tensor->shape, along),
                   .place = r->scratch_size};
    if (position != X && has_only_stride(&to->along, 0))
        to->length = 1;
    r->scratch_size += hu_round_up(to->length, HU_ROW_MULTIPLE);
}

static run plan_run(const hu_context *ctx, const hu_row_job *job, const hu_tensor *output)
{
    hu_shape shape = job->x->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (job->reduces && job->along >> axis & 1)
            shape.dims[axis] = 1;
    const hu_tensor target = hu_dense_view(output->dtype, &shape, output->data);

    run r = {.ctx = ctx, .job = job, .end_row = hu_row_length(&target.shape, ~job->along)};
    lay_out(&r, X, job->x);
    for (int i = 0; i < HU_ROW_OPERANDS; i++)
        if (job->operands[i])
            lay_out(&r, X + 1 + i, job->operands[i]);
    lay_out(&r, OUTPUT, &target);
    if (!has_only_stride(&r.layouts[OUTPUT].along, 1)) {
        r.staging = r.scratch_size;
        r.scratch_size += hu_round_up(r.layouts[OUTPUT].length, HU_ROW_MULTIPLE);
    }
    r.rows_per_task = hu_ceil_div(ELEMENTS_PER_TASK, r.layouts[X].length + ROW_OVERHEAD);
    return r;
}

static hu_status run_rows(hu_context *ctx, run *r)
{
    const int64_t tasks = hu_ceil_div(r->end_row - r->first_row, r->rows_per_task);
    const int workers = hu_worker_count(ctx, hu_min(tasks / 2, MOST_SCRATCH / r->scratch_size));
    HU_TRY(hu_choose_kernels(ctx));
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)(workers * r->scratch_size), sizeof(double), &r->scratch));
    const hu_status status = hu_parallel(ctx, "evaluating", workers, tasks, run_task, r);
    hu_free(ctx, r->scratch);
    if (status == HU_OK && r->is_undecided)
        return hu_fail(
            ctx, HU_LIMIT,
            "an element lies so near a tie that %d bits of precision do not decide its rounding",
            HU_MOST_ROW_BITS);
    return status;
}

hu_status hu_run_rows(hu_context *ctx, const hu_row_job *job, const hu_tensor *output,
                      hu_tier_counts *counts)
{
    run r = plan_run(ctx, job, output);
    const hu_status status = run_rows(ctx, &r);
    for (int tier = 0; counts && tier < HU_TIERS; tier++)
        counts->elements[tier] += r.counts[tier];
    return status;
}

hu_status hu_define_in_row(hu_context *ctx, const hu_row_job *job, int64_t index,
                           hu_exact_value *value)
{
    hu_row_job one = *job;
    one.settles = true;
    one.value = value;
    hu_shape shape = job->x->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = job->reduces && job->along >> axis & 1 ? 1 : shape.dims[axis];
    int64_t at[HU_MAX_RANK];
    hu_unravel(&shape, index, at);
    for (int axis = 0; axis < shape.rank; axis++) {
        if (job->along >> axis & 1) {
            one.place = one.place * shape.dims[axis] + at[axis];
            at[axis] = 0;
        }
    }
    hu_tensor views[OUTPUT];
    for (int i = X; i < OUTPUT; i++) {
        const hu_tensor **tensor = i == X ? &one.x : &one.operands[i - 1];
        if (!*tensor)
            continue;
        views[i] = **tensor;
        if (hu_shape_elements(&views[i].shape) > 0)
            views[i].data = hu_element_at(*tensor, hu_offset_at(*tensor, at));
        for (int axis = 0; axis < shape.rank; axis++)
            views[i].shape.dims[axis] = job->along >> axis & 1 ? views[i].shape.dims[axis] : 1;
        *tensor = &views[i];
    }
    hu_tensor unused = {.dtype = HU_FLOAT32};
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)hu_row_length(&shape, job->along), sizeof(float),
                           &unused.data));
    const hu_status status = hu_run_rows(ctx, &one, &unused, NULL);
    hu_free(ctx, unused.data);
    return status;
}

hu_status hu_run_rows_for_limits(hu_context *ctx, const hu_row_job *job, const hu_limits *limits)
{
    const hu_tensor allowed = {.dtype = HU_FLOAT64, .data = limits->allowed};
    run r = plan_run(ctx, job, &allowed);
    r.is_for_limits = true;
    if (limits->count) {
        /* A part is whole rows, which must lie one after another. */
        const layout *output = &r.layouts[OUTPUT];
        const bool is_in_order = output->length == 1 || has_only_stride(&output->along, 1);
        const int64_t rows = is_in_order ? *limits->count / output->length : 0;
        *limits->count = rows * output->length;
        r.skipped = limits->first;
        r.first_row = limits->first / output->length;
        r.end_row = r.first_row + rows;
    }
    return r.end_row > r.first_row ? run_rows(ctx, &r) : HU_OK;
}
