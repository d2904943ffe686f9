#include "oracle/strided.h"

#include "oracle/base/integers.h"
#include "oracle/base/parallel.h"

enum {
    TILE = 32,     /* the side of a transposed square, whose cache lines all stay in L1 */
    SQUARE = 4,    /* the side of one that is turned in registers */
    SHORT_RUN = 8, /* up to here a loop is quicker than a call to memcpy */
    SLAB = 1 << 18 /* elements to a task */
};

int64_t hu_offset_of(const hu_tensor *view, int64_t flat)
{
    int64_t coordinates[HU_MAX_RANK];
    hu_unravel(&view->shape, flat, coordinates);
    return hu_offset_at(view, coordinates);
}

hu_tensor hu_dense_view(hu_dtype dtype, const hu_shape *shape, void *data)
{
    hu_tensor view = {.dtype = dtype, .shape = *shape, .data = data};
    hu_row_major_strides(shape, view.strides);
    return view;
}

void hu_merge_view_axes(hu_tensor *views, int count)
{
    const hu_shape given = views[0].shape;
    hu_shape merged = {0};
    for (int axis = 0; axis < given.rank; axis++) {
        if (given.dims[axis] == 1)
            continue;
        bool joins = merged.rank > 0;
        for (int i = 0; i < count && joins; i++)
            joins = views[i].strides[merged.rank - 1] == views[i].strides[axis] * given.dims[axis];
        if (!joins)
            merged.dims[merged.rank++] = 1;
        merged.dims[merged.rank - 1] *= given.dims[axis];
        for (int i = 0; i < count; i++)
            views[i].strides[merged.rank - 1] = views[i].strides[axis];
    }
    for (int i = 0; i < count; i++) {
        views[i].shape = merged.rank > 0 ? merged : (hu_shape){1, {1}};
        if (merged.rank == 0)
            views[i].strides[0] = 1;
    }
}

typedef struct copy_axis {
    int64_t length;
    int64_t from; /* strides */
    int64_t to;
} copy_axis;

HU_SPECIALISED void copy_line(int64_t size, const char *from, char *restrict to, copy_axis line)
{
    const size_t bytes = (size_t)size;
    if (line.to == 1 && line.from == 1 && line.length > SHORT_RUN) {
        memcpy(to, from, (size_t)line.length * bytes);
    } else if (line.to == 1 && line.from == 0) {
        char element[sizeof(uint64_t)];
        memcpy(element, from, bytes);
        for (int64_t i = 0; i < line.length; i++)
            memcpy(to + i * size, element, bytes);
    } else {
#pragma GCC unroll 4
        for (int64_t i = 0; i < line.length; i++)
            memcpy(to + i * line.to * size, from + i * line.from * size, bytes);
    }
}

void hu_copy_run(size_t size, const void *from, int64_t stride, int64_t count, void *to)
{
    if (count > 0)
        HU_WITH_SIZE(size, copy_line, from, to, (copy_axis){count, stride, 1});
}

/* Whether the source is better read down the rows than along them. */
static bool is_transposed(copy_axis rows, copy_axis line)
{
    return rows.from != 0 && hu_magnitude(rows.from) < hu_magnitude(line.from);
}

/* Reads down the rows and writes along them, a square at a time, which compilers turn into loads,
 * shuffles and stores of whole vectors. */
HU_SPECIALISED void turn_squares(int64_t size, const char *from, char *restrict to, int64_t to_row,
                                 copy_axis line)
{
    for (int64_t left = 0; left < line.length; left += SQUARE) {
        uint64_t square[SQUARE * SQUARE];
        char *turned = (char *)square;
        for (int64_t i = 0; i < SQUARE; i++)
            for (int64_t row = 0; row < SQUARE; row++)
                hu_store_bits(
                    turned, (size_t)size, row * SQUARE + i,
                    hu_load_bits(from + (left + i) * line.from * size, (size_t)size, row));
        for (int64_t row = 0; row < SQUARE; row++)
            memcpy(to + (row * to_row + left) * size, turned + row * SQUARE * size,
                   (size_t)(SQUARE * size));
    }
}

HU_SPECIALISED void copy_tile(int64_t size, const char *from, char *to, copy_axis rows,
                              copy_axis line)
{
    int64_t row = 0;
    if (rows.from == 1 && line.to == 1 && line.length % SQUARE == 0)
        for (; row + SQUARE <= rows.length; row += SQUARE)
            turn_squares(size, from + row * size, to + row * rows.to * size, rows.to, line);
    for (; row < rows.length; row++)
        copy_line(size, from + row * rows.from * size, to + row * rows.to * size, line);
}

HU_SPECIALISED void copy_plane(int64_t size, const char *from, char *to, copy_axis rows,
                               copy_axis line)
{
    const bool is_tiled = is_transposed(rows, line) || line.to != 1;
    const int64_t width = !is_tiled ? line.length : rows.length < SQUARE ? TILE * TILE : TILE;
    for (int64_t top = 0; top < rows.length; top += TILE)
        for (int64_t left = 0; left < line.length; left += width)
            copy_tile(size, from + (top * rows.from + left * line.from) * size,
                      to + (top * rows.to + left * line.to) * size,
                      (copy_axis){hu_min(TILE, rows.length - top), rows.from, rows.to},
                      (copy_axis){hu_min(width, line.length - left), line.from, line.to});
}

/* At least two axes, of which the last two make the plane that is quickest to copy. */
static int arrange_axes(const hu_tensor *from, const hu_tensor *to, copy_axis *axes)
{
    hu_tensor views[2] = {*from, *to};
    hu_merge_view_axes(views, 2);
    int rank = 0;
    if (views[0].shape.rank == 1)
        axes[rank++] = (copy_axis){1, 0, 0};
    for (int axis = 0; axis < views[0].shape.rank; axis++)
        axes[rank++] =
            (copy_axis){views[0].shape.dims[axis], views[0].strides[axis], views[1].strides[axis]};
    for (int axis = 0; axis < rank - 2; axis++) {
        const copy_axis rows = axes[rank - 2];
        const bool already = is_transposed(rows, axes[rank - 1]);
        if (is_transposed(axes[axis], already ? rows : axes[rank - 1])) {
            axes[rank - 2] = axes[axis];
            axes[axis] = rows;
        }
    }
    const copy_axis line = axes[rank - 1];
    if (line.length < SQUARE && axes[rank - 2].length > line.length) {
        axes[rank - 1] = axes[rank - 2];
        axes[rank - 2] = line;
    }
    return rank;
}

void hu_copy_box(const hu_tensor *from, const hu_tensor *to)
{
    if (hu_shape_elements(&from->shape) == 0)
        return;
    copy_axis axes[HU_MAX_RANK] = {{0}};
    const int outer = arrange_axes(from, to, axes) - 2;
    const int64_t size = (int64_t)hu_dtype_size(from->dtype);
    int64_t at[HU_MAX_RANK] = {0};
    for (int moved = 0; moved >= 0;) {
        const char *source = from->data;
        char *target = to->data;
        for (int axis = 0; axis < outer; axis++) {
            source += at[axis] * axes[axis].from * size;
            target += at[axis] * axes[axis].to * size;
        }
        HU_WITH_SIZE(size, copy_plane, source, target, axes[outer], axes[outer + 1]);
        for (moved = outer - 1; moved >= 0 && ++at[moved] == axes[moved].length; moved--)
            at[moved] = 0;
    }
}

/* Each task takes `thickness` places of one axis. */
typedef struct copy_job {
    hu_tensor views[2];
    int axis;
    int64_t thickness;
} copy_job;

static void copy_slab(void *shared, int worker, int64_t task)
{
    (void)worker;
    const copy_job *job = shared;
    const int64_t first = task * job->thickness;
    hu_tensor slabs[2] = {job->views[0], job->views[1]};
    for (hu_tensor *slab = slabs; slab < slabs + 2; slab++) {
        slab->data = hu_element_at(slab, first * slab->strides[job->axis]);
        slab->shape.dims[job->axis] = hu_min(job->thickness, slab->shape.dims[job->axis] - first);
    }
    hu_copy_box(&slabs[0], &slabs[1]);
}

hu_status hu_copy_view(hu_context *ctx, const hu_tensor *from, const hu_tensor *to)
{
    const int64_t wanted = hu_ceil_div(hu_shape_elements(&from->shape), SLAB);
    if (wanted == 0)
        return HU_OK;
    copy_job job = {{*from, *to}};
    hu_merge_view_axes(job.views, 2);
    /* The outermost axis that leaves whole tiles, or else the longest. */
    const int64_t *dims = job.views[0].shape.dims;
    for (int axis = 1; axis < job.views[0].shape.rank && dims[job.axis] < wanted * TILE; axis++)
        if (dims[axis] > dims[job.axis])
            job.axis = axis;
    job.thickness = hu_ceil_div(dims[job.axis], wanted);
    const int64_t tasks = hu_ceil_div(dims[job.axis], job.thickness);
    return hu_parallel(ctx, "copying", hu_worker_count(ctx, tasks), tasks, copy_slab, &job);
}

hu_status hu_copy_flat(hu_context *ctx, const hu_tensor *from, void *to)
{
    const hu_tensor dense = hu_dense_view(from->dtype, &from->shape, to);
    return hu_copy_view(ctx, from, &dense);
}
