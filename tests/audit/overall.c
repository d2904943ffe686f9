/* The verdict on several results, in every order in which they can come. */
#include "audit/result.h"
#include "tests/support/testing.h"

static const hu_verdict best_first[] = {HU_EXACT, HU_ROUNDING, HU_UNCHECKED, HU_IMPRECISE,
                                        HU_WRONG};

static void the_worst_counted_verdict_decides(void **state)
{
    (void)state;
    for (size_t i = 0; i < HU_COUNT(best_first); i++) {
        for (size_t j = 0; j < HU_COUNT(best_first); j++) {
            hu_result results[] = {{.verdict = best_first[i], .counted = true},
                                   {.verdict = best_first[j], .counted = true}};
            assert_int_equal(hu_overall_verdict(results, 2), best_first[i > j ? i : j]);
            results[0].counted = false;
            assert_int_equal(hu_overall_verdict(results, 2), best_first[j]);
        }
    }
}

static void without_a_counted_result_nothing_is_checked(void **state)
{
    (void)state;
    const hu_result uncounted = {.verdict = HU_EXACT};
    assert_int_equal(hu_overall_verdict(&uncounted, 0), HU_UNCHECKED);
    assert_int_equal(hu_overall_verdict(&uncounted, 1), HU_UNCHECKED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_worst_counted_verdict_decides),
        cmocka_unit_test(without_a_counted_result_nothing_is_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
