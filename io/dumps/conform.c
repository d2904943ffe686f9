#include "io/dumps/conform.h"

#include <inttypes.h>
#include <math.h>

#include "io/elements.h"
#include "oracle/base/integers.h"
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

static bool is_outlandish(uint64_t word)
{
    const double magnitude = fabs(hu_decode(&hu_float32, word));
    return magnitude != 0 && !(magnitude > 0x1p-40 && magnitude < 0x1p40);
}

/* Whether pairs of float32 or int32 elements are more likely halves of 64-bit ones. The
 * upper half of an int64 is its sign. That of a float64 makes a float32 of modest size, while the
 * lower half is zero or makes one of any size. */
static bool seems_twice_as_wide(const hu_tensor *bytes, hu_dtype dtype)
{
    enum { SAMPLED_PAIRS = 1024 };
    const int64_t size = hu_shape_elements(&bytes->shape);
    const int64_t pairs = hu_min(size / 8, SAMPLED_PAIRS);
    if ((dtype != HU_FLOAT32 && dtype != HU_INT32) || size % 8 != 0)
        return false;
    int64_t used = 0;
    int64_t long_ones = 0;
    int64_t outlandish = 0;
    for (int64_t i = 0; i < pairs; i++) {
        const int64_t pair = 2 * (i * (size / 8 / pairs));
        const uint64_t lower = hu_load_bits(bytes->data, 4, pair);
        const uint64_t upper = hu_load_bits(bytes->data, 4, pair + 1);
        if (dtype == HU_INT32 ? upper != (lower >> 31) * UINT32_MAX : is_outlandish(upper))
            return false;
        used += lower != 0 || upper != 0;
        long_ones += lower != 0;
        outlandish += is_outlandish(lower);
    }
    return used > 0 && (dtype == HU_INT32 || 4 * outlandish >= long_ones);
}

static hu_status fail_too_wide(hu_context *ctx, hu_dtype dtype, const hu_shape *shape)
{
    return hu_fail(ctx, HU_INVALID,
                   "is raw data that looks like %s, not %s: convert it with astype('%s'), or if it "
                   "is right, end the file's name in :%s:%s",
                   dtype == HU_INT32 ? "int64" : "float64", hu_dtype_name(dtype),
                   hu_dtype_name(dtype), hu_dtype_name(dtype), hu_shape_text(shape).text);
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
        /* An open length would take 64-bit elements for twice as many. */
        hu_shape halved = type->shape;
        if (size > 0 && complete_shape(&halved, size / width / 2) &&
            seems_twice_as_wide(bytes, type->dtype))
            return fail_too_wide(ctx, type->dtype, &packing.shape);
        return hu_view_elements(ctx, bytes, 0, &packing, tensor);
    }
    if (!type->has_dtype)
        return hu_fail(ctx, HU_INVALID,
                       "is raw data: give its type and shape, as in y.bin:float32:1x64x56x56");
    hu_shape halved = type->shape;
    const bool fits_float64 = type->dtype == HU_FLOAT32 && type->has_shape && size % 8 == 0 &&
                              complete_shape(&halved, size / 8);
    hu_text wanted = {.ctx = ctx};
    hu_render_type(type, &wanted);
    hu_set_error(
        ctx, "is %" PRId64 " raw bytes, which do not settle a tensor of %s: %s", size,
        hu_text_string(&wanted),
        fits_float64
            ? "if it was saved as float64, convert it with astype('float32')"
            : "give the file alone, with its type and shape, as in y.bin:float32:1x64x56x56");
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
