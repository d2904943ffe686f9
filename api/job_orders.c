/* Studies what reordering does to one of a job's sums. */
#include "api/entry.h"
#include "api/ordering.h"
#include "api/pictures.h"
#include "api/study_subject.h"
#include "audit/study/figures.h"
#include "io/changes.h"
#include "io/dumps/folder.h"
#include "io/output_file.h"
#include "io/path.h"
#include "oracle/base/memory.h"

typedef struct inquiry {
    hu_job *job;
    hu_study_subject subject;
    hu_study study;
    hu_chosen_order chosen[HU_MOST_ASKED_METHODS];
    hu_method asked[HU_MOST_ASKED_METHODS];
} inquiry;

static hu_status read_orders(inquiry *work)
{
    const hu_job *job = work->job;
    if (job->orders.count > HU_MOST_ASKED_METHODS)
        return hu_fail(job->ctx, HU_INVALID, "may be given at most %d times",
                       HU_MOST_ASKED_METHODS);
    for (size_t i = 0; i < job->orders.count; i++) {
        if (hu_find_own_method(job->orders.items[i], job->source_options.seed, &work->asked[i]))
            continue;
        HU_TRY(hu_read_chosen_order(job->ctx, job->orders.items[i], &work->chosen[i]));
        if (work->chosen[i].is_exact)
            return hu_fail(job->ctx, HU_INVALID,
                           "exact has no steps, and is the table's first row");
        work->asked[i] = hu_method_of(&work->chosen[i]);
    }
    work->study.asked_count = job->orders.count;
    return HU_OK;
}

/* An order file may be for one shape or type only. */
static hu_status check_files(const inquiry *work)
{
    for (size_t i = 0; i < work->study.asked_count && work->study.subject; i++) {
        if (!work->chosen[i].stored)
            continue;
        hu_fitted_order fitted;
        const hu_status status = hu_fit_order(work->job->ctx, &work->chosen[i], work->study.sum,
                                              &work->subject.meaning.shape, NULL, &fitted);
        hu_fitted_order_free(&fitted);
        HU_TRY(status);
    }
    return HU_OK;
}

static hu_status save_figure(const hu_study *study, const char *folder, const hu_figure *figure,
                             bool as_svg)
{
    hu_text name = {study->ctx};
    hu_text contents = {study->ctx};
    hu_text_printf(&name, "%s.%s", figure->name, as_svg ? "svg" : "csv");
    hu_path path;
    hu_status status =
        name.status == HU_OK ? hu_join_path(study->ctx, folder, name.data, &path) : name.status;
    if (status == HU_OK)
        status = (as_svg ? figure->svg : figure->csv)(study, &contents);
    if (status == HU_OK)
        status = hu_write_text(study->ctx, path.text, &contents);
    hu_text_free(&name);
    hu_text_free(&contents);
    return status;
}

static hu_status save_figures(const hu_study *study, const char *folder)
{
    HU_TRY(hu_make_folder(study->ctx, folder));
    for (size_t i = 0; hu_figure_at(i); i++) {
        HU_TRY(save_figure(study, folder, hu_figure_at(i), true));
        HU_TRY(save_figure(study, folder, hu_figure_at(i), false));
    }
    return HU_OK;
}

static hu_status make_report(const hu_study *study, hu_report **report)
{
    hu_text text = {study->ctx};
    hu_render_study(study, &text);
    json_t *fields = hu_json_study(study);
    if (study->options->wants_trace) {
        hu_text_printf(&text, "\n");
        hu_render_trace(study, &text);
        fields = hu_json_merge(fields, json_pack("{s:o}", "trace", hu_json_trace(study)));
    }
    return hu_report_new(study->ctx, HU_UNCHECKED, &text, fields, report);
}

static hu_status inquire(inquiry *work, hu_report **report)
{
    hu_job *job = work->job;
    hu_context *ctx = job->ctx;
    HU_TRY(hu_check_picture_paths(job));
    if (job->figures_folder)
        HU_TRY(hu_for_flag(ctx, "figures", hu_check_folder_writable(ctx, job->figures_folder)));
    HU_TRY(hu_for_flag(ctx, "order", read_orders(work)));
    HU_TRY(job->is_list ? hu_study_numbers(job, &work->subject, &work->study)
                        : hu_study_element(job, &work->subject, &work->study));
    HU_TRY(hu_for_flag(ctx, "order", check_files(work)));
    HU_TRY(hu_run_study(&work->study));
    HU_TRY(make_report(&work->study, report));
    if (job->wants_page)
        HU_TRY(hu_render_study_page(&work->study, &(*report)->html));
    if (job->figures_folder)
        HU_TRY(hu_for_flag(ctx, "figures", save_figures(&work->study, job->figures_folder)));
    return job->html_path
               ? hu_for_flag(ctx, "html", hu_write_text(ctx, job->html_path, &(*report)->html))
               : HU_OK;
}

static void free_subject(hu_context *ctx, hu_study_subject *subject)
{
    if (subject->sweep.graph)
        hu_sweep_free(&subject->sweep);
    hu_free(ctx, subject->wanted);
    if (subject->is_bound)
        hu_bound_job_release(&subject->bound);
    hu_tensor_free(subject->tensor);
    json_decref(subject->element);
    hu_free(ctx, subject->numbers.spellings.data);
    hu_free(ctx, subject->numbers.notes.data);
    hu_free(ctx, subject->name.data);
    hu_free(ctx, subject->remarks.data);
}

static hu_status study_orders(hu_job *job, hu_report **report)
{
    inquiry *work;
    HU_TRY(hu_alloc_zeroed(job->ctx, 1, sizeof *work, &work));
    work->job = job;
    work->study = (hu_study){job->ctx, &job->study, job->source_options.seed,
                             job->wants_page || job->figures_folder, work->asked};
    const hu_status status = inquire(work, report);
    hu_study_free(&work->study);
    free_subject(job->ctx, &work->subject);
    for (int i = 0; i < HU_MOST_ASKED_METHODS; i++)
        hu_chosen_order_free(job->ctx, &work->chosen[i]);
    hu_free(job->ctx, work);
    return status;
}

hu_status hu_job_orders(hu_job *job, hu_report **report)
{
    HU_RETURN_WORK(job->ctx, report, study_orders(job, report));
}
