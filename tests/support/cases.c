#include "tests/support/cases.h"

#include <math.h>
#include <stdlib.h>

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

/* This and its like return the number of terms in an output. */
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
        allocate_array(&c.inputs[i],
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
