#include "oracle/dtype.h"

#include "oracle/base/parse.h"

static const struct {
    const char *name;
    const char *short_forms;
    size_t size;
    const hu_format *format;
} dtypes[HU_DTYPE_COUNT] = {
    [HU_FLOAT32] = {"float32", "f32|fp32", 4, &hu_float32},
    [HU_FLOAT64] = {"float64", "f64|fp64|double", 8, &hu_float64},
    [HU_FLOAT16] = {"float16", "f16|fp16|half", 2, &hu_float16},
    [HU_BFLOAT16] = {"bfloat16", "bf16", 2, &hu_bfloat16},
    [HU_INT8] = {"int8", "", 1, NULL},
    [HU_INT16] = {"int16", "", 2, NULL},
    [HU_INT32] = {"int32", "", 4, NULL},
    [HU_INT64] = {"int64", "", 8, NULL},
    [HU_UINT8] = {"uint8", "", 1, NULL},
    [HU_UINT16] = {"uint16", "", 2, NULL},
    [HU_UINT32] = {"uint32", "", 4, NULL},
    [HU_UINT64] = {"uint64", "", 8, NULL},
    [HU_BOOL] = {"bool", "", 1, NULL},
};

const char *hu_dtype_name(hu_dtype dtype)
{
    return dtypes[dtype].name;
}

size_t hu_dtype_size(hu_dtype dtype)
{
    return dtypes[dtype].size;
}

bool hu_dtype_is_signed_integer(hu_dtype dtype)
{
    return dtype >= HU_INT8 && dtype <= HU_INT64;
}

const hu_format *hu_dtype_format(hu_dtype dtype)
{
    return dtypes[dtype].format;
}

bool hu_find_dtype(const char *name, hu_dtype *dtype)
{
    for (int i = 0; i < HU_DTYPE_COUNT; i++) {
        int form;
        if (hu_same_name(name, dtypes[i].name) ||
            hu_find_choice(name, dtypes[i].short_forms, &form)) {
            *dtype = (hu_dtype)i;
            return true;
        }
    }
    return false;
}

hu_status hu_parse_dtype(hu_context *ctx, const char *name, hu_dtype *dtype)
{
    if (!hu_find_dtype(name, dtype))
        return hu_fail(ctx, HU_INVALID,
                       "'%s' is not a type: use float32, float64, float16, bfloat16, int8 to "
                       "int64, uint8 to uint64, or bool",
                       name);
    return HU_OK;
}

void hu_store_real(void *data, hu_dtype dtype, int64_t index, double value)
{
    hu_store_bits(data, dtypes[dtype].size, index, hu_encode(dtypes[dtype].format, value));
}

int64_t hu_signed_value(hu_dtype dtype, uint64_t bits)
{
    const uint64_t sign = UINT64_C(1) << (8 * dtypes[dtype].size - 1);
    return (int64_t)((bits ^ sign) - sign);
}

int64_t hu_load_integer(const void *data, hu_dtype dtype, int64_t index)
{
    const uint64_t bits = hu_load_bits(data, hu_dtype_size(dtype), index);
    if (hu_dtype_is_signed_integer(dtype))
        return hu_signed_value(dtype, bits);
    return bits > INT64_MAX ? INT64_MAX : (int64_t)bits;
}
