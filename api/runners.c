#include "api/runners.h"

#include "api/match.h"
#include "audit/model/pairs.h"
#include "oracle/base/memory.h"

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

static int count_labelled(const hu_runners *runners, const char *label)
{
    int count = 0;
    for (int i = 0; i < runners->labels; i++)
        count += strcmp(runners->items[i].label, label) == 0;
    return count;
}

static hu_status check_labels(const hu_job *job, const hu_runners *runners)
{
    for (int i = 0; i < runners->labels; i++)
        if (count_labelled(runners, runners->items[i].label) > 1)
            return hu_fail(job->ctx, HU_INVALID, "--got: the label '%s' is used twice",
                           runners->items[i].label);
    for (size_t i = 0; i < job->declared_count; i++) {
        const hu_declared *declared = &job->declared[i];
        if (!declared->label || count_labelled(runners, declared->label) > 0)
            continue;
        hu_text labels = {.ctx = job->ctx};
        for (int r = 0; r < runners->labels; r++)
            hu_text_printf(&labels, "%s%s", r > 0 ? ", " : "", runners->items[r].label);
        hu_set_error(job->ctx, "--%s: no --got has the label '%s', only %s",
                     declared->is_accumulator ? "accumulate" : "precision", declared->label,
                     hu_text_string(&labels));
        hu_text_free(&labels);
        return HU_INVALID;
    }
    return HU_OK;
}

static int count_runners(const hu_dump *dump)
{
    int count = 0;
    for (size_t i = 0; i < dump->count; i++)
        count += dump->batches[i].sample == 0;
    return count;
}

static const char *source_of(const hu_argument *got)
{
    return got->source ? got->source : got->name ? got->name : "got";
}

/* The user's label, else the runner's name, else the source; "label/runner" where one label is
 * given to several runners. */
static hu_status make_label(hu_context *ctx, const hu_argument *got, const hu_dump *dump,
                            const hu_batch *batch, char **label)
{
    hu_text text = {.ctx = ctx};
    if (got->name && batch->runner && count_runners(dump) > 1)
        hu_text_printf(&text, "%s/%s", got->name, batch->runner);
    else
        hu_text_printf(&text, "%s",
                       got->name       ? got->name
                       : batch->runner ? batch->runner
                                       : source_of(got));
    *label = text.data;
    return text.status;
}

static bool is_same_runner(const hu_batch *first, const hu_batch *other)
{
    return !first->runner || (other->runner && strcmp(first->runner, other->runner) == 0);
}

/* The batch that goes with the inputs' first sample, of the runner whose first is `first`. */
static hu_status pick_batch(const hu_job *job, const hu_bound_job *bound, const hu_dump *dump,
                            const hu_batch *first, const hu_batch **batch)
{
    const int wanted = bound->first_sample;
    int count = 0;
    *batch = NULL;
    for (const hu_batch *other = dump->batches; other < dump->batches + dump->count; other++) {
        if (!is_same_runner(first, other))
            continue;
        count++;
        *batch = other->sample == wanted ? other : *batch;
    }
    if (job->sample == HU_NONE && (count != bound->samples || !*batch))
        return hu_fail(job->ctx, HU_INVALID,
                       "has %d sample%s, but the inputs have %d; --sample N takes one", count,
                       count == 1 ? "" : "s", bound->samples);
    *batch = count == 1 ? first : *batch;
    return *batch
               ? HU_OK
               : hu_fail(job->ctx, HU_INVALID, "has no sample %d, only %d from 0", wanted, count);
}

/* Fills a runner for each sample. They are `stride` apart. */
static hu_status fill_samples(const hu_job *job, hu_bound_job *bound, const hu_argument *got,
                              const hu_dump *dump, const hu_batch *first, hu_runner *runners,
                              int stride)
{
    const hu_batch *batch;
    const hu_status status = pick_batch(job, bound, dump, first, &batch);
    if (status != HU_OK)
        return hu_fail_within(job->ctx, status, "%s", source_of(got));
    for (int sample = 0; sample < bound->samples; sample++) {
        hu_runner *runner = runners + (ptrdiff_t)sample * stride;
        *runner = (hu_runner){.source = source_of(got), .sample = bound->first_sample + sample};
        if (sample == 0)
            HU_TRY(make_label(job->ctx, got, dump, first, &runner->label));
        else
            HU_TRY(
                hu_copy_string(job->ctx, runners->label, strlen(runners->label), &runner->label));
        runner->declaration = declaration_for(job, runner->label);
        while (sample > 0 && batch < dump->batches + dump->count &&
               (batch->sample != sample || !is_same_runner(first, batch)))
            batch++;
        if (batch == dump->batches + dump->count)
            return hu_fail(job->ctx, HU_INVALID, "%s: has no sample %d", runner->source, sample);
        hu_bound_sample(bound, sample);
        HU_TRY(hu_match_dump(job, bound, got, &batch->tensors, runner));
    }
    return HU_OK;
}

static hu_status read_all(const hu_job *job, hu_bound_job *bound, const hu_argument *gots,
                          size_t count, hu_runners *runners)
{
    hu_source_options options;
    HU_TRY(hu_job_source_options(job, 0, &options));
    HU_TRY(hu_alloc_zeroed(job->ctx, count, sizeof *runners->dumps, &runners->dumps));
    runners->dump_count = count;
    for (size_t i = 0; i < count; i++) {
        HU_TRY(hu_job_read(job, &gots[i], &options, &runners->dumps[i]));
        runners->labels += count_runners(&runners->dumps[i]);
        if (runners->labels > HU_MOST_RUNNERS)
            return hu_fail(job->ctx, HU_LIMIT, "%s: takes the audit over its limit of %d runners",
                           source_of(&gots[i]), HU_MOST_RUNNERS);
    }
    HU_TRY(hu_alloc_zeroed(job->ctx, (size_t)runners->labels * (size_t)bound->samples,
                           sizeof *runners->items, &runners->items));
    runners->samples = bound->samples;
    hu_runner *next = runners->items;
    for (size_t i = 0; i < count; i++) {
        const hu_dump *dump = &runners->dumps[i];
        for (const hu_batch *batch = dump->batches; batch < dump->batches + dump->count; batch++)
            if (batch->sample == 0)
                HU_TRY(fill_samples(job, bound, &gots[i], dump, batch, next++, runners->labels));
    }
    return check_labels(job, runners);
}

hu_status hu_read_runners(const hu_job *job, hu_bound_job *bound, hu_runners *runners)
{
    if (job->gots.count > 0)
        return read_all(job, bound, job->gots.items, job->gots.count, runners);
    if (job->case_folder && job->inputs.count == 0)
        return read_all(job, bound, &(hu_argument){"expected", job->case_folder}, 1, runners);
    return hu_fail(job->ctx, HU_INVALID, "there is nothing to judge: give --got [LABEL=]FILE");
}

void hu_runners_free(hu_context *ctx, hu_runners *runners)
{
    for (int i = 0; i < runners->labels * runners->samples; i++) {
        hu_free(ctx, runners->items[i].label);
        hu_free(ctx, (void *)runners->items[i].dumped);
        hu_tensor_list_free(ctx, &runners->items[i].unmatched);
    }
    hu_free(ctx, runners->items);
    for (size_t i = 0; i < runners->dump_count; i++)
        hu_dump_free(ctx, &runners->dumps[i]);
    hu_free(ctx, runners->dumps);
}
