/* Sums whose terms are read where they lie, with all their measures in one pass. */
#include "oracle/fast/kernels/simd.h"

enum { MOST_VECTORS = 4 };

typedef struct partial {
    doubles sum;
    doubles magnitude;
    doubles nonzeros;
} partial;

SPECIALISED void lower_floor(double *floor, doubles lanes)
{
    for (int lane = 0; lane < HU_LANES; lane++)
        *floor = lanes[lane] < *floor ? lanes[lane] : *floor;
}

SPECIALISED void include(partial *into, doubles value, doubles factor, bool counts)
{
    into->sum = add_product(into->sum, value, factor);
    into->magnitude = add_product(into->magnitude, magnitude(value), magnitude(factor));
    if (counts)
        into->nonzeros += ones_where((masks)(value != 0) & (masks)(factor != 0));
}

/* `lanes` floats, and then zeros. */
SPECIALISED doubles load_some_floats(const hu_loose_float *from, int64_t lanes)
{
    floats values = {0};
    for (int lane = 0; lane < HU_LANES; lane++)
        values[lane] = lane < lanes ? from[lane] : 0;
    return widen(values);
}

SPECIALISED void add_lanes_to(double *total, doubles value, int64_t lanes)
{
    store(total, load(total) + (lanes < HU_LANES ? first_lanes(value, lanes) : value));
}

/* Outputs from `to` on, whose terms start at `from`. Only a lone vector may lack some lanes. */
SPECIALISED void tally_vectors(const hu_across *job, bool is_staged, bool counts, int vectors,
                               int64_t lanes, int64_t from, int64_t to, doubles *floor)
{
    partial parts[MOST_VECTORS] = {{{0}}};
    for (int64_t k = 0; k < job->terms; k++) {
        const int64_t at = from + job->offsets[k];
        const doubles factor = splat(is_staged ? job->factors[k] : 1.0);
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) {
            const doubles value = is_staged           ? load(job->staged + at + v * HU_LANES)
                                  : lanes == HU_LANES ? load_floats(job->floats + at + v * HU_LANES)
                                                      : load_some_floats(job->floats + at, lanes);
            include(&parts[v], value, factor, counts);
            if (!is_staged && !counts)
                floor[v] = lesser_nonzero(floor[v], magnitude(value));
        }
    }
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++, to += HU_LANES) {
        add_lanes_to(job->into.sums + to, parts[v].sum, lanes);
        add_lanes_to(job->into.magnitudes + to, parts[v].magnitude, lanes);
        if (counts)
            add_lanes_to(job->into.nonzeros + to, parts[v].nonzeros, lanes);
    }
}

SPECIALISED void tally_across(hu_across job, bool is_staged, bool counts)
{
    const int most = counts ? 2 : MOST_VECTORS; /* that the registers hold */
    doubles floor[MOST_VECTORS] = {splat(INFINITY), splat(INFINITY), splat(INFINITY),
                                   splat(INFINITY)};
    for (int64_t run = 0; run < job.runs; run++) {
        const int64_t from = run * job.run_pitch;
        const int64_t to = run * job.length;
        int64_t j = 0;
        for (; j + most * HU_LANES <= job.length; j += most * HU_LANES)
            tally_vectors(&job, is_staged, counts, most, HU_LANES, from + j, to + j, floor);
        for (; j + 2 * HU_LANES <= job.length; j += 2 * HU_LANES)
            tally_vectors(&job, is_staged, counts, 2, HU_LANES, from + j, to + j, floor);
        for (; j < job.length; j += HU_LANES)
            tally_vectors(&job, is_staged, counts, 1,
                          job.length - j < HU_LANES ? job.length - j : HU_LANES, from + j, to + j,
                          floor);
    }
    if (!is_staged && !counts)
        lower_floor(job.into.floor, least(least(floor[0], floor[1]), least(floor[2], floor[3])));
}

void AT_LEVEL(hu_tally_across)(const hu_across *job)
{
    if (job->staged && job->into.nonzeros)
        tally_across(*job, true, true);
    else if (job->staged)
        tally_across(*job, true, false);
    else if (job->into.nonzeros)
        tally_across(*job, false, true);
    else
        tally_across(*job, false, false);
}

SPECIALISED void tally_along(const hu_loose_float *terms, int64_t count, hu_tallies into,
                             bool counts)
{
    partial parts[MOST_VECTORS] = {{{0}}};
    doubles floor[2] = {splat(INFINITY), splat(INFINITY)};
    int64_t j = 0;
    for (; j + MOST_VECTORS * HU_LANES <= count; j += MOST_VECTORS * HU_LANES) {
        enum { AHEAD = 2048 };
        /* As an integer, since it may lie beyond the operand, which a prefetch does not mind. */
        __builtin_prefetch(
            (const void *)((uintptr_t)(terms + j) + AHEAD)); /* NOLINT(performance-no-int-to-ptr) */
#pragma GCC unroll 4
        for (int v = 0; v < MOST_VECTORS; v++) {
            const doubles value = load_floats(terms + j + v * HU_LANES);
            include(&parts[v], value, splat(1.0), counts);
            floor[v % 2] = lesser_nonzero(floor[v % 2], magnitude(value));
        }
    }
    for (; j < count; j += HU_LANES) {
        const doubles value =
            j + HU_LANES <= count ? load_floats(terms + j) : load_some_floats(terms + j, count - j);
        include(&parts[0], value, splat(1.0), counts);
        floor[0] = lesser_nonzero(floor[0], magnitude(value));
    }
    *into.sums += add_lanes((parts[0].sum + parts[1].sum) + (parts[2].sum + parts[3].sum));
    *into.magnitudes += add_lanes((parts[0].magnitude + parts[1].magnitude) +
                                  (parts[2].magnitude + parts[3].magnitude));
    if (counts)
        *into.nonzeros += add_lanes((parts[0].nonzeros + parts[1].nonzeros) +
                                    (parts[2].nonzeros + parts[3].nonzeros));
    else
        lower_floor(into.floor, least(floor[0], floor[1]));
}

void AT_LEVEL(hu_tally_along)(const hu_loose_float *terms, int64_t count, const hu_tallies *into)
{
    if (into->nonzeros)
        tally_along(terms, count, *into, true);
    else
        tally_along(terms, count, *into, false);
}
