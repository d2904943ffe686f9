/* Reads the results that a job was given, and has each one judged. */
#include "api/bind.h"
#include "api/entry.h"
#include "audit/report.h"
#include "oracle/base/memory.h"

static const char *label_of(const hu_argument *got)
{
    return got->name ? got->name : got->source ? got->source : "got";
}

static size_t count_labelled(const hu_job *job, const char *label)
{
    size_t count = 0;
    for (size_t i = 0; i < job->gots.count; i++)
        count += strcmp(label_of(&job->gots.items[i]), label) == 0;
    return count;
}

static hu_status check_labels(const hu_job *job)
{
    if (job->gots.count == 0)
        return hu_fail(job->ctx, HU_INVALID, "there is nothing to judge: give --got [LABEL=]FILE");
    for (size_t i = 0; i < job->gots.count; i++)
        if (count_labelled(job, label_of(&job->gots.items[i])) > 1)
            return hu_fail(job->ctx, HU_INVALID, "--got: the label '%s' is used twice",
                           label_of(&job->gots.items[i]));
    for (size_t i = 0; i < job->declared_count; i++) {
        const hu_declared *declared = &job->declared[i];
        if (declared->label && count_labelled(job, declared->label) == 0)
            return hu_fail(job->ctx, HU_INVALID, "--%s: no --got has the label '%s'",
                           declared->is_accumulator ? "accumulate" : "precision", declared->label);
    }
    return HU_OK;
}

/* What is said of one label overrides what is said of all, in whichever order they came. */
static hu_declaration declaration_for(const hu_job *job, const char *label)
{
    hu_declaration declaration = {0};
    memcpy(declaration.allowed, job->allowed, sizeof job->allowed);
    for (int specific = 0; specific <= 1; specific++) {
        for (size_t i = 0; i < job->declared_count; i++) {
            const hu_declared *declared = &job->declared[i];
            if (specific ? declared->label && strcmp(declared->label, label) == 0
                         : !declared->label)
                *(declared->is_accumulator ? &declaration.accumulator : &declaration.precision) =
                    declared->format;
        }
    }
    return declaration;
}

static hu_status read_got(const hu_job *job, const hu_argument *got, hu_tensor **tensor)
{
    if (got->tensor) {
        *tensor = hu_tensor_retain(got->tensor);
        return HU_OK;
    }
    hu_source_options options;
    hu_tensor_list members = {0};
    HU_TRY(hu_job_source_options(job, 0, &options));
    hu_status status = hu_read_source(job->ctx, got->source, &options, &members);
    if (status == HU_OK) {
        hu_tensor *found = members.count == 1 ? members.items->tensor
                                              : hu_tensor_list_find(&members, HU_OUTPUT_NAME);
        if (found) {
            *tensor = hu_tensor_retain(found);
        } else {
            hu_set_no_member_error(job->ctx, got->source, &members, HU_OUTPUT_NAME);
            status = HU_INVALID;
        }
    }
    hu_tensor_list_free(job->ctx, &members);
    return status;
}

static hu_status check_type(const hu_job *job, const hu_argument *got, hu_dtype found,
                            hu_dtype expected)
{
    if (found == expected)
        return HU_OK;
    const char *name = got->source ? got->source : label_of(got);
    if (job->node.op->kind == HU_KIND_SUM && hu_dtype_format(found))
        return hu_fail(job->ctx, HU_INVALID,
                       "%s: is %s, but the output is %s; if that is meant, pass --out-dtype %s",
                       name, hu_dtype_name(found), hu_dtype_name(expected), hu_dtype_name(found));
    return hu_fail(job->ctx, HU_INVALID,
                   "%s: is %s, but the output is %s, and --out-dtype cannot make it that", name,
                   hu_dtype_name(found), hu_dtype_name(expected));
}

/* One result at a time is in memory. The reference waits until the first has been read, so that a
 * mistyped name is reported at once. */
static hu_status judge_one(const hu_job *job, const hu_bound_job *bound, const hu_argument *got,
                           hu_tensor **reference, hu_result *result)
{
    hu_meaning meaning;
    HU_TRY(hu_bound_meaning(bound, 0, &meaning));
    hu_tensor *tensor = NULL;
    HU_TRY(read_got(job, got, &tensor));
    hu_status status = check_type(job, got, tensor->dtype, meaning.dtype);
    hu_tier_counts counts = {{0}};
    if (status == HU_OK && !*reference)
        status = hu_evaluate_dense(job->ctx, &meaning, reference, &counts);
    if (status == HU_OK) {
        const hu_evaluated evaluated = {&bound->single.nodes->node, &meaning, *reference};
        const hu_declaration declaration = declaration_for(job, label_of(got));
        *result = (hu_result){label_of(got), job->node.op->name, HU_OUTPUT_NAME};
        status = hu_audit(job->ctx, &evaluated, tensor, &declaration, result);
    }
    hu_tensor_free(tensor);
    return status;
}

static hu_status audit(hu_job *job, hu_report **report)
{
    if (hu_job_is_model(job))
        return hu_fail(job->ctx, HU_UNSUPPORTED, "this takes an operator");
    HU_TRY(check_labels(job));
    hu_result *results;
    HU_TRY(hu_alloc(job->ctx, job->gots.count, sizeof *results, &results));
    hu_bound_job bound;
    hu_tensor *reference = NULL;
    hu_status status = hu_job_bind(job, (hu_bind_options){0}, &bound);
    for (size_t i = 0; i < job->gots.count && status == HU_OK; i++)
        status = judge_one(job, &bound, &job->gots.items[i], &reference, &results[i]);
    if (status == HU_OK)
        status = hu_report_results(job->ctx, results, job->gots.count, report);
    hu_tensor_free(reference);
    hu_bound_job_release(&bound);
    hu_free(job->ctx, results);
    return status;
}

hu_status hu_job_audit(hu_job *job, hu_report **report)
{
    *report = NULL;
    HU_RETURN_GUARDED(audit(job, report));
}
