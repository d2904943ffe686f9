#include "tests/fuzz/jobs.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_AUDITED = 4096, MOST_COMPARED = 1 << 16 };

void require_same(const hu_tensor_list *a, const hu_tensor_list *b, const char *what)
{
    require(a->count == b->count, "%s: %zu tensors against %zu", what, a->count, b->count);
    for (size_t i = 0; i < a->count; i++) {
        const char *name = a->items[i].name;
        const hu_tensor *x = a->items[i].tensor;
        const hu_tensor *y = b->items[i].tensor;
        require(strcmp(name, b->items[i].name) == 0, "%s: '%s' against '%s'", what, name,
                b->items[i].name);
        require(x->dtype == y->dtype && hu_shape_equal(&x->shape, &y->shape),
                "%s: '%s' differs in type or shape", what, name);
        for (int64_t at = 0; at < hu_shape_elements(&x->shape) && at < MOST_COMPARED; at++) {
            uint64_t bits[2] = {0};
            hu_tensor_read(x, at, 1, &bits[0]);
            hu_tensor_read(y, at, 1, &bits[1]);
            require(bits[0] == bits[1], "%s: '%s'[%" PRId64 "] is %" PRIx64 " against %" PRIx64,
                    what, name, at, bits[0], bits[1]);
        }
    }
}

bool evaluate_twice(hu_job *job)
{
    hu_context *ctx = job->ctx;
    hu_report *report;
    bool done = accepted(ctx, hu_job_eval(job, NULL, &report));
    close_report(report);
    if (!done)
        return false;
    hu_dump fast = job->outputs;
    job->outputs = (hu_dump){0};
    ctx->engine = HU_ENGINE_MPFR;
    done = completed(ctx, hu_job_eval(job, NULL, NULL), "only the MPFR engine refuses");
    ctx->engine = HU_ENGINE_FAST;
    for (size_t i = 0; done && i < fast.count; i++)
        require_same(&fast.batches[i].tensors, &job->outputs.batches[i].tensors,
                     "the fast engine against MPFR");
    hu_dump_free(ctx, &fast);
    return done;
}

/* The first element's bits choose which elements change, and in which bit. */
static hu_status add_damaged(hu_job *job, int sample, const hu_named_tensor *output)
{
    hu_tensor *copy;
    HU_TRY(hu_tensor_copy(job->ctx, output->tensor, &copy));
    const size_t size = hu_dtype_size(copy->dtype);
    const int64_t count = hu_shape_elements(&copy->shape);
    const uint64_t choice = count > 0 ? hu_load_bits(copy->data, size, 0) + (uint64_t)count : 0;
    const uint64_t flip = copy->dtype == HU_BOOL ? 1 : UINT64_C(1) << choice / 3 % (8 * size);
    for (int64_t at = count - 1; at >= 0; at -= 1 + (int64_t)(choice % 3))
        hu_store_bits(copy->data, size, at, hu_load_bits(copy->data, size, at) ^ flip);
    const hu_status status = hu_job_add_got_member(job, "damaged", output->name, sample, copy);
    hu_tensor_free(copy);
    return status;
}

static hu_status add_results(hu_job *job, bool damaged)
{
    for (int sample = 0; sample < (int)job->outputs.count; sample++) {
        const hu_tensor_list *outputs = &job->outputs.batches[sample].tensors;
        for (const hu_named_tensor *y = outputs->items; y < outputs->items + outputs->count; y++)
            HU_TRY(damaged ? add_damaged(job, sample, y)
                           : hu_job_add_got_member(job, "own", y->name, sample, y->tensor));
    }
    return HU_OK;
}

/* The failing node as an ONNX case must give the outputs that were written with it. */
static void require_extracted(hu_context *ctx)
{
    hu_job *job;
    hu_report *report = NULL;
    if (completed(ctx, hu_job_new(ctx, "./case", &job), "reading an extracted case") &&
        accepted(ctx, hu_job_add_got_source(job, "./case")) &&
        completed(ctx, hu_job_audit(job, &report), "auditing an extracted case"))
        require(hu_report_verdict(report) <= HU_UNCHECKED, "an extracted case:\n%s",
                hu_report_text(report, HU_TEXT));
    close_report(report);
    hu_job_free(job);
}

void audit_outputs(hu_job *job)
{
    const hu_tensor_list *outputs = &job->outputs.batches->tensors;
    for (size_t i = 0; i < outputs->count; i++)
        if (hu_shape_elements(&outputs->items[i].tensor->shape) > MOST_AUDITED)
            return;
    if (!give_word(job, "--extract=case"))
        return;
    for (int damaged = 0; damaged <= 1; damaged++) {
        hu_report *report = NULL;
        const bool done = accepted(job->ctx, add_results(job, damaged)) &&
                          accepted(job->ctx, hu_job_audit(job, &report));
        /* A map may send a result to another tensor. */
        require(!done || damaged || job->maps.count > 0 ||
                    hu_report_verdict(report) <= HU_UNCHECKED,
                "the reference fails its own audit:\n%s", hu_report_text(report, HU_TEXT));
        close_report(report);
        if (!done)
            return;
    }
    if (access("case/model.onnx", F_OK) == 0 && job->orders.count == 0 && !job->node.has_out_dtype)
        require_extracted(job->ctx);
}

/* A slash may stand between digits, as in a fraction. */
static bool stays_inside(const char *word)
{
    for (const char *slash = word; (slash = strchr(slash, '/')); slash++)
        if (slash == word || !isdigit((unsigned char)slash[-1]) ||
            !isdigit((unsigned char)slash[1]))
            return false;
    return true;
}

bool give_word(hu_job *job, const char *word)
{
    hu_context *ctx = job->ctx;
    if (!stays_inside(word))
        return false;
    if (strncmp(word, "--", 2) != 0)
        return accepted(ctx, hu_job_add_input_source(job, word));
    const size_t length = strcspn(word + 2, "=");
    const char *value = word[2 + length] ? word + 3 + length : "true";
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)length, word + 2);
    const size_t max_memory = ctx->max_memory;
    const bool is_set = accepted(ctx, hu_job_set(job, name, value));
    ctx->max_memory = max_memory;
    ctx->threads = 1;
    ctx->engine = HU_ENGINE_FAST;
    return is_set;
}
