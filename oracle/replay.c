/* Carries out an order of summation on the CPU.
 *
 * Values are doubles that hold values of the accumulator's format. For a format of at most 24 bits,
 * rounding a sum, product or quotient of two of them to float64 first changes nothing, since
 * 53 >= 2 * 24 + 2 (Figueroa, 1995). */
#include "oracle/replay.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"
#include "oracle/base/prefetch.h"
#include "oracle/fast/kernels.h"
#include "oracle/orders/fit.h"
#include "oracle/orders/lanes.h"
#include "oracle/orders/program.h"
#include "oracle/terms.h"
#include "oracle/working.h"

/* A term is value * factor, not yet rounded. Any other node has a factor of 1. */
typedef struct hu_replay_node {
    double value;
    double factor;
    double correction; /* what the value is thought to lack */
} node;

/* The product is exact in float64. If adding to it is not, making the last bit odd keeps the sum
 * on its side of every value and midpoint of the narrower format. */
static double multiply_add(const hu_format *format, double a, double b, double addend)
{
    if (format == &hu_float64)
        return fma(a, b, addend);
    const double product = a * b;
    double sum = product + addend;
    const double lost =
        fabs(product) > fabs(addend) ? addend - (sum - product) : product - (sum - addend);
    if (isfinite(sum) && lost != 0 && hu_double_bits(sum) % 2 == 0)
        sum = nextafter(sum, copysign(INFINITY, lost));
    return hu_fit(format, sum);
}

static double value_of(const hu_format *format, const node *operand)
{
    return hu_fit(format, operand->value * operand->factor);
}

static node add_compensated(const hu_order *order, const node *left, const node *right)
{
    const hu_format *f = order->accumulator;
    const double a = value_of(f, left);
    const double b = value_of(f, right);
    const double carried = hu_fit(f, left->correction + right->correction);
    if (order->compensation == HU_KAHAN) {
        const double corrected = hu_fit(f, b + carried);
        const double sum = hu_fit(f, a + corrected);
        return (node){sum, 1, hu_fit(f, corrected - hu_fit(f, sum - a))};
    }
    const double sum = hu_fit(f, a + b);
    const double lost = fabs(a) >= fabs(b) ? hu_fit(f, a - sum) + b : hu_fit(f, b - sum) + a;
    return (node){sum, 1, hu_fit(f, carried + hu_fit(f, lost))};
}

static node add(const hu_order *order, const hu_addition *addition, const node *nodes,
                int64_t terms)
{
    const hu_format *f = order->accumulator;
    if (order->compensation != HU_UNCOMPENSATED)
        return add_compensated(order, &nodes[addition->left], &nodes[addition->right]);

    const bool right_is_term = addition->right != HU_ZERO && addition->right < terms;
    const node *last = &nodes[right_is_term ? addition->right : addition->left];
    const node *other = &nodes[right_is_term ? addition->left : addition->right];
    const double addend = hu_flushed(f, addition, value_of(f, other));
    const double sum = order->fused
                           ? multiply_add(f, hu_flushed(f, addition, last->value),
                                          hu_flushed(f, addition, last->factor), addend)
                           : hu_fit(f, hu_flushed(f, addition, value_of(f, last)) + addend);
    return (node){hu_flushed(f, addition, sum), 1, 0};
}

/* `nodes` holds the terms and the bias, and has room for the node HU_ZERO before them. */
static double add_up(const hu_order *order, const hu_tree *tree, node *nodes)
{
    nodes[HU_ZERO] = (node){0, 1, 0};
    node *next = nodes + tree->terms + 1;
    for (size_t i = 0; i < tree->count; i++)
        *next++ = add(order, &tree->additions[i], nodes, tree->terms);
    return order->compensation == HU_NEUMAIER
               ? hu_fit(order->accumulator, next[-1].value + next[-1].correction)
               : next[-1].value;
}

double hu_take_final_step(const hu_order *order, double total, int64_t whole_divisor)
{
    const hu_format *f = order->accumulator;
    const double divisor = hu_fit(f, (double)whole_divisor);
    return hu_fit(f, order->final_step == HU_DIVIDE ? total / divisor
                                                    : total * hu_fit(f, 1 / divisor));
}

typedef struct replay_job {
    const hu_context *ctx;
    const hu_sum *sum;
    const hu_order *order;
    hu_tensor *output;
    int64_t outputs_per_task;
    size_t nodes_per_worker;
    node *nodes;
} replay_job;

static double replay_element(const replay_job *job, int64_t index, node *nodes)
{
    const hu_order *order = job->order;
    const hu_format *f = order->accumulator;
    const hu_tree *tree = &order->trees[hu_tree_of(order, index)];
    const hu_element element = hu_element_at(job->sum, index);
    node *next = nodes;
    hu_terms terms = hu_terms_of(job->ctx, job->sum, &element);
    for (hu_term term; hu_next_term(&terms, &term);)
        *next++ = (node){hu_fit(f, term.a), hu_fit(f, term.b), 0};
    if (next < nodes + tree->terms)
        return NAN; /* cancelled */
    *next = (node){hu_fit(f, element.bias), 1, 0};
    return hu_take_final_step(order, add_up(order, tree, nodes), element.divisor);
}

static void replay_range(void *shared, int worker, int64_t task)
{
    const replay_job *job = shared;
    node *nodes = job->nodes + (size_t)worker * job->nodes_per_worker + 1;
    const int64_t first = task * job->outputs_per_task;
    const int64_t end = hu_min(first + job->outputs_per_task, hu_sum_outputs(job->sum));
    for (int64_t i = first; i < end; i++)
        hu_store_real(job->output->data, job->output->dtype, i, replay_element(job, i, nodes));
}

hu_status hu_replay_by_definition(hu_context *ctx, const hu_sum *sum, const hu_order *order,
                                  hu_tensor *output)
{
    enum { TERMS_PER_TASK = 1 << 15 };
    HU_TRY(hu_check_order_fits(ctx, sum, order));
    replay_job job = {ctx, sum, order, output, hu_outputs_per_task(sum, TERMS_PER_TASK)};
    for (const hu_tree *tree = order->trees; tree < order->trees + order->tree_count; tree++) {
        const size_t nodes = (size_t)tree->terms + 2 + tree->count;
        job.nodes_per_worker = nodes > job.nodes_per_worker ? nodes : job.nodes_per_worker;
    }
    const int64_t tasks = hu_ceil_div(hu_sum_outputs(sum), job.outputs_per_task);
    const int workers = hu_worker_count(ctx, tasks);
    HU_TRY(hu_alloc(ctx, (size_t)workers * job.nodes_per_worker, sizeof *job.nodes, &job.nodes));
    const hu_status status = hu_parallel(ctx, "replaying", workers, tasks, replay_range, &job);
    hu_free(ctx, job.nodes);
    return status;
}

hu_status hu_replay(hu_context *ctx, const hu_sum *sum, const hu_order *order, hu_tensor *output)
{
    if (ctx->engine != HU_ENGINE_FAST || !hu_order_only_adds(order) ||
        (order->accumulator != &hu_float32 && order->accumulator != &hu_float64))
        return hu_replay_by_definition(ctx, sum, order, output);
    HU_TRY(hu_check_order_fits(ctx, sum, order));
    return hu_replay_in_lanes(ctx, sum, order, output);
}

typedef struct hu_factors {
    double a;
    double b;
} hu_factors;

/* Sampled outputs lie far apart. Asking for the first lines of all at once overlaps the waits. */
static inline __attribute__((always_inline)) void prefetch_terms(const hu_sum *sum,
                                                                 const hu_element *element)
{
    enum { MOST_LINES = 4 };
    const hu_operand *a = &sum->operands[HU_ROLE_A];
    const hu_sum_window *down = sum->window_count > 0 ? sum->windows : NULL;
    uint64_t offset = (uint64_t)element->offsets[HU_ROLE_A];
    for (int w = 0; w < sum->window_count; w++)
        offset += (uint64_t)element->positions[w] * (uint64_t)sum->windows[w].stride;
    const int64_t lines = down ? hu_min(sum->term_axes[down->term_axis].extent, MOST_LINES) : 1;
    for (int64_t line = 0; line < lines; line++) {
        hu_prefetch(a->data, offset * hu_dtype_size(a->dtype));
        offset += down ? (uint64_t)down->dilation * (uint64_t)down->stride : 0;
    }
}

hu_status hu_replayer_load(hu_replayer *replayer, const int64_t *outputs, int count)
{
    const int64_t length = hu_sum_terms(replayer->sum) + 1;
    if (!replayer->factors)
        HU_TRY(hu_alloc(replayer->ctx, (size_t)length, HU_REPLAY_WIDTH * sizeof(hu_factors),
                        &replayer->factors));
    replayer->count = count;
    replayer->has_rows = false;
    hu_element elements[HU_REPLAY_WIDTH];
    for (int i = 0; i < count; i++) {
        elements[i] = hu_element_at(replayer->sum, outputs[i]);
        prefetch_terms(replayer->sum, &elements[i]);
    }
    for (int i = 0; i < count; i++) {
        const hu_element element = elements[i];
        replayer->outputs[i] = outputs[i];
        replayer->divisors[i] = element.divisor;
        hu_factors *next = replayer->factors + i * length;
        hu_terms terms = hu_terms_of(replayer->ctx, replayer->sum, &element);
        for (hu_term term; hu_next_term(&terms, &term);)
            *next++ = (hu_factors){term.a, term.b};
        *next = (hu_factors){element.bias, 1};
    }
    return hu_check_cancelled(replayer->ctx);
}

/* `a` and `b` have a row for each term and the bias, and `nodes` one for HU_ZERO before those. */
static void fill_rows(const hu_replayer *replayer, int64_t length, float *a, float *b, float *nodes)
{
    memset(nodes - HU_REPLAY_WIDTH, 0, HU_REPLAY_WIDTH * sizeof *nodes);
    for (int64_t term = 0; term < length; term++) {
        for (int lane = 0; lane < HU_REPLAY_WIDTH; lane++) {
            const hu_factors *factors =
                &replayer->factors[(lane < replayer->count ? lane : 0) * length + term];
            *a = (float)factors->a;
            *b = (float)factors->b;
            *nodes++ = *a++ * *b++;
        }
    }
}

static hu_status add_up_rows(hu_replayer *replayer, const hu_order *order, const hu_tree *tree,
                             const float **totals)
{
    hu_context *ctx = replayer->ctx;
    const int64_t length = tree->terms + 1;
    HU_TRY(hu_choose_kernels(ctx));
    HU_TRY(hu_reserve(ctx, 3 * (size_t)length + 1 + tree->count, HU_REPLAY_WIDTH * sizeof(float),
                      &replayer->rows, &replayer->row_capacity));
    float *a = replayer->rows;
    float *b = a + length * HU_REPLAY_WIDTH;
    float *nodes = b + (length + 1) * HU_REPLAY_WIDTH;
    if (!replayer->has_rows)
        fill_rows(replayer, length, a, b, nodes);
    replayer->has_rows = true;
    ctx->kernels->follow_tree(tree, order->fused, a, b, nodes);
    *totals = nodes + (tree->terms + (int64_t)tree->count) * HU_REPLAY_WIDTH;
    return HU_OK;
}

static hu_status add_up_one(hu_replayer *replayer, const hu_order *order, const hu_tree *tree,
                            int lane, double *total)
{
    const hu_format *f = order->accumulator;
    const int64_t length = tree->terms + 1;
    HU_TRY(hu_reserve(replayer->ctx, (size_t)length + 1 + tree->count, sizeof(node),
                      &replayer->nodes, &replayer->node_capacity));
    const hu_factors *factors = replayer->factors + lane * length;
    for (int64_t i = 0; i < length; i++)
        replayer->nodes[1 + i] = (node){hu_fit(f, factors[i].a), hu_fit(f, factors[i].b), 0};
    *total = add_up(order, tree, replayer->nodes + 1);
    return HU_OK;
}

hu_status hu_replayer_run(hu_replayer *replayer, const hu_order *order, double *values)
{
    const bool goes_by_rows = order->accumulator == &hu_float32;
    for (int64_t t = 0; t < order->tree_count; t++) {
        const float *totals = NULL;
        for (int lane = 0; lane < replayer->count; lane++) {
            if (hu_tree_of(order, replayer->outputs[lane]) != t)
                continue;
            if (!goes_by_rows)
                HU_TRY(add_up_one(replayer, order, &order->trees[t], lane, &values[lane]));
            else if (!totals)
                HU_TRY(add_up_rows(replayer, order, &order->trees[t], &totals));
            values[lane] = hu_take_final_step(order, totals ? totals[lane] : values[lane],
                                              replayer->divisors[lane]);
        }
    }
    return hu_check_cancelled(replayer->ctx);
}

void hu_replayer_free(hu_replayer *replayer)
{
    hu_free(replayer->ctx, replayer->factors);
    hu_free(replayer->ctx, replayer->rows);
    hu_free(replayer->ctx, replayer->nodes);
}
