/* The process's malloc, in front of glibc's or AddressSanitizer's. It counts blocks, and fails when
 * the plan says, in our code and in Jansson, libzip, zlib, libpng, libjpeg and glibc alike. */
#include <dlfcn.h>
#include <errno.h>
#include <gmp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tests/faults/faults.h"

/* The sanitizer allocates before it is ready to check anything. */
#define EARLY __attribute__((no_sanitize("address", "undefined")))

#define BELOW(type, name, ...)                               \
    type glibc_##name(__VA_ARGS__) __asm__("__libc_" #name); \
    type sanitized_##name(__VA_ARGS__) __asm__("__interceptor_" #name) __attribute__((weak))
#define NEXT(name) (sanitized_##name ? sanitized_##name : glibc_##name)

BELOW(void *, malloc, size_t size);
BELOW(void *, calloc, size_t count, size_t size);
BELOW(void *, realloc, void *block, size_t size);
BELOW(void *, memalign, size_t alignment, size_t size);
BELOW(void, free, void *block);

static atomic_long blocks;
static _Thread_local bool is_main_thread;

/* The GPU's stand-in is no part of the product. */
static bool is_spared(const void *caller)
{
    Dl_info found;
    return dladdr(caller, &found) && strstr(found.dli_fname, "/libcuda.");
}

EARLY static bool runs_out(const void *caller)
{
    if (!is_main_thread || !strikes(MEMORY) || is_spared(caller))
        return false;
    errno = ENOMEM;
    return true;
}

#define RUNS_OUT runs_out(__builtin_return_address(0))

EARLY static void *counted(void *block)
{
    blocks += block != NULL;
    return block;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
EARLY void *malloc(size_t size)
{
    return RUNS_OUT ? NULL : counted(NEXT(malloc)(size));
}

EARLY void *calloc(size_t count, size_t size)
{
    return RUNS_OUT ? NULL : counted(NEXT(calloc)(count, size));
}

EARLY void *realloc(void *block, size_t size)
{
    if (RUNS_OUT)
        return NULL;
    void *moved = NEXT(realloc)(block, size);
    return block ? moved : counted(moved);
}

EARLY int posix_memalign(void **block, size_t alignment, size_t size)
{
    *block = counted(NEXT(memalign)(alignment, size));
    return *block ? 0 : ENOMEM;
}

/* The sanitizer's would go round the count. */
char *strdup(const char *text)
{
    char *copy = malloc(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

EARLY void free(void *block)
{
    blocks -= block != NULL;
    NEXT(free)(block);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void *allocate_limbs(size_t size)
{
    return counted(NEXT(malloc)(size));
}

static void *move_limbs(void *block, size_t old_size, size_t size)
{
    (void)old_size;
    return NEXT(realloc)(block, size);
}

void watch_heap(void)
{
    is_main_thread = true;
    mp_set_memory_functions(allocate_limbs, move_limbs, NULL);
}

long blocks_in_use(void)
{
    return blocks;
}
