#include "io/changes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/path.h"
#include "oracle/base/memory.h"

typedef enum change_kind { NOTHING, MADE_FOLDER, MADE_FILE, REPLACED, REMOVED } change_kind;

typedef struct hu_change {
    struct hu_change *earlier;
    change_kind kind;
    size_t own; /* of what is REMOVED */
    char path[];
} change;

/* The record's address tells its file from every other that this process has set aside. The name is
 * empty if it would be too long. */
static hu_path waiting_place(const change *record)
{
    hu_path place;
    if (snprintf(place.text, sizeof place.text, "%.*s.halfulp-%ld-%" PRIxPTR ".old",
                 (int)hu_folder_length(record->path), record->path, (long)getpid(),
                 (uintptr_t)record) >= (int)sizeof place.text)
        place.text[0] = '\0';
    return place;
}

static void keep(change *record)
{
    if (record->kind == REPLACED || record->kind == REMOVED)
        unlink(waiting_place(record).text);
    bool is_gone = record->kind == REMOVED;
    for (char *end; is_gone && (end = strrchr(record->path + record->own + 1, '/'));) {
        *end = '\0';
        is_gone = rmdir(record->path) == 0;
    }
}

static void take_back(change *record)
{
    if (record->kind == MADE_FOLDER) {
        rmdir(record->path);
    } else if (record->kind == MADE_FILE) {
        unlink(record->path);
    } else {
        const hu_path place = waiting_place(record);
        /* Between two links to one file, a rename does nothing. */
        if (rename(place.text, record->path) == 0)
            unlink(place.text);
    }
}

static void drain(hu_context *ctx, void (*action)(change *record))
{
    for (change *record; ctx->changes && (record = ctx->changes->newest);) {
        ctx->changes->newest = record->earlier;
        action(record);
        hu_free(ctx, record);
    }
}

void hu_begin_changes(hu_context *ctx, hu_changes *changes)
{
    *changes = (hu_changes){.outer = ctx->changes};
    ctx->changes = changes;
    ctx->shortage = HU_OK;
}

hu_status hu_settle_changes(hu_context *ctx, hu_status status)
{
    if (!ctx->changes || ctx->changes->is_settled)
        return status;
    ctx->changes->is_settled = true;
    status = hu_final_status(ctx, status);
    drain(ctx, status == HU_OK ? keep : take_back);
    return status;
}

hu_status hu_end_changes(hu_context *ctx, hu_status status)
{
    status = hu_settle_changes(ctx, status);
    ctx->changes = ctx->changes->outer;
    return status;
}

void hu_keep_changes(hu_context *ctx)
{
    drain(ctx, keep);
}

/* The record comes before the change, so that no change can lack one. */
static hu_status prepare(hu_context *ctx, const char *path, change **record)
{
    HU_TRY(hu_alloc_zeroed(ctx, 1, sizeof **record + strlen(path) + 1, record));
    memcpy((*record)->path, path, strlen(path) + 1);
    return HU_OK;
}

static void enter(hu_context *ctx, change *record)
{
    if (record->kind != NOTHING && ctx->changes && !ctx->changes->is_settled) {
        record->earlier = ctx->changes->newest;
        ctx->changes->newest = record;
        return;
    }
    keep(record);
    hu_free(ctx, record);
}

hu_status hu_make_folder(hu_context *ctx, const char *path)
{
    if (hu_is_folder(path))
        return HU_OK;
    change *record;
    HU_TRY(prepare(ctx, path, &record));
    const int error = mkdir(path, 0777) == 0 ? 0 : errno;
    record->kind = error ? NOTHING : MADE_FOLDER;
    enter(ctx, record);
    if (!error || hu_is_folder(path)) /* another process may just have made it */
        return HU_OK;
    if (error == EEXIST)
        return hu_fail(ctx, HU_INVALID, "%s: is in the way, and is not a folder", path);
    return hu_fail(ctx, HU_IO, "%s: cannot be made: %s", path,
                   error == ENOENT ? "its folder does not exist" : strerror(error));
}

/* A second link leaves no moment without the file. Some file systems have none, and one to another
 * user's file might not be ours to remove. */
static bool set_aside(const change *record, const struct stat *old)
{
    const hu_path place = waiting_place(record);
    return (old->st_uid == geteuid() && link(record->path, place.text) == 0) ||
           rename(record->path, place.text) == 0;
}

hu_status hu_put_in_place(hu_context *ctx, const char *finished, const char *path)
{
    change *record;
    HU_TRY(prepare(ctx, path, &record));
    struct stat old;
    const bool replaces = lstat(path, &old) == 0;
    int error = replaces && !set_aside(record, &old) ? errno : 0;
    if (!error && rename(finished, path) != 0) {
        error = errno;
        if (replaces)
            take_back(record);
    }
    record->kind = error ? NOTHING : replaces ? REPLACED : MADE_FILE;
    enter(ctx, record);
    return error ? hu_fail(ctx, HU_IO, "cannot be written: %s", strerror(error)) : HU_OK;
}

hu_status hu_remove_file(hu_context *ctx, const char *path, size_t own)
{
    change *record;
    HU_TRY(prepare(ctx, path, &record));
    const int error = rename(path, waiting_place(record).text) == 0 ? 0 : errno;
    record->kind = error ? NOTHING : REMOVED;
    record->own = own;
    enter(ctx, record);
    return error && error != ENOENT ? hu_fail(ctx, HU_IO, "cannot be removed: %s", strerror(error))
                                    : HU_OK;
}
