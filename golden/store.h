/* A suite's folder, while cases are written into it, perhaps by several shards at once.
 *
 * A file there is replaced or removed only if a manifest in the folder lists it with the hash that
 * it has, and never through a symbolic link. Errors start with a path. */
#ifndef HU_GOLDEN_STORE_H
#define HU_GOLDEN_STORE_H

#include "golden/manifest.h"

typedef struct hu_store {
    hu_context *ctx;
    const char *folder;
    json_t *owned;  /* for each path that the manifests list, its hashes */
    json_t *cases;  /* the entries, by name */
    size_t removed; /* files that another suite had left */
    bool is_locked;
    int lock;
} hu_store;

/* Makes the folder if there is none. Close it even on failure. */
hu_status hu_store_open(hu_context *ctx, const char *folder, hu_store *store);

/* Writes a case's files, and adds them to its entry. */
hu_status hu_store_case(hu_store *store, json_t *entry, const hu_tensor_list *files);

/* Writes the manifest, with the suite and the format of `like`, and removes what another suite
 * left. A shard writes its part of it, and the last one joins them; *missing counts those yet to
 * come. Some of a suite's cases are added to those that the folder has of it. */
hu_status hu_store_commit(hu_store *store, const json_t *like, const hu_case_choice *choice,
                          int *missing);

/* Puts a manifest of `cases` in the place of the shards' parts. */
hu_status hu_store_join(hu_store *store, const json_t *like);

/* Settles the call's changes, and gives its final status. Nothing may fail after this. */
hu_status hu_store_close(hu_store *store, hu_status status);

#endif
