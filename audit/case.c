#include "audit/case.h"

#include <math.h>

#include "oracle/accumulator.h"
#include "oracle/base/integers.h"
#include "oracle/base/parallel.h"
#include "oracle/convert.h"
#include "oracle/piece.h"
#include "oracle/terms.h"

typedef struct totals {
    hu_accumulator sum;
    hu_accumulator magnitude;
    double special;
    int64_t terms;
} totals;

static void clear(totals *all)
{
    hu_accumulator_clear(&all->sum);
    hu_accumulator_clear(&all->magnitude);
    all->special = 0;
    all->terms = 0;
}

static void add_term(totals *into, double a, double b)
{
    if (!isfinite(a) || !isfinite(b)) {
        into->special += a * b;
    } else if (a != 0 && b != 0) {
        hu_accumulate(&into->sum, a, b);
        hu_accumulate(&into->magnitude, fabs(a), fabs(b));
        into->terms++;
    }
}

/* Brings sums of float64 products, which reach from 2^-2297 to 2^2224, to where u times their
 * magnitude is a normal double, or is far below the smallest float64. */
static int scale_for(double magnitude)
{
    return magnitude > 0x1p900 ? -1200 : magnitude < 0x1p-900 && magnitude > 0 ? 512 : 0;
}

static hu_examined conclude(const totals *all, double bias, int64_t divisor, double got)
{
    const double magnitude = fabs(hu_accumulator_value(&all->magnitude, divisor, 0));
    const int scale = scale_for(magnitude);
    hu_accumulator difference = all->sum;
    hu_accumulate(&difference, -got, (double)divisor);
    return (hu_examined){
        .facts = {.exact = hu_accumulator_value(&all->sum, divisor, scale),
                  .magnitude = scale ? fabs(hu_accumulator_value(&all->magnitude, divisor, scale))
                                     : magnitude,
                  .bias = isfinite(bias) ? ldexp(bias, scale) / (double)divisor : 0,
                  .terms = (double)all->terms,
                  .divisor = (double)divisor,
                  .scale = scale},
        .special = all->special / (double)divisor,
        .error = -hu_accumulator_value(&difference, divisor, scale)};
}

/* An alpha that is not finite makes every term so. */
static hu_examined examine_scaled(const hu_sum_case *audited, const hu_element *element, double got)
{
    const hu_sum *sum = audited->sum;
    totals all;
    clear(&all);
    hu_terms terms = hu_terms_of(audited->ctx, sum, element);
    for (hu_term term; hu_next_term(&terms, &term);)
        add_term(&all, isfinite(sum->alpha) ? term.a : term.a * sum->alpha, term.b);
    const double unscaled = hu_accumulator_value(&all.magnitude, 1, 0);
    if (isfinite(sum->alpha)) {
        hu_accumulator_multiply(&all.sum, sum->alpha);
        hu_accumulator_multiply(&all.magnitude, fabsf(sum->alpha));
        all.special *= sum->alpha;
        all.terms *= sum->alpha != 0;
    }
    add_term(&all, element->bias, sum->beta);
    hu_examined examined = conclude(&all, element->bias, 1, got);
    examined.facts.bias *= isfinite(sum->beta) ? sum->beta : 0;
    examined.facts.gain = hu_sum_gain(sum);
    examined.facts.unscaled_magnitude = unscaled;
    return examined;
}

hu_examined hu_examine(const hu_sum_case *audited, int64_t index, bool skip_padding)
{
    const double got = hu_case_got(audited, index);
    hu_piece room;
    const hu_sum *sum = hu_sum_without_gaps(audited->sum, &index, &room);
    const hu_element element = hu_element_at(sum, index);
    if (element.divisor == 0)
        return (hu_examined){.facts = {.divisor = 1}, .special = NAN, .error = NAN};
    if (sum->is_scaled)
        return examine_scaled(audited, &element, got);

    totals all;
    clear(&all);
    add_term(&all, element.bias, 1.0);
    hu_terms terms = hu_terms_of(audited->ctx, sum, &element);
    for (hu_term term; hu_next_term(&terms, &term);)
        if (!skip_padding || !term.is_padding)
            add_term(&all, term.a, term.b);
    return conclude(&all, element.bias, element.divisor, got);
}

bool hu_float64_suffices(const hu_sum_case *audited)
{
    return !hu_sum_operands_of_type(audited->sum, HU_FLOAT64) &&
           audited->declared.accumulator != &hu_float64 && audited->declared.output != &hu_float64;
}

typedef struct running_job {
    const hu_sum_case *audited;
    hu_examined_fn visit;
    void *shared;
    int64_t rows_per_task;
} running_job;

static void add_in_float64(hu_examined *element, double term)
{
    if (!isfinite(term)) {
        element->special += term;
        return;
    }
    element->facts.exact += term;
    element->facts.magnitude += fabs(term);
    element->facts.terms += term != 0;
}

static void examine_row(const running_job *job, int worker, int64_t number)
{
    const hu_sum_case *audited = job->audited;
    const hu_running_row row = hu_running_row_at(audited->sum, number);
    const int64_t length = hu_sum_terms(audited->sum);
    const bool is_exact = !hu_float64_suffices(audited);
    hu_examined element = {.facts = {.divisor = 1}};
    totals all;
    clear(&all);
    for (int64_t step = 0; step < length && !hu_cancel_requested(audited->ctx); step++) {
        const int64_t index = row.first + step * row.stride;
        const double term = hu_running_term(audited->sum, &row, step);
        if (is_exact) {
            add_term(&all, term, 1.0);
            element = conclude(&all, 0, 1, hu_case_got(audited, index));
        } else {
            add_in_float64(&element, term);
            element.error = hu_case_got(audited, index) - element.facts.exact;
        }
        job->visit(job->shared, worker, index, &element);
    }
}

static void examine_rows(void *shared, int worker, int64_t task)
{
    const running_job *job = shared;
    const int64_t end = hu_min((task + 1) * job->rows_per_task, hu_running_rows(job->audited->sum));
    for (int64_t row = task * job->rows_per_task; row < end; row++)
        examine_row(job, worker, row);
}

hu_status hu_examine_running(const hu_sum_case *audited, hu_examined_fn visit, void *shared)
{
    enum { TERMS_PER_TASK = 1 << 15 };
    running_job job = {audited, visit, shared, hu_outputs_per_task(audited->sum, TERMS_PER_TASK)};
    const int64_t tasks = hu_ceil_div(hu_running_rows(audited->sum), job.rows_per_task);
    return hu_parallel(audited->ctx, "auditing", hu_worker_count(audited->ctx, tasks), tasks,
                       examine_rows, &job);
}

bool hu_has_special_gap(const hu_sum_case *audited, int64_t index)
{
    if (!audited->sum->is_transposed)
        return false;
    const hu_element element = hu_element_at(audited->sum, index);
    hu_terms terms = hu_terms_of(audited->ctx, audited->sum, &element);
    for (hu_term term; hu_next_place(&terms, &term);)
        if (term.is_padding && !isfinite(term.b))
            return true;
    return false;
}

/* Magnitudes are in the order of their bits. Float32 has a loop that vectorises. */
double hu_largest_finite(const hu_tensor *tensor)
{
    const int64_t elements = hu_shape_elements(&tensor->shape);
    double chunk[HU_CHUNK];
    double largest = 0;
    int32_t largest_bits = 0;
    for (int64_t first = 0; first < elements; first += HU_CHUNK) {
        const int64_t count = hu_min(HU_CHUNK, elements - first);
        hu_tensor_read(tensor, first, count, chunk);
        for (int64_t i = 0; tensor->dtype == HU_FLOAT32 && i < count; i++) {
            const int32_t bits = (int32_t)hu_load_bits(chunk, sizeof(float), i) & INT32_MAX;
            const int32_t finite = bits & -(int32_t)(bits < (int32_t)hu_float_bits(INFINITY));
            largest_bits = finite > largest_bits ? finite : largest_bits;
        }
        for (int64_t i = 0; tensor->dtype != HU_FLOAT32 && i < count; i++) {
            const double size = fabs(hu_load_real(chunk, tensor->dtype, i));
            largest = size > largest && size < INFINITY ? size : largest;
        }
    }
    return fmax(largest, hu_float_from_bits((uint32_t)largest_bits));
}

double hu_largest_input(const hu_sum_case *audited)
{
    double largest = 0;
    for (int i = 0; i < audited->input_count; i++)
        if (audited->inputs[i] && hu_dtype_format(audited->inputs[i]->dtype))
            largest = fmax(largest, hu_largest_finite(audited->inputs[i]));
    return largest;
}
