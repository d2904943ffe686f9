#include "audit/causes/precision_loop.h"

hu_status hu_runner_start(const hu_clues *clues, hu_loop_runner *runner)
{
    hu_context *ctx = clues->audited->ctx;
    const hu_sum *sum = clues->audited->sum;
    *runner = (hu_loop_runner){.clues = clues,
                               .gathered = -1,
                               .budget = 2 * clues->sample.count * hu_sum_terms(sum) + (1 << 19)};
    hu_pick_elements(clues, &runner->picks);
    HU_TRY(hu_choose_kernels(ctx));
    hu_plan_in_order(sum, ctx->kernels, NULL, NULL, &runner->plan);
    return hu_gatherer_new(ctx, &runner->plan, &runner->gatherer);
}

void hu_runner_free(hu_loop_runner *runner)
{
    hu_gatherer_free(runner->clues->audited->ctx, &runner->gatherer);
}

hu_gatherer *hu_runner_gather(hu_loop_runner *runner, const hu_sampled *element)
{
    if (runner->gathered != element->index)
        hu_gather_output(&runner->gatherer, element->index);
    runner->gathered = element->index;
    runner->budget -= runner->gatherer.element.terms;
    return &runner->gatherer;
}

static double flushed(const hu_format *format, double value)
{
    return fabs(value) < hu_smallest_normal(format) ? 0 : value;
}

static double add(const hu_loop_form *form, const hu_format *format, double a, double b)
{
    double sum = a + b;
    if (!format)
        return sum;
    if (form->rounding == HU_TOWARD_ZERO) {
        /* A term too small for a double to notice still takes a step off. */
        const double part = sum - a;
        const double lost = (a - (sum - part)) + (b - part);
        if (lost != 0 && (lost < 0) != (sum < 0))
            sum = hu_double_from_bits(hu_double_bits(sum) - 1);
    }
    sum = hu_round_to(format, form->rounding, sum);
    return form->flushes_sums ? flushed(format, sum) : sum;
}

static const double *take_factors(const hu_gatherer *gatherer, const hu_loop_form *form,
                                  hu_role role, const double *from, int64_t count, double *room)
{
    const bool rounds = role == HU_ROLE_A   ? form->reading.rounds_a
                        : role == HU_ROLE_B ? form->reading.rounds_b
                                            : form->reading.rounds_bias;
    const hu_operand *operand = &gatherer->plan->sum->operands[role];
    if (!operand->data)
        return from;
    const hu_format *format = hu_dtype_format(operand->dtype);
    if (form->inputs && rounds) {
        format = form->inputs;
        gatherer->plan->kernels->round_row(format, form->reading.rounding, from, count, room);
        from = room;
    }
    if (!form->flushes_inputs || !format)
        return from;
    for (int64_t j = 0; j < count; j++)
        room[j] = flushed(format, from[j]);
    return room;
}

static void form_products(const hu_gatherer *gatherer, const hu_loop_form *form,
                          const hu_term_line *line, double *products)
{
    _Alignas(64) double room[HU_LONGEST_SPAN];
    const hu_kernels *kernels = gatherer->plan->kernels;
    const double *a = take_factors(gatherer, form, HU_ROLE_A, line->a, line->count, products);
    const double *b = take_factors(gatherer, form, HU_ROLE_B, line->b, line->count, room);
    kernels->round_products(&hu_float64, a, b, line->count, products);
    if (form->products)
        kernels->round_row(form->products, form->product_rounding, products, line->count, products);
    for (int64_t j = 0; form->flushes_products && j < line->count; j++)
        products[j] = flushed(form->products, products[j]);
}

/* The sum before alpha, and what is left to add after it. */
typedef struct outcome {
    double sum;
    double bias;
    double unrounded_bias;
} outcome;

static outcome run(hu_loop_runner *runner, const hu_loop_form *form, const hu_sampled *element)
{
    hu_gatherer *gatherer = hu_runner_gather(runner, element);
    _Alignas(64) double products[HU_LONGEST_SPAN];
    _Alignas(64) const double bias_row[HU_ROW_MULTIPLE] = {gatherer->element.bias};
    const double bias = *take_factors(gatherer, form, HU_ROLE_BIAS, bias_row, 1, products);
    const bool is_split = form->block > 0 || form->lanes > 0;
    const bool is_first = form->bias_first && !gatherer->plan->sum->is_scaled;
    double total = is_first && is_split ? bias : 0;
    double partial[HU_MOST_LOOP_LANES] = {is_first && !is_split ? bias : 0};
    int lane = 0;
    int taken = 0;
    for (hu_term_line line = {0}; hu_next_line(gatherer, &line);) {
        form_products(gatherer, form, &line, products);
        for (int64_t j = 0; j < line.count; j++) {
            partial[lane] = add(form, form->partial, partial[lane], products[j]);
            lane = lane + 1 < form->lanes ? lane + 1 : 0;
            if (form->block > 0 && ++taken == form->block) {
                total = add(form, form->total, total, partial[0]);
                partial[0] = taken = 0;
            }
        }
    }
    for (int i = 0; i == 0 || i < form->lanes; i++)
        total = add(form, is_split ? form->total : NULL, total, partial[i]);
    const double beta = is_first ? 0 : hu_sum_beta(gatherer->plan->sum);
    return (outcome){total, beta * bias, beta * bias_row[0]};
}

double hu_loop_value(hu_loop_runner *runner, const hu_loop_form *form, const hu_sampled *element)
{
    const outcome done = run(runner, form, element);
    return (hu_sum_alpha(runner->plan.sum) * done.sum + done.bias) / element->facts.divisor;
}

/* How a loop's sum may become a result. */
typedef struct ending {
    const hu_format *format; /* that the last steps may round to */
    hu_rounding rounding;
    const hu_format *output;
    double tolerance;
    double got;
} ending;

static bool ends_in(const ending *end, double value)
{
    if (hu_comes_to(end->output, HU_NEAREST_EVEN, value, end->tolerance, end->got))
        return true;
    const double low = hu_round_to(end->format, end->rounding, value - end->tolerance);
    const double high = hu_round_to(end->format, end->rounding, value + end->tolerance);
    return hu_comes_to(end->output, HU_NEAREST_EVEN, low, 0, end->got) ||
           hu_comes_to(end->output, HU_NEAREST_EVEN, high, 0, end->got);
}

/* The bias and the division may come in the loop's format or a wider one. */
static bool gives(const ending *end, outcome done, double alpha, double divisor)
{
    const double scaled = alpha * done.sum;
    const double rounded = hu_round_to(end->format, end->rounding, scaled);
    const double totals[] = {scaled + done.bias, rounded + done.bias, scaled + done.unrounded_bias};
    for (size_t i = 0; i < HU_COUNT(totals); i++) {
        if (ends_in(end, totals[i] / divisor))
            return true;
        if (divisor != 1 &&
            (ends_in(end, totals[i] / hu_round_to(end->format, HU_NEAREST_EVEN, divisor)) ||
             ends_in(end, totals[i] * hu_round_to(end->format, HU_NEAREST_EVEN, 1 / divisor))))
            return true;
    }
    return false;
}

static const hu_format *narrow_format(const hu_loop_form *form)
{
    return form->partial ? form->partial : form->total;
}

/* Wide sums are worked out in float64, where the kernel has float32 and an order of its own. */
static double tolerance_of(const hu_loop_form *form, const hu_loop_form *suspect,
                           const hu_sampled *element)
{
    const bool merges_wide = !form->total && (!form->partial || form->block || form->lanes);
    if (narrow_format(suspect)->precision >= hu_float32.precision)
        return 0;
    /* A result that float32 cannot hold had its last steps in float64. */
    const bool is_single = hu_round_to(&hu_float32, HU_NEAREST_EVEN, element->got) == element->got;
    return merges_wide ? element->summing : (is_single ? 0x1p-22 : 0x1p-51) * fabs(element->got);
}

/* Whether one of the loops of the allowance gives the element. */
static void count_mimics(const hu_sampled *element, double step, int *mimics)
{
    for (hu_loop loop = 0; loop < HU_LOOPS; loop++)
        mimics[loop] += fabs(element->error - element->loop_errors[loop]) <= step / 2;
}

bool hu_loop_matches(hu_loop_runner *runner, const hu_loop_form *form, const hu_loop_form *honest,
                     hu_loop_match *match)
{
    const double alpha = hu_sum_alpha(runner->plan.sum);
    const hu_format *output = runner->clues->audited->declared.output;
    int mimics[HU_LOOPS] = {0};
    bool is_needed = false;
    *match = (hu_loop_match){0};
    for (int i = 0; i < runner->picks.count; i++) {
        const hu_sampled *element = runner->picks.elements[i];
        const double divisor = element->facts.divisor;
        if (runner->budget < 0 && i == 0)
            return false;
        ending end = {narrow_format(form), form->rounding, output,
                      tolerance_of(form, form, element), element->got};
        match->tried++;
        if (!gives(&end, run(runner, form, element), alpha, divisor)) {
            if (++match->missed > i / 16)
                return false;
            match->bits -= 6;
            continue;
        }
        /* An honest multiplication by a rounded reciprocal can look like truncation. */
        end.rounding = divisor != 1 || alpha != 1 ? form->rounding : HU_NEAREST_EVEN;
        end.tolerance = tolerance_of(honest, form, element);
        const outcome plain = run(runner, honest, element);
        if (fabs(element->got) == hu_largest_value(output))
            continue;
        if (gives(&end, plain, alpha, divisor)) {
            /* It may yet be the format of the last steps that the element needs. */
            is_needed |= end.format == output && hu_strays(element, hu_inputs_at(0), output);
            continue;
        }
        const double step = hu_spacing_at(end.format, element->got);
        const double gap = fabs((alpha * plain.sum + plain.bias) / divisor - element->got);
        match->telling++;
        match->bits += fmin(fmax(1 + log2(gap / step), 1), 3);
        count_mimics(element, hu_spacing_at(output, element->got), mimics);
    }
    for (hu_loop loop = 0; loop < HU_LOOPS; loop++)
        if (mimics[loop] > 0.9 * match->telling)
            return false;
    return match->bits > 0 ||
           (is_needed && match->missed == 0 && form->rounding == HU_NEAREST_EVEN);
}
