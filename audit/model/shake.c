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
        const double amount =
            how->amount > 0 ? how->amount : hu_spacing_at(how->format, values[i]) / 2;
        /* What was rounded to zero had that zero's sign. */
        const bool is_pinned = how->amount == 0 && values[i] == 0;
        values[i] += (is_pinned ? signbit(values[i]) : goes_down) ? -amount : amount;
    }
}

hu_status hu_shake(hu_context *ctx, const hu_tensor *tensor, double amount, int shake, int stream,
                   hu_tensor **shaken)
{
    const shaking how = {hu_dtype_format(tensor->dtype), amount, shake,
                         (uint64_t)stream << 32 | (uint64_t)shake};
    return hu_tensor_map(ctx, tensor, HU_FLOAT64, shake_chunk, &how, shaken);
}
