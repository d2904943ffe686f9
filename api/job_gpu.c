/* Runs a job on the GPU. */
#include "api/bind.h"
#include "api/entry.h"
#include "api/pictures.h"
#include "cuda_check/check.h"

static hu_status check_samples(hu_job *job, hu_bound_job *bound, hu_gallery *gallery,
                               hu_gpu_check **check, hu_report **report)
{
    HU_TRY(job->variants.status);
    HU_TRY(hu_check_picture_paths(job));
    const hu_gpu_options options = {job->variants.data, job->save_folder,
                                    job->runs > 0 ? job->runs : HU_USUAL_RUNS, gallery,
                                    job->wants_page};
    if (hu_job_is_model(job))
        HU_TRY(hu_gpu_check_new(&job->model, &options, check));
    HU_TRY(hu_job_bind(job, (hu_bind_options){0}, bound));
    if (!hu_job_is_model(job))
        HU_TRY(hu_gpu_check_new(bound->graph, &options, check));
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
    const hu_status status = check_samples(job, &bound, &gallery, &check, report);
    hu_gallery_free(&gallery);
    hu_gpu_check_free(check);
    hu_bound_job_release(&bound);
    return hu_report_unless_failed(status, report);
}

hu_status hu_job_gpu(hu_job *job, hu_report **report)
{
    *report = NULL;
    HU_RETURN_GUARDED(run(job, report));
}

hu_status hu_gpu_self_test(hu_context *context, hu_report **report)
{
    *report = NULL;
    HU_RETURN_GUARDED(hu_gpu_run_self_test(context, report));
}
