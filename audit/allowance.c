#include "audit/allowance.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/sort.h"

/* A running sum in the accumulator's format, with its error so far. */
typedef struct loop {
    double sum;
    double error;
} loop;

static void add(const hu_format *format, loop *running, double term)
{
    const bool term_is_larger = fabs(term) > fabs(running->sum);
    const double larger = term_is_larger ? term : running->sum;
    const double smaller = term_is_larger ? running->sum : term;
    running->sum = hu_round_to(format, HU_NEAREST_EVEN, larger + smaller);
    running->error += (running->sum - larger) - smaller;
}

/* Adds the terms to two loops at once, to the second backwards if `second_step` is -1. */
static void add_all(const hu_format *format, loop *pair, const double *terms, int64_t count,
                    int64_t second_step)
{
    const int64_t start = second_step < 0 ? count - 1 : 0;
    if (format != &hu_float32) {
        for (int64_t i = 0; i < count; i++) {
            add(format, &pair[0], terms[i]);
            add(format, &pair[1], terms[start + i * second_step]);
        }
        return;
    }
    float sums[2] = {(float)pair[0].sum, (float)pair[1].sum};
    double errors[2] = {pair[0].error, pair[1].error};
    for (int64_t i = 0; i < count; i++)
        for (int k = 0; k < 2; k++) {
            const double term = terms[k == 0 ? i : start + i * second_step];
            const double before = sums[k];
            sums[k] += (float)term;
            errors[k] += (sums[k] - before) - term;
        }
    for (int k = 0; k < 2; k++)
        pair[k] = (loop){sums[k], errors[k]};
}

static double largest_drift(const hu_drift *total)
{
    double largest = 0; /* fmax passes over the NaN of a term that overflowed */
    for (int i = 0; i < HU_DRIFT_GRIDS; i++)
        largest = fmax(largest, fabs(total->changes[i][0]) + fabs(total->changes[i][1]));
    return largest;
}

/* Each a * b / divisor as the accumulator holds it. Returns the sum of the products' errors. */
static double form_terms(const hu_kernels *kernels, const hu_simulation *simulation,
                         hu_term_line line, double divisor, double *terms)
{
    const hu_format *format = simulation->accumulator;
    _Alignas(64) double second[HU_LONGEST_SPAN];
    if (simulation->inputs) {
        kernels->round_row(simulation->inputs, simulation->input_rounding, line.a, line.count,
                           terms);
        line.a = terms;
    }
    if (simulation->inputs && line.b) {
        kernels->round_row(simulation->inputs, simulation->input_rounding, line.b, line.count,
                           second);
        line.b = second;
    }
    double errors = 0;
    for (int64_t j = 0; format == &hu_float64 && line.b && j < line.count; j++)
        errors += fma(-line.a[j], line.b[j], line.a[j] * line.b[j]);
    const double rounded = kernels->round_products(format, line.a, line.b, line.count, terms);
    if (divisor != 1) {
        for (int64_t j = 0; j < line.count; j++)
            terms[j] /= divisor;
        kernels->round_row(format, HU_NEAREST_EVEN, terms, line.count, terms);
    }
    return errors + rounded;
}

/* Copies those that are not zero, and says how many. */
static int64_t keep_nonzeros(const double *terms, int64_t count, double *kept)
{
    int64_t total = 0;
    for (int64_t j = 0; j < count; j++) {
        const double term = terms[j];
        kept[total] = term;
        total += hu_double_bits(term) << 1 != 0;
    }
    return total;
}

static bool sorts_terms(const hu_sum *sum)
{
    return hu_sum_terms(sum) <= HU_MOST_SORTED_TERMS;
}

size_t hu_allowance_scratch(const hu_sum *sum)
{
    return (size_t)hu_round_up(sorts_terms(sum) ? 2 * hu_sum_terms(sum) : HU_LONGEST_SPAN,
                               HU_ROW_MULTIPLE);
}

/* A scaled sum is simulated as (terms + bias * beta / alpha) / (1 / alpha), unless alpha leaves
 * nothing of the terms. */
typedef struct plain_form {
    double bias;
    double divisor;
    bool has_terms;
} plain_form;

static plain_form plain_form_of(const hu_gatherer *gatherer, const hu_facts *facts)
{
    const hu_sum *sum = gatherer->plan->sum;
    const bool has_terms = isnormal(hu_sum_alpha(sum));
    const double alpha = has_terms ? hu_sum_alpha(sum) : 1;
    return (plain_form){gatherer->element.bias * hu_sum_beta(sum) / alpha, facts->divisor / alpha,
                        has_terms};
}

/* What the terms can lose where alpha is applied to a factor, and that underflows. */
static double underflow_with_alpha(hu_gatherer *gatherer, const hu_format *format)
{
    const double least = hu_smallest_normal(format) / fabs(hu_sum_alpha(gatherer->plan->sum));
    double others = 0;
    for (hu_term_line line = {0}; hu_next_line(gatherer, &line);)
        for (int64_t j = 0; j < line.count; j++) {
            const double a = fabs(line.a[j]);
            const double b = line.b ? fabs(line.b[j]) : 1;
            if (fmin(a, b) > 0 && fmin(a, b) < least)
                others += fmax(a, b) * hu_smallest_value(format);
        }
    return others;
}

/* Each term is divided by `early`, and the sum by what that leaves of the divisor. */
static hu_allowance simulate(hu_gatherer *gatherer, const hu_facts *facts,
                             const hu_simulation *simulation, double early, double *scratch)
{
    const hu_kernels *kernels = gatherer->plan->kernels;
    const plain_form form = plain_form_of(gatherer, facts);
    const double late = form.divisor / early;
    const hu_format *format = simulation->accumulator;
    const bool sorts = sorts_terms(gatherer->plan->sum);
    const double one_sign = (facts->magnitude + fabs(facts->exact)) / 2;
    hu_drift drifts = {{hu_spacing_at(format, one_sign * fabs(late))}};
    for (int i = 1; i < HU_DRIFT_GRIDS; i++)
        drifts.grids[i] = drifts.grids[i - 1] / 2;

    _Alignas(64) double terms[HU_LONGEST_SPAN];
    _Alignas(64) const double bias_row[HU_ROW_MULTIPLE] = {form.bias};
    double product_errors =
        form_terms(kernels, simulation, (hu_term_line){0, 1, bias_row}, early, terms);
    const double bias = terms[0];
    kernels->add_drift(terms, bias != 0, &drifts);
    loop loops[HU_LOOPS] = {[HU_BIAS_FIRST] = {bias}, [HU_DESCENDING] = {bias}};
    int64_t count = 0;
    for (hu_term_line line = {0}; form.has_terms && hu_next_line(gatherer, &line);) {
        product_errors += form_terms(kernels, simulation, line, early, terms);
        kernels->add_drift(terms, line.count, &drifts);
        const int64_t kept = keep_nonzeros(terms, line.count, scratch + count);
        add_all(format, &loops[HU_BIAS_FIRST], scratch + count, kept, 1);
        count += sorts ? kept : 0;
    }
    /* A NaN would get lost in sorting. */
    const bool has_order = sorts && !isnan(product_errors);
    if (has_order) {
        if (format == &hu_float64)
            hu_sort_doubles(scratch, (size_t)count, scratch + count);
        else
            kernels->sort_row(scratch, count);
        add_all(format, &loops[HU_ASCENDING], scratch, count, -1);
    }
    add(format, &loops[HU_BIAS_LAST], bias);
    add(format, &loops[HU_ASCENDING], bias);

    hu_allowance result = {0};
    double worst_loop = 0;
    for (hu_loop i = 0; i < (has_order ? HU_LOOPS : HU_ASCENDING); i++) {
        const double error = loops[i].error / late + product_errors / form.divisor;
        result.loop_errors[i] = isfinite(error) ? error : 0;
        worst_loop = fmax(worst_loop, fabs(result.loop_errors[i]));
    }
    result.allowance = hu_unit_roundoff(format) * sqrt(facts->terms + 1) * one_sign +
                       largest_drift(&drifts) / fabs(late) + worst_loop +
                       (facts->terms + 1) * hu_smallest_value(format);
    return result;
}

hu_allowance hu_allowance_of(hu_gatherer *gatherer, const hu_facts *facts,
                             const hu_simulation *simulation, double *scratch)
{
    hu_allowance result = simulate(gatherer, facts, simulation, 1, scratch);
    /* Terms that add up exactly, such as ones, drift once each is divided first. */
    const plain_form form = plain_form_of(gatherer, facts);
    if (form.divisor != 1)
        result.allowance =
            fmax(result.allowance,
                 simulate(gatherer, facts, simulation, form.divisor, scratch).allowance);
    if (gatherer->plan->sum->is_scaled && form.has_terms)
        result.allowance +=
            underflow_with_alpha(gatherer, simulation->accumulator) +
            (facts->terms + 1) * hu_smallest_value(simulation->accumulator) * facts->gain;
    return result;
}
