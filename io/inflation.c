#include "io/inflation.h"

#include <inttypes.h>

/* Zeros and masks do shrink a thousand times, so the ratio counts only for large sizes. */
enum { FREE_GIBIBYTES = 4, LARGEST_RATIO = 100 };

hu_status hu_check_inflation(hu_context *ctx, const char *what, uint64_t inflated, uint64_t size)
{
    if (inflated <= (uint64_t)FREE_GIBIBYTES << 30 || inflated / LARGEST_RATIO <= size)
        return HU_OK;
    return hu_fail(ctx, HU_LIMIT,
                   "%s would inflate from %" PRIu64 " bytes to %.1f GiB, over the limit of %d GiB "
                   "or %d times the file's size",
                   what, size, (double)inflated / (1 << 30), FREE_GIBIBYTES, LARGEST_RATIO);
}
