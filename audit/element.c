#include "audit/element.h"

#include <inttypes.h>
#include <stdio.h>

#include "audit/element_digits.h"
#include "audit/function_audit.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/strided.h"

/* The first holds any binary fraction that is shown in full. */
enum { FIRST_PRECISION = 768, LAST_PRECISION = 6144, NEIGHBOUR_DIGITS = 64 };
enum { BELOW, MIDPOINT, ABOVE, LANDMARKS };

typedef struct element {
    hu_context *ctx;
    const hu_sighting *seen;
    hu_dtype dtype;
    const hu_format *format; /* NULL for an integer, which has only its `rounded` bits */
    uint64_t rounded;
    hu_exact_value exact;
    hu_digits digits;
    bool is_placed; /* it is known to lie strictly between two neighbours */
    uint64_t neighbours[LANDMARKS];
    hu_digits landmarks[LANDMARKS]; /* with no digits for an infinity */
} element;

static bool is_point(const hu_exact_value *exact)
{
    return mpq_equal(exact->low, exact->high);
}

/* What has no definition of its own only moves or selects. */
static hu_status define(element *e)
{
    const hu_meaning *meaning = e->seen->evaluated->meaning;
    const int64_t index = e->seen->index;
    if (meaning->kind == HU_KIND_SUM) {
        hu_exact_sum_at(e->ctx, &meaning->sum, index, &e->exact);
        return hu_check_cancelled(e->ctx);
    }
    if (meaning->routine && meaning->routine->define)
        return meaning->routine->define(e->ctx, meaning, index, &e->exact);
    hu_exact_set_double(&e->exact, hu_decode(e->format, e->rounded));
    return HU_OK;
}

/* The next value of the format: up if `direction` is 1, down if it is -1. */
static uint64_t step(const hu_format *format, uint64_t bits, int direction)
{
    const double value = hu_decode(format, bits);
    if (value == 0)
        return hu_encode(format, direction * hu_smallest_value(format));
    return (value > 0) == (direction > 0) ? bits + 1 : bits - 1;
}

/* On which side of its rounding the exact value lies; 0 if on neither, or that is not certain. */
static int side_of_exact(const element *e)
{
    const double rounded = hu_decode(e->format, e->rounded);
    if (e->exact.special != 0 || !isfinite(rounded))
        return e->exact.special != 0 ? 0 : rounded > 0 ? -1 : 1;
    mpq_t point;
    mpq_init(point);
    mpq_set_d(point, rounded);
    const int side = (mpq_cmp(e->exact.low, point) >= 0) - (mpq_cmp(e->exact.high, point) <= 0);
    mpq_clear(point);
    return side;
}

static void find_landmarks(element *e, int side)
{
    const uint64_t other = step(e->format, e->rounded, side);
    e->neighbours[BELOW] = side > 0 ? e->rounded : other;
    e->neighbours[ABOVE] = side > 0 ? other : e->rounded;
    mpq_t point, midpoint;
    mpq_inits(point, midpoint, NULL);
    for (int i = BELOW; i <= ABOVE; i += ABOVE) {
        const double value = hu_decode(e->format, e->neighbours[i]);
        /* Rounding takes an infinity for the next power of two. */
        mpq_set_d(point, isinf(value) ? copysign(1, value) : value);
        if (isinf(value))
            mpq_mul_2exp(point, point, (mp_bitcnt_t)hu_max_exponent(e->format) + 1);
        e->landmarks[i] = isinf(value) ? (hu_digits){0} : hu_digits_between(point, point);
        mpq_add(midpoint, midpoint, point);
    }
    mpq_div_2exp(midpoint, midpoint, 1);
    e->landmarks[MIDPOINT] = hu_digits_between(midpoint, midpoint);
    mpq_clears(point, midpoint, NULL);
}

/* Chooses the digits, and tells whether more precision would add nothing to them. */
static bool place(element *e)
{
    const hu_exact_value *exact = &e->exact;
    const int side = side_of_exact(e);
    e->is_placed = side != 0;
    e->digits = exact->is_huge ? (hu_digits){0} : hu_digits_between(exact->low, exact->high);
    int needed = e->format->precision * 3 / 10 + 8;
    if (e->is_placed)
        find_landmarks(e, side);
    for (int i = 0; i < LANDMARKS && e->is_placed; i++)
        needed = (int)hu_clamp(hu_shared_digits(&e->digits, &e->landmarks[i]) + 3, needed,
                               HU_MOST_DIGITS);
    const bool is_settled = is_point(exact) || (e->is_placed && e->digits.count >= needed);
    if (e->digits.is_cut)
        e->digits = hu_cut_digits(e->digits, needed);
    for (int i = 0; i < LANDMARKS; i++)
        e->landmarks[i] = hu_cut_digits(e->landmarks[i], (int)hu_max(needed, NEIGHBOUR_DIGITS));
    return is_settled || exact->is_huge;
}

static hu_status work_out(element *e)
{
    HU_TRY(define(e));
    while (!place(e) && e->exact.precision < LAST_PRECISION) {
        e->exact.precision *= 2;
        HU_TRY(define(e));
    }
    return HU_OK;
}

static hu_list_text hex_text(hu_dtype dtype, uint64_t bits)
{
    hu_list_text hex;
    snprintf(hex.text, sizeof hex.text, "0x%0*" PRIx64, 2 * (int)hu_dtype_size(dtype), bits);
    return hex;
}

static void start_line(const char *name, hu_text *text)
{
    hu_text_printf(text, "  ");
    hu_text_pad(text, name, 18);
    hu_text_printf(text, " ");
}

/* Where not even the first digit is certain. */
static json_t *render_interval(const hu_exact_value *exact, hu_text *text)
{
    const bool is_positive = mpq_sgn(exact->high) > 0;
    const hu_list_text low = exact->is_huge && !is_positive ? (hu_list_text){"-Infinity"}
                                                            : hu_end_text(exact->low, MPFR_RNDD);
    const hu_list_text high = exact->is_huge && is_positive ? (hu_list_text){"Infinity"}
                                                            : hu_end_text(exact->high, MPFR_RNDU);
    hu_text_printf(text, "between %s and %s\n", low.text, high.text);
    return json_pack("{s:n, s:b, s:n, s:[s, s]}", "exact", "cut", true, "fraction", "between",
                     low.text, high.text);
}

static json_t *render_exact(const element *e, hu_text *text)
{
    enum { SHORT_FRACTION_BITS = 128 };
    start_line("exact", text);
    const bool has_digits = e->format && e->exact.special == 0;
    if (has_digits && e->digits.count == 0)
        return render_interval(&e->exact, text);
    const hu_list_text rounded = hu_value_text(e->dtype, e->rounded);
    hu_text_printf(text, "%s", has_digits ? hu_digits_text(&e->digits, "...").text : rounded.text);
    char fraction[SHORT_FRACTION_BITS] = "";
    if (has_digits && e->digits.is_cut && is_point(&e->exact) &&
        mpz_sizeinbase(mpq_numref(e->exact.low), 2) + mpz_sizeinbase(mpq_denref(e->exact.low), 2) <=
            SHORT_FRACTION_BITS)
        hu_text_printf(text, " = %s", mpq_get_str(fraction, 10, e->exact.low));
    hu_text_printf(text, "\n");
    return json_pack("{s:s, s:b, s:s?, s:n}", "exact",
                     has_digits ? hu_digits_text(&e->digits, "").text : rounded.text, "cut",
                     has_digits && e->digits.is_cut, "fraction", fraction[0] ? fraction : NULL,
                     "between");
}

static json_t *render_landmark(const element *e, int which, hu_text *text)
{
    static const char *const names[LANDMARKS] = {"below", "midpoint", "above"};
    if (!e->is_placed)
        return json_null();
    const hu_digits *digits = &e->landmarks[which];
    const uint64_t bits = e->neighbours[which];
    const hu_list_text infinity = hu_value_text(e->dtype, bits);
    start_line(names[which], text);
    hu_text_printf(text, "%s", digits->count ? hu_digits_text(digits, "...").text : infinity.text);
    json_t *fields = json_pack("{s:s, s:b}", "value",
                               digits->count ? hu_digits_text(digits, "").text : infinity.text,
                               "cut", digits->is_cut);
    if (which != MIDPOINT) {
        hu_text_printf(text, " (%s)%s", hex_text(e->dtype, bits).text,
                       bits == e->rounded ? ", which it rounds to" : "");
        fields = hu_json_merge(fields, json_pack("{s:s}", "hex", hex_text(e->dtype, bits).text));
    }
    hu_text_printf(text, "\n");
    return fields;
}

static json_t *optional_measure(double value)
{
    return isnan(value) ? json_null() : hu_json_measure(value);
}

static json_t *render_title(const element *e, hu_text *text)
{
    const hu_sighting *seen = e->seen;
    const hu_shape *shape = &seen->evaluated->reference->shape;
    hu_text_printf(text, "\nelement %s of ", hu_index_text(shape, seen->index).text);
    hu_text_quote(text, seen->tensor);
    if (seen->node) {
        hu_text_printf(text, " from ");
        hu_text_quote(text, seen->node);
    }
    if (seen->sample > 0)
        hu_text_printf(text, ", sample %d", seen->sample);
    hu_text_printf(text, ": %s %s\n", hu_dtype_name(e->dtype), hu_shape_text(shape).text);
    if (seen->ends_stretch)
        hu_text_printf(text, "  The dump lacks an input of this node, so this is its value on "
                             "halfulp's own, with each node rounded once.\n");
    return json_pack("{s:o, s:o, s:i, s:o, s:s, s:b}", "tensor",
                     hu_json_string(e->ctx, seen->tensor), "node",
                     seen->node ? hu_json_string(e->ctx, seen->node) : json_null(), "sample",
                     seen->sample, "index", hu_json_index(shape, seen->index), "dtype",
                     hu_dtype_name(e->dtype), "stretch", seen->ends_stretch);
}

static json_t *render_head(const element *e, hu_text *text)
{
    json_t *fields = render_title(e, text);
    fields = hu_json_merge(fields, render_exact(e, text));
    json_t *landmarks[LANDMARKS];
    for (int i = 0; i < LANDMARKS; i++)
        landmarks[i] = render_landmark(e, i, text);
    const hu_list_text hex = hex_text(e->dtype, e->rounded);
    if (e->format && !e->is_placed) {
        start_line(is_point(&e->exact) ? "needs no rounding" : "rounds to", text);
        hu_text_printf(text, "%s (%s)\n", hu_value_text(e->dtype, e->rounded).text, hex.text);
    }
    const double condition = e->exact.special == 0 ? e->exact.condition : NAN;
    if (!isnan(condition)) {
        start_line("condition number", text);
        hu_text_printf(text, isinf(condition) ? "infinite\n" : "%.3g\n", condition);
    }
    return hu_json_merge(fields, json_pack("{s:o, s:o, s:o, s:{s:o, s:s}, s:o, s:[]}", "below",
                                           landmarks[BELOW], "midpoint", landmarks[MIDPOINT],
                                           "above", landmarks[ABOVE], "rounded", "value",
                                           hu_json_value(e->dtype, e->rounded), "hex", hex.text,
                                           "condition", optional_measure(condition), "results"));
}

/* got - exact, or NaN if it has no six digits that are certain and that a double holds. */
static double error_of(const element *e, double got)
{
    if (!isfinite(got) || e->exact.special != 0 || e->exact.is_huge)
        return NAN;
    double errors[2];
    mpq_t difference;
    mpq_init(difference);
    for (int i = 0; i < 2; i++) {
        mpq_set_d(difference, got);
        mpq_sub(difference, difference, i == 0 ? e->exact.low : e->exact.high);
        errors[i] = mpq_get_d(difference);
    }
    const bool is_zero = mpq_sgn(difference) == 0 && is_point(&e->exact);
    mpq_clear(difference);
    const bool is_certain =
        isnormal(errors[0]) && fabs(errors[0] - errors[1]) < 1e-9 * fabs(errors[0]);
    return is_zero || is_certain ? errors[0] : NAN;
}

/* How far the element may be off; NaN where that is not a distance. */
static hu_status find_bound(const element *e, double *bound)
{
    const hu_sighting *seen = e->seen;
    *bound = NAN;
    if (seen->ends_stretch || !e->format || e->exact.special != 0)
        return HU_OK;
    if (seen->result->is_function && seen->result->has_limit)
        return hu_function_limit_at(e->ctx, seen->evaluated, seen->got, seen->index, bound);
    if (!seen->result->is_sum)
        return HU_OK;
    const hu_sum_case audited =
        hu_sum_case_of(e->ctx, seen->evaluated, seen->got, seen->declaration);
    const hu_bound constants = hu_bound_for_inputs(
        &audited.declared, audited.declared.inputs ? hu_largest_input(&audited) : 1);
    const hu_facts facts = hu_examine(&audited, seen->index, false).facts;
    *bound = ldexp(hu_element_bound(&constants, &facts, true), -facts.scale);
    return hu_check_cancelled(e->ctx);
}

/* By the audit's own judgement, which knows of liberties that the bound does not. */
static hu_status find_failure(const element *e, bool *fails)
{
    const hu_sighting *seen = e->seen;
    *fails = false;
    if (seen->ends_stretch || seen->result->verdict < HU_IMPRECISE)
        return HU_OK;
    hu_result again = {0};
    HU_TRY(hu_alloc_zeroed(e->ctx, (size_t)seen->result->comparison.elements, 1, &again.failing));
    uint8_t *failing = again.failing;
    const hu_status status =
        hu_judge(e->ctx, seen->evaluated, seen->got, seen->declaration, &again);
    *fails = failing[seen->index];
    hu_free(e->ctx, failing);
    return status;
}

typedef struct standing {
    uint64_t bits;
    hu_comparison comparison;
    double error;
    double bound;
    bool fails;
} standing;

static json_t *render_standing(const element *e, const standing *found, hu_text *text)
{
    const hu_sighting *seen = e->seen;
    const bool has_distance = found->comparison.nan_mismatches == 0;
    const double nearer = !e->format     ? NAN
                          : e->is_placed ? fmin(fabs(hu_decode(e->format, e->neighbours[BELOW])),
                                                fabs(hu_decode(e->format, e->neighbours[ABOVE])))
                                         : hu_decode(e->format, e->rounded);
    const double ulps = isnan(found->error) ? NAN : found->error / hu_spacing_at(e->format, nearer);
    hu_text_printf(text, "%s (%s)", hu_value_text(e->dtype, found->bits).text,
                   hex_text(e->dtype, found->bits).text);
    if (has_distance)
        hu_text_printf(text, ", ULP distance %" PRId64, found->comparison.max);
    if (found->error == 0)
        hu_text_printf(text, ", no error");
    else if (!isnan(found->error))
        hu_text_printf(text, ", error %+.3g (%+.3g ULP)", found->error, ulps);
    if (!isnan(found->bound))
        hu_text_printf(text, ", %s %.3g", seen->result->is_sum ? "bound" : "limit", found->bound);
    hu_text_printf(text, "%s\n", seen->ends_stretch ? "" : found->fails ? ": fails" : ": passes");
    return json_pack("{s:o, s:s, s:o, s:o, s:o, s:o, s:o}", "value",
                     hu_json_value(e->dtype, found->bits), "hex",
                     hex_text(e->dtype, found->bits).text, "ulp",
                     has_distance ? json_integer(found->comparison.max) : json_null(), "error",
                     optional_measure(found->error), "error_in_ulps", optional_measure(ulps),
                     "bound", optional_measure(found->bound), "passed",
                     seen->ends_stretch ? json_null() : json_boolean(!found->fails));
}

static hu_status add_result(const element *e, hu_closeup *closeup)
{
    const hu_sighting *seen = e->seen;
    const hu_tensor *reference = seen->evaluated->reference;
    start_line(seen->result->label, &closeup->text);
    json_t *fields;
    if (hu_shape_equal(&seen->got->shape, &reference->shape)) {
        standing found = {hu_load_bits(seen->got->data, hu_dtype_size(e->dtype), seen->index)};
        const hu_shape scalar = {0};
        const hu_tensor pair[2] = {
            hu_dense_view(e->dtype, &scalar, hu_element_at(reference, seen->index)),
            hu_dense_view(e->dtype, &scalar, hu_element_at(seen->got, seen->index))};
        HU_TRY(hu_compare(e->ctx, &pair[0], &pair[1], &found.comparison));
        found.error = e->format ? error_of(e, hu_decode(e->format, found.bits)) : NAN;
        HU_TRY(find_bound(e, &found.bound));
        HU_TRY(find_failure(e, &found.fails));
        fields = render_standing(e, &found, &closeup->text);
    } else {
        hu_text_printf(&closeup->text, "has the shape %s\n", hu_shape_text(&seen->got->shape).text);
        fields = json_pack("{s:n, s:n, s:n, s:n, s:n, s:n, s:n}", "value", "hex", "ulp", "error",
                           "error_in_ulps", "bound", "passed");
    }
    fields = hu_json_merge(json_pack("{s:o}", "label", hu_json_string(e->ctx, seen->result->label)),
                           fields);
    const json_t *last = json_array_get(closeup->elements, json_array_size(closeup->elements) - 1);
    if (json_array_append_new(json_object_get(last, "results"), fields) != 0)
        return hu_out_of_memory(e->ctx);
    return HU_OK;
}

static hu_status add_head(const element *e, hu_closeup *closeup)
{
    hu_text head = {.ctx = e->ctx};
    json_t *fields = render_head(e, &head);
    if (strcmp(hu_text_string(&head), hu_text_string(&closeup->last_head)) == 0) {
        json_decref(fields);
    } else {
        hu_text_printf(&closeup->text, "%s", hu_text_string(&head));
        closeup->elements =
            hu_json_append(closeup->elements ? closeup->elements : json_array(), fields);
    }
    hu_text_free(&closeup->last_head);
    closeup->last_head = head;
    if (head.status == HU_OK && !closeup->elements)
        return hu_out_of_memory(e->ctx);
    return head.status;
}

hu_status hu_closeup_add(hu_closeup *closeup, const hu_sighting *sighting)
{
    const hu_tensor *reference = sighting->evaluated->reference;
    element e = {closeup->text.ctx, sighting, reference->dtype, hu_dtype_format(reference->dtype),
                 hu_load_bits(reference->data, hu_dtype_size(reference->dtype), sighting->index)};
    hu_exact_value_init(&e.exact, FIRST_PRECISION);
    hu_status status = e.format ? work_out(&e) : HU_OK;
    if (status == HU_OK)
        status = add_head(&e, closeup);
    if (status == HU_OK && sighting->result)
        status = add_result(&e, closeup);
    hu_exact_value_clear(&e.exact);
    return status != HU_OK ? status : closeup->text.status;
}

void hu_closeup_clear(hu_closeup *closeup)
{
    hu_context *ctx = closeup->text.ctx;
    hu_text_free(&closeup->text);
    hu_text_free(&closeup->last_head);
    json_decref(closeup->elements);
    *closeup = (hu_closeup){{ctx}, .last_head = {ctx}};
}

json_t *hu_render_closeup(const hu_closeup *closeup, hu_text *text, json_t *fields)
{
    hu_text_printf(text, "%s", hu_text_string(&closeup->text));
    return hu_json_merge(
        fields, json_pack("{s:o}", "at",
                          closeup->elements ? json_incref(closeup->elements) : json_array()));
}
