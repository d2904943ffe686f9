#include "oracle/base/names.h"

#include <string.h>

#include "oracle/base/memory.h"

typedef struct hu_name_slot {
    const char *name; /* NULL while it is free */
    int number;
} slot;

/* FNV-1a, salted with the table's address so that no file can be made of names that collide. */
static size_t hash(const hu_names *names, const char *name, size_t length)
{
    uint64_t state = UINT64_C(0xcbf29ce484222325) ^ (uintptr_t)names->slots;
    for (size_t i = 0; i < length; i++)
        state = (state ^ (unsigned char)name[i]) * UINT64_C(0x100000001b3);
    return (size_t)(state ^ state >> 32);
}

/* The name's slot, or the free one where it belongs. The capacity is a power of two. */
static slot *slot_for(const hu_names *names, const char *name, size_t length)
{
    for (size_t at = hash(names, name, length);; at++) {
        slot *found = &names->slots[at & (names->capacity - 1)];
        if (!found->name || (strncmp(found->name, name, length) == 0 && !found->name[length]))
            return found;
    }
}

static hu_status grow(hu_context *ctx, hu_names *names)
{
    hu_names larger = {.count = names->count,
                       .capacity = names->capacity ? 2 * names->capacity : 16};
    HU_TRY(hu_alloc_zeroed(ctx, larger.capacity, sizeof *larger.slots, &larger.slots));
    for (size_t i = 0; i < names->capacity; i++)
        if (names->slots[i].name)
            *slot_for(&larger, names->slots[i].name, strlen(names->slots[i].name)) =
                names->slots[i];
    hu_free(ctx, names->slots);
    *names = larger;
    return HU_OK;
}

hu_status hu_names_add(hu_context *ctx, hu_names *names, const char *name, int number)
{
    if (2 * names->count >= names->capacity)
        HU_TRY(grow(ctx, names));
    *slot_for(names, name, strlen(name)) = (slot){name, number};
    names->count++;
    return HU_OK;
}

int hu_names_find(const hu_names *names, const char *name, size_t length)
{
    const slot *found = names->count > 0 ? slot_for(names, name, length) : NULL;
    return found && found->name ? found->number : -1;
}

void hu_names_free(hu_context *ctx, hu_names *names)
{
    hu_free(ctx, names->slots);
    *names = (hu_names){0};
}
