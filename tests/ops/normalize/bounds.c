/* Every enclosure holds the exact value. Each test also shows how much of the radius its data uses,
 * so that a radius smaller by that factor would fail it. */
#include <math.h>

#include "ops/node.h"
#include "ops/normalize/norm_pairs.h"
#include "ops/normalize/wide_exp.h"
#include "oracle/base/random.h"
#include "oracle/elementary/kernels.h"
#include "tests/support/levels.h"
#include "tests/support/testing.h"

enum { LENGTH = 256, BITS = 400, SEEDS = 24 };

/* Just under half the spacing of doubles above 1: a sum that has reached 1 loses it. */
#define LOST (0.999 * 0x1p-53)

static double uniform(hu_random *random)
{
    return (double)(hu_random_next(random) >> 11) * 0x1p-53;
}

/* What the operator handed to the rounding test. */
static struct {
    const hu_elementary_kernels *real;
    double low[LENGTH];
    double high[LENGTH];
    int64_t count;
} seen;

static int64_t record(const double *low, const double *high, double widening, int64_t count,
                      hu_dtype dtype, void *output, int64_t *open)
{
    assert_true(widening == 0 && seen.count + count <= LENGTH);
    memcpy(seen.low + seen.count, low, (size_t)count * sizeof *low);
    memcpy(seen.high + seen.count, high, (size_t)count * sizeof *high);
    seen.count += count;
    return seen.real->settle(low, high, widening, count, dtype, output, open);
}

/* A row of float64 values, with the operands that are scalars. Epsilon is 0. */
typedef struct problem {
    const char *op;
    int output;
    double x[LENGTH];
    int operand_count;
    double operands[4];
    mpfr_t exact[LENGTH];
} problem;

static void record_enclosures(problem *p, const hu_kernels *level)
{
    hu_kernels kernels = *level;
    hu_elementary_kernels elementary = *level->elementary;
    seen.real = level->elementary;
    seen.count = 0;
    elementary.settle = record;
    kernels.elementary = &elementary;
    hu_context *ctx = context_for(&kernels, 1);

    hu_tensor views[HU_MAX_INPUTS] = {
        {.dtype = HU_FLOAT64, .shape = {1, {LENGTH}}, .strides = {1}, .data = p->x}};
    hu_tensor *inputs[HU_MAX_INPUTS] = {views};
    for (int i = 1; i <= p->operand_count; i++) {
        views[i] = (hu_tensor){.dtype = HU_FLOAT64, .shape = {1, {1}}, .data = &p->operands[i - 1]};
        inputs[i] = &views[i];
    }
    hu_node node = {.op = hu_op_named(p->op),
                    .output_count = p->output + 1,
                    .has_out_dtype = true,
                    .out_dtype = HU_FLOAT32};
    if (hu_op_attribute_named(node.op, "epsilon") == 0)
        node.attributes[0].is_set = true;
    hu_meaning meaning;
    hu_tensor *y;
    hu_tier_counts counts = {{0}};
    assert_ok(ctx, hu_node_infer(ctx, &node, inputs, p->output, &meaning));
    assert_ok(ctx, hu_evaluate(ctx, &meaning, &y, &counts));
    assert_int_equal(seen.count, hu_shape_elements(&y->shape));
    hu_tensor_free(y);
    hu_context_free(ctx);
}

/* How far `exact` is from the middle of an interval, where 1 is an end. */
static double share_of_radius(const mpfr_t exact, const mpfr_t low, const mpfr_t high)
{
    MPFR_DECL_INIT(above, 53);
    MPFR_DECL_INIT(width, 53);
    assert_true(mpfr_lessequal_p(low, exact) && mpfr_lessequal_p(exact, high));
    mpfr_sub(above, exact, low, MPFR_RNDN);
    mpfr_sub(width, high, low, MPFR_RNDN);
    mpfr_div(above, above, width, MPFR_RNDN);
    return fabs(2 * mpfr_get_d(above, MPFR_RNDN) - 1);
}

typedef void fill_fn(hu_random *random, problem *p);

/* Fails unless the exact values lie in their enclosures, and at each level one goes `reach` of the
 * way from the middle to an end. */
static void check(const char *op, int output, fill_fn *fill, void (*solve)(problem *), double reach)
{
    static problem p;
    MPFR_DECL_INIT(low, 53);
    MPFR_DECL_INIT(high, 53);
    double used[MOST_LEVELS] = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        hu_random random = {seed};
        p = (problem){op, output, .operands = {1}};
        for (int j = 0; j < LENGTH; j++)
            mpfr_init2(p.exact[j], BITS);
        fill(&random, &p);
        solve(&p);
        for (int level = 0; level_at(level); level++) {
            record_enclosures(&p, level_at(level));
            for (int64_t j = 0; j < seen.count; j++) {
                mpfr_set_d(low, seen.low[j], MPFR_RNDN);
                mpfr_set_d(high, seen.high[j], MPFR_RNDN);
                used[level] = fmax(used[level], share_of_radius(p.exact[j], low, high));
            }
        }
        for (int j = 0; j < LENGTH; j++)
            mpfr_clear(p.exact[j]);
    }
    for (int level = 0; level_at(level); level++)
        if (used[level] < reach)
            fail_now("%s at %s uses only %.2f of its radius", op, level_at(level)->name,
                     used[level]);
}

static void solve_softmax(problem *p)
{
    MPFR_DECL_INIT(total, BITS);
    mpfr_set_zero(total, 1);
    for (int j = 0; j < LENGTH; j++) {
        mpfr_set_d(p->exact[j], p->x[j], MPFR_RNDN);
        mpfr_exp(p->exact[j], p->exact[j], MPFR_RNDN);
        mpfr_add(total, total, p->exact[j], MPFR_RNDN);
    }
    for (int j = 0; j < LENGTH; j++)
        mpfr_div(p->exact[j], p->exact[j], total, MPFR_RNDN);
}

static void solve_log_softmax(problem *p)
{
    solve_softmax(p);
    for (int j = 0; j < LENGTH; j++)
        mpfr_log(p->exact[j], p->exact[j], MPFR_RNDN);
}

/* Leaves x - mean in `exact`. */
static void sum_squares(problem *p, const mpfr_t mean, mpfr_t squares)
{
    mpfr_set_zero(squares, 1);
    for (int j = 0; j < LENGTH; j++) {
        mpfr_d_sub(p->exact[j], p->x[j], mean, MPFR_RNDN);
        mpfr_fma(squares, p->exact[j], p->exact[j], squares, MPFR_RNDN);
    }
}

static void solve_l2(problem *p)
{
    MPFR_DECL_INIT(zero, 53);
    MPFR_DECL_INIT(squares, BITS);
    mpfr_set_zero(zero, 1);
    sum_squares(p, zero, squares);
    mpfr_sqrt(p->exact[0], squares, MPFR_RNDN);
}

static void solve_norm(problem *p)
{
    MPFR_DECL_INIT(mean, BITS);
    MPFR_DECL_INIT(inverse, BITS);
    mpfr_set_d(mean, p->operands[2], MPFR_RNDN);
    for (int j = 0; j < LENGTH && strcmp(p->op, "layer_norm") == 0; j++)
        mpfr_add_d(mean, mean, p->x[j] / LENGTH, MPFR_RNDN);
    sum_squares(p, mean, inverse);
    mpfr_div_ui(inverse, inverse, LENGTH, MPFR_RNDN);
    if (p->operand_count == 4)
        mpfr_set_d(inverse, p->operands[3], MPFR_RNDN);
    mpfr_rec_sqrt(inverse, inverse, MPFR_RNDN);
    for (int j = 0; j < LENGTH; j++) {
        mpfr_mul(p->exact[j], p->exact[j], inverse, MPFR_RNDN);
        mpfr_mul_d(p->exact[j], p->exact[j], p->operands[0], MPFR_RNDN);
        mpfr_add_d(p->exact[j], p->exact[j], p->operands[1], MPFR_RNDN);
    }
    if (p->output == HU_NORM_INVERSE_DEVIATION)
        mpfr_set(p->exact[0], inverse, MPFR_RNDN);
}

/* A sum has 8 parts, and starts them anew every 128 terms. */
static bool starts_a_part(int j)
{
    return j % 128 < 8;
}

/* The differences from the top are large, and are no doubles. */
static void fill_scores(hu_random *random, problem *p)
{
    for (int j = 0; j < LENGTH; j++)
        p->x[j] = j == 0 ? uniform(random) : -100 * uniform(random);
}

static void fill_lost_terms(hu_random *random, problem *p, double size)
{
    for (int j = 0; j < LENGTH; j++)
        p->x[j] = log(size * (starts_a_part(j) ? 1 + uniform(random) / 64 : LOST));
    p->x[LENGTH - 1] = 0;
}

static void fill_lost_beside_large(hu_random *random, problem *p)
{
    fill_lost_terms(random, p, 0x1p-1);
}

static void fill_lost_beside_small(hu_random *random, problem *p)
{
    fill_lost_terms(random, p, 0x1p-10);
}

static void fill_lost_squares(hu_random *random, problem *p)
{
    for (int j = 0; j < LENGTH; j++)
        p->x[j] = (j % 2 ? -1 : 1) * (starts_a_part(j) ? 1 + uniform(random) / 64 : sqrt(LOST));
}

static void fill_lost_mean(hu_random *random, problem *p)
{
    const double size = 1 + uniform(random) / 64;
    for (int j = 0; j < LENGTH; j++)
        p->x[j] = !starts_a_part(j) ? LOST : j % 2 ? -size : size;
}

static void fill_far_from_zero(hu_random *random, problem *p)
{
    const double mean = ldexp(uniform(random), (int)hu_random_below(random, 50));
    for (int j = 0; j < LENGTH; j++)
        p->x[j] = mean + uniform(random);
    p->operand_count = 2;
    p->operands[0] = uniform(random) - 0.5;
    p->operands[1] = uniform(random) - 0.5;
}

static void fill_given(hu_random *random, problem *p)
{
    for (int j = 0; j < LENGTH; j++)
        p->x[j] = 8 * uniform(random) / 3;
    p->operand_count = 4;
    for (int i = 0; i < 4; i++)
        p->operands[i] = (1 + uniform(random)) / 3;
    p->operands[1] *= -1;
}

static void fill_large_bias(hu_random *random, problem *p)
{
    fill_given(random, p);
    p->operands[1] *= 1000;
}

static void shares_lie_in_their_enclosures(void **state)
{
    (void)state;
    check("softmax", 0, fill_scores, solve_softmax, 0.05);
    check("softmax", 0, fill_lost_beside_large, solve_softmax, 0.33);
}

static void log_shares_lie_in_their_enclosures(void **state)
{
    (void)state;
    check("log_softmax", 0, fill_scores, solve_log_softmax, 0.33);
    check("log_softmax", 0, fill_lost_beside_small, solve_log_softmax, 0.25);
}

static void norms_lie_in_their_enclosures(void **state)
{
    (void)state;
    check("reduce_l2", 0, fill_lost_squares, solve_l2, 0.5);
}

static void standardized_values_lie_in_their_enclosures(void **state)
{
    (void)state;
    check("layer_norm", 0, fill_lost_mean, solve_norm, 0.4);
    check("layer_norm", 0, fill_far_from_zero, solve_norm, 0.15);
    check("layer_norm", HU_NORM_INVERSE_DEVIATION, fill_lost_squares, solve_norm, 0.3);
    check("rms_norm", 0, fill_lost_squares, solve_norm, 0.3);
    check("batch_norm", 0, fill_given, solve_norm, 0.3);
    check("batch_norm", 0, fill_large_bias, solve_norm, 0.2);
}

static void wide_exponentials_keep_their_bound(void **state)
{
    (void)state;
    MPFR_DECL_INIT(exact, BITS);
    MPFR_DECL_INIT(low, 128);
    MPFR_DECL_INIT(high, 128);
    hu_exp_series series;
    hu_exp_series_init(&series);
    hu_random random = {1};
    double used = 0;
    for (int i = 0; i < 8000; i++) {
        const double top = ldexp(uniform(&random) - 0.5, -(int)hu_random_below(&random, 130));
        const double x = top - ldexp(1500 * uniform(&random), i % 2 ? 0 : -(i % 140));
        hu_enclose_wide_exp(&series, x, top, low, high);
        mpfr_set_d(exact, x, MPFR_RNDN);
        mpfr_sub_d(exact, exact, top, MPFR_RNDN);
        mpfr_exp(exact, exact, MPFR_RNDN);
        const double share = share_of_radius(exact, low, high);
        used = mpfr_zero_p(low) ? used : fmax(used, share);
    }
    assert_true(used > 0.2);
}

/* With batch_norm's operands, of which the mean has a second part. */
static double share_of_paired_radius(const problem *p, double mean_low, hu_exact_norm *exact)
{
    MPFR_DECL_INIT(y, BITS);
    MPFR_DECL_INIT(low, BITS);
    MPFR_DECL_INIT(high, BITS);
    mpfr_set_d(exact->total, mean_low, MPFR_RNDN);
    mpfr_div_ui(exact->total, exact->total, 3, MPFR_RNDN);
    mpfr_add_d(exact->total, exact->total, p->operands[2], MPFR_RNDN);
    mpfr_set_d(exact->radicand, p->operands[3], MPFR_RNDN);
    mpfr_sqrt(exact->root, exact->radicand, MPFR_RNDN);
    hu_paired_norm paired;
    assert_true(hu_paired_norm_of(exact, &paired));
    double used = 0;
    for (int j = 0; j < LENGTH; j++) {
        double radius;
        const hu_pair got =
            hu_paired_norm_at(&paired, p->x[j], p->operands[0], p->operands[1], &radius);
        mpfr_d_sub(y, p->x[j], exact->total, MPFR_RNDN);
        mpfr_div(y, y, exact->root, MPFR_RNDN);
        mpfr_mul_d(y, y, p->operands[0], MPFR_RNDN);
        mpfr_add_d(y, y, p->operands[1], MPFR_RNDN);
        mpfr_sub_d(y, y, got.high, MPFR_RNDN);
        mpfr_set_d(low, got.low - radius, MPFR_RNDN);
        mpfr_set_d(high, got.low + radius, MPFR_RNDN);
        used = fmax(used, share_of_radius(y, low, high));
    }
    return used;
}

static void paired_values_keep_their_bound(void **state)
{
    (void)state;
    static problem p;
    hu_exact_norm exact = {.n = 1};
    mpfr_inits2(BITS, exact.total, exact.radicand, exact.root, exact.numerator, exact.term, NULL);
    for (int far = 0; far < 2; far++) {
        double used = 0;
        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            hu_random random = {seed};
            fill_given(&random, &p);
            p.operands[2] += far * 0x1p40;
            for (int j = 0; j < LENGTH; j++)
                p.x[j] += far * 0x1p40;
            used = fmax(used, share_of_paired_radius(&p, uniform(&random), &exact));
        }
        assert_true(used > (far ? 0.125 : 0.08));
    }
    hu_exact_norm_clear(&exact);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_lie_in_their_enclosures),
        cmocka_unit_test(log_shares_lie_in_their_enclosures),
        cmocka_unit_test(norms_lie_in_their_enclosures),
        cmocka_unit_test(standardized_values_lie_in_their_enclosures),
        cmocka_unit_test(wide_exponentials_keep_their_bound),
        cmocka_unit_test(paired_values_keep_their_bound),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    mpfr_free_cache();
    return failures;
}
