#include "oracle/ulp.h"

#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/base/parallel.h"
#include "oracle/fast/compare_kernels.h"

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

/* Percentiles are exact without storing the distances. A first pass counts them by class. Where a
 * rank lies in a class of many, each further pass cuts its range into BINS bins and keeps one. */
enum { BIN_BITS = 12, BINS = 1 << BIN_BITS, CHUNK = 1 << 16, RANKS = 2 };
_Static_assert(RANKS *BINS <= HU_STEP_CLASSES, "the bins reuse the classes' counts");

typedef struct tally {
    int64_t counts[HU_STEP_COUNTS]; /* by class, or BINS for each range */
    int64_t identical;
    int64_t nan_mismatches;
    int64_t max;
    /* 0 for identical bits, else 1 + the distance; most for a NaN mismatch */
    int64_t worst_badness;
    int64_t worst;
} tally;

/* The distance that is wanted is the rank-th smallest, from 1, of those from `low` to `high`. */
typedef struct range {
    int64_t low;
    int64_t high;
    int64_t rank;
    int shift; /* a bin is 2^shift wide */
} range;

typedef struct comparison_job {
    hu_context *ctx;
    const hu_tensor *first;
    const hu_tensor *second;
    int workers;
    tally *tallies; /* one for each worker, merged into the first */
    bool is_narrowing;
    range ranges[RANKS]; /* an empty one is settled */
} comparison_job;

static int64_t class_of(int64_t steps)
{
    if (steps < HU_LONE_STEPS)
        return steps;
    /* Cut to float32's precision, so that the conversion is exact. */
    const uint64_t leading = hu_double_bits((double)(steps >> 8)) >> 29 << 29;
    return hu_class_of_leading((float)hu_double_from_bits(leading));
}

/* The least distance of that class or a later one. */
static int64_t start_of_class(int64_t number)
{
    int64_t below = -1;
    for (int64_t step = HU_ULP_LIMIT; step > 0; step /= 2)
        if (below + step <= HU_ULP_LIMIT && class_of(below + step) < number)
            below += step;
    return below + 1;
}

static void note_worst(tally *into, int64_t badness, int64_t index)
{
    if (badness > into->worst_badness || (badness == into->worst_badness && index < into->worst)) {
        into->worst_badness = badness;
        into->worst = index;
    }
}

static inline void count_in_ranges(const range *ranges, tally *into, int64_t steps)
{
    for (int64_t k = 0; k < RANKS; k++)
        if (steps >= ranges[k].low && steps <= ranges[k].high)
            into->counts[k * BINS + ((steps - ranges[k].low) >> ranges[k].shift)]++;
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
        if (job->is_narrowing)
            count_in_ranges(job->ranges, into, steps);
        else
            into->counts[class_of(steps)]++;
    }
}

static void narrow_piece(const comparison_job *job, tally *into, const uint32_t *steps)
{
    uint32_t lows[RANKS];
    uint32_t spans[RANKS];
    for (int k = 0; k < RANKS; k++) {
        const range *open = &job->ranges[job->ranges[k].low <= job->ranges[k].high ? k : 1 - k];
        lows[k] = (uint32_t)open->low;
        spans[k] = (uint32_t)(open->high - open->low);
    }
    uint8_t is_inside[HU_PIECE];
    job->ctx->kernels->compare->find_steps(steps, lows, spans, is_inside);
    for (const uint8_t *next = is_inside;
         (next = memchr(next, 1, (size_t)(is_inside + HU_PIECE - next))); next++)
        count_in_ranges(job->ranges, into, steps[next - is_inside]);
}

/* A whole piece of float32. Declines one with a NaN or a new worst. */
static bool tally_floats(const comparison_job *job, tally *into, int64_t first)
{
    if (!job->is_narrowing && into->worst_badness == 0)
        return false;
    const hu_compare_kernels *kernels = job->ctx->kernels->compare;
    uint32_t steps[HU_PIECE];
    const int32_t identical =
        kernels->measure_steps((const hu_loose_uint32 *)job->first->data + first,
                               (const hu_loose_uint32 *)job->second->data + first,
                               job->is_narrowing ? UINT32_MAX : (uint32_t)into->max, steps);
    if (identical < 0)
        return false;
    into->identical += identical;
    if (job->is_narrowing) {
        narrow_piece(job, into, steps);
        return true;
    }
    kernels->count_steps(steps, into->counts);
    return true;
}

static void tally_chunk(void *shared, int worker, int64_t task)
{
    const comparison_job job = *(const comparison_job *)shared;
    tally *mine = &job.tallies[worker];
    const int64_t size = (int64_t)hu_dtype_size(job.first->dtype);
    const int64_t end = hu_min((task + 1) * CHUNK, hu_shape_elements(&job.first->shape));
    for (int64_t first = task * CHUNK; first < end; first += HU_PIECE) {
        const int64_t length = hu_min(HU_PIECE, end - first);
        if (memcmp((const char *)job.first->data + first * size,
                   (const char *)job.second->data + first * size, (size_t)(length * size)) == 0) {
            mine->identical += length;
            mine->counts[0] += job.is_narrowing ? 0 : length; /* no range holds 0 */
        } else if (job.first->dtype != HU_FLOAT32 || length < HU_PIECE ||
                   !tally_floats(&job, mine, first)) {
            tally_any(&job, mine, first, first + length);
        }
    }
}

static hu_status run_pass(comparison_job *job)
{
    memset(job->tallies, 0, (size_t)job->workers * sizeof *job->tallies);
    const int64_t tasks = hu_ceil_div(hu_shape_elements(&job->first->shape), CHUNK);
    HU_TRY(hu_parallel(job->ctx, "comparing", job->workers, tasks, tally_chunk, job));
    tally *total = job->tallies;
    for (const tally *part = total + 1; part < total + job->workers; part++) {
        for (int i = 0; i < HU_STEP_COUNTS; i++)
            total->counts[i] += part->counts[i];
        total->identical += part->identical;
        total->nan_mismatches += part->nan_mismatches;
        total->max = hu_max(total->max, part->max);
        note_worst(total, part->worst_badness, part->worst);
    }
    for (int i = 0; i < HU_TINY_STEPS * HU_COPIES; i++)
        total->counts[i / HU_COPIES] += total->counts[HU_STEP_CLASSES + i];
    return HU_OK;
}

/* The one of `length` counts that holds the rank, which becomes the rank within that one. */
static int64_t find_rank(const int64_t *counts, int64_t length, int64_t *rank)
{
    int64_t i = 0;
    for (; i < length - 1 && counts[i] < *rank; i++)
        *rank -= counts[i];
    return i;
}

/* Gives the distance once the range has come down to one, and empties the range. */
static void set_range(range *wanted, int64_t low, int64_t high, int64_t *steps)
{
    *steps = low;
    *wanted = (range){low, low < high ? high : -1, wanted->rank};
    while ((high - low) >> wanted->shift >= BINS)
        wanted->shift++;
}

static hu_status find_percentiles(comparison_job *job, hu_comparison *result)
{
    const int64_t *counts = job->tallies->counts;
    const int64_t measured = result->elements - result->nan_mismatches;
    int64_t *const steps[RANKS] = {&result->p50, &result->p99};
    range *ranges = job->ranges;
    ranges[0].rank = hu_ceil_div(measured, 2);
    ranges[1].rank = hu_ceil_div(measured * 99, 100);
    for (int k = 0; k < RANKS; k++) {
        const int64_t number = find_rank(counts, HU_STEP_CLASSES, &ranges[k].rank);
        set_range(&ranges[k], start_of_class(number),
                  hu_min(start_of_class(number + 1) - 1, result->max), steps[k]);
    }
    job->is_narrowing = true;
    while (ranges[0].high >= 0 || ranges[1].high >= 0) {
        HU_TRY(run_pass(job));
        for (int64_t k = 0; k < RANKS; k++) {
            range *wanted = &ranges[k];
            if (wanted->high < 0)
                continue;
            const int64_t width = INT64_C(1) << wanted->shift;
            const int64_t low =
                wanted->low + width * find_rank(counts + k * BINS, BINS, &wanted->rank);
            set_range(wanted, low, hu_min(low + width - 1, wanted->high), steps[k]);
        }
    }
    return HU_OK;
}

static hu_status compare(comparison_job *job, hu_comparison *result)
{
    HU_TRY(hu_choose_kernels(job->ctx));
    HU_TRY(run_pass(job));
    const tally *total = job->tallies;
    *result = (hu_comparison){.elements = hu_shape_elements(&job->first->shape),
                              .equal = total->counts[0],
                              .identical = total->identical,
                              .nan_mismatches = total->nan_mismatches,
                              .max = total->max,
                              .worst = total->worst_badness > 0 ? total->worst : -1};
    return find_percentiles(job, result);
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
