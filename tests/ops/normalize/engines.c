/* The fast engine gives MPFR's bits, whatever the data, strides, CPU level and thread count; and
 * working precision strays as a plain implementation does. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "ops/node.h"
#include "oracle/base/random.h"
#include "tests/support/levels.h"
#include "tests/support/testing.h"

typedef enum operation {
    SOFTMAX,
    LOG_SOFTMAX,
    L2,
    LAYER,
    RMS,
    INSTANCE,
    GROUP,
    BATCH,
    OPS
} operation;
static const char *const names[OPS] = {"softmax",  "log_softmax",   "reduce_l2",  "layer_norm",
                                       "rms_norm", "instance_norm", "group_norm", "batch_norm"};

typedef enum data { ORDINARY, GRID, OFFSET, MASKED, TINY, LARGE, SPECIAL, ANY_BITS, KINDS } data;

static const hu_dtype types[] = {HU_FLOAT32, HU_FLOAT64, HU_FLOAT16, HU_BFLOAT16};

static int64_t below(hu_random *random, int64_t limit)
{
    return (int64_t)hu_random_below(random, (uint64_t)limit);
}

static double draw(hu_random *random, data kind, const hu_format *format)
{
    static const double masks[] = {-1e4, -3.4e38, -INFINITY, -1e9};
    static const double specials[] = {0, -0.0, INFINITY, -INFINITY, NAN};
    const double value = (double)(int64_t)hu_random_next(random) * 0x1p-63;
    switch (kind) {
    case GRID:
        return rint(value * 2) * (below(random, 4) ? 1 : hu_unit_roundoff(format));
    case OFFSET:
        return 1 + value * 8 * hu_unit_roundoff(format);
    case MASKED:
        return below(random, 2) ? value * 120 : masks[below(random, 4)];
    case TINY:
        return value * 16 *
               (below(random, 2) ? hu_smallest_value(format) : hu_smallest_normal(format));
    case LARGE:
        return value * hu_largest_value(format);
    case SPECIAL:
        return below(random, 8) ? value : specials[below(random, 5)];
    case ANY_BITS:
        return hu_decode(format, hu_random_next(random) >>
                                     (64 - format->precision - format->exponent_bits));
    default:
        return value * 8;
    }
}

typedef struct test_case {
    hu_node node;
    int output;
    hu_tensor views[HU_MAX_INPUTS];
    hu_tensor *inputs[HU_MAX_INPUTS];
    char *memory[HU_MAX_INPUTS];
} test_case;

/* Its axes lie in any order, and may be reversed, spaced out or broadcast. It may be unaligned. */
static void add_input(test_case *c, int input, hu_random *random, hu_shape shape, data kind,
                      hu_dtype dtype)
{
    hu_tensor *view = c->inputs[input] = &c->views[input];
    *view = (hu_tensor){.dtype = dtype, .shape = shape};
    const bool is_plain = below(random, 2);
    const int64_t turn = is_plain ? 0 : below(random, shape.rank);
    int64_t count = 1;
    int64_t first = 0;
    for (int i = shape.rank - 1; i >= 0; i--) {
        const int64_t axis = (i + turn) % shape.rank;
        const int64_t step = is_plain ? 1 : below(random, 4) - 1;
        view->strides[axis] = step * count;
        first += step < 0 ? (shape.dims[axis] - 1) * count : 0;
        count *= step == 0 ? 1 : llabs(step) * shape.dims[axis];
    }
    const size_t size = hu_dtype_size(dtype);
    const size_t skew = (size_t)below(random, 2);
    c->memory[input] = malloc((size_t)count * size + skew);
    assert_non_null(c->memory[input]);
    const hu_format *format = hu_dtype_format(dtype);
    for (int64_t i = 0; i < count; i++) {
        const double value = draw(random, kind, format);
        const bool is_variance = input == 4 && kind != SPECIAL;
        const uint64_t bits = hu_encode(format, is_variance ? fabs(value) : value);
        uint64_t element;
        hu_store_bits(&element, size, 0, bits);
        memcpy(c->memory[input] + skew + (size_t)i * size, &element, size);
    }
    view->data = c->memory[input] + skew + (size_t)first * size;
}

static void set_number(hu_node *node, const char *name, int64_t number)
{
    const int attribute = hu_op_attribute_named(node->op, name);
    if (attribute >= 0)
        node->attributes[attribute] = (hu_value){true, HU_NO_WORD, 1, {number}};
}

static void make_case(test_case *c, uint64_t seed, bool large)
{
    hu_random random = {seed};
    const operation op = (operation)(seed % OPS);
    const data kind = (data)(seed / OPS % KINDS);
    const hu_dtype dtype = types[below(&random, 4)];
    *c = (test_case){{.op = hu_op_named(names[op]),
                      .has_out_dtype = true,
                      .out_dtype = below(&random, 2) ? dtype : types[below(&random, 4)]}};
    const int64_t length = large ? 520 : 1 + below(&random, below(&random, 16) ? 12 : 280);
    const hu_shape shape = {
        3, {large ? 96 : 1 + below(&random, 2), large ? 2 : 2 + 2 * below(&random, 2), length}};
    add_input(c, 0, &random, shape, kind, dtype);
    const int operands = op == BATCH ? 4 : op == RMS ? 1 : op >= LAYER ? 2 : 0;
    const hu_shape operand = {1, {op >= INSTANCE ? shape.dims[1] : length}};
    for (int i = 1; i <= operands; i++)
        add_input(c, i, &random, operand, below(&random, 2) ? kind : GRID, dtype);

    const int64_t axis = large ? 1 + below(&random, 2) : below(&random, 3);
    set_number(&c->node, "axis", axis);
    set_number(&c->node, "axes", axis);
    set_number(&c->node, "num-groups", 2);
    if (op >= LAYER && below(&random, 2))
        c->node.attributes[0] = (hu_value){.is_set = true, .real = (double)below(&random, 3) - 1};
    if (op == LAYER && !large) {
        c->node.output_count = 3;
        c->output = (int)hu_max(below(&random, 5) - 2, 0);
    }
}

static void free_case(test_case *c)
{
    for (int i = 0; i < HU_MAX_INPUTS; i++)
        free(c->memory[i]);
}

static hu_tensor *evaluate(hu_context *ctx, const test_case *c, hu_tier_counts *total)
{
    hu_meaning meaning;
    hu_tensor *y;
    hu_tier_counts counts = {{0}};
    assert_ok(ctx, hu_node_infer(ctx, &c->node, c->inputs, c->output, &meaning));
    assert_ok(ctx, hu_evaluate(ctx, &meaning, &y, &counts));
    int64_t counted = 0;
    for (int tier = 0; tier < HU_TIERS; tier++) {
        counted += counts.elements[tier];
        total->elements[tier] += counts.elements[tier];
    }
    assert_int_equal(counted, hu_shape_elements(&y->shape));
    return y;
}

static void compare(uint64_t seed, bool large, hu_tier_counts *fast_counts)
{
    test_case c;
    make_case(&c, seed, large);
    hu_context *definition = context_for(NULL, 1);
    hu_tier_counts counts = {{0}};
    hu_tensor *wanted = evaluate(definition, &c, &counts);
    assert_int_equal(counts.elements[HU_TIER_MPFR], hu_shape_elements(&wanted->shape));
    for (int level = 0; level_at(level); level++) {
        hu_context *ctx = context_for(level_at(level), 1 + level);
        hu_tensor *got = evaluate(ctx, &c, fast_counts);
        char what[80];
        snprintf(what, sizeof what, "seed %" PRIu64 ", %s, %s", seed, c.node.op->name,
                 level_at(level)->name);
        assert_same_bits(got, wanted, what);
        hu_tensor_free(got);
        hu_context_free(ctx);
    }
    hu_tensor_free(wanted);
    hu_context_free(definition);
    free_case(&c);
}

static void small_cases_equal_mpfr(void **state)
{
    (void)state;
    hu_tier_counts counts = {{0}};
    for (uint64_t seed = 0; seed < 16 * OPS * KINDS; seed++)
        compare(seed, false, &counts);
    assert_true(counts.elements[HU_TIER_INTERVAL] > 0 && counts.elements[HU_TIER_COMPENSATED] > 0 &&
                counts.elements[HU_TIER_MPFR] > 0);
}

static void cases_for_several_threads_equal_mpfr(void **state)
{
    (void)state;
    hu_tier_counts counts = {{0}};
    for (uint64_t seed = 0; seed < OPS; seed++)
        compare(seed, true, &counts);
}

/* Fails unless an imitation is within the audit's limits, and gives the sum of error / limit. */
static double share_of_limit(hu_context *ctx, const hu_meaning *meaning, const hu_working *working,
                             const hu_tensor *reference)
{
    const size_t count = (size_t)hu_shape_elements(&meaning->shape);
    const hu_format *format = working->accumulator;
    const hu_limits limits = {format, format, reference, calloc(count, sizeof(double)),
                              calloc(count, sizeof(hu_one_pass))};
    hu_tensor *got;
    assert_ok(ctx, meaning->routine->limit(ctx, meaning, &limits));
    assert_ok(ctx, hu_imitate(ctx, meaning, working, &got));
    double share = 0;
    for (size_t i = 0; i < count; i++) {
        const double value = ((const double *)got->data)[i];
        const double error = fabs(value - ((const double *)reference->data)[i]);
        const hu_one_pass by = working->takes_shortcuts ? limits.one_pass[i] : (hu_one_pass){0};
        const double limit =
            limits.allowed[i] + fabs(by.part) * by.error + hu_smallest_normal(format);
        assert_true(hu_round_to(format, HU_NEAREST_EVEN, value) == value);
        if (!(error <= limit) && by.error < 1)
            fail_now("%s in %s errs by %g, over %g", meaning->call.op->name, format->name, error,
                     limit);
        share += error / limit;
    }
    hu_tensor_free(got);
    free(limits.allowed);
    free(limits.one_pass);
    return share;
}

static void imitations_stray_within_the_limits(void **state)
{
    (void)state;
    static const hu_format *const formats[] = {&hu_float64, &hu_float32, &hu_bfloat16};
    hu_context *ctx = context_for(level_at(0), 1);
    for (operation op = 0; op < OPS; op++) {
        bool order_shows = false;
        bool shortcuts_show = false;
        for (uint64_t round = 0; round < 24; round++) {
            test_case c;
            make_case(&c, op + round * OPS * KINDS, false);
            c.node.out_dtype = HU_FLOAT64;
            c.node.attributes[0].is_set &= op < LAYER;
            hu_tier_counts counts = {{0}};
            hu_tensor *reference = evaluate(ctx, &c, &counts);
            hu_meaning meaning;
            assert_ok(ctx, hu_node_infer(ctx, &c.node, c.inputs, c.output, &meaning));
            const hu_format *format = formats[round % HU_COUNT(formats)];
            const hu_working ways[] = {{format}, {format, 1 + round}, {format, 0, true}};
            const double plain = share_of_limit(ctx, &meaning, &ways[0], reference);
            order_shows |= share_of_limit(ctx, &meaning, &ways[1], reference) != plain;
            shortcuts_show |= share_of_limit(ctx, &meaning, &ways[2], reference) != plain;
            hu_tensor_free(reference);
            free_case(&c);
        }
        assert_int_equal(order_shows, op != BATCH);
        assert_int_equal(shortcuts_show, op != LOG_SOFTMAX && op != L2);
    }
    hu_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_cases_equal_mpfr),
        cmocka_unit_test(cases_for_several_threads_equal_mpfr),
        cmocka_unit_test(imitations_stray_within_the_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
