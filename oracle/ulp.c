#include "oracle/ulp.h"

#include <stdlib.h>

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"

/* What it takes to put a type's values in order. */
typedef struct ruler {
    uint64_t sign;     /* 0 for unsigned types */
    uint64_t infinity; /* 0 for all but floats */
} ruler;

static ruler ruler_for(hu_dtype dtype)
{
    const hu_format *format = hu_dtype_format(dtype);
    const bool has_sign = format || hu_dtype_is_signed_integer(dtype);
    return (ruler){.sign = (uint64_t)has_sign << (8 * hu_dtype_size(dtype) - 1),
                   .infinity = format ? hu_infinity(format, false) : 0};
}

static inline int64_t distance(ruler type, uint64_t first, uint64_t second)
{
    if (type.infinity) {
        const uint64_t first_size = first & ~type.sign;
        const uint64_t second_size = second & ~type.sign;
        if (first_size > type.infinity || second_size > type.infinity)
            return first_size > type.infinity && second_size > type.infinity ? 0 : HU_NAN_MISMATCH;
        /* Across zero, the second value's steps count the other way. */
        const bool same_sign = ((first ^ second) & type.sign) == 0;
        first = same_sign ? first_size : first_size + second_size;
        second = same_sign ? second_size : 0;
    } else {
        first ^= type.sign;
        second ^= type.sign;
    }
    const uint64_t steps = first > second ? first - second : second - first;
    return steps < HU_ULP_LIMIT ? (int64_t)steps : HU_ULP_LIMIT;
}

void hu_ulp_distances(const hu_tensor *first, const hu_tensor *second, int64_t start, int64_t count,
                      int64_t *distances)
{
    const ruler type = ruler_for(first->dtype);
    const size_t size = hu_dtype_size(first->dtype);
    for (int64_t i = 0; i < count; i++)
        distances[i] = distance(type, hu_load_bits(first->data, size, start + i),
                                hu_load_bits(second->data, size, start + i));
}

/* Percentiles are exact without storing the distances: each pass counts them into BINS bins from
 * `low`, and the next pass looks inside the bin that holds the rank wanted. */
enum { BIN_BITS = 12, BINS = 1 << BIN_BITS, CHUNK = 1 << 16, PIECE = 256 };

typedef struct tally {
    int64_t bins[BINS];
    int64_t wide_bins[BINS]; /* of the rest, BINS times as wide */
    int64_t below;
    int64_t identical;
    int64_t nan_mismatches;
    int64_t max;
    int64_t
        worst_badness; /* 0 for identical bits, else 1 + the distance; most for a NaN mismatch */
    int64_t worst;
} tally;

typedef struct comparison_job {
    hu_context *ctx;
    const hu_tensor *first;
    const hu_tensor *second;
    int workers;
    tally *tallies; /* one for each worker, merged into the first */
    int64_t low;
    int shift; /* a bin is 2^shift wide */
} comparison_job;

static void note_worst(tally *into, int64_t badness, int64_t index)
{
    if (badness > into->worst_badness || (badness == into->worst_badness && index < into->worst)) {
        into->worst_badness = badness;
        into->worst = index;
    }
}

static inline void count(const comparison_job *job, tally *into, int64_t steps, int64_t times)
{
    const int64_t bin = (steps - job->low) >> job->shift;
    if (steps < job->low)
        into->below += times;
    else if (bin < BINS)
        into->bins[bin] += times;
    else if (bin >> BIN_BITS < BINS)
        into->wide_bins[bin >> BIN_BITS] += times;
}

static void tally_any(const comparison_job *job, tally *into, int64_t first, int64_t end)
{
    const ruler type = ruler_for(job->first->dtype);
    const size_t size = hu_dtype_size(job->first->dtype);
    for (int64_t i = first; i < end; i++) {
        const uint64_t a = hu_load_bits(job->first->data, size, i);
        const uint64_t b = hu_load_bits(job->second->data, size, i);
        const int64_t steps = distance(type, a, b);
        into->identical += a == b;
        if (steps == HU_NAN_MISMATCH) {
            into->nan_mismatches++;
            note_worst(into, INT64_MAX, i);
            continue;
        }
        if (steps >= into->max && a != b) {
            into->max = steps;
            note_worst(into, steps + 1, i);
        }
        count(job, into, steps, 1);
    }
}

/* A whole piece of float32, in a loop that vectorises. Declines one with a NaN or a new worst. */
static bool tally_floats(const comparison_job *job, tally *into, int64_t first)
{
    const hu_loose_uint32 *a = (const hu_loose_uint32 *)job->first->data + first;
    const hu_loose_uint32 *b = (const hu_loose_uint32 *)job->second->data + first;
    const uint32_t most = (uint32_t)into->max;
    uint32_t steps[PIECE];
    int32_t identical = 0;
    int32_t is_notable = into->worst_badness == 0;
    for (int i = 0; i < PIECE; i++) {
        const int32_t a_size = (int32_t)(a[i] & INT32_MAX);
        const int32_t b_size = (int32_t)(b[i] & INT32_MAX);
        steps[i] = (a[i] ^ b[i]) >> 31 ? (uint32_t)a_size + (uint32_t)b_size
                                       : (uint32_t)abs(a_size - b_size);
        identical += a[i] == b[i];
        is_notable |= (a_size > 0x7f800000) | (b_size > 0x7f800000) | (steps[i] > most);
    }
    if (is_notable)
        return false;
    into->identical += identical;
    for (int i = 0; i < PIECE; i++)
        count(job, into, steps[i], 1);
    return true;
}

static void tally_chunk(void *shared, int worker, int64_t task)
{
    const comparison_job job = *(const comparison_job *)shared;
    tally *mine = &job.tallies[worker];
    const int64_t size = (int64_t)hu_dtype_size(job.first->dtype);
    const int64_t end = hu_min((task + 1) * CHUNK, hu_shape_elements(&job.first->shape));
    for (int64_t first = task * CHUNK; first < end; first += PIECE) {
        const int64_t length = hu_min(PIECE, end - first);
        if (memcmp((const char *)job.first->data + first * size,
                   (const char *)job.second->data + first * size, (size_t)(length * size)) == 0) {
            mine->identical += length;
            count(&job, mine, 0, length);
        } else if (job.first->dtype != HU_FLOAT32 || length < PIECE ||
                   !tally_floats(&job, mine, first)) {
            tally_any(&job, mine, first, first + length);
        }
    }
}

static hu_status run_pass(comparison_job *job, int64_t low, int shift)
{
    job->low = low;
    job->shift = shift;
    memset(job->tallies, 0, (size_t)job->workers * sizeof *job->tallies);
    const int64_t tasks = hu_ceil_div(hu_shape_elements(&job->first->shape), CHUNK);
    HU_TRY(hu_parallel(job->ctx, "comparing", job->workers, tasks, tally_chunk, job));
    tally *total = job->tallies;
    for (const tally *part = total + 1; part < total + job->workers; part++) {
        for (int bin = 0; bin < BINS; bin++) {
            total->bins[bin] += part->bins[bin];
            total->wide_bins[bin] += part->wide_bins[bin];
        }
        total->below += part->below;
        total->identical += part->identical;
        total->nan_mismatches += part->nan_mismatches;
        total->max = hu_max(total->max, part->max);
        note_worst(total, part->worst_badness, part->worst);
    }
    return HU_OK;
}

/* The bin that holds the rank-th smallest distance, counting from 1; BINS if it lies beyond. */
static int64_t bin_of_rank(const int64_t *bins, int64_t rank)
{
    int64_t seen = 0;
    int bin = 0;
    for (; bin < BINS && seen + bins[bin] < rank; bin++)
        seen += bins[bin];
    return bin;
}

/* The same among the wide bins, for a rank that lies beyond the others. */
static int64_t wide_bin_of_rank(const tally *total, int64_t rank)
{
    for (int bin = 0; bin < BINS; bin++)
        rank -= total->bins[bin];
    return bin_of_rank(total->wide_bins, rank);
}

static hu_status select_rank(comparison_job *job, int64_t max, int64_t wide_bin, int64_t rank,
                             int64_t *steps)
{
    int shift = 0;
    while (wide_bin == BINS && max >> shift >= BINS)
        shift += BIN_BITS;
    for (*steps = wide_bin < BINS ? wide_bin << BIN_BITS : 0; shift >= 0; shift -= BIN_BITS) {
        HU_TRY(run_pass(job, *steps, shift));
        *steps += bin_of_rank(job->tallies->bins, rank - job->tallies->below) << shift;
    }
    return HU_OK;
}

static hu_status compare(comparison_job *job, hu_comparison *result)
{
    HU_TRY(run_pass(job, 0, 0));
    const tally *total = job->tallies;
    const int64_t elements = hu_shape_elements(&job->first->shape);
    const int64_t median_rank = hu_ceil_div(elements - total->nan_mismatches, 2);
    const int64_t p99_rank = hu_ceil_div((elements - total->nan_mismatches) * 99, 100);
    *result = (hu_comparison){.elements = elements,
                              .equal = total->bins[0],
                              .identical = total->identical,
                              .nan_mismatches = total->nan_mismatches,
                              .max = total->max,
                              .p50 = bin_of_rank(total->bins, median_rank),
                              .p99 = bin_of_rank(total->bins, p99_rank),
                              .worst = total->worst_badness > 0 ? total->worst : -1};
    const int64_t median_bin = result->p50 == BINS ? wide_bin_of_rank(total, median_rank) : 0;
    const int64_t p99_bin = result->p99 == BINS ? wide_bin_of_rank(total, p99_rank) : 0;
    if (result->p50 == BINS)
        HU_TRY(select_rank(job, result->max, median_bin, median_rank, &result->p50));
    if (result->p99 == BINS)
        HU_TRY(select_rank(job, result->max, p99_bin, p99_rank, &result->p99));
    return HU_OK;
}

hu_status hu_compare(hu_context *ctx, const hu_tensor *first, const hu_tensor *second,
                     hu_comparison *comparison)
{
    const int64_t elements = hu_shape_elements(&first->shape);
    if (elements == 0 || first->data == second->data ||
        memcmp(first->data, second->data, hu_tensor_bytes(first)) == 0) {
        *comparison = (hu_comparison){elements, elements, elements, .worst = -1};
        return HU_OK;
    }
    const int64_t tasks = hu_ceil_div(elements, CHUNK);
    comparison_job job = {ctx, first, second, hu_worker_count(ctx, tasks)};
    HU_TRY(hu_alloc(ctx, (size_t)job.workers, sizeof *job.tallies, &job.tallies));
    const hu_status status = compare(&job, comparison);
    hu_free(ctx, job.tallies);
    return status;
}
