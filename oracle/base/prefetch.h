/* Asks for memory before it is needed. */
#ifndef HU_ORACLE_BASE_PREFETCH_H
#define HU_ORACLE_BASE_PREFETCH_H

#include <stdint.h>

/* By way of an integer, since the place may lie outside the data, which a prefetch does not mind.
 * GCC drops a call of this that it has not inlined early. */
static inline __attribute__((always_inline)) void hu_prefetch(const void *data, uint64_t bytes_on)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)((uintptr_t)data + bytes_on));
}

#endif
