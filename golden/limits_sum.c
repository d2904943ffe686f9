/* A sum's limits: the element bound on exact facts, and the tensor test's allowance by the portable
 * kernels, whose order of additions is the same everywhere. */
#include "audit/sample.h"
#include "golden/limits.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"

enum { TERMS_PER_TASK = 1 << 17, SCRATCH_LIMIT = 64 << 20 };

typedef struct sum_job {
    hu_sum_case audited; /* whose `got` is what the limits are measured from */
    hu_bound bound;
    hu_answer *answer;
    double *shares; /* of the RMS limit */
    int64_t outputs_per_task;
    hu_gatherer *gatherers;
    double *scratch;
} sum_job;

static int grain_of(double value)
{
    return ilogb(hu_grain(value));
}

static bool is_power_of_two(double value)
{
    return value != 0 && isfinite(value) && hu_grain(value) == fabs(value);
}

/* Claim: if this holds and nothing overflows, no operation before the output's rounding errs.
 * Proof: alpha, beta and the divisor are powers of two, so wherever they are applied they are exact
 *   unless they underflow, which `least` rules out for every factor and term. Each term is a
 *   multiple of 2^finest, and so is each partial sum, which is less than 2^precision times that.
 * Test: test_honest_loops_pass, on order-free data. */
static bool is_order_free(const sum_job *job, int64_t index, const hu_facts *facts)
{
    const hu_sum *sum = job->audited.sum;
    const double alpha = hu_sum_alpha(sum);
    const double beta = hu_sum_beta(sum);
    if (facts->terms == 0)
        return true;
    if (facts->scale != 0 || !is_power_of_two(facts->divisor) || !is_power_of_two(alpha) ||
        (facts->bias != 0 && !is_power_of_two(beta)))
        return false;
    const hu_format *format = job->audited.declared.accumulator;
    const int shift = ilogb(alpha) - ilogb(facts->divisor);
    const int least = ilogb(hu_smallest_value(format)) - (shift < 0 ? shift : 0);
    const int finest = ilogb(facts->magnitude) + 1 - format->precision - shift;
    const hu_element element = hu_element_at(sum, index);
    if (element.bias != 0 && beta != 0 &&
        (!is_power_of_two(beta) ||
         grain_of(element.bias) + ilogb(beta) - ilogb(alpha) < hu_max(finest, least)))
        return false;
    hu_terms terms = hu_terms_of(job->audited.ctx, sum, &element);
    for (hu_term term; hu_next_term(&terms, &term);) {
        if (term.a == 0 || term.b == 0)
            continue;
        const int a = grain_of(term.a);
        const int b = grain_of(term.b);
        if (a + b < hu_max(finest, least) || hu_min(a, b) < least)
            return false;
    }
    return true;
}

/* For finite terms. */
static void admit_numbers(const sum_job *job, int64_t index, const hu_examined *element)
{
    const hu_facts *facts = &element->facts;
    const double bound =
        hu_element_bound(&job->bound, facts, true) + fabs(element->error) * 0x1p-50;
    hu_admit_around(job->answer, index, hu_case_got(&job->audited, index),
                    ldexp(-element->error - bound, -facts->scale),
                    ldexp(-element->error + bound, -facts->scale));
}

/* An honest order that overflows gives an infinity, and NaN where it meets the other. */
static bool admit_overflows(const sum_job *job, int64_t index, const hu_examined *element)
{
    const bool up = hu_can_overflow(&job->bound, &element->facts, INFINITY);
    const bool down = hu_can_overflow(&job->bound, &element->facts, -INFINITY);
    if (up || element->special > 0)
        hu_admit_real(job->answer, index, INFINITY);
    if (down || element->special < 0)
        hu_admit_real(job->answer, index, -INFINITY);
    return up || down;
}

static double share_of(const sum_job *job, int worker, int64_t index, const hu_examined *element)
{
    if (element->facts.scale != 0 || !(hu_answer_width(job->answer, index) > 0))
        return INFINITY;
    hu_gatherer *gatherer = &job->gatherers[worker];
    hu_gather_output(gatherer, index);
    const hu_simulation as_given = {.accumulator = job->audited.declared.accumulator};
    double *scratch = job->scratch + (size_t)worker * hu_allowance_scratch(job->audited.sum);
    const double allowance =
        hu_allowance_of(gatherer, &element->facts, &as_given, scratch).allowance +
        hu_output_allowance(&job->bound, &element->facts);
    return isnan(allowance) ? INFINITY : HU_TENSOR_LIMIT * allowance + fabs(element->error);
}

static void limit_element(const sum_job *job, int worker, int64_t index)
{
    const hu_sum_case *audited = &job->audited;
    job->shares[index] = INFINITY;
    /* ONNX gives the mean of nothing no value. */
    if (audited->sum->is_transposed ? hu_has_special_gap(audited, index)
                                    : hu_element_at(audited->sum, index).divisor == 0) {
        hu_admit_anything(job->answer, index);
        return;
    }
    hu_examined element = hu_examine(audited, index, false);
    const bool skips = isnan(element.special) && audited->sum->window_count > 0;
    if (skips)
        element = hu_examine(audited, index, true);
    if (isnan(element.special))
        return;
    const bool overflows = admit_overflows(job, index, &element);
    if (element.special != 0)
        return;
    const hu_facts *facts = &element.facts;
    if (overflows || skips || !is_order_free(job, index, facts)) {
        admit_numbers(job, index, &element);
        job->shares[index] = share_of(job, worker, index, &element);
    } else if (job->bound.output_relative > 0) {
        const double before_bias =
            hu_round_to(audited->declared.output, HU_NEAREST_EVEN, facts->exact - facts->bias);
        hu_admit_real(job->answer, index, before_bias + facts->bias);
    }
}

static void limit_range(void *shared, int worker, int64_t task)
{
    const sum_job *job = shared;
    const int64_t first = task * job->outputs_per_task;
    const int64_t end = hu_min(first + job->outputs_per_task, hu_answer_elements(job->answer));
    for (int64_t index = first; index < end && !hu_cancel_requested(job->audited.ctx); index++)
        limit_element(job, worker, index);
}

static hu_status limit_all(sum_job *job, const hu_plan *plan, int workers, int64_t tasks)
{
    hu_context *ctx = job->audited.ctx;
    HU_TRY(hu_alloc(ctx, (size_t)hu_answer_elements(job->answer), sizeof(double), &job->shares));
    HU_TRY(hu_alloc(ctx, (size_t)workers * hu_allowance_scratch(plan->sum), sizeof(double),
                    &job->scratch));
    for (int i = 0; i < workers; i++)
        HU_TRY(hu_gatherer_new(ctx, plan, &job->gatherers[i]));
    HU_TRY(hu_parallel(ctx, "finding limits", workers, tasks, limit_range, job));
    hu_answer_limit_rms(job->answer, job->shares);
    return HU_OK;
}

hu_status hu_limit_sum(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *bases,
                       hu_answer *answer)
{
    sum_job job = {hu_sum_case_of(ctx, evaluated, bases, &(hu_declaration){0}), .answer = answer};
    const hu_sum *sum = job.audited.sum;
    job.bound = hu_bound_for_inputs(&job.audited.declared, hu_largest_input(&job.audited));
    job.outputs_per_task = hu_outputs_per_task(sum, TERMS_PER_TASK);
    hu_plan plan;
    hu_plan_in_order(sum, hu_kernels_named("portable"), NULL, NULL, &plan);
    const int64_t tasks = hu_ceil_div(hu_answer_elements(answer), job.outputs_per_task);
    const int64_t each =
        (int64_t)(hu_allowance_scratch(sum) * sizeof(double)) + hu_gatherer_size(sum);
    const int workers = hu_worker_count(ctx, hu_min(tasks, SCRATCH_LIMIT / each));
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)workers, sizeof *job.gatherers, &job.gatherers));
    const hu_status status = limit_all(&job, &plan, workers, tasks);
    for (int i = 0; i < workers; i++)
        hu_gatherer_free(ctx, &job.gatherers[i]);
    hu_free(ctx, job.gatherers);
    hu_free(ctx, job.scratch);
    hu_free(ctx, job.shares);
    return status;
}
