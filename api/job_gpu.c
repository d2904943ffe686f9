/* Runs a job on the GPU. */
#include "api/bind.h"
#include "api/entry.h"
#include "api/ordering.h"
#include "api/pictures.h"
#include "cuda_check/check.h"

static hu_status start_check(const hu_job *job, const hu_graph *graph, hu_gallery *gallery,
                             hu_ordering *ordering, hu_gpu_check **check)
{
    HU_TRY(hu_job_ordering(job, graph, ordering));
    const hu_gpu_options options = {
        job->variants.data, job->save_folder, job->runs > 0 ? job->runs : HU_USUAL_RUNS, gallery,
        job->wants_page,    ordering->of_node};
    return hu_gpu_check_new(graph, &options, check);
}

static hu_status check_samples(hu_job *job, hu_bound_job *bound, hu_gallery *gallery,
                               hu_ordering *ordering, hu_gpu_check **check, hu_report **report)
{
    HU_TRY(job->variants.status);
    HU_TRY(hu_check_picture_paths(job));
    if (hu_job_is_model(job))
        HU_TRY(start_check(job, &job->model, gallery, ordering, check));
    HU_TRY(hu_job_bind(job, (hu_bind_options){0}, bound));
    if (!hu_job_is_model(job))
        HU_TRY(start_check(job, bound->graph, gallery, ordering, check));
    for (int sample = 0; sample < bound->samples; sample++) {
        hu_bound_sample(bound, sample);
        HU_TRY(hu_gpu_check_sample(*check, bound->given, bound->first_sample + sample));
    }
    HU_TRY(hu_gpu_check_report(*check, report));
    return hu_save_pictures(job, gallery, *report);
}

static hu_status run(hu_job *job, hu_report **report)
{
    hu_bound_job bound = {.single = {.ctx = job->ctx}};
    hu_gpu_check *check = NULL;
    hu_gallery gallery = hu_job_gallery(job);
    hu_ordering ordering = {0};
    const hu_status status = check_samples(job, &bound, &gallery, &ordering, &check, report);
    hu_gallery_free(&gallery);
    hu_gpu_check_free(check);
    hu_ordering_free(job->ctx, &ordering);
    hu_bound_job_release(&bound);
    return status;
}

hu_status hu_job_gpu(hu_job *job, hu_report **report)
{
    HU_RETURN_WORK(job->ctx, report, run(job, report));
}

hu_status hu_gpu_self_test(hu_context *context, hu_report **report)
{
    HU_RETURN_WORK(context, report, hu_gpu_run_self_test(context, report));
}
