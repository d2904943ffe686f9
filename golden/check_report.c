/* A check as text and as JSON. docs/golden-consumers.md lists the keys. */
#include <inttypes.h>

#include "golden/check.h"

enum { MOST_MISSING = 10, NAME_WIDTH = 22 };

static void render_case(const hu_checked_case *checked, hu_text *text)
{
    hu_text_printf(text, "\n%s: %s\n  %s\n", hu_checked_word(checked),
                   hu_checked_text(checked, "name"), hu_text_string(&checked->reason));
    if (checked->command.length > 0)
        hu_text_printf(text, "  %s\n", checked->command.data);
}

static void render_row(const char *name, const hu_case_counts *counts, hu_text *text)
{
    hu_text_pad(text, name, NAME_WIDTH);
    for (hu_verdict verdict = HU_EXACT; verdict <= HU_WRONG; verdict++)
        hu_text_printf(text, "%11" PRId64, counts->verdicts[verdict]);
    hu_text_printf(text, "\n");
}

static void render_operators(const hu_check *check, hu_text *text)
{
    hu_text_printf(text, "\n%-*s", NAME_WIDTH, "operator");
    for (hu_verdict verdict = HU_EXACT; verdict <= HU_WRONG; verdict++)
        hu_text_printf(text, "%11s", hu_verdict_name(verdict));
    hu_text_printf(text, "\n");
    hu_render_operator_rows(check, render_row, text);
}

static void render_text(const hu_check *check, const char *summary, hu_text *text)
{
    hu_text_printf(text, "%s: %s\n", hu_verdict_name(hu_check_verdict(check)), summary);
    if (check->count > 0)
        render_operators(check, text);
    int64_t missing = 0;
    for (hu_case_status status = HU_CASE_FAILED; status < HU_CASE_STATUSES; status++) {
        for (size_t i = 0; i < check->count && status != HU_CASE_EXPECTED_FAILURE; i++)
            if (check->cases[i].status == status &&
                (status != HU_CASE_MISSING || ++missing <= MOST_MISSING))
                render_case(&check->cases[i], text);
        if (status == HU_CASE_MISSING && missing > MOST_MISSING)
            hu_text_printf(text, "\n%" PRId64 " more have no result; --json lists them.\n",
                           missing - MOST_MISSING);
    }
    for (size_t i = 0; i < json_array_size(check->stale); i++) {
        hu_text_printf(text, "%sstale: ", i == 0 ? "\n" : "");
        hu_text_quote(text, json_string_value(json_array_get(check->stale, i)));
        hu_text_printf(text, " is expected to fail, but no case matches it.\n");
    }
}

static json_t *json_case(const hu_checked_case *checked)
{
    static const char *const copied[] = {"name", "operator", "opset", "dtype", "data", "open"};
    json_t *object = json_object();
    for (size_t i = 0; i < HU_COUNT(copied); i++)
        object = hu_json_merge(
            object, json_pack("{s:O?}", copied[i], json_object_get(checked->entry, copied[i])));
    return hu_json_merge(
        object,
        json_pack("{s:I, s:s, s:s, s:s, s:o, s:s?}", "size", (json_int_t)checked->size, "status",
                  hu_case_status_name(checked->status), "verdict",
                  hu_verdict_name(checked->verdict), "reason", hu_text_string(&checked->reason),
                  "causes", checked->causes ? json_incref(checked->causes) : json_array(),
                  "command", checked->command.length > 0 ? checked->command.data : NULL));
}

static json_t *json_check(const hu_check *check, const char *summary)
{
    const hu_case_counts tally = hu_count_cases(check, NULL);
    json_t *counts = json_pack("{s:I}", "cases", (json_int_t)tally.cases);
    for (hu_verdict verdict = HU_EXACT; verdict <= HU_WRONG; verdict++)
        counts = hu_json_merge(counts, json_pack("{s:I}", hu_verdict_name(verdict),
                                                 (json_int_t)tally.verdicts[verdict]));
    for (hu_case_status status = 0; status < HU_CASE_STATUSES; status++)
        counts = hu_json_merge(counts, json_pack("{s:I}", hu_case_status_name(status),
                                                 (json_int_t)tally.statuses[status]));
    json_t *cases = json_array();
    for (size_t i = 0; i < check->count; i++)
        cases = hu_json_append(cases, json_case(&check->cases[i]));
    const hu_verdict verdict = hu_check_verdict(check);
    return json_pack("{s:s, s:s, s:b, s:o, s:i, s:o, s:o}", "verdict", hu_verdict_name(verdict),
                     "summary", summary, "passed", verdict <= HU_ROUNDING, "counts", counts,
                     "missing_shards", check->missing_shards, "stale",
                     check->stale ? json_incref(check->stale) : json_array(), "cases", cases);
}

hu_status hu_report_check(const hu_check *check, hu_report **report)
{
    hu_text summary = {.ctx = check->ctx};
    hu_render_check_summary(check, &summary);
    hu_text text = {.ctx = check->ctx, .status = summary.status};
    render_text(check, hu_text_string(&summary), &text);
    json_t *fields = json_check(check, hu_text_string(&summary));
    hu_text_free(&summary);
    HU_TRY(hu_report_new(check->ctx, hu_check_verdict(check), &text, fields, report));
    hu_render_check_page(check, &(*report)->html);
    return hu_report_unless_failed((*report)->html.status, report);
}
