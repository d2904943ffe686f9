/* A case as flags and inputs. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/cases.h"
#include "tests/support/testing.h"

static void set_numbers(hu_context *ctx, hu_job *job, const char *name, int count,
                        const int64_t *numbers)
{
    char text[128] = "";
    for (int i = 0; i < count; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%" PRId64 ",", numbers[i]);
    text[count > 0 ? strlen(text) - 1 : 0] = '\0';
    assert_ok(ctx, hu_job_set(job, name, text));
}

static void set_window(hu_context *ctx, hu_job *job, const sum_case *c)
{
    static const char *const modes[] = {NULL, "same", "same_lower", "valid"};
    static const char *const weights[] = {"oihw", "hwio", "ohwi", "hwcm"};
    set_numbers(ctx, job, "stride", 2, c->stride);
    set_numbers(ctx, job, "dilation", 2, c->dilation);
    set_numbers(ctx, job, "padding", 4, c->pads);
    if (c->pad_mode != PAD_GIVEN)
        assert_ok(ctx, hu_job_set(job, "padding", modes[c->pad_mode]));
    assert_ok(ctx, hu_job_set(job, "layout", c->channels_last ? "nhwc" : "nchw"));
    if (c->op == CONV) {
        set_numbers(ctx, job, "groups", 1, &c->groups);
        assert_ok(ctx, hu_job_set(job, "weight-layout", weights[c->weights]));
        return;
    }
    set_numbers(ctx, job, "kernel", 2, c->kernel);
    assert_ok(ctx, hu_job_set(job, "ceil-mode", c->ceil_mode ? "true" : "false"));
    assert_ok(ctx, hu_job_set(job, "count-include-pad", c->count_include_pad ? "true" : "false"));
    if (c->divisor_override != 0)
        set_numbers(ctx, job, "divisor-override", 1, &c->divisor_override);
}

static void set_axes(hu_context *ctx, hu_job *job, const sum_case *c)
{
    int64_t axes[ARRAY_RANK];
    int count = 0;
    for (int i = 0; i < c->inputs[0].rank; i++)
        if (c->axes >> i & 1)
            axes[count++] = c->seed % 2 ? i : i - c->inputs[0].rank;
    set_numbers(ctx, job, "axes", count, axes);
    assert_ok(ctx, hu_job_set(job, "keepdims", c->keepdims ? "true" : "false"));
}

static void set_further(hu_context *ctx, hu_job *job, const sum_case *c)
{
    if (c->op == TRANSPOSED) {
        set_numbers(ctx, job, "strides", 2, c->stride);
        set_numbers(ctx, job, "dilations", 2, c->dilation);
        set_numbers(ctx, job, "pads", 4, c->pads);
        set_numbers(ctx, job, "output-padding", 2, c->output_padding);
        set_numbers(ctx, job, "group", 1, &c->groups);
    } else if (c->op == CUMSUM) {
        set_numbers(ctx, job, "axis", 1, &c->running_axis);
        assert_ok(ctx, hu_job_set(job, "exclusive", c->exclusive ? "true" : "false"));
        assert_ok(ctx, hu_job_set(job, "reverse", c->reverse ? "true" : "false"));
    }
    for (int i = 0; i < 2 && c->op == GEMM; i++) {
        char text[32];
        snprintf(text, sizeof text, "%a", i ? c->beta : c->alpha);
        assert_ok(ctx, hu_job_set(job, i ? "beta" : "alpha", text));
        assert_ok(ctx,
                  hu_job_set(job, i ? "transb" : "transa", c->transposes[i] ? "true" : "false"));
    }
}

hu_job *case_job(hu_context *ctx, const sum_case *c)
{
    static const char *const names[] = {"conv2d", "avg_pool2d", "reduce_mean",    "reduce_sum",
                                        "matmul", "gemm",       "conv_transpose", "cumsum"};
    static const char *const types[] = {"float32", "float64", "float16", "bfloat16"};
    hu_job *job;
    assert_ok(ctx, hu_job_new(ctx, names[c->op], &job));
    assert_ok(ctx, hu_job_set(job, "out-dtype", types[c->out_dtype]));
    if (c->op == CONV || c->op == POOL)
        set_window(ctx, job, c);
    else if (c->op >= OPERATIONS)
        set_further(ctx, job, c);
    else if (c->op != MATMUL)
        set_axes(ctx, job, c);
    for (const array *a = c->inputs; a < c->inputs + c->input_count; a++) {
        hu_tensor *tensor;
        assert_ok(ctx,
                  hu_tensor_wrap(ctx, a->dtype, a->rank, a->shape, a->strides, a->data, &tensor));
        assert_ok(ctx, hu_job_add_input(job, NULL, tensor));
        hu_tensor_free(tensor);
    }
    return job;
}
