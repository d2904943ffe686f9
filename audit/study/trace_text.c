/* A trace, as text and as JSON. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "audit/html/markup.h"
#include "audit/report.h"
#include "audit/study/binary.h"
#include "audit/study/figures.h"
#include "oracle/base/integers.h"

enum { DIGITS = 24 };

#define COSTLIEST "   <-- costs most"

/* Its operands, what they carry, their exact sum, the result, its correction, and the error. */
typedef struct step_rows {
    hu_binary_row rows[HU_MOST_BINARY_ROWS];
    int count;
    int operands;
    int exact;
} step_rows;

static hu_binary_row *add_row(step_rows *step, const char *name)
{
    hu_binary_row *row = &step->rows[step->count++];
    *row = (hu_binary_row){0};
    snprintf(row->name, sizeof row->name, "%.23s", name);
    hu_rational_init(&row->value);
    return row;
}

static const char *how_rounded(const hu_trace *trace, const hu_passage *passage,
                               const hu_rational *exact)
{
    if (passage->error.special != 0)
        return exact->special == 0 ? ", an overflow" : NULL;
    const int sign = mpq_sgn(passage->error.value);
    if (sign == 0 || trace->adding.corrections)
        return NULL;
    const double result = trace->adding.values[passage->node];
    mpq_t other; /* as far from the exact sum as the result, on its other side */
    mpq_init(other);
    mpq_sub(other, exact->value, passage->error.value);
    const double near = mpq_get_d(other);
    mpq_t held;
    mpq_init(held);
    mpq_set_d(held, isfinite(near) ? near : result);
    const bool is_tie =
        mpq_equal(held, other) && hu_study_round(&trace->adding.accumulator, near) == near;
    mpq_clears(other, held, NULL);
    return is_tie ? ", a tie: to the even neighbour" : sign > 0 ? ", rounded up" : ", rounded down";
}

static void list_rows(const hu_trace *trace, const hu_passage *passage, step_rows *step)
{
    int64_t operands[2];
    *step = (step_rows){.operands = hu_step_operands(trace, passage->node, operands)};
    for (int i = 0; i < step->operands; i++)
        hu_operand_value(
            trace, passage->node, operands[i],
            &add_row(step, hu_operand_name(trace, passage->node, operands[i]).text)->value);
    for (int i = 0; i < step->operands; i++)
        if (hu_correction_at(trace, operands[i]) != 0)
            hu_rational_set_product(&add_row(step, "carried")->value,
                                    hu_correction_at(trace, operands[i]), 1);
    step->exact = step->count > 1 ? step->count : 0;
    if (step->exact > 0) {
        hu_rational *exact = &add_row(step, "exact")->value;
        for (int i = 0; i < step->exact; i++)
            hu_rational_add(exact, 1, &step->rows[i].value);
    }
    char name[24];
    snprintf(name, sizeof name, "s%" PRId64, passage->first);
    hu_binary_row *result = add_row(step, name);
    hu_rational_set_product(&result->value, trace->adding.values[passage->node], 1);
    result->remark = how_rounded(trace, passage, &step->rows[step->exact].value);
    if (hu_correction_at(trace, passage->node) != 0)
        hu_rational_set_product(&add_row(step, "carry")->value,
                                hu_correction_at(trace, passage->node), 1);
    if (passage->error.special == 0 && mpq_sgn(passage->error.value) != 0)
        hu_rational_add(&add_row(step, "error")->value, 1, &passage->error);
}

static void clear_rows(step_rows *step)
{
    for (int i = 0; i < step->count; i++)
        hu_rational_clear(&step->rows[i].value);
}

static void render_heading(const hu_trace *trace, const hu_passage *passage, hu_text *text)
{
    const hu_addends *addends = trace->adding.addends;
    int64_t operands[2];
    const int count = hu_step_operands(trace, passage->node, operands);
    hu_text_printf(text, "\nStep %" PRId64 ": s%" PRId64 " =", passage->first, passage->first);
    for (int i = 0; i < count; i++)
        hu_text_printf(text, "%s %s", i > 0 ? " +" : "",
                       hu_operand_name(trace, passage->node, operands[i]).text);
    for (int i = 0; i < count; i++) {
        const int64_t term = operands[i];
        if (!addends->b || !hu_takes_product(trace, passage->node, term))
            continue;
        if (count > 1)
            hu_text_printf(text, ", fused, where %s", hu_leaf_name(addends, term).text);
        hu_text_printf(text, " = %s * %s", hu_study_text(&addends->format, addends->a[term]).text,
                       hu_study_text(&addends->format, addends->b[term]).text);
    }
    const bool is_exact = passage->error.special == 0 && mpq_sgn(passage->error.value) == 0;
    hu_text_printf(text, "%s%s\n", is_exact ? ", which loses nothing" : "",
                   passage->first == trace->costliest ? COSTLIEST : "");
}

static hu_list_text steps_name(const hu_passage *passage)
{
    hu_list_text name;
    if (passage->last > passage->first)
        snprintf(name.text, sizeof name.text, "steps %" PRId64 " to %" PRId64, passage->first,
                 passage->last);
    else
        snprintf(name.text, sizeof name.text, "step %" PRId64, passage->first);
    return name;
}

static void render_ending(const hu_trace *trace, hu_text *text)
{
    const hu_adding *adding = &trace->adding;
    const hu_addends *addends = adding->addends;
    const hu_study_format *format = &addends->format;
    hu_text_printf(text, "\nAt the end: ");
    if (adding->corrections)
        hu_text_printf(text, "the carry is %s, ",
                       adding->order.compensation == HU_KAHAN ? "dropped" : "added");
    if (addends->is_scaled)
        hu_text_printf(text, "times %s, plus %s * %s, ", hu_study_text(format, addends->alpha).text,
                       hu_study_text(format, addends->beta).text,
                       hu_study_text(format, addends->late_bias).text);
    if (addends->divisor != 1)
        hu_text_printf(text, "%s %" PRId64 ", ",
                       adding->order.final_step == HU_DIVIDE ? "divided by"
                                                             : "times the reciprocal of",
                       addends->divisor);
    hu_text_printf(text, "in %s%s\n", format->name,
                   trace->costliest > trace->steps ? COSTLIEST : "");
    hu_rational result;
    hu_rational_init(&result);
    hu_rational_set_product(&result, adding->result, 1);
    hu_text_printf(text, "  exact    %s\n  result   %s\n  error    %s\n",
                   hu_rational_text(&trace->ending_exact, DIGITS).text,
                   hu_rational_text(&result, DIGITS).text,
                   hu_rational_text(&trace->ending_error, DIGITS).text);
    hu_rational_clear(&result);
}

/* The exponent of a unit in which every step's error is a whole number that is not too long. */
static bool find_unit(const hu_trace *trace, long *unit)
{
    enum { MOST_BITS = 80 };
    *unit = 0;
    long top = -100000;
    for (const hu_passage *passage = trace->passages;
         passage && passage < trace->passages + trace->count; passage++) {
        const long scale = -(long)mpz_scan1(mpq_denref(passage->error.value), 0);
        const long leading = scale + (long)mpz_sizeinbase(mpq_numref(passage->error.value), 2);
        *unit = scale < *unit ? scale : *unit;
        top = leading > top && mpq_sgn(passage->error.value) != 0 ? leading : top;
    }
    return *unit < 0 && top - *unit <= MOST_BITS;
}

static hu_list_text in_units(const hu_rational *error, long unit)
{
    hu_rational units;
    hu_rational_init(&units);
    mpq_mul_2exp(units.value, error->value, (mp_bitcnt_t)-unit);
    hu_list_text shown;
    gmp_snprintf(shown.text, sizeof shown.text, "%Qd", units.value);
    hu_rational_clear(&units);
    return shown;
}

static void render_entry(hu_text *text, const char *name, const hu_rational *error,
                         const long *unit, int unit_width, bool is_costliest)
{
    hu_text_printf(text, "  %-26s", name);
    if (unit)
        hu_text_printf(text, "%*s * 2^%ld = ", unit_width, in_units(error, *unit).text, *unit);
    hu_text_printf(text, "%s%s%s\n", mpq_sgn(error->value) < 0 ? "" : " ",
                   hu_rational_text(error, DIGITS).text, is_costliest ? COSTLIEST : "");
}

static void render_ledger(const hu_trace *trace, hu_text *text)
{
    const hu_addends *addends = trace->adding.addends;
    const hu_passage *const end = trace->passages + trace->count;
    long exponent;
    const long *unit = find_unit(trace, &exponent) ? &exponent : NULL;
    int width = unit ? (int)strlen(in_units(&trace->sum_of_errors, exponent).text) : 0;
    for (const hu_passage *passage = trace->passages; passage < end && unit; passage++)
        width = (int)hu_max(width, (int64_t)strlen(in_units(&passage->error, exponent).text));
    hu_text_printf(text, "\nThe errors add up exactly (%s of %s steps lost something):\n",
                   hu_count_text(trace->inexact_steps).text, hu_count_text(trace->steps).text);
    for (const hu_passage *passage = trace->passages; passage < end; passage++)
        render_entry(text, steps_name(passage).text, &passage->error, unit, width,
                     passage->first == trace->costliest);
    if (!trace->has_ending) {
        render_entry(text, "together: result - exact", &trace->total_error, unit, width, false);
        return;
    }
    render_entry(text, "together", &trace->sum_of_errors, unit, width, false);
    if (addends->divisor != 1 || addends->is_scaled) {
        hu_rational scaled;
        hu_rational_init(&scaled);
        hu_rational_add(&scaled, 1, &trace->sum_of_errors);
        hu_rational_scale(&scaled, addends->alpha, addends->divisor);
        render_entry(text, addends->is_scaled ? "that, times alpha" : "that, divided", &scaled,
                     NULL, 0, false);
        hu_rational_clear(&scaled);
    }
    render_entry(text, "at the end", &trace->ending_error, NULL, 0,
                 trace->costliest > trace->steps);
    render_entry(text, "in all: result - exact", &trace->total_error, NULL, 0, false);
}

void hu_render_trace(const hu_study *study, hu_text *text)
{
    const hu_trace *trace = &study->trace;
    const hu_adding *adding = &trace->adding;
    hu_text_printf(text, "The trace of ");
    hu_text_append_clean(text, study->traced->name);
    hu_text_printf(text, ", in %s:\n\n", adding->addends->format.name);
    text->status = hu_render_traced_tree(study, text);
    hu_text_printf(text, "\n%s keeps %d bits of each result. Those after the bar fall off.\n",
                   adding->accumulator.name, adding->accumulator.layout.precision);
    for (const hu_passage *passage = trace->passages;
         passage && passage < trace->passages + trace->count; passage++) {
        if (passage->node == HU_ZERO) {
            hu_text_printf(text, "\n(%s: see --trace-steps)\n", steps_name(passage).text);
            continue;
        }
        step_rows step;
        list_rows(trace, passage, &step);
        render_heading(trace, passage, text);
        hu_render_binary(step.rows, step.count, step.exact, &adding->accumulator.layout, text);
        clear_rows(&step);
    }
    if (trace->has_ending)
        render_ending(trace, text);
    if (trace->total_error.special != 0)
        hu_text_printf(text, "\nThe result is %s, and its error is not a finite number.\n",
                       hu_study_text(&adding->addends->format, adding->result).text);
    else if (trace->inexact_steps == 0 && trace->costliest == 0)
        hu_text_printf(text, "\nNothing was lost: the result is exact.\n");
    else
        render_ledger(trace, text);
}

static json_t *json_passage(const hu_trace *trace, const hu_passage *passage)
{
    hu_context *ctx = trace->adding.ctx;
    json_t *entry =
        json_pack("{s:I, s:I, s:o}", "first", (json_int_t)passage->first, "last",
                  (json_int_t)passage->last, "error", hu_json_rational(ctx, &passage->error));
    if (passage->node == HU_ZERO)
        return entry;
    step_rows step;
    list_rows(trace, passage, &step);
    json_t *operands = json_array();
    for (int i = 0; i < step.operands; i++)
        operands =
            hu_json_append(operands, hu_json_merge(json_pack("{s:s}", "name", step.rows[i].name),
                                                   hu_json_rational(ctx, &step.rows[i].value)));
    const hu_study_format *format = &trace->adding.accumulator;
    entry = hu_json_merge(
        entry, json_pack("{s:o, s:o, s:o, s:s}", "operands", operands, "exact",
                         hu_json_rational(ctx, &step.rows[step.exact].value), "result",
                         hu_json_rational(ctx, &step.rows[step.exact + 1].value), "correction",
                         hu_study_text(format, hu_correction_at(trace, passage->node)).text));
    clear_rows(&step);
    return entry;
}

json_t *hu_json_trace(const hu_study *study)
{
    const hu_trace *trace = &study->trace;
    hu_context *ctx = trace->adding.ctx;
    json_t *passages = json_array();
    for (size_t i = 0; i < trace->count; i++)
        passages = hu_json_append(passages, json_passage(trace, &trace->passages[i]));
    const hu_study_format *format = &trace->adding.addends->format;
    return json_pack("{s:o, s:s, s:s, s:I, s:I, s:o, s:o, s:o, s:o, s:o}", "order",
                     hu_json_string(ctx, study->traced->name), "dtype", format->name, "result",
                     hu_study_text(format, trace->adding.result).text, "step_count",
                     (json_int_t)trace->steps, "inexact_steps", (json_int_t)trace->inexact_steps,
                     "costliest",
                     trace->costliest > 0 ? json_integer(trace->costliest) : json_null(), "steps",
                     passages, "sum_of_errors", hu_json_rational(ctx, &trace->sum_of_errors),
                     "ending_error", hu_json_rational(ctx, &trace->ending_error), "error",
                     hu_json_rational(ctx, &trace->total_error));
}
