/* A sum that was kept in float16 or bfloat16. */
#include <stdio.h>

#include "audit/causes/precision_loop.h"

typedef struct shape {
    int block;
    int lanes;
    bool partial_is_short;
    bool total_is_short;
    hu_rounding rounding;
} shape;

#define SHORT_BLOCKS(terms)   \
    {                         \
        terms, 0, true, false \
    }
#define SHORT_LANES(count)    \
    {                         \
        0, count, true, false \
    }
#define WIDE_BLOCKS(terms, rounding)    \
    {                                   \
        terms, 0, false, true, rounding \
    } /* as on tensor cores */

/* The commonest come first. */
static const shape shapes[] = {
    {0, 0, true, true},
    SHORT_BLOCKS(16),
    SHORT_BLOCKS(32),
    SHORT_BLOCKS(8),
    SHORT_BLOCKS(64),
    SHORT_BLOCKS(4),
    SHORT_BLOCKS(128),
    WIDE_BLOCKS(16, HU_NEAREST_EVEN),
    WIDE_BLOCKS(8, HU_NEAREST_EVEN),
    WIDE_BLOCKS(4, HU_NEAREST_EVEN),
    WIDE_BLOCKS(32, HU_NEAREST_EVEN),
    SHORT_LANES(8),
    SHORT_LANES(4),
    SHORT_LANES(16),
    SHORT_LANES(2),
    SHORT_LANES(32),
    {0, 0, true, true, HU_TOWARD_ZERO},
    WIDE_BLOCKS(16, HU_TOWARD_ZERO),
    WIDE_BLOCKS(8, HU_TOWARD_ZERO),
    WIDE_BLOCKS(4, HU_TOWARD_ZERO),
};

enum { FUSED = 1, BIAS_FIRST = 2, WIDE_INPUTS = 4, HABITS = 8 };

static hu_loop_form form_of(const hu_format *format, shape how, unsigned habits)
{
    return (hu_loop_form){.inputs = habits & WIDE_INPUTS ? NULL : format,
                          .reading = {HU_NEAREST_EVEN, true, true, true},
                          .products = habits & FUSED ? NULL : format,
                          .partial = how.partial_is_short ? format : NULL,
                          .total = how.total_is_short ? format : NULL,
                          .rounding = how.rounding,
                          .block = how.block,
                          .lanes = how.lanes,
                          .bias_first = habits & BIAS_FIRST};
}

/* Those that can make a difference to this sum. */
static unsigned habits_of(const hu_sum *sum, const hu_format *format)
{
    unsigned habits = (sum->operands[HU_ROLE_B].data ? FUSED : 0) |
                      (sum->operands[HU_ROLE_BIAS].data ? BIAS_FIRST : 0);
    for (hu_role role = 0; role < HU_ROLES; role++)
        if (sum->operands[role].data && hu_dtype_format(sum->operands[role].dtype) != format)
            habits |= WIDE_INPUTS | FUSED;
    return habits;
}

static hu_cause_id cause_of(const hu_format *format)
{
    return format == &hu_float16 ? HU_CAUSE_FLOAT16_ACCUMULATOR : HU_CAUSE_BFLOAT16_ACCUMULATOR;
}

/* Where the terms are alike, a loop stops growing at 2^precision times one of them. */
static void describe_stall(hu_loop_runner *runner, const hu_loop_form *form, char *text,
                           size_t size)
{
    const hu_sampled *element = runner->picks.elements[0];
    const double exact = element->facts.exact * element->facts.divisor;
    const double reached = hu_loop_value(runner, form, element) * element->facts.divisor;
    if (fabs(element->facts.exact) > 0.99 * element->facts.magnitude &&
        fabs(reached) < 0.75 * fabs(exact))
        snprintf(text, size, ": a sum of %.6g stalls at %.6g", exact, reached);
}

static void name_replay(hu_loop_runner *runner, const hu_format *format, const hu_loop_form *form,
                        const hu_loop_match *match, hu_result *result)
{
    char how[96] = "";
    if (form->lanes > 0)
        snprintf(how, sizeof how, ", in %d lanes that are merged in a wider format", form->lanes);
    else if (form->block > 0)
        snprintf(how, sizeof how,
                 form->partial ? ", in blocks of %d that are merged in a wider format"
                               : ", to which %d terms are added at a time",
                 form->block);
    else
        describe_stall(runner, form, how, sizeof how);
    const double explains = 1 - (double)match->missed / match->tried;
    hu_result_add_cause(result, cause_of(format), explains,
                        "it matches sums that are kept in %s%s. If that is intended, pass "
                        "--accumulate %s",
                        format->name, how, format->name);
    if (!hu_match_convicts(match))
        hu_doubt_cause(hu_newest_cause(result), HU_TOO_FEW_OUTPUTS);
    else if (form->rounding == HU_TOWARD_ZERO)
        hu_name_truncation(explains, "every addition", result);
}

static bool replay(hu_loop_runner *runner, const hu_format *format, shape how, hu_result *result)
{
    const hu_sum *sum = runner->plan.sum;
    if (how.block + how.lanes >= hu_sum_terms(sum))
        return false;
    for (unsigned habits = 0; habits < HABITS; habits++) {
        const hu_loop_form form = form_of(format, how, habits);
        const hu_loop_form honest = {.inputs = form.inputs, .reading = form.reading};
        hu_loop_match match;
        if (!(habits & ~habits_of(sum, format)) &&
            hu_loop_matches(runner, &form, &honest, &match) &&
            (runner->clues->fails || hu_match_convicts(&match))) {
            name_replay(runner, format, &form, &match, result);
            return true;
        }
    }
    return false;
}

/* Errors over the size of each element's numbers. */
typedef struct spread {
    double squares;
    double largest;
    int strays;
} spread;

static void include(spread *errors, const hu_sampled *element, const hu_format *shown)
{
    const double error = fabs(element->error) / (hu_size_of(element) + element->allowance);
    if (isfinite(error)) {
        errors->squares += error * error;
        errors->largest = fmax(errors->largest, error);
        errors->strays += hu_strays(element, hu_inputs_at(0), shown);
    }
}

static spread spread_of_loop(hu_loop_runner *runner, const hu_format *format, shape how,
                             unsigned habits, const hu_format *shown)
{
    const hu_loop_form form = form_of(format, how, habits);
    spread errors = {0};
    for (int i = 0; i < runner->picks.count; i++) {
        hu_sampled element = *runner->picks.elements[i];
        element.got = hu_round_to(shown, HU_NEAREST_EVEN, hu_loop_value(runner, &form, &element));
        element.error = element.got - element.facts.exact;
        include(&errors, &element, shown);
    }
    return errors;
}

/* A total of short sums ends in zeros, even where it is too long for their format. Rounding it,
 * with its bias or divisor, moves it by a step or two. */
static bool totals_are_short(const hu_picks *picks, const hu_sum *sum)
{
    int short_totals = 0;
    for (int i = 0; i < picks->count; i++) {
        const hu_sampled *element = picks->elements[i];
        const double scale = element->facts.divisor / hu_sum_alpha(sum);
        const double step = hu_spacing_at(&hu_float32, hu_size_of(element) * scale);
        const double bias = element->facts.bias;
        short_totals += fabs(remainder(element->got * scale, 16 * step)) <= (scale != 1) * step ||
                        fabs(remainder((element->got - bias) * scale, 16 * step)) <= step / 2;
    }
    return 2 * short_totals > picks->count;
}

/* In an order that was not replayed, the errors lie between those of one long loop and those of
 * short ones that are merged in a wider format, and are as widespread. */
static bool resembles(hu_loop_runner *runner, const hu_format *format, const hu_format *shown)
{
    spread seen = {0};
    for (int i = 0; i < runner->picks.count; i++)
        include(&seen, runner->picks.elements[i], shown);
    const spread last = spread_of_loop(runner, format, shapes[0], 0, shown);
    const spread first = runner->plan.sum->operands[HU_ROLE_BIAS].data
                             ? spread_of_loop(runner, format, shapes[0], BIAS_FIRST, shown)
                             : last;
    if (seen.squares > 2.5 * 2.5 * fmax(first.squares, last.squares) ||
        seen.largest > 6 * fmax(first.largest, last.largest))
        return false;
    /* Where the loop stalls, anything would resemble it. */
    if (shown != format && seen.squares > runner->picks.count / (16.0 * 16.0))
        return false;
    const spread least = spread_of_loop(runner, format, (shape)SHORT_BLOCKS(2), FUSED, shown);
    return 2 * seen.strays >= least.strays && 3 * 3 * seen.squares >= least.squares;
}

static void name_resemblance(const hu_format *format, hu_result *result)
{
    hu_result_add_cause(result, cause_of(format), 1,
                        "its errors are as large and as widespread as those of sums that are kept "
                        "in %s. If that is intended, pass --accumulate %s",
                        format->name, format->name);
    hu_newest_cause(result)->group = HU_GROUP_OF_ACCUMULATORS;
    hu_call_resemblance(hu_newest_cause(result), "No order that was tried gives the same bits");
}

static bool is_possible(const hu_clues *clues, const hu_format *format)
{
    const hu_rival rival =
        format == &hu_float16 ? HU_RIVAL_FLOAT16_ACCUMULATOR : HU_RIVAL_BFLOAT16_ACCUMULATOR;
    return clues->audited->declared.accumulator->precision > format->precision &&
           !clues->elements.breaks[rival] && hu_could_come_from(&clues->all, format);
}

static void find(hu_loop_runner *runner, bool replays_only, hu_result *result)
{
    const hu_clues *clues = runner->clues;
    const hu_format *shown = clues->shown;
    const bool bfloat16_first =
        shown == &hu_bfloat16 && clues->audited->declared.output != &hu_float16;
    const hu_format *const formats[] = {bfloat16_first ? &hu_bfloat16 : &hu_float16,
                                        bfloat16_first ? &hu_float16 : &hu_bfloat16};
    const bool possible[] = {is_possible(clues, formats[0]), is_possible(clues, formats[1])};
    if (replays_only) {
        for (size_t i = 0; i < 2 * HU_COUNT(shapes); i++)
            if (possible[i % 2] && replay(runner, formats[i % 2], shapes[i / 2], result))
                break;
        return;
    }
    const bool is_short = shown == &hu_float16 || shown == &hu_bfloat16;
    if (!is_short && !totals_are_short(&runner->picks, runner->plan.sum))
        return;
    for (size_t i = 0; i < HU_COUNT(formats); i++)
        if (possible[i] && (!is_short || shown == formats[i]) &&
            resembles(runner, formats[i], shown))
            name_resemblance(formats[i], result);
}

hu_status hu_find_short_accumulator(const hu_clues *clues, bool replays_only, hu_result *result)
{
    if (!is_possible(clues, &hu_float16) && !is_possible(clues, &hu_bfloat16))
        return HU_OK;
    hu_loop_runner runner;
    const hu_status status = hu_runner_start(clues, &runner);
    if (status == HU_OK && runner.picks.count > 0)
        find(&runner, replays_only, result);
    hu_runner_free(&runner);
    return status;
}
