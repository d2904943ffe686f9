/* The failures that are expected, and the tally of a check. */
#include "golden/check.h"

#include <inttypes.h>
#include <stdio.h>

#include "golden/json.h"
#include "io/input_file.h"
#include "oracle/base/memory.h"

void hu_check_free(hu_check *check)
{
    for (size_t i = 0; i < check->count; i++) {
        hu_text_free(&check->cases[i].reason);
        hu_text_free(&check->cases[i].command);
        json_decref(check->cases[i].causes);
    }
    hu_free(check->ctx, check->cases);
    json_decref(check->expected);
    json_decref(check->stale);
}

/* A line is a name or a pattern, with any spaces around it and a comment after '#'. */
static void take_lines(hu_check *check, char *text, const json_t *cases)
{
    static const char spaces[] = " \t";
    for (char *line = text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0); *line;) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (*end != '\0');
        *end = '\0';
        line += strspn(line, spaces);
        end = line + strcspn(line, "#");
        while (end > line && strchr(spaces, end[-1]))
            end--;
        *end = '\0';
        if (*line)
            check->expected = hu_json_append(check->expected, hu_json_string(check->ctx, line));
        /* The case may be in a shard that is not here. */
        if (*line && check->missing_shards == 0 && !hu_any_case_matches(cases, line))
            check->stale = hu_json_append(check->stale, hu_json_string(check->ctx, line));
        line = next;
    }
}

static hu_status read_lines(hu_check *check, const char *path, const json_t *cases)
{
    hu_context *ctx = check->ctx;
    hu_input_file file;
    hu_bytes bytes = {0};
    char *text = NULL;
    HU_TRY(hu_input_open(ctx, path, &file));
    hu_status status = hu_input_read_all(&file, &bytes);
    hu_input_close(&file);
    if (status == HU_OK && bytes.size > 0 && memchr(bytes.data, 0, bytes.size))
        status = hu_fail(ctx, HU_INVALID, "is not UTF-8 text with one case's name on each line");
    if (status == HU_OK)
        status = hu_copy_string(ctx, bytes.size > 0 ? (char *)bytes.data : "", bytes.size, &text);
    hu_free(ctx, bytes.data);
    HU_TRY(status);
    check->expected = json_array();
    check->stale = json_array();
    take_lines(check, text, cases);
    hu_free(ctx, text);
    return hu_json_check(ctx, check->expected && check->stale);
}

hu_status hu_read_expectations(hu_check *check, const char *path, const json_t *cases)
{
    const hu_status status = read_lines(check, path, cases);
    return status == HU_OK ? HU_OK : hu_fail_within(check->ctx, status, "%s", path);
}

void hu_apply_expectations(const hu_check *check, hu_checked_case *checked)
{
    for (size_t i = 0; i < json_array_size(check->expected); i++) {
        if (hu_case_matches(checked->entry,
                            json_string_value(json_array_get(check->expected, i)))) {
            checked->status = checked->status == HU_CASE_PASSED ? HU_CASE_UNEXPECTED_PASS
                                                                : HU_CASE_EXPECTED_FAILURE;
            return;
        }
    }
}

const char *hu_case_status_name(hu_case_status status)
{
    static const char *const names[HU_CASE_STATUSES] = {
        "passed", "failed", "missing", "unreadable", "open", "expected-failure", "unexpected-pass"};
    return names[status];
}

const char *hu_checked_text(const hu_checked_case *checked, const char *key)
{
    return hu_json_text(checked->entry, key);
}

const char *hu_checked_word(const hu_checked_case *checked)
{
    return checked->status <= HU_CASE_FAILED ? hu_verdict_name(checked->verdict)
                                             : hu_case_status_name(checked->status);
}

hu_case_counts hu_count_cases(const hu_check *check, const char *operator_name)
{
    hu_case_counts counts = {0};
    for (size_t i = 0; i < check->count; i++) {
        const hu_checked_case *checked = &check->cases[i];
        if (operator_name && strcmp(hu_checked_text(checked, "operator"), operator_name) != 0)
            continue;
        counts.cases++;
        counts.statuses[checked->status]++;
        counts.verdicts[checked->verdict]++;
    }
    return counts;
}

/* In alphabetical order, from "". NULL after the last. */
static const char *next_operator(const hu_check *check, const char *previous)
{
    const char *next = NULL;
    for (size_t i = 0; i < check->count; i++) {
        const char *name = hu_checked_text(&check->cases[i], "operator");
        if (strcmp(name, previous) > 0 && (!next || strcmp(name, next) < 0))
            next = name;
    }
    return next;
}

void hu_render_operator_rows(const hu_check *check, hu_operator_row_fn render, hu_text *text)
{
    hu_case_counts rest = {0};
    int64_t passing = 0;
    for (const char *name = ""; (name = next_operator(check, name));) {
        const hu_case_counts counts = hu_count_cases(check, name);
        if (counts.verdicts[HU_EXACT] + counts.verdicts[HU_ROUNDING] < counts.cases) {
            render(name, &counts, text);
            continue;
        }
        passing++;
        rest.verdicts[HU_EXACT] += counts.verdicts[HU_EXACT];
        rest.verdicts[HU_ROUNDING] += counts.verdicts[HU_ROUNDING];
    }
    char name[48];
    snprintf(name, sizeof name, "%" PRId64 " that pass%s", passing, passing == 1 ? "es" : "");
    if (passing > 0)
        render(name, &rest, text);
}

/* A failure that is excused lets the run pass, but not be exact. */
hu_verdict hu_check_verdict(const hu_check *check)
{
    hu_verdict worst = hu_check_is_incomplete(check) ? HU_UNCHECKED : HU_EXACT;
    for (size_t i = 0; i < check->count; i++) {
        const hu_checked_case *checked = &check->cases[i];
        const hu_verdict counted = hu_case_counts_against(checked) || checked->verdict == HU_EXACT
                                       ? checked->verdict
                                       : HU_ROUNDING;
        worst = counted > worst ? counted : worst;
    }
    return worst;
}

void hu_render_check_summary(const hu_check *check, hu_text *text)
{
    static const char *const phrases[HU_CASE_STATUSES] = {
        [HU_CASE_FAILED] = "failed",
        [HU_CASE_MISSING] = "had no result",
        [HU_CASE_UNREADABLE] = "could not be read",
        [HU_CASE_OPEN] = "differed where the specification is open",
        [HU_CASE_EXPECTED_FAILURE] = "failed as expected",
        [HU_CASE_UNEXPECTED_PASS] = "passed though expected to fail"};
    const hu_case_counts counts = hu_count_cases(check, NULL);
    hu_text_printf(text, "%" PRId64 " of %" PRId64 " case%s passed",
                   counts.statuses[HU_CASE_PASSED] + counts.statuses[HU_CASE_UNEXPECTED_PASS],
                   counts.cases, counts.cases == 1 ? "" : "s");
    for (hu_case_status status = HU_CASE_FAILED; status < HU_CASE_STATUSES; status++)
        if (counts.statuses[status] > 0)
            hu_text_printf(text, "; %" PRId64 " %s", counts.statuses[status], phrases[status]);
    if (check->lacking_shards > 0)
        hu_text_printf(text, "; " HU_LACKS_SHARDS, check->lacking_shards);
    hu_text_printf(text, ".");
}
