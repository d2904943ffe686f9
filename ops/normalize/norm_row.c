/* One row of a normalization, through the tiers. */
#include <math.h>

#include "ops/normalize/norm_pairs.h"
#include "ops/normalize/tiers.h"

typedef struct row_state {
    hu_standardizer standardizer;
    bool is_exact; /* whether `exact` has been computed */
    hu_exact_norm exact;
    bool is_paired;
    hu_paired_norm paired;
} row_state;

/* Whether each is zero, or has a size that a float32 could have. */
static bool are_moderate(const double *values, int64_t count)
{
    bool all = true;
    for (int64_t j = 0; j < count; j++)
        all &= (values[j] == 0) | ((fabs(values[j]) >= 0x1p-149) & (fabs(values[j]) <= 0x1p128));
    return all;
}

static bool has_moderate_inputs(const hu_row *row, const hu_norm *norm)
{
    bool all = !norm->has_float64 || are_moderate(row->x, row->length);
    for (int i = 0; i < HU_ROW_OPERANDS && all && norm->has_float64; i++)
        if (row->job->operands[i])
            all = are_moderate(row->operands[i].values, row->operands[i].step ? row->length : 1);
    return all;
}

/* Claim: the errors are at most those that it states, unless it returns false.
 * Proof: docs/normalizations.md, "The normalizations in float64".
 * Test: standardized_values_lie_in_their_enclosures. */
static bool standardizer_of(const hu_row *row, const hu_norm *norm, hu_standardizer *found)
{
    if (!has_moderate_inputs(row, norm))
        return false;
    const hu_row_kernels *kernels = row->ctx->kernels->rows;
    const double n = (double)row->length;
    hu_standardizer s = {0};
    double variance;
    double variance_error = 0;
    if (norm->statistics == HU_STATISTICS_GIVEN) {
        s.centre = row->operands[HU_NORM_MEAN].values[0];
        variance = row->operands[HU_NORM_VARIANCE].values[0];
    } else {
        const bool centres = norm->statistics == HU_STATISTICS_OF_ROW;
        s.centre = centres ? kernels->rough_sum(row->x, row->length) / n : 0;
        const hu_moments sums = kernels->moments(row->x, row->length, s.centre);
        s.offset = centres ? sums.values / n : 0;
        s.mean_error = centres ? 0x1p-48 * (sums.magnitudes / n) : 0;
        variance = sums.squares / n - s.offset * s.offset;
        variance_error =
            0x1p-48 * (sums.squares / n) + s.mean_error * (2 * fabs(s.offset) + s.mean_error);
    }
    const double radicand = variance + norm->epsilon;
    s.inverse = 1 / sqrt(radicand);
    s.inverse_error = variance_error / (2 * radicand) + 0x1.8p-52;
    *found = s;
    return radicand > 0 && radicand < INFINITY && s.inverse_error <= 0x1p-30;
}

static void enclose_y(const hu_row *row, const void *state, int64_t first, int64_t count,
                      double *low, double *high)
{
    row->ctx->kernels->rows->enclose_standardized(
        row->x + first, hu_line_from(row->operands[HU_NORM_SCALE], first),
        hu_line_from(row->operands[HU_NORM_BIAS], first), count,
        &((const row_state *)state)->standardizer, low, high);
}

static void enclose_inverse(const hu_row *row, const void *state, int64_t first, int64_t count,
                            double *low, double *high)
{
    (void)row;
    (void)first;
    (void)count;
    const hu_standardizer *s = &((const row_state *)state)->standardizer;
    const double radius = s->inverse * (s->inverse_error + 0x1p-52);
    *low = s->inverse - radius;
    *high = s->inverse + radius;
}

static hu_exact_norm *exact_statistics(const hu_row *row, row_state *state)
{
    const hu_norm *norm = row->job->detail;
    if (!state->is_exact) {
        hu_exact_norm_init(&state->exact, row, norm);
        state->is_exact = true;
        state->is_paired = row->ctx->engine == HU_ENGINE_FAST && row->dtype == HU_FLOAT64 &&
                           has_moderate_inputs(row, norm) &&
                           hu_paired_norm_of(&state->exact, &state->paired);
    }
    return &state->exact;
}

static uint64_t y_exactly(hu_row *row, void *shared, int64_t j)
{
    row_state *state = shared;
    hu_exact_norm *exact = exact_statistics(row, state);
    const double scale = hu_line_at(row->operands[HU_NORM_SCALE], j);
    const double bias = hu_line_at(row->operands[HU_NORM_BIAS], j);
    if (state->is_paired) {
        double radius;
        const hu_pair y = hu_paired_norm_at(&state->paired, row->x[j], scale, bias, &radius);
        const double low = y.high + (y.low - radius);
        if (low == y.high + (y.low + radius)) {
            row->counts.elements[HU_TIER_COMPENSATED]++;
            return hu_double_bits(low);
        }
    }
    row->counts.elements[HU_TIER_MPFR]++;
    return hu_exact_norm_at(exact, row->x[j], scale, bias, hu_dtype_format(row->dtype));
}

static uint64_t inverse_exactly(hu_row *row, void *state, int64_t j)
{
    (void)j;
    row->counts.elements[HU_TIER_MPFR]++;
    return hu_exact_inverse_deviation(exact_statistics(row, state), hu_dtype_format(row->dtype));
}

static void settle(hu_row *row, hu_enclose_fn *enclose, hu_exact_fn *exactly)
{
    row_state state;
    state.is_exact = false;
    const bool encloses =
        hu_row_may_enclose(row) && standardizer_of(row, row->job->detail, &state.standardizer);
    hu_settle_row(row, encloses ? enclose : NULL, exactly, &state);
    if (state.is_exact) {
        row->is_undecided |= state.exact.is_undecided;
        hu_exact_norm_clear(&state.exact);
    }
}

void hu_norm_row(hu_row *row)
{
    settle(row, enclose_y, y_exactly);
}

void hu_inverse_deviation_row(hu_row *row)
{
    settle(row, enclose_inverse, inverse_exactly);
}
