/* One row of a Softmax or a LogSoftmax, through the tiers. */
#include <math.h>

#include "ops/normalize/softmax.h"
#include "ops/normalize/tiers.h"
#include "oracle/elementary/exp.h"

typedef struct row_state {
    hu_exponentials sums; /* the terms are in row->results */
    hu_log_total logarithm;
    hu_exact_softmax exact;
} row_state;

/* Claim: the exact value rounds to no less than `low` does, and to no more than `high` does.
 * Proof: docs/normalizations.md, "Softmax in float64".
 * Test: shares_lie_in_their_enclosures. */
static void enclose_share(const hu_row *row, const void *state, int64_t first, int64_t count,
                          double *restrict low, double *restrict high)
{
    const hu_exponentials *sums = &((const row_state *)state)->sums;
    const double least = (1 - 0x1.4p-48) / (sums->tops + sums->rest);
    const double most = (1 + 0x1.4p-48) / (sums->tops + sums->rest);
    const double *terms = row->results + first;
    for (int64_t j = 0; j < count; j++) {
        low[j] = terms[j] * least;
        high[j] = terms[j] * most;
    }
}

/* Claim: the logarithm lies from `low` to `high`.
 * Proof: docs/normalizations.md, "Softmax in float64".
 * Test: log_shares_lie_in_their_enclosures. */
static hu_log_total log_total_of(const hu_kernels *kernels, const hu_exponentials *sums, double top)
{
    if (sums->finite == 1)
        return (hu_log_total){top, 0, 0};
    double logarithm = (sums->tops - 1) + sums->rest;
    hu_log1p_doubles(kernels, &logarithm, 1, &logarithm);
    const double error = HU_LOG1P_ERROR + 0x1.2p-48;
    return (hu_log_total){top, logarithm * (1 - error), logarithm * (1 + error) + 0x1p-250};
}

static void enclose_log_share(const hu_row *row, const void *state, int64_t first, int64_t count,
                              double *low, double *high)
{
    row->ctx->kernels->rows->enclose_log_share(row->x + first, count,
                                               &((const row_state *)state)->logarithm, low, high);
}

static uint64_t exactly(hu_row *row, void *state, int64_t j)
{
    return hu_exact_softmax_at(&((row_state *)state)->exact, row, j);
}

static void fill_with_nan(hu_row *row)
{
    const size_t size = hu_dtype_size(row->dtype);
    const uint64_t nan = hu_canonical_nan(hu_dtype_format(row->dtype));
    for (int64_t j = 0; j < row->length; j++)
        hu_store_bits(row->bits, size, j, nan);
    row->counts.elements[row->ctx->engine == HU_ENGINE_FAST ? HU_TIER_INTERVAL : HU_TIER_MPFR] +=
        row->length;
}

void hu_softmax_row(hu_row *row, double top, bool logarithm)
{
    if (!isfinite(top)) {
        fill_with_nan(row);
        return;
    }
    const hu_kernels *kernels = row->ctx->kernels;
    row_state state;
    state.exact.top = top;
    state.exact.logarithm = logarithm;
    state.exact.precision = 0;
    hu_enclose_fn *enclose = NULL;
    if (hu_row_may_enclose(row)) {
        state.sums = kernels->rows->exponentials(row->x, row->length, top, row->results);
        if (logarithm)
            state.logarithm = log_total_of(kernels, &state.sums, top);
        enclose = logarithm ? enclose_log_share : enclose_share;
    }
    hu_settle_row(row, enclose, exactly, &state);
    hu_exact_softmax_clear(&state.exact);
}
