#include "io/stream.h"

#include <string.h>

static hu_status read_memory(hu_reader *self, void *buffer, size_t size, size_t *got)
{
    hu_memory_reader *from = (hu_memory_reader *)self;
    const size_t left = (size_t)self->size - from->used;
    *got = size < left ? size : left;
    memcpy(buffer, from->data + from->used, *got);
    from->used += *got;
    return HU_OK;
}

hu_memory_reader hu_reader_of_memory(const void *data, size_t size)
{
    return (hu_memory_reader){{read_memory, (int64_t)size}, data, 0};
}
