#include "golden/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "golden/sha256.h"
#include "io/output_file.h"
#include "io/path.h"

/* The lock goes with the descriptor. Without one, shards may join the same parts twice. */
static int lock_folder(const hu_store *store)
{
    const int descriptor = open(store->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
           !hu_cancel_requested(store->ctx))
        usleep(5000);
    return descriptor;
}

static void unlock_folder(int descriptor)
{
    if (descriptor >= 0)
        close(descriptor);
}

/* Makes the folders on the way to `path`. From byte `own` on, none may be a link. */
static hu_status make_folders(hu_context *ctx, hu_path path, size_t own)
{
    for (char *slash = path.text; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        const bool is_own = (size_t)(slash - path.text) > own;
        struct stat about;
        const int error = mkdir(path.text, 0777) == 0 ? 0 : errno;
        if (error && (is_own ? lstat : stat)(path.text, &about) != 0)
            return hu_fail(ctx, HU_IO, "%s: cannot be made: %s", path.text, strerror(error));
        if (error && !S_ISDIR(about.st_mode))
            return hu_fail(ctx, HU_INVALID, "%s: is in the way, and is not a folder", path.text);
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
    *store = (hu_store){ctx, folder, false, json_object(), json_array(), json_object()};
    HU_TRY(hu_json_check(ctx, store->owned && store->written && store->cases));
    if (!*folder)
        return hu_fail(ctx, HU_INVALID, "the folder's name is empty");
    hu_path manifest;
    HU_TRY(hu_join_path(ctx, folder, HU_MANIFEST, &manifest));
    store->is_new = access(folder, F_OK) != 0;
    HU_TRY(make_folders(ctx, manifest, SIZE_MAX));
    const int lock = lock_folder(store);
    json_t *found;
    const hu_status status = learn_owned(store, &found);
    json_decref(found);
    unlock_folder(lock);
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
    HU_TRY(hu_write_file(ctx, path.text, write_bytes, bytes));
    return hu_json_check(ctx, json_array_append_new(store->written, json_string(inner)) == 0);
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

/* And the folders that this leaves empty. What cannot be removed is left for `verify` to name. */
static bool remove_file(const hu_store *store, const char *inner, bool only_if_owned)
{
    hu_path path;
    if (snprintf(path.text, sizeof path.text, "%s/%s", store->folder, inner) >= PATH_MAX)
        return false;
    const size_t own = strlen(store->folder);
    hu_digest digest;
    if (has_link(path, own) ||
        (only_if_owned && (hu_sha256_of_file(store->ctx, path.text, &digest) != HU_OK ||
                           !is_owned(store, inner, &digest))) ||
        unlink(path.text) != 0)
        return false;
    bool is_gone = true;
    for (char *end; is_gone && (end = strrchr(path.text + own + 1, '/'));) {
        *end = '\0';
        is_gone = rmdir(path.text) == 0;
    }
    return true;
}

static hu_status remove_stale(hu_store *store)
{
    json_t *kept = json_object();
    hu_status status = HU_OK;
    const char *name;
    json_t *value;
    json_object_foreach(store->cases, name, value) if (status == HU_OK) status =
        list_files(store->ctx, value, kept);
    json_object_foreach(store->owned, name,
                        value) if (status == HU_OK && !json_object_get(kept, name))
        store->removed += remove_file(store, name, true);
    json_decref(kept);
    return status;
}

static hu_status write_manifest(hu_store *store, const json_t *like, const char *name)
{
    hu_path path;
    HU_TRY(hu_join_path(store->ctx, store->folder, name, &path));
    HU_TRY(hu_manifest_write(store->ctx, path.text, like, store->cases));
    json_array_clear(store->written);
    return HU_OK;
}

static hu_status write_whole(hu_store *store, const json_t *like, const json_t *found)
{
    HU_TRY(remove_stale(store));
    HU_TRY(write_manifest(store, like, HU_MANIFEST));
    const char *name;
    json_t *manifest;
    json_object_foreach((json_t *)found, name, manifest) if (strcmp(name, HU_MANIFEST) != 0)
        remove_file(store, name, false);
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
    const int lock = lock_folder(store);
    json_t *found = NULL;
    const hu_status status = commit(store, like, choice, &found, missing);
    json_decref(found);
    unlock_folder(lock);
    return status;
}

hu_status hu_store_join(hu_store *store, const json_t *like)
{
    return hu_store_commit(store, like, &(hu_case_choice){0}, &(int){0});
}

void hu_store_close(hu_store *store, hu_status status)
{
    for (size_t i = 0; status != HU_OK && i < json_array_size(store->written); i++)
        remove_file(store, json_string_value(json_array_get(store->written, i)), false);
    if (status != HU_OK && store->is_new)
        rmdir(store->folder);
    json_decref(store->owned);
    json_decref(store->written);
    json_decref(store->cases);
}
