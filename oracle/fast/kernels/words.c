/* Tiers 3 and 4 in vectors: sums in pairs of words, and in exact bins. */
#include "oracle/base/integers.h"
#include "oracle/fast/kernels/short_format.h"
#include "oracle/fast/word_kernels.h"

typedef enum factor_kind { NO_FACTOR, SHARED_FACTOR, OWN_FACTOR } factor_kind;

SPECIALISED doubles factor_at(const hu_term_columns *terms, factor_kind kind, int64_t k, int64_t j)
{
    return kind == OWN_FACTOR ? load(terms->b + k * terms->a.pitch + j)
                              : splat(kind == SHARED_FACTOR ? terms->b[k] : 1.0);
}

/* Calls `loop` with the kind of factor as a constant. */
#define SPECIALISE(loop, terms, ...)                \
    if (!(terms)->b)                                \
        loop(NO_FACTOR, *(terms), __VA_ARGS__);     \
    else if ((terms)->b_is_shared)                  \
        loop(SHARED_FACTOR, *(terms), __VA_ARGS__); \
    else                                            \
        loop(OWN_FACTOR, *(terms), __VA_ARGS__)

typedef struct pair {
    doubles high;
    doubles low;
    doubles slack;
    masks underflowed; /* some product's error is unknown, and not yet in the slack */
} pair;

SPECIALISED pair load_pair(const hu_matrix *pairs, int64_t j)
{
    const double *at = pairs->values + j;
    return (pair){load(at + HU_HIGH * pairs->pitch), load(at + HU_LOW * pairs->pitch),
                  load(at + HU_SLACK * pairs->pitch)};
}

/* A product below 2^-960 is off by at most 2^-1013, and no pair takes 2^13 of them in between. */
SPECIALISED doubles whole_slack(const pair *total)
{
    return total->slack + (doubles)(total->underflowed & (masks)splat(0x1p-1000));
}

SPECIALISED void store_pair(const hu_matrix *pairs, int64_t j, const pair *total)
{
    double *at = pairs->values + j;
    store(at + HU_HIGH * pairs->pitch, total->high);
    store(at + HU_LOW * pairs->pitch, total->low);
    store(at + HU_SLACK * pairs->pitch, whole_slack(total));
}

SPECIALISED void add_to_low(pair *total, doubles term)
{
    total->slack += magnitude(lost_in_sum(total->low, term));
    total->low += term;
}

SPECIALISED void add_term(pair *total, doubles term)
{
    add_to_low(total, lost_in_sum(total->high, term));
    total->high += term;
}

/* Claim: the pair takes in a * b, and what it drops is in its slack or marked as underflowed.
 * Proof: docs/proofs.md, "Pairs". Test: a_product_that_underflows_still_decides_a_tie. */
SPECIALISED void add_whole_product(pair *total, doubles a, doubles b)
{
    const doubles product = a * b;
    const masks is_tiny = (masks)(magnitude(product) < 0x1p-960);
    total->underflowed |= is_tiny & (masks)(a != 0) & (masks)(b != 0);
    add_to_low(total, (doubles)(~is_tiny & (masks)lost_in_product(a, b)));
    add_term(total, product);
}

SPECIALISED void add_to_pairs(factor_kind kind, hu_term_columns terms, hu_matrix pairs,
                              bool surveys)
{
    for (int64_t j = 0; j < terms.a.columns; j += HU_LANES) {
        pair total = load_pair(&pairs, j);
        doubles sizes = {0};
        doubles count = {0};
        for (int64_t k = 0; k < terms.a.rows; k++) {
            const doubles a = load(terms.a.values + k * terms.a.pitch + j);
            const doubles b = factor_at(&terms, kind, k, j);
            if (kind == NO_FACTOR)
                add_term(&total, a);
            else
                add_whole_product(&total, a, b);
            sizes += magnitude(a * b);
            count += ones_where((masks)(a != 0) & (masks)(b != 0));
        }
        store_pair(&pairs, j, &total);
        if (surveys) {
            double *all_sizes = pairs.values + HU_TERM_SIZES * pairs.pitch + j;
            double *whole_count = pairs.values + HU_TERM_COUNT * pairs.pitch + j;
            store(all_sizes, load(all_sizes) + sizes);
            store(whole_count, load(whole_count) + count);
        }
    }
}

static void add_terms_to_pairs(const hu_term_columns *terms, const hu_matrix *pairs)
{
    SPECIALISE(add_to_pairs, terms, *pairs, false);
}

static void survey_pairs(const hu_term_columns *terms, const hu_matrix *pairs)
{
    SPECIALISE(add_to_pairs, terms, *pairs, true);
}

/* Leaves the sum as it is, and `low` at most half a step of `high`. */
SPECIALISED void normalise(pair *total)
{
    const doubles lost = lost_in_sum(total->high, total->low);
    total->high += total->low;
    total->low = lost;
}

/* A slack that is not zero stays so. Test: a_slack_that_underflows_still_decides_a_tie. */
SPECIALISED doubles scaled_slack(doubles slack, doubles scaled)
{
    return magnitude(scaled) + (doubles)((masks)(slack != 0) & (masks)splat(0x1p-1000));
}

SPECIALISED pair multiplied(pair total, doubles factor)
{
    pair product = {.slack = scaled_slack(total.slack, total.slack * factor)};
    add_whole_product(&product, total.high, factor);
    add_whole_product(&product, total.low, factor);
    return product;
}

/* Long division in two steps. Whatever the quotient's words are, `rest` is what they leave. */
SPECIALISED pair divided(pair rest, doubles divisor)
{
    doubles quotient[2];
    for (int step = 0; step < 2; step++) {
        quotient[step] = (rest.high + rest.low) / divisor;
        add_whole_product(&rest, -quotient[step], divisor);
    }
    const doubles left = whole_slack(&rest) + magnitude(rest.high + rest.low);
    return (pair){quotient[0], quotient[1], scaled_slack(left, left / divisor)};
}

static void finish_pairs(const hu_finishing *with, const hu_matrix *pairs)
{
    const hu_sum *sum = with->sum;
    for (int64_t j = 0; j < pairs->columns; j += HU_LANES) {
        pair total = load_pair(pairs, j);
        if (sum->is_scaled)
            total = multiplied(total, splat(sum->alpha));
        if (with->biases)
            add_whole_product(&total, load(with->biases + j), splat(hu_sum_beta(sum)));
        if (with->divisors)
            total = divided(total, load(with->divisors + j));
        normalise(&total);
        store_pair(pairs, j, &total);
    }
}

/* Of the two doubles around x + y, the one whose last bit is set; or x + y if that is a double. */
SPECIALISED doubles odd_sum(doubles x, doubles y)
{
    const masks sum = (masks)(x + y);
    const doubles lost = lost_in_sum(x, y);
    const masks is_inexact = (masks)(lost != 0);
    const masks is_beyond = is_inexact & ((masks)(lost < 0) ^ (masks)((doubles)sum < 0));
    return (doubles)((sum + is_beyond) | (is_inexact & 1));
}

/* Claim: the exact result lies between the two ends, each of which is rounded only once.
 * Proof: docs/proofs.md, "Pairs". Tests: what_a_pair_drops_still_decides_a_tie and
 *   a_narrow_result_is_not_rounded_twice. */
SPECIALISED void round_row(const hu_matrix *pairs, const short_format *format, double *results)
{
    for (int64_t j = 0; j < pairs->columns; j += HU_LANES) {
        const pair total = load_pair(pairs, j);
        const doubles radius = (doubles)((masks)(total.slack != 0) &
                                         (masks)(4 * total.slack + 0x1p-51 * magnitude(total.low)));
        const doubles high = total.high + 0.0; /* an exact zero is +0 */
        const masks in_range = (masks)(magnitude(high) + magnitude(total.low) + radius <
                                       (format ? 0x1p899 : INFINITY));
        doubles ends[2] = {total.low - radius, total.low + radius};
        for (int i = 0; i < 2; i++)
            ends[i] = format ? round_to_short(format, odd_sum(high, ends[i])) : high + ends[i];
        store(results + j,
              choose(in_range & ((masks)ends[0] == (masks)ends[1]), ends[0], splat(NAN)));
    }
}

static void round_pairs(const hu_matrix *pairs, const hu_format *format, double *results)
{
    if (format == &hu_float64) {
        round_row(pairs, NULL, results);
        return;
    }
    const short_format described = describe(format);
    round_row(pairs, &described, results);
}

enum { STRIP = HU_ROW_MULTIPLE / HU_LANES };

/* The terms of HU_ROW_MULTIPLE outputs, or what the bins have left of them. */
typedef struct strip {
    doubles terms[HU_MOST_COLUMN_TERMS][STRIP];
    double largest;
    double floor; /* below the size of each term that is not zero */
} strip;

SPECIALISED void fill_strip(factor_kind kind, hu_term_columns terms, int64_t first, strip *into)
{
    doubles largest[2] = {{0}, {0}};
    doubles floor[2] = {splat(INFINITY), splat(INFINITY)};
    for (int64_t k = 0; k < terms.a.rows; k++) {
        for (int v = 0; v < STRIP; v++) {
            const int64_t j = first + v * HU_LANES;
            const doubles term =
                load(terms.a.values + k * terms.a.pitch + j) * factor_at(&terms, kind, k, j);
            into->terms[k][v] = term;
            largest[v % 2] = greatest(magnitude(term), largest[v % 2]);
            floor[v % 2] = lesser_nonzero(floor[v % 2], magnitude(term));
        }
    }
    const doubles sizes = greatest(largest[0], largest[1]);
    const doubles floors = least(floor[0], floor[1]);
    into->largest = 0;
    into->floor = INFINITY;
    for (int lane = 0; lane < HU_LANES; lane++) {
        into->largest = sizes[lane] > into->largest ? sizes[lane] : into->largest;
        into->floor = floors[lane] < into->floor ? floors[lane] : into->floor;
    }
}

/* The highest bin, counted from the last, whose unit is at most 2^shift times `size`. */
static int64_t bin_for(double size, int shift)
{
    const int leading = hu_split_double(size).exponent + 52;
    return hu_clamp((leading + shift - HU_LAST_BIN_EXPONENT) / HU_BIN_BITS, 0, HU_BINS - 2);
}

/* Around this number, doubles are one unit of the bin apart. */
SPECIALISED doubles anchor_of(int64_t bin)
{
    const int64_t exponent = HU_LAST_BIN_EXPONENT + bin * HU_BIN_BITS + 52;
    return splat(1.5 * hu_double_from_bits((uint64_t)(exponent + 1023) << 52));
}

/* Moves the whole units of each term into the bin, and the bin's carry into the one above. */
SPECIALISED void drain_strip(strip *from, int64_t terms, int64_t bin, double *bins, int64_t pitch)
{
    doubles sums[STRIP];
    for (int v = 0; v < STRIP; v++)
        sums[v] = anchor_of(bin);
    for (int64_t k = 0; k < terms; k++) {
#pragma GCC unroll 8
        for (int v = 0; v < STRIP; v++) {
            const doubles sum = sums[v] + from->terms[k][v];
            from->terms[k][v] -= sum - sums[v];
            sums[v] = sum;
        }
    }
    for (int v = 0; v < STRIP; v++) {
        double *word = bins + (HU_BINS - 1 - bin) * pitch + v * HU_LANES;
        const doubles total = load(word) + (sums[v] - anchor_of(bin));
        const doubles carry = (total + anchor_of(bin + 1)) - anchor_of(bin + 1);
        store(word, total - carry);
        store(word - pitch, load(word - pitch) + carry);
    }
}

/* Claim: the bins take in every term exactly, or one of them is no longer finite.
 * Proof: docs/proofs.md, "Bins". Tests: bins_hold_every_bit_at_every_exponent and
 *   bins_carry_in_a_long_sum. */
static void add_to_bins(const hu_term_columns *terms, const hu_matrix *bins)
{
    strip part;
    for (int64_t j = 0; j < terms->a.columns; j += HU_ROW_MULTIPLE) {
        SPECIALISE(fill_strip, terms, j, &part);
        const int64_t top = bin_for(part.largest, 1);
        const int64_t bottom = hu_min(bin_for(part.floor, -47), top);
        for (int64_t bin = top; bin >= bottom; bin--)
            drain_strip(&part, terms->a.rows, bin, bins->values + j, bins->pitch);
    }
}

const hu_word_kernels AT_LEVEL(hu_word_kernels) = {add_terms_to_pairs, survey_pairs, add_to_bins,
                                                   finish_pairs, round_pairs};
