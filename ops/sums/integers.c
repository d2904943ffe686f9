#include "ops/sums/integers.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/base/parallel.h"
#include "oracle/terms.h"

enum { TERMS_PER_TASK = 1 << 18, LONGEST_LINE = 1 << 16 };

typedef struct integer_job {
    const hu_context *ctx; /* or NULL, if nothing can cancel */
    hu_sum sum;            /* without its bias, which hu_element_at would read as a float */
    hu_operand bias;
    size_t size;
    uint64_t sign; /* the bit, or 0 for an unsigned type */
    void *output;
    int64_t sums; /* the outputs, or the rows of a running sum */
    int64_t sums_per_task;
} integer_job;

static integer_job job_for(const hu_context *ctx, const hu_meaning *meaning)
{
    const size_t size = hu_dtype_size(meaning->dtype);
    integer_job job = {ctx, meaning->sum, meaning->sum.operands[HU_ROLE_BIAS], size,
                       (uint64_t)hu_dtype_is_signed_integer(meaning->dtype) << (8 * size - 1)};
    job.sum.operands[HU_ROLE_BIAS].data = NULL;
    if (job.sum.term_rank == 0)
        hu_sum_add_term_axis(&job.sum, 1, 0, 0);
    return job;
}

/* Values are kept in two's complement, in 128 bits. */
static hu_uint128 extend(const integer_job *job, uint64_t bits)
{
    return (hu_uint128)(bits ^ job->sign) - job->sign;
}

static uint64_t load(const integer_job *job, hu_role role, int64_t offset)
{
    return hu_load_bits(job->sum.operands[role].data, job->size, offset);
}

/* A sum of products is right in the type's own bits; any other is exact. */
static hu_uint128 add_line(const integer_job *job, int64_t a, int64_t b, int64_t count)
{
    const int64_t *strides = job->sum.term_axes[job->sum.term_rank - 1].strides;
    if (job->sum.operands[HU_ROLE_B].data) {
        uint64_t total = 0;
        for (int64_t i = 0; i < count; i++)
            total += load(job, HU_ROLE_A, a + i * strides[HU_ROLE_A]) *
                     load(job, HU_ROLE_B, b + i * strides[HU_ROLE_B]);
        return total;
    }
    hu_uint128 total = 0;
    for (int64_t i = 0; i < count; i++)
        total += extend(job, load(job, HU_ROLE_A, a + i * strides[HU_ROLE_A]));
    return total;
}

static hu_uint128 add_terms(const integer_job *job, const hu_element *element)
{
    const hu_sum_axis *axes = job->sum.term_axes;
    const int last = job->sum.term_rank - 1;
    hu_uint128 total = 0;
    for (int64_t first = 0;
         first < element->terms && !(job->ctx && hu_cancel_requested(job->ctx));) {
        int64_t a = element->offsets[HU_ROLE_A];
        int64_t b = element->offsets[HU_ROLE_B];
        int64_t rest = first;
        for (int axis = last; axis >= 0 && rest > 0; rest /= axes[axis--].extent) {
            a += rest % axes[axis].extent * axes[axis].strides[HU_ROLE_A];
            b += rest % axes[axis].extent * axes[axis].strides[HU_ROLE_B];
        }
        const int64_t count = hu_min(axes[last].extent - first % axes[last].extent, LONGEST_LINE);
        total += add_line(job, a, b, count);
        first += count;
    }
    return total;
}

/* A whole number modulo 2^64. */
static uint64_t wrapped(double whole)
{
    const uint64_t size = (uint64_t)fmod(fabs(whole), 0x1p64);
    return whole < 0 ? -size : size;
}

/* Toward zero; the mean of nothing is 0. */
static uint64_t divide(hu_uint128 total, int64_t divisor)
{
    if (divisor <= 1)
        return (uint64_t)total;
    return total >> 127 ? -(uint64_t)(-total / (uint64_t)divisor)
                        : (uint64_t)(total / (uint64_t)divisor);
}

static void evaluate_element(const integer_job *job, int64_t index)
{
    const hu_sum *sum = &job->sum;
    const hu_element element = hu_element_at(sum, index);
    uint64_t result = divide(add_terms(job, &element), sum->divisor);
    if (sum->is_scaled)
        result *= wrapped(sum->alpha);
    if (job->bias.data)
        result += wrapped(hu_sum_beta(sum)) *
                  hu_load_bits(job->bias.data, job->size, element.offsets[HU_ROLE_BIAS]);
    hu_store_bits(job->output, job->size, index, result);
}

static void evaluate_row(const integer_job *job, int64_t number)
{
    const hu_running_row row = hu_running_row_at(&job->sum, number);
    const hu_sum_axis *terms = job->sum.term_axes;
    uint64_t total = 0;
    for (int64_t step = 0; step < terms->extent && !hu_cancel_requested(job->ctx); step++) {
        const uint64_t term = load(job, HU_ROLE_A, row.offset + step * terms->strides[HU_ROLE_A]);
        hu_store_bits(job->output, job->size, row.first + step * row.stride,
                      job->sum.running.exclusive ? total : total + term);
        total += term;
    }
}

static void evaluate_range(void *shared, int worker, int64_t task)
{
    (void)worker;
    const integer_job *job = shared;
    const int64_t end = hu_min((task + 1) * job->sums_per_task, job->sums);
    for (int64_t i = task * job->sums_per_task; i < end; i++)
        (job->sum.is_running ? evaluate_row : evaluate_element)(job, i);
}

static hu_status evaluate(hu_context *ctx, const hu_meaning *meaning, hu_tensor *output,
                          hu_tier_counts *counts)
{
    (void)counts;
    integer_job job = job_for(ctx, meaning);
    job.output = output->data;
    job.sums = job.sum.is_running ? hu_running_rows(&job.sum) : hu_sum_outputs(&job.sum);
    job.sums_per_task = hu_outputs_per_task(&job.sum, TERMS_PER_TASK);
    const int64_t tasks = hu_ceil_div(job.sums, job.sums_per_task);
    return hu_parallel(ctx, "evaluating", hu_worker_count(ctx, tasks), tasks, evaluate_range, &job);
}

/* ONNX leaves the mean of nothing open, and does not say that a mean's sum may not wrap. */
static hu_liberty admits(const hu_meaning *meaning, int64_t index, uint64_t got)
{
    if (meaning->sum.divisor <= 1)
        return meaning->sum.divisor == 0 ? HU_LIBERTY_UNSPECIFIED : HU_NO_LIBERTY;
    const integer_job job = job_for(NULL, meaning);
    const uint64_t mask = UINT64_MAX >> (64 - 8 * job.size);
    const hu_element element = hu_element_at(&job.sum, index);
    const hu_uint128 total = extend(&job, (uint64_t)add_terms(&job, &element) & mask);
    return (divide(total, job.sum.divisor) & mask) == got ? HU_LIBERTY_UNSPECIFIED : HU_NO_LIBERTY;
}

hu_status hu_take_sum_type(hu_context *ctx, const hu_call *call, unsigned which,
                           hu_meaning *meaning)
{
    static const hu_routine routine = {.evaluate = evaluate, .admits = admits};
    const hu_dtype first = call->inputs[0]->dtype;
    if (hu_dtype_format(first) || hu_dtype_size(first) < 4)
        return hu_call_float_type(ctx, call, which, &meaning->dtype);
    meaning->kind = HU_KIND_FUNCTION;
    meaning->routine = &routine;
    return hu_call_common_type(ctx, call, which, &meaning->dtype);
}
