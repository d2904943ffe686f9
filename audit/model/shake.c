#include "audit/model/shake.h"

#include <math.h>

#include "oracle/base/random.h"
#include "oracle/convert.h"

typedef struct shaking {
    const hu_format *format;
    double amount;
    int shake;
    uint64_t seed;
} shaking;

static void shake_chunk(const void *shared, int64_t first, int64_t count, double *values)
{
    const shaking *how = shared;
    hu_random random = hu_random_stream(how->seed, (uint64_t)first);
    for (int64_t i = 0; i < count; i++) {
        const bool goes_down = how->shake >= HU_SHAKE_AT_RANDOM
                                   ? hu_random_next(&random) & 1
                                   : how->shake == HU_SHAKE_OUTWARD && signbit(values[i]);
        if (!isfinite(values[i]))
            continue;
        const double amount = how->format ? hu_spacing_at(how->format, values[i]) / 2 : how->amount;
        /* What was rounded to zero had that zero's sign. */
        const bool is_pinned = how->format && values[i] == 0;
        values[i] += (is_pinned ? signbit(values[i]) : goes_down) ? -amount : amount;
    }
}

const hu_format *hu_copy_format(hu_dtype dtype, const hu_format *declared)
{
    const hu_format *own = hu_dtype_format(dtype);
    const bool is_16_bit = declared == &hu_float16 || declared == &hu_bfloat16;
    return own && is_16_bit && hu_format_holds(own, declared) ? declared : own;
}

hu_status hu_shake(hu_context *ctx, const hu_tensor *tensor, const hu_format *format, double amount,
                   int shake, int stream, hu_tensor **shaken)
{
    const shaking how = {format, amount, shake, (uint64_t)stream << 32 | (uint64_t)shake};
    return hu_tensor_map(ctx, tensor, HU_FLOAT64, shake_chunk, &how, shaken);
}
