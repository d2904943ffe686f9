#include "io/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/path.h"
#include "oracle/base/memory.h"

enum { LONGEST_READ = 1 << 24, FIRST_CAPACITY = 1 << 16 };

static hu_status system_failure(hu_context *ctx, int error)
{
    if (error == EISDIR)
        return hu_fail(ctx, HU_INVALID, "is a folder, not a file");
    return hu_fail_to_read(ctx, error);
}

static hu_status fail_missing(hu_context *ctx, const char *path)
{
    hu_path near;
    if (strncmp(path, "~/", 2) == 0 || strncmp(path, "./~/", 4) == 0)
        return hu_fail(ctx, HU_IO, "no such file; ~ was not expanded, so write the path in full");
    return hu_find_near_name(path, &near)
               ? hu_fail(ctx, HU_IO, "no such file; did you mean %s?", near.text)
               : hu_fail(ctx, HU_IO, "no such file");
}

static hu_status read_descriptor(hu_input_file *file, unsigned char *buffer, size_t size,
                                 size_t *got)
{
    while (*got < size) {
        HU_TRY(hu_check_cancelled(file->ctx));
        const size_t left = size - *got;
        const ssize_t count =
            read(file->descriptor, buffer + *got, left < LONGEST_READ ? left : LONGEST_READ);
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (errno != EINTR)
            return system_failure(file->ctx, errno);
    }
    return HU_OK;
}

static hu_status read_file(hu_reader *self, void *buffer, size_t size, size_t *got)
{
    hu_input_file *file = (hu_input_file *)self;
    const size_t held = file->head_size - file->head_used;
    *got = size < held ? size : held;
    memcpy(buffer, file->head + file->head_used, *got);
    file->head_used += *got;
    return file->head_size < HU_HEAD_SIZE ? HU_OK : read_descriptor(file, buffer, size, got);
}

static hu_status inspect(hu_input_file *file)
{
    struct stat about;
    if (fstat(file->descriptor, &about) != 0)
        return system_failure(file->ctx, errno);
    if (S_ISDIR(about.st_mode))
        return system_failure(file->ctx, EISDIR);
    HU_TRY(read_descriptor(file, file->head, sizeof file->head, &file->head_size));
    /* Files that the kernel makes up as they are read claim a size of zero. */
    if (S_ISREG(about.st_mode) && about.st_size >= (off_t)file->head_size)
        file->reader.size = about.st_size;
    if (hu_input_starts_with(file, "version https://git-lfs"))
        return hu_fail(file->ctx, HU_INVALID,
                       "is only a Git LFS pointer: fetch the file itself with `git lfs pull`");
    return HU_OK;
}

/* A socket, which ssh may hand a program for standard input, cannot be opened again. */
static int open_path(const char *path)
{
    path = hu_is_standard_input(path) ? "/dev/stdin" : path;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    return descriptor < 0 && errno == ENXIO && strcmp(path, "/dev/stdin") == 0
               ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
               : descriptor;
}

hu_status hu_input_open(hu_context *ctx, const char *path, hu_input_file *file)
{
    *file = (hu_input_file){.reader = {read_file, HU_UNKNOWN_SIZE}, .ctx = ctx};
    while ((file->descriptor = open_path(path)) < 0) {
        if (errno == ENOENT || errno == ENOTDIR)
            return fail_missing(ctx, path);
        if (errno != EINTR)
            return system_failure(ctx, errno);
        HU_TRY(hu_check_cancelled(ctx));
    }
    const hu_status status = inspect(file);
    if (status != HU_OK)
        hu_input_close(file);
    return status;
}

void hu_input_close(hu_input_file *file)
{
    close(file->descriptor);
    file->descriptor = -1;
}

bool hu_input_starts_with(const hu_input_file *file, const char *signature)
{
    const size_t length = strlen(signature);
    return length <= file->head_size && memcmp(file->head, signature, length) == 0;
}

static hu_status read_to_end(hu_input_file *file, hu_bytes *bytes)
{
    /* With one byte to spare, the first read of a regular file also finds its end. */
    size_t needed = file->reader.size >= 0 ? (size_t)file->reader.size + 1 : FIRST_CAPACITY;
    for (size_t capacity = 0; bytes->size == capacity; needed = capacity + 1) {
        size_t got;
        HU_TRY(hu_reserve(file->ctx, needed, 1, &bytes->data, &capacity));
        HU_TRY(read_file(&file->reader, bytes->data + bytes->size, capacity - bytes->size, &got));
        bytes->size += got;
    }
    return HU_OK;
}

hu_status hu_input_read_all(hu_input_file *file, hu_bytes *bytes)
{
    *bytes = (hu_bytes){0};
    const hu_status status = read_to_end(file, bytes);
    if (status != HU_OK) {
        hu_free(file->ctx, bytes->data);
        *bytes = (hu_bytes){0};
    }
    return status;
}

hu_status hu_input_map(hu_input_file *file, hu_tensor **bytes)
{
    const int64_t size = file->reader.size;
    void *mapping = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file->descriptor, 0)
                             : MAP_FAILED;
    hu_bytes copy = {0};
    if (mapping == MAP_FAILED)
        HU_TRY(hu_input_read_all(file, &copy));
    const hu_shape shape = {1, {mapping == MAP_FAILED ? (int64_t)copy.size : size}};
    const hu_status status =
        hu_tensor_adopt(file->ctx, HU_UINT8, &shape, NULL,
                        mapping == MAP_FAILED ? copy.data : mapping, copy.data, bytes);
    if (status != HU_OK)
        hu_free(file->ctx, copy.data);
    if (mapping != MAP_FAILED && status == HU_OK)
        (*bytes)->mapped = (size_t)size;
    else if (mapping != MAP_FAILED)
        munmap(mapping, (size_t)size);
    return status;
}

void hu_input_release(const hu_tensor *bytes, const char *start, const char *end)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t first = (size_t)(start - (const char *)bytes->data) / page * page;
    const size_t last = (size_t)(end - (const char *)bytes->data) / page * page;
    if (bytes->mapped > 0 && last > first)
        (void)madvise((char *)bytes->data + first, last - first, MADV_DONTNEED);
}
