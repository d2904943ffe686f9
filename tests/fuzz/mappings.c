/* The linker sends the library's mappings of files here, so that ASan sees a read past their end.
 */
#include <sys/mman.h>
#include <unistd.h>

/* NULL without ASan. */
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t size);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t size);

void *__real_mmap64(void *at, size_t size, int protection, int flags, int file, off_t offset);
void *__wrap_mmap64(void *at, size_t size, int protection, int flags, int file, off_t offset);
int __real_munmap(void *at, size_t size);
int __wrap_munmap(void *at, size_t size);

static size_t rest_of_page(size_t size)
{
    return -size % (size_t)sysconf(_SC_PAGESIZE);
}

void *__wrap_mmap64(void *at, size_t size, int protection, int flags, int file, off_t offset)
{
    char *mapping = __real_mmap64(at, size, protection, flags, file, offset);
    if (mapping != MAP_FAILED && __asan_poison_memory_region)
        __asan_poison_memory_region(mapping + size, rest_of_page(size));
    return mapping;
}

int __wrap_munmap(void *at, size_t size)
{
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(at, size + rest_of_page(size));
    return __real_munmap(at, size);
}
