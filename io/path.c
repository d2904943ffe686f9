#include "io/path.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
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
    return hu_is_among(hu_path_ending(path), endings);
}

bool hu_is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

bool hu_is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* Whether just one entry that is not hidden matches. */
static bool find_name(const char *folder, bool (*matches)(const char *name, const char *pattern),
                      const char *pattern, hu_path *name)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    int found = 0;
    for (const struct dirent *entry; found < 2 && (entry = readdir(listing));)
        if (entry->d_name[0] != '.' && matches(entry->d_name, pattern) && found++ == 0)
            snprintf(name->text, sizeof name->text, "%s", entry->d_name);
    closedir(listing);
    return found == 1;
}

static bool is_near(const char *name, const char *typed)
{
    const size_t length = strlen(typed);
    return strncasecmp(name, typed, length) == 0 && strcmp(name, typed) != 0 &&
           (!name[length] || hu_path_ending(name) == name + length + 1);
}

bool hu_find_near_name(const char *path, hu_path *name)
{
    hu_path folder;
    snprintf(folder.text, sizeof folder.text, "%.*s.", (int)hu_folder_length(path), path);
    return find_name(folder.text, is_near, hu_base_name(path), name);
}

bool hu_find_only_name(const char *folder, const char *ending, hu_path *name)
{
    return find_name(folder, hu_has_ending, ending, name);
}
