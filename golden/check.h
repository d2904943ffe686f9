/* What `golden check` finds of someone's results, and its reports. */
#ifndef HU_GOLDEN_CHECK_H
#define HU_GOLDEN_CHECK_H

#include "audit/report.h"
#include "golden/manifest.h"

typedef enum hu_case_status {
    HU_CASE_PASSED,
    HU_CASE_FAILED,
    HU_CASE_MISSING,
    HU_CASE_UNREADABLE,
    HU_CASE_OPEN, /* it fails, but on the point that the specification leaves open */
    HU_CASE_EXPECTED_FAILURE,
    HU_CASE_UNEXPECTED_PASS,
    HU_CASE_STATUSES
} hu_case_status;

typedef struct hu_checked_case {
    const json_t *entry; /* in the manifest */
    hu_case_status status;
    hu_verdict verdict;
    int64_t size; /* the elements of its inputs and outputs */
    hu_text reason;
    hu_text command; /* empty if it passes, or there is nothing to audit */
    json_t *causes;  /* as in an audit's JSON, each with "fails"; or NULL */
} hu_checked_case;

/* Start with {.ctx = ctx}. */
typedef struct hu_check {
    hu_context *ctx;
    hu_checked_case *cases;
    size_t count;
    int missing_shards;
    int lacking_shards; /* those of them that were to be checked */
    json_t *expected;   /* the lines of --expect-fail, or NULL */
    json_t *stale;      /* those that match no case, or NULL */
} hu_check;

void hu_check_free(hu_check *check);

/* Reads --expect-fail's file. `cases` are all of the manifest's. Errors start with the path. */
hu_status hu_read_expectations(hu_check *check, const char *path, const json_t *cases);
void hu_apply_expectations(const hu_check *check, hu_checked_case *checked);

const char *hu_case_status_name(hu_case_status status);

/* A string of its entry, or "". */
const char *hu_checked_text(const hu_checked_case *checked, const char *key);

static inline bool hu_case_counts_against(const hu_checked_case *checked)
{
    return checked->status >= HU_CASE_FAILED && checked->status <= HU_CASE_UNREADABLE;
}

/* The verdict if the status says no more, else the status. */
const char *hu_checked_word(const hu_checked_case *checked);

/* Of the cases of one operator or, for NULL, of all. */
typedef struct hu_case_counts {
    int64_t cases;
    int64_t statuses[HU_CASE_STATUSES];
    int64_t verdicts[HU_WRONG + 1];
} hu_case_counts;

hu_case_counts hu_count_cases(const hu_check *check, const char *operator_name);

/* Visits the operators that have a verdict which does not pass, in alphabetical order, and then all
 * the rest as one. */
typedef void (*hu_operator_row_fn)(const char *name, const hu_case_counts *counts, hu_text *text);
void hu_render_operator_rows(const hu_check *check, hu_operator_row_fn render, hu_text *text);

/* Whether there is no case, or some that were asked for are not in the folder. */
static inline bool hu_check_is_incomplete(const hu_check *check)
{
    return check->count == 0 || check->lacking_shards > 0;
}

hu_verdict hu_check_verdict(const hu_check *check);
void hu_render_check_summary(const hu_check *check, hu_text *text);

/* With its page. */
hu_status hu_report_check(const hu_check *check, hu_report **report);
void hu_render_check_page(const hu_check *check, hu_text *page);
void hu_render_junit(const hu_check *check, hu_text *xml);

#endif
