#include "io/dumps/dump.h"

#include "oracle/base/memory.h"

hu_status hu_dump_add(hu_context *ctx, hu_dump *dump, const char *runner, int sample,
                      hu_batch **batch)
{
    HU_TRY(
        hu_reserve(ctx, dump->count + 1, sizeof *dump->batches, &dump->batches, &dump->capacity));
    *batch = &dump->batches[dump->count];
    **batch = (hu_batch){.sample = sample};
    if (runner)
        HU_TRY(hu_copy_string(ctx, runner, strlen(runner), &(*batch)->runner));
    dump->count++;
    return HU_OK;
}

void hu_dump_free(hu_context *ctx, hu_dump *dump)
{
    for (size_t i = 0; i < dump->count; i++) {
        hu_free(ctx, dump->batches[i].runner);
        hu_tensor_list_free(ctx, &dump->batches[i].tensors);
    }
    hu_free(ctx, dump->batches);
    *dump = (hu_dump){0};
}
