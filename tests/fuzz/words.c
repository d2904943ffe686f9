/* The targets for what people type: orders, slices with the rest of a command line, and numbers. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/order_file.h"
#include "tests/fuzz/jobs.h"

enum { MOST_TERMS = 512, MOST_WORDS = 24 };

/* A job from the subject and the words of a command line, one to a line; or NULL. */
static hu_job *make_job(hu_context *ctx, const char *subject, char *lines)
{
    hu_job *job;
    bool ready = accepted(ctx, hu_job_new(ctx, subject, &job));
    for (int words = 0; ready && lines && words < MOST_WORDS; words++) {
        const char *word = strsep(&lines, "\n");
        ready = !*word || give_word(job, word);
    }
    if (!ready)
        hu_job_free(job);
    return ready ? job : NULL;
}

static void study(hu_job *job)
{
    hu_report *report = NULL;
    accepted(job->ctx, hu_job_orders(job, &report));
    close_report(report);
}

static void require_rewritten(hu_context *ctx, const hu_stored_order *stored)
{
    hu_text first = {.ctx = ctx};
    hu_text second = {.ctx = ctx};
    hu_stored_order *again = NULL;
    if (completed(ctx, hu_write_order(stored, NULL, &first), "writing an order") &&
        completed(ctx, hu_parse_order_text(ctx, first.data, first.length, &again), first.data) &&
        completed(ctx, hu_write_order(again, NULL, &second), "writing an order again"))
        require(strcmp(first.data, second.data) == 0, "an order changes:\n%s%s", first.data,
                second.data);
    hu_stored_order_free(again);
    hu_text_free(&first);
    hu_text_free(&second);
}

/* A mean and a product with a bias, of `terms` terms for each output, and a study of the mean. */
static void replay(hu_context *ctx, const char *order, int64_t terms, int64_t rows, int64_t columns)
{
    char lines[256];
    for (int product = 0; product <= 1; product++) {
        if (product)
            snprintf(lines, sizeof lines,
                     "normal:%" PRId64 "x%" PRId64 "\nnormal:%" PRId64 "x%" PRId64 "\nnormal:1",
                     rows, terms, terms, columns);
        else
            snprintf(lines, sizeof lines,
                     "normal:%" PRId64 "x%" PRId64 "x%" PRId64 "\n--axes=2\n--shuffles=2", rows,
                     columns, terms);
        hu_job *job = make_job(ctx, product ? "gemm" : "reduce_mean", lines);
        if (job && accepted(ctx, hu_job_set(job, "order", order))) {
            evaluate_twice(job);
            if (!product)
                study(job);
        }
        hu_job_free(job);
    }
}

static void try_order_file(hu_context *ctx, const char *path, const char *text)
{
    hu_stored_order *stored;
    if (accepted(ctx, hu_read_order(ctx, path, &stored))) {
        require_rewritten(ctx, stored);
        hu_report *report = NULL;
        accepted(ctx, hu_draw_order(ctx, text, 0, 0, &report));
        close_report(report);
        const int rank = stored->rank;
        if (stored->terms <= MOST_TERMS)
            replay(ctx, path, stored->terms, rank > 1 ? stored->shape[rank - 2] : 3,
                   rank > 0 ? stored->shape[rank - 1] : 3);
    }
    hu_stored_order_free(stored);
}

/* An order file, or else an order's name or a bracketing. */
static void run_order(hu_context *ctx, const bundle *input)
{
    char *text = part_text(input->parts);
    write_part(input->parts);
    if (strchr(text, '{'))
        try_order_file(ctx, input->parts->name, text);
    else if (!strchr(text, '/'))
        replay(ctx, text, strchr(text, '(') ? 4 : 37, 3, 3);
    free(text);
}

/* Each element is its own position, so a slice holds no value twice and none from outside. */
static void try_slice(hu_context *ctx, const char *expression)
{
    enum { COUNT = 3 * 1 * 4 * 5 };
    int32_t positions[COUNT];
    for (int i = 0; i < COUNT; i++)
        positions[i] = i;
    hu_job *job = make_job(ctx, "strided_slice", NULL);
    hu_tensor *x = NULL;
    if (job && accepted(ctx, hu_job_set(job, "index", expression)) &&
        accepted(ctx,
                 hu_tensor_wrap(ctx, HU_INT32, 4, (int64_t[]){3, 1, 4, 5}, NULL, positions, &x)) &&
        accepted(ctx, hu_job_add_input(job, NULL, x)) && evaluate_twice(job)) {
        const hu_tensor *y = job->outputs.batches->tensors.items->tensor;
        bool is_taken[COUNT] = {0};
        for (int64_t i = 0; i < hu_shape_elements(&y->shape); i++) {
            const int32_t position = ((const int32_t *)y->data)[i];
            require(position >= 0 && position < COUNT && !is_taken[position],
                    "a slice takes %d twice, or from outside", position);
            is_taken[position] = true;
        }
        audit_outputs(job);
    }
    hu_job_free(job);
    hu_tensor_free(x);
}

static void try_command_line(hu_context *ctx, char *lines)
{
    const char *subject = strsep(&lines, "\n");
    hu_job *job = hu_op_named(subject) ? make_job(ctx, subject, lines) : NULL;
    if (!job)
        return;
    hu_report *report = NULL;
    accepted(ctx, hu_job_shape(job, &report));
    close_report(report);
    if (evaluate_twice(job))
        audit_outputs(job);
    if (job->element)
        study(job);
    hu_job_free(job);
}

/* One line is a slice. More are an operator with its SOURCEs and flags. */
static void run_slice(hu_context *ctx, const bundle *input)
{
    char *text = part_text(input->parts);
    if (strchr(text, '\n'))
        try_command_line(ctx, text);
    else
        try_slice(ctx, text);
    free(text);
}

/* The words after `halfulp orders numbers`, and the files that they name. */
static void run_numbers(hu_context *ctx, const bundle *input)
{
    write_bundle(input);
    char *lines = part_text(input->parts);
    hu_job *job = make_job(ctx, "numbers", lines);
    if (job && give_word(job, "--shuffles=2"))
        study(job);
    hu_job_free(job);
    free(lines);
}

const fuzz_target fuzz_order = {"order", "order.json", run_order};
const fuzz_target fuzz_slice = {"slice", "words.txt", run_slice};
const fuzz_target fuzz_numbers = {"numbers", "words.txt", run_numbers};
