/* The replay of an order equals the same loop written out in C. */
#include <math.h>

#include "oracle/order.h"
#include "tests/support/cases.h"
#include "tests/support/testing.h"

enum { OUTPUTS = 400, TERMS = 24, DIVISOR = 7 };

typedef struct fixture {
    hu_context *ctx;
    float a[OUTPUTS][TERMS];
    float b[TERMS];
    float bias;
    hu_sum sum;
    hu_tree forward; /* the terms in order, then the bias */
    hu_tensor *output;
} fixture;

static float random_float(uint64_t *seed)
{
    const float significand = (float)random_between(seed, -(1 << 24), 1 << 24);
    return ldexpf(significand, (int)random_between(seed, -30, -22));
}

static int set_up(void **state)
{
    fixture *f = *state = test_calloc(1, sizeof *f);
    f->ctx = hu_context_new(NULL);
    uint64_t seed = 7;
    for (int k = 0; k < TERMS; k++) {
        f->b[k] = random_float(&seed);
        for (int i = 0; i < OUTPUTS; i++)
            f->a[i][k] = random_float(&seed);
    }
    f->bias = random_float(&seed);
    f->sum = (hu_sum){.operands = {{f->a}, {f->b}, {&f->bias}}, .divisor = DIVISOR};
    hu_sum_add_output_axis(&f->sum, OUTPUTS, TERMS, 0, 0);
    hu_sum_add_term_axis(&f->sum, TERMS, 1, 1);
    f->forward = (hu_tree){f->ctx, TERMS};
    hu_tree_add(&f->forward, (hu_addition){hu_tree_chain(&f->forward, 0, 1, TERMS), TERMS});
    return hu_tensor_new(f->ctx, HU_FLOAT32, &(hu_shape){1, {OUTPUTS}}, &f->output) != HU_OK;
}

static int tear_down(void **state)
{
    fixture *f = *state;
    hu_tensor_free(f->output);
    hu_tree_free(&f->forward);
    hu_context_free(f->ctx);
    test_free(f);
    return 0;
}

static hu_order forward_order(const fixture *f)
{
    return (hu_order){&f->forward, 1, 1, &hu_float32};
}

static void assert_replay(fixture *f, hu_order order, float (*loop)(const fixture *f, int output))
{
    assert_ok(f->ctx, hu_replay(f->ctx, &f->sum, &order, f->output));
    for (int i = 0; i < OUTPUTS; i++)
        if (hu_float_bits(((float *)f->output->data)[i]) != hu_float_bits(loop(f, i)))
            fail_now("output %d is %a, not %a", i, ((float *)f->output->data)[i], loop(f, i));
}

static float term(const fixture *f, int output, int k)
{
    return k < TERMS ? f->a[output][k] * f->b[k] : f->bias;
}

static float plain_sum(const fixture *f, int output)
{
    float sum = 0;
    for (int k = 0; k <= TERMS; k++)
        sum += term(f, output, k);
    return sum;
}

static float plain(const fixture *f, int output)
{
    return plain_sum(f, output) / DIVISOR;
}

static float by_reciprocal(const fixture *f, int output)
{
    return plain_sum(f, output) * (1.0F / DIVISOR);
}

static float fused(const fixture *f, int output)
{
    float sum = 0;
    for (int k = 0; k < TERMS; k++)
        sum = fmaf(f->a[output][k], f->b[k], sum);
    return (sum + f->bias) / DIVISOR;
}

static float in_float64(const fixture *f, int output)
{
    double sum = 0;
    for (int k = 0; k < TERMS; k++)
        sum += (double)f->a[output][k] * f->b[k];
    return (float)((sum + f->bias) / DIVISOR);
}

static float bfloat16(float x)
{
    const uint32_t bits = hu_float_bits(x);
    return hu_float_from_bits((bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000);
}

static float in_bfloat16(const fixture *f, int output)
{
    float sum = 0;
    for (int k = 0; k < TERMS; k++)
        sum = bfloat16(sum + bfloat16(bfloat16(f->a[output][k]) * bfloat16(f->b[k])));
    return bfloat16(bfloat16(sum + bfloat16(f->bias)) / DIVISOR);
}

static float kahan(const fixture *f, int output)
{
    float sum = 0;
    float excess = 0;
    for (int k = 0; k <= TERMS; k++) {
        const float next = term(f, output, k) - excess;
        const float total = sum + next;
        excess = (total - sum) - next;
        sum = total;
    }
    return sum / DIVISOR;
}

static float neumaier(const fixture *f, int output)
{
    float sum = 0;
    float lost = 0;
    for (int k = 0; k <= TERMS; k++) {
        const float next = term(f, output, k);
        const float total = sum + next;
        lost += fabsf(sum) >= fabsf(next) ? (sum - total) + next : (next - total) + sum;
        sum = total;
    }
    return (sum + lost) / DIVISOR;
}

static void each_kind_of_arithmetic_equals_its_loop(void **state)
{
    fixture *f = *state;
    const struct {
        hu_order order;
        float (*loop)(const fixture *f, int output);
    } kinds[] = {
        {{.accumulator = &hu_float32}, plain},
        {{.accumulator = &hu_float32, .final_step = HU_MULTIPLY_BY_RECIPROCAL}, by_reciprocal},
        {{.accumulator = &hu_float32, .fused = true}, fused},
        {{.accumulator = &hu_float64}, in_float64},
        {{.accumulator = &hu_float64, .fused = true}, in_float64},
        {{.accumulator = &hu_bfloat16}, in_bfloat16},
        {{.accumulator = &hu_float32, .compensation = HU_KAHAN}, kahan},
        {{.accumulator = &hu_float32, .compensation = HU_NEUMAIER}, neumaier},
    };
    for (size_t kind = 0; kind < HU_COUNT(kinds); kind++) {
        hu_order order = kinds[kind].order;
        order.trees = &f->forward;
        order.tree_count = order.outputs_per_tree = 1;
        assert_replay(f, order, kinds[kind].loop);
        int unlike_plain = 0;
        for (int i = 0; i < OUTPUTS; i++)
            unlike_plain += kinds[kind].loop(f, i) != plain(f, i);
        assert_true(kind == 0 || unlike_plain > OUTPUTS / 10);
    }
}

static float four_lanes_on_every_other_three(const fixture *f, int output)
{
    if (output / 3 % 2 == 0)
        return plain(f, output);
    float lanes[4] = {0};
    for (int k = 0; k < TERMS; k++)
        lanes[k % 4] += term(f, output, k);
    return (f->bias + ((lanes[0] + lanes[2]) + (lanes[1] + lanes[3]))) / DIVISOR;
}

static void the_output_index_chooses_the_tree(void **state)
{
    fixture *f = *state;
    hu_tree trees[] = {f->forward, {f->ctx, TERMS}};
    int64_t lanes[4];
    for (int lane = 0; lane < 4; lane++)
        lanes[lane] = hu_tree_chain(&trees[1], lane, 4, TERMS);
    hu_tree_add(&trees[1], (hu_addition){TERMS, hu_tree_halve(&trees[1], lanes, 4)});
    assert_replay(f, (hu_order){trees, 2, 3, &hu_float32}, four_lanes_on_every_other_three);
    hu_tree_free(&trees[1]);
}

static float first_output(fixture *f, hu_order order)
{
    assert_ok(f->ctx, hu_replay(f->ctx, &f->sum, &order, f->output));
    return *(float *)f->output->data;
}

/* The product is a tie, and the sum so far is too small for float64 to keep beside it. */
static void a_fused_step_rounds_once(void **state)
{
    fixture *f = *state;
    memset(f->a[0], 0, sizeof f->a[0]);
    f->bias = 0;
    f->sum.divisor = 1;
    f->a[0][1] = f->b[1] = 0x1.001p0F;
    f->b[0] = 0x1p-45F;
    hu_order order = forward_order(f);
    order.fused = true;
    /* The second is over half a step of float64, and takes the sum to the odd one past the tie. */
    const float nudges[] = {0x1p-45F, 0x1.8p-8F, -0x1p-45F, -0x1.8p-8F};
    for (size_t i = 0; i < 2 * HU_COUNT(nudges); i++) {
        f->ctx->engine = i % 2 ? HU_ENGINE_MPFR : HU_ENGINE_FAST;
        f->a[0][0] = nudges[i / 2];
        assert_true(first_output(f, order) == (nudges[i / 2] > 0 ? 0x1.002002p0F : 0x1.002p0F));
    }
}

static void flushing_takes_subnormal_operands_and_results(void **state)
{
    fixture *f = *state;
    memset(f->a[0], 0, sizeof f->a[0]);
    f->sum.divisor = 1;
    f->b[0] = 1;
    f->forward.additions[TERMS].flushes = true;
    const float cases[][3] = {{0x1p-127F, 0x1p-126F, 0x1p-126F},
                              {0x1p-126F, 0x1p-127F, 0x1p-126F},
                              {0x1p-126F, -0x1.8p-126F, -0.0F}};
    for (size_t i = 0; i < HU_COUNT(cases); i++) {
        f->a[0][0] = cases[i][0];
        f->bias = cases[i][1];
        assert_int_equal(hu_float_bits(first_output(f, forward_order(f))),
                         hu_float_bits(cases[i][2]));
    }
}

static void an_order_that_is_not_a_sum_of_the_terms_is_refused(void **state)
{
    fixture *f = *state;
    hu_order order = forward_order(f);
    const int64_t wrong_operands[] = {HU_ZERO, 2, TERMS + 9, -2, 9999};
    for (size_t i = 0; i < HU_COUNT(wrong_operands); i++) {
        f->forward.additions[3].right = wrong_operands[i];
        assert_int_equal(hu_replay(f->ctx, &f->sum, &order, f->output), HU_INVALID);
    }
    f->forward.additions[3].right = 3;
    f->sum.operands[HU_ROLE_BIAS].data = NULL;
    assert_int_equal(hu_replay(f->ctx, &f->sum, &order, f->output), HU_INVALID);
    f->forward.count--;
    assert_ok(f->ctx, hu_replay(f->ctx, &f->sum, &order, f->output));
    order.fused = true;
    order.compensation = HU_KAHAN;
    assert_int_equal(hu_replay(f->ctx, &f->sum, &order, f->output), HU_INVALID);
    f->sum.term_axes[0].extent--;
    order = forward_order(f);
    assert_int_equal(hu_replay(f->ctx, &f->sum, &order, f->output), HU_INVALID);
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

static void a_sum_that_is_not_plain_is_refused(void **state)
{
    fixture *f = *state;
    const hu_order order = forward_order(f);
    const char *const reasons[] = {"alpha", "transposed", "running"};
    for (int i = 0; i < 3; i++) {
        f->sum.is_scaled = i == 0;
        f->sum.is_transposed = i == 1;
        f->sum.is_running = i == 2;
        assert_int_equal(hu_replay(f->ctx, &f->sum, &order, f->output), HU_UNSUPPORTED);
        assert_non_null(strstr(f->ctx->error, reasons[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(each_kind_of_arithmetic_equals_its_loop),
        WITH_FIXTURE(the_output_index_chooses_the_tree),
        WITH_FIXTURE(a_fused_step_rounds_once),
        WITH_FIXTURE(flushing_takes_subnormal_operands_and_results),
        WITH_FIXTURE(an_order_that_is_not_a_sum_of_the_terms_is_refused),
        WITH_FIXTURE(a_sum_that_is_not_plain_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
