/* Revealing the order inside the caller's kernel, and drawing an order's trees. */
#include "api/bind.h"
#include "api/entry.h"
#include "audit/reveal/render.h"
#include "audit/reveal/reveal.h"
#include "io/order_file.h"
#include "oracle/base/parse.h"

typedef struct guest {
    hu_kernel_fn kernel;
    void *user;
    hu_entry entry;
} guest;

/* The kernel is to behave as it does for its owner, so it gets the owner's environment back. */
static int call_guest(void *user, const hu_tensor *const *inputs, size_t count, hu_tensor **output)
{
    guest *caller = user;
    hu_ambient_leave(&caller->entry.ambient);
    const int failed = caller->kernel(caller->user, inputs, count, output);
    hu_ambient_enter(&caller->entry.ambient);
    return failed;
}

static hu_status read_other_rows(const hu_job *job, hu_finding *finding)
{
    int64_t rows[HU_MOST_OTHER_ROWS];
    const hu_status status =
        hu_parse_integer_list(job->ctx, job->other_rows ? job->other_rows : "", 1, HU_MAX_ELEMENTS,
                              HU_MOST_OTHER_ROWS, rows, &finding->other_count);
    if (status != HU_OK)
        return hu_fail_within(job->ctx, status, "--other-rows");
    for (int i = 0; i < finding->other_count; i++)
        finding->others[i].rows = rows[i];
    return HU_OK;
}

static hu_status examine(const hu_job *job, const hu_bound_job *bound, hu_box *box,
                         hu_finding *finding)
{
    const hu_node *node = &bound->single.nodes->node;
    const uint64_t seed = job->source_options.seed;
    HU_TRY(read_other_rows(job, finding));
    HU_TRY(hu_box_open(box, node, bound->inputs, 0));
    HU_TRY(hu_reveal(box, seed, finding));
    for (int i = 0; i < finding->other_count && finding->order; i++) {
        hu_box other = {box->ctx, box->kernel, box->user};
        hu_status status = hu_box_open(&other, node, bound->inputs, finding->others[i].rows);
        if (status == HU_OK)
            status = hu_try_other_rows(box, &other, seed, finding, &finding->others[i]);
        box->calls += other.calls;
        hu_box_close(&other);
        HU_TRY(status);
    }
    return HU_OK;
}

static hu_status reveal(hu_job *job, guest *caller, hu_report **report)
{
    if (!caller->kernel)
        return hu_fail(job->ctx, HU_INVALID, "the kernel is NULL");
    if (hu_job_is_model(job))
        return hu_fail(job->ctx, HU_INVALID, "an order is revealed for one operator, not a model");
    hu_bound_job bound;
    hu_box box = {job->ctx, call_guest, caller};
    hu_finding finding = {.why = {job->ctx}};
    hu_status status = hu_job_bind(job, (hu_bind_options){.shapes_only = true}, &bound);
    if (status == HU_OK)
        status = examine(job, &bound, &box, &finding);
    if (status == HU_OK)
        status = hu_report_finding(&box, job->node.op->name, &finding, report);
    hu_finding_free(&finding);
    hu_box_close(&box);
    hu_bound_job_release(&bound);
    return status;
}

hu_status hu_job_reveal(hu_job *job, hu_kernel_fn kernel, void *user, hu_report **report)
{
    guest caller = {kernel, user};
    hu_begin_work(job->ctx, report, &caller.entry);
    return hu_end_work(&caller.entry, reveal(job, &caller, report));
}

static hu_status draw(hu_context *ctx, const char *order, int tree, int rows, hu_report **report)
{
    if (!order || rows < 0)
        return hu_fail(ctx, HU_INVALID, "a drawing needs an order, and 0 or more rows");
    hu_stored_order *stored;
    HU_TRY(hu_parse_order_text(ctx, order, strlen(order), &stored));
    const hu_status status = hu_report_tree(stored, tree, rows, report);
    hu_stored_order_free(stored);
    return status;
}

hu_status hu_draw_order(hu_context *context, const char *order, int tree, int rows,
                        hu_report **report)
{
    HU_RETURN_WORK(context, report, draw(context, order, tree, rows, report));
}
