#include "api/entry.h"

#include "audit/report.h"

void hu_begin_work(hu_context *ctx, hu_report **report, hu_entry *entry)
{
    *entry = (hu_entry){ctx, report};
    if (report)
        *report = NULL;
    hu_ambient_enter(&entry->ambient);
    hu_begin_changes(ctx, &entry->changes);
}

hu_status hu_end_work(hu_entry *entry, hu_status status)
{
    status = hu_end_changes(entry->ctx, status);
    if (entry->report)
        status = hu_report_unless_failed(status, entry->report);
    hu_ambient_leave(&entry->ambient);
    return status;
}
