/* The MPFR engine: exact products, an exact sum, one division, one rounding. */
#include <math.h>
#include <stdint.h>

#include <mpfr.h>

#include "oracle/base/integers.h"
#include "oracle/base/parallel.h"
#include "oracle/elementary/rounding.h"
#include "oracle/engine.h"
#include "oracle/exact.h"
#include "oracle/terms.h"

enum { TERMS_PER_TASK = 1 << 14 };

typedef struct reference_job {
    const hu_context *ctx;
    const hu_sum *sum;
    hu_tensor *output;
    int64_t sums; /* the outputs, or the rows of a running sum */
    int64_t sums_per_task;
} reference_job;

static int bits_spanned(const hu_format *format)
{
    return hu_max_exponent(format) - hu_min_exponent(format) + format->precision;
}

/* Enough bits that no addition rounds: from the last bit of the smallest product to the first bit
 * of 2^64 of the largest, with alpha or beta as a third factor. Every 16-bit value is a float32. */
static mpfr_prec_t exact_precision(const hu_sum *sum)
{
    const hu_format *widest = hu_sum_operands_of_type(sum, HU_FLOAT64) ? &hu_float64 : &hu_float32;
    return 2 * bits_spanned(widest) + (sum->is_scaled ? bits_spanned(&hu_float32) : 0) + 64;
}

static void add_product(mpfr_t total, double a, double b)
{
    MPFR_DECL_INIT(product, 2 * 53);
    MPFR_DECL_INIT(factor, 53);
    mpfr_set_d(product, a, MPFR_RNDN);
    if (b != 1) {
        mpfr_set_d(factor, b, MPFR_RNDN);
        mpfr_mul(product, product, factor, MPFR_RNDN);
    }
    mpfr_add(total, total, product, MPFR_RNDN);
}

static uint64_t rounded_quotient(const mpfr_t total, int64_t by, const hu_format *format)
{
    if (mpfr_zero_p(total) && by != 0)
        return 0;
    if (by == 1)
        return hu_round_mpfr(format, total, 0);
    MPFR_DECL_INIT(quotient, 64);
    const int ternary = mpfr_div_si(quotient, total, by, MPFR_RNDN);
    return hu_round_mpfr(format, quotient, ternary);
}

static void store(const reference_job *job, int64_t index, const mpfr_t total, int64_t divisor)
{
    const hu_dtype dtype = job->output->dtype;
    hu_store_bits(job->output->data, hu_dtype_size(dtype), index,
                  rounded_quotient(total, divisor, hu_dtype_format(dtype)));
}

/* With `magnitudes`, every factor counts as positive. */
static inline void add_terms(const hu_context *ctx, const hu_sum *sum, const hu_element *element,
                             bool magnitudes, mpfr_t total)
{
    hu_terms terms = hu_terms_of(ctx, sum, element);
    for (hu_term term; hu_next_term(&terms, &term);)
        add_product(total, magnitudes ? copysign(term.a, term.b) : term.a, term.b);
    if (sum->is_scaled)
        mpfr_mul_d(total, total, magnitudes ? fabsf(sum->alpha) : sum->alpha, MPFR_RNDN);
    const double beta = hu_sum_beta(sum);
    if (sum->operands[HU_ROLE_BIAS].data)
        add_product(total, magnitudes ? copysign(element->bias, beta) : element->bias, beta);
}

static void evaluate_element(const reference_job *job, int64_t output, mpfr_t total)
{
    const hu_element element = hu_element_at(job->sum, output);
    add_terms(job->ctx, job->sum, &element, false, total);
    store(job, output, total, element.divisor);
}

static void evaluate_row(const reference_job *job, int64_t number, mpfr_t total)
{
    const hu_running_row row = hu_running_row_at(job->sum, number);
    for (int64_t step = 0; step < hu_sum_terms(job->sum) && !hu_cancel_requested(job->ctx);
         step++) {
        add_product(total, hu_running_term(job->sum, &row, step), 1.0);
        store(job, row.first + step * row.stride, total, 1);
    }
}

static void evaluate_range(void *shared, int worker, int64_t task)
{
    (void)worker;
    const reference_job *job = shared;
    const int64_t first = task * job->sums_per_task;
    const int64_t end = hu_min(first + job->sums_per_task, job->sums);
    mpfr_t total;
    mpfr_init2(total, exact_precision(job->sum));
    for (int64_t i = first; i < end; i++) {
        mpfr_set_zero(total, 1);
        (job->sum->is_running ? evaluate_row : evaluate_element)(job, i, total);
    }
    mpfr_clear(total);
}

hu_status hu_evaluate_mpfr(hu_context *ctx, const hu_sum *sum, hu_tensor *output,
                           hu_tier_counts *counts)
{
    const int64_t outputs = hu_sum_outputs(sum);
    reference_job job = {ctx, sum, output,
                         sum->is_running && outputs > 0 ? hu_running_rows(sum) : outputs,
                         hu_outputs_per_task(sum, TERMS_PER_TASK)};
    const int64_t tasks = hu_ceil_div(job.sums, job.sums_per_task);
    counts->elements[HU_TIER_MPFR] += outputs;
    return hu_parallel(ctx, "evaluating", hu_worker_count(ctx, tasks), tasks, evaluate_range, &job);
}

void hu_exact_sum_at(const hu_context *ctx, const hu_sum *sum, int64_t output,
                     hu_exact_value *value)
{
    const hu_element element = hu_element_at(sum, output);
    mpfr_t total, magnitude;
    mpfr_inits2(exact_precision(sum), total, magnitude, NULL);
    mpfr_set_zero(total, 1);
    mpfr_set_zero(magnitude, 1);
    add_terms(ctx, sum, &element, false, total);
    add_terms(ctx, sum, &element, true, magnitude);
    MPFR_DECL_INIT(number, 64);
    mpfr_set_sj(number, element.divisor, MPFR_RNDN);
    hu_exact_set_quotient(value, total, number);
    mpfr_div(number, magnitude, total, MPFR_RNDN);
    value->condition = fabs(mpfr_get_d(number, MPFR_RNDN));
    mpfr_clears(total, magnitude, NULL);
}
