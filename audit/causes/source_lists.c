/* A list of indices for each axis, which covers gathering, padding, tiling and resizing. The lists
 * are read off the lines through one element whose place in the input is known. */
#include <inttypes.h>
#include <math.h>

#include "audit/causes/source.h"
#include "audit/report.h"
#include "ops/moves/rows.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"
#include "oracle/strided.h"

enum { FILLED = -1, MOST_ANCHORS = 4, PROBES = 4, MOST_RUNS = 6 };

typedef struct fit {
    const hu_origin *origin;
    hu_shape shape; /* of what was taken, in the input's rank */
    int64_t input_strides[HU_MAX_RANK];
    int64_t taken_strides[HU_MAX_RANK];
    int64_t anchor[HU_MAX_RANK];
    int64_t *lists[HU_MAX_RANK];
    bool has_fill;
    uint64_t fill;
    int64_t budget;
} fit;

/* A Gather puts the axes of its indices in the place of one of the input's. */
static bool match_ranks(const hu_shape *input, const hu_shape *taken, hu_shape *shape)
{
    const int extra = taken->rank - input->rank;
    *shape = *taken;
    if (extra == 0 || extra < -1)
        return extra == 0;
    for (int axis = 0; axis < input->rank; axis++) {
        bool fits = true;
        for (int other = 0; other < input->rank; other++)
            fits &= other == axis ||
                    input->dims[other] == taken->dims[other < axis ? other : other + extra];
        if (!fits)
            continue;
        *shape = *input;
        shape->dims[axis] = 1;
        for (int merged = axis; merged <= axis + extra; merged++)
            shape->dims[axis] *= taken->dims[merged];
        return true;
    }
    return false;
}

/* Whether two elements are equal, and so are a few beside them along the axes after `axis`, whose
 * lists are known. */
static bool looks_alike(const fit *f, int axis, int64_t from, int64_t to)
{
    const hu_origin *origin = f->origin;
    if (hu_bits_at(origin->input, from) != hu_bits_at(origin->taken, to))
        return false;
    for (int later = axis + 1; later < f->shape.rank; later++) {
        const int64_t *list = f->lists[later];
        for (int64_t probe = 0; probe < PROBES; probe++) {
            const int64_t at = probe * f->shape.dims[later] / PROBES;
            if (list[at] != FILLED &&
                hu_bits_at(origin->input,
                           from + (list[at] - list[f->anchor[later]]) * f->input_strides[later]) !=
                    hu_bits_at(origin->taken,
                               to + (at - f->anchor[later]) * f->taken_strides[later]))
                return false;
        }
    }
    return true;
}

/* `from` and `to` are the starts of the two lines. Each search begins where a run would go on. */
static bool read_list(fit *f, int axis, int64_t from, int64_t to, int64_t anchored)
{
    const int64_t length = f->origin->input->shape.dims[axis];
    int64_t *list = f->lists[axis];
    for (int64_t i = 0, next = 0; i < f->shape.dims[axis]; i++, to += f->taken_strides[axis]) {
        next = i == f->anchor[axis] ? anchored : next;
        list[i] = FILLED;
        const bool is_fill = f->has_fill && hu_bits_at(f->origin->taken, to) == f->fill;
        for (int64_t tried = 0; tried < (is_fill ? 1 : length) && list[i] == FILLED; tried++) {
            /* Outward from there, since an edge or a mirror is near. */
            const int64_t j = (next + length + (tried % 2 ? -(tried + 1) / 2 : tried / 2)) % length;
            list[i] = looks_alike(f, axis, from + j * f->input_strides[axis], to) ? j : FILLED;
            f->budget -= 4;
        }
        if (list[i] != FILLED) {
            next = list[i] + 1;
            continue;
        }
        if (f->budget < 0 || (f->has_fill && !is_fill))
            return false;
        f->has_fill = true;
        f->fill = hu_bits_at(f->origin->taken, to);
    }
    return f->budget >= 0;
}

/* `row` is NULL for one that is all fill. */
HU_SPECIALISED bool gives_row(size_t size, const fit *f, const void *row, const void *taken)
{
    const int last = f->shape.rank - 1;
    const int64_t *list = f->lists[last];
    uint64_t difference = 0;
    for (int64_t i = 0; i < f->shape.dims[last]; i++)
        difference |= hu_load_bits(taken, size, i) ^
                      (!row || list[i] == FILLED ? f->fill : hu_load_bits(row, size, list[i]));
    return difference == 0;
}

static bool gives_every_element(const fit *f)
{
    const int last = f->shape.rank - 1;
    const size_t size = hu_dtype_size(f->origin->input->dtype);
    int64_t at[HU_MAX_RANK] = {0};
    int64_t to = 0;
    do {
        int64_t from = 0;
        bool is_filled = false;
        for (int axis = 0; axis < last; axis++) {
            is_filled |= f->lists[axis][at[axis]] == FILLED;
            from += f->lists[axis][at[axis]] * f->input_strides[axis];
        }
        const void *row = is_filled ? NULL : hu_element_at(f->origin->input, from);
        if (!HU_WITH_SIZE(size, gives_row, f, row, hu_element_at(f->origin->taken, to)))
            return false;
        to += f->shape.dims[last];
    } while (hu_step_coordinates(last, f->shape.dims, at));
    return true;
}

/* How many entries from `first` on have one step, which is 0 for a single one. */
static int64_t run_at(const int64_t *list, int64_t first, int64_t length, int64_t *step)
{
    const bool is_filled = list[first] == FILLED;
    *step = first + 1 < length && !is_filled ? list[first + 1] - list[first] : 0;
    int64_t end = first + 1;
    while (end < length && (list[end] == FILLED) == is_filled && list[end] - list[end - 1] == *step)
        end++;
    /* Any two entries have a step. */
    if (end - first < 3 && !is_filled && !(end - first == 2 && *step == 1)) {
        *step = 0;
        return 1;
    }
    return end - first;
}

/* Each run was free to start anywhere. */
static bool convinces(const fit *f)
{
    int64_t elements = 1;
    int64_t taken = 1;
    double cost = 0;
    for (int axis = 0; axis < f->shape.rank; axis++) {
        const int64_t length = f->origin->input->shape.dims[axis];
        int64_t real = 0;
        int64_t fresh = 0;
        for (int64_t i = 0, step, count; i < f->shape.dims[axis]; i += count) {
            count = run_at(f->lists[axis], i, f->shape.dims[axis], &step);
            real += f->lists[axis][i] == FILLED ? 0 : count;
            fresh += step != 0 ? count
                               : f->lists[axis][i] != FILLED &&
                                     (i == 0 || f->lists[axis][i] != f->lists[axis][i - 1]);
            cost += log(4.0 * (double)length);
        }
        elements *= hu_min(fresh, length);
        taken *= real;
    }
    /* A fill that occurs once may be any faulty value. */
    const int64_t filled = hu_shape_elements(&f->shape) - taken;
    return (filled != 1 || f->fill == 0) && hu_match_convinces(f->origin, elements, cost);
}

static void render_list(const fit *f, int axis, hu_text *text)
{
    const int64_t *list = f->lists[axis];
    const int64_t length = f->shape.dims[axis];
    int64_t step;
    if (run_at(list, 0, length, &step) == length && (step != 0 || length == 1)) {
        hu_render_range(list[0], length, step ? step : 1, f->origin->input->shape.dims[axis], text);
        return;
    }
    int64_t i = 0;
    for (int64_t runs = 0, count; i < length && runs < MOST_RUNS; runs++, i += count) {
        count = run_at(list, i, length, &step);
        hu_text_printf(text, "%s", i == 0 ? "[" : ", ");
        if (list[i] == FILLED)
            hu_text_printf(text, "fill %s", hu_value_text(f->origin->input->dtype, f->fill).text);
        else if (step != 0)
            hu_render_range(list[i], count, step, 0, text);
        else
            hu_text_printf(text, "%" PRId64, list[i]);
        if (step == 0 && count > 1)
            hu_text_printf(text, " (%" PRId64 " times)", count);
    }
    hu_text_printf(text, "%s]", i < length ? ", ..." : "");
}

static bool fit_through(fit *f, int64_t from, int64_t to)
{
    int64_t at[HU_MAX_RANK];
    hu_unravel(&f->origin->input->shape, from, at);
    f->has_fill = false;
    for (int axis = f->shape.rank - 1; axis >= 0; axis--)
        if (!read_list(f, axis, from - at[axis] * f->input_strides[axis],
                       to - f->anchor[axis] * f->taken_strides[axis], at[axis]))
            return false;
    return convinces(f) && gives_every_element(f);
}

hu_status hu_fit_index_lists(const hu_origin *origin, hu_text *text)
{
    fit f = {origin, .budget = 4 * origin->budget};
    if (origin->input->shape.rank == 0 ||
        !match_ranks(&origin->input->shape, &origin->taken->shape, &f.shape))
        return HU_OK;
    hu_row_major_strides(&origin->input->shape, f.input_strides);
    hu_row_major_strides(&f.shape, f.taken_strides);
    int64_t entries = 0;
    int64_t middle = 0;
    for (int axis = 0; axis < f.shape.rank; axis++) {
        entries += f.shape.dims[axis];
        f.anchor[axis] = f.shape.dims[axis] / 2;
        middle += f.anchor[axis] * f.taken_strides[axis];
    }
    HU_TRY(hu_alloc(origin->ctx, (size_t)entries, sizeof(int64_t), f.lists));
    for (int axis = 1; axis < f.shape.rank; axis++)
        f.lists[axis] = f.lists[axis - 1] + f.shape.dims[axis - 1];
    int64_t places[MOST_ANCHORS];
    const int count =
        hu_find_in_input(origin, hu_bits_at(origin->taken, middle), MOST_ANCHORS, places);
    bool fits = false;
    for (int i = 0; i < count && !fits; i++)
        fits = fit_through(&f, places[i], middle);
    for (int axis = 0; axis < f.shape.rank && fits; axis++) {
        hu_text_printf(text, "%s%s", axis == 0 ? origin->name : "", axis == 0 ? "[" : ", ");
        render_list(&f, axis, text);
    }
    hu_text_printf(text, "%s", fits ? "]" : "");
    hu_free(origin->ctx, f.lists[0]);
    return HU_OK;
}
