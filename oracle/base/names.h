/* A hash table from names to numbers. Start with all zeros. */
#ifndef HU_ORACLE_BASE_NAMES_H
#define HU_ORACLE_BASE_NAMES_H

#include "oracle/base/context.h"

typedef struct hu_names {
    struct hu_name_slot *slots;
    size_t count;
    size_t capacity;
} hu_names;

/* The name is not copied, and must not be in the table yet. */
hu_status hu_names_add(hu_context *ctx, hu_names *names, const char *name, int number);

/* The number for the first `length` bytes of `name`, none of which is zero; or -1. */
int hu_names_find(const hu_names *names, const char *name, size_t length);

void hu_names_free(hu_context *ctx, hu_names *names);

#endif
