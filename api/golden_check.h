/* Judges someone's results for a golden suite, with the audit and with the limits that it ships. */
#ifndef HU_API_GOLDEN_CHECK_H
#define HU_API_GOLDEN_CHECK_H

#include "golden/check.h"

typedef struct hu_check_request {
    const char *folder;
    const char *results;
    hu_case_choice choice;
    const char *expect_fail; /* these three are files, or NULL */
    const char *html_path;
    const char *junit_path;
} hu_check_request;

/* The report has its page. A damaged suite is an error; a damaged result costs only its case. */
hu_status hu_check_golden(hu_context *ctx, const hu_check_request *request, hu_report **report);

/* One case of that, whose entry is set. */
hu_status hu_check_golden_case(hu_context *ctx, const hu_check_request *request,
                               hu_checked_case *checked);

#endif
