#include "api/pictures.h"

#include "audit/html/map.h"
#include "io/output_file.h"

void hu_job_want_page(hu_job *job)
{
    job->wants_page = true;
}

hu_gallery hu_job_gallery(const hu_job *job)
{
    return (hu_gallery){job->ctx, job->wants_page ? HU_MOST_PORTRAITS : job->heatmap_path != NULL};
}

hu_status hu_for_flag(hu_context *ctx, const char *flag, hu_status status)
{
    return status == HU_OK || status == HU_CANCELLED ? status
                                                     : hu_fail_within(ctx, status, "--%s", flag);
}

hu_status hu_check_picture_paths(const hu_job *job)
{
    hu_context *ctx = job->ctx;
    if (job->html_path && job->heatmap_path && strcmp(job->html_path, job->heatmap_path) == 0)
        return hu_fail(ctx, HU_INVALID, "--html and --heatmap cannot share %s", job->html_path);
    if (job->html_path)
        HU_TRY(hu_for_flag(ctx, "html", hu_check_writable(ctx, job->html_path)));
    return job->heatmap_path
               ? hu_for_flag(ctx, "heatmap", hu_check_writable(ctx, job->heatmap_path))
               : HU_OK;
}

hu_status hu_save_pictures(const hu_job *job, const hu_gallery *gallery, hu_report *report)
{
    hu_context *ctx = job->ctx;
    if (job->html_path)
        HU_TRY(hu_for_flag(ctx, "html", hu_write_text(ctx, job->html_path, &report->html)));
    if (!job->heatmap_path)
        return HU_OK;
    const hu_portrait *first = gallery->count > 0 ? gallery->items->portrait : NULL;
    if (!first || !first->has_elements) {
        first = NULL;
        hu_text_printf(&report->text,
                       "\nThe heatmap is only stripes: no elements were compared.\n");
        HU_TRY(report->text.status);
    }
    return hu_for_flag(ctx, "heatmap", hu_write_heatmap(ctx, job->heatmap_path, first));
}
