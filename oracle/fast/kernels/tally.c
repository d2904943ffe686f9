/* Sums of float32 terms that are read where they lie, with all their measures in one pass. Memory
 * is the limit here, and delivers most when it is read in several streams. */
#include "oracle/base/prefetch.h"
#include "oracle/fast/kernels/simd.h"

enum { WIDTH = 2 * HU_LANES, VECTORS_ACROSS = 2, BYTES_AHEAD = 512 };

/* What WIDTH lanes have added up. Outside a survey the magnitudes are `sizes`, in float32. */
typedef struct partial {
    doubles sums[2];
    doubles magnitudes[2];
    singles sizes;
    single_masks nonzeros;
} partial;

/* With one half, both halves of the terms join the first. */
SPECIALISED void include(partial *into, const hu_loose_float *terms, int halves, bool surveys,
                         singles *floor)
{
    for (int half = 0; half < 2; half++) {
        const doubles value = load_floats(terms + half * HU_LANES);
        into->sums[half % halves] = add_product(into->sums[half % halves], value, splat(1.0));
        if (surveys)
            into->magnitudes[half % halves] += magnitude(value);
    }
    single_masks size;
    memcpy(&size, terms, sizeof size);
    size &= INT32_MAX;
    if (surveys) {
        into->nonzeros -= size > 0;
        return;
    }
    into->sizes += (singles)size;
    /* One step below a size is NaN for zero, which is passed over. */
    *floor = least_singles((singles)(size - 1), *floor);
}

/* The same for fewer than WIDTH terms. */
SPECIALISED void include_some(partial *into, const hu_loose_float *terms, int64_t count, int halves,
                              bool surveys, singles *floor)
{
    float padded[WIDTH];
    for (int lane = 0; lane < WIDTH; lane++)
        padded[lane] = lane < count ? terms[lane] : 0;
    include(into, padded, halves, surveys, floor);
}

SPECIALISED doubles widen_half(singles values, int half)
{
    floats halves[2];
    memcpy(halves, &values, sizeof halves);
    return widen(halves[half]);
}

/* Claim: outside a survey, this is at least 1 - 2^-14 of the magnitudes of up to 1024 terms.
 *   It may be infinite.
 * Proof: docs/proofs.md, "Terms that are read directly".
 * Test: magnitudes_beyond_float32_leave_a_sum_open. */
SPECIALISED doubles magnitudes_of(const partial *part, int half, bool surveys)
{
    return surveys ? part->magnitudes[half] : widen_half(part->sizes, half);
}

SPECIALISED doubles nonzeros_of(const partial *part, int half)
{
    return widen_half(__builtin_convertvector(part->nonzeros, singles), half);
}

SPECIALISED void lower_floor(double *floor, singles lanes)
{
    const doubles lower = least(widen_half(lanes, 0), widen_half(lanes, 1));
    for (int lane = 0; lane < HU_LANES; lane++)
        *floor = lower[lane] < *floor ? lower[lane] : *floor;
}

SPECIALISED void add_to(double *totals, doubles values)
{
    store(totals, load(totals) + values);
}

/* Outputs from `first` on, of which there are `count` if that is less than WIDTH. */
SPECIALISED void tally_vectors(const hu_across *job, bool surveys, int vectors, int64_t first,
                               int64_t count, singles *floor)
{
    partial parts[VECTORS_ACROSS] = {{{{0}}}};
    /* Near its end, a stream goes on where that of the next chunk is likely to start. */
    const int64_t next = (job->offsets[job->terms > 1] - job->offsets[0]) * job->terms;
    const int64_t further = first + BYTES_AHEAD / 4 < job->length ? 0 : next - job->length;
    for (int64_t k = 0; k < job->terms; k++) {
        const hu_loose_float *terms = job->floats + job->offsets[k] + first;
        hu_prefetch(terms, (uint64_t)further * 4 + BYTES_AHEAD);
        if (count < WIDTH) {
            include_some(parts, terms, count, 2, surveys, floor);
            continue;
        }
#pragma GCC unroll 2
        for (int v = 0; v < vectors; v++)
            include(&parts[v], terms + v * WIDTH, 2, surveys, floor);
    }
#pragma GCC unroll 4
    for (int i = 0; i < 2 * vectors; i++) {
        if (i * HU_LANES >= count)
            break;
        const int64_t to = first + i * HU_LANES;
        add_to(job->into.sums + to, parts[i / 2].sums[i % 2]);
        add_to(job->into.magnitudes + to, magnitudes_of(&parts[i / 2], i % 2, surveys));
        if (surveys)
            add_to(job->into.nonzeros + to, nonzeros_of(&parts[i / 2], i % 2));
    }
}

SPECIALISED void tally_across(hu_across job, bool surveys)
{
    enum { STEP = VECTORS_ACROSS * WIDTH };
    singles floor = INFINITY - (singles){0};
    int64_t j = 0;
    for (; j + STEP <= job.length; j += STEP)
        tally_vectors(&job, surveys, VECTORS_ACROSS, j, STEP, &floor);
    for (; j < job.length; j += WIDTH)
        tally_vectors(&job, surveys, 1, j, job.length - j, &floor);
    if (!surveys)
        lower_floor(job.into.floor, floor);
}

void AT_LEVEL(hu_tally_across)(const hu_across *job)
{
    if (job->into.nonzeros)
        tally_across(*job, true);
    else
        tally_across(*job, false);
}

/* Adds the parts, each of one half, to the totals of one output. */
SPECIALISED void finish_output(const hu_tallies *into, int64_t output, const partial *parts,
                               int count, bool surveys)
{
    partial all = parts[0];
    for (int i = 1; i < count; i++) {
        all.sums[0] += parts[i].sums[0];
        all.magnitudes[0] += parts[i].magnitudes[0];
        all.sizes += parts[i].sizes;
        all.nonzeros += parts[i].nonzeros;
    }
    into->sums[output] += add_lanes(all.sums[0]);
    into->magnitudes[output] +=
        add_lanes(magnitudes_of(&all, 0, surveys) + magnitudes_of(&all, 1, surveys));
    if (surveys)
        into->nonzeros[output] += add_lanes(nonzeros_of(&all, 0) + nonzeros_of(&all, 1));
}

/* Each stream is an output's terms, or else a lone output's are cut into as many. */
SPECIALISED void tally_along(hu_along job, bool is_lone, bool surveys)
{
    partial parts[HU_STREAMS] = {{{{0}}}};
    singles floor = INFINITY - (singles){0};
    const int64_t length = job.terms / (is_lone ? HU_STREAMS : 1) / WIDTH * WIDTH;
    const int64_t apart = is_lone ? length : job.outputs_apart * job.output_pitch;
    const uint64_t ahead = is_lone ? (uint64_t)job.terms * 4 : BYTES_AHEAD;
    for (int64_t j = 0; j < length; j += WIDTH) {
#pragma GCC unroll 4
        for (int s = 0; s < HU_STREAMS; s++) {
            hu_prefetch(job.floats + s * apart + j, ahead);
            include(&parts[s], job.floats + s * apart + j, 1, surveys, &floor);
        }
    }
    if (is_lone) {
        for (int64_t j = HU_STREAMS * length; j < job.terms; j += WIDTH)
            include_some(parts, job.floats + j, job.terms - j, 1, surveys, &floor);
        finish_output(&job.into, 0, parts, HU_STREAMS, surveys);
    } else {
#pragma GCC unroll 4
        for (int s = 0; s < HU_STREAMS; s++) {
            if (length < job.terms)
                include_some(&parts[s], job.floats + s * apart + length, job.terms - length, 1,
                             surveys, &floor);
            finish_output(&job.into, s * job.outputs_apart, &parts[s], 1, surveys);
        }
    }
    if (!surveys)
        lower_floor(job.into.floor, floor);
}

void AT_LEVEL(hu_tally_along)(const hu_along *job)
{
    if (job->outputs_apart == 0 && job->into.nonzeros)
        tally_along(*job, true, true);
    else if (job->outputs_apart == 0)
        tally_along(*job, true, false);
    else if (job->into.nonzeros)
        tally_along(*job, false, true);
    else
        tally_along(*job, false, false);
}
