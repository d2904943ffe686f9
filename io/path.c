#include "io/path.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "oracle/base/parse.h"

hu_status hu_join_path(hu_context *ctx, const char *folder, const char *name, hu_path *path)
{
    const char *slash = *hu_base_name(folder) ? "/" : "";
    if (snprintf(path->text, sizeof path->text, "%s%s%s", folder, slash, name) >= PATH_MAX)
        return hu_fail(ctx, HU_LIMIT, "%.200s: a path inside it is too long", folder);
    return HU_OK;
}

const char *hu_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *hu_path_ending(const char *path)
{
    const char *dot = strrchr(hu_base_name(path), '.');
    return dot ? dot + 1 : path + strlen(path);
}

bool hu_has_ending(const char *path, const char *endings)
{
    int index;
    return hu_find_choice(hu_path_ending(path), endings, &index);
}

bool hu_is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}
