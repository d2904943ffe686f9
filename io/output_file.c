#include "io/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/changes.h"
#include "io/path.h"
#include "oracle/base/parse.h"

enum { LONGEST_WRITE = 1 << 24, MOST_LINKS = 40, MOST_ATTEMPTS = 10000 };

typedef enum target_kind { NEW_FILE, OLD_FILE, DEVICE, OPEN_DESCRIPTOR } target_kind;

typedef struct output_file {
    hu_writer writer;
    hu_context *ctx;
    int descriptor;
    target_kind kind;
    int borrowed;             /* the number of an OPEN_DESCRIPTOR */
    struct stat old;          /* of an OLD_FILE */
    char target[PATH_MAX];    /* the path, once links are followed */
    char temporary[PATH_MAX]; /* empty unless it exists */
} output_file;

static hu_status system_failure(hu_context *ctx, int error)
{
    if (error == ENOENT || error == ENOTDIR)
        return hu_fail(ctx, HU_IO, "cannot be written: its folder does not exist");
    if (error == EISDIR)
        return hu_fail(ctx, HU_INVALID, "is a folder, not a file");
    return hu_fail(ctx, HU_IO, "cannot be written: %s", strerror(error));
}

/* Even where such a name leads to a regular file, replacing that would undo the shell's `>>`.
 * /dev/stdout is a link to one of them. */
static bool names_descriptor(const char *path, int *descriptor)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < HU_COUNT(folders); i++) {
        if (strncmp(path, folders[i], strlen(folders[i])) != 0)
            continue;
        const char *cursor = path + strlen(folders[i]);
        int64_t number;
        if (hu_scan_integer(&cursor, &number) && !*cursor && number >= 0 && number <= INT_MAX) {
            *descriptor = (int)number;
            return true;
        }
    }
    return false;
}

/* Unlike realpath, this takes a link to a file that does not exist yet. */
static hu_status follow_links(output_file *file)
{
    for (int links = 0; links <= MOST_LINKS; links++) {
        if (names_descriptor(file->target, &file->borrowed)) {
            file->kind = OPEN_DESCRIPTOR;
            return HU_OK;
        }
        char next[PATH_MAX];
        const ssize_t length = readlink(file->target, next, sizeof next);
        if (length <= 0)
            return HU_OK;
        const size_t kept = next[0] == '/' ? 0 : hu_folder_length(file->target);
        if (kept + (size_t)length >= sizeof file->target)
            return system_failure(file->ctx, ENAMETOOLONG);
        memcpy(file->target + kept, next, (size_t)length);
        file->target[kept + (size_t)length] = '\0';
    }
    return system_failure(file->ctx, ELOOP);
}

static hu_status find_target(output_file *file, const char *path)
{
    hu_context *ctx = file->ctx;
    if (!*path)
        return hu_fail(ctx, HU_INVALID, "the output's name is empty");
    if (snprintf(file->target, sizeof file->target, "%s", path) >= (int)sizeof file->target)
        return system_failure(ctx, ENAMETOOLONG);
    HU_TRY(follow_links(file));
    if (file->kind == OPEN_DESCRIPTOR) {
        const int flags = fcntl(file->borrowed, F_GETFL);
        return flags < 0 || (flags & O_ACCMODE) == O_RDONLY ? system_failure(ctx, EBADF) : HU_OK;
    }
    if (stat(path, &file->old) != 0)
        return errno == ENOENT ? HU_OK : system_failure(ctx, errno);
    if (S_ISDIR(file->old.st_mode))
        return system_failure(ctx, EISDIR);
    /* A rename would get round a file's write protection. */
    if (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        return system_failure(ctx, errno);
    file->kind = S_ISREG(file->old.st_mode) ? OLD_FILE : DEVICE;
    return HU_OK;
}

/* The name does not build on the target's, which may already be as long as a name can be. */
static hu_status create_temporary(output_file *file)
{
    const mode_t mode = file->kind == OLD_FILE ? 0600 : 0666;
    int error = EEXIST;
    for (int attempt = 0; attempt < MOST_ATTEMPTS && error == EEXIST; attempt++) {
        char name[sizeof file->temporary];
        if (snprintf(name, sizeof name, "%.*s.halfulp-%ld-%d.tmp",
                     (int)hu_folder_length(file->target), file->target, (long)getpid(),
                     attempt) >= (int)sizeof name)
            return system_failure(file->ctx, ENAMETOOLONG);
        file->descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file->descriptor >= 0) {
            memcpy(file->temporary, name, strlen(name) + 1);
            return HU_OK;
        }
        error = errno;
    }
    return system_failure(file->ctx, error);
}

/* As far as allowed: only root may give a file away, and some file systems have no modes. */
static void inherit_permissions(const output_file *file)
{
    mode_t mode = file->old.st_mode & 0777;
    if (fchown(file->descriptor, file->old.st_uid, file->old.st_gid) != 0 &&
        fchown(file->descriptor, (uid_t)-1, file->old.st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3; /* our group gains nothing */
    (void)fchmod(file->descriptor, mode);
}

static hu_status open_target(output_file *file, const char *path)
{
    if (file->kind == NEW_FILE || file->kind == OLD_FILE) {
        HU_TRY(create_temporary(file));
        if (file->kind == OLD_FILE)
            inherit_permissions(file);
        return HU_OK;
    }
    do {
        HU_TRY(hu_check_cancelled(file->ctx));
        file->descriptor = file->kind == DEVICE ? open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY)
                                                : fcntl(file->borrowed, F_DUPFD_CLOEXEC, 0);
    } while (file->descriptor < 0 && errno == EINTR);
    return file->descriptor < 0 ? system_failure(file->ctx, errno) : HU_OK;
}

static hu_status write_bytes(hu_writer *self, const void *data, size_t size)
{
    const output_file *file = (output_file *)self;
    for (size_t done = 0; done < size;) {
        HU_TRY(hu_check_cancelled(file->ctx));
        const size_t left = size - done;
        const ssize_t count = write(file->descriptor, (const char *)data + done,
                                    left < LONGEST_WRITE ? left : LONGEST_WRITE);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0)
            return system_failure(file->ctx, ENOSPC);
        else if (errno == EAGAIN) /* a borrowed descriptor may be non-blocking */
            (void)poll(&(struct pollfd){.fd = file->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return system_failure(file->ctx, errno);
    }
    return HU_OK;
}

static hu_status commit(output_file *file)
{
    const int descriptor = file->descriptor;
    file->descriptor = -1;
    if (close(descriptor) != 0)
        return system_failure(file->ctx, errno);
    if (!file->temporary[0])
        return HU_OK;
    HU_TRY(hu_check_cancelled(file->ctx));
    HU_TRY(hu_put_in_place(file->ctx, file->temporary, file->target));
    file->temporary[0] = '\0';
    return HU_OK;
}

/* Removes whatever was not committed, and names the file in an error. */
static hu_status finish(const output_file *file, const char *path, hu_status status)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->temporary[0])
        unlink(file->temporary);
    return status == HU_OK || !*path ? status : hu_fail_within(file->ctx, status, "%s", path);
}

hu_status hu_write_file(hu_context *ctx, const char *path, hu_contents_fn contents,
                        const void *subject)
{
    output_file file = {.writer = {write_bytes}, .ctx = ctx, .descriptor = -1};
    hu_status status = find_target(&file, path);
    if (status == HU_OK)
        status = open_target(&file, path);
    if (status == HU_OK)
        status = contents(ctx, subject, &file.writer);
    if (status == HU_OK)
        status = commit(&file);
    return finish(&file, path, status);
}

static hu_status write_text(hu_context *ctx, const void *subject, hu_writer *writer)
{
    (void)ctx;
    const hu_text *text = subject;
    return writer->write(writer, text->data, text->length);
}

hu_status hu_write_text(hu_context *ctx, const char *path, const hu_text *text)
{
    return text->status == HU_OK ? hu_write_file(ctx, path, write_text, text) : text->status;
}

hu_status hu_check_writable(hu_context *ctx, const char *path)
{
    output_file file = {.ctx = ctx, .descriptor = -1};
    hu_status status = find_target(&file, path);
    if (status == HU_OK && (file.kind == NEW_FILE || file.kind == OLD_FILE))
        status = create_temporary(&file);
    return finish(&file, path, status);
}
