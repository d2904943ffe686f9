/* An allocator that counts its calls, and fails one of them. */
#ifndef HU_TESTS_SUPPORT_LEDGER_H
#define HU_TESTS_SUPPORT_LEDGER_H

#include <stdatomic.h>
#include <stdlib.h>

typedef struct ledger {
    atomic_long calls;
    atomic_long outstanding;
    long failing_call;
} ledger;

static inline void *counted_allocate(void *user, size_t size)
{
    ledger *book = user;
    if (++book->calls == book->failing_call)
        return NULL;
    book->outstanding++;
    return malloc(size);
}

static inline void counted_release(void *user, void *memory)
{
    ((ledger *)user)->outstanding--;
    free(memory);
}

#define STEP(call) status = status == HU_OK ? (call) : status

#endif
