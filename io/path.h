/* Small questions about paths. */
#ifndef HU_IO_PATH_H
#define HU_IO_PATH_H

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "oracle/base/context.h"

typedef struct hu_path {
    char text[PATH_MAX];
} hu_path;

/* `folder`/`name`, with one slash between them. The error starts with the folder. */
hu_status hu_join_path(hu_context *ctx, const char *folder, const char *name, hu_path *path);

/* What follows the last slash. */
const char *hu_base_name(const char *path);

/* The length of what comes before that, with its slash. */
static inline size_t hu_folder_length(const char *path)
{
    return (size_t)(hu_base_name(path) - path);
}

/* What follows the base name's last dot, or the empty end of the path. */
const char *hu_path_ending(const char *path);

/* Whether the ending is one of `endings`, written "a|b|c", in any case. */
bool hu_has_ending(const char *path, const char *endings);

bool hu_is_folder(const char *path);

/* For an errno. A lack of memory says nothing about the file, and has its own status. */
#define hu_fail_to_read(ctx, error)            \
    ((error) == ENOMEM ? hu_out_of_memory(ctx) \
                       : hu_fail(ctx, HU_IO, "cannot be read: %s", strerror(error)))

/* "-", which "./" makes a file's name. */
bool hu_is_standard_input(const char *path);

/* For a path that does not exist: the name beside it that differs only in case, or has an ending
 * more. */
bool hu_find_near_name(const char *path, hu_path *name);

/* The name of the folder's only entry that has the ending. */
bool hu_find_only_name(const char *folder, const char *ending, hu_path *name);

#endif
