/* What one call does to files and folders, kept together so that a failure takes all of it back.
 *
 * Each change is made at once. A file that is replaced or removed waits beside its place, under a
 * hidden name, until the call is settled. Outside a call, a change is final. */
#ifndef HU_IO_CHANGES_H
#define HU_IO_CHANGES_H

#include "oracle/base/context.h"

typedef struct hu_changes {
    struct hu_changes *outer; /* of the call whose callback made this one */
    struct hu_change *newest;
    bool is_settled;
} hu_changes;

void hu_begin_changes(hu_context *ctx, hu_changes *changes);

/* Gives hu_final_status, and keeps the changes if that is HU_OK, or else takes them back, which
 * needs no memory and no disk space. From then on it only returns `status`. */
hu_status hu_settle_changes(hu_context *ctx, hu_status status);

/* Settles them if that is still to do. */
hu_status hu_end_changes(hu_context *ctx, hu_status status);

/* Makes those so far final. */
void hu_keep_changes(hu_context *ctx);

/* Unless it is there. Errors start with the path. */
hu_status hu_make_folder(hu_context *ctx, const char *path);

/* Gives a finished file its name. Errors do not name it. */
hu_status hu_put_in_place(hu_context *ctx, const char *finished, const char *path);

/* With it go the folders that it leaves empty, of those whose names start after byte `own` of the
 * path. Errors do not name it. */
hu_status hu_remove_file(hu_context *ctx, const char *path, size_t own);

#endif
