#include "ops/elementwise/traversal.h"

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"
#include "oracle/elementary/discrete.h"
#include "oracle/strided.h"

/* In nanoseconds; the second is a few times what starting a thread takes. */
enum { TASK_COST = 1 << 15, WORKER_COST = 1 << 17 };

/* An attribute, or for a bound that is left out the end of the first input's type. */
static void feed_constant(const hu_call *call, int operand, hu_feed *feed)
{
    const hu_value *attribute = &call->attributes[operand - 1];
    const hu_dtype first = call->inputs[0]->dtype;
    const bool is_upper = operand == 2;
    /* Before opset 11 the bounds are attributes, whose defaults are float32's ends. */
    feed->dtype =
        attribute->is_set || (call->opset < 11 && first == HU_FLOAT64) ? HU_FLOAT32 : first;
    const hu_format *format = hu_dtype_format(feed->dtype);
    if (attribute->is_set)
        feed->constant =
            hu_encode(format, attribute->count ? (double)attribute->numbers[0] : attribute->real);
    else if (format)
        feed->constant = hu_infinity(format, !is_upper) - 1;
    else
        feed->constant = hu_integer_end(first, is_upper);
}

void hu_feed_of(const hu_meaning *meaning, int operand, hu_feed *feed)
{
    const hu_call *call = &meaning->call;
    feed->shape.rank = 0;
    if (operand > 0 && !call->inputs[operand]) {
        feed_constant(call, operand, feed);
        return;
    }
    hu_tensor view = hu_aligned_input(call, operand);
    hu_broadcast_view(&view, &meaning->shape, &view);
    hu_merge_view_axes(&view, 1);
    *feed = (hu_feed){view.dtype, view.shape, .data = view.data};
    memcpy(feed->strides, view.strides, sizeof feed->strides);
    if (view.shape.rank == 1 && (view.strides[0] == 0 || view.shape.dims[0] == 1)) {
        feed->shape.rank = 0;
        feed->constant = hu_load_bits(view.data, hu_dtype_size(view.dtype), 0);
    }
}

/* Evenly spaced elements. */
typedef struct run {
    const void *data;
    int64_t stride;
    int64_t length;
} run;

/* The longest that starts at `at`, of at most `most` elements; moves `at` past it. */
static inline run next_run(const hu_feed *feed, size_t size, int64_t *at, int64_t most)
{
    const int last = feed->shape.rank - 1;
    if (last < 0)
        return (run){&feed->constant, 0, most};
    int64_t offset = 0;
    for (int axis = 0; axis <= last; axis++)
        offset += at[axis] * feed->strides[axis];
    const int64_t length = hu_min(most, feed->shape.dims[last] - at[last]);
    at[last] = 0;
    for (int axis = last - 1; axis >= 0 && ++at[axis] == feed->shape.dims[axis]; axis--)
        at[axis] = 0;
    return (run){(const char *)feed->data + offset * (int64_t)size, feed->strides[last], length};
}

HU_SPECIALISED void widen_words(size_t size, hu_dtype dtype, run from, uint64_t *words)
{
    const uint64_t sign = (uint64_t)hu_dtype_is_signed_integer(dtype) << (8 * size - 1);
    for (int64_t i = 0; i < from.length; i++) {
        const uint64_t bits = hu_load_bits(from.data, size, i * from.stride);
        words[i] = size == 1 && dtype == HU_BOOL ? bits != 0 : (bits ^ sign) - sign;
    }
}

static void read_words(const hu_feed *feed, int64_t first, int64_t count, uint64_t *words)
{
    const size_t size = hu_dtype_size(feed->dtype);
    int64_t at[HU_MAX_RANK];
    hu_unravel(&feed->shape, first, at);
    for (int64_t done = 0; done < count;) {
        const run next = next_run(feed, size, at, count - done);
        HU_WITH_SIZE(size, widen_words, feed->dtype, next, words + done);
        done += next.length;
    }
}

uint64_t hu_feed_word(const hu_feed *feed, int64_t index)
{
    uint64_t word = 0;
    read_words(feed, index, 1, &word);
    return word;
}

double hu_feed_real(const hu_feed *feed, int64_t index)
{
    return hu_decode(hu_dtype_format(feed->dtype), hu_feed_word(feed, index));
}

void hu_traversal_words(const hu_traversal *walk, int operand, int64_t first, int64_t count,
                        uint64_t *words)
{
    read_words(&walk->feeds[operand], first, count, words);
}

void hu_traversal_reals(const hu_traversal *walk, int operand, int64_t first, int64_t count,
                        double *values)
{
    const hu_feed *feed = &walk->feeds[operand];
    if (!hu_dtype_format(feed->dtype)) {
        uint64_t words[HU_BLOCK_LENGTH];
        read_words(feed, first, count, words);
        hu_integers_as_doubles(words, feed->dtype, walk->meaning->dtype != HU_FLOAT64, count,
                               values);
        return;
    }
    const size_t size = hu_dtype_size(feed->dtype);
    int64_t at[HU_MAX_RANK];
    hu_unravel(&feed->shape, first, at);
    for (int64_t done = 0; done < count;) {
        const run next = next_run(feed, size, at, count - done);
        hu_load_doubles(walk->ctx->kernels, next.data, feed->dtype, next.stride, next.length,
                        values + done);
        done += next.length;
    }
}

void hu_traversal_load(const hu_traversal *walk, int64_t first, hu_formula_block *block)
{
    for (int i = 0; i < walk->feed_count && i < HU_MAX_OPERANDS; i++)
        hu_traversal_reals(walk, i, first, block->count, block->operands[i]);
}

hu_status hu_traversal_start(hu_context *ctx, const hu_meaning *meaning, hu_traversal *walk)
{
    const hu_call *call = &meaning->call;
    *walk = (hu_traversal){ctx, meaning, hu_formula_of(call), hu_operand_count(call)};
    walk->end = hu_shape_elements(&meaning->shape);
    HU_TRY(hu_choose_kernels(ctx));
    HU_TRY(hu_alloc(ctx, (size_t)walk->feed_count, sizeof *walk->feeds, &walk->feeds));
    for (int i = 0; i < walk->feed_count; i++)
        hu_feed_of(meaning, i, &walk->feeds[i]);
    return HU_OK;
}

static void run_task(void *shared, int worker, int64_t task)
{
    (void)worker;
    const hu_traversal *walk = shared;
    const int64_t start = walk->first + task * walk->task_length;
    const int64_t end = hu_min(start + walk->task_length, walk->end);
    hu_formula_block block = {0};
    for (int64_t first = start; first < end && !hu_cancel_requested(walk->ctx);
         first += block.count) {
        block.count = hu_min(HU_BLOCK_LENGTH, end - first);
        walk->visit(walk, first, &block);
    }
}

hu_status hu_traversal_run(hu_traversal *walk, hu_visit_fn *visit, void *job, int cost)
{
    const int64_t count = walk->end - walk->first;
    walk->visit = visit;
    walk->job = job;
    walk->task_length = hu_round_up(TASK_COST / cost, HU_BLOCK_LENGTH);
    const int64_t tasks = hu_ceil_div(count, walk->task_length);
    const int workers = hu_worker_count(walk->ctx, hu_min(tasks, count * cost / WORKER_COST));
    const hu_status status = hu_parallel(walk->ctx, "evaluating", workers, tasks, run_task, walk);
    hu_free(walk->ctx, walk->feeds);
    return status;
}
