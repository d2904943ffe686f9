/* The greatest or least element over some axes, or where it is on one. */
#include <math.h>

#include "ops/moves/extremes.h"
#include "ops/moves/inputs.h"
#include "ops/moves/rows.h"
#include "ops/rivals/rivals.h"

typedef enum form { OVER_AXES, OVER_SPACE, POSITION } form;

typedef struct variant {
    form form;
    bool wants_least;
} variant;

enum { AXIS, KEEPDIMS, SELECT_LAST_INDEX };
enum { PIECE = 1024, SEARCHED = 128, LONGEST_RUN = 1 << 20 };

static const hu_attribute position_attributes[] = {
    [AXIS] = {{"axis", "A", "the axis to search"}, HU_ANY_NUMBER, .defaults = {"0"}},
    [KEEPDIMS] = {{"keepdims", NULL, "keep that axis, with length 1"},
                  HU_SWITCH,
                  .defaults = {"false", [HU_LIKE_ONNX] = "true"}},
    [SELECT_LAST_INDEX] = {{"select-last-index", NULL, "name the last of equals, not the first"},
                           HU_SWITCH,
                           .defaults = {"false"}},
};

static const variant *variant_of(const hu_meaning *meaning)
{
    return meaning->call.op->detail;
}

typedef struct reduction {
    const hu_context *ctx;
    const hu_meaning *meaning;
    hu_ranking ranking;
    hu_tensor firsts;     /* each output's first candidate */
    hu_tensor candidates; /* those of the first output */
    hu_tensor *output;
} reduction;

static reduction reduction_of(const hu_meaning *meaning)
{
    const hu_tensor *x = meaning->call.inputs[0];
    reduction job = {.meaning = meaning,
                     .ranking = hu_ranking_of(x->dtype, variant_of(meaning)->wants_least),
                     .firsts = *x,
                     .candidates = *x};
    for (int axis = 0; axis < x->shape.rank; axis++)
        (meaning->reduced[axis] ? &job.firsts : &job.candidates)->shape.dims[axis] = 1;
    hu_merge_view_axes(&job.firsts, 1);
    hu_merge_view_axes(&job.candidates, 1);
    return job;
}

static hu_ties ties_of(const hu_meaning *meaning)
{
    const bool names_position = variant_of(meaning)->form == POSITION;
    return (hu_ties){names_position && meaning->call.attributes[SELECT_LAST_INDEX].numbers[0],
                     names_position};
}

/* The address of the first candidate of the run's output `i`. */
static char *first_of(const reduction *job, const hu_run *run, int64_t i)
{
    const hu_tensor *firsts = &job->firsts;
    return hu_element_at(firsts, hu_offset_at(firsts, run->at) +
                                     i * firsts->strides[firsts->shape.rank - 1]);
}

static void reduce_by_definition(void *shared, const hu_run *run)
{
    const reduction *job = shared;
    const hu_ties ties = ties_of(job->meaning);
    hu_tensor candidates = job->candidates;
    for (int64_t i = 0; i < run->count; i++) {
        candidates.data = first_of(job, run, i);
        const hu_extreme best = hu_find_extreme(job->ctx, &job->ranking, &candidates, ties);
        if (variant_of(job->meaning)->form == POSITION)
            ((int64_t *)job->output->data)[run->position + i] = best.position;
        else
            hu_store_key(&job->ranking, best.key, job->output, run->position + i);
    }
}

/* For candidates that are close together: one output after another. */
static void reduce_along(void *shared, const hu_run *run)
{
    const reduction *job = shared;
    hu_tensor view = job->candidates;
    const int last = view.shape.rank - 1;
    const int64_t length = view.shape.dims[last];
    int64_t at[HU_MAX_RANK] = {0};
    for (int64_t i = 0; i < run->count; i++) {
        view.data = first_of(job, run, i);
        int32_t key = (int32_t)job->ranking.of_none;
        do {
            for (int64_t done = 0; done < length; done += LONGEST_RUN) {
                if (hu_cancel_requested(job->ctx))
                    return;
                const int64_t offset = hu_offset_at(&view, at) + done * view.strides[last];
                key = hu_highest_key(&job->ranking, hu_element_at(&view, offset),
                                     view.strides[last], hu_min(LONGEST_RUN, length - done), key);
            }
        } while (hu_step_coordinates(last, view.shape.dims, at));
        hu_store_key(&job->ranking, key, job->output, run->position + i);
    }
}

/* For outputs that are close together: one candidate of each at a time. */
static void reduce_across(void *shared, const hu_run *run)
{
    const reduction *job = shared;
    hu_tensor view = job->candidates;
    int32_t keys[PIECE];
    int64_t at[HU_MAX_RANK] = {0};
    for (int64_t done = 0; done < run->count; done += PIECE) {
        const int64_t count = hu_min(PIECE, run->count - done);
        view.data = first_of(job, run, done);
        for (int64_t i = 0; i < count; i++)
            keys[i] = (int32_t)job->ranking.of_none;
        do {
            if (hu_cancel_requested(job->ctx))
                return;
            hu_raise_keys(&job->ranking, hu_element_at(&view, hu_offset_at(&view, at)),
                          job->firsts.strides[job->firsts.shape.rank - 1], count, keys);
        } while (hu_step_coordinates(view.shape.rank, view.shape.dims, at));
        hu_store_keys(&job->ranking, keys, count, job->output, run->position + done);
    }
}

/* Whether a later key takes the place of the best so far. A float's zeros, -1 and 0, are equal. */
static inline bool outranks(int32_t is_float, int32_t takes_last, int32_t key, int32_t best)
{
    const int32_t later = key + (is_float & (key == -1));
    const int32_t earlier = best + (is_float & (best == -1));
    return (later > earlier) | (takes_last & (later == earlier));
}

/* For candidates that are close together: the definition, on the piece that holds the winner. */
static void locate_along(void *shared, const hu_run *run)
{
    const reduction *job = shared;
    const hu_ties ties = ties_of(job->meaning);
    const int64_t length = job->candidates.shape.dims[0];
    const int64_t stride = job->candidates.strides[0];
    hu_tensor view = job->candidates;
    for (int64_t i = 0; i < run->count; i++) {
        view.data = first_of(job, run, i);
        int64_t chosen = 0;
        int32_t best = INT32_MIN;
        for (int64_t first = 0; first < length && !hu_cancel_requested(job->ctx);
             first += SEARCHED) {
            const int32_t key = hu_highest_key(&job->ranking, hu_element_at(&view, first * stride),
                                               stride, hu_min(SEARCHED, length - first), INT32_MIN);
            if (outranks(job->ranking.magnitude != 0, ties.takes_last, key, best)) {
                best = key;
                chosen = first;
            }
        }
        view.data = hu_element_at(&view, chosen * stride);
        view.shape.dims[0] = hu_min(SEARCHED, length - chosen);
        ((int64_t *)job->output->data)[run->position + i] =
            chosen + hu_find_extreme(NULL, &job->ranking, &view, ties).position;
    }
}

/* For outputs that are close together, with positions that fit 32 bits. */
static void locate_across(void *shared, const hu_run *run)
{
    const reduction *job = shared;
    const bool is_float = job->ranking.magnitude != 0;
    const bool takes_last = ties_of(job->meaning).takes_last;
    hu_tensor view = job->candidates;
    int32_t keys[PIECE];
    int32_t best[PIECE];
    int32_t places[PIECE];
    for (int64_t done = 0; done < run->count; done += PIECE) {
        const int64_t count = hu_min(PIECE, run->count - done);
        view.data = first_of(job, run, done);
        for (int64_t i = 0; i < count; i++) {
            keys[i] = best[i] = INT32_MIN;
            places[i] = 0;
        }
        for (int32_t place = 0; place < view.shape.dims[0] && !hu_cancel_requested(job->ctx);
             place++) {
            hu_raise_keys(&job->ranking, hu_element_at(&view, place * view.strides[0]),
                          job->firsts.strides[job->firsts.shape.rank - 1], count, keys);
            for (int64_t i = 0; i < count; i++) {
                const int32_t wins = -(int32_t)outranks(is_float, takes_last, keys[i], best[i]);
                best[i] = (keys[i] & wins) | (best[i] & ~wins);
                places[i] = (place & wins) | (places[i] & ~wins);
                keys[i] = INT32_MIN;
            }
        }
        for (int64_t i = 0; i < count; i++)
            ((int64_t *)job->output->data)[run->position + done + i] = places[i];
    }
}

static uint64_t last_step(const hu_tensor *view)
{
    const int last = view->shape.rank - 1;
    return view->shape.dims[last] > 1 ? hu_magnitude(view->strides[last]) : UINT64_MAX;
}

static hu_status evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts)
{
    (void)counts;
    reduction job = reduction_of(meaning);
    job.ctx = ctx;
    job.output = output;
    const int64_t count = hu_shape_elements(&job.candidates.shape);
    if (ctx->engine != HU_ENGINE_FAST || job.ranking.size > sizeof(int32_t) || count == 0)
        return hu_each_run(ctx, &job.firsts.shape, count, reduce_by_definition, &job);
    const bool locates = variant_of(meaning)->form == POSITION;
    if (last_step(&job.candidates) <= last_step(&job.firsts) || count > INT32_MAX)
        return hu_each_run(ctx, &job.firsts.shape, count, locates ? locate_along : reduce_along,
                           &job);
    /* A lower cost keeps the runs long. */
    return hu_each_run(ctx, &job.firsts.shape, hu_min(count, PIECE),
                       locates ? locate_across : reduce_across, &job);
}

static hu_liberty admits(const hu_meaning *meaning, int64_t index, uint64_t got)
{
    reduction job = reduction_of(meaning);
    job.candidates.data = hu_element_at(&job.firsts, hu_offset_of(&job.firsts, index));
    if (variant_of(meaning)->form != POSITION)
        return hu_admits_extreme(meaning, &job.ranking, &job.candidates, got);
    const hu_liberty liberty = hu_admits_position(&job.ranking, &job.candidates, (int64_t)got);
    if (liberty != HU_LIBERTY_UNSPECIFIED || meaning->call.opset < 12)
        return liberty;
    /* From opset 12 it is said which of equal numbers is named, but nothing is said of NaNs. */
    const hu_tensor *x = &job.candidates;
    const bool is_nan = hu_dtype_format(x->dtype) &&
                        isnan(hu_load_real(x->data, x->dtype, hu_offset_of(x, (int64_t)got)));
    return is_nan ? liberty : HU_NO_LIBERTY;
}

static hu_status infer_space(hu_context *ctx, const hu_shape *x, hu_meaning *meaning)
{
    if (x->rank < 2)
        return hu_fail(ctx, HU_INVALID, "x is %s, but needs to be [N,C,...]",
                       hu_shape_text(x).text);
    meaning->shape = *x;
    for (int axis = 2; axis < x->rank; axis++) {
        meaning->reduced[axis] = true;
        meaning->shape.dims[axis] = 1;
    }
    return HU_OK;
}

static hu_status infer_position(hu_context *ctx, const hu_shape *x, hu_meaning *meaning)
{
    const hu_value *values = meaning->call.attributes;
    int searched;
    HU_TRY(hu_call_axis(ctx, "--axis", x, values[AXIS].numbers[0], &searched));
    meaning->reduced[searched] = true;
    meaning->dtype = HU_INT64;
    for (int axis = 0; axis < x->rank; axis++)
        if (axis != searched || values[KEEPDIMS].numbers[0])
            meaning->shape.dims[meaning->shape.rank++] = axis == searched ? 1 : x->dims[axis];
    if (x->dims[searched] == 0 && hu_shape_elements(&meaning->shape) > 0)
        return hu_fail(ctx, HU_INVALID, "axis %d of x %s has no element to name", searched,
                       hu_shape_text(x).text);
    return HU_OK;
}

static hu_status infer(hu_context *ctx, const hu_call *call, hu_meaning *meaning)
{
    static const hu_routine routine = {evaluate, .admits = admits};
    const hu_shape *x = &call->inputs[0]->shape;
    meaning->routine = &routine;
    if (variant_of(meaning)->form == POSITION)
        return infer_position(ctx, x, meaning);
    HU_TRY(hu_infer_extreme_type(ctx, meaning));
    return variant_of(meaning)->form == OVER_SPACE
               ? infer_space(ctx, x, meaning)
               : hu_call_reduction(ctx, call, meaning->reduced, &meaning->shape);
}

const hu_op hu_op_reduce_max = {
    .name = "reduce_max",
    .onnx = "ReduceMax",
    .summary = "greatest over some axes",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"x|input|data", "axes"},
    .required_inputs = 1,
    .decisive_inputs = 1 << 1,
    .attributes = hu_reduce_attributes,
    .attribute_count = HU_REDUCE_ATTRIBUTES,
    .infer = infer,
    .rivals = hu_reduction_rivals,
    .detail = &(const variant){OVER_AXES, false},
};

const hu_op hu_op_reduce_min = {
    .name = "reduce_min",
    .onnx = "ReduceMin",
    .summary = "least over some axes",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"x|input|data", "axes"},
    .required_inputs = 1,
    .decisive_inputs = 1 << 1,
    .attributes = hu_reduce_attributes,
    .attribute_count = HU_REDUCE_ATTRIBUTES,
    .infer = infer,
    .rivals = hu_reduction_rivals,
    .detail = &(const variant){OVER_AXES, true},
};

const hu_op hu_op_global_max_pool = {
    .name = "global_max_pool",
    .onnx = "GlobalMaxPool",
    .summary = "greatest of each channel",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"x|input"},
    .required_inputs = 1,
    .infer = infer,
    .detail = &(const variant){OVER_SPACE, false},
};

const hu_op hu_op_arg_max = {
    .name = "arg_max",
    .onnx = "ArgMax",
    .summary = "where the greatest is on an axis",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"x|input|data"},
    .required_inputs = 1,
    .attributes = position_attributes,
    .attribute_count = HU_COUNT(position_attributes),
    .infer = infer,
    .rivals = hu_search_rivals,
    .detail = &(const variant){POSITION, false},
};

const hu_op hu_op_arg_min = {
    .name = "arg_min",
    .onnx = "ArgMin",
    .summary = "where the least is on an axis",
    .kind = HU_KIND_FUNCTION,
    .inputs = {"x|input|data"},
    .required_inputs = 1,
    .attributes = position_attributes,
    .attribute_count = HU_COUNT(position_attributes),
    .infer = infer,
    .rivals = hu_search_rivals,
    .detail = &(const variant){POSITION, true},
};
