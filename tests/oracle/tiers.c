/* Data built to sit at the edge of each tier's proof, which random data never finds. */
#include <math.h>

#include "oracle/engine.h"
#include "oracle/fast/evaluate.h"
#include "tests/support/cases.h"
#include "tests/support/levels.h"
#include "tests/support/testing.h"

/* Every output of a rows x columns matrix is the same dot product of a and b. */
typedef struct repeated_dot {
    const float *a;
    const float *b; /* or NULL */
    int64_t terms;
    int64_t rows;
    int64_t columns;
    int64_t divisor;
    const float *bias; /* or NULL */
} repeated_dot;

static hu_sum sum_of(repeated_dot dot)
{
    hu_sum sum = {.operands = {{dot.a}, {dot.b}, {dot.bias}}, .divisor = dot.divisor};
    hu_sum_add_output_axis(&sum, dot.rows, 0, 0, 0);
    hu_sum_add_output_axis(&sum, dot.columns, 0, 0, 0);
    hu_sum_add_term_axis(&sum, dot.terms, 1, 1);
    return sum;
}

static hu_tensor *output_for(hu_context *ctx, const hu_sum *sum, hu_dtype dtype)
{
    hu_tensor *output;
    assert_ok(ctx, hu_tensor_new(ctx, dtype, &(hu_shape){1, {hu_sum_outputs(sum)}}, &output));
    return output;
}

/* The last output, with the plan's error radius multiplied by `radius_scale`. */
static float last_output(const hu_kernels *level, const hu_sum *sum, double radius_scale,
                         hu_tier_counts *counts)
{
    hu_context *ctx = context_for(level, 1);
    hu_tensor *output = output_for(ctx, sum, HU_FLOAT32);
    hu_plan plan;
    hu_plan_sum(sum, level, &plan);
    plan.error_per_weight *= radius_scale;
    *counts = (hu_tier_counts){{0}};
    assert_ok(ctx, hu_evaluate_plan(ctx, &plan, output, counts));
    const float value = ((const float *)output->data)[hu_sum_outputs(sum) - 1];
    hu_tensor_free(output);
    hu_context_free(ctx);
    return value;
}

static hu_plan plan_of(const hu_sum *sum)
{
    hu_plan plan;
    hu_plan_sum(sum, NULL, &plan);
    return plan;
}

static hu_sum sliding_sum(const float *line, int64_t outputs, int64_t taps)
{
    hu_sum sum = {.operands = {{line}}, .divisor = 1, .window_count = 1};
    hu_sum_add_output_axis(&sum, outputs, 0, 0, 0);
    hu_sum_add_term_axis(&sum, taps, 0, 0);
    sum.windows[0] =
        (hu_sum_window){.step = 1, .dilation = 1, .length = outputs - 1 + taps, .stride = 1};
    assert_int_equal(plan_of(&sum).access, HU_STENCIL);
    return sum;
}

/* Checks the result at every level, and that `tier` is the one that gave it. */
static void assert_settled(const hu_sum *sum, float wanted, hu_tier tier)
{
    for (int level = 0; level_at(level); level++) {
        hu_tier_counts counts;
        const float got = last_output(level_at(level), sum, 1, &counts);
        if (hu_float_bits(got) != hu_float_bits(wanted))
            fail_now("%s gives %a, not %a", level_at(level)->name, got, wanted);
        assert_int_equal(counts.elements[tier], hu_sum_outputs(sum));
    }
}

/* Checks that the radius as it is gives `wanted`, and that `scale` times it does not. */
static void assert_radius_is_needed(const hu_sum *sum, float wanted, double scale)
{
    for (int level = 0; level_at(level); level++) {
        hu_tier_counts counts;
        assert_true(last_output(level_at(level), sum, 1, &counts) == wanted);
        assert_false(last_output(level_at(level), sum, scale, &counts) == wanted);
    }
}

#define ABOVE_ONE 0x1.000002p0F

/* The float64 sum stops `lost` half-steps short of the tie between 1 and ABOVE_ONE, and then loses
 * each of lost + 1 terms that are just under half a step. The true sum is past the tie. */
static void write_losing_sum(float *terms, int64_t lost, int64_t spacing)
{
    terms[0] = 1;
    terms[1] = 0x1p-24F;
    terms[2] = -0x1p-53F * (float)lost;
    for (int64_t i = 0; i <= lost; i++)
        terms[(i + 3) * spacing] = 0x1.fffffep-54F;
}

static void a_smaller_radius_gives_wrong_bits(void **state)
{
    (void)state;
    /* In one chunk of a matrix product, with a = b in size so that the norms' bound is tight. */
    enum { TERMS = 128, ROWS = 2, COLUMNS = 16 };
    float products[TERMS] = {0};
    float a[ROWS][TERMS];
    float b[TERMS][COLUMNS];
    write_losing_sum(products, TERMS - 4, 1);
    for (int k = 0; k < TERMS; k++) {
        const float root = ldexpf(1, ilogbf(products[k]) / 2);
        a[0][k] = a[1][k] = products[k] / root;
        for (int j = 0; j < COLUMNS; j++)
            b[k][j] = root;
    }
    hu_sum product = {.operands = {{a}, {b}}, .divisor = 1};
    hu_sum_add_output_axis(&product, ROWS, TERMS, 0, 0);
    hu_sum_add_output_axis(&product, COLUMNS, 0, 1, 0);
    hu_sum_add_term_axis(&product, TERMS, 1, COLUMNS);
    assert_true(plan_of(&product).method == HU_PRODUCT && plan_of(&product).chunk_terms == TERMS);
    assert_radius_is_needed(&product, ABOVE_ONE, 0.9);

    /* In one chunk of a sum across outputs. */
    for (int k = 0; k < TERMS; k++)
        for (int j = 0; j < COLUMNS; j++)
            b[k][j] = products[k];
    hu_sum across = {.operands = {{b}}, .divisor = 1};
    hu_sum_add_output_axis(&across, COLUMNS, 0, 0, 0);
    hu_sum_add_term_axis(&across, TERMS, COLUMNS, 0);
    assert_true(plan_of(&across).method == HU_ACROSS && plan_of(&across).chunk_terms == TERMS);
    assert_radius_is_needed(&across, ABOVE_ONE, 0.9);

    /* In a stencil, whose last window is the terms. */
    enum { OUTPUTS = 64 };
    float line[OUTPUTS - 1 + TERMS] = {0};
    memcpy(line + OUTPUTS - 1, products, sizeof products);
    const hu_sum stencil = sliding_sum(line, OUTPUTS, TERMS);
    assert_radius_is_needed(&stencil, ABOVE_ONE, 0.9);
}

/* Only the factors have signs, and float64 loses all that the large terms leave. */
static void a_negative_factor_widens_the_radius_of_a_stencil(void **state)
{
    (void)state;
    enum { OUTPUTS = 64, TAPS = 16 };
    const float line[OUTPUTS - 1 + TAPS] = {[OUTPUTS - 1] = 0x1p60F, 3, 0x1p60F};
    const float factors[TAPS] = {1, 1, -1};
    hu_sum sum = sliding_sum(line, OUTPUTS, TAPS);
    sum.operands[HU_ROLE_B].data = factors;
    sum.term_axes[0].strides[HU_ROLE_B] = 1;
    assert_int_equal(plan_of(&sum).access, HU_STENCIL);
    hu_tier_counts counts;
    for (int level = 0; level_at(level); level++)
        assert_true(last_output(level_at(level), &sum, 1, &counts) == 3);
}

static void the_radius_counts_the_additions_between_chunks(void **state)
{
    (void)state;
    enum { CHUNK = 12, CHUNKS = 300, OUTPUTS = 256 };
    float *terms = test_calloc(2 * CHUNK * CHUNKS, sizeof *terms);
    write_losing_sum(terms, CHUNKS - 4, 2 * CHUNK);
    terms[4] = terms[2]; /* the terms are two apart, so that vectors run across the outputs */
    terms[2] = terms[1];
    hu_sum sum = sum_of((repeated_dot){terms, NULL, CHUNK * CHUNKS, 1, OUTPUTS, 1});
    sum.term_axes[0].strides[HU_ROLE_A] = 2;
    assert_true(plan_of(&sum).chunk_terms == CHUNK && plan_of(&sum).splits == 1);
    assert_radius_is_needed(&sum, ABOVE_ONE, 0.9);
    test_free(terms);
}

/* Every sum is a tie in float64, and only the last has a term that float64 loses. */
static void a_block_has_the_grain_of_its_finest_term(void **state)
{
    (void)state;
    enum { OUTPUTS = 64, TERMS = 16, LENGTH = OUTPUTS - 1 + TERMS };
    for (int fine = 2; fine < TERMS; fine++) {
        float rows[OUTPUTS][TERMS] = {{0}};
        float columns[TERMS][OUTPUTS] = {{0}};
        for (int j = 0; j < OUTPUTS; j++) {
            rows[j][0] = columns[0][j] = 1;
            rows[j][1] = columns[1][j] = 0x1p-24F;
        }
        /* Of all the bits of a float32, only the last is lost. */
        const int other = fine > 2 ? 2 : 3;
        rows[OUTPUTS - 1][fine] = columns[fine][OUTPUTS - 1] = 0x1.000002p-31F;
        rows[OUTPUTS - 1][other] = columns[other][OUTPUTS - 1] = -0x1p-31F;
        hu_sum sums[3] = {{.operands = {{rows}}, .divisor = 1},
                          {.operands = {{columns}}, .divisor = 1}};
        hu_sum_add_output_axis(&sums[0], OUTPUTS, TERMS, 0, 0);
        hu_sum_add_term_axis(&sums[0], TERMS, 1, 0);
        hu_sum_add_output_axis(&sums[1], OUTPUTS, 1, 0, 0);
        hu_sum_add_term_axis(&sums[1], TERMS, OUTPUTS, 0);
        assert_true(plan_of(&sums[0]).access == HU_IN_PLACE &&
                    plan_of(&sums[1]).access == HU_IN_PLACE);
        float line[LENGTH] = {0};
        memcpy(line + OUTPUTS - 1, rows[OUTPUTS - 1], sizeof rows[0]);
        sums[2] = sliding_sum(line, OUTPUTS, TERMS);
        hu_tier_counts counts;
        for (int level = 0; level_at(level); level++)
            for (size_t i = 0; i < HU_COUNT(sums); i++)
                assert_true(last_output(level_at(level), &sums[i], 1, &counts) == ABOVE_ONE);
    }
}

/* In whichever lane it lies, a NaN does not hide the grain of a value before it. */
static void a_nan_has_no_grain(void **state)
{
    (void)state;
    enum { COUNT = 10 * HU_MAX_LANES };
    for (int level = 0; level_at(level); level++) {
        for (int place = 1; place < COUNT; place++) {
            _Alignas(64) double values[COUNT] = {0x3p-40};
            values[place] = NAN;
            double grain = INFINITY;
            level_at(level)->fold_rows(HU_FOLD_GRAINS, &(hu_matrix){values, 1, COUNT}, &grain);
            assert_true(grain == 0x1p-40);
        }
    }
}

/* With one term there is no error of summation, only that of the bias's addition. */
static void the_radius_covers_the_addition_of_the_bias(void **state)
{
    (void)state;
    const float a = 0x1.001p0F; /* its square is a tie, which rounds down to even */
    const float nudge = 0x1p-90F;
    const hu_sum sum = sum_of((repeated_dot){&a, &a, 1, 1, 64, 1, &nudge});
    assert_settled(&sum, 0x1.002002p0F, HU_TIER_COMPENSATED);
}

static void sums_just_too_wide_are_not_taken_for_exact(void **state)
{
    (void)state;
    const float narrow[] = {1, 0x1p-24F, 0x1p-51F};
    const float too_wide[] = {1, 0x1p-24F, 0x1p-53F};
    const hu_sum exact = sum_of((repeated_dot){narrow, NULL, 3, 1, 64, 1});
    const hu_sum inexact = sum_of((repeated_dot){too_wide, NULL, 3, 1, 64, 1});
    assert_settled(&exact, ABOVE_ONE, HU_TIER_EXACT_SUM);
    assert_settled(&inexact, ABOVE_ONE, HU_TIER_COMPENSATED);
}

/* total = divisor * tie + 2^-24 is exact in float64, but its float64 quotient is the tie itself. */
static void a_large_divisor_does_not_round_twice(void **state)
{
    (void)state;
    const int64_t divisor = (INT64_C(1) << 48) - 1;
    const float terms[] = {0x1p48F, 0x1p24F, -1};
    const hu_sum sum = sum_of((repeated_dot){terms, NULL, 3, 1, 64, divisor});
    assert_settled(&sum, ABOVE_ONE, HU_TIER_COMPENSATED);
}

/* Within one lane, 2^100 and 2^40 fill both compensated words, and the last term falls out. */
static void what_compensation_drops_still_decides_a_tie(void **state)
{
    (void)state;
    float terms[5 * HU_MAX_LANES] = {0x1p100F, 1, 0x1p-24F};
    terms[HU_MAX_LANES] = 0x1p40F;
    terms[2 * HU_MAX_LANES] = 0x1p-100F;
    terms[3 * HU_MAX_LANES] = -0x1p40F;
    terms[4 * HU_MAX_LANES] = -0x1p100F;
    const hu_sum sum = sum_of((repeated_dot){terms, NULL, HU_COUNT(terms), 1, 4, 1});
    assert_settled(&sum, ABOVE_ONE, HU_TIER_ACCUMULATOR);

    /* Among easy outputs it is refined alone. Alpha magnifies what is dropped, or negates it. */
    float rows[64][HU_COUNT(terms)] = {{0}};
    memcpy(rows[HU_COUNT(rows) - 1], terms, sizeof terms);
    hu_sum alone = {.operands = {{rows}}, .divisor = 1};
    hu_sum_add_output_axis(&alone, HU_COUNT(rows), HU_COUNT(terms), 0, 0);
    hu_sum_add_term_axis(&alone, HU_COUNT(terms), 1, 0);
    const float alphas[] = {1, 1024, -1024};
    for (size_t i = 0; i < HU_COUNT(alphas); i++) {
        alone.alpha = alphas[i];
        alone.is_scaled = alone.alpha != 1;
        hu_tier_counts counts;
        for (int level = 0; level_at(level); level++)
            assert_true(last_output(level_at(level), &alone, 1, &counts) == alphas[i] * ABOVE_ONE);
    }
}

static void assert_levels_equal_mpfr(const hu_sum *sum, hu_dtype dtype)
{
    hu_tier_counts counts = {{0}};
    hu_context *definition = context_for(NULL, 2);
    hu_tensor *wanted = output_for(definition, sum, dtype);
    assert_ok(definition, hu_evaluate_mpfr(definition, sum, wanted, &counts));
    for (int level = 0; level_at(level); level++) {
        hu_context *ctx = context_for(level_at(level), 1 + level % 2 * 2);
        hu_tensor *got = output_for(ctx, sum, dtype);
        assert_ok(ctx, hu_evaluate_fast(ctx, sum, got, &counts));
        assert_same_bits(got, wanted, level_at(level)->name);
        hu_tensor_free(got);
        hu_context_free(ctx);
    }
    hu_tensor_free(wanted);
    hu_context_free(definition);
}

/* Each value, the midpoint after it, and the float32 on either side of that midpoint. */
static void every_short_value_and_midpoint(void **state)
{
    (void)state;
    enum { COUNT = 4 << 16 };
    float *values = test_malloc(COUNT * sizeof *values);
    for (hu_dtype dtype = HU_FLOAT16; dtype <= HU_BFLOAT16; dtype++) {
        const hu_format *format = hu_dtype_format(dtype);
        for (uint32_t bits = 0; bits < 1 << 16; bits++) {
            const double value = hu_decode(format, bits);
            const float midpoint =
                (float)(value + copysign(hu_spacing_at(format, value) / 2, value));
            float *four = values + 4 * bits;
            four[0] = (float)value;
            four[1] = midpoint;
            four[2] = nextafterf(midpoint, 0);
            four[3] = nextafterf(midpoint, copysignf(INFINITY, midpoint));
        }
        hu_sum sum = {.operands = {{values}}, .divisor = 1};
        hu_sum_add_output_axis(&sum, COUNT, 1, 0, 0);
        assert_levels_equal_mpfr(&sum, dtype);
    }
    test_free(values);
}

static void long_sums_split_between_tasks_equal_mpfr(void **state)
{
    (void)state;
    enum { COUNT = 1200000 };
    float *values = test_malloc(COUNT * sizeof *values);
    uint64_t seed = 1;
    for (int i = 0; i < COUNT; i++)
        values[i] = ldexpf((float)random_between(&seed, -999999, 999999), i % 7);
    const int64_t outputs[] = {[HU_PRODUCT] = 4, [HU_ACROSS] = 9, [HU_ALONG] = 1};
    for (hu_method method = HU_PRODUCT; method <= HU_ALONG; method++) {
        const int64_t width = outputs[method];
        hu_sum sum = {.operands = {{values}, {method == HU_PRODUCT ? values + 1 : NULL}},
                      .divisor = 3};
        hu_sum_add_output_axis(&sum, method == HU_PRODUCT ? 2 : 1, 0, 1, 0);
        hu_sum_add_output_axis(&sum, width, 1, 0, 0);
        hu_sum_add_term_axis(&sum, COUNT / width / (method == HU_PRODUCT ? 4 : 1), width, 3);
        assert_true(plan_of(&sum).method == method && plan_of(&sum).splits > 1);
        assert_levels_equal_mpfr(&sum, HU_FLOAT32);
    }
    test_free(values);
}

enum { IN_PLACE_OUTPUTS = 21, IN_PLACE_TERMS = 70 };

/* The sums of a matrix's rows, or of its columns, which lie in place either way. */
static hu_sum sum_in_place(const float *values, bool along, int64_t terms, int64_t divisor)
{
    hu_sum sum = {.operands = {{values}}, .divisor = divisor};
    hu_sum_add_output_axis(&sum, IN_PLACE_OUTPUTS, along ? terms : 1, 0, 0);
    hu_sum_add_term_axis(&sum, terms, along ? 1 : IN_PLACE_OUTPUTS, 0);
    assert_int_equal(plan_of(&sum).access, HU_IN_PLACE);
    return sum;
}

/* Every output has the terms that are listed, `apart` places apart, among zeros. */
static hu_sum repeat_in_place(float *room, bool along, const float *terms, int count, int apart,
                              int64_t divisor)
{
    memset(room, 0, sizeof(float[IN_PLACE_OUTPUTS][IN_PLACE_TERMS]));
    for (int j = 0; j < IN_PLACE_OUTPUTS; j++)
        for (int k = 0; k < count; k++)
            room[along ? j * IN_PLACE_TERMS + k * apart : k * apart * IN_PLACE_OUTPUTS + j] =
                terms[k];
    return sum_in_place(room, along, IN_PLACE_TERMS, divisor);
}

static void magnitudes_beyond_float32_leave_a_sum_open(void **state)
{
    (void)state;
    const float terms[] = {0x1p127F, 1.5F, -0x1p127F, 0x1p127F, -0x1p127F};
    float room[IN_PLACE_OUTPUTS * IN_PLACE_TERMS];
    for (int along = 0; along < 2; along++) {
        const hu_sum sum = repeat_in_place(room, along, terms, 5, along ? 16 : 1, 1);
        assert_settled(&sum, 1.5F, HU_TIER_COMPENSATED);
        assert_levels_equal_mpfr(&sum, HU_FLOAT16);
        assert_levels_equal_mpfr(&sum, HU_BFLOAT16);
    }
}

static void sums_in_place_are_exact_only_within_the_conditions(void **state)
{
    (void)state;
    float room[IN_PLACE_OUTPUTS * IN_PLACE_TERMS];
    for (int along = 0; along < 2; along++) {
        hu_sum sum = repeat_in_place(room, along, (float[]){1, 0x1.8p-23F}, 2, 1, 1);
        assert_settled(&sum, 0x1.000004p0F, HU_TIER_EXACT_SUM);
        sum = repeat_in_place(room, along, (float[]){1, -1}, 2, 1, -3);
        assert_settled(&sum, 0, HU_TIER_EXACT_SUM);
        sum = repeat_in_place(room, along, (float[]){0x1p29F, 0x1p24F, 32}, 3, 1, (33 << 24) - 1);
        assert_settled(&sum, ABOVE_ONE, HU_TIER_COMPENSATED);
        const float of_54_bits[] = {1, 0x1p-24F, 0x1.fffffap-30F, -0x1.fffff8p-30F};
        sum = repeat_in_place(room, along, of_54_bits, 4, 1, 1);
        assert_settled(&sum, ABOVE_ONE, HU_TIER_COMPENSATED);
        sum = repeat_in_place(room, along, (float[]){INFINITY, -INFINITY}, 2, 1, 1);
        assert_settled(&sum, hu_float_from_bits(0x7fc00000), HU_TIER_INTERVAL);
        sum = repeat_in_place(room, along, (float[]){0}, 1, 1, 0);
        assert_settled(&sum, hu_float_from_bits(0x7fc00000), HU_TIER_INTERVAL);
    }
}

/* Each length leaves another remainder to the vectors and the streams. */
static void sums_in_place_of_every_length_equal_mpfr(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int64_t terms = 16; terms <= 1100; terms += terms < 150 ? 1 : 950) {
        float *values = test_malloc((size_t)terms * IN_PLACE_OUTPUTS * sizeof *values);
        for (int i = 0; i < terms * IN_PLACE_OUTPUTS; i++)
            values[i] =
                ldexpf((float)random_between(&seed, -999999, 999999), (int)(terms % 2 * i % 61));
        const hu_sum sum = sum_in_place(values, terms % 3 != 0, terms, 3);
        assert_levels_equal_mpfr(&sum, HU_FLOAT32);
        test_free(values);
    }
}

/* Rows grow 2^60-fold from one block or item to the next, and their sums cancel, so that the values
 * and the norms of other rows would both give wrong bits. */
static void kept_rows_serve_only_their_own_blocks(void **state)
{
    (void)state;
    enum { TERMS = 130, COLUMNS = 1200, MOST_ROWS = 276 };
    float *a = test_malloc(sizeof(float[MOST_ROWS][TERMS]));
    float *b = test_malloc(sizeof(float[TERMS][COLUMNS]));
    for (int i = 0; i < TERMS * COLUMNS; i++)
        b[i] = (float)(i % COLUMNS % 7 + 1);
    for (int items = 1; items <= 2; items++) {
        const int rows = items == 1 ? MOST_ROWS : 3;
        memset(a, 0, sizeof(float[MOST_ROWS][TERMS]));
        for (int i = 0; i < items * rows; i++) {
            a[i * TERMS] = i < items * rows / 2 ? 1 : 0x1p60F;
            a[i * TERMS + 1] = (float)(i + 1);
            a[i * TERMS + TERMS - 1] = -a[i * TERMS];
        }
        hu_sum sum = {.operands = {{a}, {b}}, .divisor = 1};
        hu_sum_add_output_axis(&sum, items, rows * TERMS, 1, 0);
        hu_sum_add_output_axis(&sum, rows, TERMS, 0, 0);
        hu_sum_add_output_axis(&sum, COLUMNS - 1, 0, 1, 0);
        hu_sum_add_term_axis(&sum, TERMS, 1, COLUMNS);
        assert_true(plan_of(&sum).keeps_rows && plan_of(&sum).blocks == 12);
        for (int level = 0; level_at(level); level++) {
            hu_context *ctx = context_for(level_at(level), 1);
            hu_tensor *got = output_for(ctx, &sum, HU_FLOAT32);
            assert_ok(ctx, hu_evaluate_fast(ctx, &sum, got, &(hu_tier_counts){{0}}));
            const float *next = got->data;
            for (int i = 0; i < items * rows; i++)
                for (int j = 0; j < COLUMNS - 1; j++)
                    if (*next++ != (float)(i + 1) * b[i / rows + j])
                        fail_now("%s: row %d, column %d", level_at(level)->name, i, j);
            hu_tensor_free(got);
            hu_context_free(ctx);
        }
    }
    test_free(a);
    test_free(b);
}

/* The bias's addition and the division both round up, onto a tie that the quotient is below. */
static void the_radius_covers_the_bias_and_the_division_together(void **state)
{
    (void)state;
    const float a = 14033086;
    const float bias = 0x1.e1b27p-3F;
    const hu_sum sum = sum_of((repeated_dot){&a, &a, 1, 1, 64, INT64_C(196927467470021), &bias});
    assert_settled(&sum, ABOVE_ONE, HU_TIER_COMPENSATED);
}

static void a_divisor_just_over_the_limit_does_not_round_twice(void **state)
{
    (void)state;
    const float terms[] = {0x1p29F, 0x1p24F, 32};
    const hu_sum sum = sum_of((repeated_dot){terms, NULL, 3, 1, 64, (33 << 24) - 1});
    assert_settled(&sum, ABOVE_ONE, HU_TIER_COMPENSATED);
}

static void a_large_bias_makes_a_narrow_sum_too_wide(void **state)
{
    (void)state;
    const float terms[] = {0x1p-24F, 0x1p-60F};
    const float bias = 1;
    const hu_sum sum = sum_of((repeated_dot){terms, NULL, 2, 1, 64, 1, &bias});
    assert_settled(&sum, ABOVE_ONE, HU_TIER_COMPENSATED);
}

static void the_radius_counts_the_additions_between_splits(void **state)
{
    (void)state;
    enum { CHUNK = 12, CHUNKS = 171, SPLITS = 32, TERMS = CHUNK * CHUNKS * SPLITS };
    float *terms = test_calloc(2 * TERMS, sizeof *terms);
    for (int i = 3; i < TERMS; i++)
        if (i < CHUNK || i % (i < CHUNK * CHUNKS ? CHUNK : CHUNK * CHUNKS) == 0)
            terms[2 * i] = 0x1.fffffep-54F; /* 210 of them, each lost */
    terms[0] = 1;
    terms[2] = 0x1p-24F;
    terms[4] = -0x1p-53F * 208;
    hu_sum sum = sum_of((repeated_dot){terms, NULL, TERMS, 1, 256, 1});
    sum.term_axes[0].strides[HU_ROLE_A] = 2;
    assert_true(plan_of(&sum).chunk_terms == CHUNK && plan_of(&sum).splits == SPLITS);
    assert_settled(&sum, ABOVE_ONE, HU_TIER_COMPENSATED);
    test_free(terms);
}

/* Each sum is exact in float64, but its product with alpha rounds to a tie that it is not on. */
static void the_product_with_alpha_does_not_round_twice(void **state)
{
    (void)state;
    /* (1 + 2^-23) * (1 - 2^-24 + 2^-47) = 1 + 2^-24 + 2^-70 */
    const float terms[] = {1, -0x1p-24F, 0x1p-47F};
    hu_sum sum = sum_of((repeated_dot){terms, NULL, 3, 4, 32, 1});
    sum.is_scaled = true;
    sum.alpha = ABOVE_ONE;
    assert_settled(&sum, ABOVE_ONE, HU_TIER_COMPENSATED);

    /* With one term the sum has no error, and the bias cancels all but the product's last bits. */
    const float factor = 0x1.fffffep0F;
    const float bias = -0x1.fffffap2F;
    sum = sum_of((repeated_dot){&factor, &factor, 1, 4, 32, 1, &bias});
    sum.is_scaled = true;
    sum.alpha = factor;
    sum.beta = 1;
    /* (2 - e)^3 - (8 - 12 e) = 6 e^2 - e^3, for e = 2^-23: the float32 below 6 e^2 is 4 e^3 off. */
    assert_settled(&sum, 0x1.8p-44F, HU_TIER_COMPENSATED);
}

static void what_a_running_sum_drops_still_decides_a_tie(void **state)
{
    (void)state;
    /* The last term leaves both words on a tie that the true total is 2^-140 past. */
    const float terms[] = {1, 0x1p-24F, 0x1p-60F, 0x1p-140F, -0x1p-60F};
    hu_sum sum = {.operands = {{terms}}, .divisor = 1, .is_running = true};
    hu_sum_add_output_axis(&sum, 5, 0, 0, 0);
    hu_sum_add_term_axis(&sum, 5, 1, 0);
    hu_context *ctx = context_for(level_at(0), 1);
    hu_tensor *output = output_for(ctx, &sum, HU_FLOAT32);
    hu_tier_counts counts = {{0}};
    assert_ok(ctx, hu_evaluate_fast(ctx, &sum, output, &counts));
    const float wanted[] = {1, 1, ABOVE_ONE, ABOVE_ONE, ABOVE_ONE};
    assert_memory_equal(output->data, wanted, sizeof wanted);
    assert_int_equal(counts.elements[HU_TIER_ACCUMULATOR], 3);
    hu_tensor_free(output);
    hu_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_smaller_radius_gives_wrong_bits),
        cmocka_unit_test(a_negative_factor_widens_the_radius_of_a_stencil),
        cmocka_unit_test(the_radius_counts_the_additions_between_chunks),
        cmocka_unit_test(a_block_has_the_grain_of_its_finest_term),
        cmocka_unit_test(a_nan_has_no_grain),
        cmocka_unit_test(the_radius_covers_the_addition_of_the_bias),
        cmocka_unit_test(sums_just_too_wide_are_not_taken_for_exact),
        cmocka_unit_test(a_large_divisor_does_not_round_twice),
        cmocka_unit_test(what_compensation_drops_still_decides_a_tie),
        cmocka_unit_test(every_short_value_and_midpoint),
        cmocka_unit_test(long_sums_split_between_tasks_equal_mpfr),
        cmocka_unit_test(magnitudes_beyond_float32_leave_a_sum_open),
        cmocka_unit_test(sums_in_place_are_exact_only_within_the_conditions),
        cmocka_unit_test(sums_in_place_of_every_length_equal_mpfr),
        cmocka_unit_test(kept_rows_serve_only_their_own_blocks),
        cmocka_unit_test(the_radius_covers_the_bias_and_the_division_together),
        cmocka_unit_test(a_divisor_just_over_the_limit_does_not_round_twice),
        cmocka_unit_test(a_large_bias_makes_a_narrow_sum_too_wide),
        cmocka_unit_test(the_radius_counts_the_additions_between_splits),
        cmocka_unit_test(the_product_with_alpha_does_not_round_twice),
        cmocka_unit_test(what_a_running_sum_drops_still_decides_a_tie),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
