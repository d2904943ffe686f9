/* The sums of a stencil over its staged patch, with all their measures in one pass. */
#include "oracle/fast/kernels/simd.h"
#include "oracle/fast/stencil.h"

enum { MOST_VECTORS = 4 };

/* A term counts if its value is larger in size than `uncounted`, which a zero factor makes NaN. */
typedef struct tap {
    const double *values;
    double factor;
    double size;
    double uncounted;
} tap;

/* Outputs from `to` on, whose terms start at `from`. Only a lone vector may lack some lanes. */
SPECIALISED void slide_vectors(const hu_slide *job, const tap *taps, bool surveys, int vectors,
                               int64_t lanes, int64_t from, int64_t to)
{
    doubles sums[MOST_VECTORS] = {{0}};
    doubles magnitudes[MOST_VECTORS] = {{0}};
    masks nonzeros[MOST_VECTORS] = {{0}};
    for (const tap *next = taps; next < taps + job->terms; next++) {
#pragma GCC unroll 4
        for (int v = 0; v < vectors; v++) {
            const doubles value = load(next->values + from + v * HU_LANES);
            sums[v] = add_product(sums[v], value, splat(next->factor));
            magnitudes[v] = add_product(magnitudes[v], magnitude(value), splat(next->size));
            if (surveys)
                nonzeros[v] -= (masks)(magnitude(value) > next->uncounted);
        }
    }
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++, to += HU_LANES) {
        /* A count in the last bits of 2^52 has that much more. */
        const doubles count = (doubles)(nonzeros[v] | (masks)splat(0x1p52)) - 0x1p52;
        store(job->into.sums + to, lanes < HU_LANES ? first_lanes(sums[v], lanes) : sums[v]);
        store(job->into.magnitudes + to, magnitudes[v]);
        if (surveys)
            store(job->into.nonzeros + to, count);
    }
}

SPECIALISED void slide(hu_slide job, bool surveys)
{
    tap taps[HU_MOST_TAPS];
    for (int64_t k = 0; k < job.terms; k++)
        taps[k] = (tap){job.patch + job.offsets[k], job.factors[k], fabs(job.factors[k]),
                        job.factors[k] != 0 ? 0 : NAN};
    const int most = surveys ? 3 : MOST_VECTORS; /* that the registers hold */
    for (int64_t run = 0; run < job.runs; run++) {
        const int64_t from = run * job.run_pitch;
        const int64_t to = run * job.length;
        int64_t j = 0;
        for (; j + most * HU_LANES <= job.length; j += most * HU_LANES)
            slide_vectors(&job, taps, surveys, most, HU_LANES, from + j, to + j);
        for (; j + 2 * HU_LANES <= job.length; j += 2 * HU_LANES)
            slide_vectors(&job, taps, surveys, 2, HU_LANES, from + j, to + j);
        for (; j < job.length; j += HU_LANES)
            slide_vectors(&job, taps, surveys, 1, job.length - j, from + j, to + j);
    }
}

void AT_LEVEL(hu_slide)(const hu_slide *job)
{
    if (job->into.nonzeros)
        slide(*job, true);
    else
        slide(*job, false);
}
