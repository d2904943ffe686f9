#include "io/dumps/conform.h"

#include <inttypes.h>

#include "io/elements.h"
#include "oracle/convert.h"

/* Fills in the unknown length, and says whether the shape then has that many elements. */
static bool complete_shape(hu_shape *shape, int64_t elements)
{
    int64_t known = 1;
    int64_t *unknown = NULL;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t *length = &shape->dims[axis];
        if (*length == HU_UNKNOWN_LENGTH && !unknown)
            unknown = length;
        else if (*length < 0 || __builtin_mul_overflow(known, *length, &known))
            return false;
    }
    if (!unknown)
        return known == elements;
    *unknown = known > 0 ? elements / known : 0;
    return *unknown * known == elements;
}

static hu_status give_type(hu_context *ctx, hu_tensor *bytes, const hu_type *type,
                           hu_tensor **tensor)
{
    const int64_t size = hu_shape_elements(&bytes->shape);
    const int64_t width = (int64_t)hu_dtype_size(type->dtype);
    hu_packing packing = {type->dtype, type->shape};
    if (type->has_dtype && type->has_shape && size % width == 0 &&
        complete_shape(&packing.shape, size / width)) {
        HU_TRY(hu_shape_check(ctx, &packing.shape));
        return hu_view_elements(ctx, bytes, 0, &packing, tensor);
    }
    if (!type->has_dtype)
        return hu_fail(ctx, HU_INVALID,
                       "is raw data: give its type and shape, as in y.bin:float32:1x64x56x56");
    hu_text wanted = {.ctx = ctx};
    hu_render_type(type, &wanted);
    hu_set_error(ctx,
                 "is %" PRId64 " raw bytes, which do not settle a tensor of %s: give the file "
                 "alone, with its type and shape, as in y.bin:float32:1x64x56x56",
                 size, hu_text_string(&wanted));
    hu_text_free(&wanted);
    return HU_INVALID;
}

hu_status hu_conform(hu_context *ctx, const hu_named_tensor *found, const hu_type *type,
                     hu_tensor **tensor)
{
    *tensor = NULL;
    if (found->is_untyped)
        return give_type(ctx, found->tensor, type, tensor);
    if (type->has_dtype && type->dtype != found->tensor->dtype && !hu_dtype_format(type->dtype))
        HU_TRY(hu_tensor_as_integers(ctx, found->tensor, type->dtype, tensor));
    if (!*tensor)
        *tensor = hu_tensor_retain(found->tensor);
    return HU_OK;
}

bool hu_type_allows(const hu_type *type, const hu_shape *shape)
{
    if (!type->has_shape)
        return true;
    for (int axis = 0; axis < shape->rank && shape->rank == type->shape.rank; axis++)
        if (type->shape.dims[axis] != HU_UNKNOWN_LENGTH &&
            type->shape.dims[axis] != shape->dims[axis])
            return false;
    return shape->rank == type->shape.rank;
}

void hu_render_type(const hu_type *type, hu_text *text)
{
    hu_text_printf(text, "%s", type->has_dtype ? hu_dtype_name(type->dtype) : "any type");
    if (!type->has_shape)
        return;
    hu_text_printf(text, " [");
    for (int axis = 0; axis < type->shape.rank; axis++) {
        hu_text_printf(text, "%s", axis > 0 ? "," : "");
        if (type->shape.dims[axis] != HU_UNKNOWN_LENGTH)
            hu_text_printf(text, "%" PRId64, type->shape.dims[axis]);
        else
            hu_text_append_clean(text, type->symbols[axis] ? type->symbols[axis] : "?");
    }
    hu_text_printf(text, "]");
}
