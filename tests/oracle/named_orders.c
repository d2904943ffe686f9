/* Every order of the catalogue is a sum of the terms, has a name that reads back, and gives the
 * same bits a batch at a time as an element at a time. */
#include <math.h>

#include "oracle/base/memory.h"
#include "oracle/orders/build.h"
#include "oracle/orders/catalogue.h"
#include "oracle/replay.h"
#include "tests/support/cases.h"
#include "tests/support/levels.h"
#include "tests/support/testing.h"

enum { OUTPUTS = HU_REPLAY_WIDTH - 1, MOST_TERMS = 700 };

typedef struct operands {
    float a[OUTPUTS * MOST_TERMS];
    float b[MOST_TERMS];
    float bias[OUTPUTS];
} operands;

static void fill(float *values, size_t count, uint64_t *seed)
{
    for (size_t i = 0; i < count; i++)
        values[i] = ldexpf((float)random_between(seed, -(1 << 24), 1 << 24),
                           (int)random_between(seed, -28, -22));
}

/* A mean, or a product with a bias. */
static hu_sum sum_of(operands *data, int64_t channels, int64_t taps, bool has_products)
{
    uint64_t seed = (uint64_t)(channels * taps);
    fill(data->a, HU_COUNT(data->a), &seed);
    fill(data->b, HU_COUNT(data->b), &seed);
    fill(data->bias, HU_COUNT(data->bias), &seed);
    hu_sum sum = {.operands = {{data->a}}, .divisor = 3};
    if (has_products)
        sum = (hu_sum){.operands = {{data->a}, {data->b}, {data->bias}}, .divisor = 1};
    hu_sum_add_output_axis(&sum, OUTPUTS, channels * taps, 0, 1);
    hu_sum_add_term_axis(&sum, channels, taps, taps);
    hu_sum_add_term_axis(&sum, taps, 1, 1);
    return sum;
}

static void check_order(hu_order_builder *builder, hu_replayer *replayer,
                        const hu_named_order *named, hu_tensor *output)
{
    hu_context *ctx = builder->ctx;
    const hu_order_name name = hu_name_of_order(named);
    hu_named_order parsed;
    assert_ok(ctx, hu_parse_order(ctx, name.text, &parsed));
    assert_memory_equal(parsed.words, named->words, sizeof parsed.words);
    assert_memory_equal(parsed.sizes, named->sizes, sizeof parsed.sizes);
    assert_ok(ctx, hu_build_order(builder, named));
    if (hu_replay(ctx, builder->sum, &builder->order, output) != HU_OK)
        fail_now("%s on %d terms: %s", name.text, (int)hu_sum_terms(builder->sum), ctx->error);
    for (int level = 0; level_at(level); level++) {
        double values[HU_REPLAY_WIDTH];
        ctx->kernels = level_at(level);
        assert_ok(ctx, hu_replayer_run(replayer, &builder->order, values));
        for (int i = 0; i < OUTPUTS; i++)
            if (hu_double_bits(values[i]) != hu_load_bits(output->data, 8, replayer->outputs[i]))
                fail_now("%s on %d terms, at the level %s", name.text,
                         (int)hu_sum_terms(builder->sum), ctx->kernels->name);
    }
}

static void check_orders(const hu_sum *sum, const hu_format *format, const hu_catalogue *orders)
{
    static const int64_t outputs[OUTPUTS] = {3, 0, 6, 5, 1, 2, 4};
    hu_context *ctx = context_for(level_at(0), 1);
    hu_tensor *output;
    assert_ok(ctx, hu_tensor_new(ctx, HU_FLOAT64, &(hu_shape){1, {OUTPUTS}}, &output));
    hu_order_builder builder = {ctx, sum, format};
    hu_replayer replayer = {ctx, sum};
    assert_ok(ctx, hu_replayer_load(&replayer, outputs, OUTPUTS));
    for (size_t i = 0; i < orders->count; i++)
        check_order(&builder, &replayer, &orders->items[i], output);
    hu_replayer_free(&replayer);
    hu_order_builder_free(&builder);
    hu_tensor_free(output);
    hu_context_free(ctx);
}

/* The orders that suit one sum must work on any other too, since a user may name them. */
static void every_order_adds_each_term_once_on_any_sum(void **state)
{
    (void)state;
    static const int64_t shapes[][2] = {{0, 1}, {1, 1}, {2, 1}, {1, 7}, {3, 3}, {11, 3}, {139, 5}};
    hu_context *ctx = hu_context_new(NULL);
    operands *data = test_malloc(sizeof *data);
    for (int has_products = 0; has_products <= 1; has_products++) {
        const hu_sum longest = sum_of(data, 139, 5, has_products);
        hu_catalogue orders = {0};
        assert_ok(ctx, hu_list_orders(ctx, &longest, (hu_named_order){{0}}, &hu_float32, &orders));
        assert_true(orders.count > 200);
        for (size_t i = 0; i < HU_COUNT(shapes); i++) {
            const hu_sum sum = sum_of(data, shapes[i][0], shapes[i][1], has_products);
            check_orders(&sum, &hu_float32, &orders);
            if (hu_sum_terms(&sum) == 33) {
                check_orders(&sum, &hu_float64, &orders);
                check_orders(&sum, &hu_bfloat16, &orders);
            }
        }
        hu_free(ctx, orders.items);
    }
    test_free(data);
    hu_context_free(ctx);
}

static void a_name_that_means_nothing_is_refused(void **state)
{
    (void)state;
    static const char *const names[][2] = {
        {"", "'' is no word"},
        {"lanes", "'lanes' is no word"},
        {"fma+", "'' is no word"},
        {"blocked-8x", "'blocked-8x' is no word"},
        {"blocked-0", "from 1 to"},
        {"lanes-2048", "from 1 to 1024"},
        {"lanes-6", "power of two"},
        {"lanes-512+vectors-4", "at most 1024"},
        {"numpy+pytorch", "pytorch does not go with numpy"},
        {"sequential+pairwise", "pairwise does not go with sequential"},
        {"pairwise+tail-last", "tail-last needs lanes"},
        {"split-2+multiple-8", "multiple needs balanced"},
        {"bias-after-block", "needs blocked"},
    };
    hu_context *ctx = hu_context_new(NULL);
    for (size_t i = 0; i < HU_COUNT(names); i++) {
        hu_named_order order;
        assert_int_equal(hu_parse_order(ctx, names[i][0], &order), HU_INVALID);
        if (!strstr(ctx->error, names[i][1]))
            fail_now("'%s': %s", names[i][0], ctx->error);
    }
    hu_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_order_adds_each_term_once_on_any_sum),
        cmocka_unit_test(a_name_that_means_nothing_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
