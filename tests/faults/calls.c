#include "tests/faults/calls.h"

#include <stdio.h>
#include <string.h>

#include "cli/terminal.h"
#include "oracle/base/ambient.h"
#include "tests/support/ledger.h"

enum { TERMS = 6, MOST_REPORTS = 4 };

typedef struct session {
    hu_context *ctx;
    hu_job *job;
    hu_tensor *tensors[3];
    hu_report *reports[MOST_REPORTS];
    float sum;
} session;

/* It is given the caller's state, in which it would be another kernel, so it sets its own. */
static int add_in_two_lanes(void *user, const hu_tensor *const *inputs, size_t count,
                            hu_tensor **output)
{
    (void)count;
    session *own = user;
    hu_ambient callers;
    hu_ambient_enter(&callers);
    const float *x = hu_tensor_data(inputs[0]);
    volatile float lanes[2] = {0};
    for (int i = 0; i < TERMS; i++)
        lanes[i % 2] += x[i];
    own->sum = lanes[0] + lanes[1];
    hu_ambient_leave(&callers);
    return hu_tensor_wrap(own->ctx, HU_FLOAT32, 0, NULL, NULL, &own->sum, output) != HU_OK;
}

static hu_status reveal(session *own)
{
    hu_status status = hu_job_new(own->ctx, "reduce_sum", &own->job);
    STEP(hu_job_add_input_source(own->job, "const(0):6"));
    STEP(hu_job_reveal(own->job, add_in_two_lanes, own, &own->reports[0]));
    STEP(hu_draw_order(own->ctx, hu_report_text(own->reports[0], HU_JSON), 0, 0, &own->reports[1]));
    return status;
}

static hu_status build_model(session *own)
{
    static const float values[] = {0x1p-140F, -2.5F, 0.1F};
    hu_tensor **x = &own->tensors[0];
    hu_tensor **y = &own->tensors[1];
    hu_tensor **z = &own->tensors[2];
    hu_status status = hu_tensor_wrap(own->ctx, HU_FLOAT32, 1, (int64_t[]){3}, NULL, values, x);
    STEP(hu_tensor_load(own->ctx, "[1e-40, 0.1, 3]", z));
    STEP(hu_job_new(own->ctx, NULL, &own->job));
    STEP(hu_job_add_node(own->job, "leaky_relu", "h", (const char *[]){"x"}, 1));
    STEP(hu_job_set(own->job, "alpha", "0.1"));
    STEP(hu_job_add_node(own->job, "add", "y", (const char *[]){"h", "z"}, 2));
    STEP(hu_job_describe(own->job, &own->reports[0]));
    STEP(hu_job_add_input(own->job, "z", *z));
    STEP(hu_job_add_input_sample(own->job, "x", 0, *x));
    STEP(hu_job_eval(own->job, NULL, &own->reports[1]));
    STEP(hu_job_output(own->job, "y", y));
    STEP(hu_job_add_got(own->job, "own", *y));
    STEP(hu_job_add_got_member(own->job, "other", "y", 0, *z));
    STEP(hu_job_audit(own->job, &own->reports[2]));
    STEP(hu_diff_tensors(own->ctx, (const char *[]){"y"}, y, z, 1, &own->reports[3]));
    return status;
}

/* The message has figures, from calls that compute nothing. */
static hu_status be_refused(session *own)
{
    hu_status status = hu_context_set(own->ctx, "max-memory", "1");
    STEP(hu_tensor_wrap(own->ctx, HU_FLOAT32, 0, NULL, NULL, &own->sum, &own->tensors[0]));
    return status;
}

int calls_main(int argc, char **argv)
{
    session own = {hu_context_new(NULL)};
    if (!own.ctx) {
        fputs("halfulp: out of memory\n", stderr);
        return 3;
    }
    terminal_attach(own.ctx);
    const hu_status status = strcmp(argv[argc - 1], "reveal") == 0  ? reveal(&own)
                             : strcmp(argv[argc - 1], "model") == 0 ? build_model(&own)
                                                                    : be_refused(&own);
    terminal_detach();
    if (status != HU_OK)
        fprintf(stderr, "halfulp: %s\n", hu_context_error(own.ctx));
    for (int i = 0; i < MOST_REPORTS; i++) {
        for (hu_report_format format = HU_TEXT; format <= HU_HTML; format++)
            if (status == HU_OK && own.reports[i])
                fputs(hu_report_text(own.reports[i], format), stdout);
        hu_report_free(own.reports[i]);
    }
    hu_job_free(own.job);
    for (size_t i = 0; i < sizeof own.tensors / sizeof(hu_tensor *); i++)
        hu_tensor_free(own.tensors[i]);
    hu_context_free(own.ctx);
    return status == HU_OK ? 0 : 3;
}
