/* A function's limits, from the audit's standard; and the liberties of single elements, which an
 * operator can only be asked about a value at a time. */
#include "audit/standard.h"
#include "golden/data/drawing.h"
#include "golden/limits.h"
#include "ops/call.h"
#include "oracle/base/integers.h"
#include "oracle/convert.h"

static void admit_leeway(const hu_standard *standard, const hu_answer *answer, int64_t index)
{
    const hu_leeway leeway = hu_leeway_of(standard, index);
    const hu_tensor *expected = answer->expected;
    if (!isfinite(leeway.centre) || isnan(hu_load_real(expected->data, expected->dtype, index)))
        return;
    if (standard->centres->dtype == expected->dtype) {
        hu_admit_around(answer, index, leeway.centre, -leeway.below, leeway.above);
    } else {
        hu_admit_real(answer, index, leeway.centre - leeway.below);
        hu_admit_real(answer, index, leeway.centre + leeway.above);
    }
}

/* As where squares overflow, though the root of their sum does not. */
static hu_status admit_overflows(const hu_function_case *audited, const hu_answer *answer)
{
    /* These have no step before their result, and libm would decide where that overflows. */
    if (hu_op_is(audited->evaluated->meaning->call.op, "Exp|Pow"))
        return HU_OK;
    const hu_working plainly = {hu_dtype_format(audited->working)};
    hu_tensor *imitation;
    HU_TRY(hu_imitate(audited->ctx, audited->evaluated->meaning, &plainly, &imitation));
    for (int64_t i = 0, count = hu_answer_elements(answer); i < count; i++)
        if (!isnan(hu_answer_width(answer, i)) &&
            !isfinite(hu_load_real(imitation->data, imitation->dtype, i)))
            hu_admit_anything(answer, i);
    hu_tensor_free(imitation);
    return HU_OK;
}

hu_status hu_limit_function(hu_context *ctx, const hu_evaluated *evaluated, const hu_tensor *bases,
                            hu_answer *answer)
{
    const hu_function_case audited = {ctx, evaluated, bases,
                                      bases->dtype == HU_FLOAT64 ? HU_FLOAT64 : HU_FLOAT32};
    hu_standard standard;
    const hu_status status = hu_standard_new(&audited, &(hu_manner){0}, &standard);
    for (int64_t i = 0, count = hu_answer_elements(answer); status == HU_OK && i < count; i++)
        admit_leeway(&standard, answer, i);
    hu_standard_free(&standard);
    HU_TRY(status);
    return evaluated->meaning->routine->limit ? admit_overflows(&audited, answer) : HU_OK;
}

/* ---- Liberties ---- */

enum {
    MOST_QUESTIONS = 1 << 24,
    RECIPROCAL_STEPS = 16 /* a subnormal reciprocal has lost two bits */
};

typedef struct inquiry {
    const hu_meaning *meaning;
    const hu_answer *answer;
    int64_t index;
    uint64_t expected;
} inquiry;

static bool try_bits(const inquiry *at, uint64_t bits)
{
    if (bits == at->expected ||
        at->meaning->routine->admits(at->meaning, at->index, bits) == HU_NO_LIBERTY)
        return false;
    hu_admit_bits(at->answer, at->index, bits);
    return true;
}

static bool try_real(const inquiry *at, double value)
{
    return !isnan(value) && try_bits(at, hu_encode(hu_dtype_format(at->meaning->dtype), value));
}

static bool is_operator(const hu_meaning *meaning, const char *type)
{
    return meaning->call.op->onnx && strcmp(meaning->call.op->onnx, type) == 0;
}

static void try_neighbours(const inquiry *at)
{
    const hu_format *format = hu_dtype_format(at->meaning->dtype);
    for (int direction = -1; direction <= 1; direction += 2) {
        double value = hu_decode(format, at->expected);
        for (int step = 0; step < RECIPROCAL_STEPS && !isnan(value); step++) {
            value = hu_next_value(format, value, direction);
            try_real(at, value);
        }
    }
}

static void try_operands(const inquiry *at)
{
    const hu_call *call = &at->meaning->call;
    for (int i = 0; i < call->input_count; i++) {
        hu_tensor view;
        double value;
        if (!call->inputs[i] || !hu_broadcast_view(call->inputs[i], &at->meaning->shape, &view))
            continue;
        hu_tensor_read_reals(&view, at->index, 1, &value);
        try_real(at, value);
    }
    for (int i = 0; i < call->op->attribute_count; i++)
        if (call->op->attributes[i].kind == HU_REAL)
            try_real(at, call->attributes[i].real);
}

static void inquire_about_real(const inquiry *at)
{
    const hu_format *format = hu_dtype_format(at->meaning->dtype);
    const double expected = hu_decode(format, at->expected);
    const double largest = hu_largest_value(format);
    if (is_operator(at->meaning, "Div")) {
        try_neighbours(at);
        try_real(at, 0);
    }
    if (fabs(expected) < largest && expected != 0)
        return;
    /* A search that may end on the value that it started from may end on any. */
    if (!is_operator(at->meaning, "Div") && (try_real(at, largest) || try_real(at, -largest)))
        hu_admit_anything(at->answer, at->index);
    const double usual[] = {0, 1, -1, INFINITY, -INFINITY};
    for (size_t i = 0; i < HU_COUNT(usual); i++)
        try_real(at, usual[i]);
    if (isnan(expected))
        try_operands(at);
}

/* `places` is how many positions it may name. */
static void inquire_about_integer(const inquiry *at, int64_t places)
{
    const uint64_t mask = UINT64_MAX >> (64 - 8 * hu_dtype_size(at->meaning->dtype));
    if (at->meaning->dtype == HU_BOOL) {
        try_bits(at, !at->expected);
        return;
    }
    if (try_bits(at, (at->expected + 1) & mask) + try_bits(at, (at->expected - 1) & mask) == 2 &&
        try_bits(at, at->expected ^ (mask / 2 + 1)))
        hu_admit_anything(at->answer, at->index);
    for (int64_t place = 0; place < places; place++)
        try_bits(at, (uint64_t)place);
}

/* Of a move, which may take another element of its input. */
static void inquire_about_sources(const inquiry *at)
{
    const hu_tensor *x = at->meaning->call.inputs[0];
    const hu_format *format = hu_dtype_format(x->dtype);
    for (int64_t i = 0, count = hu_shape_elements(&x->shape); i < count; i++) {
        uint64_t room = 0;
        hu_tensor_read(x, i, 1, &room);
        const uint64_t bits = hu_load_bits(&room, hu_dtype_size(x->dtype), 0);
        if (!format || !isnan(hu_decode(format, bits)))
            try_bits(at, bits);
        else if (bits != at->expected &&
                 at->meaning->routine->admits(at->meaning, at->index, bits) != HU_NO_LIBERTY)
            hu_admit_anything(at->answer, at->index);
    }
}

/* The positions that an element may name, if it is one. */
static int64_t places_of(const hu_meaning *meaning)
{
    const hu_shape *x = &meaning->call.inputs[0]->shape;
    if (is_operator(meaning, "MaxPool"))
        return meaning->call.output > 0 ? hu_shape_elements(x) : 0;
    int64_t places = is_operator(meaning, "ArgMax") || is_operator(meaning, "ArgMin");
    for (int axis = 0; axis < x->rank; axis++)
        places *= meaning->reduced[axis] ? x->dims[axis] : 1;
    return places;
}

hu_status hu_admit_liberties(hu_context *ctx, const hu_evaluated *evaluated, hu_answer *answer)
{
    const hu_meaning *meaning = evaluated->meaning;
    const hu_tensor *expected = answer->expected;
    const int64_t count = hu_answer_elements(answer);
    const int64_t sources = hu_shape_elements(&meaning->call.inputs[0]->shape);
    const bool samples = meaning->kind == HU_KIND_MOVE &&
                         meaning->dtype == meaning->call.inputs[0]->dtype &&
                         meaning->call.output == 0;
    const int64_t places = samples ? count : places_of(meaning);
    const bool is_affordable = places <= MOST_QUESTIONS / hu_max(sources, 1);
    answer->proven &= is_affordable;
    for (int64_t i = 0; i < count; i++) {
        const inquiry at = {meaning, answer, i,
                            hu_load_bits(expected->data, hu_dtype_size(expected->dtype), i)};
        if (i % HU_CHUNK == 0)
            HU_TRY(hu_check_cancelled(ctx));
        if (samples && is_affordable)
            inquire_about_sources(&at);
        else if (!samples && hu_dtype_format(expected->dtype))
            inquire_about_real(&at);
        else if (!samples)
            inquire_about_integer(&at, is_affordable ? places : 0);
    }
    return HU_OK;
}
