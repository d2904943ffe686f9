/* Elementwise passes over a matrix, and sums along its rows or down its columns. */
#include "oracle/fast/kernels/simd.h"

SPECIALISED doubles apply(hu_fold fold, doubles value)
{
    switch (fold) {
    case HU_FOLD_VALUES:
        return value;
    case HU_FOLD_MAGNITUDES:
        return magnitude(value);
    case HU_FOLD_SQUARES:
        return value * value;
    case HU_FOLD_NONZEROS:
        return ones_where((masks)(value != 0));
    default:
        return grain_of(value);
    }
}

/* A NaN has no grain, and must not displace the others'. */
SPECIALISED doubles merge(hu_fold fold, doubles so_far, doubles next)
{
    return fold == HU_FOLD_GRAINS ? least(next, so_far) : so_far + next;
}

/* A zero changes no fold, so this is also where each starts. */
SPECIALISED doubles nothing(hu_fold fold)
{
    return apply(fold, splat(0.0));
}

SPECIALISED double fold_row(hu_fold fold, const double *row, int64_t count)
{
    enum { CHAINS = 4 }; /* independent, to hide the latency of an addition */
    doubles partial[CHAINS] = {nothing(fold), nothing(fold), nothing(fold), nothing(fold)};
    int64_t j = 0;
    for (; j + CHAINS * HU_LANES <= count; j += CHAINS * HU_LANES)
        for (int c = 0; c < CHAINS; c++)
            partial[c] = merge(fold, partial[c], apply(fold, load(row + j + c * HU_LANES)));
    doubles total =
        merge(fold, merge(fold, partial[0], partial[1]), merge(fold, partial[2], partial[3]));
    for (; j + HU_LANES <= count; j += HU_LANES)
        total = merge(fold, total, apply(fold, load(row + j)));
    if (j < count)
        total = merge(fold, total, apply(fold, load_first(row + j, count - j)));

    doubles across = splat(total[0]);
    for (int lane = 1; lane < HU_LANES; lane++)
        across = merge(fold, across, splat(total[lane]));
    return across[0];
}

SPECIALISED void fold_rows(hu_fold fold, hu_matrix values, double *totals)
{
    for (int64_t i = 0; i < values.rows; i++) {
        const double row = fold_row(fold, values.values + i * values.pitch, values.columns);
        totals[i] = merge(fold, splat(totals[i]), splat(row))[0];
    }
}

SPECIALISED void fold_columns(hu_fold fold, hu_matrix values, double *totals)
{
    enum { VECTORS = HU_ROW_MULTIPLE / HU_LANES };
    for (int64_t j = 0; j < values.columns; j += HU_ROW_MULTIPLE) {
        doubles partial[VECTORS];
        for (int v = 0; v < VECTORS; v++)
            partial[v] = nothing(fold);
        const double *row = values.values + j;
        for (int64_t i = 0; i < values.rows; i++, row += values.pitch)
            for (int v = 0; v < VECTORS; v++)
                partial[v] = merge(fold, partial[v], apply(fold, load(row + v * HU_LANES)));
        for (int v = 0; v < VECTORS; v++) {
            double *total = totals + j + v * HU_LANES;
            store(total, merge(fold, load(total), partial[v]));
        }
    }
}

SPECIALISED void map_values(hu_fold map, hu_matrix values)
{
    for (int64_t i = 0; i < values.rows; i++) {
        double *row = values.values + i * values.pitch;
        for (int64_t j = 0; j < values.columns; j += HU_LANES)
            store(row + j, apply(map, load(row + j)));
    }
}

/* Calls `loop` with the fold as a constant. */
#define SPECIALISE(loop, fold, ...)            \
    switch (fold) {                            \
    case HU_FOLD_VALUES:                       \
        loop(HU_FOLD_VALUES, __VA_ARGS__);     \
        break;                                 \
    case HU_FOLD_MAGNITUDES:                   \
        loop(HU_FOLD_MAGNITUDES, __VA_ARGS__); \
        break;                                 \
    case HU_FOLD_SQUARES:                      \
        loop(HU_FOLD_SQUARES, __VA_ARGS__);    \
        break;                                 \
    case HU_FOLD_NONZEROS:                     \
        loop(HU_FOLD_NONZEROS, __VA_ARGS__);   \
        break;                                 \
    default:                                   \
        loop(HU_FOLD_GRAINS, __VA_ARGS__);     \
    }

void AT_LEVEL(hu_fold_rows)(hu_fold fold, const hu_matrix *values, double *totals)
{
    SPECIALISE(fold_rows, fold, *values, totals)
}

void AT_LEVEL(hu_fold_columns)(hu_fold fold, const hu_matrix *values, double *totals)
{
    SPECIALISE(fold_columns, fold, *values, totals)
}

void AT_LEVEL(hu_map)(hu_fold map, const hu_matrix *values)
{
    SPECIALISE(map_values, map, *values)
}

void AT_LEVEL(hu_scale)(const hu_matrix *values, const hu_matrix *factors)
{
    const int64_t columns = values->columns;
    for (int64_t i = 0; i < values->rows; i++) {
        double *row = values->values + i * values->pitch;
        const double *by = factors->values + i * factors->pitch;
        for (int64_t j = 0; j < columns; j += HU_LANES)
            store(row + j, load(row + j) * load(by + j));
    }
}

void AT_LEVEL(hu_take_roots)(double *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = sqrt(values[i]);
}

/* *sum becomes the rounded sum, and the rounding error is returned exactly. */
SPECIALISED doubles add_exactly(doubles *sum, doubles term)
{
    const doubles lost = lost_in_sum(*sum, term);
    *sum += term;
    return lost;
}

/* Proof: docs/proofs.md, "Tier 3". */
void AT_LEVEL(hu_compensate)(const double *terms, int64_t count, hu_compensated *state)
{
    doubles high = load(state->high);
    doubles low = load(state->low);
    doubles slack = load(state->slack);
    for (int64_t j = 0; j < count; j += HU_LANES) {
        const doubles term =
            j + HU_LANES <= count ? load(terms + j) : load_first(terms + j, count - j);
        slack += magnitude(add_exactly(&low, add_exactly(&high, term)));
    }
    store(state->high, high);
    store(state->low, low);
    store(state->slack, slack);
}
