/* Tiers 1 and 2: from float64 sums to results that are certainly the correctly rounded ones. */
#include <float.h>

#include "oracle/fast/kernels/short_format.h"

/* Claim: where this holds, the float64 total has no error, and its quotient, though rounded to
 *   float64 first, rounds to the output as the exact quotient does.
 * Proof: docs/proofs.md, "Tier 2". Test: sums_just_too_wide_are_not_taken_for_exact. */
SPECIALISED masks is_exact(const hu_unsettled_row *row, int64_t j, doubles weight, doubles bias)
{
    const doubles grain = least(load(row->grains + j) * row->grain, grain_of(bias));
    masks exact = (masks)(weight + magnitude(bias) <= grain * 0x1p52);
    if (row->divisors)
        exact &= (masks)(magnitude(load(row->divisors + j)) <= 0x1p28);
    return exact;
}

/* Claim: the exact result lies between `low` and `high`, so if they round alike it does too.
 * Needs: terms that are exact in float64, and error_per_weight from hu_plan_sum.
 * Proof: docs/proofs.md, "Tier 1". Test: a_smaller_radius_gives_wrong_bits. */
SPECIALISED words settle_vector(const hu_unsettled_row *row, const short_format *format, int64_t j)
{
    const doubles bias = row->biases ? load(row->biases + j) : splat(0.0);
    const doubles total = load(row->sums + j) + bias;
    const doubles weight = load(row->weights + j) * row->weight;
    masks uncertain = (masks)(magnitude(total) < INFINITY);
    if (row->grains)
        uncertain &= ~is_exact(row, j, weight, bias);
    const doubles error = weight * row->error_per_weight + magnitude(total) * 0x1p-51;
    const doubles radius = (doubles)((masks)error & uncertain);

    doubles low = total - radius;
    doubles high = total + radius;
    if (row->divisors) {
        /* Adding +0 undoes the sign that a negative divisor gives to an exact zero. */
        low = low / load(row->divisors + j) + 0.0;
        high = high / load(row->divisors + j) + 0.0;
    }
    if (format) {
        low = round_to_short(format, low);
        high = round_to_short(format, high);
    }
    const words bits = (words)narrow(low);
    const words is_nan = (bits & INT32_MAX) > 0x7f800000;
    const words is_open = bits != (words)narrow(high);
    return (is_nan & 0x7fc00000) | (~is_nan & (bits | is_open));
}

SPECIALISED bool any_set(words value)
{
    uint64_t halves[HU_LANES / 2];
    memcpy(halves, &value, sizeof value);
    uint64_t all = 0;
    for (int i = 0; i < HU_LANES / 2; i++)
        all |= halves[i];
    return all != 0;
}

/* What settle_vector gives for HU_ROW_MULTIPLE float32 results with no divisor, unless one of them
 * is open or not finite. */
SPECIALISED bool settle_ordinary(const hu_unsettled_row *row, bool has_biases, int64_t first,
                                 uint32_t *results)
{
    const double per_weight = row->weight * row->error_per_weight;
    words trouble = {0};
    doubles radii = {0};
#pragma GCC unroll 8
    for (int64_t j = first; j < first + HU_ROW_MULTIPLE; j += HU_LANES) {
        const doubles total =
            has_biases ? load(row->sums + j) + load(row->biases + j) : load(row->sums + j);
        const doubles radius = load(row->weights + j) * per_weight + magnitude(total) * 0x1p-51;
        const floats low = narrow(total - radius);
        const floats high = narrow(total + radius);
        trouble |= (words)low ^ (words)high;
        radii += radius;
        memcpy(results + j, &low, sizeof low);
    }
    return !any_set(trouble | (words)narrow(radii * 0.0));
}

SPECIALISED int32_t count_open(const uint32_t *results, int64_t count)
{
    int32_t open = 0;
    for (int64_t j = 0; j < count; j++)
        open += results[j] == HU_OPEN;
    return open;
}

SPECIALISED int64_t settle_row(hu_unsettled_row row, const short_format *format, uint32_t *results)
{
    const bool is_ordinary = !format && !row.divisors && !row.grains;
    bool may_be_open = false;
    for (int64_t first = 0; first < row.count; first += HU_ROW_MULTIPLE) {
        if (is_ordinary && (row.biases ? settle_ordinary(&row, true, first, results)
                                       : settle_ordinary(&row, false, first, results)))
            continue;
        if (row.grains && count_open(results + first, HU_ROW_MULTIPLE) == 0)
            continue;
        may_be_open = true;
        for (int64_t j = first; j < first + HU_ROW_MULTIPLE && j < row.count; j += HU_LANES) {
            const words settled = settle_vector(&row, format, j);
            memcpy(results + j, &settled, sizeof settled);
        }
    }
    return may_be_open ? count_open(results, row.count) : 0;
}

int64_t AT_LEVEL(hu_settle)(const hu_unsettled_row *row, uint32_t *results)
{
    if (row->format == &hu_float32)
        return settle_row(*row, NULL, results);
    const short_format format = describe(row->format);
    return settle_row(*row, &format, results);
}

/* Claim, proof and test: those of is_exact. The weight of a sum that is not finite is not, either.
 */
bool AT_LEVEL(hu_settle_exact)(const hu_unsettled_row *exact, uint32_t *results)
{
    const hu_unsettled_row row = *exact;
    const doubles most = least(splat(row.grain * 0x1p52), splat(DBL_MAX));
    doubles misses = {0};
    for (int64_t j = 0; j < row.count; j += HU_LANES) {
        const doubles divisor = row.divisors ? load(row.divisors + j) : splat(1.0);
        const masks holds = (masks)(load(row.weights + j) * row.weight <= most) &
                            (masks)(magnitude(divisor) <= 0x1p28) & (masks)(divisor != 0);
        misses += j + HU_LANES <= row.count ? ones_where(~holds)
                                            : first_lanes(ones_where(~holds), row.count - j);
        const floats quotient = narrow(load(row.sums + j) / divisor + 0.0);
        memcpy(results + j, &quotient, sizeof quotient);
    }
    return add_lanes(misses) == 0;
}
