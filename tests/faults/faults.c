#include "tests/faults/faults.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <zip.h>

#include "oracle/base/context.h"
#include "tests/faults/modes.h"
#include "tests/faults/wrap.h"

fault planned;

static int being_written = -1;

bool strikes(fault_kind kind)
{
    if (planned.kind != kind)
        return false;
    planned.chances++;
    return planned.lasts ? planned.chances >= planned.number : planned.chances == planned.number;
}

WRAP(int, raise, int number)
{
    planned.died_of = number;
    return 0;
}

static void offer_signal(void)
{
    struct sigaction now;
    if (planned.kind == SIGNAL && sigaction(SIGINT, NULL, &now) == 0 && now.sa_handler != SIG_DFL &&
        strikes(SIGNAL))
        real_raise(SIGINT);
}

/* A disk that stays full still renames and closes. */
static bool disk_fails(bool needs_space)
{
    offer_signal();
    if ((planned.lasts && !needs_space) || !strikes(DISK))
        return false;
    errno = ENOSPC;
    return true;
}

WRAP_AS("64", int, open, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (!(flags & O_CREAT))
        return real_open(path, flags);
    being_written = disk_fails(true) ? -1 : real_open(path, flags, mode);
    return being_written;
}

/* Each write has two chances: to fail, and to take only some of the bytes. */
WRAP(ssize_t, write, int descriptor, const void *data, size_t size)
{
    if (disk_fails(true))
        return -1;
    return real_write(descriptor, data, disk_fails(true) ? (size + 1) / 2 : size);
}

WRAP(int, close, int descriptor)
{
    const int result = real_close(descriptor);
    if (descriptor != being_written)
        return result;
    being_written = -1;
    return disk_fails(false) ? -1 : result;
}

WRAP(int, mkdir, const char *path, mode_t mode)
{
    return disk_fails(true) ? -1 : real_mkdir(path, mode);
}

WRAP(int, link, const char *from, const char *to)
{
    return disk_fails(true) ? -1 : real_link(from, to);
}

WRAP(int, rename, const char *from, const char *to)
{
    return disk_fails(false) ? -1 : real_rename(from, to);
}

WRAP_AS("64", void *, mmap, void *at, size_t size, int access, int flags, int file, off_t offset)
{
    if (strikes(MEMORY)) {
        errno = ENOMEM;
        return MAP_FAILED;
    }
    void *mapping = real_mmap(at, size, access, flags, file, offset);
    planned.mappings += mapping != MAP_FAILED;
    return mapping;
}

WRAP(int, munmap, void *mapping, size_t size)
{
    planned.mappings--;
    return real_munmap(mapping, size);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*start)(void *), void *argument)
{
    return strikes(THREAD) ? EAGAIN : real_pthread_create(thread, attributes, start, argument);
}

WRAP(hu_status, hu_check_cancelled, hu_context *ctx)
{
    offer_signal();
    return real_hu_check_cancelled(ctx);
}

WRAP(void, hu_report_progress, hu_context *ctx, const char *stage, double done)
{
    offer_signal();
    real_hu_report_progress(ctx, stage, done);
}

/* Gives the limit to put back after the allocation. */
static size_t squeeze(hu_context *ctx, bool needs_memory)
{
    const size_t limit = ctx->max_memory;
    if (needs_memory)
        offer_signal();
    if (needs_memory && ctx == planned.context && strikes(LIMIT))
        ctx->max_memory = 1;
    return limit;
}

WRAP(hu_status, hu_alloc, hu_context *ctx, size_t count, size_t size, void *pointer)
{
    const size_t limit = squeeze(ctx, count > 0);
    const hu_status status = real_hu_alloc(ctx, count, size, pointer);
    ctx->max_memory = limit;
    return status;
}

WRAP(hu_status, hu_alloc_zeroed, hu_context *ctx, size_t count, size_t size, void *pointer)
{
    const size_t limit = squeeze(ctx, count > 0);
    const hu_status status = real_hu_alloc_zeroed(ctx, count, size, pointer);
    ctx->max_memory = limit;
    return status;
}

WRAP(hu_status, hu_reserve, hu_context *ctx, size_t needed, size_t size, void *pointer,
     size_t *capacity)
{
    const size_t limit = squeeze(ctx, needed > *capacity);
    const hu_status status = real_hu_reserve(ctx, needed, size, pointer, capacity);
    ctx->max_memory = limit;
    return status;
}

WRAP(hu_context *, hu_context_new, const hu_allocator *allocator)
{
    const bool meddles = planned.kind == MODE && planned.lasts;
    hu_context *ctx = real_hu_context_new(meddles ? &meddling_allocator : allocator);
    if (meddles)
        hu_context_set_progress(ctx, meddling_progress, NULL);
    if (!planned.context)
        planned.context = ctx;
    return ctx;
}

/* libzip 1.7.3 loses blocks of its own when this runs out of memory. */
WRAP(zip_file_t *, zip_fopen_index, zip_t *archive, zip_uint64_t index, zip_flags_t flags)
{
    const long before = blocks_in_use();
    zip_file_t *member = real_zip_fopen_index(archive, index, flags);
    planned.excused += member ? 0 : blocks_in_use() - before;
    return member;
}
