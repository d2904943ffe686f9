#include "ops/normalize/tiers.h"

#include "oracle/base/integers.h"
#include "oracle/elementary/exp.h"

enum { STRETCH = 16 * HU_ROW_MULTIPLE };

void hu_settle_row(hu_row *row, hu_enclose_fn *enclose, hu_exact_fn *exactly, void *state)
{
    const size_t size = hu_dtype_size(row->dtype);
    const int64_t results = row->job->reduces ? 1 : row->length;
    for (int64_t first = 0; first < results && !hu_cancel_requested(row->ctx); first += STRETCH) {
        const int64_t count = hu_min(STRETCH, results - first);
        void *bits = (char *)row->bits + (size_t)first * size;
        int64_t open[STRETCH];
        int64_t opened = count;
        if (enclose) {
            _Alignas(8 * HU_MAX_LANES) double low[STRETCH];
            _Alignas(8 * HU_MAX_LANES) double high[STRETCH];
            enclose(row, state, first, count, low, high);
            opened =
                hu_settle_intervals(row->ctx->kernels, low, high, count, row->dtype, bits, open);
            row->counts.elements[HU_TIER_INTERVAL] += count - opened;
        }
        for (int64_t i = 0; i < opened; i++) {
            const int64_t j = enclose ? open[i] : i;
            hu_store_bits(bits, size, j, exactly(row, state, first + j));
        }
    }
}
