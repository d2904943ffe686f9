#include "tests/support/cases.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/testing.h"

uint64_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    const uint64_t folded = (*state ^ *state >> 29) * UINT64_C(0xd6e8feb86659fd93);
    return folded ^ folded >> 32;
}

int64_t random_between(uint64_t *state, int64_t low, int64_t high)
{
    return low + (int64_t)(next_random(state) % (uint64_t)(high - low + 1));
}

static bool one_in(uint64_t *state, int64_t chances)
{
    return random_between(state, 1, chances) == 1;
}

float_type float_type_of(hu_dtype dtype)
{
    return dtype == HU_FLOAT64   ? (float_type){8, 52, 11}
           : dtype == HU_FLOAT32 ? (float_type){4, 23, 8}
           : dtype == HU_FLOAT16 ? (float_type){2, 10, 5}
                                 : (float_type){2, 7, 8};
}

uint64_t bits_at(const void *data, int size, int64_t offset)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)data + offset * size, (size_t)size);
    return bits;
}

/* ---- Data ---- */

typedef struct painter {
    uint64_t *state;
    float_type type;
    data_kind kind;
    bool is_weight;
    int out_precision;
    int64_t terms;
} painter;

static int64_t bias_of(float_type type)
{
    return (INT64_C(1) << (type.exponent_bits - 1)) - 1;
}

/* A random sign times 2^exponent, with a random fraction or none; clamped to the finite range. */
static uint64_t number(const painter *p, int64_t exponent, bool with_fraction)
{
    const int width = p->type.fraction_bits;
    const int64_t field = exponent + bias_of(p->type);
    uint64_t bits = with_fraction ? next_random(p->state) >> (64 - width) : 0;
    if (field > 0)
        bits |= (uint64_t)(field > 2 * bias_of(p->type) ? 2 * bias_of(p->type) : field) << width;
    else
        bits = (bits | UINT64_C(1) << width) >> (1 - field > width ? width : 1 - field);
    return bits | (next_random(p->state) & 1) << (width + p->type.exponent_bits);
}

/* True for about `expected` of an output's terms. */
static bool among_terms(const painter *p, int64_t expected)
{
    return random_between(p->state, 0, p->terms + expected) < expected;
}

static uint64_t near_a_tie(const painter *p)
{
    if (p->is_weight || among_terms(p, 2))
        return number(p, 0, false);
    if (among_terms(p, 4))
        return number(p, -p->out_precision, false);
    if (p->kind == DATA_OFF_A_TIE && among_terms(p, 6))
        return number(p, -p->out_precision - random_between(p->state, 1, 110), false);
    return 0;
}

static uint64_t paint(const painter *p)
{
    const int64_t top = bias_of(p->type);
    const int width = p->type.fraction_bits;
    switch (p->kind) {
    case DATA_CANCELLING:
        if (p->is_weight)
            return number(p, 0, false);
        if (among_terms(p, 8 + p->terms / 2))
            return number(p, top * random_between(p->state, 0, 1) * 7 / 8, false);
        return number(p, -top + random_between(p->state, 0, 8), true);
    case DATA_TIED:
    case DATA_OFF_A_TIE:
        return near_a_tie(p);
    case DATA_SUBNORMAL:
        return number(p, random_between(p->state, -width, 1) - (p->is_weight ? 0 : top), true);
    case DATA_OVERFLOWING:
        return number(p, (p->is_weight ? 0 : top) - random_between(p->state, 0, 2), true);
    case DATA_ANY_BITS:
        return number(p, random_between(p->state, -top - width, top), true);
    case DATA_SPECIAL:
        if (among_terms(p, 1) && one_in(p->state, 2))
            return number(p, top, false) + (UINT64_C(1) << width) + one_in(p->state, 4);
        return one_in(p->state, 8) ? 0 : number(p, 0, true);
    default:
        return number(p, random_between(p->state, -4, 1), true);
    }
}

/* Lays the axes out in a random order, with gaps, reversed or broadcast now and then. The memory
 * ends where the array does, so that the sanitizer sees any read beyond it. */
static void allocate(array *a, painter p)
{
    int order[ARRAY_RANK] = {0, 1, 2, 3, 4};
    if (a->rank < 0 || a->rank > ARRAY_RANK)
        fail_now("the rank is %d", a->rank);
    const bool plain = one_in(p.state, 2);
    for (int i = 1; i < a->rank && !plain; i++) {
        const int64_t other = random_between(p.state, 0, i);
        const int moved = order[other];
        order[other] = order[i];
        order[i] = moved;
    }
    int64_t room = 1;
    int64_t first = 0;
    for (int i = a->rank - 1; i >= 0; i--) {
        const int axis = order[i];
        const int64_t last = a->shape[axis] > 0 ? a->shape[axis] - 1 : 0;
        const int64_t step = plain || !one_in(p.state, 4) ? 1 : random_between(p.state, -2, 2);
        a->strides[axis] = step * room;
        first += step < 0 ? -last * a->strides[axis] : 0;
        room += last * llabs(a->strides[axis]);
    }
    p.type = float_type_of(a->dtype);
    char *memory = malloc((size_t)(room * p.type.size));
    if (!memory)
        fail_now("out of memory");
    for (int64_t i = 0; i < room; i++) {
        const uint64_t bits = paint(&p);
        memcpy(memory + i * p.type.size, &bits, (size_t)p.type.size);
    }
    a->memory = memory;
    a->data = memory + first * p.type.size;
}

/* ---- Geometry. Each returns the number of terms in an output. ---- */

static array shaped(int64_t a, int64_t b, int64_t c, int64_t d)
{
    return (array){.rank = 4, .shape = {a, b, c, d}};
}

static void choose_window(sum_case *c, uint64_t *state, int64_t channels, int64_t longest)
{
    int64_t lengths[2];
    c->channels_last = one_in(state, 2);
    c->pad_mode = one_in(state, 2) ? PAD_GIVEN : (padding)random_between(state, 1, 3);
    for (int i = 0; i < 2; i++) {
        c->kernel[i] = random_between(state, 1, 4);
        c->stride[i] = one_in(state, 2) ? 1 : random_between(state, 1, 4);
        c->dilation[i] = one_in(state, 3) ? random_between(state, 1, 3) : 1;
        c->pads[i] = c->pad_mode == PAD_GIVEN ? random_between(state, 0, 3) : 0;
        c->pads[2 + i] = c->pad_mode == PAD_GIVEN ? random_between(state, 0, 3) : 0;
        const int64_t needed =
            c->dilation[i] * (c->kernel[i] - 1) + 1 - c->pads[i] - c->pads[2 + i];
        lengths[i] = (needed > 1 ? needed : 1) + random_between(state, longest / 4, longest);
    }
    const int64_t batch = random_between(state, 1, 2);
    c->inputs[0] = c->channels_last ? shaped(batch, lengths[0], lengths[1], channels)
                                    : shaped(batch, channels, lengths[0], lengths[1]);
}

static int64_t choose_conv(sum_case *c, uint64_t *state, bool large)
{
    c->weights = (weight_layout)random_between(state, OIHW, HWCM);
    c->groups = c->weights == HWCM || one_in(state, 3) ? random_between(state, 1, 4) : 1;
    const int64_t channels = c->weights == HWCM ? 1 : random_between(state, 1, large ? 30 : 3);
    const int64_t filters = random_between(state, 1, large ? 20 : 8);
    choose_window(c, state, channels * c->groups, large ? 24 : 5);
    const int64_t h = c->kernel[0];
    const int64_t w = c->kernel[1];
    const int64_t outputs = filters * c->groups;
    c->inputs[1] = c->weights == OIHW   ? shaped(outputs, channels, h, w)
                   : c->weights == HWIO ? shaped(h, w, channels, outputs)
                   : c->weights == OHWI ? shaped(outputs, h, w, channels)
                                        : shaped(h, w, c->groups, filters);
    c->inputs[2] = (array){.rank = 1, .shape = {outputs}};
    c->input_count = (int)random_between(state, 2, 3);
    return channels * h * w;
}

static int64_t choose_pool(sum_case *c, uint64_t *state, bool large)
{
    choose_window(c, state, random_between(state, 1, large ? 20 : 4), large ? 60 : 8);
    c->ceil_mode = one_in(state, 2);
    c->count_include_pad = one_in(state, 2);
    c->divisor_override = one_in(state, 4) ? random_between(state, -5, 12) : 0;
    if (one_in(state, 16))
        c->divisor_override = random_between(state, 1, INT64_C(1) << 48);
    c->input_count = 1;
    return c->kernel[0] * c->kernel[1];
}

/* Lengths whose product is about 2^bits, shared out unevenly. */
static void share_lengths(uint64_t *state, int bits, int count, int64_t *lengths)
{
    for (int i = 0; i < count; i++)
        lengths[i] = 1;
    while (count > 0 && bits > 0) {
        const int64_t taken = random_between(state, 1, bits);
        lengths[random_between(state, 0, count - 1)] <<= taken;
        bits -= (int)taken;
    }
    for (int i = 0; i < count; i++)
        lengths[i] = random_between(state, (lengths[i] + 1) / 2, lengths[i] * 3 / 2 + 1);
}

static int64_t choose_reduction(sum_case *c, uint64_t *state, bool large)
{
    array *x = &c->inputs[0];
    x->rank = (int)random_between(state, large, 4);
    share_lengths(state, large ? 18 : 8, x->rank, x->shape);
    if (!large && x->rank > 0 && one_in(state, 20))
        x->shape[random_between(state, 0, x->rank - 1)] = 0;
    c->axes = x->rank > 0 ? (unsigned)random_between(state, 1, (1 << x->rank) - 1) : 0;
    c->keepdims = one_in(state, 2);
    c->input_count = 1;
    int64_t terms = 1;
    for (int i = 0; i < x->rank; i++)
        terms *= c->axes >> i & 1 ? x->shape[i] : 1;
    return terms;
}

static int64_t choose_matmul(sum_case *c, uint64_t *state, bool large)
{
    int64_t lengths[3]; /* rows, terms, columns */
    share_lengths(state, large ? 18 : 9, 3, lengths);
    if (!large && one_in(state, 20))
        lengths[random_between(state, 0, 2)] = 0;
    const int64_t batch[2] = {random_between(state, 1, 2), random_between(state, 1, 2)};
    for (int side = 0; side < 2; side++) {
        array *a = &c->inputs[side];
        a->rank = (int)random_between(state, 1, 4);
        for (int i = 0; i < a->rank - 2; i++)
            a->shape[i] = one_in(state, 3) ? 1 : batch[i + 4 - a->rank];
        a->shape[a->rank - 1] = lengths[a->rank == 1 ? 1 : 1 + side];
        if (a->rank > 1)
            a->shape[a->rank - 2] = lengths[side];
    }
    c->input_count = 2;
    return lengths[1];
}

/* Powers of two keep the data's ties. */
static float choose_factor(uint64_t *state, data_kind data)
{
    static const float rare[] = {0, -0.0F, INFINITY, -INFINITY, NAN, 0x1p-149F, 0x1.fffffep127F};
    if (one_in(state, data == DATA_SPECIAL ? 3 : 12))
        return rare[random_between(state, 0, sizeof rare / sizeof *rare - 1)];
    const int64_t reach = data == DATA_ANY_BITS ? 127 : 2;
    const int64_t odd =
        one_in(state, 2) ? 1
                         : 2 * random_between(state, 1, one_in(state, 2) ? 3 : (1 << 23) - 1) + 1;
    const float size =
        ldexpf((float)odd, (int)random_between(state, -reach, reach) - ilogbf((float)odd));
    return one_in(state, 3) ? -size : size;
}

static int64_t choose_gemm(sum_case *c, uint64_t *state, bool large)
{
    int64_t lengths[3]; /* rows, terms, columns */
    share_lengths(state, large ? 18 : 9, 3, lengths);
    if (!large && one_in(state, 20))
        lengths[random_between(state, 0, 2)] = 0;
    for (int side = 0; side < 2; side++) {
        const bool flip = c->transposes[side] = one_in(state, 2);
        c->inputs[side] =
            (array){.rank = 2, .shape = {lengths[side + flip], lengths[side + !flip]}};
    }
    array *addend = &c->inputs[2];
    addend->rank = (int)random_between(state, 0, 2);
    for (int i = 0; i < addend->rank; i++)
        addend->shape[i] = one_in(state, 3) ? 1 : lengths[i == addend->rank - 1 ? 2 : 0];
    c->input_count = one_in(state, 4) ? 2 : 3;
    c->alpha = choose_factor(state, c->data);
    c->beta = one_in(state, 2) ? c->alpha : choose_factor(state, c->data);
    return lengths[1];
}

static int64_t choose_transposed(sum_case *c, uint64_t *state, bool large)
{
    c->groups = one_in(state, 3) ? random_between(state, 1, 3) : 1;
    const int64_t channels = random_between(state, 1, large ? 60 : 3);
    const int64_t filters = random_between(state, 1, large ? 8 : 3);
    int64_t lengths[2];
    int64_t taps = 1;
    for (int i = 0; i < 2; i++) {
        lengths[i] = random_between(state, large ? 6 : 1, large ? 12 : 4);
        c->kernel[i] = random_between(state, 1, 5);
        c->stride[i] = random_between(state, 1, 4);
        c->dilation[i] = one_in(state, 3) ? random_between(state, 1, 4) : 1;
        c->output_padding[i] = random_between(state, 0, c->stride[i] - 1);
        const int64_t spare = (lengths[i] - 1) * c->stride[i] + (c->kernel[i] - 1) * c->dilation[i];
        for (int end = 0; end < 2; end++)
            c->pads[2 * end + i] =
                one_in(state, 2) ? 0 : random_between(state, 0, spare / 2 < 4 ? spare / 2 : 4);
        taps *= (c->kernel[i] + c->stride[i] - 1) / c->stride[i];
    }
    c->inputs[0] =
        shaped(random_between(state, 1, 2), channels * c->groups, lengths[0], lengths[1]);
    c->inputs[1] = shaped(channels * c->groups, filters, c->kernel[0], c->kernel[1]);
    c->inputs[2] = (array){.rank = 1, .shape = {filters * c->groups}};
    c->input_count = (int)random_between(state, 2, 3);
    return channels * taps;
}

static int64_t choose_cumsum(sum_case *c, uint64_t *state, bool large)
{
    array *x = &c->inputs[0];
    x->rank = (int)random_between(state, 1, 4);
    share_lengths(state, large ? 17 : 7, x->rank, x->shape);
    if (!large && one_in(state, 20))
        x->shape[random_between(state, 0, x->rank - 1)] = 0;
    c->running_axis = random_between(state, 0, x->rank - 1);
    c->exclusive = one_in(state, 2);
    c->reverse = one_in(state, 2);
    c->input_count = 1;
    return x->shape[c->running_axis];
}

static hu_dtype choose_dtype(uint64_t *state)
{
    return one_in(state, 2) ? HU_FLOAT32 : (hu_dtype)random_between(state, 0, HU_BFLOAT16);
}

/* One filter to a channel, or a pool, on planes that may be a single long line. */
static int64_t choose_stencil(sum_case *c, uint64_t *state, bool large)
{
    choose_pool(c, state, false);
    const int64_t wider = one_in(state, 4) ? 3 : 0;
    c->kernel[0] += wider;
    c->kernel[1] += wider;
    const int64_t terms = c->kernel[0] * c->kernel[1];
    c->groups = random_between(state, 1, 2);
    c->channels_last = false;
    const bool is_line = one_in(state, 4);
    const int64_t longest = large ? 90 : 30;
    int64_t lengths[2];
    for (int i = 0; i < 2; i++)
        lengths[i] = c->dilation[i] * (c->kernel[i] - 1) + 1;
    if (is_line)
        c->pads[0] = c->pads[2] = 0;
    c->inputs[0] = shaped(
        1, c->groups, lengths[0] + (is_line ? 0 : random_between(state, longest / 2, longest)),
        lengths[1] + random_between(state, longest / 2, longest) * (is_line ? longest / 2 : 1));
    if (c->op == POOL)
        return terms;
    c->weights = OIHW;
    c->inputs[1] = shaped(c->groups, 1, c->kernel[0], c->kernel[1]);
    c->inputs[2] = (array){.rank = 1, .shape = {c->groups}};
    c->input_count = (int)random_between(state, 2, 3);
    return terms;
}

/* Stencils are of the first two operations. */
static sum_case make_case(uint64_t seed, bool large, operation first, operation end)
{
    static int64_t (*const choose[ALL_OPERATIONS])(sum_case *, uint64_t *,
                                                   bool) = {[CONV] = choose_conv,
                                                            [POOL] = choose_pool,
                                                            [MEAN] = choose_reduction,
                                                            [SUM] = choose_reduction,
                                                            [MATMUL] = choose_matmul,
                                                            [GEMM] = choose_gemm,
                                                            [TRANSPOSED] = choose_transposed,
                                                            [CUMSUM] = choose_cumsum};
    uint64_t state = 2 * seed + large;
    next_random(&state);
    sum_case c = {.seed = seed,
                  .op = (operation)(first + seed % (end - first)),
                  .data = (data_kind)(seed / (end - first) % DATA_KINDS)};
    const int64_t terms = (end == POOL + 1 ? choose_stencil : choose[c.op])(&c, &state, large);
    const hu_dtype dtype = choose_dtype(&state);
    c.out_dtype = one_in(&state, 4) ? choose_dtype(&state) : dtype;
    for (int i = 0; i < c.input_count; i++) {
        c.inputs[i].dtype = one_in(&state, 12) ? choose_dtype(&state) : dtype;
        allocate(&c.inputs[i],
                 (painter){.state = &state,
                           .kind = c.data,
                           .is_weight = i == 1,
                           .out_precision = float_type_of(c.out_dtype).fraction_bits + 1,
                           .terms = terms});
    }
    return c;
}

sum_case case_from_seed(uint64_t seed, bool large)
{
    return make_case(seed, large, CONV, OPERATIONS);
}

sum_case stencil_case_from_seed(uint64_t seed, bool large)
{
    return make_case(seed, large, CONV, POOL + 1);
}

sum_case further_case_from_seed(uint64_t seed, bool large)
{
    return make_case(seed, large, OPERATIONS, ALL_OPERATIONS);
}

void case_free(sum_case *c)
{
    for (int i = 0; i < c->input_count; i++)
        free(c->inputs[i].memory);
}

/* ---- The same, as flags ---- */

static void set_numbers(hu_context *ctx, hu_job *job, const char *name, int count,
                        const int64_t *numbers)
{
    char text[128] = "";
    for (int i = 0; i < count; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%" PRId64 ",", numbers[i]);
    text[count > 0 ? strlen(text) - 1 : 0] = '\0';
    assert_ok(ctx, hu_job_set(job, name, text));
}

static void set_window(hu_context *ctx, hu_job *job, const sum_case *c)
{
    static const char *const modes[] = {NULL, "same", "same_lower", "valid"};
    static const char *const weights[] = {"oihw", "hwio", "ohwi", "hwcm"};
    set_numbers(ctx, job, "stride", 2, c->stride);
    set_numbers(ctx, job, "dilation", 2, c->dilation);
    set_numbers(ctx, job, "padding", 4, c->pads);
    if (c->pad_mode != PAD_GIVEN)
        assert_ok(ctx, hu_job_set(job, "padding", modes[c->pad_mode]));
    assert_ok(ctx, hu_job_set(job, "layout", c->channels_last ? "nhwc" : "nchw"));
    if (c->op == CONV) {
        set_numbers(ctx, job, "groups", 1, &c->groups);
        assert_ok(ctx, hu_job_set(job, "weight-layout", weights[c->weights]));
        return;
    }
    set_numbers(ctx, job, "kernel", 2, c->kernel);
    assert_ok(ctx, hu_job_set(job, "ceil-mode", c->ceil_mode ? "true" : "false"));
    assert_ok(ctx, hu_job_set(job, "count-include-pad", c->count_include_pad ? "true" : "false"));
    if (c->divisor_override != 0)
        set_numbers(ctx, job, "divisor-override", 1, &c->divisor_override);
}

static void set_axes(hu_context *ctx, hu_job *job, const sum_case *c)
{
    int64_t axes[ARRAY_RANK];
    int count = 0;
    for (int i = 0; i < c->inputs[0].rank; i++)
        if (c->axes >> i & 1)
            axes[count++] = c->seed % 2 ? i : i - c->inputs[0].rank;
    set_numbers(ctx, job, "axes", count, axes);
    assert_ok(ctx, hu_job_set(job, "keepdims", c->keepdims ? "true" : "false"));
}

static void set_further(hu_context *ctx, hu_job *job, const sum_case *c)
{
    if (c->op == TRANSPOSED) {
        set_numbers(ctx, job, "strides", 2, c->stride);
        set_numbers(ctx, job, "dilations", 2, c->dilation);
        set_numbers(ctx, job, "pads", 4, c->pads);
        set_numbers(ctx, job, "output-padding", 2, c->output_padding);
        set_numbers(ctx, job, "group", 1, &c->groups);
    } else if (c->op == CUMSUM) {
        set_numbers(ctx, job, "axis", 1, &c->running_axis);
        assert_ok(ctx, hu_job_set(job, "exclusive", c->exclusive ? "true" : "false"));
        assert_ok(ctx, hu_job_set(job, "reverse", c->reverse ? "true" : "false"));
    }
    for (int i = 0; i < 2 && c->op == GEMM; i++) {
        char text[32];
        snprintf(text, sizeof text, "%a", i ? c->beta : c->alpha);
        assert_ok(ctx, hu_job_set(job, i ? "beta" : "alpha", text));
        assert_ok(ctx,
                  hu_job_set(job, i ? "transb" : "transa", c->transposes[i] ? "true" : "false"));
    }
}

hu_job *case_job(hu_context *ctx, const sum_case *c)
{
    static const char *const names[] = {"conv2d", "avg_pool2d", "reduce_mean",    "reduce_sum",
                                        "matmul", "gemm",       "conv_transpose", "cumsum"};
    static const char *const types[] = {"float32", "float64", "float16", "bfloat16"};
    hu_job *job;
    assert_ok(ctx, hu_job_new(ctx, names[c->op], &job));
    assert_ok(ctx, hu_job_set(job, "out-dtype", types[c->out_dtype]));
    if (c->op == CONV || c->op == POOL)
        set_window(ctx, job, c);
    else if (c->op >= OPERATIONS)
        set_further(ctx, job, c);
    else if (c->op != MATMUL)
        set_axes(ctx, job, c);
    for (const array *a = c->inputs; a < c->inputs + c->input_count; a++) {
        hu_tensor *tensor;
        assert_ok(ctx,
                  hu_tensor_wrap(ctx, a->dtype, a->rank, a->shape, a->strides, a->data, &tensor));
        assert_ok(ctx, hu_job_add_input(job, NULL, tensor));
        hu_tensor_free(tensor);
    }
    return job;
}
