/* The fast engine gives MPFR's bits, whatever the data, strides, CPU level and thread count. */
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
    for (int i = 0; i < HU_MAX_INPUTS; i++)
        free(c.memory[i]);
}

static void small_cases_equal_mpfr(void **state)
{
    (void)state;
    hu_tier_counts counts = {{0}};
    for (uint64_t seed = 0; seed < 20 * OPS * KINDS; seed++)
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_cases_equal_mpfr),
        cmocka_unit_test(cases_for_several_threads_equal_mpfr),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
