/* Has a job's results judged. */
#include "api/entry.h"
#include "api/ordering.h"
#include "api/pictures.h"
#include "api/runners.h"
#include "audit/model/focus.h"
#include "audit/model/layers.h"
#include "audit/model/render.h"
#include "io/onnx/onnx.h"

static hu_status extract(const hu_findings *findings, const char *folder)
{
    const hu_exhibit *exhibit = &findings->exhibit;
    const hu_graph_node *node = &findings->graph->nodes[exhibit->node];
    hu_tensor *const *right = exhibit->tensors + node->inputs.count;
    const hu_node_case extracted = {findings->graph, exhibit->node, exhibit->tensors, right,
                                    right + node->outputs.count};
    const hu_status status = hu_save_node_case(&extracted, folder);
    return status == HU_OK ? HU_OK : hu_fail_within(findings->graph->ctx, status, "--extract");
}

static hu_status judge(const hu_job *job, hu_bound_job *bound, hu_runners *runners,
                       hu_findings *findings, hu_report **report)
{
    if (job->extract_folder)
        HU_TRY(hu_check_case_folder(job->ctx, job->extract_folder));
    if (findings->focus) {
        hu_bound_sample(bound, 0);
        HU_TRY(hu_focus_start(findings->focus, bound->graph, job->element, bound->given));
    }
    HU_TRY(hu_read_runners(job, bound, runners));
    for (int sample = 0; sample < bound->samples; sample++) {
        hu_bound_sample(bound, sample);
        HU_TRY(hu_audit_layers(findings, bound->given,
                               runners->items + (ptrdiff_t)sample * runners->labels,
                               runners->labels));
    }
    hu_model_report about = {findings, runners->items, runners->labels, bound->samples};
    if (findings->exhibit.tensors) {
        HU_TRY(extract(findings, job->extract_folder));
        about.extracted = job->extract_folder;
    }
    HU_TRY(hu_report_model(&about, report));
    if (job->wants_page)
        HU_TRY(hu_add_model_page(&about, &findings->gallery, *report));
    return hu_save_pictures(job, &findings->gallery, *report);
}

static hu_status audit(hu_job *job, hu_report **report)
{
    HU_TRY(hu_check_picture_paths(job));
    hu_bound_job bound;
    hu_runners runners = {0};
    hu_status status = hu_job_bind(job, (hu_bind_options){0}, &bound);
    hu_focus focus = {0};
    hu_findings findings = {bound.graph, .focus = job->element ? &focus : NULL,
                            .wants_exhibit = job->extract_folder, .gallery = hu_job_gallery(job)};
    hu_ordering ordering = {0};
    if (status == HU_OK)
        status = hu_job_ordering(job, bound.graph, &ordering);
    findings.orders = ordering.of_node;
    if (status == HU_OK)
        status = judge(job, &bound, &runners, &findings, report);
    hu_findings_free(&findings);
    hu_ordering_free(job->ctx, &ordering);
    hu_closeup_clear(&focus.closeup);
    hu_runners_free(job->ctx, &runners);
    hu_bound_job_release(&bound);
    return status;
}

hu_status hu_job_audit(hu_job *job, hu_report **report)
{
    HU_RETURN_WORK(job->ctx, report, audit(job, report));
}
