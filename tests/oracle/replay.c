/* The fast replay, and an order that has been through a file, give the definition's bits. */
#include <inttypes.h>
#include <stdio.h>

#include "api/bind.h"
#include "cuda_check/trial.h"
#include "io/order_file.h"
#include "oracle/orders/build.h"
#include "tests/support/cases.h"
#include "tests/support/levels.h"
#include "tests/support/testing.h"

enum { SEEDS_PER_ROUND = OPERATIONS * DATA_KINDS };

static void compare_levels(hu_context *ctx, const hu_meaning *meaning, uint64_t seed)
{
    hu_stored_order *drawn;
    hu_stored_order *read;
    assert_ok(ctx, hu_trial_order(ctx, (int)seed, &meaning->sum, &drawn));
    assert_ok(ctx, hu_through_a_file(drawn, &read));
    hu_tensor *wanted;
    hu_tensor *got;
    assert_ok(ctx, hu_tensor_new(ctx, meaning->dtype, &meaning->shape, &wanted));
    assert_ok(ctx, hu_tensor_new(ctx, meaning->dtype, &meaning->shape, &got));
    assert_ok(ctx, hu_replay_by_definition(ctx, &meaning->sum, &drawn->order, wanted));
    for (int level = 0; level_at(level); level++) {
        char what[64];
        snprintf(what, sizeof what, "seed %" PRIu64 " at level %d", seed, level);
        ctx->kernels = level_at(level);
        ctx->threads = 1 + 2 * level;
        memset(got->data, 0x7e, hu_tensor_bytes(got));
        assert_ok(ctx,
                  hu_replay(ctx, &meaning->sum, level % 2 ? &read->order : &drawn->order, got));
        assert_same_bits(got, wanted, what);
    }
    hu_tensor_free(wanted);
    hu_tensor_free(got);
    hu_stored_order_free(drawn);
    hu_stored_order_free(read);
}

static void the_fast_replay_equals_the_definition(void **state)
{
    (void)state;
    hu_context *ctx = context_for(level_at(0), 1);
    for (uint64_t seed = 0; seed < 20 * (uint64_t)SEEDS_PER_ROUND; seed++) {
        sum_case c = case_from_seed(seed, seed < OPERATIONS);
        hu_job *job = case_job(ctx, &c);
        hu_bound_job bound;
        assert_ok(ctx, hu_job_bind(job, (hu_bind_options){0}, &bound));
        hu_meaning meaning;
        assert_ok(ctx, hu_bound_meaning(&bound, 0, &meaning));
        compare_levels(ctx, &meaning, seed);
        hu_bound_job_release(&bound);
        hu_job_free(job);
        case_free(&c);
    }
    hu_context_free(ctx);
}

/* The file of a named order for one row of terms. */
static hu_text file_of(hu_context *ctx, const char *name, int64_t terms)
{
    hu_sum sum = {.divisor = 1};
    hu_sum_add_term_axis(&sum, terms, 1, 0);
    hu_named_order named;
    hu_order_builder builder = {ctx, &sum, &hu_float32};
    hu_text text = {.ctx = ctx};
    assert_ok(ctx, hu_parse_order(ctx, name, &named));
    assert_ok(ctx, hu_build_order(&builder, &named));
    const hu_stored_order borrowed = {ctx, terms, builder.order};
    assert_ok(ctx, hu_write_order(&borrowed, "\"revealed\": {}", &text));
    hu_order_builder_free(&builder);
    hu_stored_order *stored;
    assert_ok(ctx, hu_parse_order_text(ctx, text.data, text.length, &stored));
    hu_stored_order_free(stored);
    return text;
}

static void a_regular_order_makes_a_short_file(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        int64_t terms;
        size_t most_bytes;
        const char *part;
    } files[] = {{"reversed", 100000, 300, "\"zero+99999:-1:-1\""},
                 {"lanes-2", 4096, 300, "\"zero+0:4096:2+(zero+1:4096:2)\""},
                 {"halves", 4, 300, "\"0+1+(2+3)\""},
                 {"numpy", 4096, 6000, "+(zero+3975:4096:8)"},
                 {"pairwise", 4096, 25000, "+(4094+4095)"}};
    hu_context *ctx = context_for(NULL, 1);
    for (size_t i = 0; i < HU_COUNT(files); i++) {
        hu_text text = file_of(ctx, files[i].name, files[i].terms);
        if (text.length > files[i].most_bytes || !strstr(text.data, files[i].part))
            fail_now("%zu bytes: %.2000s", text.length, text.data);
        hu_text_free(&text);
    }
    hu_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fast_replay_equals_the_definition),
        cmocka_unit_test(a_regular_order_makes_a_short_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
