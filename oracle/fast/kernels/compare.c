/* Plain loops without branches, which the compiler vectorises at each level. */
#include <float.h>
#include <stdlib.h>

#include "oracle/fast/compare_kernels.h"
#include "oracle/fast/kernels/simd.h"

enum { INFINITE_BITS = 0x7f800000 };

static int32_t measure_steps(const hu_loose_uint32 *a, const hu_loose_uint32 *b, uint32_t most,
                             uint32_t *restrict steps)
{
    int32_t identical = 0;
    int32_t is_notable = 0;
    for (int i = 0; i < HU_PIECE; i++) {
        const int32_t a_size = (int32_t)(a[i] & INT32_MAX);
        const int32_t b_size = (int32_t)(b[i] & INT32_MAX);
        steps[i] = (a[i] ^ b[i]) >> 31 ? (uint32_t)a_size + (uint32_t)b_size
                                       : (uint32_t)abs(a_size - b_size);
        identical += a[i] == b[i];
        is_notable |= (a_size > INFINITE_BITS) | (b_size > INFINITE_BITS) | (steps[i] > most);
    }
    return is_notable ? -1 : identical;
}

static void count_steps(const uint32_t *steps, int64_t *counts)
{
    uint32_t places[HU_PIECE];
    for (int i = 0; i < HU_PIECE; i++) {
        const uint32_t shared = hu_class_of_leading((float)(int32_t)(steps[i] >> 8));
        const uint32_t is_lone = -(uint32_t)(steps[i] < HU_LONE_STEPS);
        const uint32_t copy = HU_STEP_CLASSES + steps[i] * HU_COPIES + (uint32_t)i % HU_COPIES;
        const uint32_t own = steps[i] < HU_TINY_STEPS ? copy : steps[i];
        places[i] = (own & is_lone) | (shared & ~is_lone);
    }
#pragma GCC unroll 8
    for (int i = 0; i < HU_PIECE; i++)
        counts[places[i]]++;
}

static void find_steps(const uint32_t *steps, const uint32_t *lows, const uint32_t *spans,
                       uint8_t *restrict is_inside)
{
    for (int i = 0; i < HU_PIECE; i++)
        is_inside[i] = (steps[i] - lows[0] <= spans[0]) | (steps[i] - lows[1] <= spans[1]);
}

SPECIALISED doubles limit_at(const hu_screened_piece *p, int i, doubles centre)
{
    return greatest(load(p->allowed + i), splat(0)) + p->absolute + p->relative * magnitude(centre);
}

/* How many elements differ, if each is in, and short of its limit; otherwise -1. */
SPECIALISED int32_t count_if_all_in(const hu_screened_piece *p)
{
    enum { GROUP = 32 };
    masks differing = {0};
    for (int first = 0; first < HU_PIECE; first += GROUP) {
        masks in = ~(masks){0};
#pragma GCC unroll 4
        for (int i = first; i < first + GROUP; i += HU_LANES) {
            const doubles centre = load_floats(p->centres + i);
            const doubles error = magnitude(load_floats(p->got + i) - centre);
            const doubles limit = limit_at(p, i, centre);
            in &= (masks)(error < limit) & (masks)(error / limit <= p->most.share_in);
            differing -= (masks)(error > 0);
        }
        if (add_lanes(ones_where(in)) < HU_LANES)
            return -1;
    }
    for (int lane = 1; lane < HU_LANES; lane++)
        differing[0] += differing[lane];
    return (int32_t)differing[0];
}

static hu_screened_counts screen(const hu_screened_piece *piece, uint8_t *restrict screenings)
{
    const hu_screened_piece p = *piece;
    const int32_t differing_in = count_if_all_in(&p);
    if (differing_in >= 0) {
        memset(screenings, HU_SCREENED_IN, HU_PIECE);
        return (hu_screened_counts){differing_in};
    }
    int64_t found[HU_PIECE];
    masks differing = {0};
    masks outs = {0};
    masks losses = {0};
    for (int i = 0; i < HU_PIECE; i += HU_LANES) {
        const doubles centre = load_floats(p.centres + i);
        const doubles error = magnitude(load_floats(p.got + i) - centre);
        const doubles limit = limit_at(&p, i, centre);
        const doubles leading_bit = (doubles)((masks)centre & (masks)splat(INFINITY));
        const doubles spacing = greatest(leading_bit, splat(FLT_MIN)) * (double)FLT_EPSILON;
        const doubles share = error / choose((masks)(limit > 0), limit, spacing);
        const masks is_finite = (masks)(error < (double)INFINITY);
        const masks in = is_finite & (masks)(error <= limit) & (masks)(share <= p.most.share_in);
        const doubles reach = limit + load(p.further + i) + p.leeway * spacing;
        const masks lost = ~is_finite & (masks)(magnitude(centre) + reach < HU_WELL_IN_RANGE) &
                           -(int64_t)p.most.settles_lost;
        const masks out =
            lost | (is_finite & (masks)(error > reach) & (masks)(share <= p.most.share_out));
        const masks screening = (out & HU_SCREENED_OUT) | (~(in | out) & HU_SCREENED_OPEN);
        memcpy(found + i, &screening, sizeof screening);
        differing -= in & (masks)(error > 0);
        outs -= out;
        losses -= lost;
    }
    for (int i = 0; i < HU_PIECE; i++)
        screenings[i] = (uint8_t)found[i];
    hu_screened_counts counts = {0};
    for (int lane = 0; lane < HU_LANES; lane++) {
        counts.differing_in += (int32_t)differing[lane];
        counts.out += (int32_t)outs[lane];
        counts.lost += (int32_t)losses[lane];
    }
    return counts;
}

SPECIALISED doubles only(masks condition, doubles value)
{
    return (doubles)(condition & (masks)value);
}

SPECIALISED void add_moments(doubles *totals, masks is_finite, doubles exact, doubles error,
                             doubles scaled)
{
    const doubles error_square = only(is_finite, error * error);
    const doubles exact_square = only(is_finite, exact * exact);
    scaled = only(is_finite, scaled);
    totals[HU_FINITE_ERRORS] += ones_where(is_finite);
    totals[HU_SCALED_MAX] = greatest(magnitude(scaled), totals[HU_SCALED_MAX]);
    totals[HU_SCALED_SUM] += scaled;
    totals[HU_SCALED_SQUARES] += scaled * scaled;
    totals[HU_ERROR_SQUARES] += error_square;
    totals[HU_ERROR_FOURTH_POWERS] += error_square * error_square;
    totals[HU_EXACT_SQUARES] += exact_square;
    totals[HU_EXACT_FOURTH_POWERS] += exact_square * exact_square;
}

/* A run `is_usual` if it has no low words and fills its vectors. Its errors are then taken to be
 * finite, and if one is not, this returns NaN and changes no moment. Else it returns 0 only if no
 * error is remarkable. */
SPECIALISED double measure_run(hu_surveyed run, const double *got, hu_error_scales by,
                               bool is_usual, double (*moments)[HU_MAX_LANES],
                               int64_t *restrict remarkable)
{
    doubles totals[HU_MOMENTS];
    for (int m = 0; m < HU_MOMENTS; m++)
        totals[m] = load(moments[m]);
    masks remarks = {0};
    for (int64_t j = 0; j < run.count; j += HU_LANES) {
        doubles exact = load(run.sums + j);
        doubles size = load(run.magnitudes + j);
        doubles terms = load(run.nonzeros + j);
        if (run.biases) {
            const doubles bias = load(run.biases + j);
            exact += bias;
            size += magnitude(bias);
            terms += ones_where((masks)(bias != 0));
        }
        if (run.divisors) {
            const doubles share = 1 / load(run.divisors + j);
            exact *= share;
            size *= magnitude(share);
        }
        doubles error = load(got + j) - exact;
        if (!is_usual && run.lows) {
            exact = load(run.sums + j);
            error = (load(got + j) - exact) - load(run.lows + j);
        }
        masks counts = ~(masks){0};
        if (!is_usual && j + HU_LANES > run.count)
            counts = (masks)first_lanes((doubles)counts, run.count - j);
        const masks is_finite = is_usual ? counts : (masks)(magnitude(error) < (double)INFINITY);
        add_moments(totals, counts & is_finite, exact, error,
                    error / (by.roundoff * size + by.underflow));
        const doubles most =
            ((terms + 1) * by.per_term + by.per_magnitude) * size + by.per_exact * magnitude(exact);
        const masks is_remarkable = counts & ~(is_finite & (masks)(magnitude(error) <= most));
        memcpy(remarkable + j, &is_remarkable, sizeof is_remarkable);
        remarks |= is_remarkable;
    }
    if (is_usual && !isfinite(add_lanes(totals[HU_ERROR_SQUARES])))
        return NAN;
    for (int m = 0; m < HU_MOMENTS; m++)
        store(moments[m], totals[m]);
    return add_lanes(ones_where(remarks));
}

static bool measure_errors(const hu_surveyed *outputs, const double *got,
                           const hu_error_scales *scales, double (*moments)[HU_MAX_LANES],
                           int64_t *restrict remarkable)
{
    double remarks = NAN;
    if (!outputs->lows && outputs->count % HU_LANES == 0 && isfinite(got[0]))
        remarks = measure_run(*outputs, got, *scales, true, moments, remarkable);
    if (isnan(remarks))
        remarks = measure_run(*outputs, got, *scales, false, moments, remarkable);
    return remarks > 0;
}

const hu_compare_kernels AT_LEVEL(hu_compare_kernels) = {measure_steps, count_steps, find_steps,
                                                         screen, measure_errors};
