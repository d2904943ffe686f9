/* Sums in working precision equal plain loops, on every CPU level and number of threads. */
#include "oracle/working.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "api/bind.h"
#include "oracle/terms.h"
#include "tests/support/cases.h"
#include "tests/support/levels.h"
#include "tests/support/testing.h"

static double rounded(const hu_format *format, double value)
{
    /* A 16-bit format is reached through float32. */
    return format == &hu_float64 ? value : hu_round_to(format, HU_NEAREST_EVEN, (float)value);
}

/* The numbers of the terms, in the order of adding. */
static int64_t *list_order(const hu_term_order *order, int64_t terms)
{
    int64_t *list = calloc((size_t)terms + 1, sizeof *list);
    int64_t count = 0;
    for (int64_t i = 0; i < order->stretches; i++) {
        const int64_t first = (order->first + i * order->step) % order->stretches * HU_STRETCH;
        const bool is_whole = first + HU_STRETCH <= terms;
        for (int64_t k = 0; k < (is_whole ? HU_STRETCH : terms - first); k++)
            list[count++] = first + (is_whole ? order->within[k] : order->within_short[k]);
    }
    assert_int_equal(count, terms);
    return list;
}

static double add_in_order(hu_context *ctx, const hu_sum *sum, const hu_working *working,
                           const hu_element *element, double *products)
{
    const hu_format *format = working->accumulator;
    hu_terms terms = hu_terms_of(ctx, sum, element);
    int64_t count = 0;
    for (hu_term term; hu_next_term(&terms, &term);)
        products[count++] = rounded(format, rounded(format, term.a) * rounded(format, term.b));
    hu_term_order order;
    hu_working_order(sum->is_running ? 0 : working->seed, count, &order);
    int64_t *list = list_order(&order, count);
    const double bias =
        rounded(format, sum->is_scaled ? element->bias * sum->beta + 0 : element->bias);
    const bool bias_is_last = working->seed % 2 == 1 || sum->is_scaled;
    double total = bias_is_last ? 0 : 0 + bias;
    for (int64_t k = 0; k < count; k++)
        total = rounded(format, total + products[list[k]]);
    free(list);
    total = hu_round_to(format, HU_NEAREST_EVEN, total * hu_sum_alpha(sum));
    return bias_is_last && sum->operands[HU_ROLE_BIAS].data ? rounded(format, total + bias) : total;
}

static void run_plain_loops(hu_context *ctx, const hu_sum *sum, const hu_working *working,
                            hu_tensor *output)
{
    double *products = calloc((size_t)hu_sum_terms(sum) + 1, sizeof *products);
    for (int64_t i = 0; i < hu_sum_outputs(sum); i++) {
        const hu_element element = hu_element_at(sum, i);
        const double total = add_in_order(ctx, sum, working, &element, products);
        hu_store_real(
            output->data, output->dtype, i,
            hu_round_to(working->accumulator, HU_NEAREST_EVEN, total / (double)element.divisor));
    }
    free(products);
}

static void check_case(sum_case c, const hu_working *working)
{
    const uint64_t seed = c.seed;
    hu_context *ctx = hu_context_new(NULL);
    hu_job *job = case_job(ctx, &c);
    hu_bound_job bound;
    assert_ok(ctx, hu_job_bind(job, (hu_bind_options){0}, &bound));
    hu_meaning meaning;
    assert_ok(ctx, hu_bound_meaning(&bound, 0, &meaning));
    hu_tensor *wanted;
    assert_ok(ctx, hu_tensor_new(ctx, meaning.dtype, &meaning.shape, &wanted));
    run_plain_loops(ctx, &meaning.sum, working, wanted);
    for (int level = 0; level_at(level); level++) {
        hu_context *other = context_for(level_at(level), 1 + (int)(seed + (uint64_t)level) % 3);
        hu_tensor *got;
        assert_ok(other, hu_imitate(other, &meaning, working, &got));
        char what[80];
        snprintf(what, sizeof what, "seed %" PRIu64 ", %s, %s", seed, working->accumulator->name,
                 level_at(level)->name);
        assert_same_bits(got, wanted, what);
        hu_tensor_free(got);
        hu_context_free(other);
    }
    hu_tensor_free(wanted);
    hu_bound_job_release(&bound);
    hu_job_free(job);
    case_free(&c);
    hu_context_free(ctx);
}

static const hu_format *const formats[] = {&hu_float32, &hu_float64, &hu_float16, &hu_bfloat16};

static void small_sums_equal_plain_loops(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 6 * OPERATIONS * DATA_KINDS; seed++)
        for (size_t i = 0; i < HU_COUNT(formats); i++)
            check_case(case_from_seed(seed, false), &(hu_working){formats[i], (seed + i) % 7});
}

static void so_do_scaled_transposed_and_running_sums(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 2 * OPERATIONS * DATA_KINDS; seed++)
        for (size_t i = 0; i < HU_COUNT(formats); i++)
            check_case(further_case_from_seed(seed, false),
                       &(hu_working){formats[i], (seed + i) % 7});
}

static void large_sums_equal_plain_loops(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < HU_COUNT(formats); round++)
        for (uint64_t i = 0; i < OPERATIONS; i++)
            check_case(case_from_seed(round * OPERATIONS * DATA_KINDS + i, true),
                       &(hu_working){formats[round], (round + i) % 3});
}

static void seed_0_is_index_order_and_others_shuffle_every_term(void **state)
{
    (void)state;
    const int64_t lengths[] = {0, 1, 27, 128, 129, 768, 4609};
    for (size_t i = 0; i < HU_COUNT(lengths); i++)
        for (uint64_t seed = 0; seed < 20; seed++) {
            const int64_t terms = lengths[i];
            hu_term_order order;
            hu_working_order(seed, terms, &order);
            int64_t *list = list_order(&order, terms);
            bool *seen = calloc((size_t)terms + 1, sizeof *seen);
            int64_t following = 0;
            for (int64_t k = 0; k < terms; k++) {
                assert_true(list[k] < terms && !seen[list[k]] && (seed != 0 || list[k] == k));
                seen[list[k]] = true;
                following += k > 0 && list[k] == list[k - 1] + 1;
            }
            assert_true(seed == 0 || following <= 5 + terms / 16);
            free(seen);
            free(list);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_sums_equal_plain_loops),
        cmocka_unit_test(so_do_scaled_transposed_and_running_sums),
        cmocka_unit_test(large_sums_equal_plain_loops),
        cmocka_unit_test(seed_0_is_index_order_and_others_shuffle_every_term),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
