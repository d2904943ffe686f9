#include "tests/support/rational.h"

#include <math.h>
#include <string.h>

#include "tests/support/testing.h"

/* ---- Numbers ---- */

static uint64_t infinity_bits(float_type type)
{
    return ((UINT64_C(1) << type.exponent_bits) - 1) << type.fraction_bits;
}

static uint64_t sign_mask(float_type type)
{
    return UINT64_C(1) << (8 * type.size - 1);
}

/* The smallest subnormal is 2 to the minus this. */
static mp_bitcnt_t tiniest(float_type type)
{
    return (1UL << (type.exponent_bits - 1)) - 2 + (mp_bitcnt_t)type.fraction_bits;
}

void rational_from_bits(mpq_t value, float_type type, uint64_t bits)
{
    const uint64_t one = UINT64_C(1) << type.fraction_bits;
    const uint64_t field = (bits & ~sign_mask(type)) / one;
    mpq_set_ui(value, bits % one + (field > 0 ? one : 0), 1);
    mpq_mul_2exp(value, value, field > 0 ? field - 1 : 0);
    mpq_div_2exp(value, value, tiniest(type));
    if (bits & sign_mask(type))
        mpq_neg(value, value);
}

/* Counts in units of the smallest subnormal, and halves until the count fits the significand. */
uint64_t round_rational(const mpq_t value, float_type type, census *seen)
{
    mpz_t top;
    mpz_t bottom;
    mpz_t whole;
    mpz_t rest;
    mpz_inits(top, bottom, whole, rest, NULL);
    mpz_abs(top, mpq_numref(value));
    mpz_mul_2exp(top, top, tiniest(type));
    mpz_fdiv_q(whole, top, mpq_denref(value));
    const size_t length = mpz_sizeinbase(whole, 2);
    const size_t precision = (size_t)type.fraction_bits + 1;
    const uint64_t halvings = length > precision ? length - precision : 0;
    mpz_mul_2exp(bottom, mpq_denref(value), halvings);
    mpz_fdiv_qr(whole, rest, top, bottom);

    mpz_mul_2exp(rest, rest, 1);
    mpz_sub(rest, rest, bottom);
    const int side = mpz_sgn(rest);
    mpz_mul_2exp(rest, rest, 30);
    seen->ties += side == 0;
    seen->near_ties += side != 0 && mpz_cmpabs(rest, bottom) < 0;
    uint64_t bits = mpz_get_ui(whole) + (side > 0 || (side == 0 && mpz_odd_p(whole)));
    mpz_clears(top, bottom, whole, rest, NULL);

    const bool far_too_large = halvings >= UINT64_C(1) << type.exponent_bits;
    bits += far_too_large ? 0 : halvings << type.fraction_bits;
    if (far_too_large || bits >= infinity_bits(type)) {
        bits = infinity_bits(type);
        seen->overflows++;
    }
    seen->zeros += mpq_sgn(value) == 0;
    seen->subnormals += bits > 0 && bits >> type.fraction_bits == 0;
    return bits | (mpq_sgn(value) < 0 ? sign_mask(type) : 0);
}

/* ---- Sums ---- */

typedef struct factor {
    float_type type;
    uint64_t bits;
} factor;

static const factor ZERO = {{4, 23, 8}, 0};
static const factor ONE = {{4, 23, 8}, 0x3f800000};

static factor element(const array *a, const int64_t *index)
{
    int64_t offset = 0;
    for (int i = 0; i < a->rank; i++)
        offset += index[i] * a->strides[i];
    const float_type type = float_type_of(a->dtype);
    return (factor){type, bits_at(a->data, type.size, offset)};
}

typedef struct total {
    mpq_t finite;
    mpq_t left;
    mpq_t right;
    bool nan;
    bool infinite[2]; /* positive, negative */
} total;

static void add(total *sum, factor a, factor b)
{
    const uint64_t a_size = a.bits & ~sign_mask(a.type);
    const uint64_t b_size = b.bits & ~sign_mask(b.type);
    if (a_size > infinity_bits(a.type) || b_size > infinity_bits(b.type)) {
        sum->nan = true;
    } else if (a_size == infinity_bits(a.type) || b_size == infinity_bits(b.type)) {
        sum->nan |= a_size == 0 || b_size == 0;
        sum->infinite[(a_size == a.bits) != (b_size == b.bits)] = true;
    } else {
        rational_from_bits(sum->left, a.type, a.bits);
        rational_from_bits(sum->right, b.type, b.bits);
        mpq_mul(sum->left, sum->left, sum->right);
        mpq_add(sum->finite, sum->finite, sum->left);
    }
}

static uint64_t finish(total *sum, int64_t divisor, float_type type, census *seen)
{
    if (sum->nan || (sum->infinite[0] && sum->infinite[1]) || divisor == 0) {
        seen->nans++;
        return infinity_bits(type) | UINT64_C(1) << (type.fraction_bits - 1);
    }
    if (sum->infinite[0] || sum->infinite[1]) {
        seen->infinities++;
        return infinity_bits(type) | (sum->infinite[1] != (divisor < 0) ? sign_mask(type) : 0);
    }
    mpq_set_si(sum->left, divisor, 1);
    mpq_div(sum->finite, sum->finite, sum->left);
    return round_rational(sum->finite, type, seen);
}

static bool next_index(int rank, const int64_t *shape, int64_t *index)
{
    for (int i = rank - 1; i >= 0; i--) {
        if (++index[i] < shape[i])
            return true;
        index[i] = 0;
    }
    return false;
}

/* ---- Windows ---- */

typedef struct slide {
    int64_t length;
    int64_t before;
    int64_t after;
    int64_t outputs;
} slide;

/* By sliding the window along, not by formula. */
static slide slide_along(const sum_case *c, int axis)
{
    slide s = {c->inputs[0].shape[axis + (c->channels_last ? 1 : 2)], c->pads[axis],
               c->pads[2 + axis]};
    const int64_t stride = c->stride[axis];
    const int64_t span = c->dilation[axis] * (c->kernel[axis] - 1) + 1;
    if (c->pad_mode == PAD_SAME || c->pad_mode == PAD_SAME_LOWER) {
        while (s.outputs * stride < s.length)
            s.outputs++;
        for (bool after = c->pad_mode == PAD_SAME;
             s.before + s.length + s.after < (s.outputs - 1) * stride + span; after = !after)
            ++*(after ? &s.after : &s.before);
        return s;
    }
    const int64_t reach = s.before + s.length + s.after + (c->ceil_mode ? stride - 1 : 0);
    while (s.outputs * stride + span <= reach)
        s.outputs++;
    s.outputs -= c->ceil_mode && (s.outputs - 1) * stride >= s.before + s.length;
    return s;
}

static int64_t filter_count(const sum_case *c)
{
    const int64_t *w = c->inputs[1].shape;
    return c->weights == HWCM ? w[2] * w[3] : c->weights == HWIO ? w[3] : w[0];
}

static factor weight(const sum_case *c, int64_t filter, int64_t channel, int64_t y, int64_t x)
{
    const int64_t multiplier = c->inputs[1].shape[3];
    const int64_t layouts[4][ARRAY_RANK] = {
        [OIHW] = {filter, channel, y, x},
        [HWIO] = {y, x, channel, filter},
        [OHWI] = {filter, y, x, channel},
        [HWCM] = {y, x, filter / multiplier, filter % multiplier}};
    return element(&c->inputs[1], layouts[c->weights]);
}

static factor pixel(const sum_case *c, int64_t item, int64_t channel, int64_t y, int64_t x)
{
    const int64_t layouts[2][ARRAY_RANK] = {{item, channel, y, x}, {item, y, x, channel}};
    return element(&c->inputs[0], layouts[c->channels_last]);
}

static int64_t sum_window(const sum_case *c, const int64_t *at, total *sum)
{
    const slide rows = slide_along(c, 0);
    const slide columns = slide_along(c, 1);
    const int64_t channel = at[c->channels_last ? 3 : 1];
    const int64_t *place = at + (c->channels_last ? 1 : 2);
    int64_t counted = 0;
    int64_t tap[2] = {0};
    do {
        const int64_t y = place[0] * c->stride[0] + tap[0] * c->dilation[0] - rows.before;
        const int64_t x = place[1] * c->stride[1] + tap[1] * c->dilation[1] - columns.before;
        const bool real = y >= 0 && y < rows.length && x >= 0 && x < columns.length;
        const bool declared = y < rows.length + rows.after && x < columns.length + columns.after;
        counted += c->count_include_pad ? declared : real;
        if (c->op == POOL) {
            add(sum, real ? pixel(c, at[0], channel, y, x) : ZERO, ONE);
            continue;
        }
        const int64_t depth = c->inputs[0].shape[c->channels_last ? 3 : 1] / c->groups;
        const int64_t group = channel / (filter_count(c) / c->groups);
        for (int64_t i = 0; i < depth; i++)
            add(sum, real ? pixel(c, at[0], group * depth + i, y, x) : ZERO,
                weight(c, channel, i, tap[0], tap[1]));
    } while (next_index(2, c->kernel, tap));
    if (c->input_count == 3)
        add(sum, element(&c->inputs[2], (int64_t[ARRAY_RANK]){channel}), ONE);
    return c->op == CONV ? 1 : c->divisor_override ? c->divisor_override : counted;
}

/* ---- Reductions and products ---- */

static int64_t sum_reduction(const sum_case *c, const int64_t *at, total *sum)
{
    const array *x = &c->inputs[0];
    int64_t kept[ARRAY_RANK] = {0};
    int64_t lengths[ARRAY_RANK] = {0};
    int64_t count = 1;
    for (int i = 0; i < x->rank; i++) {
        const bool reduced = c->axes >> i & 1;
        kept[i] = reduced && !c->keepdims ? 0 : *at++;
        lengths[i] = reduced ? x->shape[i] : 1;
        count *= lengths[i];
    }
    int64_t step[ARRAY_RANK] = {0};
    for (int64_t term = 0; term < count; term++) {
        int64_t index[ARRAY_RANK] = {0};
        for (int i = 0; i < x->rank; i++)
            index[i] = kept[i] + step[i];
        add(sum, element(x, index), ONE);
        next_index(x->rank, lengths, step);
    }
    return c->op == MEAN ? count : 1;
}

static int batch_rank(const sum_case *c)
{
    const int larger =
        c->inputs[0].rank > c->inputs[1].rank ? c->inputs[0].rank : c->inputs[1].rank;
    return larger > 2 ? larger - 2 : 0;
}

static factor matrix_entry(const sum_case *c, const array *a, const int64_t *batch, int64_t row,
                           int64_t column)
{
    int64_t index[ARRAY_RANK] = {0};
    for (int i = 0; i < a->rank - 2; i++)
        index[i] = a->shape[i] == 1 ? 0 : batch[batch_rank(c) - (a->rank - 2) + i];
    index[a->rank > 1 ? a->rank - 2 : 0] = row;
    index[a->rank > 1 ? a->rank - 1 : 0] += column;
    return element(a, index);
}

static int64_t sum_product(const sum_case *c, const int64_t *at, total *sum)
{
    const array *a = &c->inputs[0];
    const array *b = &c->inputs[1];
    const int64_t row = a->rank > 1 ? at[batch_rank(c)] : 0;
    const int64_t column = b->rank > 1 ? at[batch_rank(c) + (a->rank > 1)] : 0;
    for (int64_t k = 0; k < a->shape[a->rank - 1]; k++)
        add(sum, matrix_entry(c, a, at, row, k), matrix_entry(c, b, at, k, column));
    return 1;
}

/* ---- Sums that are not plain ---- */

static void multiply(total *sum, float by)
{
    const bool is_infinite = sum->infinite[0] || sum->infinite[1];
    if (isinf(by) && !is_infinite) {
        sum->nan |= mpq_sgn(sum->finite) == 0;
        sum->infinite[mpq_sgn(sum->finite) < 0] = true;
    }
    sum->nan |= isnan(by) || (by == 0 && is_infinite);
    if (by < 0 && sum->infinite[0] != sum->infinite[1]) {
        sum->infinite[0] = !sum->infinite[0];
        sum->infinite[1] = !sum->infinite[1];
    }
    mpq_set_d(sum->left, isfinite(by) ? by : 0);
    mpq_mul(sum->finite, sum->finite, sum->left);
}

static int64_t sum_gemm(const sum_case *c, const int64_t *at, total *sum)
{
    for (int64_t k = 0; k < c->inputs[0].shape[!c->transposes[0]]; k++) {
        const int64_t left[2][ARRAY_RANK] = {{at[0], k}, {k, at[0]}};
        const int64_t right[2][ARRAY_RANK] = {{k, at[1]}, {at[1], k}};
        add(sum, element(&c->inputs[0], left[c->transposes[0]]),
            element(&c->inputs[1], right[c->transposes[1]]));
    }
    multiply(sum, c->alpha);
    if (c->input_count == 3 && c->beta != 0) {
        const array *addend = &c->inputs[2];
        int64_t index[ARRAY_RANK] = {0};
        for (int i = 0; i < addend->rank; i++)
            index[i] = addend->shape[i] == 1 ? 0 : at[2 - addend->rank + i];
        uint32_t beta;
        memcpy(&beta, &c->beta, sizeof beta);
        add(sum, element(addend, index), (factor){ONE.type, beta});
    }
    return 1;
}

/* Scatters every pixel through every tap, and keeps what lands here. */
static int64_t sum_transposed(const sum_case *c, const int64_t *at, total *sum)
{
    const array *x = &c->inputs[0];
    const int64_t depth = x->shape[1] / c->groups;
    const int64_t filters = c->inputs[1].shape[1];
    const int64_t extents[] = {x->shape[2], x->shape[3], c->kernel[0], c->kernel[1]};
    int64_t from[4] = {0};
    do {
        bool lands = true;
        for (int axis = 0; axis < 2; axis++)
            lands &=
                from[axis] * c->stride[axis] + from[2 + axis] * c->dilation[axis] - c->pads[axis] ==
                at[2 + axis];
        for (int64_t i = 0; lands && i < depth; i++) {
            const int64_t channel = at[1] / filters * depth + i;
            add(sum, pixel(c, at[0], channel, from[0], from[1]),
                element(&c->inputs[1],
                        (int64_t[ARRAY_RANK]){channel, at[1] % filters, from[2], from[3]}));
        }
    } while (next_index(4, extents, from));
    if (c->input_count == 3)
        add(sum, element(&c->inputs[2], (int64_t[ARRAY_RANK]){at[1]}), ONE);
    return 1;
}

static int64_t sum_running(const sum_case *c, const int64_t *at, total *sum)
{
    const int64_t own = at[c->running_axis];
    int64_t index[ARRAY_RANK];
    memcpy(index, at, sizeof index);
    for (int64_t k = 0; k < c->inputs[0].shape[c->running_axis]; k++) {
        index[c->running_axis] = k;
        if (k == own ? !c->exclusive : (k > own) == c->reverse)
            add(sum, element(&c->inputs[0], index), ONE);
    }
    return 1;
}

/* ---- Shapes ---- */

static expected shape_of_transposed(const sum_case *c)
{
    const int64_t *x = c->inputs[0].shape;
    expected out = {.rank = 4, .shape = {x[0], c->groups * c->inputs[1].shape[1]}};
    for (int axis = 0; axis < 2; axis++) {
        const int64_t last =
            (x[2 + axis] - 1) * c->stride[axis] + (c->kernel[axis] - 1) * c->dilation[axis];
        out.shape[2 + axis] =
            last + 1 + c->output_padding[axis] - c->pads[axis] - c->pads[2 + axis];
    }
    return out;
}

static expected shape_of_product(const sum_case *c)
{
    expected out = {.rank = batch_rank(c), .shape = {1, 1, 1, 1, 1}};
    for (const array *a = c->inputs; a < c->inputs + 2; a++)
        for (int i = 0; i < a->rank - 2; i++)
            if (a->shape[i] != 1)
                out.shape[out.rank - (a->rank - 2) + i] = a->shape[i];
    for (int side = 0; side < 2; side++)
        if (c->inputs[side].rank > 1)
            out.shape[out.rank++] = c->inputs[side].shape[c->inputs[side].rank - 2 + side];
    return out;
}

static expected shape_of(const sum_case *c)
{
    const array *x = &c->inputs[0];
    if (c->op == MATMUL)
        return shape_of_product(c);
    if (c->op == GEMM)
        return (expected){2, {x->shape[c->transposes[0]], c->inputs[1].shape[!c->transposes[1]]}};
    if (c->op == TRANSPOSED)
        return shape_of_transposed(c);
    if (c->op == CONV || c->op == POOL) {
        const int channel_axis = c->channels_last ? 3 : 1;
        expected out = {.rank = 4, .shape = {x->shape[0]}};
        out.shape[channel_axis] = c->op == CONV ? filter_count(c) : x->shape[channel_axis];
        for (int axis = 0; axis < 2; axis++)
            out.shape[axis + (c->channels_last ? 1 : 2)] = slide_along(c, axis).outputs;
        return out;
    }
    expected out = {0};
    for (int i = 0; i < x->rank; i++)
        if (c->keepdims || !(c->axes >> i & 1))
            out.shape[out.rank++] = c->axes >> i & 1 ? 1 : x->shape[i];
    return out;
}

expected rational_reference(const sum_case *c, census *seen)
{
    static int64_t (*const add_up[ALL_OPERATIONS])(const sum_case *, const int64_t *, total *) = {
        [CONV] = sum_window,           [POOL] = sum_window,    [MEAN] = sum_reduction,
        [SUM] = sum_reduction,         [MATMUL] = sum_product, [GEMM] = sum_gemm,
        [TRANSPOSED] = sum_transposed, [CUMSUM] = sum_running};
    expected out = shape_of(c);
    out.count = 1;
    for (int i = 0; i < out.rank; i++)
        out.count *= out.shape[i];
    out.bits = calloc((size_t)out.count + 1, sizeof *out.bits);
    if (!out.bits)
        fail_now("out of memory");
    int64_t at[ARRAY_RANK] = {0};
    for (int64_t i = 0; i < out.count; i++, next_index(out.rank, out.shape, at)) {
        total sum = {0};
        mpq_inits(sum.finite, sum.left, sum.right, NULL);
        const int64_t divisor = add_up[c->op](c, at, &sum);
        out.bits[i] = finish(&sum, divisor, float_type_of(c->out_dtype), seen);
        mpq_clears(sum.finite, sum.left, sum.right, NULL);
    }
    return out;
}
