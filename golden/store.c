#include "golden/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "golden/sha256.h"
#include "io/changes.h"
#include "io/output_file.h"
#include "io/path.h"

/* The lock goes with the descriptor. Where the file system has none, shards may join the same parts
 * twice. */
static hu_status lock_folder(hu_store *store)
{
    store->lock = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    store->is_locked = store->lock >= 0;
    while (store->is_locked && flock(store->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        HU_TRY(hu_check_cancelled(store->ctx));
        usleep(5000);
    }
    return HU_OK;
}

static void unlock_folder(hu_store *store)
{
    if (store->is_locked)
        close(store->lock);
    store->is_locked = false;
}

/* Makes the folders on the way to `path`. From byte `own` on, none may be a link. */
static hu_status make_folders(hu_context *ctx, hu_path path, size_t own)
{
    for (char *slash = path.text; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        struct stat about;
        if ((size_t)(slash - path.text) > own && lstat(path.text, &about) == 0 &&
            S_ISLNK(about.st_mode))
            return hu_fail(ctx, HU_INVALID, "%s: is in the way, and is not a folder", path.text);
        HU_TRY(hu_make_folder(ctx, path.text));
    }
    return HU_OK;
}

/* `paths` gets each file of the cases, with the set of hashes that it is listed with. */
static hu_status list_files(hu_context *ctx, const json_t *entry, json_t *paths)
{
    const char *name;
    json_t *digest;
    json_object_foreach(json_object_get(entry, "files"), name, digest)
    {
        hu_path path;
        HU_TRY(hu_join_path(ctx, hu_json_text(entry, "name"), name, &path));
        if (!json_object_get(paths, path.text))
            HU_TRY(hu_json_set(ctx, paths, path.text, json_object()));
        HU_TRY(hu_json_set(ctx, json_object_get(paths, path.text), json_string_value(digest),
                           json_null()));
    }
    return HU_OK;
}

/* Give up *found even on failure. */
static hu_status learn_owned(hu_store *store, json_t **found)
{
    HU_TRY(hu_find_manifests(store->ctx, store->folder, found));
    const char *name;
    json_t *manifest;
    json_object_foreach(*found, name, manifest)
    {
        const json_t *cases = json_object_get(manifest, "cases");
        for (size_t i = 0; i < json_array_size(cases); i++)
            HU_TRY(list_files(store->ctx, json_array_get(cases, i), store->owned));
    }
    return HU_OK;
}

hu_status hu_store_open(hu_context *ctx, const char *folder, hu_store *store)
{
    *store = (hu_store){ctx, folder, json_object(), json_object()};
    HU_TRY(hu_json_check(ctx, store->owned && store->cases));
    if (!*folder)
        return hu_fail(ctx, HU_INVALID, "the folder's name is empty");
    hu_path manifest;
    HU_TRY(hu_join_path(ctx, folder, HU_MANIFEST, &manifest));
    HU_TRY(make_folders(ctx, manifest, SIZE_MAX));
    HU_TRY(lock_folder(store));
    json_t *found;
    const hu_status status = learn_owned(store, &found);
    json_decref(found);
    unlock_folder(store);
    return status;
}

static bool is_owned(const hu_store *store, const char *inner, const hu_digest *digest)
{
    return json_object_get(json_object_get(store->owned, inner), digest->text) != NULL;
}

static hu_status write_bytes(hu_context *ctx, const void *subject, hu_writer *writer)
{
    (void)ctx;
    const hu_tensor *bytes = subject;
    return writer->write(writer, bytes->data, hu_tensor_bytes(bytes));
}

static hu_status store_file(hu_store *store, const char *inner, const hu_tensor *bytes,
                            const hu_digest *digest)
{
    hu_context *ctx = store->ctx;
    hu_path path;
    HU_TRY(hu_join_path(ctx, store->folder, inner, &path));
    HU_TRY(make_folders(ctx, path, strlen(path.text) - strlen(inner)));
    struct stat about;
    if (lstat(path.text, &about) == 0) {
        hu_digest old = {{0}};
        const hu_status status =
            S_ISREG(about.st_mode) ? hu_sha256_of_file(ctx, path.text, &old) : HU_OK;
        if (status != HU_OK)
            return hu_fail_within(ctx, status, "%s", path.text);
        if (strcmp(old.text, digest->text) == 0)
            return HU_OK;
        if (!is_owned(store, inner, &old))
            return hu_fail(
                ctx, HU_INVALID,
                "%s: is not as `golden make` left it, and is not overwritten: remove it, "
                "or name another folder",
                path.text);
    }
    return hu_write_file(ctx, path.text, write_bytes, bytes);
}

hu_status hu_store_case(hu_store *store, json_t *entry, const hu_tensor_list *files)
{
    hu_context *ctx = store->ctx;
    const char *name = hu_json_text(entry, "name");
    HU_TRY(hu_json_set(ctx, entry, "files", json_object()));
    json_t *digests = json_object_get(entry, "files");
    for (const hu_named_tensor *file = files->items; file < files->items + files->count; file++) {
        if (json_object_get(digests, file->name))
            return hu_fail(ctx, HU_INVALID, "%s: two of its files are called %s", name, file->name);
        const hu_digest digest = hu_sha256(file->tensor->data, hu_tensor_bytes(file->tensor));
        hu_path inner;
        HU_TRY(hu_join_path(ctx, name, file->name, &inner));
        HU_TRY(hu_json_set(ctx, digests, file->name, json_string(digest.text)));
        HU_TRY(store_file(store, inner.text, file->tensor, &digest));
    }
    return hu_json_set(ctx, store->cases, name, json_incref(entry));
}

static bool has_link(hu_path path, size_t own)
{
    struct stat about;
    for (char *end = path.text + strlen(path.text); end && (size_t)(end - path.text) > own;
         end = strrchr(path.text, '/')) {
        *end = '\0';
        if (lstat(path.text, &about) != 0 || S_ISLNK(about.st_mode))
            return true;
    }
    return false;
}

/* A file that was changed since, or cannot be read, is left for `verify` to name. */
static hu_status remove_if_owned(hu_store *store, const char *inner)
{
    hu_path path;
    HU_TRY(hu_join_path(store->ctx, store->folder, inner, &path));
    const size_t own = strlen(path.text) - strlen(inner) - 1;
    if (has_link(path, own))
        return HU_OK;
    hu_digest digest;
    hu_status status = hu_sha256_of_file(store->ctx, path.text, &digest);
    if (status == HU_IO || status == HU_INVALID ||
        (status == HU_OK && !is_owned(store, inner, &digest)))
        return HU_OK;
    if (status == HU_OK)
        status = hu_remove_file(store->ctx, path.text, own);
    store->removed++;
    return status == HU_OK ? HU_OK : hu_fail_within(store->ctx, status, "%s", path.text);
}

static hu_status remove_stale(hu_store *store)
{
    json_t *kept = json_object();
    hu_status status = hu_json_check(store->ctx, kept != NULL);
    const char *name;
    json_t *value;
    json_object_foreach(store->cases, name, value) if (status == HU_OK) status =
        list_files(store->ctx, value, kept);
    json_object_foreach(store->owned, name,
                        value) if (status == HU_OK && !json_object_get(kept, name)) status =
        remove_if_owned(store, name);
    json_decref(kept);
    return status;
}

static hu_status write_manifest(const hu_store *store, const json_t *like, const char *name)
{
    hu_path path;
    HU_TRY(hu_join_path(store->ctx, store->folder, name, &path));
    return hu_manifest_write(store->ctx, path.text, like, store->cases);
}

static hu_status remove_part(const hu_store *store, const char *name)
{
    hu_path path;
    HU_TRY(hu_join_path(store->ctx, store->folder, name, &path));
    const hu_status status = hu_remove_file(store->ctx, path.text, hu_folder_length(path.text));
    return status == HU_OK ? HU_OK : hu_fail_within(store->ctx, status, "%s", path.text);
}

static hu_status write_whole(hu_store *store, const json_t *like, const json_t *found)
{
    HU_TRY(remove_stale(store));
    HU_TRY(write_manifest(store, like, HU_MANIFEST));
    const char *name;
    json_t *manifest;
    json_object_foreach((json_t *)found, name, manifest) if (strcmp(name, HU_MANIFEST) != 0)
        HU_TRY(remove_part(store, name));
    return HU_OK;
}

/* Those that were just made take the place of any of the same name. */
static hu_status keep_earlier(hu_store *store, const json_t *manifest, const json_t *like)
{
    const json_t *cases =
        hu_is_same_suite(manifest, like) ? json_object_get(manifest, "cases") : NULL;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        json_t *entry = json_array_get(cases, i);
        if (!json_object_get(store->cases, hu_json_text(entry, "name")))
            HU_TRY(hu_json_set(store->ctx, store->cases, hu_json_text(entry, "name"),
                               json_incref(entry)));
    }
    return HU_OK;
}

static hu_status commit(hu_store *store, const json_t *like, const hu_case_choice *choice,
                        json_t **found, int *missing)
{
    HU_TRY(learn_owned(store, found));
    const json_t *whole = json_object_get(*found, HU_MANIFEST);
    if (choice->shards > 0 || choice->pattern_count > 0)
        HU_TRY(keep_earlier(store, whole, like));
    if (choice->shards == 0 || hu_is_same_suite(whole, like))
        return write_whole(store, like, *found);

    const hu_list_text part = hu_manifest_name(choice->shard, choice->shards);
    HU_TRY(keep_earlier(store, json_object_get(*found, part.text), like));
    HU_TRY(write_manifest(store, like, part.text));
    json_decref(*found);
    HU_TRY(learn_owned(store, found));
    HU_TRY(hu_join_shards(store->ctx, *found, like, choice->shards, store->cases, missing));
    return *missing > 0 ? HU_OK : write_whole(store, like, *found);
}

hu_status hu_store_commit(hu_store *store, const json_t *like, const hu_case_choice *choice,
                          int *missing)
{
    *missing = 0;
    HU_TRY(lock_folder(store));
    json_t *found = NULL;
    const hu_status status = commit(store, like, choice, &found, missing);
    json_decref(found);
    return status;
}

hu_status hu_store_join(hu_store *store, const json_t *like)
{
    return hu_store_commit(store, like, &(hu_case_choice){0}, &(int){0});
}

hu_status hu_store_close(hu_store *store, hu_status status)
{
    /* Under the lock, or another shard could join a part that is then taken back. */
    status = hu_settle_changes(store->ctx, status);
    unlock_folder(store);
    json_decref(store->owned);
    json_decref(store->cases);
    return status;
}
