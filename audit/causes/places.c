/* A region is a box, with a set of indices on each axis; a union of slabs within one; or a run in
 * row-major order. The more it takes to name one, the likelier it is to fit by chance: its cost is
 * about the logarithm of how many regions are as simple. */
#include "audit/causes/places.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "ops/moves/rows.h"
#include "oracle/base/integers.h"
#include "oracle/base/memory.h"

enum { LONGEST_LIST = 4, MOST_SLAB_ROUNDS = 4 };

typedef enum form { WHOLE, RUN, PERIOD, ENDS, LIST } form;

/* Indices on one axis. */
typedef struct index_set {
    form form;
    int64_t size;
    double cost;
    /* RUN: the first. PERIOD: the first and the period. ENDS: how many at each end. LIST: all. */
    int64_t numbers[LONGEST_LIST];
} index_set;

typedef struct region {
    index_set sets[HU_MAX_RANK];
    unsigned united; /* 1 << axis, for those whose slabs are joined and not intersected */
    bool is_flat;    /* the first set is then of row-major positions */
    int64_t size;
    double cost;
} region;

/* The arrays have an entry for each index of each axis. */
typedef struct census {
    const hu_shape *shape;
    const uint8_t *marks;
    int64_t starts[HU_MAX_RANK + 1]; /* of each axis's entries */
    uint32_t *counts;                /* of the marks that are in no slab yet */
    uint32_t *in_slab;
    int64_t total;
} census;

static double log_factorial(int64_t count)
{
    const double n = (double)count;
    return count < 2 ? 0 : n * log(n) - n + log(2 * M_PI * n) / 2 + 1 / (12 * n);
}

double hu_log_choose(int64_t n, int64_t k)
{
    return log_factorial(n) - log_factorial(k) - log_factorial(n - k);
}

static void count_marks(census *all)
{
    const int last = all->shape->rank - 1;
    const int64_t length = all->shape->dims[last];
    uint32_t *restrict columns = all->counts + all->starts[last];
    const uint32_t *closed = all->in_slab + all->starts[last];
    memset(all->counts, 0, (size_t)all->starts[last + 1] * sizeof *all->counts);
    all->total = 0;
    int64_t at[HU_MAX_RANK] = {0};
    const uint8_t *row = all->marks;
    do {
        bool is_open = memchr(row, 1, (size_t)length);
        for (int axis = 0; is_open && axis < last; axis++)
            is_open = !all->in_slab[all->starts[axis] + at[axis]];
        uint32_t count = 0;
        for (int64_t i = 0; i < (is_open ? length : 0); i++) {
            columns[i] += row[i] & ~closed[i];
            count += row[i] & ~closed[i];
        }
        for (int axis = 0; count > 0 && axis < last; axis++)
            all->counts[all->starts[axis] + at[axis]] += count;
        all->total += count;
        row += length;
    } while (hu_step_coordinates(last, all->shape->dims, at));
}

static index_set run_of(int64_t first, int64_t last, int64_t length)
{
    const int64_t size = last - first + 1;
    const bool touches_an_end = first == 0 || last == length - 1;
    return (index_set){
        RUN, size, log(4.0 * (double)size) + (touches_an_end ? 0 : log((double)length)), {first}};
}

/* The set that best holds the indices whose entry is not zero, of which there is one at least.
 * `weight` is how many marks speak for a smaller one. */
static index_set choose_set(const uint32_t *entries, int64_t length, double weight)
{
    index_set list = {LIST};
    int64_t last = -1;
    int64_t period = 0;
    int64_t gap = 0;
    int64_t gap_end = 0;
    for (int64_t i = 0; i < length; i++) {
        if (entries[i] == 0)
            continue;
        if (last >= 0 && period != 1)
            period = hu_gcd(period, i - last);
        if (last >= 0 && i - last - 1 > gap) {
            gap = i - last - 1;
            gap_end = i;
        }
        if (list.size < LONGEST_LIST)
            list.numbers[list.size] = i;
        list.size++;
        last = i;
    }
    const int64_t first = list.numbers[0];
    index_set sets[4] = {run_of(first, last, length)};
    int count = 1;
    if (gap > 0) {
        const int64_t head = gap_end - gap;
        const int64_t tail = length - gap_end;
        sets[count++] =
            (index_set){ENDS, head + tail, log(6.0 * (double)head * (double)tail), {head, tail}};
    }
    if (period > 1 && list.size > 2)
        sets[count++] = (index_set){PERIOD,
                                    hu_ceil_div(length - first % period, period),
                                    2 * log(2.0 * (double)period),
                                    {first % period, period}};
    list.cost = (double)list.size * log(4.0 * (double)length);
    if (list.size <= LONGEST_LIST && gap > 0)
        sets[count++] = list;
    index_set best = {WHOLE, length};
    for (int i = 0; i < count; i++)
        if (sets[i].cost - best.cost < weight * log((double)best.size / (double)sets[i].size))
            best = sets[i];
    return best;
}

static void measure(const hu_shape *shape, region *found)
{
    int64_t box = 1;
    int64_t united = 1;
    int64_t outside = found->united ? 1 : 0;
    found->cost = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        found->cost += found->sets[axis].cost;
        if (found->united >> axis & 1) {
            united *= shape->dims[axis];
            outside *= shape->dims[axis] - found->sets[axis].size;
        } else {
            box *= found->sets[axis].size;
        }
    }
    found->size = box * (united - outside);
}

static region find_box(const census *all, double weight)
{
    region box = {0};
    for (int axis = 0; axis < all->shape->rank; axis++)
        box.sets[axis] =
            choose_set(all->counts + all->starts[axis], all->shape->dims[axis], weight);
    measure(all->shape, &box);
    return box;
}

/* Closes the densest slabs of the axis that has the densest, and gives that axis; or -1. */
static int close_slabs(census *all, const region *box)
{
    int best = -1;
    double best_density = 0;
    double threshold = 0;
    for (int axis = 0; axis < all->shape->rank; axis++) {
        int64_t most = 0;
        int64_t least = INT64_MAX;
        int64_t open = box->sets[axis].size;
        for (int64_t i = all->starts[axis]; i < all->starts[axis + 1]; i++) {
            open -= all->in_slab[i];
            most = hu_max(most, all->counts[i]);
            least = all->in_slab[i] ? least : hu_min(least, all->counts[i]);
        }
        if (most > least && (double)most * (double)open > best_density) {
            best = axis;
            best_density = (double)most * (double)open;
            threshold = (double)(most + least) / 2;
        }
    }
    if (best >= 0)
        for (int64_t i = all->starts[best]; i < all->starts[best + 1]; i++)
            all->in_slab[i] |= all->counts[i] > threshold;
    return best;
}

/* Gives the box itself where a few rounds of slabs do not take all the marks. */
static region find_union(census *all, const region *box)
{
    region slabs = *box;
    for (int round = 0; round < MOST_SLAB_ROUNDS && all->total > 0; round++) {
        const int axis = close_slabs(all, box);
        if (axis < 0)
            return *box;
        slabs.united |= 1U << axis;
        slabs.sets[axis] =
            choose_set(all->in_slab + all->starts[axis], all->shape->dims[axis], 0x1p60);
        if (slabs.sets[axis].form == WHOLE)
            return *box;
        count_marks(all);
    }
    measure(all->shape, &slabs);
    slabs.cost += 1;
    return all->total == 0 ? slabs : *box;
}

static region find_run(const uint8_t *marks, int64_t elements)
{
    int64_t last = elements - 1;
    while (!marks[last])
        last--;
    const int64_t first = (const uint8_t *)memchr(marks, 1, (size_t)elements) - marks;
    const index_set run = run_of(first, last, elements);
    return (region){{run}, .is_flat = true, .size = run.size, .cost = run.cost + 2};
}

/* NULL for an axis that has only its number. */
static const char *noun_of(const hu_meaning *meaning, int axis)
{
    static const char *const spatial[HU_MAX_WINDOWS] = {"plane", "row", "column"};
    const hu_window *window = &meaning->window;
    const int rank = meaning->shape.rank;
    if (window->rank == 0 || rank != window->rank + 2)
        return rank == 1 ? "element" : rank == 2 ? spatial[axis + 1] : NULL;
    if (axis == 0 || axis == hu_channel_axis(window))
        return axis == 0 ? "batch item" : "channel";
    return window->rank == 1
               ? "position"
               : spatial[HU_MAX_WINDOWS - window->rank + axis - hu_first_spatial_axis(window)];
}

static void render_count(const char *which, int64_t count, hu_text *text)
{
    hu_text_printf(text, "the %s", which);
    if (count > 1)
        hu_text_printf(text, " %" PRId64, count);
}

static void render_set(const index_set *set, int64_t length, const char *noun, hu_text *text)
{
    const int64_t *numbers = set->numbers;
    const char *one = noun ? noun : "index";
    char name[16];
    snprintf(name, sizeof name, "%s%s",
             set->size == 1 ? one
             : noun         ? noun
                            : "indice",
             set->size == 1 ? "" : "s");
    if (set->form == PERIOD) {
        hu_text_printf(text, "%s %" PRId64 ", %" PRId64 ", %" PRId64 " and so on", name, numbers[0],
                       numbers[0] + numbers[1], numbers[0] + 2 * numbers[1]);
    } else if (set->form == ENDS) {
        render_count("first", numbers[0], text);
        hu_text_printf(text, " and ");
        render_count("last", numbers[1], text);
        hu_text_printf(text, " %s", numbers[1] == 1 ? one : name);
    } else if (set->form == LIST || (set->size == 1 && numbers[0] > 0 && numbers[0] < length - 1)) {
        hu_text_printf(text, "%s", name);
        for (int64_t i = 0; i < set->size; i++)
            hu_text_printf(text, "%s%" PRId64,
                           i == 0              ? " "
                           : i + 1 < set->size ? ", "
                                               : " and ",
                           numbers[i]);
    } else if (numbers[0] == 0 || numbers[0] + set->size == length) {
        render_count(numbers[0] == 0 ? "first" : "last", set->size, text);
        hu_text_printf(text, " %s", name);
    } else {
        hu_text_printf(text, "%s %" PRId64 " to %" PRId64, name, numbers[0],
                       numbers[0] + set->size - 1);
    }
}

static void render_axis(const hu_meaning *meaning, const region *found, int axis, hu_text *text)
{
    const char *noun = noun_of(meaning, axis);
    render_set(&found->sets[axis], meaning->shape.dims[axis], noun, text);
    if (!noun)
        hu_text_printf(text, " on axis %d", axis);
}

/* The width of the border that the united axes make, or 0. */
static int64_t border_of(const hu_meaning *meaning, const region *found)
{
    const hu_window *window = &meaning->window;
    const int first = hu_first_spatial_axis(window);
    if (window->rank < 2 || found->united != ((1U << window->rank) - 1) << first)
        return 0;
    const int64_t width = found->sets[first].numbers[0];
    for (const index_set *set = found->sets + first; set < found->sets + first + window->rank;
         set++)
        if (set->form != ENDS || set->numbers[0] != width || set->numbers[1] != width)
            return 0;
    return width;
}

static void render_region(const hu_meaning *meaning, const region *found, hu_text *text)
{
    const hu_shape *shape = &meaning->shape;
    if (found->is_flat) {
        render_set(found->sets, hu_shape_elements(shape), "element", text);
        hu_text_printf(text, " in row-major order");
        return;
    }
    const int64_t border = border_of(meaning, found);
    if (border == 1)
        hu_text_printf(text, "the border");
    else if (border > 1)
        hu_text_printf(text, "a border of width %" PRId64, border);
    for (int axis = 0; axis < shape->rank && border == 0; axis++) {
        if (!(found->united >> axis & 1))
            continue;
        hu_text_printf(text, "%s", text->length > 0 ? " or " : "");
        render_axis(meaning, found, axis, text);
    }
    for (int axis = shape->rank; axis-- > 0;) {
        if (found->united >> axis & 1 || found->sets[axis].form == WHOLE)
            continue;
        hu_text_printf(text, "%s", text->length > 0 ? ", within " : "");
        render_axis(meaning, found, axis, text);
    }
}

static double surprise_of(const region *found, int64_t marked, int64_t elements)
{
    return hu_log_choose(elements, marked) - hu_log_choose(found->size, marked) - found->cost;
}

/* A region that holds nothing but the marks is worth a few more words. */
static double merit_of(const region *found, int64_t marked, int64_t elements)
{
    return surprise_of(found, marked, elements) + (found->size == marked ? 3 : 0);
}

static hu_status describe(hu_context *ctx, const hu_meaning *meaning, census *all,
                          hu_places *places)
{
    const int64_t elements = hu_shape_elements(all->shape);
    count_marks(all);
    const int64_t marked = places->marked = all->total;
    if (marked == 0 || marked == elements)
        return HU_OK;
    region regions[4] = {find_box(all, (double)marked), find_box(all, 0x1p60),
                         find_run(all->marks, elements)};
    regions[3] = regions[1].size == marked ? regions[1] : find_union(all, regions);
    const region *best = regions;
    for (const region *other = regions + 1; other < regions + HU_COUNT(regions); other++)
        if (merit_of(other, marked, elements) > merit_of(best, marked, elements))
            best = other;
    if (best->size == elements)
        return HU_OK;
    places->size = best->size;
    places->surprise = surprise_of(best, marked, elements);
    hu_text text = {.ctx = ctx};
    render_region(meaning, best, &text);
    if (text.length < sizeof places->text)
        memcpy(places->text, hu_text_string(&text), text.length + 1);
    const hu_status status = text.status;
    hu_text_free(&text);
    return status;
}

hu_status hu_find_places(hu_context *ctx, const hu_meaning *meaning, const uint8_t *marks,
                         hu_places *places)
{
    const hu_shape *shape = &meaning->shape;
    *places = (hu_places){.size = hu_shape_elements(shape)};
    if (places->size < 2 || places->size > UINT32_MAX) {
        for (int64_t i = 0; i < places->size; i++)
            places->marked += marks[i];
        return HU_OK;
    }
    census all = {shape, marks};
    for (int axis = 0; axis < shape->rank; axis++)
        all.starts[axis + 1] = all.starts[axis] + shape->dims[axis];
    const size_t entries = (size_t)all.starts[shape->rank];
    HU_TRY(hu_alloc_zeroed(ctx, 2 * entries, sizeof *all.counts, &all.counts));
    all.in_slab = all.counts + entries;
    const hu_status status = describe(ctx, meaning, &all, places);
    hu_free(ctx, all.counts);
    return status;
}
