#include "oracle/base/room.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "oracle/base/ambient.h"

/* Any machine has this much. */
enum { SURE_ROOM = 16 << 20 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Leaves the text empty if the file cannot be read. */
static void read_start(const char *path, char *text, size_t size)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    if (descriptor >= 0)
        close(descriptor);
}

/* A container sees its own group at the top, under a name that may still be the host's. */
static size_t least_upward(const char *root, const char *hierarchy, char *group, const char *file)
{
    size_t limit = SIZE_MAX;
    for (;;) {
        char path[PATH_MAX];
        char text[32] = "";
        if (snprintf(path, sizeof path, "%s%s%s/%s", root, hierarchy, group, file) < PATH_MAX)
            read_start(path, text, sizeof text);
        const size_t found = strtoull(text, NULL, 10);
        limit = found > 0 ? least(limit, found) : limit;
        char *slash = strrchr(group, '/');
        if (!slash)
            return limit;
        *slash = '\0';
    }
}

size_t hu_control_group_memory(const char *groups, const char *root)
{
    static const char first_version[] = ":memory:";
    static const char second_version[] = "0::";
    char text[2 * PATH_MAX];
    read_start(groups, text, sizeof text);
    size_t limit = SIZE_MAX;
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        char *found = strstr(line, first_version);
        if (found)
            limit = least(limit, least_upward(root, "/memory", found + strlen(first_version),
                                              "memory.limit_in_bytes"));
        else if (strncmp(line, second_version, strlen(second_version)) == 0)
            limit =
                least(limit, least_upward(root, "", line + strlen(second_version), "memory.max"));
    }
    return limit;
}

static size_t resource_limit(void)
{
    struct rlimit space = {RLIM_INFINITY, RLIM_INFINITY};
    struct rlimit data = space;
    (void)getrlimit(RLIMIT_AS, &space);
    (void)getrlimit(RLIMIT_DATA, &data);
    return least((size_t)space.rlim_cur, (size_t)data.rlim_cur);
}

/* An eighth is left for what is not counted: code, stacks, and the small blocks of libraries. */
static size_t machines_memory(void)
{
    const long pages = sysconf(_SC_PHYS_PAGES);
    const long page_size = sysconf(_SC_PAGESIZE);
    size_t bytes = pages > 0 && page_size > 0 ? (size_t)pages * (size_t)page_size : SIZE_MAX / 2;
    bytes = least(bytes, hu_control_group_memory("/proc/self/cgroup", "/sys/fs/cgroup"));
    bytes = least(bytes, resource_limit());
    return bytes - bytes / 8;
}

bool hu_has_room(hu_context *ctx, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        bytes = SIZE_MAX;
    else
        bytes += atomic_load(&ctx->memory_in_use);
    if (bytes > SURE_ROOM && ctx->max_memory == HU_MACHINES_MEMORY)
        ctx->max_memory = machines_memory();
    return bytes <= ctx->max_memory;
}

static double mebibytes(double bytes)
{
    return bytes / (1 << 20);
}

hu_status hu_check_room(hu_context *ctx, size_t count, size_t size)
{
    if (hu_has_room(ctx, count, size))
        return HU_OK;
    /* Calls that compute nothing come here too, in their caller's state. */
    hu_ambient callers;
    hu_ambient_enter(&callers);
    hu_set_error(ctx, "this needs at least %.1f MiB, over the limit of %.1f MiB (--max-memory)",
                 mebibytes((double)count * (double)size + (double)atomic_load(&ctx->memory_in_use)),
                 mebibytes((double)ctx->max_memory));
    hu_ambient_leave(&callers);
    return hu_note_shortage(ctx, HU_LIMIT);
}
