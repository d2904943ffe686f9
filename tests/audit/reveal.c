/* hu_job_reveal on kernels written in C, and with each allocation failing in turn. */
#include <fenv.h>
#include <math.h>
#include <string.h>

#include "tests/support/ledger.h"
#include "tests/support/testing.h"

enum { ROWS = 5, TERMS = 12, COLUMNS = 3 };

typedef struct kernel {
    hu_context *ctx;
    float (*add_up)(const float *a, const float *b, float bias, int output);
    float results[ROWS * COLUMNS];
    hu_status status;
    int rounding; /* the mode that it was last called in */
} kernel;

/* The last output has two running sums and no FMA. */
static float tiled(const float *a, const float *b, float bias, int output)
{
    float sums[2] = {bias, 0};
    for (int i = 0; i < TERMS; i++)
        if (output == ROWS * COLUMNS - 1)
            sums[i % 2] += a[i] * b[i];
        else
            sums[0] = fmaf(a[i], b[i], sums[0]);
    return sums[0] + sums[1];
}

static float half_in_double(const float *a, const float *b, float bias, int output)
{
    (void)output;
    float first = bias;
    for (int i = 0; i < TERMS / 2; i++)
        first += a[i] * b[i];
    double sum = first;
    for (int i = TERMS / 2; i < TERMS; i++)
        sum += a[i] * b[i];
    return (float)sum;
}

/* a * transpose(b) + c */
static int run(void *user, const hu_tensor *const *inputs, size_t count, hu_tensor **output)
{
    kernel *own = user;
    assert_int_equal(count, 3);
    const float *a = hu_tensor_data(inputs[0]);
    const float *b = hu_tensor_data(inputs[1]);
    const float *c = hu_tensor_data(inputs[2]);
    own->rounding = fegetround();
    for (ptrdiff_t i = 0; i < (ptrdiff_t)ROWS * COLUMNS; i++)
        own->results[i] =
            own->add_up(a + i / COLUMNS * TERMS, b + i % COLUMNS * TERMS, c[i % COLUMNS], (int)i);
    own->status = hu_tensor_wrap(own->ctx, HU_FLOAT32, 2, (int64_t[]){ROWS, COLUMNS}, NULL,
                                 own->results, output);
    return own->status != HU_OK;
}

static hu_status reveal(kernel *own, hu_report **report)
{
    hu_job *job = NULL;
    hu_status status = hu_job_new(own->ctx, "gemm", &job);
    STEP(hu_job_set(job, "transb", "true"));
    STEP(hu_job_add_input_source(job, "const(0):5x12"));
    STEP(hu_job_add_input_source(job, "const(0):3x12"));
    STEP(hu_job_add_input_source(job, "const(0):3"));
    STEP(hu_job_reveal(job, run, own, report));
    hu_job_free(job);
    return own->status != HU_OK ? own->status : status;
}

static void assert_says(const hu_report *report, hu_report_format format, const char *words)
{
    if (!strstr(hu_report_text(report, format), words))
        fail_now("'%s' is not in:\n%s", words, hu_report_text(report, format));
}

static hu_status reveal_and_draw_tiles(hu_context *ctx)
{
    hu_report *found = NULL;
    hu_report *drawing = NULL;
    hu_status status = reveal(&(kernel){ctx, tiled}, &found);
    STEP(hu_draw_order(ctx, hu_report_text(found, HU_JSON), 1, 0, &drawing));
    if (status == HU_OK) {
        assert_says(found, HU_TEXT, "for 14 outputs from [0,0], as in sequential+fma+bias-first");
        assert_says(found, HU_TEXT, "for 1 output from [4,2], as in lanes-2+bias-first");
        assert_says(drawing, HU_JSON, "2 running sums of 6 terms");
        assert_says(drawing, HU_HTML, "<svg");
    }
    hu_report_free(found);
    hu_report_free(drawing);
    return status;
}

static hu_status diagnose_mixture(hu_context *ctx)
{
    hu_report *found = NULL;
    const hu_status status = reveal(&(kernel){ctx, half_in_double}, &found);
    if (status == HU_OK)
        assert_says(found, HU_JSON, "mixed-precision");
    hu_report_free(found);
    return status;
}

static void fail_each_allocation(hu_status (*work)(hu_context *ctx))
{
    long failing_call = 1; /* the first is the context's own */
    for (hu_status status = HU_NO_MEMORY; status != HU_OK;) {
        ledger book = {.failing_call = ++failing_call};
        hu_context *ctx = hu_context_new(&(hu_allocator){counted_allocate, counted_release, &book});
        status = work(ctx);
        assert_int_equal(status, book.calls >= failing_call ? HU_NO_MEMORY : HU_OK);
        hu_context_free(ctx);
        assert_int_equal(book.outstanding, 0);
    }
    assert_true(failing_call > 50);
}

static void two_trees_are_found_unless_memory_runs_out(void **state)
{
    (void)state;
    fail_each_allocation(reveal_and_draw_tiles);
}

static void mixed_precision_is_found_unless_memory_runs_out(void **state)
{
    (void)state;
    fail_each_allocation(diagnose_mixture);
}

static void the_kernel_runs_in_the_callers_rounding_mode(void **state)
{
    (void)state;
    kernel own = {hu_context_new(NULL), tiled};
    hu_report *found = NULL;
    fesetround(FE_TOWARDZERO);
    const hu_status status = reveal(&own, &found);
    const int after = fegetround();
    fesetround(FE_TONEAREST);
    assert_ok(own.ctx, status);
    assert_int_equal(own.rounding, FE_TOWARDZERO);
    assert_int_equal(after, FE_TOWARDZERO);
    assert_says(found, HU_JSON, "other-arithmetic");
    hu_report_free(found);
    hu_context_free(own.ctx);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_trees_are_found_unless_memory_runs_out),
        cmocka_unit_test(mixed_precision_is_found_unless_memory_runs_out),
        cmocka_unit_test(the_kernel_runs_in_the_callers_rounding_mode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
