#include "audit/sample.h"

#include <math.h>

#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"

enum {
    SAMPLED_TERMS = 1 << 18, /* the budget, between these two numbers of elements */
    FEWEST_SAMPLED = 128,
    MOST_SAMPLED = 4096,
    SCRATCH_LIMIT = 64 << 20,
    ROUNDINGS = 3,
    COMPLETED_AT_ONCE = 32 /* one element in this many */
};

hu_reading hu_reading_at(int number)
{
    const int factors = number / (2 * ROUNDINGS);
    return (hu_reading){.rounding = (hu_rounding)(number / 2 % ROUNDINGS),
                        .rounds_a = factors != HU_SECOND_FACTOR,
                        .rounds_b = factors != HU_FIRST_FACTOR,
                        .rounds_bias = number % 2 == 1};
}

/* Those of the readings whose rounding is at most `last`. */
static void find_shifts(hu_gatherer *gatherer, const hu_format *format, hu_rounding last,
                        double *shifts)
{
    const hu_sum *sum = gatherer->plan->sum;
    const hu_element *element = &gatherer->element;
    double moved[ROUNDINGS][HU_FACTOR_CHOICES] = {{0}};
    for (hu_term_line line = {0}; hu_next_line(gatherer, &line);)
        for (hu_rounding rounding = 0; rounding <= last; rounding++)
            gatherer->plan->kernels->add_shifts(format, rounding, line.a, line.b, line.count,
                                                moved[rounding]);
    for (hu_rounding rounding = 0; rounding <= last; rounding++) {
        const double bias_shift =
            hu_sum_beta(sum) * (hu_round_to(format, rounding, element->bias) - element->bias);
        for (int factors = 0; factors < HU_FACTOR_CHOICES; factors++) {
            double *pair = shifts + 2 * (factors * ROUNDINGS + (int)rounding);
            const double shift = hu_sum_alpha(sum) * moved[rounding][factors];
            pair[0] = shift / (double)element->divisor;
            pair[1] = (shift + bias_shift) / (double)element->divisor;
        }
    }
}

/* The float64 products of a line, in `room`. */
static hu_matrix products_of(const hu_kernels *kernels, const hu_term_line *line, double *room)
{
    kernels->round_products(&hu_float64, line->a, line->b, line->count, room);
    return (hu_matrix){room, 1, line->count};
}

static double norm_of(hu_gatherer *gatherer)
{
    const hu_kernels *kernels = gatherer->plan->kernels;
    _Alignas(64) double room[HU_LONGEST_SPAN];
    const hu_sum *sum = gatherer->plan->sum;
    double squares = 0;
    for (hu_term_line line = {0}; hu_next_line(gatherer, &line);) {
        const hu_matrix products = products_of(kernels, &line, room);
        kernels->fold_rows(HU_FOLD_SQUARES, &products, &squares);
    }
    return hypot(hu_sum_alpha(sum) * sqrt(squares), hu_sum_beta(sum) * gatherer->element.bias) /
           fabs((double)gatherer->element.divisor);
}

/* As hu_examine, in compensated float64 sums. An element that is not finite gets such an error. */
static hu_examined examine_quickly(hu_gatherer *gatherer, double got)
{
    const hu_kernels *kernels = gatherer->plan->kernels;
    const double bias = gatherer->element.bias;
    const double divisor = (double)gatherer->element.divisor;
    _Alignas(64) double room[HU_LONGEST_SPAN];
    hu_compensated state = {{bias}};
    double magnitude = fabs(bias);
    double terms = bias != 0;
    for (hu_term_line line = {0}; hu_next_line(gatherer, &line);) {
        const hu_matrix products = products_of(kernels, &line, room);
        kernels->compensate(room, line.count, &state);
        kernels->fold_rows(HU_FOLD_MAGNITUDES, &products, &magnitude);
        kernels->fold_rows(HU_FOLD_NONZEROS, &products, &terms);
    }
    double high = 0;
    double low = 0;
    for (int lane = 0; lane < HU_MAX_LANES; lane++) {
        const double sum = high + state.high[lane];
        const double part = sum - high;
        low += (high - (sum - part)) + (state.high[lane] - part) + state.low[lane];
        high = sum;
    }
    return (hu_examined){.facts = {.exact = (high + low) / divisor,
                                   .magnitude = magnitude / fabs(divisor),
                                   .bias = bias / divisor,
                                   .terms = terms,
                                   .divisor = divisor},
                         .error = (got - high / divisor) - low / divisor};
}

double hu_output_allowance(const hu_bound *bound, const hu_facts *facts)
{
    const double before_bias = facts->bias != 0 ? fabs(facts->exact - facts->bias) : 0;
    return bound->output_relative * (fabs(facts->exact) + before_bias) + bound->output_absolute;
}

static void admit_shifts(hu_sampled *sampled, const double *shifts)
{
    for (int i = 0; i < HU_READINGS; i++)
        if (fabs(sampled->error - shifts[i]) < fabs(sampled->declared_error))
            sampled->declared_error = sampled->error - shifts[i];
}

/* A kernel that may use a lower precision need not, and may get there in several ways. */
static void admit_declared_inputs(const hu_sum_case *audited, hu_gatherer *gatherer,
                                  hu_sampled *sampled, double *scratch)
{
    const hu_arithmetic *declared = &audited->declared;
    double shifts[HU_READINGS];
    find_shifts(gatherer, declared->inputs, HU_TOWARD_ZERO, shifts);
    admit_shifts(sampled, shifts);
    if (declared->inputs != &hu_tf32 && hu_format_holds(&hu_tf32, declared->inputs)) {
        find_shifts(gatherer, &hu_tf32, HU_TOWARD_ZERO, shifts);
        admit_shifts(sampled, shifts);
    }
    for (hu_rounding rounding = 0; rounding <= HU_TOWARD_ZERO; rounding++) {
        const hu_simulation lower = {declared->inputs, rounding, declared->accumulator};
        sampled->allowance =
            fmax(sampled->allowance,
                 hu_allowance_of(gatherer, &sampled->facts, &lower, scratch).allowance);
    }
}

/* Float64 sums near the ends of the range are left to the element bound. */
static bool is_ordinary(const hu_examined *examined)
{
    return examined->special == 0 && isfinite(examined->error) && examined->facts.scale == 0;
}

typedef struct sample_job {
    const hu_sum_case *audited;
    const hu_sample *sample;
    const hu_arithmetic *arithmetic;
    double *errors;
    double *scratch;
    hu_gatherer *gatherers;
    hu_bound bound;
    hu_bound unrounded; /* that of the sums alone */
} sample_job;

static double *scratch_of(const sample_job *job, int worker)
{
    return job->scratch + (size_t)worker * hu_allowance_scratch(job->audited->sum);
}

static void complete(hu_gatherer *gatherer, hu_sampled *sampled)
{
    sampled->is_complete = true;
    for (hu_rival rival = 0; rival < HU_INPUT_RIVALS; rival++)
        find_shifts(gatherer, hu_rival_arithmetic(rival, NULL).inputs, HU_TOWARD_ZERO,
                    sampled->shifts[rival]);
}

static void complete_element(void *shared, int worker, int64_t task)
{
    const sample_job *job = shared;
    hu_sampled *sampled = &job->sample->elements[task];
    if (sampled->is_complete)
        return;
    hu_gather_output(&job->gatherers[worker], sampled->index);
    complete(&job->gatherers[worker], sampled);
}

static void study_element(void *shared, int worker, int64_t task)
{
    const sample_job *job = shared;
    const hu_sum_case *audited = job->audited;
    hu_sampled *sampled = &job->sample->elements[task];
    hu_gatherer *gatherer = &job->gatherers[worker];
    hu_gather_output(gatherer, sampled->index);
    sampled->got = hu_case_got(audited, sampled->index);
    const hu_examined examined = hu_float64_suffices(audited) && !audited->sum->is_scaled
                                     ? examine_quickly(gatherer, sampled->got)
                                     : hu_examine(audited, sampled->index, false);
    if (!is_ordinary(&examined)) {
        sampled->index = -1;
        return;
    }
    sampled->facts = examined.facts;
    sampled->error = sampled->declared_error = examined.error;
    sampled->norm = norm_of(gatherer);
    sampled->is_complete = false;
    if (task % COMPLETED_AT_ONCE == 0)
        complete(gatherer, sampled);
    else
        find_shifts(gatherer, &hu_tf32, HU_NEAREST_EVEN, sampled->shifts[HU_RIVAL_TF32]);

    const hu_simulation as_given = {.accumulator = audited->declared.accumulator};
    const hu_allowance loops =
        hu_allowance_of(gatherer, &sampled->facts, &as_given, scratch_of(job, worker));
    sampled->allowance = loops.allowance;
    memcpy(sampled->loop_errors, loops.loop_errors, sizeof loops.loop_errors);
    if (audited->declared.inputs)
        admit_declared_inputs(audited, gatherer, sampled, scratch_of(job, worker));
    sampled->summing = sampled->allowance;
    sampled->allowance += hu_output_allowance(&job->bound, &sampled->facts);
    sampled->reach = HU_TENSOR_LIMIT * sampled->summing;
    if (!audited->sum->is_scaled) /* whose bound depends on the largest input */
        sampled->reach =
            fmin(sampled->reach, hu_element_bound(&job->unrounded, &sampled->facts, false));
}

static void simulate_element(void *shared, int worker, int64_t task)
{
    const sample_job *job = shared;
    const hu_sampled *sampled = &job->sample->elements[task];
    const hu_simulation simulation = {job->arithmetic->inputs, HU_NEAREST_EVEN,
                                      job->arithmetic->accumulator};
    hu_gather_output(&job->gatherers[worker], sampled->index);
    const hu_allowance loops = hu_allowance_of(&job->gatherers[worker], &sampled->facts,
                                               &simulation, scratch_of(job, worker));
    job->errors[task] =
        fmax(fabs(loops.loop_errors[HU_BIAS_FIRST]), fabs(loops.loop_errors[HU_BIAS_LAST]));
}

static hu_status for_each_element(sample_job *job, hu_task_fn run)
{
    enum { TERMS_PER_THREAD = 1 << 14 };
    hu_context *ctx = job->audited->ctx;
    const hu_sum *sum = job->audited->sum;
    HU_TRY(hu_choose_kernels(ctx));
    hu_plan plan;
    hu_plan_in_order(sum, ctx->kernels, NULL, NULL, &plan);
    const int64_t count = job->sample->count;
    const size_t scratch = hu_allowance_scratch(sum);
    const int64_t by_work = count / hu_outputs_per_task(sum, TERMS_PER_THREAD);
    const int64_t by_memory =
        SCRATCH_LIMIT / ((int64_t)(scratch * sizeof(double)) + hu_gatherer_size(sum));
    const int workers = hu_worker_count(ctx, hu_min(by_work, by_memory));
    HU_TRY(hu_alloc_zeroed(ctx, (size_t)workers, sizeof *job->gatherers, &job->gatherers));
    hu_status status = hu_alloc(ctx, (size_t)workers * scratch, sizeof(double), &job->scratch);
    for (int i = 0; i < workers && status == HU_OK; i++)
        status = hu_gatherer_new(ctx, &plan, &job->gatherers[i]);
    if (status == HU_OK)
        status = hu_parallel(ctx, "sampling", workers, count, run, job);
    for (int i = 0; i < workers; i++)
        hu_gatherer_free(ctx, &job->gatherers[i]);
    hu_free(ctx, job->gatherers);
    hu_free(ctx, job->scratch);
    return status;
}

/* The elements of a row of a running sum share most of their errors, so a few long rows are not
 * worth many. */
static int64_t fewest_sampled(const hu_sum *sum)
{
    if (!sum->is_running)
        return FEWEST_SAMPLED;
    const int64_t affordable = hu_outputs_per_task(sum, 16 * SAMPLED_TERMS);
    return hu_clamp(hu_max(affordable, hu_running_rows(sum)), FEWEST_SAMPLED / 16, FEWEST_SAMPLED);
}

/* Fills in the elements whose indices are set, and drops those that are not finite. */
static hu_status study(const hu_sum_case *audited, hu_sample *sample)
{
    const hu_format *sums = audited->declared.accumulator;
    sample_job job = {audited, sample, .bound = hu_bound_for(&audited->declared),
                      .unrounded = hu_bound_for(&(hu_arithmetic){NULL, sums, sums})};
    HU_TRY(for_each_element(&job, study_element));
    const int64_t count = sample->count;
    sample->count = 0;
    for (int64_t i = 0; i < count; i++)
        if (sample->elements[i].index >= 0 && sample->count++ < i)
            sample->elements[sample->count - 1] = sample->elements[i];
    return HU_OK;
}

hu_status hu_take_sample(const hu_sum_case *audited, hu_sample *sample)
{
    const int64_t outputs = hu_sum_outputs(audited->sum);
    const int64_t affordable = hu_outputs_per_task(audited->sum, SAMPLED_TERMS);
    const int64_t count =
        hu_min(outputs, hu_clamp(affordable, fewest_sampled(audited->sum), MOST_SAMPLED));
    *sample = (hu_sample){count};
    HU_TRY(hu_alloc(audited->ctx, (size_t)count + HU_SUSPECTS + 1, sizeof *sample->elements,
                    &sample->elements));
    hu_random random = {0};
    for (int64_t i = 0; i < count; i++)
        sample->elements[i].index = hu_sampled_index(&random, i, count, outputs);
    return study(audited, sample);
}

hu_status hu_add_suspects(const hu_sum_case *audited, const hu_element_findings *elements,
                          const hu_sample *sample, hu_sample *all)
{
    hu_sample added = {0, sample->elements + sample->count};
    if (elements->outside > 0)
        added.elements[added.count++].index = elements->worst;
    for (int i = 0; i < HU_SUSPECTS; i++)
        if (elements->suspects[i] > 0)
            added.elements[added.count++].index = elements->suspects[i] - 1;
    if (added.count > 0)
        HU_TRY(study(audited, &added));
    *all = (hu_sample){sample->count + added.count, sample->elements};
    return HU_OK;
}

hu_status hu_complete_sample(const hu_sum_case *audited, const hu_sample *sample)
{
    sample_job job = {audited, sample};
    return for_each_element(&job, complete_element);
}

void hu_sample_free(hu_context *ctx, hu_sample *sample)
{
    hu_free(ctx, sample->elements);
}

hu_status hu_simulate_sample(const hu_sum_case *audited, const hu_sample *sample,
                             const hu_arithmetic *arithmetic, double *errors)
{
    sample_job job = {audited, sample, arithmetic, errors};
    return for_each_element(&job, simulate_element);
}
