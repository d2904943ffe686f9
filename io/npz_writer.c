#include "io/npz.h"

#include "io/npy.h"
#include "io/zip_writer.h"
#include "oracle/base/memory.h"

static hu_status member_contents(hu_context *ctx, const void *subject, hu_writer *writer)
{
    return hu_write_npy(ctx, subject, writer);
}

hu_status hu_write_npz(hu_context *ctx, const hu_tensor_list *tensors, hu_writer *writer)
{
    HU_TRY(hu_check_member_names(ctx, tensors));
    hu_zip_member *members;
    HU_TRY(hu_alloc(ctx, tensors->count, sizeof *members, &members));
    for (size_t i = 0; i < tensors->count; i++)
        members[i] = (hu_zip_member){tensors->items[i].name, HU_NPZ_MEMBER_ENDING, member_contents,
                                     tensors->items[i].tensor};
    const hu_status status = hu_write_zip(ctx, members, tensors->count, writer);
    hu_free(ctx, members);
    return status;
}
