/* The manifest of a suite's folder. docs/golden.md has the format. */
#ifndef HU_GOLDEN_MANIFEST_H
#define HU_GOLDEN_MANIFEST_H

#include "golden/case.h"
#include "golden/choice.h"

#define HU_MANIFEST "manifest.json"
#define HU_LACKS_SHARDS "the folder lacks %d of the suite's shards (--shard names one that it has)"

enum { HU_MOST_SHARDS = 100000 };

/* Start with all zeros, and free it even on failure. */
typedef struct hu_manifest {
    json_t *root;
    json_t *cases; /* in `root`: the entries, each with a safe "name" and safe "files" */
    hu_golden_format format;
    json_t *found;      /* every manifest in the folder, by its file's name */
    int shards;         /* 0 once they are joined */
    int missing_shards; /* of a folder that holds only some */
} hu_manifest;

/* Reads `folder`/manifest.json, or else what its shards have left. Errors start with a path. */
hu_status hu_manifest_read(hu_context *ctx, const char *folder, hu_manifest *manifest);
void hu_manifest_free(hu_manifest *manifest);

/* How many of the missing shards may hold a case that is chosen. */
int hu_lacking_shards(const hu_manifest *manifest, const hu_case_choice *choice);

/* Fails unless each of the entry's files in `case_folder` has its SHA-256. Errors name the file. */
hu_status hu_check_case_hashes(hu_context *ctx, const char *case_folder, const json_t *entry);

/* The same for one file, which an error does not name: HU_IO if it is missing or unreadable. */
hu_status hu_check_hash(hu_context *ctx, const char *path, const char *digest);

/* ---- For writing. A shard's part is a manifest too, and `like` is any of the suite. ---- */

/* The file of a shard's part, or with 0 shards that of the whole. */
hu_list_text hu_manifest_name(int shard, int shards);
bool hu_is_manifest_name(const char *name, int *shards);

/* Whether a relative path has at most 32 steps, none of which is empty, "." or "..". */
bool hu_is_inner_path(const char *path);

/* A new object of the folder's manifests, by their files' names. Give it up even on failure. */
hu_status hu_find_manifests(hu_context *ctx, const char *folder, json_t **found);

/* Whether both have the same "suite" and "format". */
bool hu_is_same_suite(const json_t *a, const json_t *b);

/* Each adds entries to an object: those of an array, and those of the parts that were found. */
hu_status hu_index_cases(hu_context *ctx, const json_t *cases, json_t *by_name);
hu_status hu_join_shards(hu_context *ctx, const json_t *found, const json_t *like, int shards,
                         json_t *by_name, int *missing);

hu_status hu_manifest_write(hu_context *ctx, const char *path, const json_t *like,
                            const json_t *by_name);

#endif
