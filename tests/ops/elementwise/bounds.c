/* The claims of oracle/elementary/, one by one, at each CPU level. */
#include "oracle/elementary/erfc_polynomial.h"
#include "oracle/elementary/formula.h"
#include "tests/ops/elementwise/samples.h"
#include "tests/support/levels.h"
#include "tests/support/testing.h"

/* Odd, so that every kernel has a last vector to fill out. */
enum { LENGTH = 1001, PRECISION = 128 };

static void ties_follow_the_sticky_bit(void **state)
{
    (void)state;
    static const struct {
        double tie;
        uint64_t below;
    } ties[] = {{0x1.000001p0, 0x3f800000},
                {0x1.000003p0, 0x3f800001},
                {0x1p-150, 0},
                {0x3p-150, 1},
                {0x1.ffffffp127, 0x7f7fffff}};
    MPFR_DECL_INIT(tie, 200);
    MPFR_DECL_INIT(above, 200);
    for (size_t i = 0; i < HU_COUNT(ties); i++) {
        const uint64_t below = ties[i].below;
        uint64_t bits;
        mpfr_set_d(tie, ties[i].tie, MPFR_RNDN);
        mpfr_set(above, tie, MPFR_RNDN);
        mpfr_nextabove(above);
        assert_int_equal(hu_round_mpfr(&hu_float32, tie, 0), below + (below & 1));
        assert_int_equal(hu_round_mpfr(&hu_float32, tie, 1), below);
        assert_int_equal(hu_round_mpfr(&hu_float32, tie, -1), below + 1);
        assert_int_equal(hu_round_mpfr(&hu_float32, above, 1), below + 1);
        assert_int_equal(hu_round_enclosure(&hu_float32, tie, above, false, &bits), below & 1);
        assert_true(hu_round_enclosure(&hu_float32, tie, above, true, &bits));
        assert_int_equal(bits, below + 1);
        mpfr_neg(tie, tie, MPFR_RNDN);
        assert_int_equal(hu_round_mpfr(&hu_float32, tie, -1), 0x80000000 | below);
    }
}

static void
check_array_function(void (*function)(const hu_kernels *, const double *, int64_t, double *),
                     int (*exact)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t), double error, const double *x)
{
    double y[MOST_LEVELS][LENGTH] = {{0}};
    for (int level = 0; level_at(level); level++)
        function(level_at(level), x, LENGTH, y[level]);
    MPFR_DECL_INIT(wanted, PRECISION);
    MPFR_DECL_INIT(difference, PRECISION);
    for (int i = 0; i < LENGTH; i++) {
        mpfr_set_d(wanted, x[i], MPFR_RNDN);
        exact(wanted, wanted, MPFR_RNDN);
        for (int level = 0; level_at(level); level++) {
            mpfr_sub_d(difference, wanted, y[level][i], MPFR_RNDN);
            mpfr_div_d(difference, difference, error, MPFR_RNDN);
            if (mpfr_nan_p(difference) || mpfr_cmpabs(difference, wanted) > 0)
                fail_now("%s: %a gives %a", level_at(level)->name, x[i], y[level][i]);
        }
    }
}

static void the_array_functions_keep_their_bounds(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 30; seed++) {
        hu_random random = {seed};
        double x[LENGTH];
        for (int i = 0; i < LENGTH; i++)
            x[i] = fmin(709,
                        fmax(-708, number_of(&random, 53, between(&random, i % 9 ? -3 : -60, 9))));
        check_array_function(hu_exp_doubles, mpfr_exp, HU_EXP_ERROR, x);
        for (int i = 0; i < LENGTH; i++)
            x[i] = fabs(
                number_of(&random, 53, between(&random, i % 9 ? -4 : -1020, i % 9 ? 2 : 1023)));
        check_array_function(hu_log1p_doubles, mpfr_log1p, HU_LOG1P_ERROR, x);
    }
}

static void the_array_functions_have_the_stated_ends(void **state)
{
    (void)state;
    for (int level = 0; level_at(level); level++) {
        double x[] = {0, -708.01, -1e300, -INFINITY, 709.01, INFINITY, NAN};
        const double exponentials[] = {1, 0, 0, 0, INFINITY, INFINITY};
        hu_exp_doubles(level_at(level), x, HU_COUNT(x), x);
        assert_memory_equal(x, exponentials, sizeof exponentials);
        assert_true(isnan(x[6]));
        double y[] = {0, INFINITY, NAN};
        const double logarithms[] = {0, INFINITY};
        hu_log1p_doubles(level_at(level), y, HU_COUNT(y), y);
        assert_memory_equal(y, logarithms, sizeof logarithms);
        assert_true(isnan(y[2]));
    }
}

/* Calls `check` for the tie above each 16-bit value, and above seeded float32 values. */
static void for_each_tie(void (*check)(const hu_kernels *kernels, hu_dtype dtype, double tie))
{
    static const hu_dtype dtypes[] = {HU_FLOAT16, HU_BFLOAT16, HU_FLOAT32};
    hu_random random = {1};
    for (size_t type = 0; type < HU_COUNT(dtypes); type++) {
        const hu_format *format = hu_dtype_format(dtypes[type]);
        for (uint64_t i = 0; i < 0x8000; i++) {
            const double value =
                hu_decode(format, format == &hu_float32 ? hu_random_next(&random) >> 33 : i);
            for (int level = 0; isfinite(value) && level_at(level); level++)
                check(level_at(level), dtypes[type], value + hu_spacing_at(format, value) / 2);
        }
    }
}

static void check_stored(const hu_kernels *kernels, hu_dtype dtype, double tie)
{
    const double values[] = {
        tie, -tie, nextafter(tie, 0), nextafter(tie, INFINITY), tie * 1e280, -tie * 1e-280, -NAN};
    uint32_t output[HU_COUNT(values)];
    hu_store_doubles(kernels, values, HU_COUNT(values), dtype, output);
    for (size_t i = 0; i < HU_COUNT(values); i++)
        if (hu_load_bits(output, hu_dtype_size(dtype), (int64_t)i) !=
            hu_encode(hu_dtype_format(dtype), values[i]))
            fail_now("%s: %a as %s", kernels->name, values[i], hu_dtype_name(dtype));
}

static void ties_and_their_neighbours_are_stored_as_hu_encode_does(void **state)
{
    (void)state;
    for_each_tie(check_stored);
}

static void check_settled(const hu_kernels *kernels, hu_dtype dtype, double tie)
{
    const double below = nextafter(tie, 0);
    const double low[] = {below, below, NAN, below, -1e-300};
    const double high[] = {below, nextafter(tie, INFINITY), NAN, NAN, 1e-300};
    uint32_t output[HU_COUNT(low)];
    int64_t open[HU_COUNT(low)];
    assert_int_equal(hu_settle_intervals(kernels, low, high, 5, dtype, output, open), 4);
    assert_int_equal(open[0], 1);
    assert_int_equal(hu_load_bits(output, hu_dtype_size(dtype), 0),
                     hu_encode(hu_dtype_format(dtype), below));
    const double near[] = {tie * (1 + 0x1p-39), tie * (1 + 0x1p-40), tie * (1 - 0x1p-40)};
    assert_int_equal(hu_settle_near(kernels, near, 0x1p-40, 3, dtype, output, open), 2);
    assert_int_equal(open[0], 1);
}

static void an_interval_across_a_tie_stays_open(void **state)
{
    (void)state;
    for_each_tie(check_settled);
}

/* The proof carries 2^-50 at these 81 Chebyshev points over to 2^-48 everywhere. */
static void the_erfc_polynomial_is_within_its_bound(void **state)
{
    (void)state;
    MPFR_DECL_INIT(w, PRECISION);
    MPFR_DECL_INIT(t, PRECISION);
    MPFR_DECL_INIT(wanted, PRECISION);
    MPFR_DECL_INIT(got, PRECISION);
    for (unsigned point = 0; point <= 80; point++) {
        mpfr_const_pi(w, MPFR_RNDN);
        mpfr_mul_ui(w, w, point, MPFR_RNDN);
        mpfr_div_ui(w, w, 80, MPFR_RNDN);
        mpfr_cos(w, w, MPFR_RNDN);
        mpfr_d_sub(wanted, 1.5, w, MPFR_RNDN);
        mpfr_d_div(wanted, 7.5, wanted, MPFR_RNDN);
        mpfr_sub_ui(t, wanted, 3, MPFR_RNDN);
        mpfr_erfc(got, t, MPFR_RNDN);
        mpfr_mul(wanted, wanted, got, MPFR_RNDN);
        mpfr_sqr(t, t, MPFR_RNDN);
        mpfr_exp(t, t, MPFR_RNDN);
        mpfr_mul(wanted, wanted, t, MPFR_RNDN);
        mpfr_set_zero(got, 1);
        for (size_t i = HU_COUNT(hu_erfc_polynomial); i-- > 0;) {
            mpfr_mul(got, got, w, MPFR_RNDN);
            mpfr_add_d(got, got, hu_erfc_polynomial[i], MPFR_RNDN);
        }
        mpfr_sub(got, got, wanted, MPFR_RNDN);
        assert_true(fabs(mpfr_get_d(got, MPFR_RNDA)) <= 0x1p-50);
    }
}

static double defined(hu_formula formula, double x, double y)
{
    MPFR_DECL_INIT(first, 53);
    MPFR_DECL_INIT(second, 53);
    mpfr_set_d(first, x, MPFR_RNDN);
    mpfr_set_d(second, y, MPFR_RNDN);
    const mpfr_srcptr operands[HU_MAX_OPERANDS] = {first, second};
    uint64_t bits;
    assert_true(hu_define(formula, operands, &hu_float64, &bits));
    return hu_double_from_bits(bits);
}

/* The operand is the logit of the tie above 3/4, rounded in `mode` to `precision` bits. */
static bool sigmoid_near_a_tie(mpfr_prec_t precision, mpfr_rnd_t mode, uint64_t *bits)
{
    const double tie = 0.75 + 0x1p-25;
    MPFR_DECL_INIT(odds, 2 * (mpfr_prec_t)HU_EXACT_BITS);
    mpfr_set_d(odds, tie, MPFR_RNDN);
    mpfr_div_d(odds, odds, 1 - tie, MPFR_RNDN);
    mpfr_t x;
    mpfr_init2(x, precision);
    mpfr_log(x, odds, mode);
    const bool is_decided =
        hu_define(HU_SIGMOID, (mpfr_srcptr[HU_MAX_OPERANDS]){x}, &hu_float32, bits);
    mpfr_clear(x);
    return is_decided;
}

static void the_precision_rises_to_its_cap_and_no_further(void **state)
{
    (void)state;
    uint64_t bits;
    assert_true(sigmoid_near_a_tie(1000, MPFR_RNDD, &bits));
    assert_int_equal(bits, hu_float_bits(0.75F));
    assert_true(sigmoid_near_a_tie(1000, MPFR_RNDU, &bits));
    assert_int_equal(bits, hu_float_bits(0.75F) + 1);
    assert_false(sigmoid_near_a_tie(HU_EXACT_BITS, MPFR_RNDD, &bits));
}

/* Returns how many values were not NaN. */
static int check_kernel(hu_formula formula, hu_formula_block *block)
{
    double wanted[HU_BLOCK_LENGTH] = {0};
    for (int i = 0; i < block->count; i++)
        wanted[i] = defined(formula, block->operands[0][i], block->operands[1][i]);
    int known = 0;
    for (int level = 0; level_at(level); level++) {
        const hu_shortcut shortcut =
            hu_find_shortcut(level_at(level), formula, &hu_float32, &hu_float32);
        shortcut.kernel(block);
        known = 0;
        for (int i = 0; i < block->count; i++) {
            const double got = block->values[i];
            const float single = (float)wanted[i];
            const bool holds = single == 0 || isinf(single)
                                   ? hu_float_bits((float)got) == hu_float_bits(single)
                                   : fabs(got - wanted[i]) <= shortcut.error * fabs(wanted[i]);
            if (!isnan(got) && !holds)
                fail_now("%s: formula %d of %a and %a gives %a, not %a", level_at(level)->name,
                         formula, block->operands[0][i], block->operands[1][i], got, wanted[i]);
            known += !isnan(got);
        }
    }
    return known;
}

static void the_kernels_keep_their_bounds(void **state)
{
    (void)state;
    for (hu_formula formula = HU_CUBE; formula < HU_REAL_FORMULAS; formula++) {
        for (uint64_t seed = 0; seed < 16; seed++) {
            hu_random random = hu_random_stream(seed, formula);
            hu_formula_block block = {.count = HU_BLOCK_LENGTH};
            for (int i = 0; i < block.count; i++) {
                block.operands[0][i] = awkward_value(&random, &hu_float32);
                block.operands[1][i] = formula == HU_CUBE ? 3 : awkward_value(&random, &hu_float32);
            }
            /* Half of the logarithms are of negative numbers. */
            assert_true(check_kernel(formula, &block) > HU_BLOCK_LENGTH / 3);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_follow_the_sticky_bit),
        cmocka_unit_test(the_array_functions_keep_their_bounds),
        cmocka_unit_test(the_array_functions_have_the_stated_ends),
        cmocka_unit_test(ties_and_their_neighbours_are_stored_as_hu_encode_does),
        cmocka_unit_test(an_interval_across_a_tie_stays_open),
        cmocka_unit_test(the_erfc_polynomial_is_within_its_bound),
        cmocka_unit_test(the_precision_rises_to_its_cap_and_no_further),
        cmocka_unit_test(the_kernels_keep_their_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
