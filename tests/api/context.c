/* What the context promises: its allocator, limits, progress and cancellation, and results that do
 * not depend on the caller's state. */
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <mpfr.h>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "tests/support/cases.h"
#include "tests/support/ledger.h"
#include "tests/support/testing.h"

static hu_status use_a_built_model(hu_context *ctx)
{
    hu_job *job = NULL;
    hu_status status = hu_job_new(ctx, NULL, &job);
    STEP(hu_job_add_node(job, "sigmoid", "gate", (const char *[]){"x"}, 1));
    STEP(hu_job_add_node(job, "mul", "y", (const char *[]){"x", "gate"}, 2));
    STEP(hu_job_add_input_source(job, "normal:3"));
    STEP(hu_job_eval(job, NULL, NULL));
    hu_job_free(job);
    return status;
}

static hu_status use_everything(hu_context *ctx)
{
    hu_job *job = NULL;
    hu_report *reports[5] = {NULL};
    hu_status status = hu_job_new(ctx, "conv2d", &job);
    STEP(hu_job_set(job, "padding", "same"));
    STEP(hu_job_set(job, "precision", "noise=tf32"));
    STEP(hu_job_add_input_source(job, "normal:1x2x5x5"));
    STEP(hu_job_add_input_source(job, "w=normal:3x2x3x3"));
    STEP(hu_job_add_got_source(job, "noise=normal:1x3x5x5"));
    STEP(hu_job_eval(job, NULL, &reports[0]));
    if (job)
        hu_job_want_page(job);
    STEP(hu_job_set(job, "heatmap", "/dev/null"));
    STEP(hu_job_audit(job, &reports[1]));
    STEP(hu_job_shape(job, &reports[2]));
    STEP(hu_diff(ctx, "normal:9", "uniform:9", &reports[3]));
    STEP(hu_describe_operator(ctx, "avg_pool2d", &reports[4]));
    for (int i = 0; i < 5; i++)
        hu_report_free(reports[i]);
    hu_job_free(job);
    return status == HU_OK ? use_a_built_model(ctx) : status;
}

static hu_status use_tensors_in_memory(hu_context *ctx)
{
    static const float values[] = {1, -2};
    hu_tensor *x = NULL;
    hu_job *job = NULL;
    hu_report *reports[3] = {NULL};
    hu_status status = hu_tensor_wrap(ctx, HU_FLOAT32, 1, (int64_t[]){2}, NULL, values, &x);
    STEP(hu_job_new(ctx, "identity", &job));
    STEP(hu_job_describe(job, &reports[0]));
    for (int sample = 0; sample < 2; sample++) {
        STEP(hu_job_add_input_sample(job, "x", sample, x));
        STEP(hu_job_add_got_member(job, NULL, "y", sample, x));
        STEP(hu_job_add_got_member(job, NULL, "x", sample, x));
    }
    STEP(hu_job_audit(job, &reports[1]));
    STEP(hu_diff_tensors(ctx, (const char *[]){"a", "b"}, (hu_tensor *[]){x, x},
                         (hu_tensor *[]){x, NULL}, 2, &reports[2]));
    if (status == HU_OK) {
        assert_int_equal(hu_report_verdict(reports[1]), HU_EXACT);
        assert_int_equal(hu_report_verdict(reports[2]), HU_WRONG);
    }
    for (int i = 0; i < 3; i++)
        hu_report_free(reports[i]);
    hu_job_free(job);
    hu_tensor_free(x);
    return status;
}

static void any_allocation_may_fail_without_a_leak(void **state)
{
    (void)state;
    hu_status status = HU_NO_MEMORY;
    long failing_call = 0;
    while (status != HU_OK) {
        ledger book = {.failing_call = ++failing_call};
        hu_context *ctx = hu_context_new(&(hu_allocator){counted_allocate, counted_release, &book});
        status = ctx ? use_everything(ctx) : HU_NO_MEMORY;
        STEP(use_tensors_in_memory(ctx));
        if (ctx && book.calls >= failing_call) {
            assert_int_equal(status, HU_NO_MEMORY);
            assert_non_null(strstr(hu_context_error(ctx), "out of memory"));
        }
        hu_context_free(ctx);
        assert_int_equal(book.outstanding, 0);
    }
    assert_true(failing_call > 50);
}

static hu_job *large_job(hu_context *ctx)
{
    hu_job *job;
    assert_ok(ctx, hu_job_new(ctx, "matmul", &job));
    assert_ok(ctx, hu_job_add_input_source(job, "normal:600x40"));
    assert_ok(ctx, hu_job_add_input_source(job, "normal:40x600"));
    return job;
}

static void the_memory_limit_refuses_and_then_recovers(void **state)
{
    (void)state;
    hu_context *ctx = hu_context_new(NULL);
    hu_job *job = large_job(ctx);
    assert_ok(ctx, hu_context_set(ctx, "max-memory", "1M"));
    assert_int_equal(hu_job_eval(job, NULL, NULL), HU_LIMIT);
    assert_non_null(strstr(hu_context_error(ctx), "--max-memory"));
    assert_ok(ctx, hu_context_set(ctx, "threads", "2"));
    assert_ok(ctx, hu_context_set(ctx, "max-memory", "4M"));
    for (int i = 0; i < 5; i++)
        assert_ok(ctx, hu_job_eval(job, NULL, NULL));
    hu_job_free(job);
    hu_context_free(ctx);
}

typedef struct watcher {
    pthread_t caller;
    int calls;
    int cancel_at;
    double last;
} watcher;

static int watch(void *user, const char *stage, double done)
{
    watcher *seen = user;
    assert_true(pthread_equal(pthread_self(), seen->caller));
    if (strcmp(stage, "evaluating") != 0)
        return 0;
    assert_true(done >= seen->last && done <= 1);
    seen->last = done;
    return ++seen->calls == seen->cancel_at;
}

static void progress_comes_in_order_and_can_cancel(void **state)
{
    (void)state;
    hu_context *ctx = hu_context_new(NULL);
    hu_job *job = large_job(ctx);
    assert_ok(ctx, hu_context_set(ctx, "threads", "1"));
    watcher seen = {pthread_self(), .cancel_at = 3};
    hu_context_set_progress(ctx, watch, &seen);
    assert_int_equal(hu_job_eval(job, NULL, NULL), HU_CANCELLED);
    assert_int_equal(seen.calls, 3);
    hu_tensor *output;
    assert_int_equal(hu_job_output(job, NULL, &output), HU_INVALID);

    seen = (watcher){pthread_self()};
    assert_ok(ctx, hu_context_set(ctx, "threads", "4"));
    assert_ok(ctx, hu_job_eval(job, NULL, NULL));
    assert_true(seen.last == 1);
    hu_job_free(job);
    hu_context_free(ctx);
}

static void *cancel_soon(void *ctx)
{
    usleep(20000);
    hu_context_cancel(ctx);
    return NULL;
}

/* One output of 2^36 terms, the most there can be, would take many seconds. */
static void another_thread_can_cancel_one_endless_sum(void **state)
{
    (void)state;
    const double one = 1;
    for (int mode = 0; mode < 3; mode++) {
        hu_context *ctx = hu_context_new(NULL);
        hu_tensor *ones;
        hu_job *job;
        assert_ok(ctx, hu_tensor_wrap(ctx, mode == 1 ? HU_FLOAT64 : HU_FLOAT32, 1,
                                      (int64_t[]){INT64_C(1) << 36}, (int64_t[]){0}, &one, &ones));
        assert_ok(ctx, hu_job_new(ctx, "reduce_sum", &job));
        assert_ok(ctx, hu_job_set(job, "engine", mode == 2 ? "mpfr" : "fast"));
        assert_ok(ctx, hu_job_add_input(job, "x", ones));
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, cancel_soon, ctx), 0);
        assert_int_equal(hu_job_eval(job, NULL, NULL), HU_CANCELLED);
        pthread_join(thread, NULL);
        hu_tensor_free(ones);
        hu_job_free(job);
        hu_context_free(ctx);
    }
}

static void *allocate_and_meddle(void *user, size_t size)
{
    (void)user;
    fesetround(FE_DOWNWARD);
    return malloc(size);
}

static void release_and_meddle(void *user, void *memory)
{
    (void)user;
    fesetround(FE_DOWNWARD);
    free(memory);
}

static int watch_and_meddle(void *user, const char *stage, double done)
{
    (void)user, (void)stage, (void)done;
    return fesetround(FE_UPWARD);
}

static uint64_t digest_of_cases(const char *engine, bool meddles)
{
    const hu_allocator meddler = {allocate_and_meddle, release_and_meddle};
    hu_context *ctx = hu_context_new(meddles ? &meddler : NULL);
    hu_context_set_progress(ctx, meddles ? watch_and_meddle : NULL, NULL);
    assert_ok(ctx, hu_context_set(ctx, "engine", engine));
    assert_ok(ctx, hu_context_set(ctx, "threads", "3"));
    uint64_t digest = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        const bool large = seed / OPERATIONS == DATA_SUBNORMAL;
        sum_case c = case_from_seed(seed, large);
        hu_job *job = case_job(ctx, &c);
        hu_tensor *output;
        assert_ok(ctx, hu_job_eval(job, NULL, NULL));
        assert_ok(ctx, hu_job_output(job, "y", &output));
        int64_t count = 1;
        for (int axis = 0; axis < hu_tensor_rank(output); axis++)
            count *= hu_tensor_shape(output)[axis];
        for (int64_t i = 0; i < count; i++)
            digest = digest * 1000003 +
                     bits_at(hu_tensor_data(output), float_type_of(c.out_dtype).size, i);
        hu_tensor_free(output);
        hu_job_free(job);
        case_free(&c);
    }
    hu_context_free(ctx);
    return digest;
}

static void the_callers_modes_change_no_bit_and_are_kept(void **state)
{
    (void)state;
    const uint64_t usual = digest_of_cases("fast", false);
    fesetround(FE_UPWARD);
    mpfr_set_emax(10);
#if defined(__x86_64__)
    enum { FLUSH_AND_TREAT_AS_ZERO = 0x8040 };
    _mm_setcsr(_mm_getcsr() | FLUSH_AND_TREAT_AS_ZERO);
#endif
    assert_int_equal(digest_of_cases("fast", false), usual);
    assert_int_equal(digest_of_cases("mpfr", false), usual);
    assert_int_equal(fegetround(), FE_UPWARD);
    assert_int_equal(mpfr_get_emax(), 10);
#if defined(__x86_64__)
    assert_int_equal(_mm_getcsr() & FLUSH_AND_TREAT_AS_ZERO, FLUSH_AND_TREAT_AS_ZERO);
#endif
    assert_int_equal(digest_of_cases("fast", true), usual);
    fesetenv(FE_DFL_ENV);
    mpfr_set_emax(MPFR_EMAX_DEFAULT);
}

static void threads_still_work_after_a_fork(void **state)
{
    (void)state;
    hu_context *ctx = hu_context_new(NULL);
    hu_job *job = large_job(ctx);
    assert_ok(ctx, hu_context_set(ctx, "threads", "3"));
    assert_ok(ctx, hu_job_eval(job, NULL, NULL));
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(hu_job_eval(job, NULL, NULL) == HU_OK ? 0 : 1);
    }
    int outcome = -1;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_int_equal(outcome, 0);
    hu_job_free(job);
    hu_context_free(ctx);
}

static void tensors_that_cannot_be_wrapped_are_refused(void **state)
{
    (void)state;
    hu_context *ctx = hu_context_new(NULL);
    const float data[2] = {0};
    const int64_t one[20] = {1};
    hu_tensor *t;
    assert_int_equal(hu_tensor_wrap(ctx, (hu_dtype)99, 1, one, NULL, data, &t), HU_INVALID);
    assert_int_equal(hu_tensor_wrap(ctx, HU_FLOAT32, 17, one, NULL, data, &t), HU_LIMIT);
    assert_int_equal(hu_tensor_wrap(ctx, HU_FLOAT32, 1, (int64_t[]){-1}, NULL, data, &t),
                     HU_INVALID);
    assert_int_equal(hu_tensor_wrap(ctx, HU_FLOAT32, 1, one, NULL, NULL, &t), HU_INVALID);
    assert_int_equal(hu_tensor_wrap(ctx, HU_FLOAT32, 1, one, NULL, (const char *)data + 1, &t),
                     HU_INVALID);
    assert_null(t);
    hu_context_free(ctx);
}

static void a_source_loads_as_a_row_major_tensor(void **state)
{
    (void)state;
    hu_context *ctx = hu_context_new(NULL);
    hu_tensor *t;
    assert_ok(ctx, hu_tensor_load(ctx, "harmonic:2x2:float64", &t));
    assert_int_equal(hu_tensor_dtype(t), HU_FLOAT64);
    assert_memory_equal(hu_tensor_strides(t), ((int64_t[]){2, 1}), 2 * sizeof(int64_t));
    assert_memory_equal(hu_tensor_data(t), ((double[]){1, 0.5, 1.0 / 3, 0.25}), 4 * sizeof(double));
    hu_tensor_free(t);
    assert_int_equal(hu_tensor_load(ctx, "./absent.npy", &t), HU_IO);
    assert_null(t);
    hu_context_free(ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_may_fail_without_a_leak),
        cmocka_unit_test(the_memory_limit_refuses_and_then_recovers),
        cmocka_unit_test(progress_comes_in_order_and_can_cancel),
        cmocka_unit_test(another_thread_can_cancel_one_endless_sum),
        cmocka_unit_test(the_callers_modes_change_no_bit_and_are_kept),
        cmocka_unit_test(threads_still_work_after_a_fork),
        cmocka_unit_test(tensors_that_cannot_be_wrapped_are_refused),
        cmocka_unit_test(a_source_loads_as_a_row_major_tensor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
