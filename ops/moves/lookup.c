#include "ops/moves/lookup.h"

#include "ops/moves/rows.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/strided.h"

enum { SHORTEST_PLAIN_PART = 16 };

typedef struct lookup_job {
    hu_lookup lookup;
    hu_tensor *output;
    /* The longest part of the last axis whose sources are consecutive. */
    int64_t plain_begin;
    int64_t plain_end;
} lookup_job;

hu_status hu_lookup_add_table(hu_context *ctx, hu_lookup *lookup, int axis, int64_t length)
{
    lookup->source.shape.dims[axis] = length;
    return hu_alloc(ctx, (size_t)length, sizeof(int64_t), &lookup->tables[axis]);
}

/* Joins the last axes while they have no table and follow one another in memory. */
static void lengthen_rows(hu_lookup *lookup)
{
    hu_shape *shape = &lookup->source.shape;
    int64_t *strides = lookup->source.strides;
    if (shape->rank == 0)
        *shape = (hu_shape){1, {1}};
    for (int last = shape->rank - 1; last > 0 && !lookup->tables[last]; last--) {
        if (shape->dims[last] > 1) {
            if (lookup->tables[last - 1] || strides[last - 1] != strides[last] * shape->dims[last])
                break;
            shape->dims[last - 1] *= shape->dims[last];
            strides[last - 1] = strides[last];
        }
        shape->rank--;
    }
}

static void find_plain_part(lookup_job *job)
{
    const int last = job->lookup.source.shape.rank - 1;
    const int64_t *table = job->lookup.tables[last];
    for (int64_t i = 0, begin = 0; table && i < job->lookup.source.shape.dims[last]; i++) {
        if (table[i] == HU_FILLED)
            begin = i + 1;
        else if (i > begin && table[i] != table[i - 1] + 1)
            begin = i;
        if (i + 1 - begin >= hu_max(job->plain_end - job->plain_begin, SHORTEST_PLAIN_PART)) {
            job->plain_begin = begin;
            job->plain_end = i + 1;
        }
    }
}

HU_SPECIALISED void pick(size_t size, const void *row, const int64_t *table, uint64_t fill,
                         int64_t begin, int64_t end, void *restrict to)
{
#pragma GCC unroll 4
    for (int64_t i = begin; i < end; i++)
        hu_store_bits(to, size, i,
                      table[i] == HU_FILLED ? fill : hu_load_bits(row, size, table[i]));
}

static bool repeats_row(const hu_lookup *lookup, const hu_run *run)
{
    const int axis = lookup->source.shape.rank - 2;
    const int64_t *table = run->follows_row ? lookup->tables[axis] : NULL;
    return table && run->at[axis] > 0 && table[run->at[axis]] == table[run->at[axis] - 1];
}

static void look_up_run(void *shared, const hu_run *run)
{
    const lookup_job *job = shared;
    const hu_lookup *lookup = &job->lookup;
    const hu_tensor *source = &lookup->source;
    const int last = source->shape.rank - 1;
    const size_t size = hu_dtype_size(source->dtype);
    char *to = hu_element_at(job->output, run->position);
    if (repeats_row(lookup, run)) {
        memcpy(to, to - (size_t)source->shape.dims[last] * size, (size_t)run->count * size);
        return;
    }
    int64_t offset = 0;
    for (int axis = 0; axis < last; axis++) {
        const int64_t *table = lookup->tables[axis];
        const int64_t step = table ? table[run->at[axis]] : run->at[axis] * source->strides[axis];
        if (step == HU_FILLED) {
            uint64_t fill;
            hu_store_bits(&fill, size, 0, lookup->fill);
            hu_copy_run(size, &fill, 0, run->count, to);
            return;
        }
        offset += step;
    }
    const int64_t first = run->at[last];
    if (!lookup->tables[last]) {
        const int64_t stride = source->strides[last];
        hu_copy_run(size, hu_element_at(source, offset + first * stride), stride, run->count, to);
        return;
    }
    const int64_t *table = lookup->tables[last] + first;
    const char *row = hu_element_at(source, offset);
    const int64_t begin = hu_clamp(job->plain_begin - first, 0, run->count);
    const int64_t end = hu_clamp(job->plain_end - first, 0, run->count);
    HU_WITH_SIZE(size, pick, row, table, lookup->fill, 0, begin, to);
    if (begin < end)
        hu_copy_run(size, hu_element_at(source, offset + table[begin]), 1, end - begin,
                    to + (size_t)begin * size);
    HU_WITH_SIZE(size, pick, row, table, lookup->fill, end, run->count, to);
}

hu_status hu_look_up(hu_context *ctx, const hu_meaning *meaning, hu_lookup_plan plan,
                     hu_tensor *output)
{
    lookup_job job = {{*meaning->call.inputs[0]}, output};
    hu_status status = plan(ctx, meaning, &job.lookup);
    if (status == HU_OK) {
        lengthen_rows(&job.lookup);
        find_plain_part(&job);
        status = hu_each_run(ctx, &job.lookup.source.shape, 1, look_up_run, &job);
    }
    for (int axis = 0; axis < HU_MAX_RANK; axis++)
        hu_free(ctx, job.lookup.tables[axis]);
    return status;
}
