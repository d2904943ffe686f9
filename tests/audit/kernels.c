/* The kernels behind an audit's sample, and the comparison's shortcuts, against plain loops. */
#include <math.h>

#include "oracle/base/random.h"
#include "oracle/ulp.h"
#include "tests/support/levels.h"
#include "tests/support/testing.h"

enum { ROOM = 1024 };

static int by_value(const void *first, const void *second)
{
    const double a = *(const double *)first;
    const double b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Of either sign and with few bits, so that ties are common. */
static double some_value(hu_random *random, int bits, int lowest, int highest)
{
    const double size = (double)(1 + hu_random_below(random, UINT64_C(1) << bits));
    const int exponent = lowest + (int)hu_random_below(random, (uint64_t)(highest - lowest));
    return ldexp(hu_random_next(random) & 1 ? size : -size, exponent - bits);
}

static void sorting_equals_qsort_at_every_length(void **state)
{
    (void)state;
    hu_random random = {1};
    for (int level = 0; level_at(level); level++)
        for (int64_t count = 0; count <= ROOM; count += count < 140 ? 1 : 17) {
            double got[ROOM];
            double wanted[ROOM];
            for (int64_t i = 0; i < count; i++)
                got[i] = wanted[i] = i % 50 == 49 ? INFINITY : some_value(&random, 6, -3, 3);
            level_at(level)->sort_row(got, count);
            qsort(wanted, (size_t)count, sizeof *wanted, by_value);
            assert_memory_equal(got, wanted, (size_t)count * sizeof *got);
        }
}

static void assert_rounds_alike(const hu_kernels *kernels, const hu_format *format,
                                hu_rounding mode, const double *values)
{
    double got[ROOM];
    kernels->round_row(format, mode, values, ROOM, got);
    for (int i = 0; i < ROOM; i++) {
        const double wanted = hu_round_to(format, mode, values[i]);
        if (isnan(wanted) ? !isnan(got[i]) : hu_double_bits(got[i]) != hu_double_bits(wanted))
            fail_now("%s, %s, mode %d: %a gives %a, not %a", kernels->name, format->name, (int)mode,
                     values[i], got[i], wanted);
    }
}

static void rounding_equals_hu_round_to(void **state)
{
    (void)state;
    const hu_format *const formats[] = {&hu_float32, &hu_tf32, &hu_float16, &hu_bfloat16};
    hu_random random = {2};
    for (int round = 0; round < 200; round++) {
        const hu_format *format = formats[round % 4];
        const int top = hu_max_exponent(format);
        double values[ROOM] = {0,
                               -0.0,
                               INFINITY,
                               -INFINITY,
                               NAN,
                               0x1.fp1023,
                               -0x1p300,
                               0x1p-1074,
                               hu_largest_value(format),
                               hu_largest_value(format) + ldexp(1, top - format->precision)};
        for (int i = 10; i < ROOM; i++)
            values[i] = some_value(&random, i % 2 ? format->precision + 2 : 52, -top - 30, top + 4);
        for (int level = 0; level_at(level); level++)
            for (hu_rounding mode = 0; mode <= HU_TOWARD_ZERO; mode++)
                assert_rounds_alike(level_at(level), format, mode, values);
    }
}

/* The values have so few bits that every sum here is exact. */
static void drift_and_shifts_equal_their_definitions(void **state)
{
    (void)state;
    hu_random random = {3};
    for (int64_t count = 0; count < 70; count++) {
        double a[ROOM];
        double b[ROOM];
        for (int i = 0; i < ROOM; i++) {
            a[i] = some_value(&random, 14, -2, 2);
            b[i] = some_value(&random, 14, -2, 2);
        }
        const hu_rounding mode = (hu_rounding)(count % 3);
        const hu_drift blank = {{0x1p-4, 0x1p-9, 0x1p-52, 0x1p-60}};
        hu_drift drift = blank;
        double shifts[HU_FACTOR_CHOICES] = {0};
        for (int64_t i = 0; i < count; i++) {
            for (int g = 0; g < HU_DRIFT_GRIDS; g++)
                drift.changes[g][a[i] < 0] += rint(a[i] / drift.grids[g]) * drift.grids[g] - a[i];
            const double new_a = hu_round_to(&hu_bfloat16, mode, a[i]);
            const double new_b = hu_round_to(&hu_bfloat16, mode, b[i]);
            shifts[HU_BOTH_FACTORS] += new_a * new_b - a[i] * b[i];
            shifts[HU_FIRST_FACTOR] += new_a * b[i] - a[i] * b[i];
            shifts[HU_SECOND_FACTOR] += a[i] * new_b - a[i] * b[i];
        }
        for (int level = 0; level_at(level); level++) {
            hu_drift got = blank;
            double moved[HU_FACTOR_CHOICES] = {0};
            level_at(level)->add_drift(a, count, &got);
            level_at(level)->add_shifts(&hu_bfloat16, mode, a, b, count, moved);
            assert_memory_equal(&got, &drift, sizeof drift);
            assert_memory_equal(moved, shifts, sizeof shifts);
        }
    }
}

static hu_comparison compare_plainly(const float *a, const float *b, int64_t count)
{
    hu_comparison found = {count, .worst = -1};
    double *distances = calloc((size_t)count, sizeof *distances);
    int64_t measured = 0;
    double worst = -1;
    for (int64_t i = 0; i < count; i++) {
        const double places[2] = {copysign(hu_float_bits(fabsf(a[i])), a[i]),
                                  copysign(hu_float_bits(fabsf(b[i])), b[i])};
        const double steps = !isnan(a[i]) != !isnan(b[i]) ? INFINITY
                             : isnan(a[i])                ? 0
                                                          : fabs(places[0] - places[1]);
        const bool is_identical = hu_float_bits(a[i]) == hu_float_bits(b[i]);
        found.identical += is_identical;
        found.equal += steps == 0;
        found.nan_mismatches += steps == INFINITY;
        if (steps < INFINITY)
            distances[measured++] = steps;
        if (!is_identical && steps > worst) {
            worst = steps;
            found.worst = i;
        }
    }
    qsort(distances, (size_t)measured, sizeof *distances, by_value);
    found.max = (int64_t)distances[measured - 1];
    found.p50 = (int64_t)distances[(measured + 1) / 2 - 1];
    found.p99 = (int64_t)distances[(measured * 99 + 99) / 100 - 1];
    free(distances);
    return found;
}

static void comparisons_equal_a_plain_loop_where_stretches_agree(void **state)
{
    (void)state;
    hu_context *ctx = context_for(level_at(0), 3);
    for (int seed = 0; seed < 32; seed++) {
        hu_random random = {(uint64_t)seed};
        const hu_shape shape = {1, {seed % 8 == 5 ? 140001 : 3000 + seed}};
        hu_tensor *tensors[2];
        for (int i = 0; i < 2; i++)
            assert_ok(ctx, hu_tensor_new(ctx, HU_FLOAT32, &shape, &tensors[i]));
        float *a = tensors[0]->data;
        float *b = tensors[1]->data;
        for (int64_t i = 0; i < shape.dims[0]; i++) {
            const uint32_t noise = (uint32_t)hu_random_below(&random, UINT64_C(1) << seed);
            a[i] = i % 97 == 0 ? 0 : (float)some_value(&random, 24, -3, 3);
            b[i] = i / 600 % 4 == 1 ? a[i] : hu_float_from_bits(hu_float_bits(a[i]) ^ noise);
            if (seed > 0 && i % 1261 == 0)
                b[i] = seed % 3 == 0 && i > 0 ? NAN : -a[i];
        }
        hu_comparison got;
        assert_ok(ctx, hu_compare(ctx, tensors[0], tensors[1], &got));
        const hu_comparison wanted = compare_plainly(a, b, shape.dims[0]);
        assert_memory_equal(&got, &wanted, sizeof got);
        for (int i = 0; i < 2; i++)
            hu_tensor_free(tensors[i]);
    }
    hu_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorting_equals_qsort_at_every_length),
        cmocka_unit_test(rounding_equals_hu_round_to),
        cmocka_unit_test(drift_and_shifts_equal_their_definitions),
        cmocka_unit_test(comparisons_equal_a_plain_loop_where_stretches_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
