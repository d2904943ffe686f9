/* What every public function that computes, parses or prints numbers goes through. */
#ifndef HU_API_ENTRY_H
#define HU_API_ENTRY_H

#include "io/changes.h"
#include "oracle/base/ambient.h"

/* Returns the status of `call`, made in a known floating-point environment and locale. */
#define HU_RETURN_GUARDED(call)            \
    do {                                   \
        hu_ambient saved_;                 \
        hu_ambient_enter(&saved_);         \
        const hu_status guarded_ = (call); \
        hu_ambient_leave(&saved_);         \
        return guarded_;                   \
    } while (0)

typedef struct hu_entry {
    hu_context *ctx;
    hu_report **report;
    hu_ambient ambient;
    hu_changes changes;
} hu_entry;

void hu_begin_work(hu_context *ctx, hu_report **report, hu_entry *entry);
hu_status hu_end_work(hu_entry *entry, hu_status status);

/* The same for a call that does work: it is done whole, or else it leaves no report and every file
 * as it was. `report` may be NULL. */
#define HU_RETURN_WORK(ctx, report, call)    \
    do {                                     \
        hu_entry entry_;                     \
        hu_begin_work(ctx, report, &entry_); \
        return hu_end_work(&entry_, (call)); \
    } while (0)

#endif
