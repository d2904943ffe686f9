/* The kinds of data for every operator but the sums. */
#include <math.h>

#include "golden/data/drawing.h"
#include "oracle/exact.h"

static bool is(const hu_drawing *drawing, const char *types)
{
    return hu_op_is(drawing->meaning->call.op, types);
}

static const hu_format *format_of(const hu_tensor *tensor)
{
    return hu_dtype_format(tensor->dtype);
}

/* The second operand, if it is drawn and meets x element for element. */
static hu_tensor *partner(const hu_drawing *drawing)
{
    hu_tensor *x = drawing->drawn[0];
    hu_tensor *other = drawing->drawn[1];
    return x && other && other->dtype == x->dtype && hu_shape_equal(&other->shape, &x->shape)
               ? other
               : NULL;
}

/* ---- Ties ---- */

/* Multiples of a half and their neighbours: many are equal, or as near as can be. */
static void draw_halves(hu_drawing *drawing)
{
    const bool may_be_negative = hu_dtype_format(drawing->meaning->dtype) ||
                                 hu_dtype_is_signed_integer(drawing->meaning->dtype) ||
                                 !is(drawing, "Cast|CastLike");
    const int64_t most = is(drawing, HU_SELECTIONS) ? 2 : 7;
    hu_tensor *x = drawing->drawn[0];
    hu_tensor *other = partner(drawing);
    for (int64_t i = 0, count = hu_length(x); i < count; i++) {
        double half = (double)(i == 0 ? 1 : hu_draw_between(drawing, 1, most)) / 2;
        if (may_be_negative && most > 2)
            half = hu_draw_sign(drawing, half);
        hu_put(x, i, i % 3 == 2 ? hu_draw_beside(drawing, format_of(x), half) : half);
        if (other)
            hu_put(other, i, i % 3 == 1 ? hu_draw_beside(drawing, format_of(x), half) : half);
    }
}

/* Whether an output lies within 1/128 of a step from the midpoint of two numbers. */
static hu_status is_near_tie(const hu_drawing *drawing, int64_t output, hu_exact_value *value,
                             bool *is_near)
{
    const hu_meaning *meaning = drawing->meaning;
    const hu_format *format = hu_dtype_format(meaning->dtype);
    hu_exact_value_init(value, 128);
    const hu_status status = meaning->routine->define(drawing->ctx, meaning, output, value);
    const double below = hu_round_to(format, HU_TOWARD_ZERO, mpq_get_d(value->low));
    *is_near = false;
    if (status == HU_OK && value->special == 0 && !value->is_huge &&
        fabs(below) < hu_largest_value(format)) {
        mpq_set_d(value->high, below);
        mpq_sub(value->high, value->low, value->high);
        *is_near = fabs(fabs(mpq_get_d(value->high)) / hu_spacing_at(format, below) - 0.5) < 0x1p-7;
    }
    hu_exact_value_clear(value);
    return status;
}

/* Exact ties of a product or a cast need a short significand, and those of a sum half a step. */
static double draw_candidate(hu_drawing *drawing, int64_t index, int attempt)
{
    const hu_format *format = format_of(drawing->drawn[0]);
    const hu_tensor *other = partner(drawing);
    if (other && attempt == 0 && is(drawing, HU_ADDITIONS)) {
        const double half =
            hu_draw_sign(drawing, hu_spacing_at(format, hu_real_at(other, index)) / 2);
        if (fabs(half) >= hu_smallest_normal(format))
            return hu_draw_beside(drawing, format, half);
    }
    const double x = hu_draw_ordinary(drawing, 0);
    if (attempt % 2 == 0)
        return x;
    const hu_format shorter = {"", (int)hu_draw_between(drawing, 2, format->precision),
                               format->exponent_bits};
    const double cut = hu_round_to(&shorter, HU_NEAREST_EVEN, x);
    return cut == 0 ? x : hu_draw_beside(drawing, format, cut);
}

static hu_status search_tie(hu_drawing *drawing, int64_t index, int64_t output, bool *found)
{
    enum { ATTEMPTS = 2048 };
    hu_exact_value value;
    *found = false;
    for (int attempt = 0; attempt < ATTEMPTS && !*found; attempt++) {
        HU_TRY(hu_check_cancelled(drawing->ctx));
        hu_put(drawing->drawn[0], index, draw_candidate(drawing, index, attempt));
        HU_TRY(is_near_tie(drawing, output, &value, found));
    }
    return HU_OK;
}

/* Where an output reads many elements, only the first and the last are searched for. */
static hu_status draw_ties(hu_drawing *drawing, bool *found)
{
    enum { MOST_OUTPUTS = 256 };
    const hu_meaning *meaning = drawing->meaning;
    const int64_t count = hu_length(drawing->drawn[0]);
    const int64_t outputs = hu_shape_elements(&meaning->shape);
    *found = meaning->routine->define != NULL;
    if (*found)
        HU_TRY(search_tie(drawing, 0, 0, found));
    if (count != outputs || is(drawing, HU_SOFTMAXES "|" HU_SQUARES))
        return *found ? search_tie(drawing, count - 1, outputs - 1, found) : HU_OK;
    for (int64_t i = 1; *found && i < hu_min(count, MOST_OUTPUTS); i++)
        HU_TRY(search_tie(drawing, i, i, &(bool){false}));
    return HU_OK;
}

/* ---- Cancelling ---- */

/* `x`, but for its last few bits. */
static double draw_close(hu_drawing *drawing, const hu_format *format, double x)
{
    return x + (double)hu_draw_between(drawing, -4, 4) * hu_spacing_at(format, x);
}

/* x takes what the other operands add up to. */
static bool cancel_addition(hu_drawing *drawing)
{
    const hu_call *call = &drawing->meaning->call;
    hu_tensor *x = drawing->drawn[0];
    for (int input = 1; input < call->input_count; input++)
        if (!hu_shape_equal(&call->inputs[input]->shape, &x->shape))
            return false;
    for (int64_t i = 0, count = hu_length(x); i < count; i++) {
        double others = 0;
        for (int input = 1; input < call->input_count; input++)
            others += hu_real_at(call->inputs[input], i);
        if (!isfinite(others))
            return false;
        hu_put(x, i, draw_close(drawing, format_of(x), is(drawing, "Sub") ? others : -others));
    }
    return call->input_count > 1;
}

static double draw_cancelling(hu_drawing *drawing, const hu_format *format, double offset)
{
    const double pi = 0x1.921fb54442d18p1;
    if (is(drawing, "Log"))
        return draw_close(drawing, format, 1);
    if (is(drawing, "Gelu"))
        return -4 - 4 * hu_draw_fraction(drawing);
    if (is(drawing, "Sin|Cos"))
        return pi * ((double)hu_draw_between(drawing, 1, 12) + (is(drawing, "Cos") ? 0.5 : 0));
    return offset + hu_draw_bell(drawing);
}

/* What a normalization subtracts is far larger than what it leaves. */
static bool cancel_function(hu_drawing *drawing)
{
    hu_tensor *x = drawing->drawn[0];
    hu_tensor *mean = drawing->drawn[3];
    const double offset = ldexp(1, (int)hu_max(5, format_of(x)->precision / 3));
    for (int64_t i = 0, count = hu_length(x); i < count; i++)
        hu_put(x, i, draw_cancelling(drawing, format_of(x), offset));
    for (int64_t i = 0, count = hu_length(mean); i < count; i++)
        hu_put(mean, i, offset + hu_draw_bell(drawing));
    return mean || !is(drawing, "BatchNormalization");
}

/* ---- The ends of the range ---- */

static void make_positive(hu_tensor *tensor)
{
    for (int64_t i = 0, count = hu_length(tensor); i < count; i++)
        hu_put(tensor, i, fabs(hu_real_at(tensor, i)));
}

/* Whether the other inputs are x's equals, rather than factors or parameters. */
static bool has_peers(const hu_drawing *drawing)
{
    return is(drawing, HU_ADDITIONS "|" HU_COMPARISONS "|Concat|Where");
}

static void draw_subnormal(hu_drawing *drawing)
{
    const int first = hu_principal_input(drawing->meaning->call.op);
    for (int input = first; input < (has_peers(drawing) ? HU_MOST_CASE_INPUTS : first + 1); input++)
        if (drawing->drawn[input])
            hu_fill_subnormal(drawing, drawing->drawn[input], 1,
                              format_of(drawing->drawn[input])->precision - 1);
    if (is(drawing, "Sqrt|Log|Pow"))
        make_positive(drawing->drawn[0]);
}

/* An input at which the result, or what is computed on the way to it, is about `largest`. */
static double draw_huge(hu_drawing *drawing, const hu_format *format, const hu_format *result)
{
    const double ln2 = 0x1.62e42fefa39efp-1;
    const double largest = hu_largest_value(format);
    const double share = 0.5 + hu_draw_fraction(drawing) / 2;
    if (is(drawing, "Exp"))
        return (hu_max_exponent(format) + 4 * share - 2.5) * ln2;
    if (is(drawing, "Sqrt|Log"))
        return share * largest;
    if (is(drawing, "Pow"))
        return 1.25 * share * sqrt(largest);
    if (is(drawing, "Reciprocal"))
        return hu_draw_sign(drawing, 1.5 * share / largest);
    /* An honest kernel adds up the squares of float16 in float32, and of the rest in their range.
     */
    const double squares = format == &hu_float16 ? 1 : (double)hu_length(hu_principal(drawing));
    if (is(drawing, HU_SQUARES))
        return hu_draw_sign(drawing, share * sqrt(largest / squares));
    if (!result || hu_largest_value(result) >= largest)
        return hu_draw_sign(drawing, share * largest);
    const double limit = hu_largest_value(result);
    const double step = fmax(hu_spacing_at(result, limit), 4 * hu_spacing_at(format, limit));
    return hu_draw_sign(drawing,
                        fmin(largest, limit + step * (double)hu_draw_between(drawing, -4, 4) / 4));
}

static void draw_near_overflow(hu_drawing *drawing)
{
    const int first = hu_principal_input(drawing->meaning->call.op);
    const hu_format *result = hu_dtype_format(drawing->meaning->dtype);
    for (int input = first; input < HU_MOST_CASE_INPUTS; input++) {
        hu_tensor *tensor = drawing->drawn[input];
        for (int64_t i = 0; i < hu_length(tensor) && format_of(tensor); i++) {
            if (input == first || has_peers(drawing))
                hu_put(tensor, i, draw_huge(drawing, format_of(tensor), result));
            else if (is(drawing, "Mul|Div"))
                hu_put(tensor, i, hu_draw_size(drawing, -1, 0));
            else if (is(drawing, "Pow"))
                hu_put(tensor, i, 2);
        }
    }
}

hu_status hu_draw_for_function(hu_drawing *drawing, hu_data_kind kind, bool *found)
{
    if (kind == HU_DATA_SUBNORMAL)
        draw_subnormal(drawing);
    else if (kind == HU_DATA_NEAR_OVERFLOW)
        draw_near_overflow(drawing);
    else if (kind == HU_DATA_CANCELLING)
        *found = is(drawing, HU_ADDITIONS) ? cancel_addition(drawing) : cancel_function(drawing);
    else if (!hu_meaning_rounds(drawing->meaning) ||
             is(drawing, "Round|Floor|Ceil|" HU_COMPARISONS))
        draw_halves(drawing);
    else
        return draw_ties(drawing, found);
    return HU_OK;
}
