/* The greatest element of each window, and where it is. Padding takes no part. */
#include <assert.h>

#include "ops/moves/extremes.h"
#include "ops/moves/inputs.h"
#include "ops/moves/rows.h"
#include "ops/rivals/rivals.h"

enum { STORAGE_ORDER = HU_POOL_ATTRIBUTE_COUNT };
enum { VALUES, INDICES };
enum { SPATIAL = 2 }; /* the first such axis */
enum { PIECE = 256, WIDEST_STRIP = 4096 };

static const hu_attribute attributes[] = {
    HU_POOL_ATTRIBUTES,
    [STORAGE_ORDER] = {{"storage-order", NULL, "indices count the spatial axes column-major"},
                       HU_SWITCH,
                       .defaults = {"false"}},
};

/* The real elements of one window on one axis. */
typedef struct taps {
    int64_t first;
    int64_t count;
} taps;

static taps real_taps(const hu_window_axis *axis, int64_t output)
{
    const int64_t origin = output * axis->stride - axis->pad_begin;
    if (origin >= 0 && origin + axis->span <= axis->length)
        return (taps){origin, axis->kernel};
    const int64_t begin = hu_max(hu_ceil_div(-origin, axis->dilation), 0);
    const int64_t end = hu_min(hu_ceil_div(axis->length - origin, axis->dilation), axis->kernel);
    return begin < end ? (taps){origin + begin * axis->dilation, end - begin} : (taps){0, 0};
}

/* The real elements of the window at `at`, on the first `rank` spatial axes. */
static void view_window(const hu_meaning *meaning, const int64_t *at, int rank, hu_tensor *view)
{
    const hu_tensor *x = meaning->call.inputs[0];
    int64_t offset = at[0] * x->strides[0] + at[1] * x->strides[1];
    view->dtype = x->dtype;
    view->shape.rank = rank;
    for (int i = 0; i < rank; i++) {
        const hu_window_axis *axis = &meaning->window.axes[i];
        const taps real = real_taps(axis, at[SPATIAL + i]);
        offset += real.first * x->strides[SPATIAL + i];
        view->shape.dims[i] = real.count;
        view->strides[i] = real.count > 1 ? axis->dilation * x->strides[SPATIAL + i] : 0;
    }
    view->data = hu_element_at(x, offset);
}

/* What Indices holds for the element at `position` of that view. */
static int64_t index_of(const hu_meaning *meaning, const int64_t *at, const hu_tensor *window,
                        int64_t position)
{
    if (position < 0)
        return -1;
    int64_t tap[HU_MAX_WINDOWS];
    hu_unravel(&window->shape, position, tap);
    int64_t index = at[0] * meaning->shape.dims[1] + at[1];
    const int rank = meaning->window.rank;
    for (int step = 0; step < rank; step++) {
        const int i = meaning->call.attributes[STORAGE_ORDER].numbers[0] ? rank - 1 - step : step;
        const hu_window_axis *axis = &meaning->window.axes[i];
        index =
            index * axis->length + real_taps(axis, at[SPATIAL + i]).first + tap[i] * axis->dilation;
    }
    return index;
}

typedef struct pool_job {
    const hu_context *ctx;
    const hu_meaning *meaning;
    hu_ranking ranking;
    hu_tensor *output;
} pool_job;

static void pool_each_window(void *shared, const hu_run *run)
{
    const pool_job *job = shared;
    const hu_meaning *meaning = job->meaning;
    hu_run next = *run;
    hu_tensor window = {0};
    for (int64_t i = 0; i < run->count; i++, next.at[meaning->shape.rank - 1]++) {
        view_window(meaning, next.at, meaning->window.rank, &window);
        const hu_extreme best = hu_find_extreme(job->ctx, &job->ranking, &window, (hu_ties){0});
        if (meaning->call.output == INDICES)
            ((int64_t *)job->output->data)[run->position + i] =
                index_of(meaning, next.at, &window, best.position);
        else
            hu_store_key(&job->ranking, best.key, job->output, run->position + i);
    }
}

/* The maxima over all but the last axis, for `width` columns from `left` on, padding included. */
static void pool_strip(const pool_job *job, const hu_tensor *rows, int64_t left, int64_t width,
                       int32_t *strip)
{
    const hu_tensor *x = job->meaning->call.inputs[0];
    const int64_t stride = x->strides[x->shape.rank - 1];
    const int64_t begin = hu_max(left, 0);
    const int64_t end = hu_min(left + width, x->shape.dims[x->shape.rank - 1]);
    for (int64_t i = 0; i < width; i++)
        strip[i] = (int32_t)job->ranking.of_none;
    int64_t at[HU_MAX_WINDOWS] = {0};
    for (bool more = begin < end && hu_shape_elements(&rows->shape) > 0;
         more && !hu_cancel_requested(job->ctx);
         more = hu_step_coordinates(rows->shape.rank, rows->shape.dims, at))
        hu_raise_keys(&job->ranking, hu_element_at(rows, hu_offset_at(rows, at) + begin * stride),
                      stride, end - begin, strip + (begin - left));
}

HU_SPECIALISED void raise_by_tap(const int32_t *tap, int64_t stride, int64_t count,
                                 int32_t *restrict keys)
{
    for (int64_t i = 0; i < count; i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the strip is set */
        keys[i] = tap[i * stride] > keys[i] ? tap[i * stride] : keys[i];
}

/* A maximum can be taken one axis after another, so neighbouring windows share the strip. */
static void pool_by_strips(void *shared, const hu_run *run)
{
    const pool_job *job = shared;
    const int last = job->meaning->window.rank - 1;
    assert(last >= 0 && last < HU_MAX_WINDOWS);
    const hu_window_axis *axis = &job->meaning->window.axes[last];
    const int64_t piece = hu_min(PIECE, (WIDEST_STRIP - axis->span) / axis->stride + 1);
    hu_tensor rows;
    view_window(job->meaning, run->at, last, &rows);
    int32_t strip[WIDEST_STRIP];
    int32_t keys[PIECE];
    for (int64_t done = 0; done < run->count; done += piece) {
        const int64_t count = hu_min(piece, run->count - done);
        const int64_t left = (run->at[SPATIAL + last] + done) * axis->stride - axis->pad_begin;
        pool_strip(job, &rows, left, (count - 1) * axis->stride + axis->span, strip);
        for (int64_t i = 0; i < count; i++)
            keys[i] = (int32_t)job->ranking.of_none;
        for (int64_t tap = 0; tap < axis->span; tap += axis->dilation) {
            if (axis->stride == 1)
                raise_by_tap(strip + tap, 1, count, keys);
            else if (axis->stride == 2)
                raise_by_tap(strip + tap, 2, count, keys);
            else
                raise_by_tap(strip + tap, axis->stride, count, keys);
        }
        hu_store_keys(&job->ranking, keys, count, job->output, run->position + done);
    }
}

static hu_status evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts)
{
    (void)counts;
    const hu_window *window = &meaning->window;
    pool_job job = {ctx, meaning, hu_ranking_of(meaning->call.inputs[0]->dtype, false), output};
    int64_t cost = 1;
    for (int i = 0; i < window->rank; i++)
        cost *= hu_min(window->axes[i].kernel, window->axes[i].length);
    const bool by_strips = ctx->engine == HU_ENGINE_FAST && meaning->call.output == VALUES &&
                           job.ranking.size <= sizeof(int32_t) &&
                           window->axes[window->rank - 1].span <= WIDEST_STRIP;
    return hu_each_run(ctx, &output->shape, cost, by_strips ? pool_by_strips : pool_each_window,
                       &job);
}

static hu_liberty admits(const hu_meaning *meaning, int64_t index, uint64_t got)
{
    const hu_ranking ranking = hu_ranking_of(meaning->call.inputs[0]->dtype, false);
    int64_t at[HU_MAX_RANK];
    hu_tensor window = {0};
    hu_unravel(&meaning->shape, index, at);
    view_window(meaning, at, meaning->window.rank, &window);
    const int64_t count = hu_shape_elements(&window.shape);
    if (count == 0)
        return HU_LIBERTY_UNSPECIFIED;
    if (meaning->call.output == VALUES)
        return hu_admits_extreme(meaning, &ranking, &window, got);
    for (int64_t position = 0; position < count; position++)
        if (index_of(meaning, at, &window, position) == (int64_t)got)
            return hu_admits_position(&ranking, &window, position);
    return HU_NO_LIBERTY;
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {evaluate, .admits = admits};
    HU_TRY(hu_infer_extreme_type(ctx, meaning));
    if (call->output == INDICES)
        meaning->dtype = HU_INT64;
    meaning->routine = &routine;
    return hu_window_of_pool(ctx, call, meaning);
}

const hu_op hu_op_max_pool = {
    .name = "max_pool",
    .onnx = "MaxPool",
    .summary = "greatest of each window, on 1 to 3 axes",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"x|input"},
    .required_inputs = 1,
    .more_outputs = {"indices"},
    .attributes = attributes,
    .attribute_count = HU_COUNT(attributes),
    .infer = infer,
    .rivals = hu_max_pool_rivals,
};
