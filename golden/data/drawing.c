/* Random numbers, and the kinds of data that are alike for every operator. */
#include "golden/data/drawing.h"

#include <math.h>

#include "oracle/base/parse.h"

#define ROUNDINGS "Round|Floor|Ceil"
#define BITWISE "BitwiseAnd|BitwiseOr|BitwiseXor|BitwiseNot|BitShift"

bool hu_op_is(const hu_op *op, const char *types)
{
    return op->onnx && hu_is_among(op->onnx, types);
}

int hu_principal_input(const hu_op *op)
{
    return hu_op_is(op, "Where");
}

void hu_put(hu_tensor *tensor, int64_t index, double value)
{
    const hu_format *format = hu_dtype_format(tensor->dtype);
    hu_store_bits(tensor->data, hu_dtype_size(tensor->dtype), index,
                  format ? hu_encode(format, value) : (uint64_t)(int64_t)value);
}

int64_t hu_draw_between(hu_drawing *drawing, int64_t low, int64_t high)
{
    return low + (int64_t)hu_random_below(&drawing->random, (uint64_t)(high - low + 1));
}

double hu_draw_fraction(hu_drawing *drawing)
{
    return (double)(hu_random_next(&drawing->random) >> 12) * 0x1p-52;
}

double hu_draw_bell(hu_drawing *drawing)
{
    const double root_of_3 = 0x1.bb67ae8584caap0;
    double sum = -2;
    for (int i = 0; i < 4; i++)
        sum += hu_draw_fraction(drawing);
    return sum * root_of_3;
}

double hu_draw_size(hu_drawing *drawing, int low, int high)
{
    const int exponent = (int)hu_draw_between(drawing, low, high);
    return ldexp(1 + hu_draw_fraction(drawing), exponent);
}

double hu_draw_sign(hu_drawing *drawing, double size)
{
    return hu_draw_between(drawing, 0, 1) ? size : -size;
}

double hu_draw_beside(hu_drawing *drawing, const hu_format *format, double x)
{
    return hu_decode(format, hu_encode(format, x) + (uint64_t)hu_draw_between(drawing, -1, 1));
}

double hu_draw_ordinary(hu_drawing *drawing, int input)
{
    const hu_meaning *meaning = drawing->meaning;
    const hu_op *op = meaning->call.op;
    if (input == 0 ? hu_op_is(op, "Sqrt|Log|Pow") : input == hu_op_input_named(op, "var"))
        return hu_draw_size(drawing, -3, 2);
    if (hu_op_is(op, input == 0 ? "Reciprocal" : "Div|Mod"))
        return hu_draw_sign(drawing, hu_draw_size(drawing, -2, 2));
    const double bell = hu_draw_bell(drawing);
    if (hu_op_is(op, "Cast|CastLike") && !hu_dtype_format(meaning->dtype))
        return 32 * (hu_dtype_is_signed_integer(meaning->dtype) ? bell : fabs(bell));
    return meaning->kind == HU_KIND_FUNCTION && input == 0 ? 2 * bell : bell;
}

/* Small enough that no arithmetic wraps, since ONNX does not say what that gives. */
static int64_t draw_integer(hu_drawing *drawing, int input, hu_dtype dtype)
{
    const hu_op *op = drawing->meaning->call.op;
    const bool is_signed = hu_dtype_is_signed_integer(dtype);
    if (dtype == HU_BOOL)
        return hu_draw_between(drawing, 0, 1);
    if (input == 1 && hu_op_is(op, "BitShift"))
        return hu_draw_between(drawing, 0, 8 * (int64_t)hu_dtype_size(dtype) - 1);
    if (op->kind == HU_KIND_MOVE || hu_op_is(op, BITWISE))
        return (int64_t)hu_random_next(&drawing->random);
    if (hu_op_is(op, "Pow"))
        return input == 1 ? hu_draw_between(drawing, 0, 3) : hu_draw_between(drawing, -5, 5);
    if (input == 0 && hu_op_is(op, "Div|Mod|Sub"))
        return hu_draw_between(drawing, is_signed ? -99 : 9, 99);
    const int64_t size = hu_draw_between(drawing, input == 1, 9);
    return is_signed && hu_draw_between(drawing, 0, 1) ? -size : size;
}

static hu_status fill_ordinary(hu_drawing *drawing, int input)
{
    hu_tensor *tensor = drawing->drawn[input];
    for (int64_t i = 0, count = hu_length(tensor); i < count; i++) {
        if (i % 65536 == 0)
            HU_TRY(hu_check_cancelled(drawing->ctx));
        if (hu_dtype_format(tensor->dtype))
            hu_put(tensor, i, hu_draw_ordinary(drawing, input));
        else
            hu_store_bits(tensor->data, hu_dtype_size(tensor->dtype), i,
                          (uint64_t)draw_integer(drawing, input, tensor->dtype));
    }
    return HU_OK;
}

void hu_fill_distinct(hu_drawing *drawing, hu_tensor *tensor, int64_t first, int64_t largest)
{
    for (int64_t i = 0, count = hu_length(tensor); i < count; i++) {
        const size_t size = hu_dtype_size(tensor->dtype);
        const int64_t other = hu_draw_between(drawing, 0, i);
        if (other != i)
            hu_store_bits(tensor->data, size, i, hu_load_bits(tensor->data, size, other));
        hu_put(tensor, other, (double)((first - 1 + i) % largest + 1));
    }
}

void hu_fill_subnormal(hu_drawing *drawing, hu_tensor *tensor, int low, int high)
{
    for (int64_t i = 0, count = hu_length(tensor); i < count; i++) {
        const int64_t top = INT64_C(1) << (hu_draw_between(drawing, low, high) - 1);
        const double steps = (double)hu_draw_between(drawing, top, 2 * top - 1);
        hu_put(tensor, i,
               hu_draw_sign(drawing, steps * hu_smallest_value(hu_dtype_format(tensor->dtype))));
    }
}

/* Each plane of the last two axes is a slope with noise, cut off at black and white. */
static void fill_image(hu_drawing *drawing, hu_tensor *x)
{
    const int rank = x->shape.rank;
    const int64_t width = rank > 0 ? x->shape.dims[rank - 1] : 1;
    const int64_t height = rank > 1 ? x->shape.dims[rank - 2] : 1;
    int64_t start = 0;
    int64_t across = 0;
    int64_t down = 0;
    for (int64_t i = 0, count = hu_length(x); i < count; i++) {
        if (i % (width * height) == 0) {
            start = hu_draw_between(drawing, -120, -20);
            across = hu_draw_between(drawing, 150, 250);
            down = hu_draw_between(drawing, 100, 200);
        }
        const int64_t level = start + across * (2 * (i % width) + 1) / (2 * width) +
                              down * (2 * (i / width % height) + 1) / (2 * height);
        const double sample = (double)hu_clamp(level + hu_draw_between(drawing, -9, 9), 0, 255);
        /* With 53 bits on the way, a quotient of such small numbers is still rounded once. */
        hu_put(x, i, x->dtype == HU_UINT8 ? sample : sample / 255);
    }
}

static const double specials[] = {INFINITY, NAN, -INFINITY, -0.0};

/* Inf, NaN and -Inf, each somewhere in its third of the tensor. */
static void plant_specials(hu_drawing *drawing, hu_tensor *tensor)
{
    const int64_t count = hu_length(tensor);
    const int64_t parts = hu_min(count, 3);
    for (int64_t i = 0; i < parts; i++)
        hu_put(tensor, hu_draw_between(drawing, i * count / parts, (i + 1) * count / parts - 1),
               specials[i]);
}

static hu_status reaches_output(const hu_drawing *drawing, bool *reaches)
{
    hu_tensor *y;
    hu_tier_counts unused = {{0}};
    HU_TRY(hu_evaluate_dense(drawing->ctx, drawing->meaning, &y, &unused));
    *reaches = false;
    for (int64_t i = 0, count = hu_length(y); i < count; i++)
        *reaches |= !isfinite(hu_real_at(y, i));
    hu_tensor_free(y);
    return HU_OK;
}

static hu_status draw_specials(hu_drawing *drawing, bool *found)
{
    enum { ATTEMPTS = 64, KINDS = HU_COUNT(specials), PAIRS = KINDS * KINDS };
    const hu_meaning *meaning = drawing->meaning;
    hu_tensor *x = hu_principal(drawing);
    hu_tensor *other = drawing->drawn[1];
    if (meaning->kind == HU_KIND_FUNCTION && other && other != x && hu_length(x) >= PAIRS &&
        hu_dtype_format(other->dtype) && hu_shape_equal(&x->shape, &other->shape)) {
        for (int i = 0; i < PAIRS; i++) {
            hu_put(x, i, specials[i % KINDS]);
            hu_put(other, i, specials[i / KINDS]);
        }
        return HU_OK;
    }
    /* A window may step over them. */
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        plant_specials(drawing, x);
        if (meaning->window.rank > 0)
            HU_TRY(reaches_output(drawing, found));
        if (*found)
            break;
    }
    return HU_OK;
}

/* A move must show where each element went. A maximum of negative numbers shows a padding of 0. */
static void fill_labels(hu_drawing *drawing)
{
    const hu_op *op = drawing->meaning->call.op;
    const bool is_arithmetic = hu_op_is(op, HU_ADDITIONS "|Mul");
    int64_t first = 1;
    for (int input = hu_principal_input(op); input < HU_MOST_CASE_INPUTS; input++) {
        hu_tensor *tensor = drawing->drawn[input];
        if (!tensor || tensor->dtype == HU_BOOL)
            continue;
        const hu_format *format = hu_dtype_format(tensor->dtype);
        if (is_arithmetic && !format)
            continue;
        const int bits = format ? format->precision : 8 * (int)hu_dtype_size(tensor->dtype) - 1;
        hu_fill_distinct(drawing, tensor, first,
                         is_arithmetic ? 15 : (INT64_C(1) << hu_min(bits, 48)) - 1);
        first += hu_length(tensor);
        for (int64_t i = 0; format && hu_op_is(op, "MaxPool") && i < hu_length(tensor); i++)
            hu_put(tensor, i, -hu_real_at(tensor, i));
    }
}

static bool has_kind(const hu_meaning *meaning, hu_data_kind kind)
{
    const hu_op *op = meaning->call.op;
    const hu_tensor *x = meaning->call.inputs[hu_principal_input(op)];
    if (kind == HU_DATA_ORDINARY || kind == HU_DATA_GIVEN)
        return true;
    if (kind == HU_DATA_ORDER_FREE)
        return op->kind != HU_KIND_FUNCTION || hu_op_is(op, HU_ADDITIONS "|Mul|" HU_SELECTIONS);
    if (hu_length(x) == 0 || hu_shape_elements(&meaning->shape) == 0)
        return false;
    if (!hu_dtype_format(x->dtype))
        return kind == HU_DATA_IMAGES && x->dtype == HU_UINT8;
    if (kind == HU_DATA_CANCELLING)
        return meaning->kind == HU_KIND_SUM ||
               hu_op_is(op, HU_ADDITIONS "|" HU_SOFTMAXES "|" HU_VARIANCES
                                         "|BatchNormalization|Log|Sin|Cos|Gelu");
    if (kind == HU_DATA_TIES)
        return hu_meaning_rounds(meaning) ||
               hu_op_is(op, ROUNDINGS "|" HU_SELECTIONS "|" HU_COMPARISONS) ||
               (hu_op_is(op, "Cast|CastLike") && !hu_dtype_format(meaning->dtype));
    return true;
}

static hu_status fail_for_want_of(hu_context *ctx, const hu_meaning *meaning, hu_data_kind kind)
{
    const hu_tensor *x = meaning->call.inputs[hu_principal_input(meaning->call.op)];
    return hu_fail(ctx, HU_INVALID, "there are no data of the kind '%s' for %s on %s %s",
                   hu_data_kind_name(kind).text, meaning->call.op->onnx, hu_dtype_name(x->dtype),
                   hu_shape_text(&x->shape).text);
}

hu_status hu_check_data_kind(hu_context *ctx, const hu_meaning *meaning, hu_data_kind kind)
{
    return has_kind(meaning, kind) ? HU_OK : fail_for_want_of(ctx, meaning, kind);
}

hu_status hu_draw_data(hu_drawing *drawing, hu_data_kind kind)
{
    for (int input = 0; input < HU_MOST_CASE_INPUTS; input++)
        HU_TRY(fill_ordinary(drawing, input));
    const hu_meaning *meaning = drawing->meaning;
    bool found = true;
    if (kind == HU_DATA_ORDINARY || kind == HU_DATA_GIVEN)
        return HU_OK;
    if (kind == HU_DATA_IMAGES)
        fill_image(drawing, hu_principal(drawing));
    else if (kind == HU_DATA_INF_NAN)
        HU_TRY(draw_specials(drawing, &found));
    else if (meaning->kind == HU_KIND_SUM)
        HU_TRY(hu_draw_for_sum(drawing, kind, &found));
    else if (kind != HU_DATA_ORDER_FREE)
        HU_TRY(hu_draw_for_function(drawing, kind, &found));
    else if (meaning->call.op->kind != HU_KIND_SUM) /* small integers are order-free already */
        fill_labels(drawing);
    HU_TRY(hu_check_cancelled(drawing->ctx));
    return found ? HU_OK : fail_for_want_of(drawing->ctx, meaning, kind);
}
