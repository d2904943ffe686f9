#include "oracle/base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "oracle/base/ambient.h"
#include "oracle/base/room.h"

#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

/* Sits just before the memory that is handed out. */
typedef struct header {
    void *block;
    size_t size;
} header;

enum { OVERHEAD = sizeof(header) + HU_ALIGNMENT };

static void *system_allocate(void *user, size_t size)
{
    (void)user;
    char *memory = malloc(size);
#ifdef MADV_HUGEPAGE
    /* Faulting a large output in by small pages can cost more than computing it. */
    const size_t huge_page = (size_t)2 << 20;
    if (memory && size >= 2 * huge_page) {
        const size_t skip = -(uintptr_t)memory % huge_page;
        (void)madvise(memory + skip, (size - skip) / huge_page * huge_page, MADV_HUGEPAGE);
    }
#endif
    return memory;
}

static void system_release(void *user, void *memory)
{
    (void)user;
    free(memory);
}

const hu_allocator hu_system_allocator = {system_allocate, system_release, NULL};

hu_status hu_alloc(hu_context *ctx, size_t count, size_t size, void *pointer)
{
    char *memory = NULL;
    memcpy(pointer, &memory, sizeof memory);

    HU_TRY(hu_check_room(ctx, count, size));
    const size_t bytes = count * size;

    char *block;
    /* Guarding the floating-point environment costs several times what malloc does. */
    if (ctx->allocator.allocate == system_allocate)
        block = system_allocate(NULL, bytes + OVERHEAD);
    else
        HU_CALL_BACK(block = ctx->allocator.allocate(ctx->allocator.user, bytes + OVERHEAD));
    if (!block)
        return hu_fail(ctx, hu_note_shortage(ctx, HU_NO_MEMORY),
                       "out of memory (asked for %zu bytes)", bytes);
    atomic_fetch_add(&ctx->memory_in_use, bytes);

    memory = block + sizeof(header);
    memory += -(uintptr_t)memory % HU_ALIGNMENT;
    const header head = {block, bytes};
    memcpy(memory - sizeof head, &head, sizeof head);
    /* The alignment slack would otherwise hide small overruns from the sanitizer. */
    ASAN_POISON_MEMORY_REGION(block, bytes + OVERHEAD);
    ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
    memcpy(pointer, &memory, sizeof memory);
    return HU_OK;
}

hu_status hu_alloc_zeroed(hu_context *ctx, size_t count, size_t size, void *pointer)
{
    HU_TRY(hu_alloc(ctx, count, size, pointer));
    void *memory;
    memcpy(&memory, pointer, sizeof memory);
    memset(memory, 0, count * size);
    return HU_OK;
}

hu_status hu_reserve(hu_context *ctx, size_t needed, size_t size, void *pointer, size_t *capacity)
{
    if (needed <= *capacity)
        return HU_OK;
    const size_t doubled = 2 * *capacity;
    const size_t larger = needed > doubled ? needed : doubled;
    void *old;
    void *grown;
    memcpy(&old, pointer, sizeof old);
    HU_TRY(hu_alloc(ctx, larger, size, &grown));
    if (old)
        memcpy(grown, old, *capacity * size);
    hu_free(ctx, old);
    memcpy(pointer, &grown, sizeof grown);
    *capacity = larger;
    return HU_OK;
}

hu_status hu_copy_string(hu_context *ctx, const char *text, size_t length, char **copy)
{
    HU_TRY(hu_alloc(ctx, length + 1, 1, copy));
    memcpy(*copy, text, length);
    (*copy)[length] = '\0';
    return HU_OK;
}

void hu_free(hu_context *ctx, void *memory)
{
    if (!memory)
        return;
    header head;
    ASAN_UNPOISON_MEMORY_REGION((char *)memory - sizeof head, sizeof head);
    memcpy(&head, (char *)memory - sizeof head, sizeof head);
    ASAN_UNPOISON_MEMORY_REGION(head.block, head.size + OVERHEAD);
    atomic_fetch_sub(&ctx->memory_in_use, head.size);
    if (ctx->allocator.release == system_release)
        system_release(NULL, head.block);
    else
        HU_CALL_BACK(ctx->allocator.release(ctx->allocator.user, head.block));
}
