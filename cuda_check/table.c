#include "cuda_check/table.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "audit/audit.h"
#include "audit/required.h"
#include "cuda_check/check.h"
#include "io/save.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/sort.h"

struct hu_table {
    hu_context *ctx;
    const hu_gpu_problem *problem;
    hu_rows *listed;             /* set while the rows are being listed, and then */
    const hu_table_order *order; /* this is not */
    const hu_row_name *current;  /* the row that was last wanted */
};

static const hu_row_name *row_named(const hu_rows *rows, const char *name)
{
    for (size_t i = 0; i < rows->count && i < HU_MOST_ROWS; i++)
        if (strcmp(rows->names[i].text, name) == 0)
            return &rows->names[i];
    return NULL;
}

bool hu_table_wants(hu_table *table, const char *name)
{
    hu_rows *listed = table->listed;
    if (!listed) {
        table->current = row_named(table->order->rows, name);
        return table->current && table->current->is_wanted;
    }
    if (!row_named(listed, name) && listed->count++ < HU_MOST_ROWS)
        snprintf(listed->names[listed->count - 1].text, HU_ROW_NAME_SIZE, "%s", name);
    return false;
}

hu_status hu_add_gpu_result(hu_context *ctx, hu_gpu_results *results, hu_result **result)
{
    HU_TRY(hu_reserve(ctx, results->count + 1, sizeof *results->items, &results->items,
                      &results->capacity));
    *result = &results->items[results->count++];
    return HU_OK;
}

static hu_result blank_result(const hu_table *table)
{
    hu_result blank = *table->order->names;
    blank.label = table->current->text;
    return blank;
}

/* A row that was asked for by name and could not be run leaves the whole check open. */
hu_status hu_table_skip(hu_table *table, const char *name, const char *reason, ...)
{
    if (!hu_table_wants(table, name))
        return HU_OK;
    char text[HU_ERROR_SIZE];
    va_list arguments;
    va_start(arguments, reason);
    vsnprintf(text, sizeof text, reason, arguments);
    va_end(arguments);
    hu_result *result;
    HU_TRY(hu_add_gpu_result(table->ctx, table->order->results, &result));
    *result = blank_result(table);
    hu_result_skip(result, table->problem->reference, text);
    result->counted = table->current->is_named;
    return HU_OK;
}

hu_status hu_table_give_up(hu_table *table, const char *name)
{
    HU_TRY(hu_table_skip(table, name, "%s", hu_context_error(table->ctx)));
    table->order->results->items[table->order->results->count - 1].counted = true;
    return HU_OK;
}

static hu_status save(const hu_table *table, const char *name, hu_tensor *tensor)
{
    if (!table->order->save_folder)
        return HU_OK;
    hu_text path = {.ctx = table->ctx};
    hu_text_printf(&path, "%s/%s.npy", table->order->save_folder, name);
    const hu_status status = path.status != HU_OK
                                 ? path.status
                                 : hu_save_one(table->ctx, path.data, HU_OUTPUT_NAME, tensor);
    hu_text_free(&path);
    return status;
}

/* The runs of one row. */
typedef struct series {
    hu_result worst;
    hu_tensor *worst_output;
    hu_tensor *first_output;
    hu_runs runs;
    double times[2 * HU_MOST_RUNS]; /* the second half is room to sort in */
} series;

static hu_status judge(const hu_table *table, const hu_row *row, hu_tensor *output, series *all)
{
    const hu_gpu_problem *problem = table->problem;
    const hu_evaluated evaluated = {problem->node, &problem->meaning, problem->reference};
    hu_result result = blank_result(table);
    HU_TRY(hu_audit(table->ctx, &evaluated, output, &(hu_declaration){0}, &result));
    const int64_t different = result.comparison.elements - result.comparison.identical;
    if (row->must_be_exact && different > 0 && result.verdict != HU_WRONG)
        hu_result_decide(&result, HU_WRONG, true,
                         "differs from the reference on %" PRId64 " of %" PRId64
                         " elements, though it must have the same bits",
                         different, result.comparison.elements);
    if (row->must_replay) {
        HU_TRY(hu_compare_with_order(table->ctx, problem->chosen->label, problem->replayed, output,
                                     true, &result));
        hu_decide_by_order(&result);
    }
    if (!all->worst_output || result.verdict > all->worst.verdict) {
        hu_tensor_free(all->worst_output);
        all->worst_output = hu_tensor_retain(output);
        all->worst = result;
    }
    return HU_OK;
}

/* Every run that differs from the first is judged too, and the worst stands for the row. */
static hu_status add_run(const hu_table *table, const hu_row *row, hu_tensor *output, series *all)
{
    all->runs.count++;
    if (!all->first_output) {
        all->first_output = hu_tensor_retain(output);
        return judge(table, row, output, all);
    }
    hu_comparison change;
    HU_TRY(hu_compare(table->ctx, all->first_output, output, &change));
    all->runs.changed = hu_max(all->runs.changed, change.elements - change.identical);
    all->runs.spread = hu_max(all->runs.spread, change.max);
    return change.identical == change.elements ? HU_OK : judge(table, row, output, all);
}

static hu_status repeat(const hu_table *table, const hu_row *row, series *all, bool *refused)
{
    for (int run = 0; run < table->order->runs; run++) {
        hu_tensor *output;
        HU_TRY(hu_problem_run(table->problem, &row->launcher, run, &output, &all->times[run],
                              refused));
        const hu_status status = add_run(table, row, output, all);
        hu_tensor_free(output);
        HU_TRY(status);
    }
    /* The first run loads the kernel, so its time does not count. */
    const size_t timed = (size_t)all->runs.count - 1;
    hu_sort_doubles(all->times + 1, timed, all->times + HU_MOST_RUNS);
    all->runs.milliseconds = (all->times[1 + (timed - 1) / 2] + all->times[1 + timed / 2]) / 2;
    return save(table, row->name, all->worst_output);
}

static hu_status record(const hu_table *table, const hu_row *row, const series *all)
{
    hu_result *result;
    HU_TRY(hu_add_gpu_result(table->ctx, table->order->results, &result));
    *result = all->worst;
    result->runs = all->runs;
    const size_t length = strlen(result->reason);
    if (result->verdict > HU_ROUNDING && row->known_fault)
        snprintf(result->reason + length, sizeof result->reason - length, "; %s", row->known_fault);
    result->is_less_precise = row->less_precise;
    result->counted = !row->less_precise || table->current->is_named;
    const hu_gpu_problem *problem = table->problem;
    const hu_offer offer = {result,
                            0,
                            {problem->node, &problem->meaning, problem->reference},
                            all->worst_output,
                            &(hu_declaration){0}};
    return table->order->gallery ? hu_gallery_offer(table->order->gallery, &offer) : HU_OK;
}

hu_status hu_table_run(hu_table *table, const hu_row *row)
{
    if (!hu_table_wants(table, row->name))
        return HU_OK;
    series all = {0};
    bool refused = false;
    hu_status status = repeat(table, row, &all, &refused);
    if (status == HU_OK)
        status = record(table, row, &all);
    hu_tensor_free(all.first_output);
    hu_tensor_free(all.worst_output);
    if (refused && row->may_refuse && all.runs.count == 0 &&
        (status == HU_UNSUPPORTED || status == HU_NO_MEMORY))
        return hu_table_skip(table, row->name, "%s", hu_context_error(table->ctx));
    if (refused && row->may_refuse && status == HU_DEVICE && all.worst.verdict <= HU_UNCHECKED)
        return hu_table_give_up(table, row->name);
    return status == HU_OK || status == HU_CANCELLED
               ? status
               : hu_fail_within(table->ctx, status, "%s", row->name);
}

static hu_status offer_library_rows(hu_table *table)
{
    HU_TRY(hu_cudnn_rows(table, table->problem));
    return hu_cublas_rows(table, table->problem);
}

hu_status hu_list_rows(hu_context *ctx, const hu_gpu_problem *problem, hu_rows *rows)
{
    hu_table table = {ctx, problem, rows};
    HU_TRY(hu_own_rows(&table, problem));
    HU_TRY(offer_library_rows(&table));
    if (rows->count > HU_MOST_ROWS)
        return hu_fail(ctx, HU_LIMIT, "the table is over the limit of %d rows", HU_MOST_ROWS);
    return HU_OK;
}

static hu_status skip_library_rows(hu_table *table, const char *reason)
{
    hu_rows theirs = {0};
    HU_TRY(offer_library_rows(&(hu_table){table->ctx, table->problem, &theirs}));
    for (size_t i = 0; i < theirs.count; i++)
        HU_TRY(hu_table_skip(table, theirs.names[i].text, "%s", reason));
    return HU_OK;
}

hu_status hu_fill_table(const hu_table_order *order, hu_gpu_problem *problem)
{
    hu_table table = {order->device->ctx, problem, .order = order};
    HU_TRY(hu_problem_upload(problem, order->device));
    HU_TRY(save(&table, "reference", problem->reference));
    HU_TRY(hu_own_rows(&table, problem));
    if (hu_shape_elements(&problem->meaning.shape) == 0)
        return skip_library_rows(&table, "the output is empty");
    return offer_library_rows(&table);
}
