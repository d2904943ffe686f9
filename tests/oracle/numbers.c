/* Rounding, the long accumulator and sorting, against GMP and the C library. */
#include <inttypes.h>
#include <math.h>

#include "oracle/accumulator.h"
#include "oracle/dtype.h"
#include "oracle/sort.h"
#include "oracle/working.h"
#include "tests/support/rational.h"
#include "tests/support/testing.h"

/* Half of them end in a run of zeros, so that ties are common. */
static double random_double(uint64_t *seed, int lowest, int highest)
{
    int64_t significand = random_between(seed, -(INT64_C(1) << 53), INT64_C(1) << 53);
    if (next_random(seed) % 2)
        significand -= significand % (INT64_C(1) << random_between(seed, 20, 50));
    return ldexp((double)significand, (int)random_between(seed, lowest, highest) - 53);
}

static void encoding_rounds_as_rationals_do(void **state)
{
    (void)state;
    mpq_t exact;
    mpq_init(exact);
    census seen = {0};
    uint64_t seed = 0;
    for (int i = 0; i < 200000; i++) {
        const hu_dtype dtype = (hu_dtype)(i % 4);
        const hu_format *format = hu_dtype_format(dtype);
        const int top = hu_max_exponent(format);
        const double x = random_double(&seed, -top - format->precision - 3, top + 2);
        if (x == 0 || isinf(x))
            continue;
        mpq_set_d(exact, x);
        const uint64_t wanted = round_rational(exact, float_type_of(dtype), &seen);
        if (hu_encode(format, x) != wanted ||
            hu_round_to(format, HU_NEAREST_EVEN, x) != hu_load_real(&wanted, dtype, 0))
            fail_now("%a in %s should be %#" PRIx64, x, format->name, wanted);
    }
    mpq_clear(exact);
    assert_true(seen.ties > 1000 && seen.subnormals > 1000 && seen.overflows > 100);
}

static void every_short_value_decodes_exactly(void **state)
{
    (void)state;
    mpq_t exact;
    mpq_init(exact);
    for (hu_dtype dtype = HU_FLOAT16; dtype <= HU_BFLOAT16; dtype++) {
        const hu_format *format = hu_dtype_format(dtype);
        const uint32_t infinity = dtype == HU_FLOAT16 ? 0x7c00 : 0x7f80;
        for (uint32_t bits = 0; bits < 1 << 16; bits++) {
            const double loaded = hu_load_real(&bits, dtype, 0);
            if ((bits & 0x7fff) > infinity) {
                assert_true(isnan(loaded) && isnan(hu_decode(format, bits)));
                continue;
            }
            rational_from_bits(exact, float_type_of(dtype), bits & 0x7fff);
            const double size = (bits & 0x7fff) == infinity ? INFINITY : mpq_get_d(exact);
            assert_int_equal(hu_double_bits(loaded), hu_double_bits(bits >> 15 ? -size : size));
            assert_int_equal(hu_double_bits(hu_decode(format, bits)), hu_double_bits(loaded));
        }
    }
    mpq_clear(exact);
}

static void other_rounding_modes_agree_with_libm(void **state)
{
    (void)state;
    uint64_t seed = 0;
    for (int i = 0; i < 100000; i++) {
        const double x = random_double(&seed, -140, 127);
        int exponent;
        frexp(x, &exponent);
        const int last_bit = (exponent > -125 ? exponent : -125) - 11;
        const double steps = ldexp(x, -last_bit);
        assert_true(hu_round_to(&hu_tf32, HU_TOWARD_ZERO, x) == ldexp(trunc(steps), last_bit));
        assert_true(hu_round_to(&hu_tf32, HU_NEAREST_AWAY, x) == ldexp(round(steps), last_bit));
    }
    assert_true(hu_round_to(&hu_float16, HU_TOWARD_ZERO, -1e9) == -65504);
    assert_true(hu_round_to(&hu_float16, HU_NEAREST_AWAY, 65520) == INFINITY);
}

static void the_accumulator_is_exact_over_the_whole_range(void **state)
{
    (void)state;
    mpq_t total;
    mpq_t a;
    mpq_t b;
    mpq_inits(total, a, b, NULL);
    census seen = {0};
    for (uint64_t trial = 0; trial < 4000; trial++) {
        uint64_t seed = trial;
        hu_accumulator accumulator;
        hu_accumulator_clear(&accumulator);
        /* Some trials pass their carries on along the way. */
        accumulator.uncarried = trial % 2 ? HU_ADDITIONS_BETWEEN_CARRIES - 3 : 0;
        mpq_set_ui(total, 0, 1);
        const int centre = (int)random_between(&seed, -600, 560);
        for (int64_t terms = random_between(&seed, 0, 12); terms > 0; terms--) {
            const double huge = random_double(&seed, -1074, 1023);
            const double x = random_double(&seed, centre - 40, centre + 40);
            const double y = random_double(&seed, centre - 40, centre + 40);
            hu_accumulate(&accumulator, huge, huge);
            hu_accumulate(&accumulator, x, y);
            hu_accumulate(&accumulator, -huge, huge);
            mpq_set_d(a, x);
            mpq_set_d(b, y);
            mpq_mul(a, a, b);
            mpq_add(total, total, a);
        }
        const int64_t divisor =
            trial % 3 ? 1 : random_between(&seed, -(1 << 30), 1 << 30) * 99991 | 1;
        mpq_set_si(a, divisor, 1);
        mpq_div(total, total, a);
        for (hu_dtype dtype = HU_FLOAT32; dtype <= HU_BFLOAT16; dtype++)
            if (hu_accumulator_round(&accumulator, divisor, hu_dtype_format(dtype)) !=
                round_rational(total, float_type_of(dtype), &seen))
                fail_now("trial %" PRIu64 ", %s", trial, hu_dtype_name(dtype));
    }
    mpq_clears(total, a, b, NULL);
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void sorting_agrees_with_qsort(void **state)
{
    (void)state;
    enum { MOST = 70 };
    for (uint64_t count = 1; count <= MOST; count++) {
        uint64_t seed = count;
        double ours[2 * MOST];
        double theirs[MOST];
        for (size_t i = 0; i < count; i++)
            ours[i] = theirs[i] = (double)random_between(&seed, -20, 20);
        hu_sort_doubles(ours, count, ours + count);
        qsort(theirs, count, sizeof *theirs, compare_doubles);
        assert_memory_equal(ours, theirs, count * sizeof *ours);
    }
}

static void a_negative_total_survives_repeated_carries(void **state)
{
    (void)state;
    hu_accumulator accumulator;
    hu_accumulator_clear(&accumulator);
    for (int i = 1; i <= 3; i++) {
        accumulator.uncarried = HU_ADDITIONS_BETWEEN_CARRIES - 1;
        hu_accumulate(&accumulator, -1, 1);
        assert_int_equal(accumulator.uncarried, 0);
        assert_true(hu_accumulator_value(&accumulator, 1, 0) == -i);
    }
}

/* (d * tie + 2^-k) / d is just past the tie, by an amount that lands in turn in the quotient's
 * dropped bits, in the remainder alone, and in digits not yet brought down. */
static void anything_left_over_breaks_a_tie(void **state)
{
    (void)state;
    for (int trial = 0; trial < 400; trial++) {
        const int64_t divisor = trial % 2 ? 1 : (INT64_C(1) << 48) - 1;
        const int k = 25 + trial / 2;
        hu_accumulator accumulator;
        hu_accumulator_clear(&accumulator);
        hu_accumulate(&accumulator, (double)divisor, 1 + 0x1p-24);
        hu_accumulate(&accumulator, ldexp(1, -k), 1);
        assert_int_equal(hu_accumulator_round(&accumulator, divisor, &hu_float32), 0x3f800001);
    }
}

static __attribute__((noinline)) void fit_two(double *fitted, double first, double second)
{
    fitted[0] = hu_fit(&hu_float32, first);
    fitted[1] = hu_fit(&hu_float32, second);
}

/* GCC 12.2 does not, without a flag that the build gives it. */
static void the_compiler_keeps_neighbouring_roundings(void **state)
{
    (void)state;
    const volatile double tenth = 0.1;
    double fitted[2];
    fit_two(fitted, tenth, -tenth);
    assert_true(fitted[0] == 0x1.99999ap-4 && fitted[1] == -0x1.99999ap-4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encoding_rounds_as_rationals_do),
        cmocka_unit_test(every_short_value_decodes_exactly),
        cmocka_unit_test(other_rounding_modes_agree_with_libm),
        cmocka_unit_test(the_accumulator_is_exact_over_the_whole_range),
        cmocka_unit_test(sorting_agrees_with_qsort),
        cmocka_unit_test(a_negative_total_survives_repeated_carries),
        cmocka_unit_test(anything_left_over_breaks_a_tie),
        cmocka_unit_test(the_compiler_keeps_neighbouring_roundings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
