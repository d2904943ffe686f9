/* Data built to sit at the edges of the proofs for pairs, bins and the close survey. */
#include <float.h>
#include <math.h>

#include "oracle/accumulator.h"
#include "oracle/engine.h"
#include "oracle/fast/survey.h"
#include "oracle/fast/tile.h"
#include "tests/support/levels.h"
#include "tests/support/testing.h"

enum { TERMS = 6, LONG = 128, ANY_TIER = HU_TIERS };

/* Float64 terms. A factor or a divisor that is left out is 1. */
typedef struct dot {
    double a[TERMS];
    double b[TERMS];
    int64_t divisor;
    float alpha;
    float beta;
    double bias;
} dot;

typedef enum layout { SHARED_FACTOR, OWN_FACTOR, ONE_LANE, MANY_LANES, LAYOUTS } layout;

/* Every output is the same sum. */
static hu_sum sum_of(const dot *terms, layout how, double factors[2][LONG])
{
    memset(factors, 0, 2 * sizeof *factors);
    for (int k = 0; k < TERMS; k++) {
        const int place = how == ONE_LANE ? k * HU_ROW_MULTIPLE : k;
        factors[0][place] = terms->a[k];
        factors[1][place] = terms->b[k] != 0 ? terms->b[k] : 1;
    }
    hu_sum sum = {.operands = {{factors[0], HU_FLOAT64},
                               {factors[1], HU_FLOAT64},
                               {terms->bias != 0 ? &terms->bias : NULL, HU_FLOAT64}},
                  .divisor = terms->divisor ? terms->divisor : 1,
                  .is_scaled = terms->alpha != 0,
                  .alpha = terms->alpha,
                  .beta = terms->beta};
    hu_sum_add_output_axis(&sum, how == SHARED_FACTOR ? 17 : 9, 0, 0, 0);
    hu_sum_add_term_axis(&sum, how >= ONE_LANE ? LONG : TERMS, 1, 1);
    hu_plan plan;
    hu_plan_sum(&sum, NULL, &plan);
    assert_int_equal(plan.method == HU_PRODUCT, how == SHARED_FACTOR);
    assert_int_equal(hu_tile_runs_along(&plan), how >= ONE_LANE);
    return sum;
}

/* Checks the result in every layout and at every level, and that `tier` is the one that gave it. */
static void assert_gives(dot terms, hu_dtype dtype, double wanted, int tier)
{
    for (int trial = 0; level_at(trial / LAYOUTS); trial++) {
        double factors[2][LONG];
        const hu_sum sum = sum_of(&terms, (layout)(trial % LAYOUTS), factors);
        const int64_t outputs = hu_sum_outputs(&sum);
        hu_context *ctx = context_for(level_at(trial / LAYOUTS), 1);
        hu_tensor *output;
        assert_ok(ctx, hu_tensor_new(ctx, dtype, &(hu_shape){1, {outputs}}, &output));
        hu_tier_counts counts = {{0}};
        assert_ok(ctx, hu_evaluate_fast(ctx, &sum, output, &counts));
        for (int64_t i = 0; i < outputs; i++) {
            const double got = hu_load_real(output->data, dtype, i);
            if (hu_double_bits(got) != hu_double_bits(wanted))
                fail_now("%s, layout %d: %a, not %a", ctx->kernels->name, trial % LAYOUTS, got,
                         wanted);
        }
        assert_true(tier == ANY_TIER || counts.elements[tier] == outputs);
        hu_tensor_free(output);
        hu_context_free(ctx);
    }
}

#define ABOVE_ONE (1 + DBL_EPSILON)

static void pairs_settle_ties_zeros_and_the_errors_of_products(void **state)
{
    (void)state;
    const int tier = HU_TIER_COMPENSATED;
    assert_gives((dot){{1, 0x1p-53}}, HU_FLOAT64, 1, tier);
    assert_gives((dot){{3, 0x9p-53}, .divisor = 3}, HU_FLOAT64, 1 + 0x1p-51, tier);
    assert_gives((dot){{1, -1}, .divisor = -3}, HU_FLOAT64, 0.0, tier);
    assert_gives((dot){{1, -1}, .alpha = -3}, HU_FLOAT32, 0.0, tier);
    assert_gives((dot){{ABOVE_ONE, -1 - 0x1p-51}, {ABOVE_ONE}}, HU_FLOAT64, 0x1p-104, tier);
    assert_gives((dot){{-3}, .alpha = 1, .beta = 3, .bias = ABOVE_ONE}, HU_FLOAT64, 0x3p-52, tier);
    assert_gives((dot){{ABOVE_ONE}, .alpha = 3, .beta = 1, .bias = -3}, HU_FLOAT64, 0x3p-52, tier);
}

static void what_a_pair_drops_still_decides_a_tie(void **state)
{
    (void)state;
    const int tier = HU_TIER_ACCUMULATOR;
    assert_gives((dot){{1, 0x1p-53, 0x1p-200}}, HU_FLOAT64, ABOVE_ONE, tier);
    assert_gives((dot){{1, 0x3p-53, -0x1p-200}}, HU_FLOAT64, ABOVE_ONE, tier);
    assert_gives((dot){{0x1p200, 0x1p100, 1, -0x1p100, -0x1p200}}, HU_FLOAT64, 1, tier);
    assert_gives((dot){{0x1p200, 0x1p100, 1, -0x1p100, -0x1p200, 0x1p50}, .alpha = 0x1p100F},
                 HU_FLOAT64, 0x1p150 + 0x1p100, tier);
}

/* All that is left of the first two terms is the product's error, 2^-104 of it. */
static void a_product_that_underflows_still_decides_a_tie(void **state)
{
    (void)state;
    for (int e = -950; e > -1023; e--)
        assert_gives((dot){{ABOVE_ONE, ldexp(-1 - 0x1p-51, e), 1, 0x1p-53}, {ldexp(ABOVE_ONE, e)}},
                     HU_FLOAT64, ABOVE_ONE, HU_TIER_ACCUMULATOR);
    assert_gives((dot){{1, 0x1p-53, 0x1p-600}, {1, 1, 0x1p-600}}, HU_FLOAT64, ABOVE_ONE,
                 HU_TIER_ACCUMULATOR);
    assert_gives((dot){{-0x1p-600}, {0x1p-600}}, HU_FLOAT64, -0.0, HU_TIER_ACCUMULATOR);
}

static void a_slack_that_underflows_still_decides_a_tie(void **state)
{
    (void)state;
    assert_gives((dot){{0x1p149, 0x1p96, 0x1p-950}, .alpha = 0x1p-149F}, HU_FLOAT64, ABOVE_ONE,
                 HU_TIER_ACCUMULATOR);
    assert_gives((dot){{0x1p48, 0x1p-5, 0x1p-1074}, .divisor = INT64_C(1) << 48}, HU_FLOAT64,
                 ABOVE_ONE, HU_TIER_ACCUMULATOR);
}

static void what_a_division_leaves_still_decides_a_tie(void **state)
{
    (void)state;
    const int64_t divisors[] = {3, 49, (1 << 30) - 1, (1 << 30) + 1, (INT64_C(1) << 48) - 1};
    for (size_t i = 0; i < sizeof divisors / sizeof *divisors; i++) {
        const double d = (double)divisors[i];
        for (int e = -100; e > -112; e--)
            assert_gives((dot){{d, d * 0x1p-53, ldexp(1, ilogb(d) + e)}, .divisor = divisors[i]},
                         HU_FLOAT64, ABOVE_ONE, ANY_TIER);
    }
}

static void a_narrow_result_is_not_rounded_twice(void **state)
{
    (void)state;
    const hu_dtype dtypes[] = {HU_FLOAT32, HU_FLOAT16, HU_BFLOAT16};
    for (int i = 0; i < 6; i++) {
        const double s = i % 2 ? -1 : 1;
        const double half = s * hu_unit_roundoff(hu_dtype_format(dtypes[i / 2]));
        const int tier = HU_TIER_COMPENSATED;
        assert_gives((dot){{s, half, s * 0x1p-80}}, dtypes[i / 2], s + 2 * half, tier);
        assert_gives((dot){{s, 3 * half, -s * 0x1p-80}}, dtypes[i / 2], s + 2 * half, tier);
        assert_gives((dot){{s, 3 * half}}, dtypes[i / 2], s + 4 * half, tier);
        assert_gives((dot){{s * 0x1p1000}}, dtypes[i / 2], s * INFINITY, HU_TIER_ACCUMULATOR);
    }
}

static void what_overflows_on_the_way_is_left_open(void **state)
{
    (void)state;
    assert_gives((dot){{DBL_MAX, DBL_MAX, -DBL_MAX}}, HU_FLOAT64, DBL_MAX, ANY_TIER);
    assert_gives((dot){{DBL_MAX, DBL_MAX}, .divisor = 2}, HU_FLOAT64, DBL_MAX, ANY_TIER);
    assert_gives((dot){{DBL_MAX, 0x1p970}}, HU_FLOAT64, INFINITY, ANY_TIER);
    assert_gives((dot){{DBL_MAX, 0x1p970, -1}}, HU_FLOAT64, DBL_MAX, ANY_TIER);
    assert_gives((dot){{0x1p600, 1, -0x1p600}, {0x1p600, 1, 0x1p600}}, HU_FLOAT64, 1, ANY_TIER);
    assert_gives((dot){{ABOVE_ONE * 0x1p1000, -1 - 0x1p-51}, {ABOVE_ONE * 0x1p-1000}}, HU_FLOAT64,
                 0x1p-104, ANY_TIER);
    assert_gives((dot){{1, -INFINITY}}, HU_FLOAT64, -INFINITY, HU_TIER_ACCUMULATOR);
}

/* Fills bins with copies of one term, and gives what they are then off by. */
static double error_of_bins(const hu_kernels *level, double term, int rows, int calls)
{
    _Alignas(64) double terms[HU_MOST_COLUMN_TERMS][HU_ROW_MULTIPLE] = {{0}};
    _Alignas(64) double bins[HU_BINS][HU_ROW_MULTIPLE] = {{0}};
    const int column = rows % HU_ROW_MULTIPLE;
    for (int k = 0; k < rows; k++)
        terms[k][column] = term;
    for (int call = 0; call < calls; call++)
        level->words->add_to_bins(
            &(hu_term_columns){{*terms, rows, HU_ROW_MULTIPLE, HU_ROW_MULTIPLE}},
            &(hu_matrix){*bins, HU_BINS, HU_ROW_MULTIPLE, HU_ROW_MULTIPLE});
    hu_accumulator error;
    hu_accumulator_clear(&error);
    for (int bin = 0; bin < HU_BINS; bin++)
        hu_accumulate(&error, bins[bin][column], 1);
    hu_accumulate(&error, isnan(term) ? 0 : term, -rows * calls);
    return hu_accumulator_value(&error, 1, 0);
}

#define FULL_PRODUCT ((double)0x1.fffffep0F * 0x1.fffffep0F / 2) /* of 48 bits, just under 2 */

static void bins_hold_every_bit_at_every_exponent(void **state)
{
    (void)state;
    for (int level = 0; level_at(level); level++) {
        for (int e = -298; e < 256; e++) {
            const double term = ldexp(e < -251 ? 1 : FULL_PRODUCT, e);
            assert_true(error_of_bins(level_at(level), term, HU_MOST_COLUMN_TERMS, 1) == 0);
            assert_true(error_of_bins(level_at(level), -term, 1 + (e & 63), 2) == 0);
        }
        assert_true(isnan(error_of_bins(level_at(level), NAN, 1, 1)));
    }
}

/* Each term is an odd number of units, nearly as many as one may bring to a bin. */
static void bins_carry_in_a_long_sum(void **state)
{
    (void)state;
    for (int level = 0; level_at(level); level++)
        for (int unit = HU_LAST_BIN_EXPONENT; unit < 200; unit += 6 * HU_BIN_BITS)
            assert_true(error_of_bins(level_at(level), ldexp(0x1p39 - 1, unit), 63, 600) == 0);
}

static void limbs_that_are_not_read_can_break_a_tie(void **state)
{
    (void)state;
    for (int trial = 0; trial < 2000; trial++) {
        const int64_t divisor = (int64_t[]){1, 1 << 30, (INT64_C(1) << 48) - 1}[trial % 3];
        const double size = ldexp((double)divisor, trial % 32);
        hu_accumulator total;
        hu_accumulator_clear(&total);
        hu_accumulate(&total, size, 1);
        hu_accumulate(&total, size, trial % 5 < 2 ? 0x1p-53 : 0x3p-53);
        hu_accumulate(&total, size, ldexp(trial % 5 < 2 ? 1 : -1, -54 - trial / 10));
        assert_true(hu_accumulator_value(&total, divisor, -(trial % 32)) == ABOVE_ONE);
    }
}

static void keep_first(void *shared, int worker, const hu_surveyed *outputs)
{
    (void)worker;
    memcpy(shared,
           (double[]){outputs->sums[0], outputs->lows[0], outputs->magnitudes[0],
                      outputs->nonzeros[0]},
           4 * sizeof(double));
}

/* `wanted` is the sum, its low word, the magnitude and the count; or only a NaN. */
static void assert_surveyed(dot terms, const double *wanted)
{
    for (int trial = 0; level_at(trial / LAYOUTS); trial++) {
        double factors[2][LONG];
        double got[4] = {0};
        const hu_sum sum = sum_of(&terms, (layout)(trial % LAYOUTS), factors);
        hu_context *ctx = context_for(level_at(trial / LAYOUTS), 1);
        assert_ok(ctx, hu_survey_closely(ctx, &sum, keep_first, got));
        for (int i = 0; i < 4 && !isnan(*wanted); i++)
            assert_true(got[i] == wanted[i]);
        assert_int_equal(!isnan(*got), !isnan(*wanted));
        hu_context_free(ctx);
    }
}

static void a_close_survey_vouches_only_for_its_range(void **state)
{
    (void)state;
    const double none = NAN;
    assert_surveyed((dot){{0}}, (double[4]){0});
    assert_surveyed((dot){{4, -1, 0x1p-70}, .divisor = -2, .bias = 1},
                    (double[]){-2, -0x1p-71, 5, 3});
    assert_surveyed((dot){{4, -1, 0x1p-70}, .alpha = -2, .beta = 3, .bias = 1},
                    (double[]){-3, -0x1p-69, 10, 3});
    assert_surveyed((dot){{4}, .alpha = 1, .beta = 0x1p-100F, .bias = 0x1p-1000},
                    (double[]){4, 0, 4, 2});
    assert_surveyed((dot){{0x1p901, -0x1p901}}, &none);
    assert_surveyed((dot){{0x1p-890}, .divisor = 1 << 20}, &none);
    assert_surveyed((dot){{0x1p-600}, {0x1p-600}}, &none);
    assert_surveyed((dot){{ABOVE_ONE * 0x1p-990}, {ABOVE_ONE}, .alpha = 0x1p120F}, &none);
    assert_surveyed((dot){{1, INFINITY}}, &none);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_settle_ties_zeros_and_the_errors_of_products),
        cmocka_unit_test(what_a_pair_drops_still_decides_a_tie),
        cmocka_unit_test(a_product_that_underflows_still_decides_a_tie),
        cmocka_unit_test(a_slack_that_underflows_still_decides_a_tie),
        cmocka_unit_test(what_a_division_leaves_still_decides_a_tie),
        cmocka_unit_test(a_narrow_result_is_not_rounded_twice),
        cmocka_unit_test(what_overflows_on_the_way_is_left_open),
        cmocka_unit_test(bins_hold_every_bit_at_every_exponent),
        cmocka_unit_test(bins_carry_in_a_long_sum),
        cmocka_unit_test(limbs_that_are_not_read_can_break_a_tie),
        cmocka_unit_test(a_close_survey_vouches_only_for_its_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
