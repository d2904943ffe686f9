/* Gathers part of an operand into a matrix of doubles, with zeros for the padding. */
#include "oracle/base/integers.h"
#include "oracle/base/prefetch.h"
#include "oracle/fast/kernels/simd.h"

/* A gather, seen as many lines that each consist of the same runs. */
typedef struct gather {
    const hu_source *from;
    const hu_span *lines;
    const hu_span *runs;
    int64_t line_pitch;
    int64_t point_pitch;
} gather;

SPECIALISED void convert_strided(const void *data, hu_dtype dtype, int64_t offset, int64_t stride,
                                 int64_t count, double *restrict to, int64_t pitch)
{
    for (int64_t i = 0; i < count; i++)
        to[i * pitch] = hu_load_real(data, dtype, offset + i * stride);
}

SPECIALISED void convert(const void *data, hu_dtype dtype, int64_t offset, int64_t stride,
                         int64_t count, double *to, int64_t pitch)
{
    if (pitch != 1 || count < HU_LANES || stride < 0 || stride > 2) {
        convert_strided(data, dtype, offset, stride, count, to, pitch);
    } else if (stride == 0) {
        convert_strided(data, dtype, offset, 0, count, to, 1);
    } else if (stride == 2) {
        convert_strided(data, dtype, offset, 2, count, to, 1);
    } else if (dtype != HU_FLOAT32) {
        convert_strided(data, dtype, offset, 1, count, to, 1);
    } else {
        /* The last vector overlaps the one before it, and so reads nothing past the run. */
        const hu_loose_float *from = (const hu_loose_float *)data + offset;
        for (int64_t i = 0; i < count - HU_LANES; i += HU_LANES)
            store(to + i, load_floats(from + i));
        store(to + count - HU_LANES, load_floats(from + count - HU_LANES));
    }
}

SPECIALISED void fill_zeros(int64_t count, double *to, int64_t pitch)
{
    for (int64_t i = 0; i < count; i++)
        to[i * pitch] = 0.0;
}

/* Points of a run, before the first that is `distance` or more positions on. */
SPECIALISED int64_t points_within(int64_t distance, int64_t step)
{
    return step == 1 ? distance : hu_ceil_div(distance, step);
}

/* Narrows [*begin, *end), at first the whole run, to the points that lie inside the operand. */
SPECIALISED void clip(const hu_source *from, const hu_walk_axis *inner, const hu_point *line,
                      const hu_run *run, int64_t *begin, int64_t *end)
{
    for (int w = 0; w < from->window_count; w++) {
        const int64_t position = line->positions[w] + run->start.positions[w];
        const int64_t room = from->lengths[w] - position;
        if (w != inner->window) {
            if (position < 0 || room <= 0)
                *end = 0;
            continue;
        }
        if (position < 0)
            *begin = points_within(-position, inner->step);
        if ((run->length - 1) * inner->step >= room)
            *end = hu_min(*end, points_within(room, inner->step));
    }
    if (*begin >= *end)
        *begin = *end = 0;
}

SPECIALISED void load_line(const gather *job, hu_dtype dtype, const hu_point *line, double *to)
{
    const hu_source from = *job->from;
    const hu_walk_axis inner = job->runs->inner;
    const int64_t pitch = job->point_pitch;
    const hu_run *last = job->runs->runs + job->runs->run_count;
    for (const hu_run *run = job->runs->runs; run < last; run++) {
        const int64_t length = run->length;
        int64_t begin = 0;
        int64_t end = length;
        clip(&from, &inner, line, run, &begin, &end);
        const uint64_t offset = line->offset + run->start.offset + (uint64_t)begin * inner.stride;
        fill_zeros(begin, to, pitch);
        convert(from.operand.data, dtype, (int64_t)offset, (int64_t)inner.stride, end - begin,
                to + begin * pitch, pitch);
        fill_zeros(length - end, to + end * pitch, pitch);
        to += length * pitch;
    }
}

/* Hardware prefetchers lose track of short runs that lie far apart, such as a matrix block's rows.
 */
SPECIALISED void prefetch_line(const gather *job, hu_dtype dtype, const hu_point *line)
{
    enum { LINES_AHEAD = 6, CACHE_LINE = 64, FAR = 512 };
    const uint64_t size = dtype == HU_FLOAT64 ? 8 : dtype == HU_FLOAT32 ? 4 : 2;
    const uint64_t apart = job->lines->inner.stride * size;
    const uint64_t length = (uint64_t)job->runs->count * size;
    if (job->runs->run_count != 1 || job->runs->inner.stride != 1 || apart < length + FAR)
        return;
    const uint64_t start =
        LINES_AHEAD * apart + (line->offset + job->runs->runs->start.offset) * size;
    for (uint64_t i = 0; i < length; i += CACHE_LINE)
        hu_prefetch(job->from->operand.data, start + i);
}

SPECIALISED void load_lines(const gather *job, hu_dtype dtype, const hu_point *origin, double *to)
{
    for (int64_t r = 0; r < job->lines->run_count; r++) {
        const hu_run *run = &job->lines->runs[r];
        hu_point line = hu_point_add(*origin, &run->start);
        for (int64_t i = 0; i < run->length; i++) {
            prefetch_line(job, dtype, &line);
            load_line(job, dtype, &line, to);
            hu_point_move(&line, &job->lines->inner, 1);
            to += job->line_pitch;
        }
    }
}

void AT_LEVEL(hu_load)(const hu_source *from, const hu_point *origin, const hu_span *rows,
                       const hu_span *columns, const hu_matrix *to)
{
    /* Runs along the rows of `to` vectorise, but very short ones cost more than scattering. */
    enum { SHORT_RUN = 6 };
    const int64_t run_across = columns->count / columns->run_count;
    const int64_t run_down = rows->count / rows->run_count;
    /* Nor should a transposed operand be read with a long stride, a cache line for each value. */
    const bool is_transposed = rows->inner.stride == 1 && run_down >= HU_ROW_MULTIPLE &&
                               hu_magnitude((int64_t)columns->inner.stride) >= HU_ROW_MULTIPLE;
    const bool downwards = is_transposed || (run_across < SHORT_RUN && run_down > run_across);
    const gather job = downwards ? (gather){from, columns, rows, 1, to->pitch}
                                 : (gather){from, rows, columns, to->pitch, 1};
    switch (from->operand.dtype) {
    case HU_FLOAT32:
        load_lines(&job, HU_FLOAT32, origin, to->values);
        break;
    case HU_FLOAT16:
        load_lines(&job, HU_FLOAT16, origin, to->values);
        break;
    case HU_BFLOAT16:
        load_lines(&job, HU_BFLOAT16, origin, to->values);
        break;
    default:
        load_lines(&job, HU_FLOAT64, origin, to->values);
    }
}
