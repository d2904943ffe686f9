/* A sum whose additions were cut off, not rounded, perhaps on rounded inputs as well. */
#include <stdio.h>

#include "audit/causes/precision_loop.h"
#include "oracle/base/memory.h"

/* The last set of grids is for terms that are divided or scaled before they are added. */
enum {
    GRID_SETS = 3,
    GRIDS = GRID_SETS * HU_DRIFT_GRIDS,
    PROFILED = HU_LOOPS + GRIDS,
    CONTROLS = PROFILED + HU_DRIFT_GRIDS
};

/* What one element's terms say of its error, whatever the result. */
typedef struct forecast {
    const hu_sampled *element;
    double loss; /* the error to expect of truncating in index order */
    double most; /* the same, if no partial sum changed sign */
    /* Errors that honest arithmetic makes, and each over its typical size. */
    double controls[CONTROLS];
    double profile[PROFILED];
} forecast;

static void record_controls(const hu_format *format, const hu_drift *drifts, double scale,
                            forecast *made)
{
    const hu_sampled *element = made->element;
    const double walk = sqrt(element->facts.terms + 1);
    for (hu_loop loop = 0; loop < HU_LOOPS; loop++) {
        const double step = loop < HU_ASCENDING ? hu_spacing_at(format, hu_size_of(element))
                                                : drifts->grids[0] * fabs(scale);
        made->controls[loop] = element->loop_errors[loop];
        made->profile[loop] = element->loop_errors[loop] / walk / step;
    }
    for (int i = 0; i < GRIDS + HU_DRIFT_GRIDS; i++) {
        const hu_drift *drift = &drifts[i / HU_DRIFT_GRIDS];
        const double *changes = drift->changes[i % HU_DRIFT_GRIDS];
        made->controls[HU_LOOPS + i] = (changes[0] + changes[1]) * (i < GRIDS ? scale : 1);
        if (i < GRIDS)
            made->profile[HU_LOOPS + i] =
                (changes[0] + changes[1]) / walk / drift->grids[i % HU_DRIFT_GRIDS];
    }
}

static void foresee(hu_loop_runner *runner, const hu_sampled *element, forecast *made)
{
    const hu_format *format = runner->clues->audited->declared.accumulator;
    hu_gatherer *gatherer = hu_runner_gather(runner, element);
    const hu_kernels *kernels = gatherer->plan->kernels;
    const hu_facts *facts = &element->facts;
    const double scale = hu_sum_alpha(runner->plan.sum) / facts->divisor;
    const double one_sign = (facts->magnitude + fabs(facts->exact)) / 2;
    hu_drift drifts[GRID_SETS + 1] = {0};
    for (int i = 0; i < GRIDS + HU_DRIFT_GRIDS; i++)
        drifts[i / HU_DRIFT_GRIDS].grids[i % HU_DRIFT_GRIDS] =
            ldexp(hu_spacing_at(format, i < GRIDS ? one_sign / scale : one_sign), -(i % GRIDS));

    *made = (forecast){element, -copysign(hu_spacing_at(format, facts->exact) / 2, facts->exact)};
    _Alignas(64) double terms[HU_LONGEST_SPAN];
    double partial = 0;
    for (hu_term_line line = {0}; hu_next_line(gatherer, &line);) {
        kernels->round_products(&hu_float64, line.a, line.b, line.count, terms);
        for (int i = 0; i < GRID_SETS; i++)
            kernels->add_drift(terms, line.count, &drifts[i]);
        for (int64_t j = 0; j < line.count; j++) {
            partial += terms[j];
            const double half_step = terms[j] != 0 ? hu_spacing_at(format, partial) / 2 : 0;
            made->loss -= copysign(half_step, partial) * scale;
            made->most += half_step * fabs(scale);
            terms[j] *= scale;
        }
        kernels->add_drift(terms, line.count, &drifts[GRID_SETS]);
    }
    record_controls(format, drifts, scale, made);
}

static bool are_twins(const forecast *one, const forecast *other)
{
    double product = 0;
    double squares = 0;
    for (int c = 0; c < PROFILED; c++) {
        product += one->profile[c] * other->profile[c];
        squares += one->profile[c] * one->profile[c] + other->profile[c] * other->profile[c];
    }
    return !(2 * fabs(product) < 0.8 * squares);
}

/* Rows that are nearly alike share their roundings, and would count one coincidence many times. */
static void drop_twins(forecast *forecasts, hu_picks *picks)
{
    int kept = 0;
    for (int i = 0; i < picks->count; i++) {
        int k = 0;
        while (k < kept && !are_twins(&forecasts[i], &forecasts[k]))
            k++;
        if (k < kept)
            continue;
        forecasts[kept] = forecasts[i];
        picks->elements[kept++] = forecasts[i].element;
    }
    picks->count = kept;
}

/* The error that is left on those inputs. An honest kernel's constant, such as a rounded reciprocal
 * or a transform's, can take every result a little toward zero, so that much is given back. */
static double residual(const hu_clues *clues, const hu_sampled *element, hu_inputs inputs)
{
    const hu_sum *sum = clues->audited->sum;
    const bool is_multiplied = sum->is_scaled || sum->window_count > 0 ||
                               hu_double_bits(element->facts.divisor) << 12 != 0;
    const double slack = hu_unit_roundoff(clues->audited->declared.accumulator) * is_multiplied;
    return element->error - hu_shift_of(element, inputs) + slack * element->facts.exact;
}

/* Claim: if each error's sign is a fair coin, the sum of these exceeds b at most once in 2^b.
 * Needs: a `stake` between -1 and 1 that does not depend on the errors.
 * Proof: 1 + stake and 1 - stake average 1, so their product over the elements has the mean 1;
 *   Markov's inequality does the rest.
 * Test: tests/audit/test_precision_causes.py, on honest results that drift. */
static double winnings(double stake, double error)
{
    return error == 0 ? 0 : log2(1 + (error > 0 ? stake : -stake));
}

/* Where the terms cancel, the result's sign says little of the partial sums'. */
static double stake_toward_zero(const hu_sampled *element)
{
    const double size = hu_size_of(element);
    return size > 0 ? -element->facts.exact / size : 0;
}

/* The best of three ways to bet. */
static double evidence_of(const hu_clues *clues, const forecast *forecasts, int count,
                          hu_inputs inputs)
{
    double bits[3] = {0};
    for (const forecast *one = forecasts; one < forecasts + count; one++) {
        const double error = residual(clues, one->element, inputs);
        bits[0] += winnings(0.97 * stake_toward_zero(one->element), error);
        bits[1] += winnings(0.7 * stake_toward_zero(one->element), error);
        bits[2] += winnings(0.97 * one->loss / fmax(fabs(one->loss), one->most / 4), error);
    }
    return fmax(bits[0], fmax(bits[1], bits[2])) - log2(3);
}

/* The mean of the errors toward zero, in allowances. */
static double lean_of(const hu_sampled *element, double error)
{
    return error * stake_toward_zero(element) / element->summing;
}

/* Whether honest arithmetic leans one way on this data too, as it does where terms are absorbed. */
static bool data_drifts(const forecast *forecasts, int count, hu_inputs inputs)
{
    double lean = 0;
    for (const forecast *one = forecasts; one < forecasts + count; one++)
        lean += lean_of(one->element, one->element->error - hu_shift_of(one->element, inputs));
    for (int c = 0; c < CONTROLS; c++) {
        double sum = 0;
        double squares = 0;
        for (const forecast *one = forecasts; one < forecasts + count; one++) {
            const double own = lean_of(one->element, one->controls[c]);
            sum += own;
            squares += own * own;
        }
        if (4 * fabs(sum) > lean && sum * sum > 3 * 3 * squares)
            return true;
    }
    return false;
}

/* Whether the errors lean toward zero, by no less than a plain loop strays and no more than
 * truncation can. */
static bool has_the_size(const hu_clues *clues, const forecast *forecasts, int count,
                         hu_inputs inputs)
{
    const double step = 2 * hu_unit_roundoff(clues->audited->declared.accumulator);
    double lean = 0;
    double honest = 0;
    double squares = 0;
    double most = 0;
    for (const forecast *one = forecasts; one < forecasts + count; one++) {
        const hu_sampled *element = one->element;
        const double error = residual(clues, element, inputs);
        const double roundings = element->facts.terms + 4;
        if (!(fabs(error) <= 1.1 * step * roundings * element->facts.magnitude + element->summing))
            return false;
        const double typical = fmax(one->most, step * roundings * hu_size_of(element) / 4);
        lean += lean_of(element, error);
        honest += fabs(lean_of(element, element->loop_errors[HU_BIAS_LAST]));
        squares += pow(error / element->summing, 2);
        most += pow(typical / element->summing, 2);
    }
    return 2 * lean > honest && squares <= 3 * 3 * most;
}

/* What is left of the errors, squared, once the best multiple of the expected loss is taken off. */
static double scatter(const forecast *forecasts, int count, hu_inputs inputs)
{
    double squares = 0;
    double products = 0;
    double losses = 0;
    for (const forecast *one = forecasts; one < forecasts + count; one++) {
        const hu_sampled *element = one->element;
        const double error = (element->error - hu_shift_of(element, inputs)) / element->summing;
        const double loss = one->loss / element->summing;
        squares += error * error;
        products += error * loss;
        losses += loss * loss;
    }
    const double multiple = fmin(fmax(products / losses, 0), 2);
    return squares - multiple * (2 * products - multiple * losses);
}

/* The best reading of each format that makes the scatter far smaller, best first. */
static int choose_inputs(const hu_clues *clues, const forecast *forecasts, int count,
                         hu_inputs *chosen)
{
    double least[HU_INPUT_RIVALS] = {INFINITY, INFINITY, INFINITY};
    hu_inputs best[HU_INPUT_RIVALS] = {0};
    hu_rival winner = 0;
    for (int number = 1; number < hu_inputs_count(clues); number++) {
        const hu_inputs inputs = hu_inputs_at(number);
        const double left = scatter(forecasts, count, inputs);
        if (!clues->elements.breaks[inputs.rival] && left < 0.8 * least[inputs.rival]) {
            least[inputs.rival] = left;
            best[inputs.rival] = inputs;
            winner = left < 0.8 * least[winner] ? inputs.rival : winner;
        }
    }
    const double shrink = sqrt(scatter(forecasts, count, hu_inputs_at(0)) / least[winner]);
    const bool fits = shrink >= 1.5 && (count - 1) * log2(shrink) >= HU_CONVICTING_BITS;
    chosen[0] = fits ? best[winner] : hu_inputs_at(0);
    int found = 1;
    for (hu_rival rival = 0; fits && rival < HU_INPUT_RIVALS; rival++)
        if (rival != winner && (least[rival] <= 4 * least[winner] || least[rival] <= count / 4.0) &&
            2 * least[rival] <= pow(shrink, 2) * least[winner])
            chosen[found++] = best[rival];
    return found;
}

/* Tensor cores add several products at once. */
static bool replay(hu_loop_runner *runner, hu_inputs inputs, hu_loop_form *form,
                   hu_loop_match *match)
{
    static const int blocks[] = {0, 4, 8, 16, 32};
    const hu_sum *sum = runner->plan.sum;
    const hu_format *format = runner->clues->audited->declared.accumulator;
    for (size_t i = 0; i < HU_COUNT(blocks) && blocks[i] < hu_sum_terms(sum); i++)
        for (int habits = 0; habits < (sum->operands[HU_ROLE_B].data ? 6 : 2); habits++) {
            *form = (hu_loop_form){.inputs = inputs.format,
                                   .reading = hu_reading_at(inputs.reading),
                                   .products = habits / 2 == 0 ? NULL : format,
                                   .product_rounding =
                                       habits / 2 == 2 ? HU_TOWARD_ZERO : HU_NEAREST_EVEN,
                                   .partial = blocks[i] ? NULL : format,
                                   .total = format,
                                   .rounding = HU_TOWARD_ZERO,
                                   .block = blocks[i],
                                   .bias_first = habits % 2};
            hu_loop_form honest = *form;
            honest.rounding = honest.product_rounding = HU_NEAREST_EVEN;
            if ((!form->bias_first || sum->operands[HU_ROLE_BIAS].data) &&
                hu_loop_matches(runner, form, &honest, match))
                return true;
        }
    return false;
}

/* Whether the result would pass if those inputs were declared. */
static bool passes_on(const hu_clues *clues, hu_inputs inputs)
{
    return inputs.format && clues->hypotheses[inputs.rival].score <= HU_TENSOR_LIMIT;
}

/* The bits of evidence that the errors' signs must give, where no loop was matched. */
static double evidence_needed(const hu_clues *clues)
{
    if (clues->fails)
        return 14;
    /* The elements of a running sum share their additions. */
    return clues->audited->sum->is_running ? INFINITY : HU_CONVICTING_BITS;
}

static void find(hu_loop_runner *runner, forecast *forecasts, hu_result *result)
{
    const hu_clues *clues = runner->clues;
    for (int i = 0; i < runner->picks.count; i++)
        foresee(runner, runner->picks.elements[i], &forecasts[i]);
    hu_inputs chosen[HU_INPUT_RIVALS];
    const int choices = choose_inputs(clues, forecasts, runner->picks.count, chosen);
    if (!clues->fails) {
        if (data_drifts(forecasts, runner->picks.count, chosen[0]))
            return;
        drop_twins(forecasts, &runner->picks);
    }

    hu_loop_form form;
    hu_loop_match match = {0};
    bool is_replayed = false;
    for (int i = 0; i < choices && !is_replayed; i++)
        is_replayed = replay(runner, chosen[i], &form, &match) &&
                      (hu_match_convicts(&match) || (clues->fails && !chosen[i].format));
    const int count = runner->picks.count;
    if (!is_replayed &&
        !(evidence_of(clues, forecasts, count, chosen[0]) >= evidence_needed(clues) &&
          has_the_size(clues, forecasts, count, chosen[0])))
        return;

    for (int i = 0; i < choices; i++)
        hu_name_inputs(clues, chosen[i], 1, false, result);
    const bool is_incidental = result->cause_count > 0 && passes_on(clues, chosen[0]);
    char what[48] = "every addition";
    if (is_replayed && form.block > 0)
        snprintf(what, sizeof what, "each addition of %d terms", form.block);
    hu_name_truncation(is_replayed ? 1 - (double)match.missed / match.tried : 1,
                       is_replayed ? what : NULL, result);
    if (is_replayed && !hu_match_convicts(&match))
        hu_doubt_cause(hu_newest_cause(result), HU_TOO_FEW_OUTPUTS);
    /* Tensor cores truncate, so whoever allows their inputs has allowed that. */
    hu_newest_cause(result)->fails = !is_incidental;
}

static bool can_show_truncation(const hu_clues *clues)
{
    const hu_arithmetic *declared = &clues->audited->declared;
    return declared->accumulator != &hu_float64 &&
           hu_format_holds(declared->output, declared->accumulator) &&
           (clues->fails || (!declared->inputs && declared->accumulator == &hu_float32));
}

bool hu_may_hide_inputs(const hu_clues *clues)
{
    double seen = 0;
    double honest = 0;
    for (int64_t i = 0; i < clues->sample.count; i++) {
        const hu_sampled *element = &clues->sample.elements[i];
        seen += pow(element->error / element->summing, 2);
        honest +=
            (pow(element->loop_errors[HU_BIAS_FIRST], 2) +
             pow(element->loop_errors[HU_BIAS_LAST], 2) + pow(0x1p-24 * hu_size_of(element), 2)) /
            pow(element->summing, 2);
    }
    return can_show_truncation(clues) && seen > 4 * 4 * honest;
}

/* Costs next to nothing, and spares nearly every honest result the rest. */
static bool leans_toward_zero(const hu_clues *clues)
{
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < clues->sample.count; i++) {
        const hu_sampled *element = &clues->sample.elements[i];
        const double lean = lean_of(element, element->error);
        sum += lean;
        squares += lean * lean;
    }
    return sum > fmax(2.5, 0.25 * sqrt((double)clues->sample.count)) * sqrt(squares);
}

hu_status hu_find_truncating_accumulator(const hu_clues *clues, hu_result *result)
{
    if (!can_show_truncation(clues) || (!clues->is_complete && !leans_toward_zero(clues)))
        return HU_OK;
    hu_context *ctx = clues->audited->ctx;
    hu_loop_runner runner;
    forecast *forecasts = NULL;
    hu_status status = hu_runner_start(clues, &runner);
    if (status == HU_OK)
        status = hu_alloc(ctx, (size_t)runner.picks.count, sizeof *forecasts, &forecasts);
    if (status == HU_OK && runner.picks.count > 0)
        find(&runner, forecasts, result);
    hu_free(ctx, forecasts);
    hu_runner_free(&runner);
    return status;
}
