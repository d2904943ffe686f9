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

static int next_sample(const hu_dump *dump, const char *runner)
{
    for (size_t i = dump->count; i-- > 0;) {
        const char *other = dump->batches[i].runner;
        if (runner && other ? strcmp(runner, other) == 0 : runner == other)
            return dump->batches[i].sample + 1;
    }
    return 0;
}

hu_status hu_dump_continue(hu_context *ctx, hu_dump *dump, hu_dump *later)
{
    for (size_t i = 0; i < later->count; i++) {
        hu_batch *from = &later->batches[i];
        hu_batch *to;
        HU_TRY(hu_dump_add(ctx, dump, from->runner, next_sample(dump, from->runner), &to));
        to->tensors = from->tensors;
        from->tensors = (hu_tensor_list){0};
    }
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

hu_status hu_tensor_list_give(hu_context *ctx, hu_tensor_list *list, const char *name,
                              hu_tensor *tensor)
{
    const hu_status status = hu_tensor_list_add(ctx, list, name, tensor);
    hu_tensor_free(tensor);
    return status;
}
