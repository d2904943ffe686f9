#include "golden/manifest.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "golden/sha256.h"
#include "io/output_file.h"
#include "io/path.h"
#include "oracle/base/integers.h"
#include "oracle/base/parse.h"

enum { MANIFEST_VERSION = 1 };

hu_list_text hu_manifest_name(int shard, int shards)
{
    hu_list_text name = {HU_MANIFEST};
    if (shards > 0)
        snprintf(name.text, sizeof name.text, "manifest-%d-of-%d.json", shard, shards);
    return name;
}

bool hu_is_manifest_name(const char *name, int *shards)
{
    *shards = 0;
    if (strcmp(name, HU_MANIFEST) == 0)
        return true;
    int64_t numbers[2];
    const char *cursor = name;
    for (size_t i = 0; i < HU_COUNT(numbers); i++) {
        cursor += strcspn(cursor, "0123456789");
        if (!hu_scan_integer(&cursor, &numbers[i]) || numbers[i] < 1 || numbers[i] > HU_MOST_SHARDS)
            return false;
    }
    *shards = (int)numbers[1];
    return numbers[0] <= numbers[1] &&
           strcmp(name, hu_manifest_name((int)numbers[0], *shards).text) == 0;
}

bool hu_is_inner_path(const char *path)
{
    enum { MOST_STEPS = 32 };
    for (int step = 0; step < MOST_STEPS; step++, path++) {
        const size_t length = strcspn(path, "/");
        if (length <= 2 && strspn(path, ".") >= length)
            return false;
        path += length;
        if (!*path)
            return true;
    }
    return false;
}

static hu_status check_entry(hu_context *ctx, const json_t *entry, json_t *names)
{
    const char *name = hu_json_text(entry, "name");
    const json_t *files = json_object_get(entry, "files");
    if (!hu_is_inner_path(name) || strchr(name, '/') ||
        strlen(name) != json_string_length(json_object_get(entry, "name")))
        return hu_fail(ctx, HU_INVALID, "a case's \"name\" must be that of a folder, not '%.200s'",
                       name);
    if (json_object_get(names, name) || json_object_size(files) == 0)
        return hu_fail(ctx, HU_INVALID, "the case '%.200s' %s", name,
                       json_object_size(files) ? "is listed twice" : "has no \"files\"");
    const char *path;
    json_t *digest;
    json_object_foreach((json_t *)files, path, digest)
    {
        if (!hu_is_inner_path(path))
            return hu_fail(ctx, HU_INVALID, "%.200s: '%.200s' is no path within its folder", name,
                           path);
        if (json_string_length(digest) != HU_DIGEST_LENGTH ||
            strspn(json_string_value(digest), "0123456789abcdef") != HU_DIGEST_LENGTH)
            return hu_fail(ctx, HU_INVALID, "%.200s: '%.200s' has no SHA-256", name, path);
    }
    return hu_json_set(ctx, names, name, json_null());
}

static hu_status read_one(hu_context *ctx, const char *path, json_t **root)
{
    HU_TRY(hu_read_versioned(ctx, path, "manifest", MANIFEST_VERSION, root));
    const json_t *cases = json_object_get(*root, "cases");
    int format;
    if (!json_is_array(cases) || !json_is_object(json_object_get(*root, "suite")) ||
        !hu_find_choice(hu_json_text(*root, "format"), HU_GOLDEN_FORMATS, &format))
        return hu_fail(ctx, HU_INVALID,
                       "needs a \"suite\", its \"cases\", and a \"format\": " HU_GOLDEN_FORMATS);
    json_t *names = json_object();
    hu_status status = HU_OK;
    for (size_t i = 0; i < json_array_size(cases) && status == HU_OK; i++)
        status = check_entry(ctx, json_array_get(cases, i), names);
    json_decref(names);
    return status;
}

static hu_status add_found(hu_context *ctx, const char *folder, const char *name, json_t *found)
{
    hu_path path;
    HU_TRY(hu_join_path(ctx, folder, name, &path));
    json_t *root = NULL;
    struct stat about;
    const hu_status status = stat(path.text, &about) == 0 && !S_ISREG(about.st_mode)
                                 ? hu_fail(ctx, HU_INVALID, "is not a regular file")
                                 : read_one(ctx, path.text, &root);
    if (status == HU_OK)
        return hu_json_set(ctx, found, name, root);
    json_decref(root);
    /* Where the file system has no locks, another shard may just have joined it to the rest. */
    if (status == HU_IO && lstat(path.text, &about) != 0 && errno == ENOENT)
        return HU_OK;
    return hu_fail_within(ctx, status, "%s", path.text);
}

hu_status hu_find_manifests(hu_context *ctx, const char *folder, json_t **found)
{
    *found = json_object();
    DIR *listing = opendir(folder);
    if (!listing)
        return hu_fail(ctx, HU_IO, "%s: %s", folder,
                       errno == ENOTDIR ? "is not a folder" : strerror(errno));
    hu_status status = hu_json_check(ctx, *found != NULL);
    int shards;
    for (const struct dirent *entry; status == HU_OK && (entry = readdir(listing));)
        if (hu_is_manifest_name(entry->d_name, &shards))
            status = add_found(ctx, folder, entry->d_name, *found);
    closedir(listing);
    return status;
}

bool hu_is_same_suite(const json_t *a, const json_t *b)
{
    return json_equal(json_object_get(a, "suite"), json_object_get(b, "suite")) &&
           json_equal(json_object_get(a, "format"), json_object_get(b, "format"));
}

hu_status hu_index_cases(hu_context *ctx, const json_t *cases, json_t *by_name)
{
    for (size_t i = 0; i < json_array_size(cases); i++) {
        json_t *entry = json_array_get(cases, i);
        HU_TRY(hu_json_set(ctx, by_name, hu_json_text(entry, "name"), json_incref(entry)));
    }
    return HU_OK;
}

hu_status hu_join_shards(hu_context *ctx, const json_t *found, const json_t *like, int shards,
                         json_t *by_name, int *missing)
{
    *missing = 0;
    for (int shard = 1; shard <= shards; shard++) {
        const json_t *part = json_object_get(found, hu_manifest_name(shard, shards).text);
        if (hu_is_same_suite(part, like))
            HU_TRY(hu_index_cases(ctx, json_object_get(part, "cases"), by_name));
        else
            ++*missing;
    }
    return HU_OK;
}

static hu_status take_shards(hu_context *ctx, const char *folder, hu_manifest *manifest)
{
    json_t *found = manifest->found;
    void *first = json_object_iter(found);
    if (!first)
        return hu_fail(ctx, HU_INVALID, "%s: has no " HU_MANIFEST ": `golden make` writes one",
                       folder);
    int shards;
    hu_is_manifest_name(json_object_iter_key(first), &shards);
    manifest->shards = shards;
    manifest->root = hu_json_copy(json_object_iter_value(first));
    json_t *by_name = json_object();
    json_t *cases = NULL;
    hu_status status = hu_join_shards(ctx, found, json_object_iter_value(first), shards, by_name,
                                      &manifest->missing_shards);
    if (status == HU_OK)
        status = hu_sorted_values(ctx, by_name, &cases);
    json_decref(by_name);
    if (status != HU_OK)
        json_decref(cases);
    HU_TRY(status);
    HU_TRY(hu_json_set(ctx, manifest->root, "cases", cases));
    if ((size_t)(shards - manifest->missing_shards) != json_object_size(found))
        return hu_fail(ctx, HU_INVALID, "%s: holds shards of different suites, formats or counts",
                       folder);
    return HU_OK;
}

hu_status hu_manifest_read(hu_context *ctx, const char *folder, hu_manifest *manifest)
{
    HU_TRY(hu_find_manifests(ctx, folder, &manifest->found));
    manifest->root = json_incref(json_object_get(manifest->found, HU_MANIFEST));
    if (!manifest->root)
        HU_TRY(take_shards(ctx, folder, manifest));
    int format;
    HU_TRY(
        hu_parse_choice(ctx, hu_json_text(manifest->root, "format"), HU_GOLDEN_FORMATS, &format));
    manifest->format = (hu_golden_format)format;
    manifest->cases = json_object_get(manifest->root, "cases");
    return HU_OK;
}

void hu_manifest_free(hu_manifest *manifest)
{
    json_decref(manifest->root);
    json_decref(manifest->found);
    *manifest = (hu_manifest){0};
}

/* Shards are remainders of one hash, so I/N and J/M share cases only if I and J have the same
 * remainder by the greatest common divisor of N and M. */
int hu_lacking_shards(const hu_manifest *manifest, const hu_case_choice *choice)
{
    if (manifest->missing_shards == 0)
        return 0;
    const int common = choice->shards > 0 ? (int)hu_gcd(choice->shards, manifest->shards) : 1;
    int lacking = 0;
    for (int shard = 1; shard <= manifest->shards; shard++)
        lacking +=
            (shard - choice->shard) % common == 0 &&
            !json_object_get(manifest->found, hu_manifest_name(shard, manifest->shards).text);
    return lacking;
}

/* A case to a line, so that two manifests can be compared by diff. */
hu_status hu_manifest_write(hu_context *ctx, const char *path, const json_t *like,
                            const json_t *by_name)
{
    json_t *cases = NULL;
    hu_text text = {.ctx = ctx, .status = hu_sorted_values(ctx, by_name, &cases)};
    hu_text_printf(&text, "{\"manifest\":%d,\"format\":\"%s\",\n\"suite\":", MANIFEST_VERSION,
                   hu_json_text(like, "format"));
    hu_put_json(&text, json_object_get(like, "suite"));
    hu_text_printf(&text, ",\n\"cases\":[");
    for (size_t i = 0; i < json_array_size(cases); i++) {
        hu_text_printf(&text, "%s\n", i ? "," : "");
        hu_put_json(&text, json_array_get(cases, i));
    }
    hu_text_printf(&text, "\n]}\n");
    const hu_status status = hu_write_text(ctx, path, &text);
    hu_text_free(&text);
    json_decref(cases);
    return status;
}

hu_status hu_check_hash(hu_context *ctx, const char *path, const char *digest)
{
    hu_digest found;
    HU_TRY(hu_sha256_of_file(ctx, path, &found));
    return strcmp(found.text, digest) == 0
               ? HU_OK
               : hu_fail(ctx, HU_INVALID, "has another SHA-256 than the manifest's");
}

hu_status hu_check_case_hashes(hu_context *ctx, const char *case_folder, const json_t *entry)
{
    const char *name;
    json_t *digest;
    json_object_foreach(json_object_get(entry, "files"), name, digest)
    {
        hu_path path;
        HU_TRY(hu_join_path(ctx, case_folder, name, &path));
        const hu_status status = hu_check_hash(ctx, path.text, json_string_value(digest));
        if (status != HU_OK)
            return hu_fail_within(ctx, status, "%s", path.text);
    }
    return HU_OK;
}
