/* The two engines and the rational reference give the same bits on random cases. */
#include <inttypes.h>
#include <stdio.h>

#include "api/bind.h"
#include "tests/support/levels.h"
#include "tests/support/rational.h"
#include "tests/support/testing.h"

enum { SEEDS_PER_ROUND = OPERATIONS * DATA_KINDS, METHODS = HU_ALONG + 1 + 3 };

typedef sum_case (*case_maker)(uint64_t seed, bool large);

/* HALFULP_TEST_ROUNDS multiplies the number of cases, for a longer hunt. */
static uint64_t case_count(uint64_t rounds)
{
    const char *more = getenv("HALFULP_TEST_ROUNDS");
    return rounds * SEEDS_PER_ROUND * (more ? strtoull(more, NULL, 10) : 1);
}

/* What the fast engine did, for inputs that leave it all four tiers. */
typedef struct coverage {
    hu_tier_counts tiers[METHODS];
    int64_t with_several_blocks[METHODS];
    int64_t with_several_chunks[METHODS];
    hu_tier_counts further[ALL_OPERATIONS];
} coverage;

static hu_tier_counts *note_plan(hu_context *ctx, const hu_sum *sum, coverage *covered)
{
    hu_plan plan;
    hu_plan_sum(sum, ctx->kernels, &plan);
    /* The methods by loading, then the two in place, then the stencil, which has one chunk. */
    const unsigned method = plan.method + 2 * plan.access;
    covered->with_several_blocks[method] +=
        plan.blocks > plan.sizes[HU_BATCH] || (plan.method == HU_PRODUCT && plan.blocks > 1);
    covered->with_several_chunks[method] +=
        plan.chunk_terms < hu_sum_terms(sum) || plan.access == HU_STENCIL;
    return &covered->tiers[method];
}

static hu_tensor *evaluate(hu_context *ctx, const sum_case *c, coverage *covered)
{
    hu_job *job = case_job(ctx, c);
    hu_bound_job bound;
    assert_ok(ctx, hu_job_bind(job, (hu_bind_options){0}, &bound));
    hu_meaning meaning;
    assert_ok(ctx, hu_bound_meaning(&bound, 0, &meaning));
    const hu_sum *sum = &meaning.sum;
    hu_tier_counts ignored = {{0}};
    hu_tier_counts *counts = &ignored;
    if (covered && hu_sum_outputs(sum) > 0 && !hu_sum_operands_of_type(sum, HU_FLOAT64) &&
        c->out_dtype != HU_FLOAT64 && c->data != DATA_SPECIAL)
        counts = c->op < OPERATIONS ? note_plan(ctx, sum, covered) : &covered->further[c->op];
    hu_tensor *output;
    assert_ok(ctx, hu_evaluate_dense(ctx, &meaning, &output, counts));
    hu_bound_job_release(&bound);
    hu_job_free(job);
    return output;
}

static void assert_rational(const hu_tensor *got, const expected *wanted, uint64_t seed)
{
    assert_int_equal(got->shape.rank, wanted->rank);
    for (int i = 0; i < wanted->rank; i++)
        if (got->shape.dims[i] != wanted->shape[i])
            fail_now("seed %" PRIu64 ": the shape is %s", seed, hu_shape_text(&got->shape).text);
    for (int64_t i = 0; i < wanted->count; i++) {
        const uint64_t bits = bits_at(got->data, float_type_of(got->dtype).size, i);
        if (bits != wanted->bits[i])
            fail_now("seed %" PRIu64 ": element %" PRId64 " is %#" PRIx64 ", not %#" PRIx64, seed,
                     i, bits, wanted->bits[i]);
    }
}

static void compare_with_rationals(case_maker make, uint64_t rounds)
{
    hu_context *engines[] = {context_for(NULL, 1), hu_context_new(NULL)};
    census seen = {0};
    for (uint64_t seed = 0; seed < case_count(rounds); seed++) {
        sum_case c = make(seed, false);
        const expected wanted = rational_reference(&c, &seen);
        for (int i = 0; i < 2; i++) {
            hu_tensor *got = evaluate(engines[i], &c, NULL);
            assert_rational(got, &wanted, seed);
            hu_tensor_free(got);
        }
        free(wanted.bits);
        case_free(&c);
    }
    hu_context_free(engines[0]);
    hu_context_free(engines[1]);

    const int64_t sorts[] = {seen.ties,      seen.near_ties,  seen.zeros, seen.subnormals,
                             seen.overflows, seen.infinities, seen.nans};
    for (size_t i = 0; i < HU_COUNT(sorts); i++)
        if (sorts[i] < 200)
            fail_now("the data gave only %" PRId64 " hard results of sort %zu", sorts[i], i);
}

static void both_engines_equal_the_rational_reference(void **state)
{
    (void)state;
    compare_with_rationals(case_from_seed, 40);
    compare_with_rationals(further_case_from_seed, 18);
}

static void compare_levels(const sum_case *c, bool large, coverage *covered)
{
    hu_context *definition = context_for(NULL, 2);
    hu_tensor *wanted = evaluate(definition, c, NULL);
    for (int level = 0; level_at(level); level++) {
        for (int threads = 1; threads <= (large ? 3 : 1); threads += 2) {
            char what[96];
            snprintf(what, sizeof what, "%s seed %" PRIu64 ", %s, %d threads",
                     large ? "large" : "small", c->seed, level_at(level)->name, threads);
            hu_context *fast = context_for(level_at(level), threads);
            hu_tensor *got = evaluate(fast, c, &covered[level]);
            assert_same_bits(got, wanted, what);
            hu_tensor_free(got);
            hu_context_free(fast);
        }
    }
    hu_tensor_free(wanted);
    hu_context_free(definition);
}

static void fast_engine_equals_mpfr_at_every_level_and_reaches_every_tier(void **state)
{
    (void)state;
    coverage covered[MOST_LEVELS] = {0};
    for (int large = 0; large <= 1; large++) {
        for (uint64_t seed = 0; seed < case_count(large ? 3 : 60); seed++) {
            sum_case c = case_from_seed(seed, large);
            compare_levels(&c, large, covered);
            case_free(&c);
        }
        for (uint64_t seed = 0; seed < case_count(large ? 2 : 6); seed++) {
            sum_case c = stencil_case_from_seed(seed, large);
            compare_levels(&c, large, covered);
            case_free(&c);
        }
    }
    /* With eight lanes, few reductions get as far as the accumulator. */
    for (uint64_t round = 3; round < 24; round++) {
        sum_case c =
            case_from_seed(round * SEEDS_PER_ROUND + DATA_CANCELLING * OPERATIONS + SUM, true);
        compare_levels(&c, true, covered);
        case_free(&c);
    }
    for (int level = 0; level_at(level); level++) {
        for (int method = 0; method < METHODS; method++) {
            const coverage *did = &covered[level];
            assert_true(did->with_several_blocks[method] > 0);
            assert_true(did->with_several_chunks[method] > 0);
            for (hu_tier tier = 0; tier < HU_TIER_MPFR; tier++)
                if (did->tiers[method].elements[tier] == 0)
                    fail_now("%s, method %d: the tier '%s' was never reached",
                             level_at(level)->name, method, hu_tier_name(tier));
        }
        print_message("# compared with MPFR: %s\n", level_at(level)->name);
    }
}

static void so_it_does_on_scaled_transposed_and_running_sums(void **state)
{
    (void)state;
    coverage covered[MOST_LEVELS] = {0};
    for (int large = 0; large <= 1; large++) {
        for (uint64_t seed = 0; seed < case_count(large ? 1 : 20); seed++) {
            sum_case c = further_case_from_seed(seed, large);
            compare_levels(&c, large, covered);
            case_free(&c);
        }
    }
    for (int level = 0; level_at(level); level++)
        for (operation op = OPERATIONS; op < ALL_OPERATIONS; op++)
            for (hu_tier tier = op == CUMSUM ? HU_TIER_EXACT_SUM : 0; tier < HU_TIER_MPFR; tier++)
                if (covered[level].further[op].elements[tier] == 0)
                    fail_now("%s, operation %d: the tier '%s' was never reached",
                             level_at(level)->name, op, hu_tier_name(tier));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_engines_equal_the_rational_reference),
        cmocka_unit_test(fast_engine_equals_mpfr_at_every_level_and_reaches_every_tier),
        cmocka_unit_test(so_it_does_on_scaled_transposed_and_running_sums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
