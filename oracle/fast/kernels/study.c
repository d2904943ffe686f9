/* What an audit asks of one output's terms. Nothing here reaches a reference. */
#include "oracle/fast/kernels/simd.h"

/* What rounding a double to a narrower format takes. */
typedef struct target {
    double smallest_normal;
    double step; /* the spacing at 1 */
    double largest;
} target;

static target describe(const hu_format *format)
{
    return (target){hu_smallest_normal(format), 2 * hu_unit_roundoff(format),
                    hu_largest_value(format)};
}

/* As hu_round_to. Adding 2^52 spacings and taking them away again rounds to nearest even. */
SPECIALISED doubles round_to(target to, hu_rounding mode, doubles value)
{
    const doubles size = magnitude(value);
    const doubles binade = (doubles)((masks)size & (masks)splat(INFINITY));
    const doubles spacing =
        least(greatest(binade, splat(to.smallest_normal)), splat(0x1p200)) * to.step;
    doubles rounded = (size + spacing * 0x1p52) - spacing * 0x1p52;
    if (mode == HU_TOWARD_ZERO)
        rounded -= (doubles)((masks)(rounded > size) & (masks)spacing);
    if (mode == HU_NEAREST_AWAY)
        rounded += (doubles)((masks)(size - rounded == spacing / 2) & (masks)spacing);
    const doubles overflow = mode == HU_TOWARD_ZERO
                                 ? choose((masks)(size == INFINITY), size, splat(to.largest))
                                 : splat(INFINITY);
    rounded = choose((masks)(rounded > to.largest), overflow, rounded);
    return (doubles)((masks)rounded | ((masks)value & INT64_MIN));
}

/* Zeros past the end. */
SPECIALISED doubles load_within(const double *row, int64_t j, int64_t count)
{
    return j + HU_LANES <= count ? load(row + j) : load_first(row + j, count - j);
}

void AT_LEVEL(hu_round_row)(const hu_format *format, hu_rounding mode, const double *from,
                            int64_t count, double *to)
{
    const target narrower = describe(format);
    for (int64_t j = 0; j < count; j += HU_LANES)
        store(to + j,
              format == &hu_float64 ? load(from + j) : round_to(narrower, mode, load(from + j)));
}

double AT_LEVEL(hu_round_products)(const hu_format *format, const double *a, const double *b,
                                   int64_t count, double *to)
{
    const target narrower = describe(format);
    doubles errors = {0};
    for (int64_t j = 0; j < count; j += HU_LANES) {
        const doubles product =
            load_within(a, j, count) * (b ? load_within(b, j, count) : splat(1.0));
        const doubles rounded = format == &hu_float64 ? product
                                : format == &hu_float32
                                    ? widen(narrow(product))
                                    : round_to(narrower, HU_NEAREST_EVEN, product);
        errors += rounded - product;
        store(to + j, rounded);
    }
    return add_lanes(errors);
}

SPECIALISED void add_shifts(target to, hu_rounding mode, const double *a, const double *b,
                            int64_t count, double *shifts)
{
    doubles moved[HU_FACTOR_CHOICES] = {{0}};
    for (int64_t j = 0; j < count; j += HU_LANES) {
        const doubles first = load_within(a, j, count);
        const doubles second = b ? load_within(b, j, count) : splat(1.0);
        const doubles new_first = round_to(to, mode, first);
        const doubles new_second = round_to(to, mode, second);
        moved[HU_BOTH_FACTORS] += new_first * new_second - first * second;
        moved[HU_FIRST_FACTOR] += (new_first - first) * second;
        moved[HU_SECOND_FACTOR] += first * (new_second - second);
    }
    for (int i = 0; i < HU_FACTOR_CHOICES; i++)
        shifts[i] += add_lanes(moved[i]);
}

void AT_LEVEL(hu_add_shifts)(const hu_format *format, hu_rounding mode, const double *a,
                             const double *b, int64_t count, double *shifts)
{
    if (mode == HU_NEAREST_EVEN)
        add_shifts(describe(format), HU_NEAREST_EVEN, a, b, count, shifts);
    else
        add_shifts(describe(format), mode, a, b, count, shifts);
}

void AT_LEVEL(hu_add_drift)(const double *terms, int64_t count, hu_drift *drift)
{
    for (int i = 0; i < HU_DRIFT_GRIDS; i++) {
        const double lever = drift->grids[i] * 0x1p52;
        doubles positive = {0};
        doubles negative = {0};
        for (int64_t j = 0; j < count; j += HU_LANES) {
            const doubles term = load_within(terms, j, count);
            const doubles size = magnitude(term);
            /* From the lever on, every double is on the grid. */
            const masks change = (masks)(((size + lever) - lever) - size) &
                                 ~(masks)((size >= lever) & (size < INFINITY));
            positive += (doubles)(change & ~(masks)(term < 0));
            negative += (doubles)(change & (masks)(term < 0));
        }
        drift->changes[i][0] += add_lanes(positive);
        drift->changes[i][1] -= add_lanes(negative);
    }
}
