/* Runs a job on the GPU. */
#include "api/bind.h"
#include "api/entry.h"
#include "cuda_check/check.h"

static hu_status run(hu_job *job, hu_report **report)
{
    if (hu_job_is_model(job))
        return hu_fail(job->ctx, HU_UNSUPPORTED, "this takes an operator");
    HU_TRY(job->variants.status);
    const hu_gpu_options options = {job->variants.data, job->save_folder,
                                    job->runs > 0 ? job->runs : HU_USUAL_RUNS};
    hu_bound_job bound;
    hu_status status = hu_job_bind(job, (hu_bind_options){0}, &bound);
    if (status == HU_OK)
        status = hu_gpu_table(job->ctx, &job->node, bound.inputs, &options, report);
    hu_bound_job_release(&bound);
    return status;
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
