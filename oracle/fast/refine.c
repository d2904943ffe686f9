#include "oracle/fast/refine.h"

#include <math.h>

#include "oracle/base/integers.h"
#include "oracle/terms.h"

/* The terms of one output, a line at a time. */
typedef struct lines {
    hu_worker *worker;
    hu_point origins[2];
    int64_t next;
    hu_matrix a;
    hu_matrix b; /* without values where there is no second factor */
} lines;

static lines lines_of(hu_worker *worker, const hu_element *element)
{
    return (lines){worker,
                   {hu_element_origin(worker->plan, element, HU_ROLE_A),
                    hu_element_origin(worker->plan, element, HU_ROLE_B)}};
}

static hu_matrix load_line(const lines *from, hu_role role, int64_t count)
{
    hu_worker *worker = from->worker;
    hu_span_set(&worker->term_span, &worker->plan->walks[role][HU_TERMS], from->next, count);
    hu_load_line(worker->plan, role, &from->origins[role], &worker->term_span,
                 worker->factors[role]);
    return hu_chunk_matrix(worker->factors[role], 1, count);
}

static bool next_line(lines *from)
{
    const hu_plan *plan = from->worker->plan;
    const int64_t count = hu_min(HU_LONGEST_SPAN, plan->sizes[HU_TERMS] - from->next);
    if (count == 0 || hu_cancel_requested(from->worker->ctx))
        return false;
    from->a = load_line(from, HU_ROLE_A, count);
    if (plan->sources[HU_ROLE_B].operand.data)
        from->b = load_line(from, HU_ROLE_B, count);
    from->next += count;
    return true;
}

uint64_t hu_round_total(const hu_sum *sum, hu_accumulator *total, double bias, int64_t divisor,
                        const hu_format *format)
{
    if (sum->is_scaled)
        hu_accumulator_multiply(total, sum->alpha);
    if (sum->operands[HU_ROLE_BIAS].data)
        hu_accumulate(total, bias, hu_sum_beta(sum));
    return hu_accumulator_round(total, divisor, format);
}

/* Claim: the exact total is within 2 * slack of the sum of the lanes, and what follows is
 *   monotonic, so if both ends round alike the total does too.
 * Needs: terms that are exact in float64, and a finite alpha.
 * Proof: docs/proofs.md, "Tier 3". Test: what_compensation_drops_still_decides_a_tie. */
static bool try_compensated(hu_worker *worker, const hu_element *element, const hu_format *format,
                            uint64_t *bits)
{
    const hu_kernels *kernels = worker->plan->kernels;
    hu_compensated state = {{0}};
    for (lines terms = lines_of(worker, element); next_line(&terms);) {
        if (terms.b.values)
            kernels->scale(&terms.a, &terms.b);
        kernels->compensate(terms.a.values, terms.a.columns, &state);
    }

    hu_accumulator total;
    hu_accumulator_clear(&total);
    double slack = 0.0;
    for (int lane = 0; lane < HU_MAX_LANES; lane++) {
        hu_accumulate(&total, state.high[lane], 1.0);
        hu_accumulate(&total, state.low[lane], 1.0);
        slack += state.slack[lane];
    }
    if (!isfinite(slack))
        return false;
    hu_accumulate(&total, slack, -2.0);
    *bits = hu_round_total(worker->plan->sum, &total, element->bias, element->divisor, format);
    if (slack == 0)
        return true;
    hu_accumulate(&total, slack, 4 * hu_sum_alpha(worker->plan->sum));
    return *bits == hu_accumulator_round(&total, element->divisor, format);
}

static uint64_t accumulate_exactly(hu_worker *worker, const hu_element *element,
                                   const hu_format *format)
{
    hu_accumulator total;
    hu_accumulator_clear(&total);
    for (lines terms = lines_of(worker, element); next_line(&terms);)
        hu_accumulate_products(&total, terms.a.values, 1, terms.b.values, 1, terms.a.columns);
    return hu_round_total(worker->plan->sum, &total, element->bias, element->divisor, format);
}

uint64_t hu_refine(hu_worker *worker, int64_t output, hu_tier first, const hu_format *format)
{
    const hu_sum *sum = worker->plan->sum;
    const hu_element element = hu_element_at(sum, output);
    uint64_t bits;
    if (first == HU_TIER_COMPENSATED && !hu_sum_operands_of_type(sum, HU_FLOAT64) &&
        isfinite(hu_sum_alpha(sum)) && try_compensated(worker, &element, format, &bits)) {
        worker->counts.elements[HU_TIER_COMPENSATED]++;
        return bits;
    }
    worker->counts.elements[HU_TIER_ACCUMULATOR]++;
    return accumulate_exactly(worker, &element, format);
}
