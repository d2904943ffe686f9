#include "oracle/elementary/kernels/series.h"
#include "oracle/fast/row_kernels.h"

/* At every level, a sum is kept in SLOTS parts, each of which takes 16 terms of a block. */
enum { SLOTS = HU_MAX_LANES, VECTORS = SLOTS / HU_LANES, BLOCK = 16 * SLOTS };

/* Claim: the total errs by at most 24u of the terms' magnitudes.
 * Proof: 15 additions in a block, none lost between blocks but (2^25 u)^2 < u, and 8 at the end.
 * Test: norms_lie_in_their_enclosures. */
typedef struct blocked_sum {
    doubles block[VECTORS];
    doubles high[VECTORS];
    doubles low[VECTORS];
} blocked_sum;

/* a + b - sum, exactly, where `sum` is a + b rounded. */
SPECIALISED doubles error_of_sum(doubles a, doubles b, doubles sum)
{
    const doubles from_b = sum - a;
    return (a - (sum - from_b)) + (b - from_b);
}

SPECIALISED void close_block(blocked_sum *sum)
{
    for (int v = 0; v < VECTORS; v++) {
        const doubles high = sum->high[v] + sum->block[v];
        sum->low[v] += error_of_sum(sum->high[v], sum->block[v], high);
        sum->high[v] = high;
        sum->block[v] = splat(0.0);
    }
}

SPECIALISED double total_of(const blocked_sum *sum)
{
    doubles total = sum->high[0] + sum->low[0];
    for (int v = 1; v < VECTORS; v++)
        total += sum->high[v] + sum->low[v];
    return add_lanes(total);
}

SPECIALISED void pad(double *x, int64_t count, double value)
{
    for (int64_t j = count; j % SLOTS != 0; j++)
        x[j] = value;
}

static double largest(double *x, int64_t count)
{
    pad(x, count, -INFINITY);
    doubles tops[VECTORS];
    masks is_number = ~(masks){0};
    for (int v = 0; v < VECTORS; v++)
        tops[v] = splat(-INFINITY);
    for (int64_t j = 0; j < count; j += SLOTS) {
        for (int v = 0; v < VECTORS; v++) {
            const doubles value = load(x + j + v * HU_LANES);
            is_number &= (masks)(value <= INFINITY);
            tops[v] = choose((masks)(value > tops[v]), value, tops[v]);
        }
    }
    double top = -INFINITY;
    for (int lane = 0; lane < HU_LANES; lane++) {
        if (!is_number[lane])
            return NAN;
        for (int v = 0; v < VECTORS; v++)
            top = tops[v][lane] > top ? tops[v][lane] : top;
    }
    return top;
}

static double rough_sum(double *x, int64_t count)
{
    pad(x, count, 0);
    blocked_sum sum = {0};
    for (int64_t j = 0; j < count; j += SLOTS)
        for (int v = 0; v < VECTORS; v++)
            sum.high[v] += load(x + j + v * HU_LANES);
    return total_of(&sum);
}

static hu_moments moments(double *x, int64_t count, double centre)
{
    pad(x, count, centre);
    blocked_sum values = {0};
    blocked_sum magnitudes = {0};
    blocked_sum squares = {0};
    for (int64_t first = 0; first < count; first += BLOCK) {
        for (int64_t j = first; j < hu_min(first + BLOCK, count); j += SLOTS) {
            for (int v = 0; v < VECTORS; v++) {
                const doubles difference = load(x + j + v * HU_LANES) - centre;
                values.block[v] += difference;
                magnitudes.block[v] += magnitude(difference);
                squares.block[v] = multiply_add(difference, difference, squares.block[v]);
            }
        }
        close_block(&values);
        close_block(&magnitudes);
        close_block(&squares);
    }
    return (hu_moments){total_of(&values), total_of(&magnitudes), total_of(&squares)};
}

/* Claim: the relative error is under 6u, or the result is 0 and the exact one is under 2^-288.
 * Proof: x - top = d + e with |e| <= 2^-46, so exp(d) (1 + e) is within 2^-92. The exponential adds
 *   4u and the last addition u.
 * Test: shares_lie_in_their_enclosures. */
SPECIALISED doubles exp_of_difference(doubles x, double top)
{
    const doubles difference = x - top;
    const doubles rough = exp_in_range(at_least(difference, -200.0));
    const doubles term = multiply_add(rough, error_of_sum(x, splat(-top), difference), rough);
    return (doubles)((masks)term & (masks)(difference >= -200.0));
}

static hu_exponentials exponentials(double *x, int64_t count, double top, double *terms)
{
    pad(x, count, -INFINITY);
    blocked_sum rest = {0};
    masks tops = {0};
    masks finite = {0};
    for (int64_t first = 0; first < count; first += BLOCK) {
        for (int64_t j = first; j < hu_min(first + BLOCK, count); j += SLOTS) {
            for (int v = 0; v < VECTORS; v++) {
                const doubles value = load(x + j + v * HU_LANES);
                const doubles term = exp_of_difference(value, top);
                const masks is_top = (masks)(value == top);
                store(terms + j + v * HU_LANES, term);
                rest.block[v] += (doubles)((masks)term & ~is_top);
                tops -= is_top;
                finite -= (masks)(value > -INFINITY);
            }
        }
        close_block(&rest);
    }
    for (int lane = 1; lane < HU_LANES; lane++) {
        tops[0] += tops[lane];
        finite[0] += finite[lane];
    }
    return (hu_exponentials){(double)tops[0], (double)finite[0], total_of(&rest)};
}

/* Claim: the exact value lies from low to high, or one of them is NaN.
 * Needs: nothing underflows or overflows, and mean_error has u |offset| to spare.
 * Proof: docs/normalizations.md, "The normalizations in float64".
 * Test: standardized_values_lie_in_their_enclosures. */
static void enclose_standardized(const double *x, hu_line scale, hu_line bias, int64_t count,
                                 const hu_standardizer *by, double *low, double *high)
{
    const hu_standardizer s = *by;
    const doubles product_error = splat(s.inverse_error + 0x1.4p-51);
    for (int64_t j = 0; j < count; j += HU_LANES) {
        const doubles factor = load(scale.values + j * scale.step) * s.inverse;
        const doubles product = ((load(x + j) - s.centre) - s.offset) * factor;
        /* An exact zero is +0, even with a bias of -0. */
        const doubles y = product + (load(bias.values + j * bias.step) + 0.0);
        const doubles radius =
            multiply_add(magnitude(factor), splat(s.mean_error),
                         multiply_add(magnitude(product), product_error, magnitude(y) * 0x1.8p-52));
        store(low + j, y - radius);
        store(high + j, y + radius);
    }
}

/* Claim: the exact value rounds to no less than `low` does, and to no more than `high` does.
 * Proof: docs/normalizations.md, "Softmax in float64".
 * Test: log_shares_lie_in_their_enclosures. */
static void enclose_log_share(const double *x, int64_t count, const hu_log_total *total,
                              double *low, double *high)
{
    const hu_log_total t = *total;
    const int64_t subtracts = t.high > 0 ? -1 : 0;
    for (int64_t j = 0; j < count; j += HU_LANES) {
        const doubles value = load(x + j);
        const doubles difference = value - t.top;
        const doubles upper = (difference - t.low) * (1 - 0x1p-51);
        /* The sticky bit: strictly below the difference, which is often a tie. */
        const doubles just_below = (doubles)((masks)difference | (INT64_MIN + 1));
        const masks is_below = (masks)(error_of_sum(value, splat(-t.top), difference) <= 0.0);
        store(low + j, (difference - t.high) * (1 + 0x1p-51));
        store(high + j, choose(is_below & subtracts, least(just_below, upper), upper));
    }
}

static hu_moments plain_moments(double *x, int64_t count, double centre)
{
    pad(x, count, centre);
    doubles values[VECTORS] = {{0}};
    doubles magnitudes[VECTORS] = {{0}};
    doubles squares[VECTORS] = {{0}};
    for (int64_t j = 0; j < count; j += SLOTS) {
        for (int v = 0; v < VECTORS; v++) {
            const doubles difference = load(x + j + v * HU_LANES) - centre;
            values[v] += difference;
            magnitudes[v] += magnitude(difference);
            squares[v] += difference * difference;
        }
    }
    hu_moments total = {0};
    for (int slot = 0; slot < SLOTS; slot++) {
        total.values += values[slot / HU_LANES][slot % HU_LANES];
        total.magnitudes += magnitudes[slot / HU_LANES][slot % HU_LANES];
        total.squares += squares[slot / HU_LANES][slot % HU_LANES];
    }
    return total;
}

static void limit_standardized(const double *x, hu_line scale, hu_line bias, int64_t count,
                               const hu_row_limit *by, double *limits)
{
    const hu_row_limit l = *by;
    for (int64_t j = 0; j < count; j += HU_LANES) {
        const doubles size = magnitude((load(x + j) - l.mean) * l.inverse);
        const doubles unscaled = size * l.per_size + l.constant;
        store(limits + j, magnitude(load(scale.values + j * scale.step)) * unscaled +
                              l.per_bias * magnitude(load(bias.values + j * bias.step)));
    }
}

static void limit_scaled(const double *x, int64_t count, const hu_scaled_limit *by, double *limits)
{
    const hu_scaled_limit l = *by;
    for (int64_t j = 0; j < count; j += HU_LANES) {
        const doubles value = load(x + j);
        store(limits + j, l.relative * (l.factor * (magnitude(value) + fabs(l.mean)) + l.bias) +
                              l.slack * magnitude(value - l.mean));
    }
}

const hu_row_kernels AT_LEVEL(hu_row_kernels) = {
    .largest = largest,
    .rough_sum = rough_sum,
    .moments = moments,
    .exponentials = exponentials,
    .enclose_standardized = enclose_standardized,
    .enclose_log_share = enclose_log_share,
    .plain_moments = plain_moments,
    .limit_standardized = limit_standardized,
    .limit_scaled = limit_scaled,
};
